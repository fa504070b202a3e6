"""What a series should do next, and how far it may stray by chance.

Noise has two parts. That of sampling is known from the number of rows. The series' own is learnt from its
earlier misses, starting from a prior, so the error follows Student's t: wide while the history is short.
"""

from collections.abc import Callable, Hashable, Sequence
from datetime import datetime
from math import exp, expm1, log, log1p, sqrt
from statistics import NormalDist, median
from typing import NamedTuple

_PRIOR_POINTS = 4
"""The prior counts for as much as this many misses."""
_MOST_FREEDOM = 60
"""Real data is never quite normal, however many rows there are."""
_MOST_POINTS = 60
_NORMAL = NormalDist()


class Point(NamedTuple):
    """A figure on a scale where noise is about the same at any level."""

    turn: int
    """The position of its measurement."""
    at: datetime
    y: float
    variance: float
    """Of `y`, from sampling alone."""
    value: float
    """In the metric's own unit."""
    rows: int
    slack: tuple[float, float] = (0, 0)
    """How far below and above the forecast it may lie for a known reason, such as a longer wait."""
    spread: float | None = None
    """For numbers, the logarithm of their variance."""
    lateness: float = 0
    """For a load, the logarithm of the wait for it over the usual wait."""


class Forecast(NamedTuple):
    expected: float
    low: float
    high: float
    """From `low` to `high` is no miss at all."""
    variance: float
    """Of the forecast, from sampling."""
    noise: float
    """The series' own variance."""
    freedom: float

    def miss(self, y: float) -> float:
        return y - min(max(y, self.low), self.high)

    def surprise(self, miss: float, variance: float) -> float:
        """-log10 of the chance of a miss this large, either way, by Wallace's approximation."""
        total, freedom = self._spread(variance)
        z = sqrt(freedom * log1p(miss * miss / total / freedom)) * (8 * freedom + 1) / (8 * freedom + 3)
        return -log(2 * _NORMAL.cdf(-z), 10) if z < 7 else (z * z / 2 + log(1.2533 * z)) / log(10)

    def margin(self, surprise: float, variance: float) -> float:
        """The miss that has this surprise."""
        total, freedom = self._spread(variance)
        z = -_NORMAL.inv_cdf(10**-surprise / 2) * (8 * freedom + 3) / (8 * freedom + 1)
        return sqrt(total * freedom * expm1(z * z / freedom))

    def _spread(self, variance: float) -> tuple[float, float]:
        """The whole variance, and its degrees of freedom by Welch and Satterthwaite."""
        total = variance + self.noise
        return total, min(self.freedom * (total / self.noise) ** 2, _MOST_FREEDOM)


def part_of_week(at: datetime) -> int | None:
    """A run sees the weekend on Saturday and Sunday, or if it follows the day, on Sunday and Monday."""
    return at.weekday() if at.weekday() in (5, 6, 0) else None


_SEASONS: tuple[Callable[[datetime], Hashable], ...] = (
    lambda at: None,
    lambda at: at.weekday() in (5, 6),
    lambda at: at.weekday() in (6, 0),
    part_of_week,
    datetime.weekday,
    lambda at: (part_of_week(at), at.hour),
)


def forecast(earlier: Sequence[Point], at: datetime, prior: float, memory: int = 3) -> Forecast:
    """By the season that would have foretold the `earlier` points best. `prior` is a standard deviation.

    The level is that of the season's last `memory` points.
    """
    points = earlier[-_MOST_POINTS:]
    found = [_forecast(points, at, prior, memory, season) for season in _SEASONS]
    return min((one for one in found if one), key=lambda one: one[0])[1]


def _forecast(
    points: Sequence[Point], at: datetime, prior: float, memory: int, season: Callable[[datetime], Hashable]
) -> tuple[float, Forecast] | None:
    groups: dict[Hashable, list[Point]] = {}
    pairs = []
    for point in points:
        group = groups.setdefault(season(point.at), [])
        if group:
            pairs.append((group[-memory:], point))
        group.append(point)
    if season(at) not in groups or (len(groups) > 1 and len(pairs) < 2):
        return None

    slope = median([_slope(anchors[-1], point) for anchors, point in pairs] or [0])
    fits = []
    for trend in {0, slope} if len(pairs) > 1 else {0}:
        misses = [(point.y - _level(anchors, point.at, trend), point.variance) for anchors, point in pairs]
        squares = _without_faults([miss * miss for miss, _ in misses], prior)
        freedom = _PRIOR_POINTS + max(len(squares) - bool(trend), 0)
        sampling = sum(variance for _, variance in misses) * len(squares) / max(len(misses), 1)
        own = max(sum(squares) - sampling, 0) + _PRIOR_POINTS * prior * prior
        spread = (sum(miss * miss for miss, _ in misses) + _PRIOR_POINTS * prior * prior) / freedom
        # A season or a trend must do clearly better, since one of several will by chance.
        fits.append(
            (
                spread * exp(6 / freedom) * (1.6 if len(groups) > 1 else 1) * (1.2 if trend else 1),
                own / freedom,
                freedom,
                trend,
            )
        )
    score, noise, freedom, trend = min(fits)

    anchors = groups[season(at)][-memory:]
    # A trend may pause, or go by runs and not by the clock.
    step = median([point.y - near[-1].y for near, point in pairs] or [0])
    expected = _level(anchors, at, trend)
    paused = anchors[-1].y if trend or len(pairs) == 1 else expected
    levels = (expected, paused, paused + step) if trend or len(pairs) == 1 else (expected,)
    variance = median(anchor.variance for anchor in anchors) / sqrt(len(anchors))
    return score, Forecast(expected, min(levels), max(levels), variance, noise, freedom)


def _slope(before: Point, after: Point) -> float:
    return (after.y - before.y) / max((after.at - before.at).total_seconds(), 1)


def _level(anchors: Sequence[Point], at: datetime, trend: float) -> float:
    if not trend:
        return median([one.y for one in anchors])
    return median([one.y + trend * (at - one.at).total_seconds() for one in anchors])


def _without_faults(squares: list[float], prior: float) -> list[float]:
    """The few misses of an earlier fault would hide the next one."""
    if len(squares) < 10:
        return squares
    usual = max(sorted(squares)[-3], prior * prior)
    return [square for square in squares if square <= 16 * usual]
