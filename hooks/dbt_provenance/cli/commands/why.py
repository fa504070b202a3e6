import click

from dbt_provenance.analysis.why import why
from dbt_provenance.cli.options import as_of_option, format_option, location_options, name_argument
from dbt_provenance.cli.render import show_answer
from dbt_provenance.cli.render.why import why_report
from dbt_provenance.dbt_host.location import Location
from dbt_provenance.dbt_host.question import open_question
from dbt_provenance.store.graph_reader import load_graph
from dbt_provenance.store.moments import moment_in


@click.command("why")
@name_argument
@click.option(
    "--since", metavar="RUN", help="A run that was good: its id, or a date or time by which it ended."
)
@as_of_option
@click.option(
    "--record-only", is_flag=True, help="Read none of your tables: find no segment, and try no edit."
)
@click.option(
    "--timeout",
    type=click.IntRange(1, 86_400),
    default=180,
    show_default=True,
    metavar="SECONDS",
    help="Stop reading your tables after this long, and answer with what is known.",
)
@location_options
@format_option()
def command(
    name: str,
    since: str | None,
    as_of: str | None,
    record_only: bool,
    timeout: int,
    location: Location,
    output_format: str,
) -> None:
    """Explain why a dataset or a column looks wrong.

    It finds the run in which things changed, follows column lineage upstream, and ranks the places
    where the change may have begun. It then reads those tables to find which rows went wrong,
    and tries edits on them.
    NAME is a model, source.table, exposure, unique id or fqn, optionally with .column.

    \b
    Example:
      dbt-provenance why daily_revenue.revenue
      dbt-provenance why orders --since 2025-03-31
    """
    with open_question(location) as session:
        moment = moment_in(session.store, as_of)
        graph = load_graph(session.store, moment)
        seconds = 0 if record_only else timeout
        explanation = why(session.store, graph, name, since, as_of=moment, seconds_for_data=seconds)
    show_answer(output_format, explanation.to_dict(), why_report(graph, explanation))
