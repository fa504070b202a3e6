"""Changes that come with a new month or week, which are too rare for a series to learn."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import pairwise

from dbt_provenance.analysis.detection.anomalies import Anomaly
from dbt_provenance.graph.graph import Graph, Place, spelling
from dbt_provenance.graph.lineage import DerivationStep
from dbt_provenance.graph.measurements import Histories, Measurement
from dbt_provenance.graph.walks import walk_up

_NAMES = {
    "month": re.compile(r"(?i)month|quarter|year|last_day|yyyy.?mm(?!.?dd)|%y.?%m(?!.?%d)"),
    "week": re.compile(r"(?i)(?<!dayof)(?<!day_of_)week(?!day|end)"),
}
"""Quarters and years, fiscal ones too, begin with a month."""
_EARLY = timedelta(hours=14)
"""A day begins this much sooner in some time zones."""
_LATE = {"month": timedelta(days=3), "week": timedelta(days=2)}
"""Until its first working day is loaded. A week begins on Sunday or Monday."""
_RERUN = timedelta(minutes=10)
_BATCH = 1.1
"""Times the largest earlier load."""


def period_behind(anomaly: Anomaly, graph: Graph, histories: Histories) -> str | None:
    """`month` or `week`, if one began, and a model's SQL goes by it or a source got a monthly batch."""
    periods = list(_begun(anomaly.before.at, anomaly.since.at))
    if not periods or anomaly.kind in ("repeats", "stale"):
        return None
    if not graph.parents(anomaly.node_id):
        is_batch = "month" in periods and _is_a_batch(anomaly, histories.get(anomaly.node_id, ()))
        is_slight = anomaly.kind in ("rows", "categories") or (
            anomaly.kind == "values" and anomaly.size < 0.5
        )
        return "month" if is_batch and is_slight and not anomaly.is_a_first else None
    # A join may find that a table of budgets or rates lacks the new month, which is a fault.
    found = list(_steps(anomaly, graph))
    if _gained_nothing(anomaly) and any(step.kind == "join" for step, _ in found):
        return None
    steps = [step for step, is_direct in found if is_direct or not anomaly.is_a_first]
    return next((one for one in periods if any(_NAMES[one].search(step.sql) for step in steps)), None)


def _begun(before: datetime, after: datetime) -> Iterator[str]:
    day = (after + _EARLY).replace(hour=0, minute=0, second=0, microsecond=0)
    starts = {"month": day.replace(day=1), "week": day - timedelta(days=day.isoweekday() % 7)}
    # Runs that are further apart see too many to be spared them.
    near = (one for one in starts if _RERUN < after - before < 3 * _LATE[one])
    return (one for one in near if before < starts[one] + _LATE[one])


def _is_a_batch(anomaly: Anomaly, history: Sequence[Measurement]) -> bool:
    """More rows than in any load before, as in a billing run, and none of them a copy."""
    before, after = anomaly.before, anomaly.since
    loads = (_loaded(*pair) for pair in pairwise(one for one in history if one.at <= before.at))
    keys = [name for name in after.columns.keys() & before.columns.keys() if _is_unique(before, name)]
    is_new = all(_is_unique(after, name) for name in keys) if keys else after.distinct_rows == after.scanned
    return is_new and _loaded(before, after) > _BATCH * max(loads, default=0)


def _loaded(before: Measurement, after: Measurement) -> int:
    return (after.rows or 0) - (before.rows or 0)


def _is_unique(measured: Measurement, name: str) -> bool:
    return measured.columns[name].distinct == measured.scanned


def _gained_nothing(anomaly: Anomaly) -> bool:
    """No row though its input did, or no value though it gained rows."""
    pair = anomaly.before, anomaly.since
    old, new = (one.columns.get(anomaly.column or "") for one in pair)
    if anomaly.kind == "nulls":
        return bool(old and new and old.values == new.values)
    return anomaly.metric == "row_ratio" and anomaly.direction < 0 and not _loaded(*pair)


def _steps(anomaly: Anomaly, graph: Graph) -> Iterator[tuple[DerivationStep, bool]]:
    """All that bear on it, and whether each is a filter or part of the column's own formula."""
    node_id = anomaly.node_id
    place = Place(node_id, spelling(anomaly.column or "", graph.columns(node_id)))
    values = {place, *walk_up(graph, [place]).arrivals}
    for above in {place, *walk_up(graph, [place], rows=True).arrivals}:
        traced = graph.traced(above) if above.column else graph.lineage.get(above.node)
        for step in traced.steps if traced else ():
            yield step, step.kind == "filter" or (step.kind == "value" and above in values)
