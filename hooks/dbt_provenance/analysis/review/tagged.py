"""Tagged data that reaches a column or an exposure for the first time, or no longer masked."""

from collections.abc import Iterator, Mapping, Sequence

from dbt_provenance.analysis.review.changes import Change
from dbt_provenance.analysis.review.sides import Sides
from dbt_provenance.graph.consumers import uses_of_column
from dbt_provenance.graph.graph import Graph, Place
from dbt_provenance.graph.project import Node
from dbt_provenance.graph.tags import Spread, TaggedColumn, Tags, clearings_on, tags_on
from dbt_provenance.iterables import reachable


def tag_changes(sides: Sides, changes: Sequence[Change]) -> Iterator[Change]:
    graphs = sides.before.graph, sides.after.graph
    above = reachable(
        _concerned(sides, changes), lambda node: [p for graph in graphs for p in graph.parents(node)]
    )
    before, after = (_tags_within(graph, set(above)) for graph in graphs)
    renames = {change.place: change.after for change in changes if change.kind == "renamed"}
    for tag in sorted({*before.names, *after.names}):
        old, new = before.spread(tag), after.spread(tag)
        carried = {_key(one.place, renames): one for one in old.columns}
        yield from _newly_reached(sides.after.graph, new, carried)
        yield from _untagged(sides.after.graph, new, carried, renames)
        yield from _newly_exposed(sides, new)


def _concerned(sides: Sides, changes: Sequence[Change]) -> set[str]:
    """The nodes whose tags may differ. Only they, and the way down to them, need tracing."""
    before, after = sides.before.nodes, sides.after.nodes
    retagged = (
        node.id for node in after.values() if node.id in before and _marks(node) != _marks(before[node.id])
    )
    exposures = (node for node in after.values() if node.kind == "exposure")
    return {
        *reachable(retagged, sides.after.graph.children),
        *(node.id for node in exposures if node.id not in before or before[node.id].parents != node.parents),
        *(change.place.node for change in changes),
        *(affected.node for change in changes for affected in change.impact if affected.columns),
    }


def _marks(node: Node) -> dict[str, object]:
    marks = {
        name: (tags_on(doc), clearings_on(doc)) for name, doc in node.columns.items() if doc.tags or doc.meta
    }
    return {name: mark for name, mark in marks.items() if any(mark)}


def _tags_within(graph: Graph, node_ids: set[str]) -> Tags:
    nodes = {node_id: node for node_id, node in graph.nodes.items() if node_id in node_ids}
    return Tags(Graph(nodes, graph.edges, graph.schemas, graph.lineage))


def _key(place: Place, renames: Mapping[Place, str | None]) -> Place:
    return Place(place.node, (renames.get(place) or place.column or "").casefold())


def _newly_reached(graph: Graph, new: Spread, carried: Mapping[Place, TaggedColumn]) -> Iterator[Change]:
    fresh: set[Place] = set()
    for column in new.columns:
        earlier = carried.get(_key(column.place, {}))
        if column.step is None or (earlier and (column.masked or not earlier.masked)):
            continue
        fresh.add(column.place)
        mark = f", {column.how}" if column.masked or column.derived else ""
        how = "is no longer masked here" if earlier else f"now reaches it{mark}"
        path = " → ".join(map(graph.label, [*(step.parent for step in column.path), column.place]))
        follows = column.step.parent if column.step.parent in fresh else None
        yield Change(
            column.place, "tag_spread", f"{new.tag} data {how}", after=path, tag=new.tag, follows=follows
        )


def _untagged(
    graph: Graph, new: Spread, carried: Mapping[Place, TaggedColumn], renames: Mapping[Place, str | None]
) -> Iterator[Change]:
    """A tag that was taken off a column, was cleared, or stayed behind in YAML at a rename."""
    still = {_key(one.place, {}) for one in new.columns}
    cleared = {_key(one.place, {}): one.reason for one in new.cleared}
    for key, column in carried.items():
        if key in still or key.node not in graph.nodes:
            continue
        place = Place(key.node, renames.get(column.place) or column.place.column)
        if key in cleared or (column.step is None and place.column in graph.columns(key.node)):
            why = f": {cleared[key]}" if key in cleared else ""
            yield Change(place, "tag_removed", f"no longer tagged {new.tag}{why}", tag=new.tag)


def _newly_exposed(sides: Sides, new: Spread) -> Iterator[Change]:
    """An exposure that starts to read a dataset. A new column in one that it reads is a change of its own."""
    graph = sides.after.graph
    for exposure in (node.id for node in graph.nodes.values() if node.kind == "exposure"):
        parents = graph.parents(exposure).keys() - sides.before.graph.parents(exposure).keys()
        held = (one.place for one in new.columns if one.place.node in parents)
        read = (
            one
            for one in held
            if any(uses_of_column(graph.nodes[exposure], graph.nodes[one.node], one.column or ""))
        )
        if columns := list(map(graph.label, read)):
            summary = f"{new.tag} data now reaches it"
            yield Change(Place(exposure), "tag_spread", summary, after=", ".join(columns), tag=new.tag)
