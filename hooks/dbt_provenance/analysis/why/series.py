"""Finds where a series of figures broke from its own habits, and whether it came back.

Someone has asked, so this errs towards finding a break. `drift.habits` judges only the newest row count,
unasked, and errs towards silence.
"""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import pairwise
from operator import attrgetter
from statistics import median
from typing import Literal, NamedTuple

from dbt_provenance.graph.figures import Past, Profile

SETTLED_AFTER = 30
"""A change that has lasted this many readings is the new normal, so that going back is a change again."""
_HABIT = 20
_RIPPLE = 0.15
_STEADY = 0.005
_WEEK = timedelta(days=7)
_HALF_A_DAY = timedelta(hours=12)

Verdict = Literal["same", "steady", "moved", "shifted"]
"""`steady` is the usual amount of change. `moved` is more, but not enough to be called a shift."""


class Window(NamedTuple):
    """The turns after `good`, up to and including `seen`."""

    good: int
    seen: int

    def overlaps(self, other: "Window") -> bool:
        return self.good < other.seen and other.good < self.seen


class Point(NamedTuple):
    turn: int
    value: float
    rows: int
    """How many rows the figure rests on."""
    profile: Profile | None = None


class Move(NamedTuple):
    """`usual` holds the series' recent ordinary steps. `gap` counts the readings that this one may span."""

    before: Point
    after: Point
    usual: Sequence[float]
    gap: int

    @property
    def step(self) -> float:
        return self.after.value - self.before.value

    @property
    def trend(self) -> float:
        return median(self.usual) if self.usual else 0.0

    @property
    def noise(self) -> float:
        """How far from the trend an ordinary step may be."""
        trend = self.trend
        return 4 * median(abs(step - trend) for step in self.usual) if len(self.usual) > 1 else 0.0


@dataclass(slots=True)
class Shift:
    """`first` is where it began, and `last` where it stopped getting worse."""

    good: Point
    first: Point
    last: Point
    index: int
    undone: int | None = None

    @property
    def size(self) -> float:
        return self.last.value - self.good.value

    @property
    def window(self) -> Window:
        return Window(self.good.turn, self.last.turn)


class Series:
    """`is_break` judges one move. A series that `grows` may drift, as counts and totals do."""

    def __init__(
        self, points: Sequence[Point], is_break: Callable[[Move], bool], past: Past, *, grows: bool = False
    ) -> None:
        self.points = points
        self.shifts: list[Shift] = []
        """Those that still stand, oldest first."""
        self._undone: list[Shift] = []
        self._usual = _opening_growth(points) if grows else []
        self._is_break = is_break
        self._past = past
        self._grows = grows
        self._scan()

    def verdict(self, window: Window) -> Verdict | None:
        """What became of the figure in a window. None if it was not measured on both sides."""
        start, end = (bisect_right(self.points, turn, key=attrgetter("turn")) for turn in window)
        pairs = list(pairwise(self.points[max(start - 1, 0) : end]))
        if not pairs:
            return None
        if any(shift.window.overlaps(window) for shift in self.shifts):
            return "shifted"
        moves = [
            Move(a, b, self._usual, 1) for a, b in pairs if a.value != b.value and not self.is_upset(b.turn)
        ]
        if not moves:
            return "same"
        return "steady" if all(map(self._is_steady, moves)) else "moved"

    def is_upset(self, turn: int) -> bool:
        """Whether a shift began or ended at a turn."""
        return any(turn in (shift.first.turn, shift.undone) for shift in (*self.shifts, *self._undone))

    def _is_steady(self, move: Move) -> bool:
        others = list(move.usual)
        if move.step in others:
            others.remove(move.step)
        move = move._replace(usual=others)
        allowed = max(move.noise, _STEADY * abs(move.before.value))
        return bool(others) and abs(move.step - move.trend) <= allowed

    def _scan(self) -> None:
        moved_at = 0
        for index, (before, after) in enumerate(pairwise(self.points), start=1):
            if before.turn <= self._past.since:
                self.shifts.clear()
            if before.value != after.value:
                self._take(Move(before, after, self._usual, index - moved_at), index)
                moved_at = index
        self.shifts = [shift for shift in self.shifts if shift.first.turn > self._past.since]

    def _take(self, move: Move, index: int) -> None:
        if self.shifts and (undone := self._undo(move, index)):
            # It may have come back and gone on past where it was.
            overshoot = Move(undone.good, move.after, move.usual, index - undone.index + 1)
            if overshoot.step * undone.size < 0 and self._is_break(overshoot):
                self.shifts.append(
                    Shift(move.before._replace(value=undone.good.value), move.after, move.after, index)
                )
        elif self.shifts and self._continues(move):
            self.shifts[-1].last = move.after
        elif not self._is_break(move):
            self._usual.append(move.step)
            del self._usual[:-_HABIT]
        elif self._is_habit(move):
            self._undone.append(Shift(move.before, move.after, move.after, index))
        else:
            self.shifts.append(Shift(move.before, move.after, move.after, index))

    def _continues(self, move: Move) -> bool:
        """A fault in each new load makes a figure worse by a like amount run after run."""
        if self.shifts[-1].last is not move.before:
            return False
        latest = self.shifts[-1]
        first_step = latest.first.value - latest.good.value
        return 0 < move.step / first_step <= 1.5 and self._is_break(move)

    def _undo(self, move: Move, index: int) -> Shift | None:
        for position, shift in enumerate(self.shifts):
            if index - shift.index <= SETTLED_AFTER and self._is_back(shift, move):
                for ended in self.shifts[position:]:
                    ended.undone = move.after.turn
                    self._undone.append(ended)
                del self.shifts[position:]
                return shift
        return None

    def _is_back(self, shift: Shift, move: Move) -> bool:
        if move.after.value == shift.good.value:
            return True
        trend = move.trend if self._grows else 0.0
        left = (move.after.value - shift.good.value) / shift.size
        regained = (trend - move.step) / shift.size
        if left < 1 / 3:
            return regained > 1 / 3 or not trend
        # A rise in a growing figure never comes all the way back, since the figure has moved on.
        return trend > 0 and shift.size > 0 and 0.75 < regained < 2

    def _is_habit(self, move: Move) -> bool:
        """Whether the series has done this before and come back: twice in a small way, or a week ago."""
        alike = [shift for shift in self._undone if 0.5 <= move.step / shift.size <= 1.5]
        if len(alike) > 1 and abs(move.step) < _RIPPLE * abs(move.before.value):
            return True
        runs = self._past.runs
        a_week_ago = runs[move.after.turn].started_at - _WEEK
        return any(abs(runs[shift.first.turn].started_at - a_week_ago) < _HALF_A_DAY for shift in alike)


def _opening_growth(points: Sequence[Point]) -> list[float]:
    """A series' first step has nothing before it to be compared with, so the second stands in."""
    steps = (after.value - before.value for before, after in pairwise(points) if after.value != before.value)
    least = min(next(steps, 0), next(steps, 0))
    return [least] if least > 0 else []
