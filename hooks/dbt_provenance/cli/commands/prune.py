from collections.abc import Iterator
from pathlib import Path

import click
from rich.console import RenderableType

from dbt_provenance.cli.confirming import confirm, yes_option
from dbt_provenance.cli.options import FOLDER, format_option, location_options
from dbt_provenance.cli.render import show_answer, table
from dbt_provenance.dbt_host.location import Location
from dbt_provenance.dbt_host.session import open_session
from dbt_provenance.store.pruning import PrunePlan, plan_prune, prune
from dbt_provenance.words import count, utc


@click.command("prune")
@click.option("--dry-run", is_flag=True, help="Count what would go, and change nothing.")
@click.option(
    "--retention-days", type=click.IntRange(min=0), help="Keep this many days, whatever the setting is."
)
@click.option(
    "--quiet-environments",
    metavar="PATTERN",
    help="Also empty the environments or target schemas that match, if they had no run in that time.",
)
@click.option(
    "--archive",
    type=FOLDER,
    help="First write what goes to Parquet files, in a new folder under this one.",
)
@click.option(
    "--redact",
    is_flag=True,
    help="Remove no row, and take secrets and row values out of what was recorded in store format 1.",
)
@yes_option
@location_options
@format_option()
def command(
    dry_run: bool,
    retention_days: int | None,
    quiet_environments: str | None,
    archive: Path | None,
    redact: bool,
    yes: bool,
    location: Location,
    output_format: str,
) -> None:
    """Remove the target's history that is older than `retention_days`.

    It shows what will go, and asks. It keeps the current graph, each dataset's latest build, open
    incidents and undelivered events, and what is left still verifies.

    \b
    Example:
      dbt-provenance prune --quiet-environments 'ci_*' --archive lineage-archive --yes
    """
    if redact:
        if retention_days is not None or quiet_environments or archive:
            raise click.UsageError(
                "--redact removes no row, so it takes no --retention-days, --quiet-environments or --archive."
            )
        from dbt_provenance.cli.redacting import redact_history

        redact_history(location, dry_run=dry_run, yes=yes, output_format=output_format)
        return
    with open_session(location, read_only=True) as session:
        days = session.settings.retention_days if retention_days is None else retention_days
        plan = plan_prune(session.store, days, quiet_environments, dry_run)
        environment = session.store.environment
    has_work = bool(plan.rows) and not dry_run
    question = "Remove them for good?" if has_work and not yes else None
    confirm(question, _report(plan, environment, dry_run), output_format)
    folder, outcome = None, []
    if has_work:
        with open_session(location) as session:
            folder = prune(session.store, plan, archive)
        archived = f" They are archived in {folder}." if folder else ""
        outcome.append(f"Removed {count(sum(plan.rows.values()), 'row')}.{archived}")
    show_answer(output_format, {**plan.to_dict(), "dry_run": dry_run, "archive": folder}, outcome)


def _report(plan: PrunePlan, environment: str, dry_run: bool) -> Iterator[RenderableType]:
    before = f"from before {utc(plan.cutoff)}"
    if not plan.rows:
        yield f"There is nothing to remove {before}."
        return
    yield table(["Table", "Rows"], plan.rows.items(), right=["Rows"])
    totals = {name: sum(rows.values()) for name, rows in plan.rows_by_environment.items()}
    verb = "Would remove" if dry_run else "To remove:"
    yield f"\n{verb} {count(totals.get(environment, 0), 'row')} of {environment} {before}."
    if plan.others:
        yield "And the whole history of these other environments, of which only seals and actions stay:\n"
        others = ((*other, totals.get(other.name, 0)) for other in plan.others)
        yield table(
            ["Environment", "Target", "Runs", "Last run (UTC)", "Rows"], others, right=["Runs", "Rows"]
        )
