"""Traces rows on a warehouse: rewrites each model on the way, runs the statement and reads its reports."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from sqlglot import exp

from dbt_provenance.analysis.rows.answer import Dataset, FoundRows, Notice, RowTrace, Unmatched
from dbt_provenance.analysis.rows.comparing import read_row
from dbt_provenance.analysis.rows.constructs import (
    UntraceableError,
    parse_condition,
    parse_model,
    unstable_columns,
)
from dbt_provenance.analysis.rows.reading import cause_of, read_only, require_supported
from dbt_provenance.analysis.rows.rewriting import ModelRewriter
from dbt_provenance.analysis.rows.stages import (
    Stage,
    Stages,
    TableName,
    in_order,
    positions,
    table_name,
    template,
)
from dbt_provenance.analysis.rows.statement import Recomputed, Statement
from dbt_provenance.errors import ProvenanceError, WarehouseError
from dbt_provenance.graph.project import AUDIT_COLUMNS
from dbt_provenance.store.warehouse import Row, Warehouse
from dbt_provenance.tracing.project import audit

Reports = dict[tuple[str, str], list[dict[str, Any]]]
InputsOf = Callable[[Dataset], list[Dataset]]

# Postgres has no statistics on CTEs, so it picks nested loops that take hours, and compiling so
# many expressions takes longer than running them.
_POSTGRES_SETTINGS = ("enable_nestloop = off", "jit = off")


def trace_rows(
    warehouse: Warehouse, model: Dataset, where: str, inputs_of: InputsOf, steps: int | None, limit: int
) -> RowTrace:
    """The rows behind those of `model` that meet `where`, `steps` models upstream (None: all the way)."""
    require_supported(warehouse, "rows")
    condition = parse_condition(where, warehouse.adapter_type)
    return _Tracer(warehouse, model, inputs_of, limit).trace(condition, steps)


class _Tracer:
    def __init__(self, warehouse: Warehouse, model: Dataset, inputs_of: InputsOf, limit: int) -> None:
        self._warehouse = warehouse
        self._dialect = warehouse.adapter_type
        self._inputs_of = inputs_of
        self._limit = limit
        self._stages = Stages(self._dialect, self._describe)
        self._start = self._stages.table(self._name(model), model.quoted)
        self._alias = self._stages.sql(exp.to_identifier(self._name(model)[-1], quoted=True))
        self._datasets = {self._start: model}
        self._steps = {self._start: 0}
        self._recomputed: dict[Stage, Recomputed] = {}
        self._unstable: dict[Stage, frozenset[str]] = {}
        self._declined: dict[Stage, str] = {}

    def trace(self, condition: str, steps: int | None) -> RowTrace:
        self._check(condition)
        self._rewrite_upstream(steps)
        reports = self._run(condition, [self._start])
        if self._ignore_unstable_columns(reports):
            reports = self._run(condition, [self._start])
        if reports[self._start.name, "comparison"][0]["lost"]:
            # The stored rows are out of date. Their successors are the next best thing, unless the
            # condition names a column that only the stored table has.
            with suppress(WarehouseError):
                reports = self._run(condition, [self._start, self._recomputed[self._start].stage])
        output, *inputs = (self._found(stage, reports) for stage in self._datasets)
        return RowTrace(output, tuple(inputs), tuple(self._unmatched(reports)), tuple(self._notices(reports)))

    def _check(self, condition: str) -> None:
        model = self._datasets[self._start]
        try:
            self._describe(f"select 1 as one from {model.quoted} as {self._alias} where ({condition})")
        except WarehouseError as error:
            columns = ", ".join(self._start.columns)
            message = f"--where does not fit {model.name}: {cause_of(error)}\nIts columns are: {columns}."
            raise ProvenanceError(message) from error

    def _rewrite_upstream(self, steps: int | None) -> None:
        pending = deque([self._start])
        while pending:
            stage = pending.popleft()
            dataset = self._datasets[stage]
            if self._steps[stage] == steps or not (dataset.sql or dataset.declined):
                continue
            try:
                self._rewrite(stage, dataset)
            except UntraceableError as error:
                if stage is self._start:
                    raise UntraceableError(f"{error.construct}, in {dataset.name}") from error
                self._declined[stage] = error.construct
                continue
            known = {self._name(each): each for each in self._inputs_of(dataset)}
            for table in self._recomputed[stage].stage.tables():
                if table.table and table not in self._datasets:
                    name = ".".join(table.table)
                    self._datasets[table] = known.get(table.table) or Dataset(name, name, name)
                    self._steps[table] = self._steps[stage] + 1
                    pending.append(table)

    def _rewrite(self, stored: Stage, dataset: Dataset) -> None:
        if dataset.declined:
            raise UntraceableError(dataset.declined)
        query = parse_model(audit.runnable(dataset.sql or ""), self._dialect)
        try:
            stage = ModelRewriter(self._stages, self._name(dataset)).rewrite(query)
        except WarehouseError as error:
            raise UntraceableError(f"SQL that the warehouse now refuses ({cause_of(error)})") from error
        except RecursionError:
            raise UntraceableError("so long a chain of CTEs or subqueries") from None
        self._recomputed[stored] = Recomputed(stage, dataset.schema, frozenset(AUDIT_COLUMNS))
        self._unstable[stored] = unstable_columns(query) & {name.lower() for name in stored.columns}

    def _ignore_unstable_columns(self, reports: Reports) -> bool:
        """Stop comparing clocks and chance where rows differed. Elsewhere they help to tell rows apart."""
        before = dict(self._recomputed)
        for stage, recomputed in before.items():
            if reports[stage.name, "comparison"][0]["only_stored"]:
                self._recomputed[stage] = replace(
                    recomputed, ignored=recomputed.ignored | self._unstable[stage]
                )
        return self._recomputed != before

    def _run(self, condition: str, starts: list[Stage]) -> Reports:
        statement = Statement(self._stages, self._recomputed, self._limit)
        for stage in starts:
            statement.pick(stage, self._alias, condition)
        reports: Reports = defaultdict(list)
        for row in self._read(statement.sql()):
            reports[row["stage"], row["report"]].append(read_row(row["body"]))
        return reports

    def _found(self, stage: Stage, reports: Reports) -> FoundRows:
        dataset = self._datasets[stage]
        [total] = reports[stage.name, "total"]
        rows: dict[int, list[Row]] = {0: [], 1: []}
        for row in sorted(reports[stage.name, "row"], key=lambda row: row["id"]):
            values = (row[position] for position in positions(stage.columns))
            rows[row["direct"]].append(dict(zip(stage.columns, values, strict=True)))
        return FoundRows(
            node=dataset.node,
            name=dataset.name,
            step=self._steps[stage],
            columns=stage.columns,
            total=total["picked"],
            window_total=total["picked"] - int(total["direct"]),
            rows=tuple(rows[1]),
            window_rows=tuple(rows[0]),
            size=total["size"],
            traced=stage in self._recomputed,
        )

    def _unmatched(self, reports: Reports) -> Iterator[Unmatched]:
        for stored, recomputed in self._recomputed.items():
            model = self._datasets[stored]
            for stage in in_order([recomputed.stage]):
                for link in stage.links:
                    if link.side is None or not (tables := link.upstream.tables()):
                        continue
                    if rows := reports[stage.name, link.column][0]["unmatched"]:
                        names = tuple(self._datasets[table].name for table in tables)
                        side = link.side
                        yield Unmatched(
                            model.node, model.name, side.name, names, side.join, side.condition, rows
                        )

    def _notices(self, reports: Reports) -> Iterator[Notice]:
        for stage, dataset in self._datasets.items():
            if stage in self._declined:
                message = f"Tracing stops at {dataset.name}: it cannot go through {self._declined[stage]}."
                yield Notice("declined", dataset.node, message)
            elif stage in self._recomputed:
                counts = {name: int(rows) for name, rows in reports[stage.name, "comparison"][0].items()}
                yield from _differences(dataset, is_start=stage is self._start, **counts)

    def _name(self, dataset: Dataset) -> TableName:
        select = parse_model(f"select * from {dataset.quoted}", self._dialect)
        return table_name(select.args["from_"].this, self._dialect)

    def _describe(self, sql: str) -> list[str]:
        return [row["column_name"] for row in self._read(template(f"describe_{self._dialect}", query=sql))]

    def _read(self, sql: str) -> list[Row]:
        return read_only(self._warehouse, sql, *_POSTGRES_SETTINGS)


def _differences(
    dataset: Dataset, is_start: bool, lost: int, alike: int, only_stored: int, only_computed: int
) -> Iterator[Notice]:
    name = dataset.name
    if lost:
        shown = "The inputs shown are those of the rows that meet the condition now"
        yield Notice(
            "not_reproduced",
            dataset.node,
            f"The SQL of {name} no longer gives {lost:,} of these rows: its inputs have changed since they "
            f"were built, or it is not repeatable. {shown if is_start else 'Their inputs are missing here'}.",
        )
    elif only_computed or (only_stored and not dataset.incremental):
        yield Notice(
            "inputs_changed",
            dataset.node,
            f"The inputs of {name} have changed since it was built, or its SQL is not repeatable: a full "
            f"build now would add {only_computed:,} and remove {only_stored:,} of its rows.",
        )
    if alike:
        yield Notice(
            "alike_rows",
            dataset.node,
            f"The SQL of {name} gives {alike:,} more with the same values as these rows, in every column "
            "that can be compared. The inputs of all of them are shown.",
        )
