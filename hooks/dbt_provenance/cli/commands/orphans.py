import click

from dbt_provenance.analysis.orphans import find_orphans
from dbt_provenance.cli.graphs import GraphRequest, graph_options
from dbt_provenance.cli.options import format_option
from dbt_provenance.cli.render import show_answer
from dbt_provenance.cli.render.orphans import orphans_report
from dbt_provenance.store.build_summaries import build_times
from dbt_provenance.store.reports.reader import read_reads


@click.command("orphans")
@click.option(
    "--days",
    type=click.IntRange(1, 36_500),
    default=30,
    show_default=True,
    help="How many days of builds to time.",
)
@graph_options
@format_option()
def command(days: int, request: GraphRequest, output_format: str) -> None:
    """List the models and columns that nothing reads, and the build time behind each exposure and owner.

    A test is no reader. A dashboard counts only if it was ingested, is an exposure, or is in a query log that
    was ingested, so look before you delete.

    \b
    Example:
      dbt-provenance orphans --days 7
    """
    with request.open() as opened:
        times = build_times(opened.session.store, days, opened.moment) if opened.session else {}
        reads = read_reads(opened.session.store, opened.moment) if opened.session else []
        orphans = find_orphans(opened.graph, times, reads)
    show_answer(output_format, {"days": days, **orphans.to_dict()}, orphans_report(opened.graph, orphans))
