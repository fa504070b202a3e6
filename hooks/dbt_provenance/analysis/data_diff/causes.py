"""Carries edits downstream along the differences that they make, and says what else may make one."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from dbt_provenance.analysis.data_diff.answer import Causes, OtherCause
from dbt_provenance.analysis.review.changes import Change
from dbt_provenance.analysis.review.sides import Sides
from dbt_provenance.analysis.volatile import unordered_use, volatile_use
from dbt_provenance.graph.graph import CONSUMER_KINDS, Graph, Place
from dbt_provenance.graph.lineage import TracedColumn
from dbt_provenance.graph.walks import walk_down, walk_up
from dbt_provenance.iterables import reachable
from dbt_provenance.tracing.project.code import hook_code
from dbt_provenance.words import listed

_OF_VALUES = ("recomputed", "retyped")
_OF_ROWS = ("filter_changed", "join_changed", "grouping_changed", "rows_changed", "unverified", "missing")
_OF_PLACE = ("materialized", "database", "schema", "alias")
"""Settings that move a dataset, and should leave its rows alone."""
_OF_ONE_ROW = frozenset({"IDENTITY", "TRANSFORMATION", "CONDITIONAL"})


@dataclass
class PossibleCauses:
    """What may make one dataset differ."""

    rows: Causes = field(default_factory=Causes)
    columns: defaultdict[str, Causes] = field(default_factory=lambda: defaultdict(Causes))
    """By name in lower case."""
    is_rewritten: bool = False
    """It was edited, and should compute what it did."""
    renames: dict[str, str] = field(default_factory=dict)
    is_reshaped: bool = False

    @property
    def is_wholly_reached(self) -> bool:
        return self.is_rewritten or bool(self.rows.edits)

    @property
    def is_reached(self) -> bool:
        return self.is_wholly_reached or self.is_reshaped or any(one.edits for one in self.columns.values())

    def of(self, column: str) -> Causes:
        return self.columns.get(column.casefold(), Causes())

    def covers(self, column: str) -> bool:
        return self.is_wholly_reached or bool(self.of(column).edits) or column.casefold() in self.renames


class CauseTracker:
    def __init__(self, sides: Sides, changes: Iterable[Change]) -> None:
        self._sides = sides
        self._graph = sides.after.graph
        self.by_node: defaultdict[str, PossibleCauses] = defaultdict(PossibleCauses)
        noted = {change.place.node for change in changes if self._note(change)}
        for node_id in sides.touched:
            node = self._graph.nodes.get(node_id)
            if node and node.kind == "seed" and node_id in sides.after.version.edited:
                self._add(Place(node_id), Causes(frozenset({Place(node_id)})))
            elif node_id not in noted and _is_edited(sides, node_id):
                self.by_node[node_id].is_rewritten = True

    def _note(self, change: Change) -> bool:
        """Whether the change tells which of the dataset's columns to compare."""
        place, kind = change.place, change.kind
        if change.tag:
            return False
        own = self.by_node[place.node]
        if kind == "renamed":
            own.renames[(change.after or "").casefold()] = place.column or ""
        if change.follows:
            return False
        if kind == "reconfigured" and (change.after or change.before or "").startswith(_OF_PLACE):
            own.is_rewritten = True
        elif kind in (*_OF_VALUES, *_OF_ROWS, "reconfigured") or place.column is None:
            self._add(place, Causes(frozenset({place})))
        else:
            own.is_reshaped = True
        return True

    def _add(self, place: Place, causes: Causes) -> None:
        own = self.by_node[place.node]
        if place.column is None:
            own.rows = own.rows.plus(causes)
        else:
            own.columns[place.column.casefold()] = own.of(place.column).plus(causes)

    def pass_on(self, place: Place, causes: Causes) -> None:
        """A column differs, or the rows do, so what reads it may."""
        for step in self._sides.after.steps_down(self._spelled(place)):
            if step.effect != "named":
                self._add(step.child, causes)
                if self._graph.nodes[step.child.node].kind in CONSUMER_KINDS:
                    for further in walk_down(self._graph, [step.child]).arrivals:
                        self._add(further, causes)

    def pass_through(self, node_id: str) -> None:
        """A dataset was not compared, so all that may make it differ may do so downstream."""
        own = self.by_node[node_id]
        if node_id not in self._graph.nodes:
            return
        if own.is_wholly_reached:
            rewrite = Causes(frozenset({Place(node_id)})) if own.is_rewritten else Causes()
            self.pass_on(Place(node_id), own.rows.plus(rewrite))
        for column, causes in list(own.columns.items()):
            self.pass_on(Place(node_id, column), causes)

    def consumers_of(self, places: Iterable[Place]) -> tuple[str, ...]:
        """The dashboards and metrics downstream, but for those behind datasets that proved the same."""
        graph, starts = self._graph, map(self._spelled, places)
        below = walk_down(graph, starts, steps=self._sides.after.steps_down).by_node
        reached = (
            one for one in below if one in self.by_node and graph.nodes[one].kind not in ("test", "field")
        )
        return tuple(graph.in_build_order(one for one in reached if graph.nodes[one].kind in CONSUMER_KINDS))

    def of_column(self, place: Place) -> Causes:
        """Other rows change a value only if it depends on other rows than its own, or nothing else can."""
        own = self.by_node[place.node]
        causes = own.of(place.column or "")
        if varies := self.varies(place):
            above = walk_up(self._graph, [self._spelled(place)]).arrivals
            reads_data = any(not self._graph.parents(one.node) for one in above)
            if not reads_data and _varying(self._sides.before.graph, place):
                return Causes()
        is_accounted_for = (causes.edits or varies) and _is_of_one_row(self._graph.traced(place))
        return causes if is_accounted_for else causes.plus(own.rows)

    def varies(self, place: Place) -> OtherCause | None:
        """Whether each build gives a column other values, or a dataset other rows."""
        return _varying(self._graph, place)

    def loads(
        self, node_id: str, before: Mapping[str, int], after: Mapping[str, int]
    ) -> Iterator[OtherCause]:
        """The sources upstream that had other numbers of rows in the two builds."""
        for source in self._sources(node_id):
            if source in before and source in after and before[source] != after[source]:
                name = self._graph.nodes[source].name
                rows = (
                    f"{before[source]:,} rows when the base was built, and {after[source]:,} for the branch"
                )
                yield OtherCause("sources_loaded", f"{name} had {rows}")

    def guesses(self, place: Place) -> Iterator[OtherCause]:
        """For a difference of which no cause is known."""
        graph = self._graph
        if found := unordered_use(graph, place):
            yield OtherCause("not_deterministic", f"{found}, which may depend on the order of rows")
        above = (graph.nodes[one] for one in graph.in_build_order(reachable([place.node], graph.parents)))
        if kept := [one.name for one in above if one.materialization in ("incremental", "snapshot")]:
            yield OtherCause("incremental", f"{listed(kept)} may hold rows from earlier runs")
        if sources := [graph.nodes[one].name for one in self._sources(place.node)]:
            yield OtherCause(
                "sources_loaded", f"{listed(sources)} may have been loaded since the base was built"
            )

    def _sources(self, node_id: str) -> list[str]:
        above = reachable([node_id], self._graph.parents)
        return sorted(one for one in above if self._graph.nodes[one].kind in ("source", "external"))

    def _spelled(self, place: Place) -> Place:
        traced = self._graph.traced(place)
        return Place(place.node, traced.name) if traced else place


def _is_edited(sides: Sides, node_id: str) -> bool:
    """As opposed to compiled differently, which audit columns alone bring about."""
    old, new = sides.before.nodes.get(node_id), sides.after.nodes.get(node_id)
    return node_id in sides.after.version.edited or bool(old and new and hook_code(old) != hook_code(new))


def _is_of_one_row(column: TracedColumn | None) -> bool:
    if column is None or column.status != "resolved":
        return False
    is_combined = any(step.kind in ("join", "group", "distinct", "reshape") for step in column.steps)
    return not is_combined and _OF_ONE_ROW.issuperset(source.subtype for source in column.inputs)


def _varying(graph: Graph, place: Place) -> OtherCause | None:
    found = volatile_use(graph, place)
    return OtherCause("not_deterministic", f"{found}, which differs from build to build") if found else None
