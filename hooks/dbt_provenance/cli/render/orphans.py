"""What `orphans` prints for a person."""

from collections.abc import Iterator

from rich.console import RenderableType

from dbt_provenance.analysis.orphans import Orphans
from dbt_provenance.cli.render import heading, seconds, table, text
from dbt_provenance.cli.render.charts import CHART_HEADERS, chart_cells
from dbt_provenance.graph.graph import Graph, Place
from dbt_provenance.iterables import grouped
from dbt_provenance.words import first_of

_TIMES = ("Each build", "All builds")
_FEEDERS = "Built only for it"
_USERS = "Tests and unused fields to drop too"
_MOST_CHARTS = 20
_MOST_USERS = 4


def orphans_report(graph: Graph, orphans: Orphans) -> Iterator[RenderableType]:
    for part in (_untraced, _models, _columns, _readers, _costs):
        yield from part(graph, orphans)


def _untraced(graph: Graph, orphans: Orphans) -> Iterator[RenderableType]:
    if orphans.untraced:
        yield heading(
            f"Look at these charts first, as they may read more than is known ({len(orphans.untraced):,})"
        )
        rows = ((*chart_cells(one), one.details["doubt"]) for one in orphans.untraced[:_MOST_CHARTS])
        yield table([*CHART_HEADERS, "Reason"], rows, optional=CHART_HEADERS)
        if len(orphans.untraced) > _MOST_CHARTS:
            yield text("… The rest are in --format json.", "dim")


def _models(graph: Graph, orphans: Orphans) -> Iterator[RenderableType]:
    unread = [one for one in orphans.models if not one.is_final]
    yield heading(f"Models that nothing reads ({len(unread):,})")
    if unread:
        rows = (
            (
                graph.label(Place(one.node)),
                one.builds,
                seconds(one.seconds_per_build),
                seconds(one.total_seconds),
                f"{len(one.feeders):,} ({seconds(one.feeder_seconds_per_build)})" if one.feeders else "",
            )
            for one in unread
        )
        yield table(
            ["Model", "Builds", *_TIMES, _FEEDERS], rows, right=["Builds", *_TIMES], optional=[_FEEDERS]
        )
    if final := [graph.label(Place(one.node)) for one in orphans.models if one.is_final]:
        yield heading(f"Final models, whose readers are not known ({len(final):,})")
        yield f"{', '.join(final)}. To find out who reads them, ingest your dashboards or a query log."


def _columns(graph: Graph, orphans: Orphans) -> Iterator[RenderableType]:
    title = "Columns that nothing reads, in models that are read"
    if orphans.knows_charts:
        title = "Columns that no model or chart reads, and so are safe to drop"
    yield heading(f"{title} ({len(orphans.columns):,})")
    by_model = grouped(
        orphans.columns, lambda one: (graph.label(Place(one.node)), seconds(one.model_seconds_per_build))
    )
    rows = []
    for model, columns in by_model.items():
        users = dict.fromkeys(graph.nodes[user].name for one in columns for user in one.named_by)
        rows.append((*model, ", ".join(one.column for one in columns), first_of(list(users), _MOST_USERS)))
    if rows:
        yield table(["Model", "Each build", "Columns", _USERS], rows, right=_TIMES, optional=[_USERS])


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
