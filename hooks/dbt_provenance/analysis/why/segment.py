"""Looks at the data behind a cause, for the rows that it is confined to and the query that shows them."""

import math
from collections.abc import Sequence
from functools import partial
from statistics import median
from typing import NamedTuple

from sqlglot import exp

from dbt_provenance.analysis import segments
from dbt_provenance.analysis.detection import Anomaly
from dbt_provenance.analysis.detection.loads import Loads
from dbt_provenance.analysis.detection.roles import is_identifier, is_updated
from dbt_provenance.analysis.rows.reading import cause_of, column_named
from dbt_provenance.analysis.segments import Segment, Tallies
from dbt_provenance.analysis.why.facts import Facts, sketch_in
from dbt_provenance.analysis.why.findings import Finding
from dbt_provenance.analysis.why.hints import unreadable
from dbt_provenance.analysis.why.matches import IS_UNMATCHED, Unmatched, count_unmatched, rows_to_read
from dbt_provenance.analysis.why.new_rows import MOST_ROWS, BadLoads, bad_loads
from dbt_provenance.analysis.why.rank import Suspect
from dbt_provenance.analysis.why.tallies import (
    Tally,
    accounts_for_it,
    changes_in_count,
    changes_in_mean,
    come_and_go,
    moved,
    new_or_gone,
    rises_in_rate,
    without_old_rows,
)
from dbt_provenance.errors import WarehouseError
from dbt_provenance.graph.measurements import PLAUSIBLE_YEARS
from dbt_provenance.store.warehouse import Warehouse
from dbt_provenance.warehouses import all_of

_MOST_LOOKED_AT = 3
_MOST_VALUES = 5
_METRICS = {"nulls": "null_rate", "duplicates": "repeat_rate", "volume": "rows", "value_shift": "mix"}
_BAD_ROWS = {
    "null_rate": ":judged is null",
    "zero_rate": ":judged = 0",
    "false_rate": "not :judged",
    "true_rate": ":judged",
    "negative_rate": ":judged < 0",
    "far_rate": f"extract(year from :judged) not between {PLAUSIBLE_YEARS[0]} and {PLAUSIBLE_YEARS[-1]}",
    "mean": ":judged > 20 * :usual",
    "unmatched": IS_UNMATCHED,
    "repeat_rate": ":judged in (select :judged from :scanned as keyed group by :judged having count(*) > 1)",
}


class Sight(NamedTuple):
    segment: Segment | None = None
    query: str | None = None
    factor: float | None = None
    """By which the numbers in the segment changed."""
    refusal: str | None = None
    unmatched: Unmatched | None = None
    is_refuted: bool = False
    """The bad rows that the record led us to expect are not there."""
    effect: str = ""
    """What an edit does to today's rows."""
    is_proven: bool = False
    """No other edit of its run makes up for that."""


def look_at_data(facts: Facts, suspects: Sequence[Suspect], warehouse: Warehouse) -> dict[Finding, Sight]:
    """At most five read-only queries for each of the likeliest causes that still lie in the data."""
    in_data = [one for one in suspects if one.finding.kind in _METRICS and one.finding.until is None]
    sights = {}
    for suspect in in_data[:_MOST_LOOKED_AT]:
        finding, node = suspect.finding, facts.graph.nodes[suspect.finding.place.node]
        # Where lost rows took a category with them, that names them.
        own = (finding, *(link.symptom for link in suspect.links if link.symptom.place.node == node.id))
        mixes = (one for one in own if one.anomaly and len(one.faults) > 1 and one.kind == "value_shift")
        shown = min(mixes, key=partial(_coarseness, facts), default=finding)
        if finding.role == "hint" and suspect.links and (parsed := _where_parsed(facts, suspect)):
            suspect, shown = Suspect(facts, parsed), parsed
        try:
            if table := rows_to_read(facts, suspect, warehouse):
                sights[finding] = _Look(facts, shown, warehouse, table).sight(suspect.has_effect)
        except WarehouseError as error:
            sights[finding] = Sight(refusal=cause_of(error))
    return sights


def _coarseness(facts: Facts, mix: Finding) -> tuple[bool, int]:
    """Of columns that lost values together, one with names for them, and with the fewest, says it best."""
    sketch = sketch_in(facts.at(mix.place.node, mix.good), mix.place.column)
    return is_identifier(mix.place.column or ""), (sketch and sketch.distinct) or 0


def _where_parsed(facts: Facts, suspect: Suspect) -> Finding | None:
    """Bad rows of a source's text or JSON can be told only in the first model that shows them."""
    first = suspect.links[0].symptom
    return first if any(one.place == suspect.finding.place for one in unreadable(facts, first)) else None


class _Look:
    def __init__(self, facts: Facts, finding: Finding, warehouse: Warehouse, table: exp.Expr) -> None:
        self._facts, self._finding, self._warehouse, self._table = facts, finding, warehouse, table
        self._tree = warehouse.engine.tree
        node_id, self._column = finding.place.node, finding.place.column or ""
        self._measured = facts.measured(node_id)
        self._loads = Loads(list(self._measured.values()))
        self._old, self._new = (
            sketch_in(facts.at(node_id, turn), self._column) for turn in (finding.good, finding.turn)
        )
        metric = finding.anomaly.metric if finding.anomaly else _METRICS[finding.kind]
        metric = "unmatched" if finding.faults[0].signal == "unmatched" else metric
        self._metric = "mix" if metric == "distinct" else metric
        self._columns = {
            name: data_type
            for name, data_type in segments.candidate_columns(facts.graph, node_id).items()
            if (name == self._column) == (self._metric == "mix")
        }

    def sight(self, has_effect: bool) -> Sight:
        is_bad, key = self._bad_rows(), column_named(self._column)
        if self._metric == "repeat_rate" and is_bad:
            segment = None if _is_whole_load(self._finding.anomaly) else self._repeated(key)
            return Sight(segment, self._query(None, is_bad, segment))
        by_load = self._came_by_load()
        loads = bad_loads(self._facts, self._finding, self._warehouse, self._table) if by_load else None
        segment, factor, unmatched = None, None, None
        if self._metric == "unmatched":
            unmatched = count_unmatched(self._warehouse, self._table, key, loads)
            if not unmatched or not unmatched.has_risen:
                return Sight(unmatched=unmatched, is_refuted=bool(unmatched))
            if unmatched.usual is None and self._new and self._new.kind == "number":
                # With nothing to compare, these may just be the newest numbers, which nothing refers to yet.
                return Sight()
        if loads or is_bad or (self._column and (self._metric == "mix" or not by_load)):
            tallies = self._tallies(loads, is_bad)
            if loads and (is_bad or self._metric == "size") and self._is_repaired(tallies):
                return Sight(is_refuted=True)
            is_steady = loads and self._metric == "mix" and not is_updated(self._loads, self._column)
            if is_steady and not has_effect and come_and_go(tallies.get(self._column, {})):
                return Sight(is_refuted=True)
            segment, factor = self._changed(tallies, bool(loads), bool(is_bad))
            if segment and not any(tallies[segment.column][value][0] for value in segment.values):
                return Sight(segment)
        return Sight(segment, self._query(loads, is_bad, segment), factor, unmatched=unmatched)

    def _bad_rows(self) -> exp.Expr | None:
        """The condition for the rows that the metric counts, if it counts any."""
        anomaly, judged = self._finding.anomaly, column_named(self._column)
        if self._metric == "misfit_rate" and self._new:
            template = f"length(:judged) <> {int(self._new.length or 0)}"
            if self._new.case:
                template += f" or :judged <> {'upper' if self._new.case == 'upper' else 'lower'}(:judged)"
            return self._tree(template, judged=self._warehouse.engine.as_text(judged, ""))
        if not self._column or self._metric not in _BAD_ROWS:
            return None
        usual = exp.Literal.number(f"{anomaly.expected if anomaly else 0:.2g}")
        return self._tree(_BAD_ROWS[self._metric], judged=judged, scanned=self._table, usual=usual)

    def _came_by_load(self) -> bool:
        """What changes after a row has come is not told by when it came."""
        finding = self._finding
        if finding.anomaly and finding.anomaly.is_rewritten:
            return True
        if is_updated(self._loads, self._column):
            return False
        if not (anomaly := finding.anomaly) or anomaly.scope == "new" or finding.kind == "volume":
            return True
        gained = (anomaly.since.rows or 0) - (anomaly.before.rows or 0)
        return self._metric == "mix" and (
            anomaly.metric == "distinct" or anomaly.size * anomaly.rows <= gained
        )

    def _repeated(self, key: exp.Expr) -> Segment | None:
        copies = self._tree("count(*) over (partition by :judged)", judged=key)
        rows = self._rows(self._tree(":judged is not null", judged=key), [copies])
        return segments.find_segment(self._warehouse, rows, self._tree("provenance_0 > 1"), self._columns)

    def _query(self, loads: BadLoads | None, is_bad: exp.Expr | None, segment: Segment | None) -> str | None:
        """Rows that are missing cannot be shown."""
        finding, engine = self._finding, self._warehouse.engine
        is_lost = any(fault.signal == "fewer" for fault in finding.faults)
        if is_bad and finding.anomaly and finding.anomaly.direction < 0:
            # Most rows never were null or negative, so only a segment tells those that should be.
            is_bad, is_lost = exp.not_(is_bad), not segment
        marks = [
            one for one in (loads and loads.is_bad, is_bad, segment and segment.condition(engine)) if one
        ]
        shown = self._table.subquery("scanned") if isinstance(self._table, exp.Query) else self._table
        query = engine.sql("select * from :shown where :bad", shown=shown, bad=all_of(*marks))
        return query if marks and not is_lost else None

    def _rows(self, where: exp.Expr, values: Sequence[exp.Expr]) -> exp.Expr:
        """The candidate columns, with each value as `provenance_N`. The asker may not read the others."""
        named = [exp.alias_(one, f"provenance_{n}") for n, one in enumerate(values)]
        template = "select :selected from :scanned as scanned where :wanted limit :most"
        selected = [*map(column_named, self._columns), *named]
        return self._tree(template, selected=selected, scanned=self._table, wanted=where, most=MOST_ROWS)

    def _tallies(self, loads: BadLoads | None, is_bad: exp.Expr | None) -> Tallies:
        is_size = self._metric == "size"
        flag = "case when :holds then 1 else 0 end"
        size = self._tree("ln(abs(cast(nullif(:judged, 0) as double)))", judged=column_named(self._column))
        measure = size if is_size else self._tree(flag, holds=is_bad or all_of())
        if is_bad and self._metric != "null_rate":
            # A row with no value could not have a bad one, so it must not count against a segment.
            template = "case when :judged is not null then :measure end"
            measure = self._tree(template, judged=column_named(self._column), measure=measure)
        is_new, is_compared = loads or (all_of(), all_of())
        terms = (
            "case when provenance_0 is null then 0 else 1 end",
            "provenance_0",
            "provenance_0 * provenance_0",
        )
        sums = [
            self._tree(f"{side} * {term}")
            for side in ("provenance_1", "(1 - provenance_1)")
            for term in terms
        ]
        rows = self._rows(is_compared, [measure, self._tree(flag, holds=is_new)])
        return segments.tally(self._warehouse, rows, sums, self._columns)

    def _is_repaired(self, tallies: Tallies) -> bool:
        """The record cannot tell if other rows were updated too, or only a table's newest day is read."""
        anomaly = self._finding.anomaly
        if not (anomaly and anomaly.until and tallies) or self._metric == "mean":
            return False
        rows, total, *_ = map(sum, zip(*next(iter(tallies.values())).values(), strict=True))
        now = math.exp(total / (rows or 1)) if self._metric == "size" else total / (rows or 1)
        return abs(now - anomaly.expected) < abs(anomaly.observed - anomaly.expected) / 4

    def _changed(
        self, tallies: Tallies, has_loads: bool, is_rate: bool
    ) -> tuple[Segment | None, float | None]:
        """Compares each value's new rows with its old ones or, if all may have changed, with the record."""
        is_size, anomaly = self._metric == "size", self._finding.anomaly
        if self._metric == "mix":
            return self._categories(tallies.get(self._column, {}), has_loads), None
        if is_size or is_rate:
            usual = anomaly.expected if anomaly and self._metric != "mean" else 0
            is_rise = is_rate and (not anomaly or anomaly.direction > 0)
            if anomaly and anomaly.is_rewritten and is_updated(self._loads, self._column):
                # The rows that loads have left alone are those that got to the end of their way.
                most = usual if self._metric == "null_rate" else math.inf
                tallies = {name: without_old_rows(of, most) for name, of in tallies.items()}
            changes = rises_in_rate if is_rise else changes_in_mean
            cells = {name: changes(of, math.log(usual) if is_size else usual) for name, of in tallies.items()}
        else:
            # Older rows have had longer to pass from one status to the next.
            is_comparable = has_loads and (
                not self._loads.rewrites or (anomaly and anomaly.metric != "new_rows")
            )
            steady = [name for name in tallies if is_comparable and not is_updated(self._loads, name)]
            direction = -1 if self._finding.faults[0].signal == "fewer" else 1
            cells = {name: changes_in_count(tallies[name], direction) for name in steady}
        segment = segments.best_segment(cells, is_estimate=True)
        if segment and len(segment.values) > 1 and has_loads and is_updated(self._loads, segment.column):
            return None, None
        inside = [cells[segment.column][value] for value in segment.values] if segment else []
        if anomaly and anomaly.scope == "new" and not self._column:
            # If all of a load came twice, or half of it, a value may yet stand out a little.
            rows = anomaly.size * max(anomaly.rows, anomaly.expected)
            return segment if abs(sum(one.change for one in inside)) >= rows / 3 else None, None
        if not segment or not is_size:
            return segment, None
        shift = sum(one.change for one in inside) / sum(one.rows for one in inside)
        if not has_loads and not accounts_for_it(segment, tallies[segment.column], self._old):
            return None, None
        return segment, math.exp(shift)

    def _categories(self, tally: Tally, has_loads: bool) -> Segment | None:
        gains = {turn: self._loads.growth(n) or 0 for n, turn in enumerate(self._measured) if n}
        earlier = [gain for turn, gain in gains.items() if turn < self._finding.turn]
        is_short = gains.get(self._finding.turn, 0) < median(earlier or [0])
        values = new_or_gone(tally, self._old, self._new) or (moved(tally, is_short) if has_loads else ())
        return (
            Segment(self._column, tuple(sorted(values, key=str))) if 0 < len(values) <= _MOST_VALUES else None
        )


def _is_whole_load(anomaly: Anomaly | None) -> bool:
    """Whether each new row came the same number of times. What they share is then just that they are new."""
    if not anomaly or anomaly.scope != "new" or anomaly.observed == 1:
        return False
    times = 1 / (1 - anomaly.observed)
    return times > 1.5 and math.isclose(times, round(times), abs_tol=0.005)
