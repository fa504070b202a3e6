"""Changes that the figures alone cannot tell from faults, and the graph can."""

from math import log

from dbt_provenance.analysis.detection.anomalies import Anomaly
from dbt_provenance.analysis.detection.loads import Loads
from dbt_provenance.analysis.detection.ratios import rows_read
from dbt_provenance.analysis.detection.roles import is_updated
from dbt_provenance.graph.graph import Graph, Place, spelling
from dbt_provenance.graph.measurements import Histories
from dbt_provenance.graph.walks import walk_up

_SLACK = 2
"""The typical total may grow this many times as fast as the rows, and its usual value lag a run behind."""


def is_by_design(anomaly: Anomaly, graph: Graph, histories: Histories) -> bool:
    """A snapshot repeats a key with each version of its row, and totals grow with the rows behind them."""
    if anomaly.kind == "repeats" and graph.nodes[anomaly.node_id].kind == "snapshot":
        return (anomaly.column or "").lower() != "dbt_scd_id"
    return _follows_growth(anomaly, graph, histories) or _follows_updates(anomaly, graph, histories)


def _follows_updates(anomaly: Anomaly, graph: Graph, histories: Histories) -> bool:
    """Whether it is no more than rows passing through a status upstream can bring about."""
    is_a_first = anomaly.expected == (1 if anomaly.metric == "row_ratio" else 0) or anomaly.kind == "repeats"
    if is_a_first or anomaly.scope != "new" or anomaly.kind == "stale" or not graph.parents(anomaly.node_id):
        return False
    if anomaly.metric in ("size", "mean") or (anomaly.column is None and anomaly.size > 0.9):
        return False
    for place in walk_up(graph, [_place(anomaly, graph)], rows=True).arrivals:
        history = histories.get(place.node, ()) if not graph.parents(place.node) else ()
        name = spelling(place.column, history[-1].columns) if history and place.column else None
        if name and is_updated(Loads(history), name, len(history) - 1):
            return True
    return False


def _place(anomaly: Anomaly, graph: Graph) -> Place:
    node_id, column = anomaly.node_id, anomaly.column
    return Place(node_id, spelling(column or "", graph.columns(node_id)) or column)


def _follows_growth(anomaly: Anomaly, graph: Graph, histories: Histories) -> bool:
    """Whether a column of sums or counts rose no faster than the rows of some dataset upstream."""
    node_id = anomaly.node_id
    if anomaly.metric not in ("size", "mean") or anomaly.direction < 0 or not graph.parents(node_id):
        return False
    place = _place(anomaly, graph)
    above = walk_up(graph, [place])
    # `count(*)` has no inputs, so its lineage ends in a model.
    ends = {place, *above.arrivals} - {step.child for step in above.steps}
    is_total = any(graph.parents(one.node) for one in ends) or any(
        step.subtype == "AGGREGATION" or step.effect == "unresolved" for step in above.steps
    )
    rise = log(anomaly.observed / anomaly.expected)
    for parent in walk_up(graph, [Place(node_id)]).by_node if is_total else ():
        before, after = (rows_read(histories.get(parent, ()), one) for one in (anomaly.before, anomaly.since))
        if before is not None and after and rise <= _SLACK * log(after / max(before, 1)):
            return True
    return False
