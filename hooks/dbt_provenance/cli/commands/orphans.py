from collections import defaultdict
from collections.abc import Iterator

import click
from rich.console import RenderableType

from dbt_provenance.analysis.orphans import Orphans, find_orphans
from dbt_provenance.cli.graphs import GraphRequest, graph_options
from dbt_provenance.cli.options import format_option, print_json
from dbt_provenance.cli.render import heading, seconds, show, table
from dbt_provenance.graph.graph import Graph, Place
from dbt_provenance.store.build_summaries import build_times
from dbt_provenance.store.reports.reader import read_reads

_TIMES = ("Each build", "All builds")
_FEEDERS = "Built only for it"


@click.command()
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

    A test is no reader. A dashboard counts only if it is declared as an exposure, or is in a query log that
    was ingested, so look before you delete.

    \b
    Example:
      dbt-provenance orphans --days 7
    """
    with request.open() as opened:
        times = build_times(opened.session.store, days, opened.moment) if opened.session else {}
        reads = read_reads(opened.session.store, opened.moment) if opened.session else []
        orphans = find_orphans(opened.graph, times, reads)
    if output_format == "json":
        print_json({"days": days, **orphans.to_dict()})
    else:
        show(
            *_unread(opened.graph, orphans), *_readers(opened.graph, orphans), *_costs(opened.graph, orphans)
        )


def _unread(graph: Graph, orphans: Orphans) -> Iterator[RenderableType]:
    yield heading(f"Models that nothing reads ({len(orphans.models):,})")
    if orphans.models:
        rows = (
            (
                graph.label(Place(one.node)),
                one.builds,
                seconds(one.seconds_per_build),
                seconds(one.total_seconds),
                f"{len(one.feeders):,} ({seconds(one.feeder_seconds_per_build)})" if one.feeders else "",
            )
            for one in orphans.models
        )
        yield table(
            ["Model", "Builds", *_TIMES, _FEEDERS], rows, right=["Builds", *_TIMES], optional=[_FEEDERS]
        )
    yield heading(f"Columns that nothing reads, in models that are read ({len(orphans.columns):,})")
    columns = defaultdict(list)
    for one in orphans.columns:
        columns[graph.label(Place(one.node)), seconds(one.model_seconds_per_build)].append(one.column)
    if columns:
        unread = ((*model, ", ".join(names)) for model, names in columns.items())
        yield table(["Model", "Each build", "Columns"], unread, right=_TIMES)


def _readers(graph: Graph, orphans: Orphans) -> Iterator[RenderableType]:
    if orphans.readers:
        yield heading("Who has queried models outside dbt")
        rows = ((graph.label(Place(one.node)), one.user, one.last_read_at) for one in orphans.readers)
        yield table(["Model", "User", "Last read (UTC)"], rows)


def _costs(graph: Graph, orphans: Orphans) -> Iterator[RenderableType]:
    for title, costs in (("Exposure", orphans.exposures), ("Owner", orphans.owners)):
        if costs:
            yield heading(f"Build time behind each {title.lower()}")
            rows = (
                (
                    graph.nodes[one.name].name if title == "Exposure" else one.name,
                    one.nodes,
                    seconds(one.seconds_per_build),
                    seconds(one.total_seconds),
                )
                for one in costs
            )
            yield table([title, "Models", *_TIMES], rows, right=["Models", *_TIMES])
