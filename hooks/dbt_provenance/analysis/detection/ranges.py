"""What the detector would accept of a dataset's next measurement, for policies, which are judged in Jinja."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from dbt_provenance.analysis.detection.detector import detect
from dbt_provenance.analysis.detection.rates import least_rise
from dbt_provenance.graph.measurements import Measurement, Sketch

_DAYS = 8
_FALSE_ALARMS = 0.001
"""For each dataset, since a policy may block."""
_PRECISION = 0.005


def expected_ranges(history: Sequence[Measurement]) -> dict[str, dict[str, Any]]:
    """By date, for a week: the least and most `rows`, and the most of each of the `null_rates`.

    The ranges for `later` hold whatever any of those days allows, and any growth.
    """
    times = [history[-1].at + timedelta(days=day, seconds=1) for day in range(_DAYS)]
    days: dict[str, dict[str, Any]] = {
        f"{at:%Y-%m-%d}": {"rows": _rows(history, at), "null_rates": _null_rates(history, at)} for at in times
    }
    rates = [day["null_rates"] for day in days.values()]
    later = {
        "rows": [min(day["rows"][0] for day in days.values()), None],
        "null_rates": {name: max(one.get(name, 1) for one in rates) for name in rates[0]},
    }
    return {**days, "later": later}


def _rows(history: Sequence[Measurement], at: datetime) -> list[int | None]:
    """A load that is small or late is no breach, since dbt may run at any time."""
    counts = [replace(one, columns={}) for one in history if one.rows is not None]
    if not counts:
        return [0, None]
    last = counts[-1].rows or 0

    def is_ordinary(rows: int) -> bool:
        found = detect({"": [*counts, Measurement("", at, rows)]}, false_alarms=_FALSE_ALARMS).anomalies
        return not any(one.metric == "rows" or one.direction > 0 for one in found)

    # On a day unlike the last, the last count may itself be unusual.
    usual = next((one.rows or 0 for one in reversed(counts[-_DAYS:]) if is_ordinary(one.rows or 0)), last)
    most = 100 * (usual + 100)
    return [_edge(usual, 0, is_ordinary), None if is_ordinary(most) else _edge(usual, most, is_ordinary)]


def _edge(inside: int, outside: int, is_ordinary: Callable[[int], bool]) -> int:
    if is_ordinary(outside):
        return outside
    while abs(outside - inside) > max(1, _PRECISION * inside):
        middle = (inside + outside) // 2
        inside, outside = (middle, outside) if is_ordinary(middle) else (inside, middle)
    return inside


def _null_rates(history: Sequence[Measurement], at: datetime) -> dict[str, float]:
    """A table that is all null shows where each column's range ends."""
    last = history[-1]
    emptied = replace(last, at=at, columns={name: Sketch("other", 0) for name in last.columns})
    return {
        one.column.lower(): max(one.high, one.expected + least_rise(one.expected, one.rows))
        for one in detect({"": [*history, emptied]}, false_alarms=_FALSE_ALARMS).anomalies
        if one.column and one.metric == "null_rate"
    }
