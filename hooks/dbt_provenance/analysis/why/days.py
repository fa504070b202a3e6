"""A source's last weeks as its rows tell them, by day and by segment."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from datetime import datetime, timedelta, timezone
from math import log
from statistics import median
from typing import NamedTuple

from sqlglot import exp

from dbt_provenance.analysis import segments
from dbt_provenance.analysis.detection.forecast import Point
from dbt_provenance.analysis.detection.loads import Loads
from dbt_provenance.analysis.detection.rates import is_filled_later, stabilised
from dbt_provenance.analysis.detection.roles import LOADER_TIME, is_calendar, is_identifier, is_updated
from dbt_provenance.analysis.rows.reading import column_named, read, table_of
from dbt_provenance.analysis.segments import Segment, Value
from dbt_provenance.analysis.why.facts import Facts
from dbt_provenance.analysis.why.figures import Sums, counted, recorded, row_figure, summed
from dbt_provenance.graph.graph import spelling
from dbt_provenance.graph.measurements import Measurement, Sketch
from dbt_provenance.graph.personal_values import PersonalColumns
from dbt_provenance.store.warehouse import Warehouse
from dbt_provenance.warehouses import verbatim

DAY = timedelta(days=1)
_MOST_DAYS = 36
"""A month's end is among them."""
_OLDEST = 50 * 365 * DAY
"""An older time stands for none."""
_MOST_COLUMNS = 6
_MOST_SEGMENTS = 200
_LEAST_ROWS, _MOST_ROWS = 200, 1_000_000
_RECENT_ROWS = "select :selected from :scanned as scanned where :recent limit :most"

ByDay = dict[int, Sums]
"""The newest day is 0."""


class Measure(NamedTuple):
    metric: str
    column: str | None


ROWS = Measure("new_rows", None)


def days_of(facts: Facts, node_id: str, warehouse: Warehouse) -> "Days | None":
    """None unless the source gets rows, and a column tells their day."""
    seen = [one for one in facts.measured(node_id).values() if one.columns and not one.is_rough]
    history = [one for one in seen if one.window == seen[-1].window]
    table = table_of(warehouse, facts.graph.nodes[node_id])
    if not table or len({one.rows for one in history}) < 2 or not warehouse.engine.declared["epoch_seconds"]:
        return None
    last, personal = history[-1], PersonalColumns(facts.graph)
    # A tag may be newer than the sketch.
    bare = {
        name: Sketch("other", one.values)
        for name, one in last.columns.items()
        if personal.may_hold(facts.column(node_id, name))
    }
    history[-1] = last = replace(last, columns={**last.columns, **bare})
    filled = {name: one for name, one in last.columns.items() if one.values >= 0.99 * last.scanned}
    ages = {name: one.age for name, one in filled.items() if one.age and one.age < _OLDEST.total_seconds()}
    if not ages or not (last.window or last.scanned >= _LEAST_ROWS):
        return None
    # A time that has been ahead of the clock, such as a due date, does not tell when its row came.
    seen_ages = {
        name: [one.columns[name].age or 0 for one in history if name in one.columns] for name in ages
    }
    ages = {name: min(of) for name, of in seen_ages.items() if all(of)} or ages
    # A loader's stamp is the last resort, since all of the history may share one.
    fresh = (name for name in ages if ages[name] < 1.1 * min(ages.values()) + 3 * DAY.total_seconds())
    time = min(fresh, key=lambda name: (bool(LOADER_TIME.search(name)), ages[name]))
    return Days(facts, node_id, warehouse, table, history, time)


class Days:
    def __init__(
        self,
        facts: Facts,
        node_id: str,
        warehouse: Warehouse,
        table: exp.Table,
        history: list[Measurement],
        time: str,
    ) -> None:
        self.node_id, self.table, self.end = node_id, table, history[-1].at
        self._facts, self._warehouse, self._history, self._time = facts, warehouse, history, time
        self.first, self._last, self._engine = history[0], history[-1], warehouse.engine
        self._seconds = self._engine.spelled("epoch_seconds", self._engine.quote(time))

    def read(
        self, names: Iterable[str], only_by: Collection[str] | None = None
    ) -> dict[tuple[Measure, Segment | None], ByDay]:
        """The figures of the first few of these columns, in all rows and in the segments of any column."""
        engine, last = self._engine, self._last
        spelt = dict.fromkeys(filter(None, (spelling(one, last.columns) for one in names)))
        judged = list(filter(None, (list(_figures(last, one)) for one in spelt)))[:_MOST_COLUMNS]
        figures = [ROWS, *(one for of in judged for one in of)]
        columns = segments.candidate_columns(self._facts.graph, self.node_id)
        wanted = (columns if judged else ()) if only_by is None else only_by
        columns = {name: one for name, one in columns.items() if name in wanted and not is_calendar(name)}
        values = [
            row_figure(engine, *one, counted(engine, *one)).as_(f"provenance_{n}")
            for n, one in enumerate(figures)
        ]
        recent = self._recent()
        day = engine.tree(
            "floor((:end - :seconds) / 86400)", end=int(self.end.timestamp()), seconds=self._seconds
        )
        selected = [*map(column_named, columns), *values, day.as_("provenance_day")]
        rows = engine.tree(
            _RECENT_ROWS, selected=selected, scanned=self.table, recent=recent, most=_MOST_ROWS
        )
        sums = [one for value in values for one in summed(engine, exp.column(value.alias))]
        parts = segments.tally_parts(self._warehouse, rows, sums, columns, exp.column("provenance_day"))
        if sum(one[segments.ALL][None][0] for one in parts.values()) >= _MOST_ROWS:
            return {}
        sizes = Counter[tuple[str, Value]]()
        for part in parts.values():
            sizes.update(
                {(by, value): int(of[0]) for by, tally in part.items() for value, of in tally.items()}
            )
        found: dict[tuple[Measure, Segment | None], ByDay] = {}
        for (by, value), _ in sizes.most_common(_MOST_SEGMENTS):
            segment = None if by == segments.ALL else Segment(by, (value,))
            # The oldest day may be cut short.
            days = {age: of for age in sorted(parts)[:-1] if (of := parts[age].get(by, {}).get(value))}
            for n, figure in enumerate(figures):
                if not segment or figure.column != by:
                    found[figure, segment] = {age: Sums(*of[3 * n : 3 * n + 3]) for age, of in days.items()}
        return found

    def since(self, days: int, before: Measurement) -> exp.Expr:
        """The condition for the newest days' rows, with any older ones that were written after `before`."""
        load = self._last.load
        if load and load.columns and before.load and self._last.columns[load.column].kind == "time":
            written = self._engine.spelled("epoch_seconds", self._engine.quote(load.column))
            return self._engine.tree(":written > :moment", written=written, moment=before.load.until)
        bounds = {"start": int((self.end - days * DAY).timestamp()), "end": int(self.end.timestamp())}
        return self._engine.tree(":seconds > :start and :seconds <= :end", seconds=self._seconds, **bounds)

    def age(self, measured: Measurement) -> float:
        """The days that are older than this were there when it was measured."""
        return (self._last.at - measured.at) / DAY - 0.1

    def runs_around(self, days: int, rows: float | None) -> tuple[Measurement, Measurement] | None:
        """The last before the newest days and the first after, by the clock or else by their `rows`."""
        *earlier, last = history = self._history
        gaps = [abs((last.at - one.at) / DAY - days) for one in earlier]
        # A day's count depends on the hour of the run, if that day is not over.
        if min(gaps) > (0.25 if rows else 1 / 24):
            if rows is None or not Loads(history).appends:
                return None
            gaps = [abs((last.rows or 0) - (one.rows or 0) - rows) for one in earlier]
        place = min(reversed(range(len(gaps))), key=gaps.__getitem__)
        return history[place], history[place + 1]

    def may_be_a_queue(self, figure: Measure, by: str | None) -> bool:
        """Rows that wait to be filled in pile up on some days, and leave no trace in the older rows."""
        loads = Loads(self._history)
        if by:
            return is_updated(loads, by)
        return figure.metric in ("null_rate", "false_rate") and is_filled_later(loads, figure.column or "")

    def apparent(self, figure: Measure, before: Measurement, new: Sums, usual: float) -> float | None:
        """What the newest days seem to add to a figure's total, and by the record did not.

        They may differ as they always do, until their rows are updated or the late ones come.
        """
        then, now = (recorded(one, *figure) for one in (before, self._last))
        if not then or not now:
            return None
        if self._last.window:
            return (then.mean - usual) * new.rows if figure.column else None
        unseen = new.without(now.without(then))
        return unseen.total - usual * unseen.rows if figure.column else unseen.rows

    def _recent(self) -> exp.Expr:
        """Days end an hour after the newest row that the last run saw, since a loader is not punctual."""
        first, last = self.first, self._last
        newest = self._engine.tree("max(:seconds) as newest", seconds=self._seconds)
        age = timedelta(seconds=last.columns[self._time].age or 0)
        wanted = self._between(last.at - 1.1 * age - DAY, last.at - 0.9 * age + timedelta(minutes=1))
        query = self._engine.tree(_RECENT_ROWS, selected=[newest], scanned=self.table, recent=wanted, most=1)
        seen = datetime.fromtimestamp(int(read(self._warehouse, query)[0]["newest"] or 0), timezone.utc)
        self.end = seen + timedelta(hours=1)
        gained = (last.scanned - first.scanned) / max((last.at - first.at) / DAY, 1)
        days = _MOST_ROWS / 2 / max(last.scanned if last.window else gained, 1)
        is_small = not last.window and last.scanned < _MOST_ROWS
        return self._between(seen - DAY * (_MOST_DAYS if is_small else min(days, _MOST_DAYS)), seen)

    def _between(self, start: datetime, end: datetime) -> exp.Expr:
        """The warehouse can skip what lies before a literal."""
        types = self._facts.graph.schemas.get(self.node_id, {})
        data_type = types.get(spelling(self._time, types) or "", "date")
        return self._engine.tree(
            ":time >= :start and :seconds < :end",
            time=column_named(self._time),
            start=verbatim(f"cast({self._engine.literal(start.date().isoformat())} as {data_type})"),
            seconds=self._seconds,
            end=int(end.timestamp()) + 1,
        )


def points_of(metric: str, by_day: ByDay, at: datetime) -> dict[int, Point]:
    """Oldest first."""
    known = {age: by_day[age] for age in sorted(by_day, reverse=True) if by_day[age].rows}
    spread = median([one.variance for one in known.values()] or [0])

    def scaled(sums: Sums) -> tuple[float, float]:
        if metric == "new_rows":
            return log(sums.rows), 1 / sums.rows
        return (sums.mean, spread / sums.rows) if metric == "size" else stabilised(sums.total, sums.rows)

    return {age: Point(age, at - age * DAY, *scaled(one), 0, 0) for age, one in known.items()}


def _figures(measured: Measurement, name: str) -> Iterator[Measure]:
    """Those that the record has too, and that some row shows."""
    one = measured.columns[name]
    counts = {"null_rate": measured.scanned - one.values, "false_rate": one.kind == "boolean" and one.zeros}
    if one.sizes is not None and not is_identifier(name) and not is_calendar(name):
        counts |= {"size": one.values, "zero_rate": one.zeros, "negative_rate": one.negatives}
    return (Measure(metric, name) for metric, rows in counts.items() if rows)
