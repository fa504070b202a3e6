"""`upstream` and `impact`: a walk from one place, summed up by node."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from dbt_provenance.analysis.owners import by_owner
from dbt_provenance.graph.dashboards import charts_among, shown
from dbt_provenance.graph.graph import CONSUMER_KINDS, Graph, Place
from dbt_provenance.graph.lineage import TracedColumn
from dbt_provenance.graph.project import BUILT_KINDS, DISPLAY_KINDS, Node
from dbt_provenance.graph.steps import Step
from dbt_provenance.graph.walks import Arrival, Direction, Walk, walk_down, walk_up
from dbt_provenance.iterables import grouped

MAX_PATH_IN_JSON = 100
"""Paths along a chain take space in the square of its length. Beyond this, `steps` still lead back."""
_SELECTOR_METHODS = ("source", "exposure", "metric", "semantic_model")


@dataclass(frozen=True, slots=True)
class Reached:
    """A node that a walk reached."""

    node: Node
    columns: tuple[str, ...]
    """The columns on a value's path."""
    whole: bool
    """Whether more than those columns is concerned: its rows, or all that it reads."""
    arrival: Arrival
    """The shortest way to it, proven if there is one."""
    steps: tuple[Step, ...]
    """Every step that leads to it."""

    @property
    def certain(self) -> bool:
        """False if every way to it crosses unresolved lineage."""
        return self.arrival.certain

    def to_dict(self) -> dict[str, Any]:
        node, arrival = self.node, self.arrival
        return {
            "node": node.id,
            "columns": list(self.columns),
            "name": node.name,
            "kind": node.kind,
            "fqn": node.fqn,
            "project": node.project or None,
            "jobs": node.details.get("jobs", []),
            "owners": list(node.owners),
            "url": node.details.get("url"),
            "depth": arrival.depth,
            "certain": self.certain,
            "whole": self.whole,
            "path": _places_along(arrival) if arrival.depth <= MAX_PATH_IN_JSON else None,
            "steps": [step.to_dict() for step in self.steps],
        }


@dataclass(frozen=True)
class Reach:
    """All that is upstream or downstream of `start`, in build order."""

    graph: Graph
    start: Place
    walk: Walk
    nodes: tuple[Reached, ...]

    @property
    def node_ids(self) -> list[str]:
        return [reached.node.id for reached in self.nodes]

    @property
    def main_steps(self) -> list[Step]:
        """The steps worth drawing: none into tests, and from a whole dataset none between columns."""
        nodes = self.graph.nodes
        steps = [step for step in self.walk.steps if nodes[self.walk.far(step).node].kind != "test"]
        if self.start.column is not None:
            return steps
        if self.walk.direction == "upstream" and nodes[self.start.node].kind in DISPLAY_KINDS:
            by_column = {(step.parent.node, step.child) for step in steps if step.parent.column is not None}
            steps = [
                one for one in steps if one.parent.column or (one.parent.node, one.child) not in by_column
            ]
            return [one for one in steps if one.child.column or nodes[one.child.node].kind in DISPLAY_KINDS]
        return [step for step in steps if step.parent.column is step.child.column is None]

    @property
    def charts(self) -> list[Reached]:
        """By dashboard and name."""
        reached = {one.node.id: one for one in self.nodes}
        return [reached[node.id] for node in charts_among(self.graph, reached)]

    @property
    def owners(self) -> dict[str, list[str]]:
        """Whom to tell: each owner of the start or of a node reached, with those nodes in build order."""
        owned = by_owner(self.graph.nodes[one] for one in (self.start.node, *self.node_ids))
        return dict(sorted(owned.items()))

    @property
    def selector(self) -> str:
        """For `dbt build --select`: the start and the nodes reached. dbt adds their tests itself."""
        return selector_for(self.graph, [self.start.node, *self.node_ids])

    @property
    def derivations(self) -> list[tuple[Place, TracedColumn]]:
        """Upstream of a column: it and the computed columns on its way, from the sources down."""
        if self.walk.direction != "upstream" or self.start.column is None:
            return []
        places = [*(Place(one.node.id, column) for one in self.nodes for column in one.columns), self.start]
        return [(place, traced) for place in places if (traced := self.graph.traced(place)) and traced.steps]

    def to_dict(self) -> dict[str, Any]:
        return {**self.summary(), "nodes": [reached.to_dict() for reached in self.nodes]}

    def summary(self) -> dict[str, Any]:
        """All of `to_dict` but the nodes."""
        return {
            **self.start._asdict(),
            "direction": self.walk.direction,
            "owners": [{"owner": owner, "nodes": nodes} for owner, nodes in self.owners.items()],
            "charts": [{**shown(one.node), "certain": one.certain} for one in self.charts],
            "selector": self.selector,
            "derivations": [
                {**place._asdict(), "steps": [step._asdict() for step in traced.steps]}
                for place, traced in self.derivations
            ],
        }


def impact(graph: Graph, start: Place, depth: int | None = None) -> Reach:
    """What a change to a column or a dataset reaches, tests, exposures and metrics included."""
    return _sum_up(graph, start, walk_down(graph, _with_columns(graph, start), depth))


def upstream(graph: Graph, start: Place, depth: int | None = None, rows: bool = False) -> Reach:
    """Where a column or a dataset comes from. `rows` adds a column's filters, joins and groupings."""
    is_whole = start.column is None and graph.nodes[start.node].kind not in CONSUMER_KINDS - DISPLAY_KINDS
    walk = walk_up(graph, _with_columns(graph, start), depth, rows or is_whole)
    return _sum_up(graph, start, walk)


def table_reach(graph: Graph, node_id: str, direction: Direction, depth: int | None = None) -> Reach:
    """The nodes that `upstream` or `impact` gives for a dataset, without their columns, and far sooner."""
    walk = walk_up if direction == "upstream" else walk_down
    return _sum_up(graph, Place(node_id), walk(graph, [Place(node_id)], depth))


def selector_for(graph: Graph, node_ids: Iterable[str]) -> str:
    """A dbt selector for exactly those of the nodes that dbt builds, in build order.

    dbt builds everything when given an empty selector, so with none of those it names the others.
    """
    nodes = [graph.nodes[node_id] for node_id in graph.in_build_order(set(node_ids))]
    nodes = [node for node in nodes if not node.project] or nodes[:1]
    meanings = _selector_meanings(graph)
    terms = [
        node.name if meanings[node.name] == 1 else _exact_selector(node)
        for node in nodes
        if node.kind in BUILT_KINDS and not node.is_ephemeral
    ]
    others = (
        f"{node.kind if node.kind in _SELECTOR_METHODS else 'fqn'}:{_in_selector(node)}" for node in nodes
    )
    return " ".join(terms or others)


def _in_selector(node: Node) -> str:
    """A chart's title could be several terms, each of which selects something."""
    return "_".join(node.id.split(".")[:3]) if node.kind in DISPLAY_KINDS else node.name


def _selector_meanings(graph: Graph) -> Mapping[str, int]:
    """dbt reads a bare name as any node, package or top folder of that name."""
    nodes = [node for node in graph.nodes.values() if not node.project]
    folders = {parts[1] for node in nodes if len(parts := node.path.split("/")) > 2}
    names = (node.name for node in nodes if node.kind in BUILT_KINDS)
    return Counter([*names, *folders, *{node.package for node in nodes}])


def _exact_selector(node: Node) -> str:
    file = PurePosixPath(node.path).name
    terms = [node.name, f"package:{node.package}", *([f"file:{file}"] if file and " " not in file else [])]
    return ",".join(terms)


def _with_columns(graph: Graph, start: Place) -> list[Place]:
    if start.column is not None or graph.nodes[start.node].kind in CONSUMER_KINDS:
        return [start]
    return [start, *(Place(start.node, column) for column in graph.columns(start.node))]


def _sum_up(graph: Graph, start: Place, walk: Walk) -> Reach:
    leading_to = grouped(walk.steps, lambda step: walk.far(step).node)
    nodes = tuple(
        _reached(graph.nodes[node_id], walk.by_node[node_id], leading_to[node_id])
        for node_id in graph.in_build_order(walk.by_node)
    )
    return Reach(graph, start, walk, nodes)


def _reached(node: Node, arrivals: Sequence[Arrival], steps: Sequence[Step]) -> Reached:
    columns = tuple(one.place.column for one in arrivals if one.place.column is not None)
    whole = any(one.place.column is None and one.step and one.step.effect != "named" for one in arrivals)
    best = min(arrivals, key=lambda one: (not one.certain, one.depth))
    return Reached(node, columns, whole, best, tuple(steps))


def _places_along(end: Arrival) -> list[dict[str, str | None]]:
    places = []
    arrival: Arrival | None = end
    while arrival:
        places.append({"node": arrival.place.node, "column": arrival.place.column})
        arrival = arrival.previous
    return places[::-1]
