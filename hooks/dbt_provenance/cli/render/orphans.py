"""What `orphans` prints for a person."""

from collections import defaultdict
from collections.abc import Iterator

from rich.console import RenderableType

from dbt_provenance.analysis.orphans import Orphans
from dbt_provenance.cli.render import heading, seconds, table
from dbt_provenance.graph.graph import Graph, Place

_TIMES = ("Each build", "All builds")
_FEEDERS = "Built only for it"


def orphans_report(graph: Graph, orphans: Orphans) -> Iterator[RenderableType]:
    for part in (_unread, _readers, _costs):
        yield from part(graph, orphans)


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
