"""What happened to a dataset from each measurement to the next."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import filterfalse, islice
from math import inf, log, sqrt
from operator import sub
from typing import Any

from dbt_provenance.graph.measurements import SIZE_STEPS, Measurement, Sketch


class Loads:
    """A *turn* is a position in `history`."""

    def __init__(self, history: Sequence[Measurement]) -> None:
        self.history = history
        self._added: dict[tuple[int, str], Sketch | None] = {}
        self._churn: dict[int, float] = {}
        self._reruns: dict[int, bool] = {}

    def growth(self, turn: int) -> int | None:
        before, after = self.history[turn - 1].rows, self.history[turn].rows
        return None if not turn or before is None or after is None else after - before

    def is_rerun(self, turn: int) -> bool:
        """A second look at the same data says nothing of its noise."""
        if turn not in self._reruns:
            before, after = self.history[turn - 1], self.history[turn]
            self._reruns[turn] = bool(turn and before.rows == after.rows) and (
                {name: _sums(one) for name, one in before.columns.items()}
                == {name: _sums(one) for name, one in after.columns.items()}
            )
        return self._reruns[turn]

    def written(self, turn: int) -> int | None:
        """The rows that are new or changed. None if all were written again, which is no load."""
        one = self.history[turn]
        rows = one.load.rows if turn and one.load else None
        return rows if rows is not None and rows < 0.9 * one.scanned else None

    def is_sketched(self, turn: int) -> bool:
        """Whether the load was measured by itself."""
        one = self.history[turn]
        return bool(turn and one.columns and one.load and one.load.columns)

    @cached_property
    def rewrites(self) -> bool:
        """Whether its loader changes or drops old rows as a matter of course."""
        turns = [turn for turn in range(len(self.history)) if self.written(turn)]
        return 3 * sum(map(self.is_sketched, turns)) >= len(turns) > 0

    def load(self, turn: int, column: str) -> tuple[Sketch | None, int]:
        """The sketch of a load, if it is known, and its rows."""
        measured, growth = self.history[turn].load, self.growth(turn) or 0
        if measured and self.is_sketched(turn):
            return measured.columns.get(column), measured.rows or 0
        return self.added(turn, column) if not self.rewrites or self._is_gain_written(turn) else None, growth

    def added(self, turn: int, column: str) -> Sketch | None:
        """The difference of two sketches. None if it cannot be that of added rows alone."""
        if (turn, column) not in self._added:
            before, after = (self.history[one].columns.get(column) for one in (turn - 1, turn))
            growth = self.growth(turn) if self._is_whole(turn) and self._is_whole(turn - 1) else None
            self._added[turn, column] = None
            if before and after and growth is not None and growth >= 0:
                self._added[turn, column] = _difference(after, before, growth)
        return self._added[turn, column]

    def is_edited(self, turn: int, column: str) -> bool:
        """Whether values of old rows are seen to have changed. Times are expected to."""
        before, after = (self.history[one].columns.get(column) for one in (turn - 1, turn))
        if not before or not after or after.kind == "time" or (self.growth(turn) or 0) < 0:
            return False
        return self.added(turn, column) is None

    def churn(self, turn: int) -> float:
        """The share of the rows that are not those of the measurement before."""
        if self.rewrites and self.is_sketched(turn):
            return (self.written(turn) or 0) / self.history[turn].scanned
        if turn not in self._churn:
            names, growth = self.history[turn].columns, self.growth(turn)
            changed = sum(self.added(turn, name) is None for name in names)
            is_kept = growth is not None and growth >= 0 and changed <= len(names) / 3
            is_kept = is_kept and (not growth or self.appends)
            self._churn[turn] = (growth or 0) / max(self.history[turn].scanned, 1) if is_kept else 1
        return self._churn[turn]

    def keeps_its_rows(self, turn: int) -> bool:
        """Whether its old rows stayed, with few new ones, until a turn. One loss on the way is allowed."""
        first, second = self._upheavals[:2]
        return min(turn, first) >= 2 and turn <= (
            second if turn > first and (self.growth(first) or 0) < 0 else first
        )

    @cached_property
    def _upheavals(self) -> list[int]:
        """The first two turns that did more than add a few rows, or the end."""

        def only_adds(turn: int) -> bool:
            one = self.history[turn]
            is_small = bool(one.columns) and (self.growth(turn) or 0) <= one.scanned / 4
            return is_small and all(self.added(turn, name) for name in one.columns)

        end = len(self.history)
        return [*islice(filterfalse(only_adds, range(1, end)), 2), end, end]

    @cached_property
    def appends(self) -> bool:
        """Whether rows are added and stay, apart from a rare fault."""
        steps = [step for turn in range(1, len(self.history)) if (step := self.growth(turn))]
        falls = sum(step < 0 for step in steps[:-1])
        return any(step > 0 for step in steps) and falls <= len(steps) / 6 and (self.evidence or 0) > -1

    @cached_property
    def evidence(self) -> float | None:
        """The natural logarithm of the odds that rows are added and not replaced. None if no column tells.

        A time shows if just the gain was written. Failing that, a column's figures move less when rows stay.
        """
        grown = [turn for turn in range(1, len(self.history)) if (self.growth(turn) or 0) > 0]
        if grown and all(self._is_gain_written(turn) for turn in grown[-4:]):
            return inf
        odds = []
        for turn in grown[-4:]:
            before, after = self.history[turn - 1 : turn + 1]
            for name in (
                before.columns.keys() & after.columns.keys() if before.rows and self._is_whole(turn) else ()
            ):
                moves = _moves(before.columns[name], before.scanned, after.columns[name], after.scanned)
                churn = (self.growth(turn) or 0) / (before.scanned + after.scanned)
                # A load also differs from the last by more than chance, and one column may be at fault.
                kept = [
                    (
                        z * z * (1 / (1 + drift) - 1 / (churn + drift * churn**2))
                        - log((churn + drift * churn**2) / (1 + drift))
                    )
                    / 2
                    for z in moves
                    for drift in [before.scanned / 5000]
                ]
                odds.extend([max(sum(kept), -3)] if kept else [])
        return sum(odds) if odds else None

    def _is_gain_written(self, turn: int) -> bool:
        growth = self.growth(turn) or 0
        return abs((self.written(turn) or 0) - growth) <= growth / 20

    def _is_whole(self, turn: int) -> bool:
        return self.history[turn].sampled is None


def moments(sketch: Sketch | None) -> tuple[float, float, int] | None:
    """The mean and variance of the natural logarithms of a column's numbers, and of how many."""
    if not sketch or sketch.sizes is None or sketch.squares is None:
        return None
    if (sized := sketch.values - (sketch.zeros or 0)) <= 0:
        return None
    mean = sketch.sizes / sized
    return mean / SIZE_STEPS, max(sketch.squares / sized - mean * mean, 0) / SIZE_STEPS**2, sized


def _moves(before: Sketch, rows_before: int, after: Sketch, rows: int) -> Iterator[float]:
    """How far each figure moved, in the standard errors of two separate samples."""
    shares = [(before.values, rows_before, after.values, rows)]
    if before.buckets and after.buckets:
        used = [
            (old, before.values, new, after.values)
            for old, new in zip(before.buckets, after.buckets, strict=True)
            if old
        ]
        shares.extend(used[1:])
    for old, among_old, new, among in shares:
        if among and 5 <= old <= among_old - 5:
            share = old / among_old
            yield (new / among - share) / sqrt(share * (1 - share) * (1 / among_old + 1 / among))
    is_key = (before.distinct or 0) >= 0.99 * before.values
    if not is_key and (first := moments(before)) and (second := moments(after)) and first[1] > 0.001:
        yield (second[0] - first[0]) / sqrt(first[1] * (1 / first[2] + 1 / second[2]))


def _sums(sketch: Sketch) -> tuple[Any, ...]:
    """What is exact: `total` depends on the order of adding, and `age` on the clock."""
    return (
        sketch.values,
        sketch.zeros,
        sketch.negatives,
        sketch.sizes,
        sketch.squares,
        sketch.buckets,
        sketch.distinct,
        sketch.misfits,
        sketch.skipped,
    )


def _difference(after: Sketch, before: Sketch, rows: int) -> Sketch | None:
    def less(field: str) -> Any:
        new, old = getattr(after, field), getattr(before, field)
        return None if new is None or old is None else new - old

    added = Sketch(
        after.kind,
        after.values - before.values,
        distinct=less("distinct"),
        zeros=less("zeros"),
        negatives=less("negatives"),
        sizes=less("sizes"),
        squares=less("squares"),
        total=less("total"),
        misfits=less("misfits"),
        buckets=tuple(map(sub, after.buckets, before.buckets)) if after.buckets and before.buckets else None,
    )
    counts = (added.distinct, added.zeros, added.negatives, added.misfits, *(added.buckets or ()))
    if not 0 <= added.values <= rows or not all(
        0 <= one <= added.values for one in counts if one is not None
    ):
        return None
    if added.sizes is None or added.squares is None:
        return added
    sized = added.values - (added.zeros or 0)
    is_possible = added.sizes**2 <= added.squares * sized + 0.5 if sized else not added.sizes
    return added if is_possible else None
