"""Reads what changed from a column's sums by value, in the bad loads and in those before."""

from collections.abc import Iterable, Mapping, Sequence
from math import sqrt
from statistics import median_high, median_low
from typing import NamedTuple

from dbt_provenance.analysis.detection.loads import moments
from dbt_provenance.analysis.segments import Cell, Segment, Value
from dbt_provenance.analysis.why.figures import Sums
from dbt_provenance.graph.measurements import Sketch, bucket_of

_ENOUGH = 5
"""Rows of one value, to take their mean or to miss them."""


class NewAndOld(NamedTuple):
    new: Sums
    old: Sums

    @classmethod
    def of(cls, parts: Iterable["NewAndOld"]) -> "NewAndOld":
        return cls(*map(Sums.of, zip(cls(Sums(), Sums()), *parts, strict=True)))


Tally = Mapping[Value, NewAndOld]


def arrived(tally: Tally) -> list[Value]:
    """The categories that only the new rows have."""
    known = _known(tally)
    return (
        [value for value, one in known.items() if not one.old.rows]
        if NewAndOld.of(known.values()).old.rows
        else []
    )


def ceased(tally: Tally) -> list[Value]:
    """Those that the new rows lack, though enough were due."""
    new, old = NewAndOld.of((known := _known(tally)).values())
    return [
        value
        for value, one in known.items()
        if not one.new.rows and one.old.rows * new.rows >= _ENOUGH * old.rows
    ]


def losers(tally: Tally) -> list[Value]:
    """The few that gave up most of the share that others gained."""
    new, old = NewAndOld.of(tally.values())
    lost = {value: one.old.rows / (old.rows or 1) - one.new.rows / new.rows for value, one in tally.items()}
    return [value for value, share in lost.items() if share > max(lost.values()) / 3 > 0]


def new_on_record(tally: Tally, old: Sketch | None, new: Sketch | None) -> Sequence[Value] | None:
    """Those that the `old` sketch lacks. None if it shows none, and empty if it cannot tell which."""
    if not (old and new and old.buckets and new.buckets):
        return None
    counts = {value: one.new.rows for value, one in _known(tally).items()}
    gained = (new.distinct or 0) - (old.distinct or 0)
    if fresh := [value for value in counts if not old.buckets[bucket_of(value)]]:
        # A new value that shares a bucket leaves the old rows there to the others.
        spare = [now - then for then, now in zip(old.buckets, new.buckets, strict=True)]
        sharing = [one for one in counts if one not in fresh and counts[one] <= spare[bucket_of(one)]]
        fresh += sharing if len(fresh + sharing) <= gained else []
        return fresh if len(fresh) >= gained else []
    # A value that was renamed in every row may have come to share a bucket.
    gains = [b - a * new.values / old.values for a, b in zip(old.buckets, new.buckets, strict=True)]
    grown = [value for value in counts if gains[bucket_of(value)] == max(gains) > 0]
    if not NewAndOld.of(tally.values()).old.rows and len(grown) > 1 and gained >= 0:
        nearest, second, *_ = sorted(grown, key=lambda value: abs(counts[value] - max(gains)))
        return [nearest] if counts[nearest] != counts[second] else []
    return None


def moved(tally: Tally, is_short: bool) -> Sequence[Value]:
    """The categories whose new rows rose or fell beside the middle one's.

    Rows that moved count where they went. Of two categories, one fell if the load `is_short`.
    """
    ratios = [new.rows / old.rows for new, old in tally.values() if old.rows >= _ENOUGH**2]
    usual = (median_high if is_short else median_low)(ratios or [0])
    changes = {
        value: new.rows - expected
        for value, (new, old) in tally.items()
        if abs(new.rows - (expected := usual * old.rows)) > max(3 * sqrt(expected + new.rows), expected / 4)
    }
    sign = 1 if sum(changes.values()) > -sum(one for one in changes.values() if one > 0) else -1
    return [value for value, change in changes.items() if sign * change > 0 and value is not None]


def accounts_for_it(segment: Segment, tally: Tally, before: Sketch | None) -> bool:
    """With no old rows to compare: whether the variance within the two parts is that of the old whole."""
    whole = NewAndOld.of(tally.values()).new
    inside = NewAndOld.of(tally[value] for value in segment.values).new
    within = sum(one.variance * one.rows for one in (inside, whole.without(inside))) / whole.rows
    old = moments(before)
    return not old or 0.9 * old[1] <= within <= 1.25 * old[1] + 0.02


def without_old_rows(tally: Tally, most: float) -> Tally:
    """But for the values whose old rows have a mean above `most`."""
    return {
        value: one if one.old.rows and one.old.mean > most else NewAndOld(one.new, Sums())
        for value, one in tally.items()
    }


def changes_in_mean(tally: Tally, usual: float) -> dict[Value, Cell]:
    """A value with too few old rows is expected to be `usual`."""
    cells = {}
    for value, (new, old) in tally.items():
        mean, spread, doubt = (
            (old.mean, old.variance, new.rows / old.rows) if old.rows >= _ENOUGH else (usual, 0, 0)
        )
        if new.rows:
            variance = max(spread, new.variance) * new.rows * (1 + doubt)
            cells[value] = Cell(new.rows, new.total - new.rows * mean, variance)
    return cells


def rises_in_rate(tally: Tally, usual: float) -> dict[Value, Cell]:
    """Only rows that were not so already can turn null, or zero, so only those count."""
    cells = changes_in_mean(tally, usual)
    return {
        value: one._replace(rows=one.rows - tally[value].new.total + one.change)
        for value, one in cells.items()
    }


def changes_in_count(tally: Tally, direction: int) -> dict[Value, Cell]:
    """Loads vary in size, so each value is expected to have grown as the least affected third did."""
    counts = [(new.rows, old.rows) for new, old in tally.values() if old.rows]
    new, old, third = 0.0, 0.0, sum(was for _, was in counts) / 3
    for now, was in sorted(counts, key=lambda one: direction * one[0] / one[1]):
        if old < third:
            new, old = new + now, old + was
    cells = {}
    for value, one in tally.items():
        due = max(one.old.rows * new / (old or 1), 1)
        # However many were due, none at all is no chance.
        is_gone = due >= _ENOUGH**2 and not one.new.rows
        cells[value] = Cell(due, one.new.rows - due, 0 if is_gone else due * (1 + due / (new or 1)))
    return cells


def is_filled_at_once(tally: Tally) -> bool:
    """Whether nearly every new row has a value."""
    return NewAndOld.of(_known(tally).values()).new.rows >= 0.95 * NewAndOld.of(tally.values()).new.rows


def _known(tally: Tally) -> Tally:
    return {value: one for value, one in tally.items() if value is not None}
