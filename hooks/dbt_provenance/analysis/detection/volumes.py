"""The series of a dataset as a whole: its rows, its new rows and its age."""

from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta
from itertools import pairwise
from math import expm1, inf, log, log1p
from statistics import median

from dbt_provenance.analysis.detection.forecast import Point
from dbt_provenance.analysis.detection.loads import Loads
from dbt_provenance.analysis.detection.ratios import copy_series, input_series, key_series
from dbt_provenance.analysis.detection.series import FEW_ROWS, LEAST_MOVE, Series, is_new_season
from dbt_provenance.graph.measurements import Histories, Measurement

_HOUR = 3600
_LEAST_FIXED_LOAD = 3
_ANY_WEEKEND = 0.5
"""The noise to expect of a count that has varied, in a part of the week that is new to it."""


def dataset_series(loads: Loads, inputs: Histories) -> Iterator[Series]:
    yield _rows(loads, is_source=not inputs)
    if loads.appends:
        yield _loaded(loads, "new_rows", loads.growth)
        yield from key_series(loads)
    if loads.rewrites:
        yield _loaded(loads, "written", loads.written)
    yield from _ages(loads)
    yield from copy_series(loads)
    if inputs and all(inputs.values()):
        yield from input_series(loads, inputs)


def _rows(loads: Loads, is_source: bool) -> Series:
    history = loads.history
    counts = [one.rows for one in history[:-1] if one.rows is not None]
    # A count of chance events varies by its square root. One that has never fallen is no such count.
    is_by_chance = counts != sorted(counts) and not loads.appends

    def point(turn: int) -> Point | None:
        rows = history[turn].rows
        if rows is None or (not rows and not any(one.rows for one in history[:turn])):
            return None
        if loads.growth(turn) == 0 and (
            loads.appends or history[turn].at.date() == history[turn - 1].at.date()
        ):
            return None
        variance = 1 / (rows + 1) if is_by_chance and not loads.keeps_its_rows(turn) else 0
        # Where rows are added, `new_rows` judges a rise once it has a load of some size to compare with.
        gains = [loads.growth(one) or 0 for one in range(1, turn)] if loads.appends else []
        largest = max(gains, default=0)
        is_load = largest > history[turn - 1].scanned / 100
        is_first_change = len({one.rows for one in history[:turn]}) == 1
        is_first_load = is_first_change and _has_new_values(history[turn - 1], history[turn])
        leeway = log(2.2 if turn == 1 else 1.5) * (is_first_change or largest > 0)
        slack = (0, inf if is_load or is_first_load else leeway)
        return Point(turn, history[turn].at, log1p(rows), variance, rows, rows, slack)

    def prior(earlier: Sequence[Point], point: Point) -> float:
        is_still = len({one.value for one in earlier}) == 1 and loads.is_rerun(point.turn - 1)
        # A replaced table may rise a few times by chance, so the less its columns confirm, the more it takes.
        rises = 3 if loads.evidence is None else 2 if loads.evidence > 2 else 5
        has_grown = loads.appends and len(earlier) >= rises
        if has_grown and point.value > 1.5 * earlier[-1].value:
            return 0.01
        if point.value < earlier[-1].value and (is_still or has_grown or loads.keeps_its_rows(point.turn)):
            return 0.002 if is_still else 0.01
        is_replaced = not loads.appends and not all(loads.is_rerun(turn) for turn in range(1, point.turn))
        if is_replaced and not is_still and is_new_season(earlier, point):
            return _ANY_WEEKEND
        return 0.08 if is_replaced and not is_still else 0.04

    def largest_written(judged: int) -> int:
        return max(loads.written(turn) or 0 for turn in range(judged))

    def matters(expected: float, point: Point) -> bool:
        # A rolling window moves by the difference between the loads that came and those that left.
        # It may grow until its first weekend.
        is_young = point.at - history[0].at < timedelta(days=7)
        is_rolling = loads.rewrites and (is_young or not loads.appends) and len(set(counts)) > 1
        if is_rolling and abs(point.value - expected) <= min(2 * largest_written(point.turn), expected / 3):
            return False
        # However small it is, a source that has always kept its rows does not lose some by chance.
        is_loss = point.value <= (1 - LEAST_MOVE) * expected and loads.keeps_its_rows(point.turn)
        return (is_source and is_loss) or _count_matters(expected, point)

    return Series(None, "rows", "rows", "whole", point, expm1, prior, matters)


def _loaded(loads: Loads, metric: str, loaded: Callable[[int], int | None]) -> Series:
    history = loads.history
    grown = [turn for turn in range(1, len(history)) if (loaded(turn) or 0) > 0]
    waits = {
        turn: max(
            (
                history[turn].at - history[max((one for one in grown if one < turn), default=0)].at
            ).total_seconds(),
            1,
        )
        for turn in range(1, len(history))
    }
    usual = median(waits[turn] for turn in grown[:-1] or grown)
    # Rows arrive by the clock, or a load at a time whenever dbt runs.
    steps = [(log(loaded(turn) or 1), log(waits[turn] / usual)) for turn in grown[:-1]]
    by_load, by_clock = (
        sum(abs(new[0] - old[0] - weight * (new[1] - old[1])) for old, new in pairwise(steps))
        for weight in (0, 1)
    )

    # Some tables get the same rows in each load, such as a rate for each currency.
    sizes = {(loaded(turn) or 0) / max(round(waits[turn] / usual), 1) for turn in grown[:-1]}
    fixed = (
        len(sizes) == 1
        and len(grown) > 2
        and min(sizes) >= _LEAST_FIXED_LOAD
        and not history[0].scanned % min(sizes)
    )

    def point(turn: int) -> Point | None:
        rows = loaded(turn)
        if (
            rows is None
            or rows < 0
            or (not rows and (waits[turn] < max(0.75 * usual, _HOUR) or turn < grown[0]))
        ):
            return None
        if not rows and not loads.is_rerun(turn) and sum(one < turn for one in grown) < 3:
            # Its rows changed, so they may be replaced and not added.
            return None
        wait = log(waits[turn] / usual) if rows else 0
        y = log1p(rows) - (wait if by_clock < 0.7 * by_load else 0)
        # A long wait may take in quiet days, and a short one a whole load.
        slack = (-abs(wait), abs(wait)) if by_clock < 0.7 * by_load else (min(wait, 0), max(wait, 0))
        variance = 0 if fixed else 1 / (rows + 1)
        return Point(turn, history[turn].at, y, variance, rows, rows, slack, lateness=wait)

    def prior(earlier: Sequence[Point], point: Point) -> float:
        if is_new_season(earlier, point):
            return 9
        return 0.03 if fixed else 0.1 if len(earlier) > 1 else 0.25

    def matters(expected: float, point: Point) -> bool:
        if expected < FEW_ROWS and not point.value and sum(turn < point.turn for turn in grown) < 2:
            # One small load is no habit.
            return False
        return (fixed and abs(point.value - expected) >= expected / 4) or _count_matters(expected, point)

    return Series(None, "rows", metric, "new", point, expm1, prior, matters)


def _ages(loads: Loads) -> Iterator[Series]:
    """Of the time column that was freshest, and of those that every row has or many gain each day."""
    timed = [one for one in loads.history if any(sketch.age for sketch in one.columns.values())]
    if len(timed) < 3:
        return
    ages = sorted((sketch.age, name) for name, sketch in timed[-2].columns.items() if sketch.age)
    for place, (_, name) in enumerate(ages):
        values = [one.columns[name].values for one in timed[:-1] if name in one.columns]
        is_busy = values[-1] - values[0] >= 5 * FEW_ROWS * len(values)
        if not place or is_busy or values[-1] == timed[-2].scanned:
            yield from _age(loads, name)


def _age(loads: Loads, name: str) -> Iterator[Series]:
    """A table whose times have never moved on is not stale."""
    history = loads.history
    ages = {
        turn: age
        for turn, one in enumerate(history)
        if name in one.columns and (age := one.columns[name].age)
    }

    def has_aged(old: int, new: int) -> bool:
        return (
            ages[new] - ages[old] > (history[new].at - history[old].at).total_seconds() / 2 - 0.11 * ages[old]
        )

    if sum(not has_aged(*pair) for pair in pairwise(ages)) < 2:
        return

    complete = {
        history[turn].scanned for turn in ages if history[turn].columns[name].values == history[turn].scanned
    }

    def point(turn: int) -> Point | None:
        if turn not in ages:
            return None
        at, hours = history[turn].at, ages[turn] / _HOUR
        return Point(turn, at, hours, (0.03 * hours) ** 2, ages[turn], 1)

    def prior(earlier: Sequence[Point], point: Point) -> float:
        return 48 if is_new_season(earlier, point) else 1.5

    def matters(expected: float, point: Point) -> bool:
        # Rows that came with no time are nulls, and are not late.
        timed = history[point.turn].columns[name].values
        if timed < history[point.turn].scanned and timed in complete:
            return False
        # Where many rows came and dbt ran at its usual time, a few hours tell of a cut load or another zone.
        shift = (point.at - history[point.turn - 1].at).total_seconds() % (24 * _HOUR)
        is_regular = (
            min(shift, 24 * _HOUR - shift) < _HOUR and (loads.growth(point.turn) or 0) >= 5 * FEW_ROWS
        )
        # A table that gets few rows has days with none.
        load = history[point.turn].load
        is_written = load and (load.column == name or not loads.appends)
        sizes = [
            rows for rows in map(loads.written if is_written else loads.growth, range(point.turn)) if rows
        ]
        is_sparse = sizes and 0 < median(sizes) < FEW_ROWS / (2 if is_written else 1)
        return point.value > 1.3 * expected + (3 if is_regular else 84 if is_sparse else 12) * _HOUR

    yield Series(name, "stale", "age", "whole", point, lambda hours: hours * _HOUR, prior, matters)


def _has_new_values(before: Measurement, after: Measurement) -> bool:
    """Rows that were only repeated bring none."""
    shared = before.columns.keys() & after.columns.keys()
    return any(
        (after.columns[name].distinct or 0) > (before.columns[name].distinct or inf) for name in shared
    )


def _count_matters(expected: float, point: Point) -> bool:
    if not point.value:
        return expected >= FEW_ROWS / 2
    return abs(point.value - expected) >= max(FEW_ROWS, LEAST_MOVE * expected)
