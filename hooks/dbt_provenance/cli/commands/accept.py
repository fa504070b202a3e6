import click

from dbt_provenance.cli.options import format_option, location_options, name_argument
from dbt_provenance.cli.render import show_answer
from dbt_provenance.dbt_host.location import Location
from dbt_provenance.dbt_host.session import open_session
from dbt_provenance.store.accepting import accept_change
from dbt_provenance.store.seals.chain import seal_actions


@click.command("accept")
@name_argument
@click.option("--reason", required=True, help="Why the change is intended. It is kept in lineage.actions.")
@click.option("--in-advance", is_flag=True, help="Accept whatever the next check finds.")
@location_options
@format_option()
def command(location: Location, name: str, reason: str, in_advance: bool, output_format: str) -> None:
    """Let a change that breached a lineage_policy through on the next run.

    The row count that was rejected becomes the baseline. Any other condition that failed is waived once.

    \b
    Example:
      dbt-provenance accept orders --reason "The 2019 orders were archived"
    """
    with open_session(location) as session:
        accepted = accept_change(session.store, name, reason, in_advance)
        seal_actions(session.store, session.settings.retention_days)
    show_answer(output_format, {"accepted": accepted}, (one["message"] for one in accepted))
