"""Whether a table still holds a bad load. Good loads do not make up for it, and its repair is no anomaly."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from statistics import median

from dbt_provenance.analysis.detection.anomalies import Anomaly
from dbt_provenance.analysis.detection.forecast import Point
from dbt_provenance.analysis.detection.loads import Loads
from dbt_provenance.analysis.detection.series import Excess
from dbt_provenance.graph.measurements import Measurement

_LEFT = 0.4
"""A fault is repaired when less than this share of it is left."""


def with_repairs(found: Sequence[Anomaly], history: Sequence[Measurement], excess: Excess) -> list[Anomaly]:
    kept: list[Anomaly] = []
    repairs: list[Measurement] = []
    for anomaly in (one for one in found if one.since not in repairs):
        most, repair = 0.0, None
        for turn, rows in excess(range(history.index(anomaly.since), len(history)), anomaly.expected):
            most = max(most, anomaly.direction * rows)
            if anomaly.direction * rows < most * _LEFT:
                repairs.append(repair := history[turn])
                break
        ends = [one for one in (anomaly.until, repair) if one]
        kept.append(
            replace(anomaly, until=min(ends, key=lambda one: one.at, default=None), is_held=not repair)
        )
    return kept


def column_excess(
    whole: Callable[[int], Point | None], is_rate: bool, turns: range, _expected: float
) -> Iterator[tuple[int, float]]:
    """By how far the `whole` table's figure is from what it was before."""
    before = next(filter(None, map(whole, reversed(range(turns.start)))), None)
    for point in filter(None, map(whole, turns)):
        if before:
            yield point.turn, (point.value - before.value if is_rate else point.y - before.y) * point.rows


def with_reloads(found: list[Anomaly], loads: Loads) -> list[Anomaly]:
    """Rows that a growing table lost are missing until a jump brings them back."""
    if not found or not loads.appends:
        return found
    history = loads.history
    steps = [loads.growth(turn) or 0 for turn in range(len(history))]
    usual = median(step for step in steps if step > 0)
    reloads: dict[datetime, Measurement | None] = {}
    for turn, step in enumerate(steps):
        if step < 0:
            later = zip(history[turn:], steps[turn:], strict=True)
            reloads[history[turn].at] = next((one for one, rise in later if rise >= usual - step / 2), None)
    return [
        replace(one, is_held=not reloads[one.since.at]) if one.since.at in reloads else one
        for one in found
        if not any(one.since is reload for reload in reloads.values())
    ]
