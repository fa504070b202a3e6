"""Changes that the figures alone cannot tell from faults, and the graph can."""

from collections.abc import Iterator
from math import log

from dbt_provenance.analysis.detection.anomalies import Anomaly
from dbt_provenance.analysis.detection.loads import Loads
from dbt_provenance.analysis.detection.ratios import rows_read
from dbt_provenance.analysis.detection.roles import is_updated, largest_load
from dbt_provenance.analysis.detection.series import FEW_ROWS
from dbt_provenance.analysis.volatile import volatile_use
from dbt_provenance.graph.graph import Graph, Place, spelling
from dbt_provenance.graph.measurements import Histories
from dbt_provenance.graph.walks import walk_up

_SLACK = 2
"""The typical total may grow this many times as fast as the rows, and its usual value lag a run behind."""


def is_by_design(anomaly: Anomaly, graph: Graph, histories: Histories) -> bool:
    """A snapshot gains a row for each version of a key, and totals grow with the rows behind them."""
    is_gain = (anomaly.metric, anomaly.scope, anomaly.direction) == ("row_ratio", "whole", 1)
    if (anomaly.kind == "repeats" or is_gain) and graph.nodes[anomaly.node_id].kind == "snapshot":
        return (anomaly.column or "").lower() != "dbt_scd_id"
    if not graph.parents(anomaly.node_id):
        return False
    return _follows_growth(anomaly, graph, histories) or _follows_updates(anomaly, graph, histories)


def _follows_updates(anomaly: Anomaly, graph: Graph, histories: Histories) -> bool:
    """A model's "new rows" are the difference of two builds, so they take in each change to its old rows."""
    is_ratio, node = anomaly.metric == "row_ratio", graph.nodes[anomaly.node_id]
    is_a_first = anomaly.kind == "repeats" or (
        anomaly.expected == (1 if is_ratio else 0) and node.kind != "snapshot"
    )
    if is_a_first or anomaly.kind == "stale":
        return False
    if anomaly.scope == "whole":
        return is_ratio and any(
            is_updated(loads, name)
            and anomaly.size * loads.history[-1].scanned <= largest_load(loads, len(loads.history) - 1)
            for loads, name in _source_columns(anomaly, graph, histories)
        )
    if anomaly.before.at == histories[node.id][0].at:
        # Nothing but the whole table is known to compare with.
        return True
    if anomaly.column is None and anomaly.size > 0.9:
        return False
    if anomaly.column and volatile_use(graph, _place(anomaly, graph)):
        return True
    return any(
        (loads.rewrites and node.materialization != "incremental")
        or (anomaly.metric not in ("size", "mean") and is_updated(loads, name))
        for loads, name in _source_columns(anomaly, graph, histories)
    )


def _source_columns(anomaly: Anomaly, graph: Graph, histories: Histories) -> Iterator[tuple[Loads, str]]:
    for place in walk_up(graph, [_place(anomaly, graph)], rows=True).arrivals:
        history = histories.get(place.node, ()) if not graph.parents(place.node) else ()
        if history and place.column and (name := spelling(place.column, history[-1].columns)):
            yield Loads(history), name


def _place(anomaly: Anomaly, graph: Graph) -> Place:
    node_id, column = anomaly.node_id, anomaly.column
    return Place(node_id, spelling(column or "", graph.columns(node_id)) or column)


def _follows_growth(anomaly: Anomaly, graph: Graph, histories: Histories) -> bool:
    """Whether a column of sums or counts rose no faster than the rows of some dataset upstream."""
    node_id = anomaly.node_id
    if anomaly.metric not in ("size", "mean"):
        return False
    place = _place(anomaly, graph)
    above = walk_up(graph, [place])
    # `count(*)` has no inputs, so its lineage ends in a model.
    ends = {place, *above.arrivals} - {step.child for step in above.steps}
    is_total = any(graph.parents(one.node) for one in ends) or any(
        step.subtype == "AGGREGATION" or step.effect == "unresolved" for step in above.steps
    )
    if anomaly.direction < 0:
        # A row for a period that has just begun has a small total.
        return is_total and anomaly.rows < FEW_ROWS and anomaly.since.scanned > anomaly.before.scanned
    rise = log(anomaly.observed / anomaly.expected)
    for parent in walk_up(graph, [Place(node_id)]).by_node if is_total else ():
        before, after = (rows_read(histories.get(parent, ()), one) for one in (anomaly.before, anomaly.since))
        if before is not None and after and rise <= _SLACK * log(after / max(before, 1)):
            return True
    return False
