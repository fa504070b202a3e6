"""The series of the size of a column's numbers."""

from collections.abc import Iterator, Sequence
from functools import cache
from math import exp, log, sqrt

from dbt_provenance.analysis.detection.anomalies import Scope
from dbt_provenance.analysis.detection.forecast import Point
from dbt_provenance.analysis.detection.loads import Loads, moments
from dbt_provenance.analysis.detection.roles import is_calendar, is_identifier
from dbt_provenance.analysis.detection.series import FEW_ROWS, Figure, Series, points, strangeness
from dbt_provenance.graph.measurements import Sketch

_LEAST_VARIANCE = 0.3
"""Added to a variance, so that one odd row among equal numbers is no great change."""


def size_series(loads: Loads, name: str, scope: Scope) -> Iterator[Series]:
    sketches = [one.columns[name] for one in loads.history if name in one.columns]
    if sketches[-1].kind != "number" or is_identifier(name) or is_calendar(name) or _is_counter(loads, name):
        return
    yield _sizes(loads, name, scope)
    if sketches[-1].total and all((one.negatives or 0) <= one.values / 20 for one in sketches):
        yield _means(loads, name, scope)


def _sizes(loads: Loads, name: str, scope: Scope) -> Series:
    def read(sketch: Sketch, rows: int) -> Figure | None:
        if not (found := moments(sketch)):
            return None
        mean, variance, sized = found
        # A few rows may lie close together by chance.
        usual = max(variance, usual_variance())
        return Figure(mean, usual / sized, exp(min(mean, 700)), sized, log(variance + _LEAST_VARIANCE))

    @cache
    def usual_variance() -> float:
        found = (moments(one.columns.get(name)) for one in loads.history)
        return next((one[1] for one in found if one), 0)

    def prior(earlier: Sequence[Point], point: Point) -> float:
        # The rows of a small table are often sums, which move together.
        return (0.02 + 0.15 / sqrt(loads.history[point.turn].scanned)) * strangeness(
            loads, earlier, point, scope
        )

    def matters(expected: float, point: Point) -> bool:
        # A constant that hardly moves can still pass from one size to the next.
        return abs(point.y - log(expected)) > (0.08 if usual_variance() > 0.01 else 0.15)

    return Series(name, "values", "size", scope, points(loads, name, scope, read), exp, prior, matters)


def _means(loads: Loads, name: str, scope: Scope) -> Series:
    """A few huge values hardly move the typical size, and swamp a total."""

    def read(sketch: Sketch, rows: int) -> Figure | None:
        mean, sized = sketch.mean, sketch.values - (sketch.zeros or 0)
        return Figure(log(mean), 1 / sized, mean, sized) if mean and mean > 0 and sized else None

    def matters(expected: float, point: Point) -> bool:
        times = point.value / expected
        return times >= 2 and (times - 1) * point.rows >= (500 if times >= 5 else 5000)

    return Series(
        name, "values", "mean", scope, points(loads, name, scope, read), exp, lambda *_: 0.1, matters
    )


def _is_counter(loads: Loads, name: str) -> bool:
    """Its numbers are unique and dense, or each load's lie close together, just above those before."""
    first = next(one.columns[name] for one in loads.history if name in one.columns)
    spread = moments(first) if first.distinct == first.values >= FEW_ROWS else None
    if spread and exp(spread[0]) * sqrt(spread[1]) < 3 * first.values:
        return True
    turns = (turn for turn in range(1, len(loads.history)) if (loads.growth(turn) or 0) >= 8)
    for turn in turns if first.distinct is not None else ():
        old, new = moments(loads.history[turn - 1].columns.get(name)), moments(loads.added(turn, name))
        if old and new:
            return new[1] < old[1] / 4 and 0 < new[0] - old[0] < 2 * sqrt(old[1]) + 0.1
    return False
