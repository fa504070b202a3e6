"""Follows data through statements that run one after another: hooks, and the SQL of a Python model."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from dbt_provenance.graph.graph import spelling_in
from dbt_provenance.graph.lineage import STAR, DerivationStep, Input, Lineage, TracedColumn
from dbt_provenance.graph.unique import unique
from dbt_provenance.tracing.project.edits import (
    as_partial,
    as_partial_column,
    chained,
    digest,
    distinct_in,
    either,
)
from dbt_provenance.tracing.project.outputs import lists_every_column

_TEMPORARY = re.compile(r"(?i)\b(?:create\s+(?:\w+\s+){0,3}|into\s+)(?:temp|temporary|volatile)\s")
_DROPPED = re.compile(r"(?i)\s*drop\s+(?:table|view)\s+(?:if\s+exists\s+)?((?:[^\s;,]+\s*,\s*)*[^\s;,]+)")


class HookWrites:
    """What the statements so far have put into tables other than the node's own."""

    def __init__(self) -> None:
        self._tables: dict[str, Lineage] = {}
        self._created: set[str] = set()
        self._temporary: set[str] = set()

    def add(self, statement: Lineage, sql: str) -> Lineage:
        """Note a statement that `resolve` has been through, and give all that its target now holds."""
        table = statement.target or ""
        if statement.action == "create":
            self._created.add(table)
            self._tables[table] = statement
        else:
            self._tables[table] = after(self._tables.get(table, Lineage("resolved", target=table)), statement)
        if (statement.action == "create" and _TEMPORARY.search(sql)) or "#" in table:
            self._temporary.add(table)
        return self._tables[table]

    def note_drop(self, sql: str) -> None:
        if dropped := _DROPPED.match(sql):
            names = tuple(f".{name}" for name in re.sub(r'["`\s]', "", dropped[1]).casefold().split(","))
            self._temporary.update(table for table in self._tables if f".{table}".casefold().endswith(names))

    def is_created(self, table: str) -> bool:
        return table in self._created

    def resolve(self, lineage: Lineage) -> Lineage:
        """Each read of a table that was written becomes a read of what went into it."""
        for table in [table for table in lineage.tables if table in self._tables]:
            lineage = through(lineage, table, self._tables[table], has_more=table not in self._created)
        return lineage

    def lasting(self) -> tuple[Lineage, ...]:
        """The tables that outlive the statements, and that some table's data went into."""
        return tuple(
            replace(found, columns=tuple(one for one in found.columns if one.inputs or one.reason))
            for table, found in self._tables.items()
            if table not in self._temporary
            and set(found.tables) - {table}
            and (found.status != "resolved" or any(column.inputs for column in found.columns))
        )


def through(lineage: Lineage, table: str, held: Lineage, *, has_more: bool = False) -> Lineage:
    """Follow reads of a table to what it holds. With `has_more`, it also holds data from elsewhere."""
    name_of = spelling_in(column.name for column in held.columns)
    columns = {column.name: column for column in held.columns}

    def column_behind(source: Input) -> TracedColumn | None:
        return columns.get(name_of(source.column) or "") if source.table == table else None

    def origins(inputs: Iterable[Input]) -> Iterator[Input]:
        for source in inputs:
            if source.table != table or has_more:
                yield source
            if inner := column_behind(source):
                yield from (chained(source, each) for each in inner.inputs)

    def followed(column: TracedColumn) -> TracedColumn:
        behind = [column_behind(source) for source in column.inputs if source.table == table]
        known = [inner for inner in behind if inner]
        is_copy = len(known) == 1 and [source.subtype for source in column.inputs] == ["IDENTITY"]
        column = replace(
            column,
            inputs=unique(origins(column.inputs)),
            expression=known[0].expression if is_copy else column.expression,
            logic=digest(column.logic, *(inner.logic for inner in known)) if known else column.logic,
            steps=unique(*(inner.steps for inner in known), () if known else held.steps, column.steps),
        )
        doubts = (inner.reason if inner else held.reason for inner in behind)
        return as_partial_column(column, doubt) if (doubt := next(filter(None, doubts), None)) else column

    def elsewhere(places: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
        return [place for place in places if has_more or place[0] != table]

    result = replace(
        lineage,
        columns=tuple(map(followed, lineage.columns)),
        rows=unique(origins(lineage.rows), held.rows),
        distinct=unique(origins(lineage.distinct)),
        tables=unique((each for each in lineage.tables if has_more or each != table), held.tables),
        row_logic=digest(lineage.row_logic, held.row_logic),
        reads=unique(elsewhere(lineage.reads), held.reads),
        missing=unique(elsewhere(lineage.missing), held.missing),
        steps=unique(held.steps, lineage.steps),
    )
    return as_partial(result, held.reason) if held.reason else result


def after(held: Lineage, statement: Lineage, *, is_always_run: bool = True) -> Lineage:
    """What a table holds once a statement has written to it."""
    if statement.action == "create" and is_always_run:
        return replace(statement, target=held.target, action=held.action)
    is_update = statement.action == "update"
    name_of = spelling_in(column.name for column in held.columns)
    dropped = set(map(name_of, statement.dropped))
    columns = {column.name: column for column in held.columns if column.name not in dropped}
    # Only an update of every row leaves nothing of what a column held.
    replaces = is_update and is_always_run and not statement.rows and not statement.steps
    for column in (each for each in statement.columns if each.name != STAR):
        name = name_of(column.name) or column.name
        if is_update:
            # It adds and removes no row: its joins and filters decide which values change.
            logic = digest(column.logic, statement.row_logic)
            column = replace(column, inputs=unique(column.inputs, statement.rows), logic=logic)
        column = replace(column, name=name)
        columns[name] = column if replaces or name not in columns else _overwritten(columns[name], column)
    lineage = replace(
        held,
        columns=tuple(columns.values()),
        tables=unique(held.tables, statement.tables),
        reads=unique(held.reads, statement.reads),
        missing=unique(held.missing, statement.missing),
    )
    if not is_update and statement.action != "alter":
        lineage = _with_rows_of(lineage, statement)
    if not statement.reason:
        return lineage
    may_write_any = statement.action != "delete" and not lists_every_column(statement)
    return as_partial(lineage, statement.reason, every_column=may_write_any)


def _overwritten(old: TracedColumn, new: TracedColumn) -> TracedColumn:
    return replace(either(old, new), expression=new.expression, steps=unique(old.steps, new.steps))


def _with_rows_of(lineage: Lineage, statement: Lineage) -> Lineage:
    """A delete bears on every column. The clauses of an insert are among the steps of those it writes."""
    removals: tuple[DerivationStep, ...] = statement.steps if statement.action == "delete" else ()
    return replace(
        lineage,
        columns=tuple(replace(column, steps=(*column.steps, *removals)) for column in lineage.columns),
        rows=unique(lineage.rows, statement.rows),
        distinct=distinct_in(lineage, statement),
        row_logic=digest(lineage.row_logic, statement.row_logic),
        steps=(*lineage.steps, *removals),
    )
