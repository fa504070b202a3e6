"""The datasets and columns that can bear on the place asked about."""

from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from dbt_provenance.graph.figures import Past
from dbt_provenance.graph.graph import Graph, Place, spelling
from dbt_provenance.graph.project import AUDIT_COLUMNS, DISPLAY_KINDS
from dbt_provenance.graph.steps import Step, steps_up
from dbt_provenance.graph.walks import walk_up


@dataclass(frozen=True)
class Upstream:
    target: Place
    nodes: Sequence[str]
    """The target and all that it descends from, in build order."""
    columns: Mapping[str, Sequence[str]]
    steps: Mapping[Place, Sequence[Step]]
    """The steps down from each place."""

    def is_target(self, place: Place) -> bool:
        """Whether a change at a place is a change in what was asked about."""
        target = self.target
        return place.node == target.node and (target.column is None or place.column in (None, target.column))


def with_upstream(graph: Graph, node_id: str) -> list[str]:
    """A node and all that it descends from, in build order."""
    return graph.in_build_order({node_id, *walk_up(graph, [Place(node_id)]).by_node})


def scope_of(graph: Graph, target: Place, past: Past) -> Upstream:
    nodes = with_upstream(graph, target.node)
    # Any column of a dataset whose build was stopped may be why, and that stops the target too.
    stopped = [place for node_id in nodes if _is_stopped(past, node_id) for place in _whole(graph, node_id)]
    stopped += [one for place in stopped if place.column is None for one in _named_by(graph, place.node)]
    asked = _whole(graph, target.node) if target.column is None else [target, Place(target.node)]
    places = dict.fromkeys([*asked, *stopped])
    pending = deque(places)
    steps: dict[Place, list[Step]] = defaultdict(list)
    while pending:
        for step in _steps_to(graph, pending.popleft()):
            steps[step.parent].append(step)
            if step.parent not in places:
                places[step.parent] = None
                pending.append(step.parent)
    columns = defaultdict(list)
    for node_id, column in places:
        if column is not None:
            columns[node_id].append(column)
    return Upstream(target, nodes, dict(columns), dict(steps))


def _is_stopped(past: Past, node_id: str) -> bool:
    readings = past.readings.get(node_id)
    if readings and readings[-1].status in ("error", "blocked"):
        return True
    latest = {result.check.check_id: result.check.status for result in past.results.get(node_id, ())}
    return "fail" in latest.values()


def _whole(graph: Graph, node_id: str) -> list[Place]:
    columns = (column for column in graph.columns(node_id) if column.lower() not in AUDIT_COLUMNS)
    return [Place(node_id), *(Place(node_id, column) for column in columns)]


def _named_by(graph: Graph, node_id: str) -> Iterator[Place]:
    lineage = graph.lineage.get(node_id)
    for table, column in (*lineage.reads, *lineage.missing) if lineage else ():
        if parent := graph.node_of(table, node_id):
            yield Place(parent, spelling(column, graph.columns(parent)) or column)


def _steps_to(graph: Graph, place: Place) -> Iterator[Step]:
    """Where lineage has a gap, any column of a parent may matter."""
    lineage = graph.lineage.get(place.node)
    is_opaque = (
        lineage.status == "unresolved" if lineage else graph.nodes[place.node].kind not in DISPLAY_KINDS
    )
    if place.column and lineage and not is_opaque and not spelling(place.column, graph.columns(place.node)):
        # A column that is gone may have come through a `*`.
        for parent in graph.parents(place.node):
            yield Step(Place(parent, place.column), place, "value", subtype="IDENTITY")
        return
    for step in steps_up(graph, place, rows=place.column is None):
        if step.effect != "unresolved":
            yield step
        if step.effect == "unresolved" or (step.effect == "dataset" and is_opaque):
            parents = _whole(graph, step.parent.node)[1:]
            yield from (Step(parent, place, "unresolved") for parent in parents)
