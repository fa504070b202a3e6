import click

from dbt_provenance.cli import render
from dbt_provenance.cli.options import format_option, location_options, print_json
from dbt_provenance.dbt_host.location import Location
from dbt_provenance.dbt_host.session import open_session
from dbt_provenance.errors import ProvenanceError
from dbt_provenance.store.seals.chain import seal_actions


@click.command("accept")
@click.argument("name")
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
        warehouse = session.store.warehouse
        outcome = warehouse.call_macro("accept_change", name=name, reason=reason, in_advance=in_advance)
        if outcome["problem"]:
            raise ProvenanceError(outcome["problem"])
        seal_actions(session.store, session.settings.retention_days)
    if output_format == "json":
        print_json({"accepted": outcome["accepted"]})
    else:
        render.show(*(render.text(accepted["message"]) for accepted in outcome["accepted"]))
