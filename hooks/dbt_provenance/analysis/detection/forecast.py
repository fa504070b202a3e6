"""What a series should do next, and how far it may stray by chance.

Noise has two parts. That of sampling is known from the number of rows. The series' own is learnt from its
earlier misses, starting from a prior, so the error follows Student's t: wide while the history is short.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from datetime import datetime
from itertools import pairwise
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


class _Fit(NamedTuple):
    """How well a season and a trend would have foretold some points."""

    score: float
    noise: float
    freedom: float
    trend: float
    """In each second."""


def forecast(earlier: Sequence[Point], at: datetime, prior: float, memory: int = 3) -> Forecast:
    """By the season that would have foretold the `earlier` points best. `prior` is a standard deviation.

    The level is that of the season's last `memory` points.
    """
    points = earlier[-_MOST_POINTS:]
    times = [(point.at - at).total_seconds() for point in points]
    fits = [(min(_fits(points, times, groups, prior, memory)), groups) for groups in _groupings(points, at)]
    (_, noise, freedom, trend), groups = min(fits, key=lambda one: one[0].score)
    anchors = groups[0][-memory:]
    levels = [median(points[n].y - trend * times[n] for n in anchors)]
    steps = [points[new].y - points[old].y for group in groups for old, new in pairwise(group)]
    if trend or len(steps) == 1:
        # A trend may pause, or go by runs and not by the clock.
        levels += [paused := points[anchors[-1]].y, paused + median(steps)]
    variance = median(points[n].variance for n in anchors) / sqrt(len(anchors))
    return Forecast(levels[0], min(levels), max(levels), variance, noise, freedom)


def _groupings(points: Sequence[Point], at: datetime) -> Iterator[list[list[int]]]:
    """The points' positions by each season that tells them apart in a new way. The group of `at` is first."""
    seen = []
    for season in _SEASONS:
        by_key: dict[Hashable, list[int]] = {season(at): []}
        for n, point in enumerate(points):
            by_key.setdefault(season(point.at), []).append(n)
        groups = list(by_key.values())
        if groups[0] and (len(groups) == 1 or len(points) - len(groups) >= 2) and groups not in seen:
            seen.append(groups)
            yield groups


def _fits(
    points: Sequence[Point],
    times: Sequence[float],
    groups: Sequence[Sequence[int]],
    prior: float,
    memory: int,
) -> Iterator[_Fit]:
    ys = [point.y for point in points]
    pairs = [pair for group in groups for pair in pairwise(group)]
    slopes = [(ys[new] - ys[old]) / max(times[new] - times[old], 1) for old, new in pairs]
    sampling = sum([points[new].variance for _, new in pairs]) / max(len(pairs), 1)
    assumed = _PRIOR_POINTS * prior * prior
    for trend in {0, median(slopes)} if len(pairs) > 1 else {0}:
        level = [[ys[n] - trend * times[n] for n in group] for group in groups]
        squares = [miss * miss for one in level for miss in _misses(one, memory)]
        usual = _without_faults(squares, prior)
        freedom = _PRIOR_POINTS + max(len(usual) - bool(trend), 0)
        # A season or a trend must do clearly better, since one of several will by chance.
        handicap = exp(6 / freedom) * (1.6 if len(groups) > 1 else 1) * (1.2 if trend else 1)
        noise = max(sum(usual) - sampling * len(usual), 0) + assumed
        yield _Fit((sum(squares) + assumed) / freedom * handicap, noise / freedom, freedom, trend)


def _misses(values: list[float], memory: int) -> list[float]:
    """Of each value, from the median of the few before it. Most of the detector's time is spent here."""
    windows = [sorted(values[n - memory if n > memory else 0 : n]) for n in range(1, len(values))]
    return [
        value - (one[len(one) // 2] + one[~(len(one) // 2)]) / 2
        for value, one in zip(values[1:], windows, strict=True)
    ]


def _without_faults(squares: list[float], prior: float) -> list[float]:
    """The few misses of an earlier fault would hide the next one."""
    if len(squares) < 10:
        return squares
    usual = max(sorted(squares)[-3], prior * prior)
    return [square for square in squares if square <= 16 * usual]
