from datetime import datetime

import click

from dbt_provenance.analysis.history import read_history
from dbt_provenance.cli.graphs import as_of_option, moment_in
from dbt_provenance.cli.options import format_option, location_options, print_json
from dbt_provenance.cli.render import show
from dbt_provenance.cli.render_history import history_report
from dbt_provenance.dbt_host.location import Location
from dbt_provenance.dbt_host.session import open_session
from dbt_provenance.errors import UnknownNameError
from dbt_provenance.graph.graph import Place
from dbt_provenance.graph.names import resolve
from dbt_provenance.store.graph_reader import load_graph
from dbt_provenance.store.node_history import last_built_as
from dbt_provenance.store.store import Store


@click.command()
@click.argument("name")
@click.option(
    "--limit",
    type=click.IntRange(1, 1_000_000),
    default=50,
    show_default=True,
    help="The most builds to list.",
)
@as_of_option
@location_options
@format_option()
def command(name: str, limit: int, as_of: str | None, location: Location, output_format: str) -> None:
    """List a dataset's builds, and the changes to its SQL, schema and edges, newest first.

    NAME is a model, source.table, unique id or fqn, optionally with .column. A model that has left
    the project still has a history.

    \b
    Example:
      dbt-provenance history orders
      dbt-provenance history orders.amount --as-of 2025-03-31
    """
    with open_session(location) as session:
        moment = moment_in(session.store, as_of)
        place, label = _find(session.store, name, moment)
        history = read_history(session.store, place, moment, limit)
    if output_format == "json":
        print_json(history.to_dict())
    else:
        show(*history_report(history, label))


def _find(store: Store, name: str, moment: datetime | None) -> tuple[Place, str]:
    graph = load_graph(store, moment)
    try:
        place = resolve(graph, name)
    except UnknownNameError:
        if node_id := last_built_as(store, name):
            return Place(node_id), node_id
        raise
    return place, graph.label(place)
