"""Gives each of a dataset's differences its causes, and passes them on to what reads it."""

from dbt_provenance.analysis.data_diff.answer import Causes, DatasetDiff
from dbt_provenance.analysis.data_diff.causes import CauseTracker
from dbt_provenance.graph.graph import Place


def attribute(diff: DatasetDiff, tracker: CauseTracker, known: Causes) -> None:
    """`known` holds what is known to differ between the two builds, besides edits."""
    possible = tracker.by_node[diff.node]
    if diff.has_other_rows:
        # A row whose key is edited is removed and added. Without a key, so is one with any other value.
        causes = possible.rows.plus(known)
        for name in possible.columns if diff.has_keyless_rows else diff.key:
            causes = causes.plus(possible.of(name))
        diff.row_causes = _completed(tracker, Place(diff.node), causes)
        tracker.pass_on(Place(diff.node), diff.row_causes)
    for column in diff.columns:
        place = Place(diff.node, column.name)
        if column.changed:
            causes = tracker.of_column(place)
            column.always_differs = not causes.edits and bool(tracker.varies(place))
            column.causes = _completed(
                tracker, place, causes if column.always_differs else causes.plus(known)
            )
            tracker.pass_on(place, column.causes)
        elif diff.has_keyless_rows and diff.has_other_rows:
            column.causes = possible.of(column.name)
    compared = {name.casefold() for name in (*diff.key, *(one.name for one in diff.columns))}
    for name, causes in list(possible.columns.items()):
        # No pair of values vouches for a column in new rows, nor for what readers make of another type.
        if diff.has_other_rows or name in diff.retyped or (diff.differs and name not in compared):
            tracker.pass_on(Place(diff.node, name), causes)


def _completed(tracker: CauseTracker, place: Place, causes: Causes) -> Causes:
    if varies := tracker.varies(place):
        causes = causes.plus(Causes(others=frozenset({varies})))
    if not any(causes):
        causes = Causes(others=frozenset(tracker.guesses(place)))
    # Where nothing else can have made a difference, a rewrite that looked harmless did.
    is_rewritten = tracker.by_node[place.node].is_rewritten
    return causes if any(causes) or not is_rewritten else Causes(frozenset({Place(place.node)}))
