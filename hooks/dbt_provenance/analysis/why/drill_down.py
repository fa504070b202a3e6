"""Looks in the sources' rows for a change that the record is too coarse or too short to show.

A segment is compared with the other rows of the same day, which share its noise. That difference is
forecast from the days before, as the detector forecasts any series.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import islice
from math import exp, log, log10
from statistics import fmean, median
from typing import NamedTuple

from dbt_provenance.analysis.detection import Anomaly
from dbt_provenance.analysis.detection.anomalies import Kind
from dbt_provenance.analysis.detection.forecast import Point, forecast
from dbt_provenance.analysis.segments import Segment
from dbt_provenance.analysis.why.days import ROWS, ByDay, Days, Measure, days_of, points_of
from dbt_provenance.analysis.why.detect import RECENT, finding_of
from dbt_provenance.analysis.why.facts import Facts
from dbt_provenance.analysis.why.figures import Sums, counted
from dbt_provenance.analysis.why.findings import Finding
from dbt_provenance.analysis.why.segment import Sight, bad_rows_query
from dbt_provenance.errors import WarehouseError
from dbt_provenance.graph.measurements import Measurement
from dbt_provenance.graph.walks import walk_up
from dbt_provenance.store.warehouse import Warehouse
from dbt_provenance.warehouses import Engine

_FALSE_ALARMS = 0.002
_MOST_SOURCES = 5
_LEAST_DAYS = 7
_LEAST_ROWS = 4
_MEMORY = 14
_LEAST_SURPRISE = 3
"""For a value to join the segment of a surer one."""
_KINDS: dict[str, Kind] = {"new_rows": "rows", "null_rate": "nulls"}
_SCALES = {"new_rows": (log(1.5), 0.08), "size": (log(1.1), 0.03)}
_OF_A_RATE = 0.15, 0.02
"""The least move that is told, and the noise to expect from day to day."""


class Move(NamedTuple):
    """Of a figure, in the rows of the newest `days`."""

    figure: Measure
    segment: Segment | None
    days: int
    direction: int
    surprise: float
    new: Sums
    expected: float


def drill_down(facts: Facts, warehouse: Warehouse) -> dict[Finding, Sight]:
    """Three read-only queries for each of a few sources, first the largest that give the values."""
    inputs = list(walk_up(facts.graph, [facts.target]).arrivals)
    givers = {one.node for one in inputs}
    nodes = sorted(
        filter(facts.is_origin, facts.scope.nodes),
        key=lambda one: (one not in givers, -max(facts.counts(one).values(), default=0)),
    )
    found: dict[Finding, Sight] = {}
    for source in islice(filter(None, (days_of(facts, one, warehouse) for one in nodes)), _MOST_SOURCES):
        names = [one.column for one in inputs if one.node == source.node_id and one.column]
        with suppress(WarehouseError):
            series = source.read([*names, *facts.scope.columns.get(source.node_id, ())])
            found |= _surest(facts, source, series, warehouse.engine)
    return {one: sight for one, sight in found.items() if one.turn > facts.past.since}


def _surest(
    facts: Facts, source: Days, series: Mapping[tuple[Measure, Segment | None], ByDay], engine: Engine
) -> dict[Finding, Sight]:
    moves = {
        move: runs
        for (figure, segment), own in series.items()
        # A segment may have few of the newest rows just because it is loaded, or labelled, late.
        if figure.column or not segment
        for move in _moves(figure, segment, own, series[figure, None], source.end)
        if not source.may_be_a_queue(figure, segment.column if segment else None)
        and (runs := _on_record(source, move, series))
    }
    move = max(moves, key=lambda one: one.surprise, default=None)
    if not move or move.surprise < log10(len(series) * RECENT * _MOST_SOURCES / _FALSE_ALARMS):
        return {}
    segment, (metric, column) = _segment(move, moves), move.figure
    is_bad = counted(engine, metric, column, move.direction)
    query = bad_rows_query(engine, source.table, source.since(move.days, moves[move][0]), is_bad, segment)
    finding = finding_of(facts, _anomaly(source.node_id, move, *moves[move]), "symptom", move.segment)
    return {finding: Sight(segment, query if column or move.direction > 0 else None)}


def _moves(
    figure: Measure, segment: Segment | None, own: ByDay, whole: ByDay, at: datetime
) -> Iterator[Move]:
    """One for each number of days that all lie far from the usual, and from every day before them."""
    least, prior = _SCALES.get(figure.metric, _OF_A_RATE)
    points = inside = points_of(figure.metric, own, at)
    if segment:
        rest = points_of(figure.metric, {age: whole[age].without(one) for age, one in own.items()}, at)
        points = {
            age: one._replace(y=one.y - rest[age].y, variance=one.variance + rest[age].variance)
            for age, one in inside.items()
            if age in rest
        }
    for days in range(1, RECENT + 1):
        good = [one.y for age, one in points.items() if age >= days]
        if len(good) < _LEAST_DAYS or days - 1 not in points:
            return
        usual = median(good)
        sign = 1 if points[0].y > usual else -1
        nearest = min(sign * (points[age].y - usual) for age in range(days))
        new = Sums.of(own[age] for age in range(days))
        if (
            nearest < least
            or max(sign * (one - usual) for one in good) > 0.75 * nearest
            or new.rows < _LEAST_ROWS
        ):
            continue
        (miss, surprise), (own_miss, _) = (_judge(one, days, prior) for one in (points, inside))
        expected = Sums.of(own.values()).without(new).mean if figure.column else new.rows / exp(miss)
        # Of two segments that drew apart, the one that moved.
        if surprise >= _LEAST_SURPRISE and sign * own_miss >= sign * miss / 2 > 0:
            yield Move(figure, segment, days, sign, surprise, new, expected)


def _judge(points: dict[int, Point], days: int, prior: float) -> tuple[float, float]:
    """The mean miss of the newest days, and its surprise."""
    good = [one for age, one in points.items() if age >= days]
    aheads = {points[age]: forecast(good, points[age].at, prior, _MEMORY) for age in range(days)}
    miss, newest = fmean(ahead.miss(one.y) for one, ahead in aheads.items()), aheads[points[0]]
    return miss, newest.surprise(miss, fmean(one.variance for one in aheads) / days + newest.variance)


def _on_record(
    source: Days, move: Move, series: Mapping[tuple[Measure, Segment | None], ByDay]
) -> tuple[Measurement, Measurement] | None:
    """The runs around it, if the table as a whole changed by most of it."""
    whole, days = series[move.figure, None], range(move.days)
    rows = sum(series[ROWS, None][age].rows for age in days) if move.figure.column else None
    if not (runs := source.runs_around(move.days, rows)):
        return None
    new = Sums.of(whole[age] for age in days)
    apparent = source.apparent(move.figure, runs[0], new, Sums.of(whole.values()).without(new).mean)
    excess = move.new.total - move.expected * (move.new.rows if move.figure.column else 1)
    is_real = apparent is not None and move.direction * excess > max(2 * move.direction * apparent, 0)
    return runs if is_real else None


def _segment(surest: Move, moves: Iterable[Move]) -> Segment | None:
    """With the other values of its column that moved alike."""
    values = [
        one.segment.values[0]
        for one in moves
        if one.segment and surest.segment and one.segment.column == surest.segment.column
        if (one.figure, one.days, one.direction) == (surest.figure, surest.days, surest.direction)
    ]
    return surest.segment and replace(surest.segment, values=tuple(sorted(values, key=str)))


def _anomaly(node_id: str, move: Move, before: Measurement, since: Measurement) -> Anomaly:
    metric, column = move.figure
    figures = move.expected, move.new.mean if column else move.new.rows
    expected, observed = (exp(one) if metric == "size" else one for one in figures)
    return Anomaly(
        node_id, column, _KINDS.get(metric, "values"), metric, move.direction, expected, observed, expected,
        expected, 0, "new", round(move.new.rows), before, replace(since, load=None), None, True,
        move.surprise, False,
    )  # fmt: skip
