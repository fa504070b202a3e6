"""Finds the datasets that differ, and how."""

from collections.abc import Iterator

from dbt_provenance.analysis.review.changes import Change
from dbt_provenance.analysis.review.columns import column_changes
from dbt_provenance.analysis.review.pairs import Pair
from dbt_provenance.analysis.review.rows import row_changes
from dbt_provenance.analysis.review.sides import Sides
from dbt_provenance.graph.graph import Place


def differing_pairs(sides: Sides) -> dict[str, Pair]:
    """In build order: the touched datasets, and the readers of any whose columns are no longer the same."""
    pairs: dict[str, Pair] = {}
    wave = sorted(sides.touched)
    while wave:
        for side in (sides.before, sides.after):
            side.tracer.trace(wave)
        found = {node_id: pair for node_id in wave if (pair := Pair.of(sides, node_id))}
        pairs.update(found)
        reshaped = (node_id for node_id, pair in found.items() if pair.old.shape != pair.new.shape)
        wave = sorted(
            {child for node_id in reshaped for child in sides.after.graph.children(node_id)} - pairs.keys()
        )
    return {node_id: pairs[node_id] for node_id in sides.after.graph.in_build_order(pairs)}


def dataset_changes(sides: Sides, pairs: dict[str, Pair]) -> list[Change]:
    changes = [_added_or_removed(sides, node_id) for node_id in sorted(sides.touched - pairs.keys())]
    renames: dict[Place, str] = {}
    for pair in pairs.values():
        found = [*column_changes(pair, renames), *row_changes(pair), *_setting_changes(pair)]
        renames.update({change.place: change.after or "" for change in found if change.kind == "renamed"})
        changes += found
    return changes


def _added_or_removed(sides: Sides, node_id: str) -> Change:
    old, new = sides.before.nodes.get(node_id), sides.after.nodes.get(node_id)
    if new is None:
        return Change(Place(node_id), "removed", "removed")
    if old is None:
        return Change(Place(node_id), "added", "added")
    return _reconfigured(Place(node_id), "materialized", old.materialization, new.materialization)


def _setting_changes(pair: Pair) -> Iterator[Change]:
    old, new = (each.side.version.settings(each.node.id) for each in (pair.old, pair.new))
    return (
        _reconfigured(pair.place(), key, old.get(key), new[key]) for key in new if old.get(key) != new[key]
    )


def _reconfigured(place: Place, key: str, before: object, after: object) -> Change:
    was, now = (None if value is None else f"{key}: {value}" for value in (before, after))
    return Change(place, "reconfigured", f"its {key} setting changed", was, now)
