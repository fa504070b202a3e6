from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import click
from rich.console import RenderableType

from dbt_provenance.cli.options import FOLDER, format_option, location_options
from dbt_provenance.cli.output import print_json
from dbt_provenance.cli.render import show, table
from dbt_provenance.dbt_host.location import Location
from dbt_provenance.dbt_host.session import open_session
from dbt_provenance.store.pruning import Pruned, prune
from dbt_provenance.words import count, utc


@click.command("prune")
@click.option("--dry-run", is_flag=True, help="Count what would go, and change nothing.")
@click.option(
    "--retention-days", type=click.IntRange(min=0), help="Keep this many days, whatever the setting is."
)
@click.option(
    "--quiet-environments",
    metavar="PATTERN",
    help="Also drop the environments or target schemas that match, if they had no run in that time.",
)
@click.option(
    "--archive",
    type=FOLDER,
    help="First write what goes to Parquet files, in a new folder under this one.",
)
@location_options
@format_option()
def command(
    dry_run: bool,
    retention_days: int | None,
    quiet_environments: str | None,
    archive: Path | None,
    location: Location,
    output_format: str,
) -> None:
    """Remove the target's history that is older than `retention_days`.

    It keeps the current graph, each dataset's latest build, open incidents and undelivered events,
    and what is left still verifies.

    \b
    Example:
      dbt-provenance prune --quiet-environments 'ci_*' --archive lineage-archive
    """
    with open_session(location) as session:
        days = session.settings.retention_days if retention_days is None else retention_days
        pruned = prune(session.store, days, quiet_environments, archive, dry_run=dry_run)
    if output_format == "json":
        print_json(asdict(pruned))
    else:
        show(*_report(pruned))


def _report(pruned: Pruned) -> Iterator[RenderableType]:
    before = f"from before {utc(pruned.cutoff)}"
    if not pruned.rows:
        yield (f"There is nothing to remove {before}.")
        return
    verb = "Would remove" if pruned.dry_run else "Removed"
    yield table(["Table", "Rows"], pruned.rows.items(), right=["Rows"])
    yield ""
    yield (f"{verb} {count(sum(pruned.rows.values()), 'row')} {before}.")
    if pruned.environments:
        yield (f"That includes all of {', '.join(pruned.environments)}.")
    if pruned.archive:
        yield (f"They are archived in {pruned.archive}.")
