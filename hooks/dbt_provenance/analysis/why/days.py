"""A source's last weeks as its rows tell them, by day and by segment."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import NamedTuple

from sqlglot import exp

from dbt_provenance.analysis import segments
from dbt_provenance.analysis.detection.roles import LOADER_TIME, is_calendar, is_identifier
from dbt_provenance.analysis.detection.series import FEW_ROWS
from dbt_provenance.analysis.rows.reading import column_named, read, table_of
from dbt_provenance.analysis.segments import Segment
from dbt_provenance.analysis.why.facts import Facts
from dbt_provenance.analysis.why.figures import Sums, counted, recorded, row_figure, summed
from dbt_provenance.analysis.why.new_rows import MOST_ROWS
from dbt_provenance.graph.graph import spelling
from dbt_provenance.graph.measurements import Measurement
from dbt_provenance.store.warehouse import Warehouse
from dbt_provenance.warehouses import verbatim

DAY = timedelta(days=1)
_MOST_DAYS = 36
"""A month's end is among them."""
_OLDEST_NEW_ROW = 3 * DAY
_EARLINESS = timedelta(hours=3)
"""By which a daily run may come sooner than the one before."""
_MOST_COLUMNS = 6
_ROWS = "select :selected from :scanned as scanned where :recent limit :most"

ByDay = dict[int, Sums]
"""The newest day is 0."""


class Figure(NamedTuple):
    metric: str
    column: str | None


class Days:
    """`time` is empty unless the source has rows enough, and a column that tells their day."""

    def __init__(self, facts: Facts, node_id: str, warehouse: Warehouse) -> None:
        self._facts, self._warehouse, self.node_id = facts, warehouse, node_id
        self._history = [
            one for one in facts.measured(node_id).values() if one.columns and one.sampled is None
        ]
        self.table = table_of(warehouse, facts.graph.nodes[node_id]) or exp.Table()
        is_known = self.table.this and len(self._history) > 1 and warehouse.engine.declared["epoch_seconds"]
        self.time = _time_of(self.last) if is_known and self.last.scanned >= 10 * FEW_ROWS else ""
        self._end = 0

    @property
    def last(self) -> Measurement:
        return self._history[-1]

    def read(self, names: Iterable[str]) -> dict[tuple[Figure, Segment | None], ByDay]:
        """The figures of the first few of these columns, in each segment and in all rows."""
        engine = self._warehouse.engine
        spelt = dict.fromkeys(filter(None, (spelling(one, self.last.columns) for one in names)))
        judged = list(filter(None, (list(_figures(self.last, one)) for one in spelt)))[:_MOST_COLUMNS]
        figures = [Figure("new_rows", None), *(one for of in judged for one in of)]
        columns = segments.candidate_columns(self._facts.graph, self.node_id) if judged else {}
        columns = {name: one for name, one in columns.items() if not is_calendar(name)}
        values = [
            row_figure(engine, *one, counted(engine, *one)).as_(f"provenance_{n}")
            for n, one in enumerate(figures)
        ]
        recent = self._recent()
        day = engine.tree("floor((:end - :seconds) / 86400)", end=self._end, seconds=self._seconds)
        selected = [*map(column_named, columns), *values, day.as_("provenance_day")]
        rows = engine.tree(_ROWS, selected=selected, scanned=self.table, recent=recent, most=MOST_ROWS)
        sums = [one for value in values for one in summed(engine, exp.column(value.alias))]
        parts = segments.tally_parts(self._warehouse, rows, sums, columns, exp.column("provenance_day"))
        if sum(one[segments.ALL][None][0] for one in parts.values()) >= MOST_ROWS:
            return {}
        found: dict[tuple[Figure, Segment | None], ByDay] = defaultdict(dict)
        # The oldest day may be cut short.
        for age in sorted(parts)[:-1]:
            for by, tally in parts[age].items():
                for value, of in tally.items():
                    segment = None if by == segments.ALL else Segment(by, (value,))
                    for n, figure in enumerate(figures):
                        if not segment or figure.column not in (None, by):
                            found[figure, segment][age] = Sums(*of[3 * n : 3 * n + 3])
        return found

    def since(self, days: int) -> exp.Expr:
        """The condition for the newest days' rows."""
        moment = self._end - days * int(DAY.total_seconds())
        return self._warehouse.engine.tree(":seconds > :moment", seconds=self._seconds, moment=moment)

    def runs_around(self, days: int) -> tuple[list[Measurement], list[Measurement]]:
        """Those before the newest days, and those since."""
        earlier = sum(one.at <= self.last.at - days * DAY + _EARLINESS for one in self._history)
        return self._history[:earlier], self._history[earlier:]

    def gained(self, figure: Figure, days: int) -> Sums | None:
        """By the record, in the newest days. None if it began later, or they are known to be good."""
        before, since = self.runs_around(days)
        if not before or self._facts.turns[since[0].run_id] <= self._facts.past.since:
            return None
        then, now = (recorded(one, *figure) for one in (before[-1], self.last))
        return now.without(then) if then and now else None

    @property
    def _seconds(self) -> exp.Expr:
        return self._warehouse.engine.spelled("epoch_seconds", self._warehouse.engine.quote(self.time))

    def _recent(self) -> exp.Expr:
        """Days end an hour after the newest row that the last run saw, since a loader is not punctual."""
        engine, first, last = self._warehouse.engine, self._history[0], self.last
        daily = (last.scanned - first.scanned) / max((last.at - first.at) / DAY, 1)
        days = min(MOST_ROWS / 2 / max(daily, 1), _MOST_DAYS)
        start = last.at - days * DAY - timedelta(seconds=last.columns[self.time].age or 0)
        types = self._facts.graph.schemas.get(self.node_id, {})
        data_type = types.get(spelling(self.time, types) or "", "date")
        recent = engine.tree(
            ":time >= :start and :seconds <= :now",
            time=column_named(self.time),
            start=verbatim(f"cast({engine.literal(f'{start:%Y-%m-%d}')} as {data_type})"),
            seconds=self._seconds,
            now=int(last.at.timestamp()),
        )
        newest = engine.tree("max(:seconds) as newest", seconds=self._seconds)
        query = engine.tree(_ROWS, selected=[newest], scanned=self.table, recent=recent, most=1)
        self._end = int(read(self._warehouse, query)[0]["newest"] or 0) + 3600
        return recent


def _time_of(measured: Measurement) -> str:
    """The freshest that every row has. A loader's stamp is the last resort, since history may share one."""
    times = [
        (bool(LOADER_TIME.search(name)), one.age, name)
        for name, one in measured.columns.items()
        if one.age and one.age < _OLDEST_NEW_ROW.total_seconds() and one.values >= 0.99 * measured.scanned
    ]
    return min(times)[2] if times else ""


def _figures(measured: Measurement, name: str) -> Iterator[Figure]:
    """Those that the record has too, and that some row shows."""
    one = measured.columns[name]
    counts = {"null_rate": measured.scanned - one.values, "false_rate": one.kind == "boolean" and one.zeros}
    if one.sizes is not None and not is_identifier(name) and not is_calendar(name):
        counts |= {"size": one.values, "zero_rate": one.zeros, "negative_rate": one.negatives}
    return (Figure(metric, name) for metric, rows in counts.items() if rows)
