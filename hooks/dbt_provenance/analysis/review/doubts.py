"""What comparing columns cannot show: reads of columns that are not there, and code that was not read."""

from collections.abc import Iterator, Mapping, Sequence

from dbt_provenance.analysis.review.changes import Change
from dbt_provenance.analysis.review.pairs import Dataset, Pair
from dbt_provenance.analysis.review.sides import Sides
from dbt_provenance.graph.graph import Place


def missing_columns(sides: Sides, pairs: Mapping[str, Pair], changes: Sequence[Change]) -> Iterator[Change]:
    """Columns that the new SQL names in vain, and that no change found so far accounts for."""
    known = {_folded(change.place) for change in changes if change.kind in ("removed", "renamed")}
    graph = sides.after.graph
    for node_id in graph.in_build_order((sides.touched | pairs.keys()) & graph.nodes.keys()):
        lineage, pair = graph.lineage.get(node_id), pairs.get(node_id)
        for table, column in lineage.missing if lineage else ():
            parent = graph.node_of(table, node_id)
            if parent is None or (pair and (table, column) in pair.old.lineage.missing):
                continue
            place = Place(parent, column)
            if _folded(place) in known or not _is_surely_absent(sides, parent):
                continue
            # The parent's earlier columns are unknown, but that it was read shows that it had this one.
            if pair and pair.old.names(table, column) and parent in pairs:
                known.add(_folded(place))
                yield Change(place, "removed", "removed")
            else:
                yield Change(Place(node_id), "missing", f"reads {graph.label(place)}, which does not exist")


def _folded(place: Place) -> Place:
    return Place(place.node, place.column and place.column.casefold())


def _is_surely_absent(sides: Sides, parent_id: str) -> bool:
    """An old catalog may lack a column that a source has gained since."""
    parent = sides.after.graph.nodes[parent_id]
    if parent.kind == "seed" or sides.after.version.catalog_is_current:
        return True
    return parent.kind in ("model", "snapshot") and parent.language == "sql" and bool(parent.compiled)


def unverified(sides: Sides, pairs: Mapping[str, Pair], changes: Sequence[Change]) -> Iterator[Change]:
    """Models that changed, or whose parents did, in a way that their lineage cannot vouch for."""
    broken = {node_id for change in changes for node_id in change.breaks}
    for node_id in sides.after.graph.in_build_order(
        (sides.touched | pairs.keys()) & sides.after.nodes.keys()
    ):
        node, pair = sides.after.nodes[node_id], pairs.get(node_id)
        if not (node.relation and node.code) or node_id in broken:
            continue
        if reason := _doubt(pair) if pair else _gap(Dataset(sides.after, node)):
            yield Change(Place(node_id), "unverified", f"not fully checked: {reason}")


def _doubt(pair: Pair) -> str | None:
    if not pair.is_rewritten:
        return None if _gap(pair.old) else _gap(pair.new)
    earlier = _gap(pair.old)
    return _gap(pair.new) or (earlier and f"in the earlier version, {earlier}")


def _gap(dataset: Dataset) -> str | None:
    lineage = dataset.lineage
    return None if lineage.status == "resolved" else lineage.reason or f"its lineage is {lineage.status}"
