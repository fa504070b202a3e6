"""Finds a new category that fell into a bucket with another."""

from collections.abc import Iterator, Sequence
from math import inf, log10, sqrt

from dbt_provenance.analysis.detection.anomalies import Anomaly
from dbt_provenance.analysis.detection.rates import has_categories
from dbt_provenance.analysis.detection.scan import SETTLED, SURE
from dbt_provenance.graph.measurements import MOST_CATEGORIES, Measurement

_FEW_CATEGORIES = 12
_MOST_CROWDING = 6


def new_categories(
    node_id: str, history: Sequence[Measurement], name: str, start: int, bar: float
) -> Iterator[Anomaly]:
    """A new value may share a bucket. The commoner the rarest known one, the less likely is an unseen one."""
    seen = [(one, one.columns[name]) for one in history if name in one.columns]
    for place in range(max(sum(one.at < history[start].at for one, _ in seen), 1), len(seen)):
        (before, old), (since, new) = seen[place - 1 : place + 1]
        usual, count = old.distinct or 0, new.distinct or 0
        if new.distinct is None and new.values > MOST_CATEGORIES:
            count = MOST_CATEGORIES + 1
        sketches = [sketch for _, sketch in seen[: place + 1]]
        is_telling = usual <= _FEW_CATEGORIES or (count >= 1.5 * usual and place > 1)
        is_closed = is_telling and all(one.distinct == usual for one in sketches[-SETTLED:-1])
        if (
            count <= usual
            or since.sampled
            or not old.buckets
            or not old.values
            or not is_closed
            or not has_categories(sketches)
        ):
            continue
        if any((one.distinct or 0) >= count for one in sketches[:-1]):
            continue
        surprise = 1.5 * log10(1 + min(filter(None, old.buckets))) + _crowding(old.buckets, new.buckets)
        if surprise >= bar:
            until = next((one for one, sketch in seen[place:] if (sketch.distinct or inf) <= usual), None)
            yield Anomaly(
                node_id, name, "categories", "distinct", 1, usual, count, usual, usual, 1 - usual / count,
                "whole", since.scanned, before, since, until, not until, surprise, surprise >= bar + SURE,
            )  # fmt: skip


def _crowding(old: Sequence[int], new: Sequence[int] | None) -> float:
    """The surprise of the bucket that gained or lost most. One that was empty is left to `mix`."""
    if not new:
        return _MOST_CROWDING
    if any(now and not then for then, now in zip(old, new, strict=True)):
        return -inf
    rows = sum(new)
    moved_on = sum(max(then - now, 0) for then, now in zip(old, new, strict=True))
    drawn = rows - sum(old) if moved_on <= (rows - sum(old)) / 10 else 2 * rows
    shares = [then / sum(old) for then in old]
    excess = max(
        abs(now - share * rows) / sqrt(drawn * share * (1 - share) + 1)
        for share, now in zip(shares, new, strict=True)
    )
    # A rare value that was merely not seen before crowds no bucket.
    return min(excess**2 / 5, _MOST_CROWDING) if excess > 3 else -inf
