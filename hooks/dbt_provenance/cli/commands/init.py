from collections.abc import Iterator

import click

from dbt_provenance.cli.options import format_option, location_options
from dbt_provenance.cli.render import show_answer
from dbt_provenance.dbt_host.location import Location
from dbt_provenance.onboarding.install import DEFAULT_FOLDER, Plan, plan_install
from dbt_provenance.onboarding.removal import plan_removal


@click.command("init")
@click.option(
    "--into",
    default=DEFAULT_FOLDER,
    show_default=True,
    metavar="FOLDER",
    help="Where a first copy of the dbt package goes, relative to the project.",
)
@click.option("--remove", is_flag=True, help="Take the package out of the project again.")
@click.option("--dry-run", is_flag=True, help="Say what would change, and write nothing.")
@click.option("--force", is_flag=True, help="Go on though the copy was edited, is newer or is still used.")
@location_options
@format_option()
def command(
    location: Location, into: str, remove: bool, dry_run: bool, force: bool, output_format: str
) -> None:
    """Add the provenance package to a dbt project, with no network.

    Run it again after upgrading dbt-provenance, to bring the project's macros up to date.

    \b
    Example:
      dbt-provenance init && dbt deps && dbt run
    """
    project = location.project()
    plan = plan_removal(location, force) if remove else plan_install(project, into, force)
    if not dry_run:
        plan.apply()
    answer = {"project": project, "dry_run": dry_run, "changes": plan.changes, "notes": plan.notes}
    show_answer(output_format, answer, _report(plan, dry_run, remove))


def _report(plan: Plan, dry_run: bool, remove: bool) -> Iterator[str]:
    if not plan.changes:
        yield f"Nothing to change: the project {'does not have' if remove else 'already has'} the package."
    else:
        yield "Changes that init would make:" if dry_run else "Changes made:"
    for change in plan.changes:
        yield f"  {change}"
    for note in plan.notes:
        yield f"Note: {note}"
    if plan.changes and not dry_run:
        yield "Commit these changes." if remove else "Commit these files. Next: dbt deps && dbt run"
