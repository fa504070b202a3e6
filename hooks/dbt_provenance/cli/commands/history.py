import click

from dbt_provenance.analysis.history import read_history
from dbt_provenance.analysis.rows.differences import compare, pick_versions
from dbt_provenance.cli.options import as_of_option, format_option, location_options, name_argument
from dbt_provenance.cli.render import show_answer
from dbt_provenance.cli.render.history import history_report
from dbt_provenance.cli.render.rows import differences_report
from dbt_provenance.dbt_host.location import Location
from dbt_provenance.dbt_host.question import open_question
from dbt_provenance.dbt_host.session import open_session
from dbt_provenance.graph.names import resolve_node
from dbt_provenance.store.graph_reader import load_graph
from dbt_provenance.store.kept_builds import kept_builds_of
from dbt_provenance.store.moments import moment_in
from dbt_provenance.store.node_history import resolve_with_former


@click.command("history")
@name_argument
@click.option(
    "--limit",
    type=click.IntRange(1, 1_000_000),
    default=50,
    show_default=True,
    help="The most builds to list, or rows of each kind to show.",
)
@click.option("--rows", is_flag=True, help="Show the rows that differ between two kept builds instead.")
@click.option("--from", "first", metavar="RUN", help="With --rows: the earlier build's run, or 'current'.")
@click.option("--to", "second", metavar="RUN", help="With --rows: the later build's run, or 'current'.")
@click.option(
    "--key", multiple=True, metavar="COLUMN", help="With --rows: pair changed rows by these columns."
)
@as_of_option
@location_options
@format_option()
def command(
    name: str,
    limit: int,
    rows: bool,
    first: str | None,
    second: str | None,
    key: tuple[str, ...],
    as_of: str | None,
    location: Location,
    output_format: str,
) -> None:
    """List a dataset's builds, and the changes to its SQL, schema and edges, newest first.

    NAME is a model, source.table, unique id or fqn, optionally with .column. A model that has left
    the project still has a history.

    \b
    Example:
      dbt-provenance history orders
      dbt-provenance history orders.amount --as-of 2025-03-31
      dbt-provenance history orders --rows
    """
    if rows and as_of is not None:
        raise click.UsageError("With --rows, choose the builds with --from and --to, not --as-of.")
    if not rows and (first or second or key):
        raise click.UsageError("--from, --to and --key go with --rows.")
    if rows:
        _show_rows(name, (first, second), key, limit, location, output_format)
        return
    with open_question(location) as session:
        moment = moment_in(session.store, as_of)
        graph = load_graph(session.store, moment)
        place = resolve_with_former(session.store, graph, name)
        history = read_history(session.store, place, moment, limit)
    label = graph.label(place) if place.node in graph.nodes else place.node
    show_answer(output_format, history.to_dict(), history_report(history, label))


def _show_rows(
    name: str,
    runs: tuple[str | None, str | None],
    key: tuple[str, ...],
    limit: int,
    location: Location,
    output_format: str,
) -> None:
    with open_session(location, read_only=True) as session:
        graph = load_graph(session.store)
        node = graph.nodes[resolve_node(graph, name)]
        before, after = pick_versions(kept_builds_of(session.store, node), *runs)
        found = compare(session.warehouse, (before, after), key, node.details.get("primary_key", ()), limit)
    show_answer(output_format, {"node": node.id, **found.to_dict()}, differences_report(found, node.name))
