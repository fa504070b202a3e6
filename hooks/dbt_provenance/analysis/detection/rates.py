"""The series of the share of a column's rows that are null, repeated, zero or in some category."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from math import asin, sqrt
from statistics import fmean, median

from dbt_provenance.analysis.detection.anomalies import Kind, Scope
from dbt_provenance.analysis.detection.forecast import Point
from dbt_provenance.analysis.detection.loads import Loads
from dbt_provenance.analysis.detection.roles import is_calendar, is_identifier, is_updated, largest_load
from dbt_provenance.analysis.detection.series import (
    FEW_ROWS,
    LEAST_MOVE,
    Figure,
    Series,
    points,
    share_at,
    strangeness,
)
from dbt_provenance.graph.measurements import Sketch

_OTHER_MIX = 0.7
"""Twice the share of rows that would have to change their value."""
_FEW_VALUES = 12
_LOADS_TO_KNOW = 3
_ZEROS = {"boolean": "false_rate", "time": "far_rate"}

Share = Callable[[Sketch, int], tuple[int, int] | None]
"""Of a column's sketch and its rows: how many are of some sort, and among how many."""


def rate_series(loads: Loads, name: str, scope: Scope) -> Iterator[Series]:
    counted = [(one.columns[name], one.scanned) for one in loads.history if name in one.columns]
    sketches = [sketch for sketch, _ in counted]
    last, rate = sketches[-1], partial(_rate, loads, name, scope)
    yield rate("nulls", "null_rate", _nulls)
    # A few quantities may all differ by chance.
    least = FEW_ROWS if last.sizes is None or is_identifier(name) else 10 * FEW_ROWS
    if scope == "whole" and _is_primary_key(loads, name):
        yield _without_sampling(rate("repeats", "repeat_rate", _repeats))
    elif any(least <= one.values <= (one.distinct or 0) / 0.99 for one in sketches[:-1]):
        yield rate("repeats", "repeat_rate", _repeats)
    if is_calendar(name):
        return
    if scope == "new" and any(one.values < rows for one, rows in counted[:-1]):
        yield replace(rate("values", "null_rate", _nulls), matters=partial(_is_filled, loads, name))
    if last.zeros is not None and (last.kind != "time" or (last.zeros and not sketches[0].zeros)):
        yield rate("values", _ZEROS.get(last.kind, "zero_rate"), partial(_counted, "zeros"))
    if last.zeros is not None and last.kind == "boolean":
        yield rate("values", "true_rate", _trues)
    if any(one.negatives for one in sketches):
        yield rate("values", "negative_rate", partial(_counted, "negatives"))
    if last.misfits:
        yield rate("values", "misfit_rate", partial(_counted, "misfits"))
    if has_categories(sketches) and _is_steady(loads, name):
        for bucket in {place for one in sketches for place, rows in enumerate(one.buckets or ()) if rows}:
            yield rate("categories", "mix", partial(_in_bucket, bucket), bucket)


def vanishing_series(loads: Loads, name: str) -> Iterator[Series]:
    """Of each category among the new rows. It matters only if none is left."""

    def matters(share: Series, expected: float, point: Point) -> bool:
        return not point.value and share.matters(expected, point)

    shares = (one for one in rate_series(loads, name, "new") if one.metric == "mix")
    return (replace(one, matters=partial(matters, one)) for one in shares)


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


def _is_steady(loads: Loads, name: str) -> bool:
    """Not if its values come and go, as those of campaigns do. A fault gives a column just one other mix.

    Of a column that names things, or has many values or mostly none, it takes some loads to know.
    """
    first, rows = next((one.columns[name], one.scanned) for one in loads.history if name in one.columns)
    sketches = (loads.load(turn, name)[0] for turn in range(1, len(loads.history)))
    counts = [
        one.buckets for one in (first, *sketches) if one and one.buckets and one.values >= 2.5 * FEW_ROWS
    ]
    mixes: list[list[float]] = []
    for mix in ([some / sum(buckets) for some in buckets] for buckets in counts):
        if all(_is_another_mix(list(zip(mix, known, strict=True))) for known in mixes):
            mixes.append(mix)
    is_doubtful = is_identifier(name) or (first.distinct or 0) > _FEW_VALUES or first.values < rows / 2
    return len(mixes) < 3 and (len(mixes) < 2 or len(counts) > _LOADS_TO_KNOW or not is_doubtful)


def _is_another_mix(shares: Sequence[tuple[float, float]]) -> bool:
    """Many rows have other values, or one value has given way to another."""
    came, went = (any(not one[side] and one[1 - side] > 0.1 for one in shares) for side in (1, 0))
    return (came and went) or sum(abs(new - old) for new, old in shares) > _OTHER_MIX


def least_rise(share: float, rows: int) -> float:
    """Of a share of some rows, that is worth telling."""
    return max(0.01 + 0.1 * sqrt(share * (1 - share)), 2.5 / rows)


def stabilised(some: float, among: float) -> tuple[float, float]:
    """A share by Anscombe's transform, and its variance, which then does not depend on the share."""
    return asin(sqrt((some + 3 / 8) / (among + 3 / 4))), 1 / (4 * among + 2)


def _rate(
    loads: Loads, name: str, scope: Scope, kind: Kind, metric: str, share: Share, bucket: int | None = None
) -> Series:
    def read(sketch: Sketch, rows: int) -> Figure | None:
        some, among = share(sketch, rows) or (0, 0)
        if not among:
            return None
        return Figure(*stabilised(some, among), some / among, among)

    def prior(earlier: Sequence[Point], point: Point) -> float:
        usual = median(one.value for one in earlier)
        return 0.004 + 0.04 * sqrt(usual * (1 - usual)) * strangeness(loads, earlier, point, scope)

    def matters(expected: float, point: Point) -> bool:
        move = point.value - expected
        if metric == "mix" and not point.value and expected * point.rows >= 2 * FEW_ROWS:
            move = 1 if expected >= 0.01 else 0
        elif (metric == "negative_rate" and point.value < expected / 2) or (
            metric == "zero_rate" and 1 - point.value > 2 * (1 - expected) > 0
        ):
            move = -move
        elif expected and metric in ("mix", "false_rate", "true_rate"):
            move = (abs(move) if metric == "mix" else move) / 2
        if move < least_rise(expected, point.rows) or is_turnover(expected, point):
            return False
        return not (metric == "mix" and scope == "new" and _comes_in_batches(loads, name, share, point))

    def is_turnover(expected: float, point: Point) -> bool:
        before = loads.history[point.turn - 1]
        if not _rows_in(share, before.columns.get(name), before.scanned) or kind == "repeats":
            return False
        is_stage = _is_a_stage(loads, name, share, point.turn)
        if scope == "new" and loads.is_sketched(point.turn):
            # How many rows are at a stage follows the work of the days before, so each weekday is its own.
            week_ago = (one for one in loads.history[1 : point.turn] if (point.at - one.at).days >= 5)
            is_known = any(one.at.weekday() == point.at.weekday() for one in week_ago)
            *sizes, size = (loads.written(turn) or 0 for turn in range(point.turn + 1))
            return is_stage and not is_known and 0 < point.value < 1 and size < 1.2 * max(sizes)
        is_small = abs(point.value - expected) * point.rows <= largest_load(loads, point.turn)
        return is_small and (is_stage or is_updated(loads, name, point.turn))

    return Series(
        name, kind, metric, scope, points(loads, name, scope, read), share_at, prior, matters, bucket
    )


def is_filled_later(loads: Loads, name: str) -> bool:
    return is_updated(loads, name) or _is_a_stage(loads, name, _nulls, len(loads.history) - 1)


def _is_a_stage(loads: Loads, name: str, share: Share, turn: int) -> bool:
    """Whether rows of this sort are far commoner or rarer in loads than in the table, as open tickets are."""
    written = [loads.load(one, name) for one in range(1, turn) if loads.is_sketched(one)]
    counts = [found for sketch, rows in written if sketch and (found := share(sketch, rows))]
    first = next(one for one in loads.history if name in one.columns)
    held, of = share(first.columns[name], first.scanned) or (0, 0)
    some, among = (sum(one[side] for one in counts) for side in (0, 1))
    due = held * among / (of or 1)
    return any(
        max(a, b) > 2 * min(a, b) + FEW_ROWS / 2 for a, b in ((some, due), (among - some, among - due))
    )


def _comes_in_batches(loads: Loads, name: str, share: Share, point: Point) -> bool:
    """Few loads have a payroll's lines, for one, and the table holds as many from earlier ones."""
    before = loads.history[point.turn - 1]
    loaded = [loads.load(turn, name) for turn in range(1, point.turn)]
    had_some = [bool(_rows_in(share, *one)) for one in loaded if one[0] and one[0].values]
    held = _rows_in(share, before.columns.get(name), before.scanned)
    # A default that floods a load may be in some old rows too.
    is_known = bool(had_some) and fmean(had_some) <= 0.2 and (any(had_some) or point.value <= 0.2)
    return is_known and 0 < point.value * point.rows <= 1.5 * held


def _rows_in(share: Share, sketch: Sketch | None, rows: int) -> int:
    return ((sketch and share(sketch, rows)) or (0, 0))[0]


def _is_filled(loads: Loads, name: str, expected: float, point: Point) -> bool:
    """Nulls that cease may have given way to a default."""
    had_none = not point.value and expected * point.rows >= FEW_ROWS and expected >= LEAST_MOVE
    return had_none and not is_updated(loads, name, point.turn)


def _is_primary_key(loads: Loads, name: str) -> bool:
    first = next(one for one in loads.history if name in one.columns)
    comes_first = name == next(iter(first.columns)) or name.lower() == "id"
    if not comes_first or first.columns[name].distinct != first.rows:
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
