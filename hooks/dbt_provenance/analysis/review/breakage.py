"""What still needs a column or a table that is gone."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from dbt_provenance.analysis.review.changes import Change
from dbt_provenance.analysis.review.pairs import DatasetSide, Pair
from dbt_provenance.analysis.review.sides import Sides
from dbt_provenance.graph.consumers import mentions, uses_of_column
from dbt_provenance.graph.graph import CONSUMER_KINDS, Place
from dbt_provenance.graph.project import DISPLAY_KINDS, Node
from dbt_provenance.graph.walks import walk_down

Readers = Iterator[tuple[str, bool]]
"""Nodes, each with whether it certainly breaks."""

_MOVES = ("database", "schema", "alias")


def with_breakage(sides: Sides, changes: Sequence[Change]) -> list[Change]:
    """`changes` come in build order. What breaks behind a star also counts against the star's source."""
    behind: dict[Place | None, dict[str, bool]] = defaultdict(dict)
    judged = []
    for change in reversed(changes):
        readers = dict(behind[change.place]) if change.kind in ("removed", "renamed") else {}
        _merge(readers, _with_dashboards(sides, _broken_by(sides, change)))
        if change.kind in ("removed", "renamed"):
            _merge(behind[change.follows], readers.items())
        ordered = sides.in_build_order(readers)
        breaks, may_break = (tuple(one for one in ordered if readers[one] is sure) for sure in (True, False))
        judged.append(replace(change, breaks=breaks, may_break=may_break))
    return judged[::-1]


def _merge(readers: dict[str, bool], more: Iterable[tuple[str, bool]]) -> None:
    for node_id, is_certain in more:
        readers[node_id] = is_certain or readers.get(node_id, False)


def _with_dashboards(sides: Sides, readers: Readers) -> Readers:
    """A field that breaks takes its charts with it, and they their dashboards."""
    graph = sides.before.graph
    for node_id, is_certain in readers:
        yield node_id, is_certain
        if node_id in graph.nodes and graph.nodes[node_id].kind in DISPLAY_KINDS:
            yield from ((place.node, is_certain) for place in walk_down(graph, [Place(node_id)]).arrivals)


def _broken_by(sides: Sides, change: Change) -> Readers:
    node_id, column = change.place
    old, new = sides.before.nodes.get(node_id), sides.after.nodes.get(node_id)
    if change.kind == "missing":
        yield node_id, True
    elif old and column is None and (change.kind == "removed" or _has_moved(sides, change)):
        yield from _reading_by_name(sides, old)
    elif old and new and column and change.kind in ("removed", "renamed", "retyped"):
        if old.details.get("contract"):
            yield node_id, True
        if change.kind != "retyped":
            yield from _still_reading(sides, new, column)
            if mentions(new.config.get("unique_key"), column) or _is_dropped_by_star(sides, change):
                yield node_id, True


def _is_dropped_by_star(sides: Sides, change: Change) -> bool:
    """A final table is there for readers outside dbt, and a star takes its column away with no edit."""
    graph, node_id = sides.after.graph, change.place.node
    is_final = all(graph.nodes[child].kind == "test" for child in graph.children(node_id))
    pair = Pair.of(sides, node_id)
    return is_final and change.follows is not None and pair is not None and not pair.is_rewritten


def _has_moved(sides: Sides, change: Change) -> bool:
    if change.kind != "reconfigured":
        return False
    old, new = (side.version.settings(change.place.node) for side in (sides.before, sides.after))
    return any(old.get(key) != new.get(key) for key in _MOVES) or new.get("materialized") == "ephemeral"


def _reading_by_name(sides: Sides, gone: Node) -> Readers:
    """dbt itself follows or refuses a `ref`. A reader that spells the table out is left with a dead one."""
    graph = sides.after.graph
    successor = graph.node_of(gone.fqn or "")
    is_replaced = successor is not None and successor != gone.id and graph.nodes[successor].kind == "model"
    if gone.kind == "source" or is_replaced:
        return
    for step in sides.before.steps_down(Place(gone.id)):
        child = step.child.node
        if sides.before.graph.nodes[child].kind in DISPLAY_KINDS:
            yield child, step.effect != "unresolved"
        is_by_name = child in graph.lineage and gone.id not in graph.declared_parents(child)
        if is_by_name and gone.fqn in (graph.nodes[child].fqn, *graph.lineage[child].tables):
            yield child, True


def _still_reading(sides: Sides, parent: Node, column: str) -> Readers:
    graph = sides.after.graph
    for child in (graph.nodes[child_id] for child_id in graph.children(parent.id)):
        if child.kind in CONSUMER_KINDS:
            yield from _consuming(child, parent, column)
        elif child.kind == "source" and child.fqn == parent.fqn:
            yield from _still_reading(sides, child, column)
        elif _names(sides, child, parent, column):
            yield child.id, True
        elif _may_name(DatasetSide(sides.after, child), column):
            yield child.id, False


def _names(sides: Sides, reader: Node, parent: Node, column: str) -> bool:
    new = DatasetSide(sides.after, reader)
    if parent.is_ephemeral:
        return column in new.lineage.unbound
    if new.names(parent.fqn, column):
        return True
    pair = Pair.of(sides, reader.id)
    return pair is not None and not pair.is_rewritten and pair.old.names(parent.fqn, column)


def _may_name(reader: DatasetSide, column: str) -> bool:
    """Python, or SQL that is not compiled, may need any column. Compiled SQL shows every name."""
    sql = reader.node.compiled if reader.node.language == "sql" else None
    return reader.lineage.status != "resolved" and (not sql or mentions(sql, column))


def _consuming(consumer: Node, parent: Node, column: str) -> Readers:
    for use in uses_of_column(consumer, parent, column):
        if not use.doubt:
            yield consumer.id, True
        elif consumer.details.get("test") != "singular":
            yield consumer.id, False
        elif mentions([consumer.code, consumer.compiled], column):
            yield consumer.id, len(consumer.parents) == 1
