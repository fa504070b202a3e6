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
_MOST_ERRORS = 10
"""Standard errors that clusters may account for. A large table's days differ by more, for other reasons."""


def habits(facts: Facts, suspects: Sequence[Suspect], warehouse: Warehouse) -> dict[Finding, str]:
    """An excuse for each of the likeliest causes that has one, from up to three read-only queries each."""
    found = {}
    for finding in [one.finding for one in suspects if _may_be_a_habit(facts, one)][:_MOST_LOOKED_AT]:
        source = days_of(facts, finding.place.node, warehouse)
        with suppress(WarehouseError):
            if source and finding.kind == "stale":
                found[finding] = _days_off(source, facts.at(finding.place.node, finding.good))
            elif source and finding.anomaly:
                found[finding] = _ordinary_move(source, finding.anomaly)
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
    by_day = source.read([], only_by=[]).get((ROWS, None), {}) if 0 < len(missed) < _WEEK else {}
    weeks = range(_WEEK, max(by_day, default=0), _WEEK)
    # A day may take in the first hour of the next.
    few = median([one.rows for one in by_day.values()] or [0]) / 20
    worked = {age for age, one in by_day.items() if one.rows > few}
    is_usual = len(weeks) > 1 and not any(week - day in worked for week in weeks for day in missed)
    return f"as on those days in each of the {len(weeks)} weeks before" if is_usual else None


def _ordinary_move(source: Days, anomaly: Anomaly) -> str | None:
    by_day, before = _by_day(source, anomaly), source.age(anomaly.before)
    expected, observed = (_sums(anomaly, one) for one in (anomaly.expected, anomaly.observed))
    points = points_of(anomaly.metric, by_day | {-1: expected, -2: observed}, source.end)
    if len(usual := _usual([age for age in points if age >= 0], before)) < _LEAST_DAYS:
        return None
    misses = {age: points[age].y - median(points[one].y for one in alike) for age, alike in usual.items()}
    by_chance = _BY_CHANCE * median(abs(misses[age]) for age in misses if age > before)
    move = abs(points[-2].y - points[-1].y)

    def excess(day: Sums, others: Sequence[Sums]) -> float:
        """In the figure's total, since a load need not be a day's rows."""
        if anomaly.metric == "new_rows":
            return day.rows - median(one.rows for one in others)
        return anomaly.direction * day.rows * (day.mean - median(one.mean for one in others))

    excesses = {age: excess(by_day[age], [by_day[one] for one in alike]) for age, alike in usual.items()}
    least = _ALIKE * excess(observed, [expected])
    # The detector has judged the days on record, which may have had faults too.
    peaks = [
        age
        for age in usual
        if age > source.age(source.first) and abs(misses[age]) > by_chance and excesses[age] >= least
    ]
    # If the load's own days do not show it, it wrote those old rows itself.
    own = sum(excesses[age] for age in usual if source.age(anomaly.since) - 1 < age <= before)
    if peaks and own >= least / 2:
        return f"as it did around {source.end - (min(peaks) + 0.5) * DAY:%Y-%m-%d}"
    if anomaly.metric == "mix":
        # Rows that come in clusters, as a visit's events do, share their categories.
        errors = median(abs(misses[age]) / sqrt(points[age].variance) for age in misses if age > before)
        by_chance = max(by_chance, min(_BY_CHANCE * errors, _MOST_ERRORS) * sqrt(points[-1].variance))
    return "which is within how its days vary" if anomaly.column and move < by_chance else None


def _usual(ages: Sequence[int], before: float) -> dict[int, list[int]]:
    """For each day, the others on its day of the week that are older than the load."""
    alike = {
        age: [one for one in ages if one > before and one != age and (one - age) % _WEEK == 0] for age in ages
    }
    return {age: others for age, others in alike.items() if others}


def _by_day(source: Days, anomaly: Anomaly) -> ByDay:
    """Empty if the older rows cannot show what their loads were like."""
    figure = Measure(anomaly.metric, anomaly.column)
    if source.may_be_a_queue(figure, anomaly.column if anomaly.metric == "mix" else None):
        return {}
    names = [anomaly.column] if anomaly.column else []
    if anomaly.metric != "mix":
        return source.read(names, only_by=[]).get((figure, None), {})
    series = source.read([], only_by=names)
    values = {
        segment.values[0]: by_day
        for (_, segment), by_day in series.items()
        if segment and None not in segment.values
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
