"""What comparing columns cannot show: reads of columns that are not there, and code that was not read."""

from collections.abc import Iterator, Mapping, Sequence

from dbt_provenance.analysis.review.changes import Change
from dbt_provenance.analysis.review.pairs import DatasetSide, Pair
from dbt_provenance.analysis.review.sides import Sides
from dbt_provenance.graph.consumers import mentions
from dbt_provenance.graph.graph import Place


def missing_columns(sides: Sides, pairs: Mapping[str, Pair], changes: Sequence[Change]) -> Iterator[Change]:
    """Columns that the new SQL names though they do not exist, unless a change found so far explains it."""
    known = {_folded(change.place) for change in changes if change.kind in ("removed", "renamed")}
    graph = sides.after.graph
    for new, pair in _compared(sides, pairs):
        for name in new.lineage.unbound:
            if pair and name in pair.old.lineage.unbound:
                continue
            tables = (table for table, column in new.lineage.missing if column == name)
            parents = [parent for table in tables if (parent := graph.node_of(table, new.node.id))]
            former = _former_parent(pair, name, parents, pairs) if pair else None
            if any(_folded(Place(parent or "", name)) in known for parent in (former, *parents)):
                continue
            if former:
                known.add(_folded(Place(former, name)))
                yield Change(Place(former, name), "removed", "removed")
            elif all(_has_certain_columns(sides, parent) for parent in parents):
                what = graph.label(Place(parents[0], name)) if len(parents) == 1 else f"a column {name}"
                yield Change(Place(new.node.id), "missing", f"reads {what}, which does not exist")


def _compared(sides: Sides, pairs: Mapping[str, Pair]) -> Iterator[tuple[DatasetSide, Pair | None]]:
    """Each model or snapshot that may differ, in build order."""
    nodes = sides.after.nodes
    for node_id in sides.after.graph.in_build_order((sides.touched | pairs.keys()) & nodes.keys()):
        if nodes[node_id].relation and nodes[node_id].code:
            yield DatasetSide(sides.after, nodes[node_id]), pairs.get(node_id)


def _former_parent(pair: Pair, column: str, parents: Sequence[str], pairs: Mapping[str, Pair]) -> str | None:
    """The parent that had a column until now, though its earlier columns are not on record."""
    before, after = pair.old.side.nodes, pair.new.side.nodes
    for parent in parents:
        if parent in pairs and pair.old.names(after[parent].fqn, column):
            return parent
    inlined = (
        one for one in pair.new.side.graph.declared_parents(pair.new.node.id) if after[one].is_ephemeral
    )
    edited = (one for one in inlined if one in before and before[one].code != after[one].code)
    found = [one for one in edited if mentions(before[one].code, column)]
    return found[0] if len(found) == 1 else None


def _folded(place: Place) -> Place:
    return Place(place.node, place.column and place.column.casefold())


def _has_certain_columns(sides: Sides, parent_id: str) -> bool:
    """An old catalog may lack a column that a source has gained since."""
    parent = sides.after.graph.nodes[parent_id]
    if parent.kind == "seed" or sides.after.version.catalog_is_current:
        return True
    return parent.kind in ("model", "snapshot") and parent.language == "sql" and bool(parent.compiled)


def unverified(sides: Sides, pairs: Mapping[str, Pair], changes: Sequence[Change]) -> Iterator[Change]:
    """Models that changed, or whose parents did, in a way that their lineage cannot vouch for."""
    explained = {node_id for change in changes for node_id in change.breaks}
    for new, pair in _compared(sides, pairs):
        node_id = new.node.id
        if pair and not pair.is_rewritten:
            if explained.intersection(sides.after.graph.parents(node_id)):
                explained.add(node_id)
            reason = None if _gap(pair.old) else _gap(new)
        else:
            earlier = _gap(pair.old) if pair else None
            reason = _gap(new) or (earlier and f"in the earlier version, {earlier}")
        if reason and node_id not in explained:
            explained.add(node_id)
            yield Change(Place(node_id), "unverified", f"not fully checked: {reason}")


def _gap(dataset: DatasetSide) -> str | None:
    lineage = dataset.lineage
    return None if lineage.status == "resolved" else lineage.reason or f"its lineage is {lineage.status}"
