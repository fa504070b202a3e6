"""Reads what changed from a column's sums by value, in the bad loads and in those before."""

from collections.abc import Mapping, Sequence
from math import sqrt
from statistics import median_high, median_low

from dbt_provenance.analysis.detection.loads import moments
from dbt_provenance.analysis.segments import Cell, Segment, Value
from dbt_provenance.graph.measurements import Sketch, bucket_of

_ENOUGH = 5
"""Rows of one value, to take their mean or to miss them."""

Tally = Mapping[Value, tuple[float, ...]]
"""By value: the count, sum and sum of squares of a measure in the new rows, then the same in the old."""


def new_or_gone(tally: Tally, old: Sketch | None, new: Sketch | None) -> Sequence[Value]:
    """The categories that only the new rows have or the record lacks, or else that they lack."""
    counts = {value: (one[0], one[3]) for value, one in tally.items() if value is not None}
    new_rows, old_rows = (sum(one[side] for one in counts.values()) for side in (0, 1))
    if fresh := [value for value, (_, was) in counts.items() if old_rows and not was]:
        return fresh
    if old and new and old.buckets and new.buckets:
        if fresh := [value for value in counts if not old.buckets[bucket_of(value)]]:
            # A new value that shares a bucket leaves the old rows there to the others.
            spare = [now - then for then, now in zip(old.buckets, new.buckets, strict=True)]
            sharing = [one for one in counts if one not in fresh and counts[one][0] <= spare[bucket_of(one)]]
            gained = (new.distinct or 0) - (old.distinct or 0)
            fresh += sharing if len(fresh + sharing) <= gained else []
            return fresh if len(fresh) >= gained else []
        # A value that was renamed in every row may have come to share a bucket.
        gains = [b - a * new.values / old.values for a, b in zip(old.buckets, new.buckets, strict=True)]
        grown = [value for value in counts if gains[bucket_of(value)] == max(gains)]
        if not old_rows and len(grown) > 1 and (new.distinct or 0) >= (old.distinct or 0):
            return [min(grown, key=lambda value: abs(counts[value][0] - max(gains)))]
    return [value for value, (now, was) in counts.items() if not now and was * new_rows >= _ENOUGH * old_rows]


def come_and_go(tally: Tally) -> bool:
    """Whether more categories have ceased than have come, as with campaigns. A renaming is one for one."""
    counts = [(one[0], one[3]) for value, one in tally.items() if value is not None]
    new_rows, old_rows = (sum(one[side] for one in counts) for side in (0, 1))
    gone = sum(not now and was * new_rows >= _ENOUGH * old_rows for now, was in counts)
    return gone > sum(not was for _, was in counts) > 0


def moved(tally: Tally, is_short: bool) -> Sequence[Value]:
    """The categories whose new rows rose or fell beside the middle one's.

    Rows that moved count where they went. Of two categories, one fell if the load `is_short`.
    """
    ratios = [one[0] / one[3] for one in tally.values() if one[3] >= _ENOUGH**2]
    usual = (median_high if is_short else median_low)(ratios or [0])
    changes = {
        value: one[0] - expected
        for value, one in tally.items()
        if abs(one[0] - (expected := usual * one[3])) > max(3 * sqrt(expected + one[0]), expected / 4)
    }
    sign = 1 if sum(changes.values()) > -sum(one for one in changes.values() if one > 0) else -1
    return [value for value, change in changes.items() if sign * change > 0 and value is not None]


def accounts_for_it(segment: Segment, tally: Tally, before: Sketch | None) -> bool:
    """With no old rows to compare: whether the variance within the two parts is that of the old whole."""
    parts = [
        [one[:3] for value, one in tally.items() if (value in segment.values) == side] for side in (0, 1)
    ]
    sums = [[sum(column) for column in zip(*part, strict=True)] for part in parts]
    within = sum(squares - total**2 / rows for rows, total, squares in sums) / sum(one[0] for one in sums)
    old = moments(before)
    return not old or 0.9 * old[1] <= within <= 1.25 * old[1] + 0.02


def without_old_rows(tally: Tally, most: float) -> dict[Value, tuple[float, ...]]:
    """But for the values whose old rows have a mean above `most`."""
    return {value: one if one[4] > most * one[3] else (*one[:3], 0, 0, 0) for value, one in tally.items()}


def changes_in_mean(tally: Tally, usual: float) -> dict[Value, Cell]:
    """A value with too few old rows is expected to be `usual`."""
    cells = {}
    for value, (rows, total, squares, old_rows, old_total, old_squares) in tally.items():
        mean, spread, doubt = usual, 0.0, 0.0
        if old_rows >= _ENOUGH:
            mean, doubt = old_total / old_rows, rows / old_rows
            spread = old_squares / old_rows - mean**2
        if rows:
            spread = max(spread, squares / rows - (total / rows) ** 2, 0)
            cells[value] = Cell(rows, total - rows * mean, spread * rows * (1 + doubt))
    return cells


def rises_in_rate(tally: Tally, usual: float) -> dict[Value, Cell]:
    """Only rows that were not so already can turn null, or zero, so only those count."""
    cells = changes_in_mean(tally, usual)
    return {value: one._replace(rows=one.rows - tally[value][1] + one.change) for value, one in cells.items()}


def changes_in_count(tally: Tally, direction: int) -> dict[Value, Cell]:
    """Loads vary in size, so each value is expected to have grown as the least affected third did."""
    known = sorted((one for one in tally.values() if one[3]), key=lambda one: direction * one[0] / one[3])
    new, old, third = 0.0, 0.0, sum(one[3] for one in known) / 3
    for one in known:
        if old < third:
            new, old = new + one[0], old + one[3]
    expected = {value: max(one[3] * new / (old or 1), 1) for value, one in tally.items()}
    # However many were due, none at all is no chance.
    gone = {value for value, rows in expected.items() if rows >= _ENOUGH**2 and not tally[value][0]}
    return {
        value: Cell(rows, tally[value][0] - rows, 0 if value in gone else rows * (1 + rows / (new or 1)))
        for value, rows in expected.items()
    }
