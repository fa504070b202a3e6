"""Follows each anomaly of a run upstream, so that a change is told once, where it began."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from dbt_provenance.analysis.detection import Anomaly, detect, is_by_design, period_behind
from dbt_provenance.analysis.drift.notices import Notice
from dbt_provenance.graph.graph import Graph, Place
from dbt_provenance.graph.measurements import Histories
from dbt_provenance.graph.steps import steps_up
from dbt_provenance.iterables import reachable
from dbt_provenance.words import figure, listed

_LENIENT = 0.5
"""The false alarms to allow upstream of a sure anomaly, where a cause is likely."""
_LOOKBACK = 3
_MOST_TOLD = 3


class Traced(NamedTuple):
    anomaly: Anomaly
    origin: str
    """The node where it began: its own, one with an anomaly upstream, or a view that was edited."""


class Origins:
    """`edits` holds the columns whose SQL the run changed. A place with no column is a node's rows."""

    def __init__(
        self,
        graph: Graph,
        histories: Histories,
        inputs: Mapping[str, Sequence[str]],
        edits: Collection[Place],
    ) -> None:
        self._graph, self._histories, self._inputs, self._edits = graph, histories, inputs, edits

    def trace(self, anomalies: Sequence[Anomaly]) -> list[Traced]:
        """With the anomalies upstream that they lead to. What began by design is left out."""
        above = {place.node for one in anomalies for place in self._upstream(one)} & self._histories.keys()
        histories = {node_id: self._histories[node_id] for node_id in above}
        likely = detect(histories, false_alarms=_LENIENT, lookback=_LOOKBACK, inputs=self._inputs).anomalies
        known = {(one.node_id, one.column, one.kind) for one in anomalies}
        causes = [*anomalies, *(one for one in likely if (one.node_id, one.column, one.kind) not in known)]
        traced: dict[int, Traced] = {}
        for anomaly in anomalies:
            root, met = anomaly, {anomaly.node_id}
            while (cause := self._cause(root, causes)) and cause.node_id not in met:
                root = cause
                met.add(root.node_id)
            is_periodic = period_behind(root, self._graph, self._histories) and not self._edited(root)
            if not is_periodic and not is_by_design(root, self._graph, self._histories):
                origin = self._edited_view(root) or root.node_id
                traced |= {id(one): Traced(one, origin) for one in (root, anomaly)}
        return list(traced.values())

    def notices(self, traced: Sequence[Traced]) -> list[Notice]:
        nodes, notices = self._graph.nodes, []
        for origin in dict.fromkeys(one.origin for one in traced):
            all_of_it = [one.anomaly for one in traced if one.origin == origin]
            # An edited view has no figures, so the first table below it speaks for it.
            below = {one.node_id for one in all_of_it}
            first = (
                origin if origin in below else min(below, key=lambda one: (len(self._ancestors(one)), one))
            )
            own = sorted((one for one in all_of_it if one.node_id == first), key=_telling_order)
            # Rows that are lost, gained or copied move the columns' figures with them.
            of_rows = [one for one in own if one.column is None and one.metric != "written"]
            own = of_rows + [one for one in own if one.kind == "repeats" and one.column][:1] or own
            text = ", and ".join(map(self._text, own[:_MOST_TOLD]))
            text = text if first == origin else f"its SQL changed, and in {nodes[first].name} {text}"
            followers = [
                nodes[one].name for one in dict.fromkeys(one.node_id for one in all_of_it) if one != first
            ]
            has_new_sql = any(place.node == origin for place in self._edits)
            size = max(one.size for one in own)
            notices.append(
                Notice(origin, nodes[origin].name, text, size, sorted(followers), has_new_sql=has_new_sql)
            )
        return notices

    def _cause(self, effect: Anomaly, causes: Sequence[Anomaly]) -> Anomaly | None:
        """It is new to the effect, and in a column that it reads or in an upstream dataset's rows."""
        places = {(place.node, (place.column or "").casefold()) for place in self._upstream(effect)}
        nodes = {node_id for node_id, _ in places} - {effect.node_id}
        found = [
            one
            for one in causes
            if one.node_id in nodes
            and (one.kind in ("rows", "stale") or (one.node_id, (one.column or "").casefold()) in places)
            and one.since.at > effect.before.at
            and one.since.run_id != effect.before.run_id
        ]
        return max(found, key=lambda one: (one.kind == effect.kind, one.surprise), default=None)

    def _edited_view(self, anomaly: Anomaly) -> str | None:
        """The one that is furthest upstream, unless the dataset's own SQL changed."""
        edited = self._edited(anomaly)
        views = [one for one in edited if self._graph.nodes[one].materialization == "view"]
        if anomaly.node_id in edited:
            return None
        return min(views, key=lambda one: (len(self._ancestors(one)), one), default=None)

    def _edited(self, anomaly: Anomaly) -> set[str]:
        places = [*self._upstream(anomaly), Place(anomaly.node_id, anomaly.column)]
        return {place.node for place in places if place in self._edits or Place(place.node) in self._edits}

    def _upstream(self, anomaly: Anomaly) -> set[Place]:
        """Its direct and indirect inputs. Where lineage ends, those of the same name."""
        graph = self._graph
        pending = [Place(anomaly.node_id, anomaly.column), Place(anomaly.node_id)]
        met = set(pending)
        while pending:
            here = pending.pop()
            for step in steps_up(graph, here, rows=True) if here.node in graph.nodes else ():
                parent = Place(step.parent.node, here.column) if step.effect == "unresolved" else step.parent
                if parent not in met:
                    met.add(parent)
                    pending.append(parent)
        return {place for place in met if place.node != anomaly.node_id}

    def _ancestors(self, node_id: str) -> set[str]:
        return set(reachable(self._graph.parents(node_id), self._graph.parents))

    def _text(self, anomaly: Anomaly) -> str:
        if anomaly.metric != "row_ratio":
            return anomaly.text
        inputs = listed([self._graph.nodes[one].name for one in anomaly.inputs])
        kept = round(anomaly.observed * anomaly.rows)
        return f"{anomaly.text} ({figure(kept)} of {figure(anomaly.rows)} in {inputs})"


def _telling_order(anomaly: Anomaly) -> tuple[object, ...]:
    return anomaly.column is not None, anomaly.metric == "row_ratio", anomaly.key_order, -anomaly.surprise
