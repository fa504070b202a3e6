"""Judges one series, point by point, and finds where each anomaly began and ended."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from math import log
from statistics import median

from dbt_provenance.analysis.detection.anomalies import Anomaly
from dbt_provenance.analysis.detection.columns import column_series
from dbt_provenance.analysis.detection.forecast import Forecast, Point, forecast, part_of_week
from dbt_provenance.analysis.detection.loads import Loads
from dbt_provenance.analysis.detection.repairs import column_excess, with_reloads, with_repairs
from dbt_provenance.analysis.detection.series import FEW_ROWS, LEAST_MOVE, Series

SETTLED = 7
"""A change that has lasted this many points is the new normal."""
SURE = 2
"""The surprise beyond the bar that makes an anomaly sure."""
_TAIL = 4
"""Past this a count's surprise is discounted, since among many tables some noisy ones look calm at first."""
_KURTOSIS = 5
"""Less one. It gives the variance of a variance, with room for long tails."""


@dataclass
class _Spell:
    """Unusual points in a row, and the verdict on the first."""

    points: list[Point]
    anomaly: Anomaly


class Scan:
    def __init__(self, node_id: str, loads: Loads, series: Series, bar: float) -> None:
        self._node_id, self._loads, self._series, self._bar = node_id, loads, series, bar
        self._history = loads.history

    def run(self, start: int) -> list[Anomaly]:
        """It begins earlier than `start`, so that a change that was told, or its repair, is not news."""
        series = self._series
        point_at = cache(series.point)
        if series.column and not self._has_moved(point_at, start):
            return []
        points = [point for turn in range(len(self._history)) if (point := point_at(turn))]
        old = sum(point.turn < start for point in points)
        if old == len(points) or (
            old == len(points) - 1 > 10 and not self._judge(points[:old], points[-1], is_open=True)
        ):
            return []
        first = max(old - SETTLED, 1)
        good, found = points[:first], []
        spell = None
        for point in points[first:]:
            if spell and len(spell.points) >= SETTLED:
                found.append(spell.anomaly)
                good, spell = spell.points, None
            anomaly = self._judge(good, point, is_open=spell is not None)
            if spell and anomaly and anomaly.direction == spell.anomaly.direction:
                spell.points.append(point)
                # A fault on top of a lasting change is news. A smaller step is the same one, still spreading.
                further = series.metric != "age" and self._judge(spell.points[:-1], point)
                least = 0 if series.is_count else spell.anomaly.size
                if further and further.direction == anomaly.direction and further.size > least:
                    found.append(spell.anomaly)
                    spell = _Spell([point], further)
                continue
            if spell:
                # Rows that have left the newest day are not seen to be repaired.
                is_unseen = bool(series.column and spell.anomaly.since.window)
                found.append(replace(spell.anomaly, until=self._history[point.turn], is_held=is_unseen))
                anomaly = self._judge(good, point)
            for steps in self._steps_towards(good, point) if not anomaly else ():
                if (whole := self._judge(good[:-steps], point)) and whole.is_sure:
                    anomaly, good = whole, good[:-steps]
                    break
            spell = _Spell([point], anomaly) if anomaly else None
            if not anomaly:
                good.append(point)
        found.extend([spell.anomaly] if spell else [])
        if series.is_rate and series.scope == "new" and sum(map(_is_a_swing, found)) > 1:
            # What comes and goes again is the series' own way, as on days with no campaign.
            found = [one for one in found if not _is_a_swing(one)]
        if found and series.column and series.scope == "new":
            return with_repairs(found, self._history, partial(column_excess, self._whole, series.is_rate))
        if series.excess:
            return with_repairs(found, self._history, series.excess)
        return with_reloads(found, self._loads) if series.is_count and series.metric != "written" else found

    def _steps_towards(self, good: Sequence[Point], point: Point) -> Iterator[int]:
        """A fault may come in steps that each pass for noise, as where each load restates the last days."""
        for steps in (1, 2) if (self._series.kind, self._series.scope) == ("values", "new") else ():
            way = [one.y for one in (*good[-steps - 1 :], point)]
            if len(good) > steps + 2 and way in (sorted(way), sorted(way, reverse=True)):
                yield steps

    def _has_moved(self, point_at: Callable[[int], Point | None], start: int) -> bool:
        """A quick look, which spares most series the rest."""
        earlier = (point for turn in range(start - 1, -1, -1) if (point := point_at(turn)))
        before = next(earlier, None)
        for turn in range(start, len(self._history)):
            if point := point_at(turn):
                is_far = before and (point.y - before.y) ** 2 > 3 * point.variance
                if before and is_far and self._series.matters(before.value, point):
                    return True
                before = point
        return False

    def _judge(self, good: Sequence[Point], point: Point, is_open: bool = False) -> Anomaly | None:
        """Less is needed to go on with an anomaly that `is_open` than to begin one."""
        series = self._series
        if series.column and not any(series.matters(one.value, point) for one in good[-3:]):
            return None
        good = [one for one in good if _is_comparable(one, point)] or good
        ahead = forecast(good, point.at, series.prior(good, point))
        ahead = ahead._replace(low=ahead.low + point.slack[0], high=ahead.high + point.slack[1])
        is_a_total = series.metric == "rows" and self._loads.appends
        if is_a_total:
            # Its growth may pause, but it does not go back to where it was a season ago.
            ahead = ahead._replace(low=max(ahead.low, min(good[-1].y, ahead.expected)))
        if series.is_count and len(good) < 2 * SETTLED:
            # Until its season and its trend are known, a rise to where it has lately been is no news,
            # nor a fall to where it last was in this part of the week, or there at this hour.
            alike = [one for one in good if part_of_week(one.at) == part_of_week(point.at) and not is_a_total]
            lows = [*alike[-1:], *[one for one in alike if abs(one.at.hour - point.at.hour) <= 1][-1:]]
            ahead = ahead._replace(
                low=min([ahead.low, *(one.y for one in lows)]),
                high=max(ahead.high, *(one.y for one in good[-SETTLED:])),
            )
        miss = ahead.miss(point.y)
        usual = median(one.value for one in good[-SETTLED:])
        expected = usual if series.is_rate and usual in (0, 1) else series.unit(ahead.expected)
        if not miss or not series.matters(expected, point):
            return None
        variance = self._variance(good, point, ahead)
        surprise = self._surprise(good, point, ahead, variance)
        if surprise < (min(self._bar, 2) if is_open else self._bar):
            return None
        margin = ahead.margin(self._bar, variance)
        if series.is_count:
            # Moves are measured against it, so it is never quite none.
            expected = max(expected, 0.1)
        else:
            # It is told as what the figure used to be, and a trend may lead past anything that it was.
            expected = min(max(expected, min(one.value for one in good)), max(one.value for one in good))
        move = abs(point.value - expected)
        return Anomaly(
            self._node_id,
            series.column,
            "stale" if series.is_count and series.scope == "new" and not point.value else series.kind,
            series.metric,
            direction=1 if miss > 0 else -1,
            expected=expected,
            observed=point.value,
            low=max(series.unit(ahead.low - margin), 0),
            high=series.unit(min(ahead.high + margin, 700)),
            size=move if series.is_rate else move / max(point.value, expected),
            scope="new" if series.column and self._history[point.turn].window else series.scope,
            rows=point.rows,
            before=self._history[point.turn - 1],
            since=self._history[point.turn],
            until=None,
            is_held=True,
            surprise=surprise,
            is_sure=surprise >= self._bar + SURE,
            bucket=series.bucket,
            inputs=series.inputs,
        )

    def _surprise(self, good: Sequence[Point], point: Point, ahead: Forecast, variance: float) -> float:
        loads, miss = self._loads, ahead.miss(point.y)
        surprise, growth = ahead.surprise(miss, variance), loads.growth(point.turn) or 0
        if self._series.is_count and surprise > _TAIL:
            return _TAIL + (surprise - _TAIL) * 0.6
        is_inferred = self._series.column and not (self._series.scope == "new" and loads.rewrites)
        if is_inferred and growth > 0 and loads.appends and loads.evidence is not None:
            # Unless it is certain that the old rows stayed, the move may be that between two samples.
            wider = variance * (1 + 2 * self._history[point.turn - 1].scanned / growth)
            if_replaced = ahead.surprise(miss, wider)
            if self._series.scope == "new" and (pair := self._whole_around(point.turn)):
                if_replaced = self._with_spread(if_replaced, pair)
            surprise = min(surprise, if_replaced + (max(loads.evidence, 0) + 3) / log(10))
            if loads.evidence < 0:
                return surprise
        return self._with_spread(surprise, [*good, point])

    def _with_spread(self, surprise: float, points: Sequence[Point]) -> float:
        """A shift in some of the rows shows less in their mean than in their variance."""
        last = points[-1]
        if last.spread is None or last.rows < FEW_ROWS or self._history[last.turn].is_rough:
            return surprise
        *earlier, now = (one._replace(y=one.spread or 0, variance=_KURTOSIS / one.rows) for one in points)
        ahead = forecast(earlier, now.at, 0.05)
        spread = ahead.surprise(max(ahead.miss(now.y), 0), now.variance + ahead.variance)
        return max(surprise, spread) + min(surprise, spread) / 2

    def _whole_around(self, turn: int) -> tuple[Point, Point] | None:
        before, after = self._whole(turn - 1), self._whole(turn)
        return (before, after) if before and after else None

    @cached_property
    def _whole(self) -> Callable[[int], Point | None]:
        """The same figure of the whole table, by turn."""
        series = self._series
        return next(
            one.point
            for one in column_series(self._loads, series.column or "")
            if (one.metric, one.bucket, one.scope) == (series.metric, series.bucket, "whole")
        )

    def _variance(self, good: Sequence[Point], point: Point, ahead: Forecast) -> float:
        """From sampling. Rows that were there before add none."""
        series = self._series
        churn = self._loads.churn(point.turn) if series.scope == "whole" and series.metric != "rows" else 1
        variance = point.variance + ahead.variance * churn
        if series.is_count:
            # By the count that was expected, which matters when few or none came.
            return min(variance, 2 * ahead.variance) if ahead.variance else variance
        is_sample = self._history[point.turn].is_rough
        if series.is_rate and point.value and not is_sample and not any(one.value for one in good):
            # What never happened before: by the chance that all of it fell among the last rows.
            seen = sum(one.rows for one in good) if series.scope == "new" else good[-1].rows
            evidence = 2 * point.value * point.rows * log(1 + seen / point.rows)
            return min(variance, ahead.miss(point.y) ** 2 / evidence)
        return variance


def _is_a_swing(anomaly: Anomaly) -> bool:
    return LEAST_MOVE < anomaly.expected < 1 - LEAST_MOVE and 0 < anomaly.observed < 1


def _is_comparable(earlier: Point, point: Point) -> bool:
    """A load that took in a missed day says little of one that did not, and a wait of 1.5 days may have."""
    return earlier.lateness < log(1.4) or log(1.8) < earlier.lateness < point.lateness + 0.15
