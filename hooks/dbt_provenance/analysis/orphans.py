"""What nothing reads, and where the build time goes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from typing import Any

from dbt_provenance.analysis.owners import by_owner
from dbt_provenance.graph.consumers import mentions
from dbt_provenance.graph.dashboards import behind, charts_among, shown
from dbt_provenance.graph.graph import Graph, Place
from dbt_provenance.graph.project import AUDIT_COLUMNS, BUILT_KINDS, Node
from dbt_provenance.graph.reports import Read
from dbt_provenance.graph.runs import BuildTime
from dbt_provenance.graph.stages import model_stage
from dbt_provenance.graph.steps import StepsDown
from dbt_provenance.graph.walks import walk_up


@dataclass(frozen=True, slots=True)
class OrphanModel:
    """A model, seed or snapshot that only tests read. Times are None if no build was timed."""

    node: str
    builds: int
    seconds_per_build: float | None
    total_seconds: float | None
    feeders: tuple[str, ...]
    """The nodes that are built for it alone."""
    feeder_seconds_per_build: float
    is_final: bool = False
    """A mart is there for readers outside dbt, so it is no waste unless we know who those are."""


@dataclass(frozen=True, slots=True)
class OrphanColumn:
    """A column that no reader of its dataset uses. A warehouse times a model, never one column."""

    node: str
    column: str
    model_seconds_per_build: float | None
    named_by: tuple[str, ...] = ()
    """The tests, and the fields that no chart uses, which would have to go with it."""


@dataclass(frozen=True, slots=True)
class Cost:
    """The build time behind an exposure or an owner. A node that serves several counts for each."""

    name: str
    nodes: int
    seconds_per_build: float
    total_seconds: float


@dataclass(frozen=True, slots=True)
class QueryUser:
    """Someone who has queried a model, by a query log that was ingested."""

    node: str
    user: str | None
    last_read_at: datetime


@dataclass(frozen=True)
class Orphans:
    """Each list has the costliest first, and `readers` the latest."""

    models: list[OrphanModel]
    columns: list[OrphanColumn]
    exposures: list[Cost]
    owners: list[Cost]
    readers: list[QueryUser]
    knows_charts: bool = False
    untraced: Sequence[Node] = ()
    """The charts that may read datasets beyond those that were found."""

    def to_dict(self) -> dict[str, Any]:
        return {
            "models": self.models,
            "columns": self.columns,
            "exposures": [{"node": one.name, **asdict(one)} for one in self.exposures],
            "owners": [{"owner": one.name, **asdict(one)} for one in self.owners],
            "readers": self.readers,
            "untraced_charts": [{**shown(one), "reason": one.details["doubt"]} for one in self.untraced],
        }


def readers_of(graph: Graph, node_id: str) -> list[str]:
    """A node's children, tests apart. A source that merely renames a table stands for its readers."""
    readers = []
    for child in graph.children(node_id):
        if graph.builder_of(child):
            readers += readers_of(graph, child)
        elif graph.nodes[child].kind != "test":
            readers.append(child)
    return readers


def find_orphans(graph: Graph, times: Mapping[str, BuildTime], reads: Iterable[Read] = ()) -> Orphans:
    own = (node for node in graph.nodes.values() if not node.project)
    built = [node.id for node in own if node.kind in BUILT_KINDS and not node.is_ephemeral]
    queried = _reads_by_node(graph, built, reads)
    unqueried = [node_id for node_id in built if node_id not in queried]
    unread = {node_id for node_id in unqueried if not readers_of(graph, node_id)}
    feeders = _feeders(graph, unqueried, unread)
    charts = charts_among(graph, graph.nodes)
    knows_readers = bool(charts or queried)
    models = [
        replace(_orphan(one, feeders[one], times), is_final=not knows_readers and _is_final(graph.nodes[one]))
        for one in unread
    ]
    columns = _unread_columns(graph, [node_id for node_id in built if node_id not in unread], times)
    columns = [one for one in columns if not any(read.uses(one.column) for read in queried.get(one.node, ()))]
    exposures = (node.id for node in graph.nodes.values() if node.kind in ("exposure", "dashboard"))
    owned = by_owner(graph.nodes.values())
    return Orphans(
        sorted(models, key=lambda one: (-(one.total_seconds or 0), one.node)),
        sorted(columns, key=lambda one: (-(one.model_seconds_per_build or 0), one.node)),
        _costs({one: _behind(graph, [one]) for one in exposures}, times),
        _costs({owner: _behind(graph, nodes) for owner, nodes in owned.items()}, times),
        _readers(queried),
        bool(charts),
        [one for one in charts if one.details["doubt"]],
    )


def _is_final(node: Node) -> bool:
    return node.kind != "seed" and model_stage(node) not in ("staging", "intermediate")


def _reads_by_node(graph: Graph, node_ids: list[str], reads: Iterable[Read]) -> dict[str, list[Read]]:
    at = {str(graph.nodes[node_id].fqn).casefold(): node_id for node_id in node_ids}
    found = defaultdict(list)
    for read in sorted(reads, key=lambda one: one.at):
        if node_id := at.get(read.fqn.casefold()):
            found[node_id].append(read)
    return found


def _readers(queried: Mapping[str, list[Read]]) -> list[QueryUser]:
    last = {(node_id, read.reader): read.at for node_id, reads in queried.items() for read in reads}
    readers = (QueryUser(node_id, user, at) for (node_id, user), at in last.items())
    return sorted(readers, key=lambda one: one.last_read_at, reverse=True)


def _orphan(node_id: str, feeders: list[str], times: Mapping[str, BuildTime]) -> OrphanModel:
    feeding = sum(times[one].mean_seconds for one in feeders if one in times)
    if time := times.get(node_id):
        return OrphanModel(
            node_id, time.builds, time.mean_seconds, time.total_seconds, tuple(feeders), feeding
        )
    return OrphanModel(node_id, 0, None, None, tuple(feeders), feeding)


def _feeders(graph: Graph, built: list[str], orphans: set[str]) -> dict[str, list[str]]:
    """For each orphan, the nodes from which every path leads to it."""
    serves = {orphan: orphan for orphan in orphans}
    feeders = defaultdict(list)
    for node_id in reversed(graph.in_build_order(built)):
        served = {serves.get(reader) for reader in readers_of(graph, node_id)}
        if len(served) == 1 and (orphan := served.pop()):
            serves[node_id] = orphan
            feeders[orphan].append(node_id)
    return feeders


def _unread_columns(graph: Graph, node_ids: list[str], times: Mapping[str, BuildTime]) -> list[OrphanColumn]:
    steps_down, idle = StepsDown(graph), _idle_fields(graph)

    def users(place: Place) -> Iterator[str]:
        for step in steps_down(place):
            yield from users(step.child) if graph.builder_of(step.child.node) else [step.child.node]

    found = []
    for node_id in node_ids:
        seconds = times[node_id].mean_seconds if node_id in times else None
        for column in graph.columns(node_id):
            place = Place(node_id, column)
            is_unread = all(one in idle or graph.nodes[one].kind == "test" for one in users(place))
            if is_unread and not _is_needed_to_build(graph, node_id, column):
                found.append(OrphanColumn(node_id, column, seconds, tuple(sorted(set(users(place))))))
    return found


def _idle_fields(graph: Graph) -> set[str]:
    """Those that no chart uses. Where a tool's charts are not known, any of its fields may be in use."""
    shown_nodes = [node for node in graph.nodes.values() if node.kind in ("chart", "dashboard")]
    tools = {node.details["tool"] for node in shown_nodes}
    fields = {
        node.id for node in graph.nodes.values() if node.kind == "field" and node.details["tool"] in tools
    }
    return fields.difference(*(behind(graph.nodes, node.id) for node in shown_nodes))


def _is_needed_to_build(graph: Graph, node_id: str, column: str) -> bool:
    """By dbt, by us, by the model's config, or perhaps by its own SQL on a later run."""
    node, lineage = graph.nodes[node_id], graph.lineage.get(node_id)
    keys = node.details.get("build_keys")
    if column.lower() in AUDIT_COLUMNS or mentions(keys, column):
        return True
    if lineage is None or (node.kind != "snapshot" and node.materialization != "incremental"):
        return node.kind == "snapshot"
    # A read of the model's own column is recorded as one of that column's inputs, if it has any.
    needed = {one[:2] for one in lineage.rows}
    if node.kind == "snapshot":
        # dbt computes its own columns from the keys, and a project may give them any names.
        needed.update(one[:2] for key in lineage.columns if mentions(keys, key.name) for one in key.inputs)
    traced = graph.traced(Place(node_id, column))
    return traced is None or needed.issuperset(one[:2] for one in traced.inputs)


def _behind(graph: Graph, node_ids: list[str]) -> list[str]:
    """The nodes that must be built to serve these, themselves included."""
    needed = (graph.nodes[one] for one in {*node_ids, *walk_up(graph, map(Place, node_ids)).by_node})
    return [node.id for node in needed if node.kind in BUILT_KINDS and not node.is_ephemeral]


def _costs(groups: Mapping[str, list[str]], times: Mapping[str, BuildTime]) -> list[Cost]:
    costs = (_cost(name, node_ids, times) for name, node_ids in groups.items())
    return sorted(costs, key=lambda one: (-one.total_seconds, one.name))


def _cost(name: str, node_ids: list[str], times: Mapping[str, BuildTime]) -> Cost:
    timed = [times[one] for one in sorted(node_ids) if one in times]
    per_build, total = sum(one.mean_seconds for one in timed), sum(one.total_seconds for one in timed)
    return Cost(name, len(node_ids), per_build, total)
