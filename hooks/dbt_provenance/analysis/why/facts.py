"""The graph and the past of one question, with each look-up worked out once and only when it is needed."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timezone
from functools import cache, cached_property
from itertools import pairwise

from dbt_provenance.analysis.why.scope import scope_of
from dbt_provenance.graph.figures import Past, Reading
from dbt_provenance.graph.graph import Graph, Place, spelling
from dbt_provenance.graph.measurements import Measurement, Sketch
from dbt_provenance.graph.project import BUILT_KINDS
from dbt_provenance.graph.runs import Transformation
from dbt_provenance.graph.steps import Step, steps_up
from dbt_provenance.tracing.structure import Structure, Use
from dbt_provenance.tracing.trace import describe_sql

LOOKBACK = 30
"""In how many of a dataset's builds a change may have begun. An older one is the new normal."""


class Facts:
    def __init__(self, graph: Graph, past: Past, target: Place) -> None:
        self.graph = graph
        self.past = past
        self.target = target
        self.scope = scope_of(graph, target, past)
        self.now = len(past.runs) - 1
        self.turns = {run_id: turn for turn, run in enumerate(past.runs) for run_id in run.ids}
        self.builds = cache(self._builds)
        self.measured = cache(self._measured)
        self.shape = cache(self._shape)
        self.fans_out = cache(self._fans_out)
        self.row_inputs = cache(self._row_inputs)

    @cached_property
    def loading_turns(self) -> set[int]:
        """The runs that found new rows in any source of the project that gets some regularly."""
        turns = []
        for node_id, readings in self.past.readings.items():
            counted = (one for one in readings if one.rows is not None and self.is_origin(node_id))
            grown = [new.turn for old, new in pairwise(counted) if (new.rows or 0) > (old.rows or 0)]
            turns += grown if len(grown) > 1 else []
        return set(turns)

    def label(self, node_id: str, column: str | None = None) -> str:
        return self.graph.label(Place(node_id, column))

    def when(self, turn: int) -> str:
        """`the run at 03:10`, with the date unless that was today."""
        time = self.past.runs[turn].started_at
        is_today = time.date() == datetime.now(timezone.utc).date()
        return f"the run at {time:%H:%M}" if is_today else f"the run on {time:%Y-%m-%d} at {time:%H:%M}"

    def is_origin(self, node_id: str) -> bool:
        """Whether its data comes from outside dbt's models."""
        return self.graph.nodes[node_id].kind not in ("model", "snapshot") and not self.graph.parents(node_id)

    def is_live(self, node_id: str) -> bool:
        """Whether it shows a change in its inputs without being built again."""
        node = self.graph.nodes[node_id]
        return node.materialization in ("view", "ephemeral") or node.kind not in BUILT_KINDS

    def latest(self, node_id: str) -> Reading | None:
        readings = self.past.readings.get(node_id)
        return readings[-1] if readings else None

    def at(self, node_id: str, turn: int) -> Measurement | None:
        """The last measurement up to a run."""
        return next((one for at, one in reversed(self.measured(node_id).items()) if at <= turn), None)

    def column(self, node_id: str, name: str | None) -> Place:
        """A column as the graph spells it."""
        return Place(node_id, name and (spelling(name, self.graph.columns(node_id)) or name))

    def use(self, parent_id: str, child_id: str) -> Use:
        """Where the SQL cannot tell, the parent matters in every way and its count proves nothing."""
        shape, table = self.shape(child_id), self.graph.nodes[parent_id].fqn
        if not (shape and table and table in shape.uses):
            return Use(collapsed=True)
        use = shape.uses[table]
        # The SQL is a full build's. A filter that only later runs have narrows what is read, before any join.
        return use if shape.predicates.get(table) else use._replace(confined=use.confined | {"FILTER"})

    def is_optional(self, parent_id: str, child_id: str) -> bool:
        """Whether it is on the far side of a left join."""
        is_joined = len(self.graph.parents(child_id)) > 1 and self.use(parent_id, child_id).optional
        return is_joined and any(key.node == parent_id for key in self.join_keys(child_id))

    def digests(self, node_id: str, turn: int) -> Mapping[str | None, str | None]:
        """Of a model's logic at a run. Empty if that has never changed."""
        versions = reversed(self.past.logic.get(node_id, ()))
        return next((one.digests for one in versions if one.turn <= turn), {})

    def join_keys(self, node_id: str) -> list[Place]:
        return [one.parent for one in self.row_inputs(node_id) if one.subtype == "JOIN"]

    def inputs(self, node_id: str) -> list[str]:
        """The nearest datasets upstream that were counted."""
        met = list(self.graph.parents(node_id))
        for one in met:
            met += [] if self.counts(one) else [up for up in self.graph.parents(one) if up not in met]
        return [one for one in met if self.counts(one)]

    def counts(self, node_id: str) -> dict[int, int]:
        return {turn: one.rows for turn, one in self.measured(node_id).items() if one.rows is not None}

    def code(self, node_id: str) -> Transformation | None:
        """The latest whose SQL is on record."""
        codes = (self.past.code.get(one.transformation_id or "") for one in reversed(self.builds(node_id)))
        return next((code for code in codes if code and code.sql), None)

    def _row_inputs(self, node_id: str) -> list[Step]:
        return [step for step in steps_up(self.graph, Place(node_id), rows=True) if step.effect == "rows"]

    def _builds(self, node_id: str) -> list[Reading]:
        """A blocked build was measured before it was undone."""
        return [one for one in self.past.readings.get(node_id, ()) if one.status in ("success", "blocked")]

    def _measured(self, node_id: str) -> dict[int, Measurement]:
        """By turn. Of a scheduled run's several looks at a dataset, the last, with the largest load."""
        found: dict[int, Measurement] = {}
        for one in (one for one in self.past.measurements.get(node_id, ()) if one.run_id in self.turns):
            earlier = found.get(turn := self.turns[one.run_id])
            is_smaller = (
                earlier and earlier.load and one.load and (earlier.load.rows or 0) >= (one.load.rows or 0)
            )
            found[turn] = replace(one, load=earlier.load) if earlier and is_smaller else one
        return found

    def _fans_out(self, parent_id: str, child_id: str) -> bool:
        """Whether a row may find several matches in the parent, and so give the child several."""
        keys = [key for key in self.join_keys(child_id) if key.node == parent_id]
        return not self.use(parent_id, child_id).collapsed and self._repeat(parent_id, keys)

    def _repeat(self, node_id: str, keys: Sequence[Place]) -> bool:
        """As they were first measured, or else by the model's grain, or else where they are copied from."""
        first = next((one for one in self.measured(node_id).values() if one.columns), None)
        if sketches := [one for key in keys if (one := sketch_in(first, key.column))]:
            return all((one.distinct or 0) < 0.99 * one.values for one in sketches)
        shape = self.shape(node_id) if keys else None
        if not shape or shape.grain is not None:
            return bool(shape and set(shape.grain or ()) - {key.column for key in keys})
        copied = [
            one.parent for key in keys for one in steps_up(self.graph, key) if one.subtype == "IDENTITY"
        ]
        return any(
            self._repeat(parent, own) and not self.use(parent, node_id).collapsed
            if (own := [one for one in copied if one.node == parent])
            else self.fans_out(parent, node_id)
            for parent in self.graph.parents(node_id)
        )

    def _shape(self, node_id: str) -> Structure | None:
        """The SQL may be older than the parents' columns, and holds that of ephemeral parents."""
        graph, code = self.graph, self.code(node_id)
        if code is None or graph.nodes[node_id].kind == "snapshot":
            return None
        parents = {*graph.parents(node_id), *graph.declared_parents(node_id)}
        tables = {
            fqn: dict.fromkeys(graph.columns(one), "") for one in parents if (fqn := graph.nodes[one].fqn)
        }
        return describe_sql(code.sql or "", self.past.dialect or "", tables, open_tables=tables)


def sketch_in(measurement: Measurement | None, column: str | None) -> Sketch | None:
    name = spelling(column, measurement.columns) if measurement and column else None
    return measurement.columns[name] if measurement and name else None
