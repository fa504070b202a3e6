"""Whether a source's earlier days moved as its load did. Its rows reach further back than a young record."""

from collections.abc import Sequence
from contextlib import suppress
from math import log, sqrt
from statistics import NormalDist, median

from dbt_provenance.analysis.detection import Anomaly
from dbt_provenance.analysis.why.days import DAY, ROWS, ByDay, Days, Measure, days_of, points_of
from dbt_provenance.analysis.why.facts import Facts
from dbt_provenance.analysis.why.figures import Sums
from dbt_provenance.analysis.why.findings import Finding
from dbt_provenance.analysis.why.rank import Suspect
from dbt_provenance.errors import WarehouseError
from dbt_provenance.graph.measurements import Measurement, bucket_of
from dbt_provenance.store.warehouse import Warehouse

_MOST_LOOKED_AT = 3
_METRICS = ("new_rows", "mix", "size", "null_rate", "zero_rate", "false_rate", "negative_rate")
_WEEK = 7
_LEAST_DAYS = 2 * _WEEK
_ALIKE = 0.75
"""A day that moved by this much of the load's move is a precedent."""
_BY_CHANCE = 3.5 / NormalDist().inv_cdf(0.75)
"""Standard deviations, in units of the median miss."""


def habits(facts: Facts, suspects: Sequence[Suspect], warehouse: Warehouse) -> dict[Finding, str]:
    """An excuse for each of the likeliest causes that has one, from three read-only queries each."""
    found = {}
    for finding in [one.finding for one in suspects if _may_be_a_habit(facts, one)][:_MOST_LOOKED_AT]:
        source = days_of(facts, finding.place.node, warehouse)
        with suppress(WarehouseError):
            if source and finding.kind == "stale":
                found[finding] = _days_off(source, facts.at(finding.place.node, finding.good))
            elif source and finding.anomaly:
                found[finding] = _precedent(source, finding.anomaly)
    return {finding: excuse for finding, excuse in found.items() if excuse}


def _may_be_a_habit(facts: Facts, suspect: Suspect) -> bool:
    """Not what the table never had, nor a short load, which is as bad after a holiday's."""
    finding, anomaly = suspect.finding, suspect.finding.anomaly
    is_checked = finding.check or any(link.symptom.check for link in suspect.links)
    if is_checked or not facts.is_origin(finding.place.node):
        return False
    if finding.kind == "stale" or not anomaly:
        return finding.kind == "stale" and finding.until is None
    is_short = anomaly.metric == "new_rows" and anomaly.direction < 0
    return anomaly.scope == "new" and anomaly.metric in _METRICS and not anomaly.is_a_first and not is_short


def _days_off(source: Days, last_load: Measurement | None) -> str | None:
    """The days that the newest row should have been followed by, in each of the weeks before."""
    missed = range(1, round(source.age(last_load)) + 1) if last_load else ()
    by_day = source.read([]).get((ROWS, None), {}) if 0 < len(missed) < _WEEK else {}
    weeks = range(_WEEK, max(by_day, default=0), _WEEK)
    # A day may take in the first hour of the next.
    worked = {age for age, one in by_day.items() if one.rows > median(it.rows for it in by_day.values()) / 5}
    is_usual = len(weeks) > 1 and not any(week - day in worked for week in weeks for day in missed)
    return f"as on those days in each of the {len(weeks)} weeks before" if is_usual else None


def _precedent(source: Days, anomaly: Anomaly) -> str | None:
    """Moves are in standard errors, since a load need not be a day's rows."""
    earlier = {age: one for age, one in _by_day(source, anomaly).items() if age > source.age(anomaly.before)}
    if len(earlier) < _LEAST_DAYS:
        return None
    load = {-1: _sums(anomaly, anomaly.expected), -2: _sums(anomaly, anomaly.observed)}
    points = points_of(anomaly.metric, earlier | load, source.end)
    expected, observed = points.pop(-1), points.pop(-2)
    move = abs(observed.y - expected.y) / sqrt(expected.variance or 1)
    misses = {}
    for age, point in points.items():
        if weeks := [points[one].y for one in points if one != age and one % _WEEK == age % _WEEK]:
            misses[age] = anomaly.direction * (point.y - median(weeks)) / sqrt(point.variance or 1)
    # What the record has seen, the detector has judged, and it may have been a fault too.
    unseen = {age: miss for age, miss in misses.items() if age > source.age(source.first)}
    if unseen and max(unseen.values()) >= _ALIKE * move:
        return f"as it did around {source.end - (max(unseen, key=unseen.__getitem__) + 0.5) * DAY:%Y-%m-%d}"
    # Rows that come in clusters vary more than their number suggests.
    if anomaly.column and move < _BY_CHANCE * median(map(abs, misses.values())):
        return "which is within how its days vary"
    return None


def _by_day(source: Days, anomaly: Anomaly) -> ByDay:
    """Empty if the older rows cannot show what their loads were like."""
    figure = Measure(anomaly.metric, anomaly.column)
    if source.may_be_a_queue(figure, anomaly.column if anomaly.metric == "mix" else None):
        return {}
    series = source.read([anomaly.column] if anomaly.column else [])
    if anomaly.metric != "mix":
        return series.get((figure, None), {})
    values = {
        segment.values[0]: by_day
        for (one, segment), by_day in series.items()
        if one == ROWS and segment and segment.column == anomaly.column and None not in segment.values
    }
    inside = [by_day for value, by_day in values.items() if bucket_of(value) == anomaly.bucket]
    return {
        age: Sums(*(sum(one[age].rows for one in part if age in one) for part in (values.values(), inside)))
        for age in (series[ROWS, None] if inside else ())
    }


def _sums(anomaly: Anomaly, figure: float) -> Sums:
    if anomaly.metric == "new_rows":
        return Sums(figure)
    return Sums(anomaly.rows, anomaly.rows * (log(figure) if anomaly.metric == "size" else figure))
