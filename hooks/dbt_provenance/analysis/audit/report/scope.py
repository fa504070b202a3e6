"""The datasets that a report covers: the one named, and all that fed it at any time in the period."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial

from dbt_provenance.errors import UnknownNameError
from dbt_provenance.graph.graph import Graph, Place
from dbt_provenance.graph.names import resolve_node
from dbt_provenance.graph.project import Node
from dbt_provenance.graph.walks import walk_up
from dbt_provenance.iterables import grouped, reachable
from dbt_provenance.store.graph_reader import load_outline, load_project
from dbt_provenance.store.node_history import last_built_as
from dbt_provenance.store.period_reader import DatedEdge, Period, PeriodReader, read_dated_edges
from dbt_provenance.store.run_reader import read_builds, read_runs
from dbt_provenance.store.store import Store

_INSTANT = timedelta(microseconds=1)


@dataclass(frozen=True)
class ReportScope:
    store: Store
    period: Period
    graph: Graph
    """As of the period's end, unless `notes` say otherwise."""
    node: Node
    nodes: Mapping[str, Node]
    """In build order, then those that only fed it earlier in the period, and last the node itself."""
    former: Mapping[str, datetime]
    """When each of those earlier ones ceased to feed it."""
    notes: Sequence[str]

    def reader(self, node_ids: Iterable[str] | None = None) -> PeriodReader:
        return PeriodReader(self.store, self.period, list(self.nodes if node_ids is None else node_ids))

    def before(self, node_ids: Iterable[str]) -> PeriodReader | None:
        """A reader of all that came before the period, if anything can have."""
        since = self.period.since
        return replace(self.reader(node_ids), period=Period(until=since - _INSTANT)) if since else None

    def label(self, node_id: str) -> str:
        if node_id in self.graph.nodes:
            return self.graph.label(Place(node_id))
        return self.nodes[node_id].name if node_id in self.nodes else node_id


def scope_of(store: Store, name: str, period: Period) -> ReportScope:
    graph, node_id, notes = _graph_with(store, name, period.until)
    behind = graph.in_build_order({node_id, *walk_up(graph, [Place(node_id)]).by_node})
    nodes = {one: graph.nodes[one] for one in behind}
    former: dict[str, datetime] = {}
    for moment, feeders in _earlier_feeders(read_dated_edges(store), node_id, period):
        if gone := feeders - nodes.keys():
            then = load_outline(store, moment - _INSTANT)
            for one in then.in_build_order(gone & then.nodes.keys()):
                nodes[one], former[one] = then.nodes[one], moment
    nodes[node_id] = nodes.pop(node_id)
    return ReportScope(store, period, graph, nodes[node_id], nodes, former, notes)


def _graph_with(store: Store, name: str, until: datetime | None) -> tuple[Graph, str, list[str]]:
    """The graph that holds a name and lies nearest to the period's end, its node, and a note if it is off."""
    if until:
        with suppress(UnknownNameError):
            graph = load_project(store, until)
            return graph, resolve_node(graph, name), []
    graph = load_project(store)
    try:
        note = f"{name} was not in the graph at the end of the period. Its lineage is shown as it is now."
        return graph, resolve_node(graph, name), [note] if until else []
    except UnknownNameError:
        if (node_id := last_built_as(store, name)) is None:
            raise
    [build] = read_builds(store, [node_id], limit=1)
    graph = load_project(
        store, max((run.ended_at for run in read_runs(store, [build.run_id]) if run.ended_at), default=None)
    )
    note = f"{name} has left the project. Its lineage is shown as of its last build."
    return graph, resolve_node(graph, node_id), [note]


def _earlier_feeders(
    edges: Sequence[DatedEdge], node_id: str, period: Period
) -> Iterator[tuple[datetime, set[str]]]:
    """Each moment of the period when an edge ended, latest first, with all that fed the node till then."""
    by_child = grouped(edges, lambda edge: edge.child)
    ends = {
        edge.valid_to for edge in edges if edge.valid_to and period.overlaps(edge.valid_to, edge.valid_to)
    }

    def parents_until(moment: datetime, child: str) -> Iterator[str]:
        return (
            edge.parent for edge in by_child[child] if edge.valid_from < moment <= (edge.valid_to or moment)
        )

    for moment in sorted(ends, reverse=True):
        yield moment, set(reachable([node_id], partial(parents_until, moment)))
