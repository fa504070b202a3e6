"""A dataset's history as series of figures, each with what is known of its noise before any is seen."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import pairwise
from math import asin, exp, log, sin, sqrt
from typing import NamedTuple

from dbt_provenance.analysis.detection.anomalies import Kind, Scope
from dbt_provenance.analysis.detection.forecast import Point
from dbt_provenance.analysis.detection.loads import Loads, moments
from dbt_provenance.analysis.detection.roles import is_calendar, is_identifier, is_updated, largest_load
from dbt_provenance.graph.measurements import Sketch

FEW_ROWS = 20
LEAST_MOVE = 0.05
_BLOCK = 2000
_LEAST_VARIANCE = 0.3
"""Added to a variance, so that one odd row among equal numbers is no great change."""

Share = Callable[[Sketch, int], tuple[int, int] | None]
"""Of a column's sketch and its rows: how many are of some sort, and among how many."""
Excess = Callable[[range, float], Iterator[tuple[int, float]]]
"""At each of some turns, how many rows the table is off from a figure that held until then."""


class _Figure(NamedTuple):
    y: float
    variance: float
    value: float
    rows: int
    spread: float | None = None


@dataclass(frozen=True)
class Series:
    column: str | None
    kind: Kind
    metric: str
    scope: Scope
    point: Callable[[int], Point | None]
    """By turn."""
    unit: Callable[[float], float]
    """From the points' scale to the metric's."""
    prior: Callable[[Sequence[Point], Point], float]
    """The standard deviation to expect of a point, given the ordinary ones before it."""
    matters: Callable[[float, Point], bool]
    """Whether a point is far enough from an expected value to be worth telling, however sure we are."""
    bucket: int | None = None
    excess: Excess | None = None

    @property
    def is_count(self) -> bool:
        return self.metric in ("rows", "new_rows")

    @property
    def is_rate(self) -> bool:
        return self.unit is _share_at


def column_series(loads: Loads, name: str) -> Iterator[Series]:
    """None of them is computed until it is asked for a point."""
    counted = [(one.columns[name], one.scanned) for one in loads.history if name in one.columns]
    sketches = [sketch for sketch, _ in counted]
    scopes: tuple[Scope, ...] = ("whole", "new") if loads.appends else ("whole",)
    is_primary = _is_primary_key(loads, name)
    for scope in scopes:
        rate = partial(_rate, loads, name, scope)
        yield rate("nulls", "null_rate", _nulls)
        if is_primary and scope == "whole":
            yield _without_sampling(rate("repeats", "repeat_rate", _repeats))
        elif any(
            one.values >= FEW_ROWS and (one.distinct or 0) >= 0.99 * one.values for one in sketches[:-1]
        ):
            yield rate("repeats", "repeat_rate", _repeats)
        if is_calendar(name):
            continue
        if scope == "new" and any(one.values < rows for one, rows in counted[:-1]):
            yield replace(rate("values", "null_rate", _nulls), matters=partial(_is_filled, loads, name))
        if sketches[-1].zeros is not None and sketches[-1].kind == "boolean":
            yield rate("values", "false_rate", partial(_counted, "zeros"))
            yield rate("values", "true_rate", _trues)
        elif sketches[-1].kind == "time":
            if sketches[-1].zeros and not sketches[0].zeros:
                yield rate("values", "far_rate", partial(_counted, "zeros"))
        elif sketches[-1].zeros is not None:
            yield rate("values", "zero_rate", partial(_counted, "zeros"))
        if any(one.negatives for one in sketches):
            yield rate("values", "negative_rate", partial(_counted, "negatives"))
        if sketches[-1].misfits:
            yield rate("values", "misfit_rate", partial(_counted, "misfits"))
        if sketches[-1].kind == "number" and not is_identifier(name) and not _is_counter(loads, name):
            yield _sizes(loads, name, scope)
            if sketches[-1].total and not any(one.negatives for one in sketches):
                yield _means(loads, name, scope)
        if has_categories(sketches):
            used = {place for one in sketches for place, rows in enumerate(one.buckets or ()) if rows}
            for bucket in used:
                yield rate("categories", "mix", partial(_in_bucket, bucket), bucket)


def has_categories(sketches: Sequence[Sketch]) -> bool:
    """Not a batch's name, which has a new value after each load, nor a key with a few rows to each value."""
    seen = [(one.distinct or 0, one.buckets) for one in sketches[:-1] if one.buckets]
    steps = [(old, new) for old, new in pairwise(seen) if old != new]
    arrivals = sum(
        new[0] > old[0] or any(now and not then for then, now in zip(old[1], new[1], strict=True))
        for old, new in steps
    )
    if not seen or sum(seen[-1][1]) < seen[-1][0] * FEW_ROWS / 2:
        return False
    return (seen[0][0] > 1 or len(seen) > 1) and arrivals <= len(steps) / 2


def least_rise(share: float, rows: int) -> float:
    """Of a share of some rows, that is worth telling."""
    return max(0.01 + 0.1 * sqrt(share * (1 - share)), 2.5 / rows)


def _rate(
    loads: Loads, name: str, scope: Scope, kind: Kind, metric: str, share: Share, bucket: int | None = None
) -> Series:
    def read(sketch: Sketch, rows: int) -> _Figure | None:
        some, among = share(sketch, rows) or (0, 0)
        if not among:
            return None
        # Anscombe's transform, whose variance does not depend on the share.
        return _Figure(asin(sqrt((some + 3 / 8) / (among + 3 / 4))), 1 / (4 * among + 2), some / among, among)

    def prior(earlier: Sequence[Point], point: Point) -> float:
        usual = earlier[-1].value
        return 0.004 + 0.04 * sqrt(usual * (1 - usual)) * _strangeness(earlier, scope)

    def matters(expected: float, point: Point) -> bool:
        move = point.value - expected
        if metric == "negative_rate" and point.value < expected / 2:
            move = -move
        elif expected and metric in ("mix", "false_rate", "true_rate"):
            move = (abs(move) if metric == "mix" else move) / 2
        return move >= least_rise(expected, point.rows) and not is_turnover(expected, point)

    def is_turnover(expected: float, point: Point) -> bool:
        before = loads.history[point.turn - 1]
        sketch = before.columns.get(name)
        had_some = sketch and (share(sketch, before.scanned) or (0, 0))[0]
        if not had_some or kind == "repeats" or not is_updated(loads, name, point.turn):
            return False
        return abs(point.value - expected) * point.rows <= largest_load(loads, point.turn)

    return Series(
        name, kind, metric, scope, _points(loads, name, scope, read), _share_at, prior, matters, bucket
    )


def _is_filled(loads: Loads, name: str, expected: float, point: Point) -> bool:
    """Nulls that cease may have given way to a default."""
    had_none = not point.value and expected * point.rows >= FEW_ROWS and expected >= LEAST_MOVE
    return had_none and not is_updated(loads, name, point.turn)


def _is_primary_key(loads: Loads, name: str) -> bool:
    first = next(one for one in loads.history if name in one.columns)
    if name != next(iter(first.columns)) or first.columns[name].distinct != first.rows:
        return False
    is_named = is_identifier(name)
    is_reference = (is_named or first.columns[name].kind == "text") and loads.is_rerun(1)
    return first.scanned >= FEW_ROWS / 5 if is_reference else is_named and first.scanned >= FEW_ROWS / 2


def _without_sampling(rate: Series) -> Series:
    """A key is unique by design, so in a small table one repeat is no chance event."""

    def point(turn: int) -> Point | None:
        found = rate.point(turn)
        return found and found._replace(y=asin(sqrt(found.value)), variance=0)

    return replace(rate, point=point, matters=lambda expected, point: point.value - expected >= 0.01)


def _sizes(loads: Loads, name: str, scope: Scope) -> Series:
    def read(sketch: Sketch, rows: int) -> _Figure | None:
        if not (found := moments(sketch)):
            return None
        mean, variance, sized = found
        # A few rows may lie close together by chance.
        usual = max(variance, usual_variance())
        return _Figure(mean, usual / sized, exp(min(mean, 700)), sized, log(variance + _LEAST_VARIANCE))

    @cache
    def usual_variance() -> float:
        found = (moments(one.columns.get(name)) for one in loads.history)
        return next((one[1] for one in found if one), 0)

    def prior(earlier: Sequence[Point], point: Point) -> float:
        # The rows of a small table are often sums, which move together.
        return (0.02 + 0.15 / sqrt(loads.history[point.turn].scanned)) * _strangeness(earlier, scope)

    def matters(expected: float, point: Point) -> bool:
        # A constant that hardly moves can still pass from one size to the next.
        return abs(point.y - log(expected)) > (0.08 if usual_variance() > 0.01 else 0.15)

    return Series(name, "values", "size", scope, _points(loads, name, scope, read), exp, prior, matters)


def _means(loads: Loads, name: str, scope: Scope) -> Series:
    """A few huge values hardly move the typical size, and swamp a total."""

    def read(sketch: Sketch, rows: int) -> _Figure | None:
        mean = sketch.mean
        return _Figure(log(mean), 1 / sketch.values, mean, sketch.values) if mean and mean > 0 else None

    def matters(expected: float, point: Point) -> bool:
        return point.value >= 5 * expected and (point.value - expected) * point.rows >= 500 * expected

    return Series(
        name, "values", "mean", scope, _points(loads, name, scope, read), exp, lambda *_: 0.1, matters
    )


def _points(
    loads: Loads,
    name: str,
    scope: Scope,
    read: Callable[[Sketch, int], _Figure | None],
) -> Callable[[int], Point | None]:
    def point(turn: int) -> Point | None:
        measured = loads.history[turn]
        sketch, rows, churn = measured.columns.get(name), measured.scanned, 1.0
        if sketch is None or loads.is_rerun(turn):
            return None
        # The first rows that were seen stand in for the loads before them.
        if turn and name in loads.history[turn - 1].columns:
            if scope == "new":
                sketch, rows = loads.added(turn, name), loads.growth(turn) or 0
            else:
                churn = loads.churn(turn)
        if not (found := sketch and read(sketch, rows)):
            return None
        if measured.is_rough:
            churn = max(min(_BLOCK, found.rows / FEW_ROWS), 1)
        return Point(
            turn, measured.at, found.y, found.variance * churn, found.value, found.rows, spread=found.spread
        )

    return point


def _strangeness(earlier: Sequence[Point], scope: Scope) -> float:
    """One load may differ from all the rows before it more than loads differ from each other."""
    return 2 if scope == "new" and len(earlier) == 1 else 1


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


def _share_at(y: float) -> float:
    return sin(min(max(y, 0), asin(1))) ** 2


def _repeats(sketch: Sketch, rows: int) -> tuple[int, int] | None:
    return None if sketch.distinct is None else (sketch.values - sketch.distinct, sketch.values)


def _nulls(sketch: Sketch, rows: int) -> tuple[int, int] | None:
    return rows - sketch.values, rows


def _trues(sketch: Sketch, rows: int) -> tuple[int, int] | None:
    return None if sketch.zeros is None else (sketch.values - sketch.zeros, sketch.values)


def _counted(field: str, sketch: Sketch, rows: int) -> tuple[int, int] | None:
    some = getattr(sketch, field)
    return None if some is None else (some, sketch.values)


def _in_bucket(bucket: int, sketch: Sketch, rows: int) -> tuple[int, int] | None:
    return (sketch.buckets[bucket], sketch.values) if sketch.buckets else None
