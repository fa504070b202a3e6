"""Whether a row count is ordinary, given those before it.

A thousand models are judged on every run, so a rule that errs once in a hundred would never be quiet.
Steps are taken between logarithms, which makes them shares of the table's size.
"""

from collections.abc import Sequence
from datetime import date, datetime, timedelta
from itertools import pairwise
from math import log, sqrt
from statistics import median
from typing import NamedTuple

THRESHOLD = 0.05
_FEW_ROWS = 20
"""A move of fewer rows than this is never news, unless it empties a table."""
_RECENT = 30
_ANCHORS = 3
"""A count near any of this many last ones is ordinary, so that a recovery is no second alarm."""
_FIRST_FALL, _FIRST_RISE = 0.1, 0.5
"""One count says nothing of variance or growth, so the second may differ by this much."""
_LEVEL_TO_STEP = 1.4
_WEEK = timedelta(days=7)


class Count(NamedTuple):
    at: datetime
    rows: float


def is_ordinary(history: Sequence[Count], count: Count) -> bool:
    """`history` is oldest first."""
    if not history or is_slight(history, count.rows):
        return True
    days = {earlier.at.date(): earlier.rows for earlier in history if earlier.at.date() != count.at.date()}
    weekly_steps = _weekly_steps(days)
    same_weekday = [rows for day, rows in days.items() if day.weekday() == count.at.weekday()]
    if weekly_steps and same_weekday:
        return _fits(same_weekday, weekly_steps, count.rows)

    recent = [earlier.rows for earlier in history[-_RECENT:]]
    steps = [step_between(*pair) for pair in pairwise(recent)]
    if not steps:
        return (1 - _FIRST_FALL) * recent[0] <= count.rows <= (1 + _FIRST_RISE) * recent[0] or not recent[0]
    return (
        _fits(recent, steps, count.rows, _loads_missed(history, count.at))
        or sum(_is_near(earlier, count.rows) for earlier in recent) > 1
        or _may_be_the_weekday(days, count, steps)
    )


def is_first_weekend(history: Sequence[Count], count: Count) -> bool:
    """Whether a weekend has begun, and all earlier counts are of weekdays."""
    return _is_weekend(count.at.date()) and not any(_is_weekend(earlier.at.date()) for earlier in history)


def is_slight(history: Sequence[Count], rows: float) -> bool:
    last = history[-1].rows
    counts = [earlier.rows for earlier in history]
    if rows == 0 and min(counts) >= _FEW_ROWS / 2:
        return False
    # A count of chance events varies by about its square root, which is a large share of a small table.
    chance = 5 * sqrt(last) if counts != sorted(counts) and last < 500 else 0
    return _is_near(last, rows) or abs(rows - last) < max(_FEW_ROWS, chance)


def _is_near(earlier: float, rows: float) -> bool:
    return abs(rows - earlier) <= THRESHOLD * earlier


def step_between(before: float, after: float) -> float:
    return log((after + 1) / (before + 1))


def _fits(counts: Sequence[float], steps: Sequence[float], rows: float, loads: float = 1) -> bool:
    """Whether one of the last counts leads to `rows`, by standing still or by going on as it has."""
    trend, spread = median(steps), _spread(steps)
    if len(counts) > len(steps) > 2:
        # Where counts hover about one level, their own spread is the steadier measure.
        spread = min(spread, _LEVEL_TO_STEP * _spread([step_between(0, earlier) for earlier in counts]))
    # The fewer the steps, the less their spread can be trusted.
    noise = min(spread * (3 + 16 / len(steps)), max(4 * spread, 0.5))
    # Runs may be more frequent than loads, so that most steps are nothing.
    growth = sorted(steps)[-2 if len(steps) > 2 else -1] if min(steps) >= 0 else max(trend, 0)
    for age, anchor in enumerate(reversed(counts[-_ANCHORS:])):
        least = min(trend, 0) * (age + loads) - max(noise, -log(1 - THRESHOLD))
        most = growth * (age + loads) + max(noise, log(1 + THRESHOLD))
        # Where a table only grows, its older counts are behind it for good.
        is_outgrown = (
            age > 0 and trend > spread and all(0 <= step <= growth + THRESHOLD for step in steps[-age:])
        )
        if not is_outgrown and least <= step_between(anchor, rows) <= most:
            return True
    return False


def _spread(steps: Sequence[float]) -> float:
    """The steps' standard deviation, without those of an earlier fault, which would hide the next."""
    if len(steps) == 1:
        return abs(steps[0]) / 2
    trend = median(steps)
    misses = sorted(abs(step - trend) for step in steps)
    if len(misses) > 5:
        usual = misses[-3]
        misses = [miss for miss in misses if miss <= 4 * usual]
    return sqrt(sum(miss**2 for miss in misses) / (len(misses) - 1))


def _weekly_steps(days: dict[date, float]) -> list[float]:
    """The steps from each day to the same one a week on, if those say more than the day before does."""
    weekly = [step_between(days[day - _WEEK], rows) for day, rows in days.items() if day - _WEEK in days]
    if len(weekly) < 7:
        return []
    daily = [step_between(*pair) for pair in pairwise(days.values())]
    return weekly if _spread(weekly) < _spread(daily) / 2 else []


def _may_be_the_weekday(days: dict[date, float], count: Count, steps: Sequence[float]) -> bool:
    """Before a weekly pattern can be known: is this the step into a weekend, or out of one?"""
    if not days:
        return False
    today, (last_day, last_rows) = count.at.date(), list(days.items())[-1]
    step = step_between(last_rows, count.rows)
    if today - _WEEK in days and last_day - _WEEK in days:
        return abs(step - step_between(days[last_day - _WEEK], days[today - _WEEK])) < abs(step) / 2
    alike = [rows for day, rows in days.items() if _is_weekend(day) == _is_weekend(today)]
    if not alike:
        return any(steps)
    is_turn = _is_weekend(last_day) != _is_weekend(today)
    return is_turn and _fits(alike, [step_between(*pair) for pair in pairwise(alike)] or steps, count.rows, 3)


def _is_weekend(day: date) -> bool:
    return day.weekday() > 4


def _loads_missed(history: Sequence[Count], at: datetime) -> float:
    """How many of the usual intervals have passed: a table goes on growing over a weekend without runs."""
    usual = median((later.at - earlier.at).total_seconds() for earlier, later in pairwise(history))
    return max(1, (at - history[-1].at).total_seconds() / max(usual, 3600))
