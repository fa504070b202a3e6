"""Looks at the data behind a cause, for the rows that it is confined to and the query that shows them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from statistics import median
from typing import NamedTuple

from sqlglot import exp

from dbt_provenance.analysis import segments
from dbt_provenance.analysis.detection import Anomaly
from dbt_provenance.analysis.detection.loads import Loads
from dbt_provenance.analysis.detection.roles import is_identifier, is_updated
from dbt_provenance.analysis.rows.reading import cause_of, column_named
from dbt_provenance.analysis.segments import Segment, Value
from dbt_provenance.analysis.why import tallies as by_value
from dbt_provenance.analysis.why.facts import Facts, sketch_in
from dbt_provenance.analysis.why.figures import Sums, counted, row_figure, summed
from dbt_provenance.analysis.why.findings import Finding
from dbt_provenance.analysis.why.hints import unreadable
from dbt_provenance.analysis.why.matches import IS_UNMATCHED, Unmatched, count_unmatched, rows_to_read
from dbt_provenance.analysis.why.new_rows import MOST_ROWS, BadLoads, bad_loads
from dbt_provenance.analysis.why.rank import Suspect
from dbt_provenance.analysis.why.rescaling import rescaled
from dbt_provenance.analysis.why.tallies import NewAndOld, Tally
from dbt_provenance.errors import WarehouseError
from dbt_provenance.graph.measurements import bucket_of
from dbt_provenance.graph.project import Schema
from dbt_provenance.store.warehouse import Warehouse
from dbt_provenance.warehouses import Engine, all_of

_MOST_LOOKED_AT = 3
_MOST_VALUES = 5
_METRICS = {"nulls": "null_rate", "duplicates": "repeat_rate", "volume": "rows", "value_shift": "mix"}
_BAD_ROWS = {
    "mean": ":judged > 20 * :usual",
    "unmatched": IS_UNMATCHED,
    "repeat_rate": ":judged in (select :judged from :scanned as keyed group by :judged having count(*) > 1)",
}
"""Beside those that a plain rate counts."""

Tallies = Mapping[str, Tally]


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
    """At most eight read-only queries for each of the likeliest causes that still lie in the data."""
    in_data = [one for one in suspects if one.finding.kind in _METRICS and one.finding.until is None]
    sights = {}
    for suspect in in_data[:_MOST_LOOKED_AT]:
        finding, node = suspect.finding, facts.graph.nodes[suspect.finding.place.node]
        # Where lost rows took a category with them, that names them.
        own = (finding, *(link.symptom for link in suspect.links if link.symptom.place.node == node.id))
        mixes = (one for one in own if one.anomaly and len(one.faults) > 1 and one.kind == "value_shift")
        shown = min(mixes, key=partial(_coarseness, facts), default=finding)
        shown = finding if finding.kind == "nulls" else shown
        if finding.role == "hint" and suspect.links and (parsed := _where_parsed(facts, suspect)):
            suspect, shown = Suspect(facts, parsed), parsed
        try:
            if table := rows_to_read(facts, suspect, warehouse):
                sights[finding] = _Look(facts, shown, warehouse, table).sight(suspect.has_effect)
        except WarehouseError as error:
            sights[finding] = Sight(refusal=cause_of(error))
    return sights


def bad_rows_query(engine: Engine, rows: exp.Expr, *marks: exp.Expr | Segment | None) -> str | None:
    bad = [one.condition(engine) if isinstance(one, Segment) else one for one in marks if one]
    shown = rows.subquery("scanned") if isinstance(rows, exp.Query) else rows
    return engine.sql("select * from :shown where :bad", shown=shown, bad=all_of(*bad)) if bad else None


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
        columns = segments.candidate_columns(facts.graph, node_id)
        self._others = {name: one for name, one in columns.items() if name != self._column}
        self._own = {name: one for name, one in columns.items() if name == self._column}

    def sight(self, has_effect: bool) -> Sight:
        if in_place := rescaled(self._facts, self._finding, self._warehouse, self._table):
            return Sight(in_place[0], self._query(None, None, in_place[0]), in_place[1])
        is_bad, key = self._bad_rows(), column_named(self._column)
        if self._metric == "repeat_rate" and is_bad:
            segment = None if _is_whole_load(self._finding.anomaly) else self._repeated(key, is_bad)
            return Sight(segment, self._query(None, is_bad, segment))
        by_load = self._came_by_load()
        loads = bad_loads(self._facts, self._finding, self._warehouse, self._table) if by_load else None
        if self._metric == "mix":
            return self._categories(loads, has_effect)
        segment, factor, unmatched = None, None, None
        if self._metric == "unmatched":
            unmatched = count_unmatched(self._warehouse, self._table, key, loads)
            if not unmatched or not unmatched.has_risen:
                return Sight(unmatched=unmatched, is_refuted=bool(unmatched))
            if unmatched.usual is None and self._new and self._new.kind == "number":
                # With nothing to compare, these may just be the newest numbers, which nothing refers to yet.
                return Sight()
        if loads or is_bad or (self._column and not by_load):
            tallies = self._tallies(self._others, loads, is_bad)
            if loads and (is_bad or self._metric == "size") and self._is_repaired(tallies):
                return Sight(is_refuted=True)
            segment, factor = self._changed(tallies, bool(loads), bool(is_bad))
            if segment and not any(tallies[segment.column][value].new.rows for value in segment.values):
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
            return counted(self._warehouse.engine, self._metric, self._column)
        usual = exp.Literal.number(f"{anomaly.expected if anomaly else 0:.2g}")
        return self._tree(_BAD_ROWS[self._metric], judged=judged, scanned=self._table, usual=usual)

    def _came_by_load(self) -> bool:
        """What changes after a row has come is not told by when it came."""
        finding = self._finding
        if finding.anomaly and finding.anomaly.is_rewritten:
            return True
        if finding.role == "origin" or is_updated(self._loads, self._column):
            return False
        if not (anomaly := finding.anomaly) or anomaly.scope == "new" or finding.kind == "volume":
            return True
        gained = (anomaly.since.rows or 0) - (anomaly.before.rows or 0)
        return self._metric == "mix" and (
            anomaly.metric == "distinct" or anomaly.size * anomaly.rows <= gained
        )

    def _repeated(self, key: exp.Expr, is_bad: exp.Expr) -> Segment | None:
        """New rows differ from old ones in a column that is updated, so that is the last resort."""
        if self._own and self._new and 0 < self._new.values <= segments.MOST_DISTINCT:
            # A reference table's keys are names for the rows.
            rows = self._rows(self._own, is_bad, [])
            keys = segments.tally(self._warehouse, rows, [self._tree("1")], self._own).get(self._column, {})
            if 0 < len(keys) <= _MOST_VALUES:
                return Segment(self._column, tuple(sorted(keys, key=str)))
        copies = self._tree(
            "case when count(*) over (partition by :judged) > 1 then 1 else 0 end", judged=key
        )
        loads = bad_loads(self._facts, self._finding, self._warehouse, self._table)
        is_new = self._tree("case when :holds then 1 else 0 end", holds=loads.is_bad if loads else all_of())
        rows = self._rows(self._others, self._tree(":judged is not null", judged=key), [copies, is_new])
        measures = map(self._tree, ("provenance_0", "1", "provenance_0 * provenance_1", "provenance_1"))
        both = segments.tally(self._warehouse, rows, list(measures), self._others)

        def best(part: slice) -> Segment | None:
            tallies = {name: {value: one[part] for value, one in of.items()} for name, of in both.items()}
            steady = {name: of for name, of in tallies.items() if not is_updated(self._loads, name)}
            return segments.best_of_counts(steady) or segments.best_of_counts(tallies)

        # Where the copies came with a load, they are held against its other rows, which share its batch.
        cells = next(iter(both.values()), {}).values()
        repeated, new = (sum(one[n] for one in cells) for n in (0, 2))
        found = best(slice(2, 4))
        inside = sum(both[found.column][value][0] for value in found.values) if found else repeated
        return found if new >= 0.45 * repeated and inside >= 0.9 * repeated else best(slice(2))

    def _query(self, loads: BadLoads | None, is_bad: exp.Expr | None, segment: Segment | None) -> str | None:
        """Rows that are missing cannot be shown."""
        finding = self._finding
        is_lost = any(fault.signal == "fewer" for fault in finding.faults)
        if is_bad and finding.anomaly and finding.anomaly.direction < 0:
            # Most rows never were null or negative, so only a segment tells those that should be.
            is_bad, is_lost = exp.not_(is_bad), not segment
        marks = loads and loads.is_bad, is_bad, segment
        return None if is_lost else bad_rows_query(self._warehouse.engine, self._table, *marks)

    def _rows(self, columns: Schema, where: exp.Expr, values: Sequence[exp.Expr]) -> exp.Expr:
        """With each value as `provenance_N`. The asker may not read other columns."""
        named = [exp.alias_(one, f"provenance_{n}") for n, one in enumerate(values)]
        template = "select :selected from :scanned as scanned where :wanted limit :most"
        selected = [*map(column_named, columns), *named]
        return self._tree(template, selected=selected, scanned=self._table, wanted=where, most=MOST_ROWS)

    def _tallies(self, columns: Schema, loads: BadLoads | None, is_bad: exp.Expr | None) -> Tallies:
        engine = self._warehouse.engine
        is_new, is_compared = loads or (all_of(), all_of())
        side = self._tree("case when :holds then 0 else 1 end", holds=is_new)
        rows = self._rows(
            columns, is_compared, [row_figure(engine, self._metric, self._column, is_bad), side]
        )
        sums = summed(engine, exp.column("provenance_0"))
        parts = segments.tally_parts(self._warehouse, rows, sums, columns, exp.column("provenance_1"))
        new, old = (parts.get(one, {}) for one in (0, 1))
        return {
            name: {
                value: NewAndOld(*(Sums(*one.get(name, {}).get(value, ())) for one in (new, old)))
                for value in {**of, **old.get(name, {})}
            }
            for name, of in new.items()
            if name != segments.ALL and (name in old or not old)
        }

    def _is_repaired(self, tallies: Tallies) -> bool:
        """The record cannot tell if other rows were updated too, or only a table's newest day is read."""
        anomaly = self._finding.anomaly
        if not (anomaly and anomaly.until and tallies) or self._metric == "mean":
            return False
        mean = NewAndOld.of(next(iter(tallies.values())).values()).new.mean
        now = math.exp(mean) if self._metric == "size" else mean
        return abs(now - anomaly.expected) < abs(anomaly.observed - anomaly.expected) / 4

    def _changed(
        self, tallies: Tallies, has_loads: bool, is_rate: bool
    ) -> tuple[Segment | None, float | None]:
        """Compares each value's new rows with its old ones or, if all may have changed, with the record."""
        is_size, anomaly = self._metric == "size", self._finding.anomaly
        if is_size or is_rate:
            usual = anomaly.expected if anomaly and self._metric != "mean" else 0
            is_rise = is_rate and (not anomaly or anomaly.direction > 0)
            if anomaly and anomaly.is_rewritten and is_updated(self._loads, self._column):
                # The rows that loads have left alone are those that got to the end of their way.
                most = usual if self._metric == "null_rate" else math.inf
                tallies = {name: by_value.without_old_rows(of, most) for name, of in tallies.items()}
            changes = by_value.rises_in_rate if is_rise else by_value.changes_in_mean
            cells = {name: changes(of, math.log(usual) if is_size else usual) for name, of in tallies.items()}
        else:
            # Older rows have had longer to pass from one status to the next.
            is_aged = self._loads.rewrites and not (
                anomaly and anomaly.metric in ("written", "key_ratio", "copy_ratio", "rows")
            )
            steady = [
                name
                for name, of in tallies.items()
                if has_loads and not is_updated(self._loads, name)
                if not is_aged or (is_identifier(name) and by_value.is_filled_at_once(of))
            ]
            direction = -1 if self._finding.faults[0].signal == "fewer" else 1
            cells = {name: by_value.changes_in_count(tallies[name], direction) for name in steady}
        segment = segments.best_segment(cells, is_estimate=True)
        if segment and len(segment.values) > 1 and has_loads and is_updated(self._loads, segment.column):
            return None, None
        inside = [cells[segment.column][value] for value in segment.values] if segment else []
        if segment and anomaly and anomaly.scope == "new" and not self._column:
            # If all of a load came twice, or half of it, a value may yet stand out a little.
            due = sum(one.rows for one in cells[segment.column].values())
            share = abs(sum(one.change for one in inside) / due / (anomaly.observed / anomaly.expected - 1))
            return segment if share >= 1 / 3 else None, None
        if not segment or not is_size:
            return segment, None
        shift = sum(one.change for one in inside) / sum(one.rows for one in inside)
        if not has_loads and not by_value.accounts_for_it(segment, tallies[segment.column], self._old):
            return None, None
        return segment, math.exp(shift)

    def _categories(self, loads: BadLoads | None, has_effect: bool) -> Sight:
        """The values that came, went or changed share, and the rows in which they did."""
        tally = self._tallies(self._own, loads, None).get(self._column, {}) if self._own else {}
        came, went = by_value.arrived(tally), by_value.ceased(tally)
        # A renaming is one for one, while campaigns come and go.
        if len(went) > len(came) > 0 and not has_effect and not is_updated(self._loads, self._column):
            return Sight(is_refuted=True)
        on_record = by_value.new_on_record(tally, self._old, self._new)
        # The old rows also lack a status that each row has only until the next load.
        fresh = [one for one in came if one in (on_record or ())] or came or on_record
        values = (went if fresh is None else fresh) or (self._moved(tally) if loads else ())
        if not 0 < len(values) <= _MOST_VALUES:
            return Sight(None, self._query(loads, None, None))
        segment = Segment(self._column, tuple(sorted(values, key=str)))
        if not any(tally[value].new.rows for value in values):
            return Sight(segment)
        if loads and (place := self._where_it_rose(segment, tally, loads)):
            segment = replace(segment, within=place) if fresh else replace(place, within=segment)
        return Sight(segment, self._query(loads, None, segment))

    def _moved(self, tally: Tally) -> Sequence[Value]:
        """New rows are always at earlier stages than old ones, so there the record must agree."""
        values, anomaly = by_value.moved(tally, self._is_short()), self._finding.anomaly
        if not anomaly or not is_updated(self._loads, self._column):
            return values
        return [one for one in values if bucket_of(one) == anomaly.bucket] or values

    def _where_it_rose(self, gainers: Segment, tally: Tally, loads: BadLoads) -> Segment | None:
        """Of the rows that they can have taken over. It is no news if they are always there."""
        engine, losers = self._warehouse.engine, by_value.losers(tally)
        if not losers or set(losers) & set(gainers.values):
            return None
        rivals = Segment(self._column, (*gainers.values, *losers)).condition(engine)
        compared = loads._replace(is_compared=all_of(loads.is_compared, rivals))
        tallies = self._tallies(self._others, compared, gainers.condition(engine))
        steady = {name: of for name, of in tallies.items() if not is_updated(self._loads, name)}
        cells = {
            name: by_value.rises_in_rate(of, NewAndOld.of(of.values()).old.mean)
            for name, of in steady.items()
        }
        if not (place := segments.best_segment(cells, is_estimate=True)):
            return None
        of = tallies[place.column]
        inside = NewAndOld.of(of[value] for value in place.values).old
        return place if inside.rows and inside.total <= 0.8 * NewAndOld.of(of.values()).old.total else None

    def _is_short(self) -> bool:
        gains = {turn: self._loads.growth(n) or 0 for n, turn in enumerate(self._measured) if n}
        earlier = [gain for turn, gain in gains.items() if turn < self._finding.turn]
        return gains.get(self._finding.turn, 0) < median(earlier or [0])


def _is_whole_load(anomaly: Anomaly | None) -> bool:
    """Whether each new row came the same number of times. What they share is then just that they are new."""
    if not anomaly or anomaly.scope != "new" or anomaly.observed == 1:
        return False
    times = 1 / (1 - anomaly.observed)
    return times > 1.5 and math.isclose(times, round(times), abs_tol=0.005)
