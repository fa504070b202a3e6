"""When a move in a figure is too much to be ordinary. docs/why.md states these rules for users."""

from collections.abc import Sequence
from math import log, sqrt

from dbt_provenance.analysis.why.series import Move
from dbt_provenance.graph.figures import Profile

_FALL = 0.05
_RISE = 0.2
_RISE_WITHOUT_HABIT = 0.5
_FEWEST_NEW_ROWS = 10
_SHARE_FROM_NONE = 0.005
_FEWEST_FROM_NONE = 3
_SHARE = 0.05
_FEW_OF_THE_NEW = 0.3
_MEAN = log(1.1)
_NEW_ROWS_MEAN = log(8)
_FEWEST_VALUES = 10
_CHANCE = 4
"""Standard deviations."""


def rows_break(move: Move) -> bool:
    before, step = move.before.value, move.step
    if step < 0:
        falls = [-one for one in move.usual if one < 0]
        if len(move.usual) > 1 and not falls:
            # In a table that has only ever grown, the usual growth hides some of a loss.
            return move.trend - step >= _FALL * before and -step >= _SHARE_FROM_NONE * before
        return -step >= max(_FALL * before, 2.5 * max(falls, default=0)) and move.trend - step > move.noise
    if step < _RISE * before:
        return False
    rises = [one for one in move.usual if one > 0]
    share = _RISE if len(rises) > 1 else _RISE_WITHOUT_HABIT
    return before > 0 and step >= max(share * before, 3 * move.gap * max(rises, default=0), _FEWEST_NEW_ROWS)


def yield_break(move: Move) -> bool:
    """For rows out over rows in. A step that kept every row, once, has no ordinary variance."""
    before, after, step = move.before, move.after, abs(move.step)
    if before.value == 1 and not move.usual:
        return step >= _SHARE_FROM_NONE and step * after.rows >= 1
    gained = after.value * after.rows - before.value * before.rows
    if (
        move.step > 0
        and after.rows > before.rows
        and gained <= max(before.value, 1) * (after.rows - before.rows)
    ):
        return False
    expected = before.value * (after.rows - before.rows)
    if len(move.usual) > 1 and expected >= _FEWEST_NEW_ROWS and gained < _FEW_OF_THE_NEW * expected:
        return step > 2 * max(map(abs, move.usual))
    return before.value > 0 and step / before.value > _SHARE + _new_share(move) and _is_unusual(move)


def source_nulls_break(move: Move) -> bool:
    """A source's new rows are judged by themselves too, since a fault there hardly moves the whole."""
    if move.step <= 0 or move.before.value == 0:
        return nulls_break(move)
    new_rows = move.after.rows - move.before.rows
    if move.step > _SHARE:
        return _is_unusual(move)
    if new_rows < _FEWEST_NEW_ROWS:
        return False
    in_new_rows = move.step * move.after.rows / new_rows
    beyond_chance = in_new_rows > max(0.25, _CHANCE * _deviation(move.before.value, new_rows))
    return beyond_chance and move.step > 2 * max(move.usual, default=0)


def nulls_break(move: Move) -> bool:
    before, after = move.before, move.after
    if move.step <= 0:
        return False
    if before.value == 0 and not move.usual:
        return after.value >= _SHARE_FROM_NONE and after.value * before.rows >= min(
            _FEWEST_FROM_NONE, before.rows / 10
        )
    return move.step > _SHARE + _new_share(move) and _is_unusual(move)


def repeats_break(move: Move) -> bool:
    """For the number of repeated values in a key."""
    return move.before.value == 0 and move.before.rows > 1 and len(move.usual) < 2


def may_have_shifted(means: Sequence[float]) -> bool:
    """False for a mean that has hardly moved at all, which spares a look at each of its moves."""
    return len(means) > 1 and not max(means) - min(means) < _SHARE_FROM_NONE * abs(means[0])


def mean_break(move: Move, growth: float = 0.0) -> bool:
    """Ids and totals rise as data grows, so `growth` (a logarithm) and the column's own are allowed for."""
    before, after = move.before.profile, move.after.profile
    assert before and after and before.low is not None and before.high is not None
    # Nearly every move ends here, before the dearer comparison with the series' habits.
    if abs(move.step) < _SHARE * abs(move.before.value):
        return False
    if abs(move.step - move.trend) <= move.noise or abs(move.step) <= 2 * move.gap * abs(move.trend):
        return False
    chance = (before.high - before.low) / sqrt(min(before.values, after.values))
    if move.before.value * move.after.value <= 0:
        return abs(move.step) > chance
    factor = abs(log(move.after.value / move.before.value))
    allowed = _MEAN + max(growth, abs(log(after.values / before.values)))
    is_rewritten = before.rows == after.rows and not move.usual
    return factor > allowed and (
        is_rewritten or abs(move.step) > chance or scale_of(before, after) is not None
    )


def source_mean_break(move: Move) -> bool:
    assert move.before.profile and move.after.profile
    if mean_break(move):
        return True
    added = mean_of_new_rows(move.before.profile, move.after.profile)
    if not added or added * move.before.value <= 0:
        return False
    return abs(log(added / move.before.value)) > _NEW_ROWS_MEAN and abs(move.step) > 2 * abs(move.trend)


def mean_of_new_rows(before: Profile, after: Profile) -> float | None:
    """Assuming that rows were only added. None if that cannot be so, or they are too few to tell."""
    added = after.values - before.values
    if before.mean is None or after.mean is None or after.low is None or after.high is None:
        return None
    widened = (before.low, before.high) != (after.low, after.high)
    if before.distinct < _FEWEST_VALUES or added < (1 if widened else _FEWEST_NEW_ROWS):
        return None
    mean = (after.mean * after.values - before.mean * before.values) / added
    return mean if after.low <= mean <= after.high else None


def scale_of(before: Profile, after: Profile) -> float | None:
    """The factor by which the mean and the greatest value both changed, if they did so alike."""
    if not (before.mean and after.mean and before.high and after.high):
        return None
    factor = after.mean / before.mean
    return factor if abs(after.high / before.high / factor - 1) < 0.25 and not 0.5 < factor < 2 else None


def _new_share(move: Move) -> float:
    """A share can move this far just because the rows that came or went are unlike the rest."""
    return max(move.after.rows - move.before.rows, 0) / move.after.rows


def _is_unusual(move: Move) -> bool:
    is_resampled = move.before.rows != move.after.rows or bool(move.usual)
    chance = _CHANCE * _deviation(move.before.value, move.before.rows) if is_resampled else 0.0
    habit = 2 * max(map(abs, move.usual), default=0.0)
    return abs(move.step) > max(chance, habit)


def _deviation(share: float, rows: int) -> float:
    return sqrt(max(share * (1 - share), 0) / rows)
