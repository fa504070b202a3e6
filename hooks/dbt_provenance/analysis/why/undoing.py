"""Tries edits on today's inputs, with the SQL from before them and from after."""

import re
from collections.abc import Mapping, Sequence
from functools import cache, partial
from math import inf

from sqlglot import exp

from dbt_provenance import words
from dbt_provenance.analysis import segments
from dbt_provenance.analysis.detection.roles import is_identifier
from dbt_provenance.analysis.rows.constructs import UntraceableError
from dbt_provenance.analysis.rows.reading import quoted_name, read
from dbt_provenance.analysis.rows.versions import compared_rows
from dbt_provenance.analysis.why.facts import Facts
from dbt_provenance.analysis.why.findings import Finding
from dbt_provenance.analysis.why.new_rows import MOST_ROWS
from dbt_provenance.analysis.why.propagate import keeps_old_rows
from dbt_provenance.analysis.why.rank import Suspect
from dbt_provenance.analysis.why.scope import with_upstream
from dbt_provenance.analysis.why.segment import Sight
from dbt_provenance.errors import WarehouseError
from dbt_provenance.graph.graph import Place
from dbt_provenance.graph.project import AUDIT_COLUMNS
from dbt_provenance.graph.walks import walk_down
from dbt_provenance.iterables import reachable
from dbt_provenance.store.warehouse import Warehouse

_MOST_EDITS = 5
_MOST_MODELS = 12
_BY_ROUNDING = 1e-4
"""The share of rows whose floats may differ though they are worked out alike."""
_NUMBER = re.compile(
    r"(?i)^(u?(tiny|small|big|huge)?int(eger)?\d*|long|num|dec|float|double|real)(?!erval)[^[]*$"
)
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
            return _undone(facts, edits, end, warehouse)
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


def _undone(facts: Facts, edits: Sequence[Finding], end: str, warehouse: Warehouse) -> Sight | None:
    """None if the way from the edits to `end` cannot be run again, or that proves nothing."""
    graph, engine = facts.graph, warehouse.engine
    edited = {one.place.node: one.versions for one in edits}
    reached = {*edited, *walk_down(graph, map(Place, edited)).by_node}
    way = [one for one in with_upstream(graph, end) if one in reached and not graph.nodes[one].is_ephemeral]
    versions = [edited.get(one) or list(filter(None, [facts.code(one)])) * 2 for one in way]
    if not all(versions) or not _can_be_run(facts, way):
        return None
    names = (quoted_name(warehouse, graph.nodes[one]) or one for one in way)
    compared = partial(compared_rows, engine, dict(zip(names, versions, strict=True)))
    schema = {
        name: one for name, one in graph.schemas.get(end, {}).items() if name.lower() not in AUDIT_COLUMNS
    }
    columns = {name: schema.get(name, "") for name in facts.scope.columns.get(end) or list(schema)[:1]}
    column = facts.target.column if end == facts.target.node else None
    summed = (
        column if column and _NUMBER.search(schema.get(column, "")) and not is_identifier(column) else None
    )
    was, gone, came, old, new = _totals(warehouse, compared(columns, summed=summed))
    change = round(new / old - 1, 6) if old > 0 else 0
    before, after, today = (
        _digests(facts, end, turn) for turn in (edits[0].turn - 1, edits[0].turn, facts.now)
    )
    if not gone and not came:
        # The same values may stand in other rows, and an incremental model on the way may take other rows.
        whole = {name: one for name, one in schema.items() if name in before or not before}
        is_all = was and not any(keeps_old_rows(facts, one) for one in way[:-1])
        return (
            Sight(is_refuted=True) if is_all and not any(_totals(warehouse, compared(whole))[1:3]) else None
        )
    if gone == came <= was * _BY_ROUNDING and not change:
        return None
    counts = {"changes": min(gone, came), "drops": gone - came, "adds": came - gone}
    done = [f"{verb} {words.count(int(rows), 'row')}" for verb, rows in counts.items() if rows > 0]
    when = "in a full refresh" if any(keeps_old_rows(facts, one) for one in way) else "on today's inputs"
    text = f"{when} that {words.listed(done)} of the {was:,.0f} in {facts.label(end)}"
    if change:
        text += f", and {'raises' if change > 0 else 'lowers'} its {summed} by {words.percent(abs(change))}"
    # Only today's logic is known to give a column no personal values.
    shown, measures = (after, (_CAME, "provenance_new")) if came else (before, (_GONE, "provenance_old"))
    named = segments.candidate_columns(graph, end) if way == [end] else {}
    named = {
        name: one for name, one in named.items() if name in before and shown.get(name) == today.get(name)
    }
    tallies = segments.tally(warehouse, compared(columns, named), list(map(engine.tree, measures)), named)
    segment = segments.best_of_counts(tallies)
    # Of a column that the model works out, many values say no more than the edit does.
    return Sight(segment if segment and len(segment.values) <= 2 else None, effect=text)


def _totals(warehouse: Warehouse, compared: exp.Expr) -> list[float]:
    [row] = read(warehouse, warehouse.engine.tree(_TOTALS, compared=compared))
    return [float(one or 0) for one in row.values()]


def _digests(facts: Facts, node_id: str, turn: int) -> Mapping[str | None, str | None]:
    """Empty for a model whose logic has never changed."""
    return next((one.digests for one in reversed(facts.past.logic.get(node_id, ())) if one.turn <= turn), {})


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
