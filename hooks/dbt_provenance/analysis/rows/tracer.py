"""Traces rows on a warehouse: rewrites each model on the way, runs the statement and reads its reports."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import replace

from sqlglot import exp

from dbt_provenance.analysis.rows.answer import FoundRows, RowsNotice, RowTrace, TracedDataset, UnmatchedRows
from dbt_provenance.analysis.rows.constructs import (
    UntraceableError,
    parse_condition,
    parse_model,
    parse_table,
    unstable_columns,
)
from dbt_provenance.analysis.rows.reading import cause_of, require_supported, with_names
from dbt_provenance.analysis.rows.rewriting import ModelRewriter
from dbt_provenance.analysis.rows.stages import RowLink, Stage, Stages, in_order
from dbt_provenance.analysis.rows.statement import Recomputed, StagedStatement
from dbt_provenance.analysis.rows.tables import TableName, table_name
from dbt_provenance.analysis.rows.workspace import Reports, Workspace
from dbt_provenance.errors import ProvenanceError, WarehouseError
from dbt_provenance.graph.project import AUDIT_COLUMNS
from dbt_provenance.store.warehouse import Row, Warehouse
from dbt_provenance.tracing.project import audit
from dbt_provenance.warehouses import Engine

InputsOf = Callable[[TracedDataset], list[TracedDataset]]


def trace_rows(
    warehouse: Warehouse, model: TracedDataset, where: str, inputs_of: InputsOf, steps: int | None, limit: int
) -> RowTrace:
    """The rows behind those of `model` that meet `where`, `steps` models upstream (None: all the way)."""
    require_supported(warehouse, "rows")
    engine = warehouse.engine
    condition = parse_condition(where, engine.name)
    with closing(Workspace(warehouse, parse_table(model.quoted, engine.name))) as workspace:
        return _Tracer(engine, workspace, model, inputs_of, limit).trace(condition, steps)


class _Tracer:
    def __init__(
        self, engine: Engine, workspace: Workspace, model: TracedDataset, inputs_of: InputsOf, limit: int
    ) -> None:
        self._workspace = workspace
        self._dialect = engine.name
        self._inputs_of = inputs_of
        self._limit = limit
        self._stages = Stages(engine, workspace)
        self._start = self._stages.table(self._name(model), model.quoted)
        self._alias = exp.to_identifier(self._name(model)[-1], quoted=True)
        self._datasets = {self._start: model}
        self._steps = {self._start: 0}
        self._recomputed: dict[Stage, Recomputed] = {}
        self._unstable: dict[Stage, frozenset[str]] = {}
        self._declined: dict[Stage, str] = {}

    def trace(self, condition: exp.Expr, steps: int | None) -> RowTrace:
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

    def _check(self, condition: exp.Expr) -> None:
        model = self._datasets[self._start]
        try:
            rows = self._start.select(*self._start.named()).subquery(self._alias)
            self._stages.describe(exp.select("1 as one").from_(rows).where(condition), [self._start])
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
                    self._datasets[table] = known.get(table.table) or TracedDataset(name, name, name)
                    self._steps[table] = self._steps[stage] + 1
                    pending.append(table)

    def _rewrite(self, stored: Stage, dataset: TracedDataset) -> None:
        if dataset.declined:
            raise UntraceableError(dataset.declined)
        query = parse_model(audit.runnable(dataset.sql or ""), self._dialect)
        try:
            stage = ModelRewriter(self._stages, self._name(dataset)).rewrite(query, dataset.steps)
        except WarehouseError as error:
            raise UntraceableError(f"SQL that the warehouse now refuses ({cause_of(error)})") from error
        except RecursionError:
            raise UntraceableError("so long a chain of CTEs or subqueries") from None
        self._recomputed[stored] = Recomputed(stage, dataset.schema, frozenset(AUDIT_COLUMNS))
        self._unstable[stored] = unstable_columns(query) & {name.lower() for name in stored.columns}

    def _ignore_unstable_columns(self, reports: Reports) -> bool:
        """Stop comparing volatile columns where rows differed. Elsewhere they help to tell rows apart."""
        before = dict(self._recomputed)
        for stage, recomputed in before.items():
            if reports[stage.name, "comparison"][0]["only_stored"]:
                self._recomputed[stage] = replace(
                    recomputed, ignored=recomputed.ignored | self._unstable[stage]
                )
        return self._recomputed != before

    def _run(self, condition: exp.Expr, starts: list[Stage]) -> Reports:
        statement = StagedStatement(self._stages, self._recomputed, self._limit)
        for stage in starts:
            statement.pick(stage, self._alias, condition)
        return statement.run(self._workspace)

    def _found(self, stage: Stage, reports: Reports) -> FoundRows:
        dataset = self._datasets[stage]
        [total] = reports[stage.name, "total"]
        rows: dict[int, list[Row]] = {0: [], 1: []}
        for row in sorted(reports[stage.name, "row"], key=lambda row: row["id"]):
            rows[int(row["direct"])].append(with_names(row, stage.columns))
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

    def _unmatched(self, reports: Reports) -> Iterator[UnmatchedRows]:
        for stored, recomputed in self._recomputed.items():
            model = self._datasets[stored]
            for stage in in_order([recomputed.stage]):
                for link in stage.links:
                    if not (isinstance(link, RowLink) and (side := link.side)):
                        continue
                    names = tuple(self._datasets[table].name for table in link.upstream.tables())
                    if names and (rows := reports[stage.name, link.column][0]["unmatched"]):
                        yield UnmatchedRows(
                            model.node, model.name, side.name, names, side.join, side.condition, rows
                        )

    def _notices(self, reports: Reports) -> Iterator[RowsNotice]:
        for stage, dataset in self._datasets.items():
            if stage in self._declined:
                message = f"Tracing stops at {dataset.name}: it cannot go through {self._declined[stage]}."
                yield RowsNotice("declined", dataset.node, message)
            elif stage in self._recomputed:
                counts = {name: int(rows) for name, rows in reports[stage.name, "comparison"][0].items()}
                yield from _differences(dataset, is_start=stage is self._start, **counts)
                inner = in_order([self._recomputed[stage].stage])
                if any(row["unmatched"] for one in inner for row in reports[one.name, "groups"]):
                    message = (
                        f"{dataset.name} groups by a value that is not repeatable, so inputs are missing."
                    )
                    yield RowsNotice("not_reproduced", dataset.node, message)

    def _name(self, dataset: TracedDataset) -> TableName:
        return table_name(dataset.quoted, self._stages.engine)


def _differences(
    dataset: TracedDataset, is_start: bool, lost: int, alike: int, only_stored: int, only_computed: int
) -> Iterator[RowsNotice]:
    name = dataset.name
    if lost:
        shown = "The inputs shown are those of the rows that meet the condition now"
        yield RowsNotice(
            "not_reproduced",
            dataset.node,
            f"The SQL of {name} no longer gives {lost:,} of these rows: its inputs have changed since they "
            f"were built, or it is not repeatable. {shown if is_start else 'Their inputs are missing here'}.",
        )
    elif only_computed or (only_stored and not dataset.incremental):
        yield RowsNotice(
            "inputs_changed",
            dataset.node,
            f"The inputs of {name} have changed since it was built, or its SQL is not repeatable: a full "
            f"build now would add {only_computed:,} and remove {only_stored:,} of its rows.",
        )
    if alike:
        yield RowsNotice(
            "alike_rows",
            dataset.node,
            f"The SQL of {name} gives {alike:,} more with the same values as these rows, in every column "
            "that can be compared. The inputs of all of them are shown.",
        )
