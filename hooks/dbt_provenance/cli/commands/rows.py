import click

from dbt_provenance.analysis.rows.built_sql import UnstoredValues
from dbt_provenance.analysis.rows.recorded import trace_recorded
from dbt_provenance.cli.options import format_option, location_options, row_limit_option
from dbt_provenance.cli.render import show_answer
from dbt_provenance.cli.render.rows import trace_report
from dbt_provenance.dbt_host.artifacts import sql_of_last_run
from dbt_provenance.dbt_host.location import Location
from dbt_provenance.dbt_host.session import open_session
from dbt_provenance.graph.names import resolve_node
from dbt_provenance.store.graph_reader import load_graph


@click.command("rows")
@click.argument("model")
@click.option("--where", required=True, metavar="CONDITION", help="SQL that picks the model's rows.")
@click.option("--depth", type=click.IntRange(min=1), help="Go this many models upstream.  [default: 1]")
@click.option("--sources", "--to-sources", is_flag=True, help="Go all the way back to the sources.")
@row_limit_option
@location_options
@format_option()
def command(
    model: str,
    where: str,
    depth: int | None,
    sources: bool,
    limit: int,
    location: Location,
    output_format: str,
) -> None:
    """Show the input rows behind some of a model's rows.

    It rewrites the model's SQL and runs it. Nothing is kept, and no key is needed.

    \b
    Example:
      dbt-provenance rows customers --where "customer_id = 7"
      dbt-provenance rows daily_revenue --where "order_date = '2025-03-31'" --sources
    """
    if sources and depth:
        raise click.UsageError("Give --depth or --sources, not both.")
    with open_session(location, read_only=True) as session:
        graph = load_graph(session.store)
        node_id, steps = resolve_node(graph, model), None if sources else depth or 1
        unstored = UnstoredValues(sql_of_last_run(location.artifacts()), location.variables())
        trace = trace_recorded(session.store, graph, unstored, node_id, where, steps, limit)
    show_answer(output_format, trace.to_dict(), trace_report(trace))
