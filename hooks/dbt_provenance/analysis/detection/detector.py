"""Shares the allowance of false alarms among all series, and tells each change once."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from itertools import filterfalse
from math import log10

from dbt_provenance.analysis.detection.anomalies import Anomaly, Detection, Gap
from dbt_provenance.analysis.detection.categories import new_categories
from dbt_provenance.analysis.detection.columns import column_series
from dbt_provenance.analysis.detection.loads import Loads
from dbt_provenance.analysis.detection.rates import vanishing_series
from dbt_provenance.analysis.detection.ratios import peer_series
from dbt_provenance.analysis.detection.roles import is_calendar, is_identifier, is_updated
from dbt_provenance.analysis.detection.scan import Scan
from dbt_provenance.analysis.detection.series import Series
from dbt_provenance.analysis.detection.volumes import dataset_series
from dbt_provenance.graph.measurements import Histories, Measurement

_MOST_PEERS = 12


def detect(
    histories: Histories,
    *,
    false_alarms: float = 0.01,
    lookback: int = 1,
    inputs: Mapping[str, Sequence[str]] | None = None,
    has_peers: bool = False,
    is_wanted: Callable[[str, str], bool] = lambda node_id, column: True,
) -> Detection:
    """The anomalies that began in each dataset's last `lookback` measurements, the surest first.

    Of healthy datasets, `false_alarms` are expected in all. With a dataset's `inputs`, the ratio of its rows
    to theirs is judged too. With `has_peers`, so is that of each one's loads to those of the most alike.
    """
    histories = {node_id: _comparable(history) for node_id, history in histories.items()}
    gaps = [gap for node_id, history in histories.items() for gap in _gaps(node_id, history)]
    loads = {
        node_id: Loads(kept)
        for node_id, history in histories.items()
        if len(kept := [one for one in history[:-1] if not one.is_rejected] + list(history[-1:])) > 1
    }
    series: dict[str, list[tuple[Loads, Series]]] = {}
    looked_at = {}
    for node_id, its in loads.items():
        read = {parent: histories.get(parent, ()) for parent in (inputs or {}).get(node_id, ())}
        earlier = {name for one in its.history[:-1] for name in one.columns}
        looked_at[node_id] = {
            name for name in earlier & its.history[-1].columns.keys() if is_wanted(node_id, name)
        }
        series[node_id] = list(_series(its, read, sorted(looked_at[node_id])))
        peers = _nearest_in_size(node_id, loads) if has_peers else {}
        series[node_id] += [(its, one) for one in peer_series(its, peers)]

    # Each kind has an equal share, so that many columns do not blind us to the few row counts.
    tests = Counter[str]()
    for node_id, found in series.items():
        # A mean counts only if it moves so far that chance is no concern, and a peer is a second look.
        for one in (one for _, one in found if one.metric not in ("mean", "peer_ratio")):
            tests[one.kind] += min(lookback, len(loads[node_id].history) - 1)
    bars = {kind: max(log10(number * len(tests) / false_alarms), 1) for kind, number in tests.items()}

    anomalies: list[Anomaly] = []
    for node_id, its in loads.items():
        start = max(len(its.history) - lookback, 1)
        begun = [
            found
            for of, one in series[node_id]
            for found in Scan(node_id, of, one, bars[one.kind]).run(start)
        ]
        for name in filterfalse(is_calendar, looked_at[node_id]) if "categories" in bars else ():
            begun.extend(new_categories(node_id, its.history, name, start, bars["categories"]))
        anomalies.extend(one for one in _distinct(begun) if one.since.at >= its.history[start].at)
    return Detection(sorted(anomalies, key=lambda one: -one.surprise), gaps, looked_at)


def is_worth_a_look(last_two: Sequence[Measurement]) -> bool:
    """Whether anything changed, or enough time passed for something to be overdue."""
    if len(last_two) < 2:
        return False
    return not Loads(last_two[-2:]).is_rerun(1) or last_two[-1].at - last_two[-2].at > timedelta(minutes=30)


def _series(loads: Loads, inputs: Histories, names: Sequence[str]) -> Iterator[tuple[Loads, Series]]:
    yield from ((loads, one) for one in dataset_series(loads, inputs) if one.column in (None, *names))
    yield from ((loads, one) for name in names for one in column_series(loads, name))
    if loads.rewrites and loads.appends:
        # A category that stops arriving is still among the changed rows, but not among the added ones.
        added = Loads([replace(one, load=None) for one in loads.history])
        for name in (one for one in names if not is_updated(loads, one)):
            yield from ((added, one) for one in vanishing_series(added, name))


def _nearest_in_size(node_id: str, loads: Mapping[str, Loads]) -> Histories:
    sizes = {name: log10(one.history[0].rows or 1) for name, one in loads.items()}
    others = sorted(loads.keys() - {node_id}, key=lambda one: (abs(sizes[one] - sizes[node_id]), one))
    return {one: loads[one].history for one in others[:_MOST_PEERS]}


def _comparable(history: Sequence[Measurement]) -> list[Measurement]:
    """A table's newest day is not like the rest of it: its orders are still open, for one."""
    return [one if one.window == history[-1].window else replace(one, columns={}) for one in history]


def _distinct(anomalies: Sequence[Anomaly]) -> list[Anomaly]:
    """One for each change to a column: the first to show it, and of those the one that says the most."""

    def is_beyond_its_load(one: Anomaly) -> bool:
        """More rows of the table went bad than the load accounts for, so old ones did too."""
        key = one.column, one.metric, one.since.at
        same = {it.scope: it for it in anomalies if (it.column, it.metric, it.since.at) == key}
        whole, new = same.get("whole"), same.get("new")
        is_share = one.metric.endswith(("_rate", "_ratio"))
        return bool(is_share and whole and new and whole.size * whole.rows > 1.5 * new.size * new.rows)

    def is_told_better(one: Anomaly) -> bool:
        return one.metric == "peer_ratio" and sum(it.since.at == one.since.at for it in anomalies) > 1

    def order(one: Anomaly) -> tuple[object, ...]:
        telling = (
            one.metric != "row_ratio",
            one.metric in ("distinct", "mean", "written"),
            (one.scope == "whole") != is_beyond_its_load(one),
            not one.is_rewritten,
            not one.is_new_value,
        )
        return one.since.at, telling, -one.surprise

    kept: dict[tuple[str | None, str, bool], list[Anomaly]] = defaultdict(list)
    for one in sorted(filterfalse(is_told_better, anomalies), key=order):
        same = kept[None if one.kind == "stale" else one.column, one.kind, one.metric == "row_ratio"]
        if not any(_covers(other, one) for other in same):
            same.append(one)
        elif (
            one.is_new_value
            and (last := same[-1]).is_new_value
            and (last.since, last.scope) == (one.since, one.scope)
        ):
            same[-1] = replace(last, observed=last.observed + one.observed, size=last.size + one.size)
    return [one for same in kept.values() for one in same]


def _covers(first: Anomaly, later: Anomaly) -> bool:
    """The whole table follows its bad loads, sooner or later."""
    if first.since.at == later.since.at:
        return True
    follows = (first.scope, later.scope) == ("new", "whole") and first.direction == later.direction
    return follows and (first.until is None or first.until.at > later.since.at)


def _gaps(node_id: str, history: Sequence[Measurement]) -> Iterator[Gap]:
    if not history:
        yield Gap(node_id, None, "it was never measured")
        return
    last = history[-1]
    if last.gap or not last.columns:
        yield Gap(node_id, None, last.gap or "only its rows were counted")
    if len(history) == 1:
        yield Gap(node_id, None, "it was measured only once")
        return
    earlier = {name for one in history[:-1] for name in one.columns}
    for name, sketch in last.columns.items():
        if name not in earlier:
            yield Gap(node_id, name, "it was measured only once")
        elif (
            sketch.values
            and sketch.kind in ("number", "boolean")
            and sketch.zeros is None
            and not is_identifier(name)
        ):
            yield Gap(node_id, name, "it may be personal, so only its nulls and repeats were measured")
