"""Tries edits on today's inputs, with the SQL from before them and from after."""

from collections.abc import Sequence
from functools import cache
from math import inf
from typing import NamedTuple

from dbt_provenance import words
from dbt_provenance.analysis import segments
from dbt_provenance.analysis.detection.roles import is_identifier
from dbt_provenance.analysis.rows.constructs import UntraceableError
from dbt_provenance.analysis.rows.reading import quoted_name, read
from dbt_provenance.analysis.rows.versions import ModelVersions, compared_rows
from dbt_provenance.analysis.segments import Segment
from dbt_provenance.analysis.why.facts import Facts
from dbt_provenance.analysis.why.findings import Finding
from dbt_provenance.analysis.why.new_rows import MOST_ROWS
from dbt_provenance.analysis.why.propagate import keeps_old_rows
from dbt_provenance.analysis.why.rank import Suspect
from dbt_provenance.analysis.why.scope import with_upstream
from dbt_provenance.analysis.why.segment import Sight
from dbt_provenance.errors import WarehouseError
from dbt_provenance.graph.graph import Place
from dbt_provenance.graph.project import AUDIT_COLUMNS, Schema
from dbt_provenance.graph.walks import walk_down
from dbt_provenance.iterables import reachable
from dbt_provenance.store.warehouse import Warehouse
from dbt_provenance.warehouses.data_types import NUMBERS, kind_of

_MOST_EDITS = 5
_MOST_MODELS = 12
_BY_ROUNDING = 1e-4
"""The share of rows whose floats may differ though they are worked out alike."""
_GONE = "greatest(provenance_old - provenance_new, 0)"
_CAME = "greatest(provenance_new - provenance_old, 0)"
_TOTALS = f"""
    select sum(provenance_old) as was, sum({_GONE}) as gone, sum({_CAME}) as came,
      sum(provenance_old_total) as old_total, sum(provenance_new_total) as new_total
    from :compared as compared
"""


def try_edits(
    facts: Facts, suspects: Sequence[Suspect], findings: Sequence[Finding], warehouse: Warehouse
) -> dict[Finding, Sight]:
    """A run's edits are first undone together, since one may make up for another."""

    @cache
    def undone(end: str, *edits: Finding) -> Sight | None:
        try:
            return _Trial(facts, edits, end, warehouse).sight()
        except (UntraceableError, WarehouseError):
            return None

    sights: dict[Finding, Sight] = {}
    target = facts.target.node
    tried = [one.finding for one in suspects if one.finding.versions and not any(it.stops for it in suspects)]
    for edit in tried[:_MOST_EDITS]:
        together = [one for one in findings if one.versions and one.turn == edit.turn]
        if (joint := undone(target, *together)) and joint.is_refuted:
            sights |= dict.fromkeys(together, joint)
        elif near := undone(edit.place.node, edit):
            same = [one for one in together if one.diff == edit.diff]
            far = undone(target, *same) if near.effect else None
            is_proven = bool(far.effect) if far else same == together
            sights[edit] = near._replace(effect=(far and far.effect) or near.effect, is_proven=is_proven)
            # Two edits that do the same each seem harmless, so the others must do without this one.
            others = [one for one in together if one not in same]
            if far and far.is_refuted and others and (rest := undone(target, *others)) and rest.effect:
                sights[edit] = far
    return sights


class _Totals(NamedTuple):
    was: float
    gone: float
    came: float
    old_total: float
    new_total: float


class _Trial:
    """Some edits, and the models from there down to `end`."""

    def __init__(self, facts: Facts, edits: Sequence[Finding], end: str, warehouse: Warehouse) -> None:
        graph, edited = facts.graph, {one.place.node: one.versions for one in edits}
        self._facts, self._end, self._warehouse, self._turn = facts, end, warehouse, edits[0].turn
        reached = {*edited, *walk_down(graph, map(Place, edited)).by_node}
        self._way = [
            one for one in with_upstream(graph, end) if one in reached and not graph.nodes[one].is_ephemeral
        ]
        self._models = {
            quoted_name(warehouse, graph.nodes[one]) or one: ModelVersions(
                edited.get(one) or list(filter(None, [facts.code(one)])) * 2, graph.steps_of(one)
            )
            for one in self._way
        }
        types = graph.schemas.get(end, {})
        self._schema = {name: types[name] for name in types if name.lower() not in AUDIT_COLUMNS}
        self._columns = {
            name: types.get(name, "") for name in facts.scope.columns.get(end) or list(types)[:1]
        }

    def sight(self) -> Sight | None:
        """None if they cannot be run again, or that proves nothing."""
        facts, end = self._facts, self._end
        if not all(one.code for one in self._models.values()) or not _can_be_run(facts, self._way):
            return None
        asked = facts.target.column if end == facts.target.node else None
        is_number = kind_of(self._schema.get(asked or "", ""), self._warehouse.engine) in NUMBERS
        is_amount = asked and is_number and not is_identifier(asked)
        was, gone, came, old, new = self._totals(self._columns, asked if is_amount else None)
        change = round(new / old - 1, 6) if old > 0 else 0
        if not gone and not came:
            return Sight(is_refuted=True) if was and self._changes_nothing_else() else None
        if gone == came <= was * _BY_ROUNDING and not change:
            return None
        counts = {"changes": min(gone, came), "drops": gone - came, "adds": came - gone}
        done = [f"{verb} {words.count(int(rows), 'row')}" for verb, rows in counts.items() if rows > 0]
        when = (
            "in a full refresh"
            if any(keeps_old_rows(facts, one) for one in self._way)
            else "on today's inputs"
        )
        text = (
            f"{when} that {words.listed(done)} {'of' if gone else 'to'} the {was:,.0f} in {facts.label(end)}"
        )
        if change:
            text += (
                f", and {'raises' if change > 0 else 'lowers'} its {asked} by {words.percent(abs(change))}"
            )
        return Sight(self._segment(bool(came)) if self._way == [end] else None, effect=text)

    def _changes_nothing_else(self) -> bool:
        """The same values may stand in other rows, and an incremental on the way may take other rows."""
        if any(keeps_old_rows(self._facts, one) for one in self._way[:-1]):
            return False
        before = self._facts.digests(self._end, self._turn - 1)
        whole = self._totals(
            {name: one for name, one in self._schema.items() if name in before or not before}
        )
        return not whole.gone and not whole.came

    def _segment(self, of_new_rows: bool) -> Segment | None:
        """Only today's logic is known to give a column no personal values."""
        before, after, today = (
            self._facts.digests(self._end, one) for one in (self._turn - 1, self._turn, self._facts.now)
        )
        shown = after if of_new_rows else before
        named = {
            name: data_type
            for name, data_type in segments.candidate_columns(self._facts.graph, self._end).items()
            if name in before and shown.get(name) == today.get(name)
        }
        engine = self._warehouse.engine
        measures = map(engine.tree, (_CAME, "provenance_new") if of_new_rows else (_GONE, "provenance_old"))
        rows = compared_rows(engine, self._models, self._columns, named)
        tallies = segments.tally(self._warehouse, rows, list(measures), named)
        if not (segment := segments.best_of_counts(tallies)):
            return None
        sizes = {value: rows for value, (_, rows) in tallies[segment.column].items()}
        is_nearly_all = sum(sizes[one] for one in segment.values) > 0.95 * sum(sizes.values())
        # Of a column that the model works out, many values say no more than the edit does.
        return segment if len(segment.values) <= 2 and not is_nearly_all else None

    def _totals(self, columns: Schema, summed: str | None = None) -> _Totals:
        engine = self._warehouse.engine
        rows = compared_rows(engine, self._models, columns, summed=summed)
        [row] = read(self._warehouse, engine.tree(_TOTALS, compared=rows))
        return _Totals(*(float(one or 0) for one in row.values()))


def _can_be_run(facts: Facts, way: Sequence[str]) -> bool:
    """Each has one query, but for an incremental filter, and all read and give few enough rows."""
    graph = facts.graph
    for node_id in way:
        lineage = graph.lineage.get(node_id)
        if not lineage or lineage.unknown_functions or graph.nodes[node_id].kind != "model":
            return False
        if any(one.phase and (one.kind != "filter" or "hook" in one.phase) for one in lineage.all_steps()):
            return False
    used = reachable(way, lambda one: graph.parents(one) if one in way or not facts.counts(one) else ())
    # A view is as large as what it reads, and a source that was not counted may be any size.
    sizes = (max(facts.counts(one).values(), default=0 if graph.parents(one) else inf) for one in used)
    return len(way) <= _MOST_MODELS and sum(sizes) <= MOST_ROWS
