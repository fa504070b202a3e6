"""One step along the graph, in either direction. `walks` repeats these."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from dbt_provenance.graph.consumers import ChartRead, readings_of, uses_of_column
from dbt_provenance.graph.graph import CONSUMER_KINDS, Graph, Place, spelling
from dbt_provenance.graph.lineage import STAR, EdgeType, Input, Lineage, Origin, Subtype, TracedColumn
from dbt_provenance.graph.project import DISPLAY_KINDS

Effect = Literal["value", "rows", "dataset", "named", "unresolved"]
"""How a child depends on a parent.

- `value`: a column is computed from a column.
- `rows`: an indirect dependency: the child filters, joins or groups on the column.
- `dataset`: the child reads the parent as a whole, or is a test, exposure or chart that uses the column.
- `named`: the child's SQL names the column, which reaches no output. Only removing it matters.
- `unresolved`: the child's lineage has gaps, so it may depend on the column.
"""
_EFFECT_WORDS = {"named": "named only", "unresolved": "unresolved"}


class Step(NamedTuple):
    """An edge between two places. `expression` computes the child; `reason` explains an unresolved step."""

    parent: Place
    child: Place
    effect: Effect
    origin: Origin = "parsed"
    type: EdgeType | None = None
    subtype: Subtype | None = None
    masking: bool = False
    expression: str | None = None
    reason: str | None = None

    @property
    def how(self) -> str:
        """The step in a few words. A plain copy or a plain read needs none."""
        subtype = (self.subtype or "").lower().replace("_", " ")
        if self.effect == "rows":
            subtype = f"used in {subtype or 'a filter, join or grouping'}"
        words = [
            _EFFECT_WORDS.get(self.effect),
            subtype if subtype != "identity" else None,
            "masked" if self.masking else None,
            self.origin if self.origin != "parsed" else None,
        ]
        return ", ".join(filter(None, words))

    def to_dict(self) -> dict[str, Any]:
        # `_asdict` takes three times as long, and an answer may hold 100,000 steps.
        parent, child = self.parent, self.child
        return {
            "parent": {"node": parent.node, "column": parent.column},
            "child": {"node": child.node, "column": child.column},
            "effect": self.effect,
            "origin": self.origin,
            "type": self.type,
            "subtype": self.subtype,
            "masking": self.masking,
            "expression": self.expression,
            "reason": self.reason,
        }


_Uses = dict[str, list[tuple[Input, TracedColumn | None]]]
"""By a parent's folded column name: each input, and the column that it feeds (None if it is indirect)."""


class StepsDown:
    """The steps from a place to what reads it. It indexes each reader's lineage once, on first use."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._uses: dict[str, _Uses] = {}
        self._named: dict[str, dict[str, list[tuple[str, str]]]] = {}

    def __call__(self, place: Place) -> Iterator[Step]:
        graph = self._graph
        for child, origin in graph.children(place.node).items():
            kind = graph.nodes[child].kind
            if place.column is None:
                yield _whole_step(graph, place.node, child, origin)
            elif kind in CONSUMER_KINDS:
                yield from self._to_consumer(place, place.column, child, origin)
            elif kind == "source" and graph.builder_of(child) == place.node:
                yield Step(place, Place(child, place.column), "value", origin, "DIRECT", "IDENTITY")
            else:
                yield from self._to_dataset(place, place.column, child, origin)

    def _to_consumer(self, place: Place, column: str, child: str, origin: Origin) -> Iterator[Step]:
        nodes = self._graph.nodes
        for use in uses_of_column(nodes[child], nodes[place.node], column):
            if use.element:
                yield Step(place, Place(child, use.element), "value", expression=use.expression)
            else:
                yield _reading_step(place, child, origin, use.reading._replace(doubt=use.doubt))

    def _to_dataset(self, place: Place, column: str, child: str, origin: Origin) -> Iterator[Step]:
        lineage = self._graph.lineage.get(child)
        is_used = False
        for source, target in self._uses_by(child, lineage).get(column.casefold(), ()):
            if self._is_meant(place.node, column, child, source.table, source.column):
                is_used = True
                yield _input_step(place, child, source, target)
        if reason := gap_between(self._graph, place.node, child):
            yield Step(place, Place(child), "unresolved", origin, reason=reason)
        if lineage and not is_used:
            named = self._named_by(child, lineage).get(column.casefold(), ())
            if any(self._is_meant(place.node, column, child, *one) for one in named):
                yield Step(place, Place(child), "named", origin)

    def _is_meant(self, node_id: str, column: str, reader: str, table: str, spelled: str) -> bool:
        """Names that differ only in case are one column, unless the dataset really has both."""
        graph = self._graph
        if graph.node_of(table, reader) != node_id:
            return False
        return spelled == column or not {spelled, column} <= set(graph.columns(node_id))

    def _uses_by(self, child: str, lineage: Lineage | None) -> _Uses:
        if child not in self._uses:
            uses = self._uses[child] = defaultdict(list)
            for target in lineage.columns if lineage else ():
                for source in target.inputs:
                    uses[source.column.casefold()].append((source, target))
            for source in lineage.rows if lineage else ():
                uses[source.column.casefold()].append((source, None))
        return self._uses[child]

    def _named_by(self, child: str, lineage: Lineage) -> dict[str, list[tuple[str, str]]]:
        if child not in self._named:
            named = self._named[child] = defaultdict(list)
            for table, column in (*lineage.reads, *lineage.missing):
                named[column.casefold()].append((table, column))
        return self._named[child]


def steps_up(graph: Graph, place: Place, rows: bool = False) -> Iterator[Step]:
    """The steps from a place to what it reads. With `rows`, also to its indirect dependencies."""
    if place.column is None:
        for parent, origin in graph.parents(place.node).items():
            yield _whole_step(graph, parent, place.node, origin)
            yield from _listed_steps(graph, parent, place.node, origin) if rows else ()
    elif builder := graph.builder_of(place.node):
        yield Step(_column_of(graph, builder, place.column), place, "value", "parsed", "DIRECT", "IDENTITY")
    else:
        yield from _value_steps(graph, place)
    lineage = graph.lineage.get(place.node) if rows else None
    for source in lineage.rows if lineage else ():
        if parent_place := _place_of(graph, source, place.node):
            yield _input_step(parent_place, place.node, source, None)


def gap_between(graph: Graph, parent: str, child: str) -> str | None:
    """Why a dataset may use columns of its parent that its lineage does not show, if it may."""
    if graph.nodes[parent].kind == "function":
        return "it calls this function"
    if graph.nodes[parent].is_ephemeral:
        return "it inlines this ephemeral model, whose own columns are not recorded"
    lineage = graph.lineage.get(child)
    if lineage is None:
        return "it has no column lineage"
    return None if lineage.status == "resolved" else lineage.reason or f"its lineage is {lineage.status}"


def _whole_step(graph: Graph, parent: str, child: str, origin: Origin) -> Step:
    if graph.nodes[child].kind not in DISPLAY_KINDS:
        return Step(Place(parent), Place(child), "dataset", origin)
    readings = readings_of(graph.nodes[child], graph.nodes[parent]) or [ChartRead()]
    best = min(readings, key=lambda one: (one.doubt is not None, one.type != "DIRECT", one.masking))
    is_field = graph.nodes[parent].kind in DISPLAY_KINDS
    return _reading_step(Place(parent), child, origin, best if is_field else ChartRead(doubt=best.doubt))


def _listed_steps(graph: Graph, parent: str, child: str, origin: Origin) -> Iterator[Step]:
    """From the columns that a chart or an exposure lists."""
    for reading in readings_of(graph.nodes[child], graph.nodes[parent]) or ():
        if reading.column and not reading.is_only_named:
            known = graph.columns(parent)
            name = spelling(reading.column, known) if known else reading.column
            for column in known if reading.column == STAR else filter(None, [name]):
                yield _reading_step(Place(parent, column), child, origin, reading)


def _reading_step(parent: Place, child: str, origin: Origin, reading: ChartRead) -> Step:
    effect: Effect = "unresolved" if reading.doubt else "named" if reading.is_only_named else "dataset"
    how = (reading.type, reading.subtype, reading.masking)
    return Step(parent, Place(child), effect, origin, *how, reason=reading.doubt)


def _value_steps(graph: Graph, place: Place) -> Iterator[Step]:
    traced = graph.traced(place)
    for source in traced.inputs if traced else ():
        if parent := _place_of(graph, source, place.node):
            yield _input_step(parent, place.node, source, traced)._replace(child=place)
    if traced is None or traced.status != "resolved":
        for parent_id, origin in graph.parents(place.node).items():
            reason = (traced and traced.reason) or gap_between(graph, parent_id, place.node)
            yield Step(Place(parent_id), place, "unresolved", origin, reason=reason or "it was not traced")


def _place_of(graph: Graph, source: Input, reader: str) -> Place | None:
    node_id = graph.node_of(source.table, reader)
    return None if node_id is None else _column_of(graph, node_id, source.column)


def _column_of(graph: Graph, node_id: str, column: str) -> Place:
    if traced := graph.traced(Place(node_id, column)):
        return Place(node_id, traced.name)
    return Place(node_id, spelling(column, graph.schemas.get(node_id, ())) or column)


def _input_step(parent: Place, child: str, source: Input, target: TracedColumn | None) -> Step:
    how = (source.origin, source.type, source.subtype, source.masking)
    if target is None:
        return Step(parent, Place(child), "rows", *how)
    return Step(parent, Place(child, target.name), "value", *how, target.expression)
