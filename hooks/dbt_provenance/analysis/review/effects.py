"""Each change's impact, by column."""

from dataclasses import replace

from dbt_provenance.analysis.review.changes import Affected, Change
from dbt_provenance.analysis.review.sides import Sides
from dbt_provenance.graph.walks import Arrival, walk_down


def with_impact(sides: Sides, change: Change) -> Change:
    """What is gone is followed through the earlier graph, as far as its readers still exist."""
    is_gone = change.kind in ("removed", "renamed") or change.place.node not in sides.after.nodes
    side = sides.before if is_gone else sides.after
    walk = walk_down(side.graph, [change.place], steps=side.steps_down)
    reached = {
        node_id: _affected(node_id, arrivals, is_certain=change.kind != "unverified")
        for node_id, arrivals in walk.by_node.items()
        if node_id in sides.after.nodes
    }
    for node_id in change.may_break:
        reached.setdefault(node_id, Affected(node_id, certain=False))
    for node_id in change.breaks:
        reached[node_id] = reached.get(node_id, Affected(node_id))._replace(certain=True)
    reached.pop(change.place.node, None)
    return replace(
        change, impact=tuple(reached[node_id] for node_id in sides.after.graph.in_build_order(reached))
    )


def _affected(node_id: str, arrivals: list[Arrival], *, is_certain: bool) -> Affected:
    columns = tuple(one.place.column for one in arrivals if one.place.column is not None)
    rows = any(
        one.place.column is None and one.certain and one.step and one.step.effect != "named"
        for one in arrivals
    )
    return Affected(node_id, columns, rows, is_certain and any(one.certain for one in arrivals))
