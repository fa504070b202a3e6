"""What a dataset's table or SQL, or an expression over it, reads. Tables go by their written names still."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from dbt_provenance import tracing
from dbt_provenance.exchange.bi.content import Sql, Table
from dbt_provenance.exchange.bi.matching import TableMatcher
from dbt_provenance.graph.consumers import ChartRead
from dbt_provenance.graph.graph import spelling
from dbt_provenance.graph.lineage import STAR, Input, Lineage

SHOWN = ChartRead(None, "DIRECT", "IDENTITY")
FILTERED = ChartRead(None, "INDIRECT", "FILTER")
COUNTED = ChartRead(None, "DIRECT", "AGGREGATION", masking=True)
NAMED = ChartRead()

_PART = r"""(?:"[^"]+"|`[^`]+`|\[[^\]]+\]|[\w$-]+)"""
_WHOLE_TABLE = re.compile(rf"(?i)\s*select\s+\*\s+from\s+{_PART}(?:\.{_PART})*\s*;?\s*")
_AFTER_FROM = re.compile(rf"(?i)(?:\bfrom\s+|\bjoin\s+|,\s*)(?=({_PART}(?:\.{_PART})*))")
_STAR = re.compile(r"(?i)(?:\bselect|\bdistinct|[,.])\s*\*")
_STRENGTHS: dict[str | None, int] = {"IDENTITY": 0, "TRANSFORMATION": 1, "AGGREGATION": 2, "CONDITIONAL": 3}
"""Any other indirect use is stronger than these."""


class TableRef(NamedTuple):
    """A table as one dataset names it."""

    dataset: str
    table: Table


class FieldKey(NamedTuple):
    dataset: str
    name: str


class BiUse(NamedTuple):
    """With no `parent`, it is a doubt: there may be tables that we know nothing of."""

    parent: TableRef | FieldKey | None
    reading: ChartRead


Uses = frozenset[BiUse]


@dataclass(frozen=True)
class QueryResult:
    """The columns of a table or a query, and what is read whichever of them are used."""

    columns: Mapping[str, Uses] = field(default_factory=dict)
    rows: Uses = frozenset()
    open_tables: tuple[TableRef, ...] = ()
    """Those that `*` passes on whole, with any column that they gain."""

    def column(self, name: str) -> Uses | None:
        if known := spelling(name, self.columns):
            return self.columns[known]
        if len(self.open_tables) == 1:
            return frozenset([BiUse(self.open_tables[0], SHOWN._replace(column=name))])
        return None

    @property
    def row_inputs(self) -> Uses:
        """`rows`, without the columns that the SQL only names."""
        return frozenset(use for use in self.rows if not use.reading.is_only_named)

    @property
    def everything(self) -> Uses:
        whole = (BiUse(table, SHOWN._replace(column=STAR)) for table in self.open_tables)
        listed = (use for uses in self.columns.values() for use in uses)
        return frozenset([*whole, *(use for use in listed if use.parent not in self.open_tables)])


def of_table(dataset: str, table: Table, matcher: TableMatcher) -> QueryResult:
    ref = TableRef(dataset, table)
    names = {name for candidate in matcher.candidates(table) for name in candidate.columns}
    columns = {name: frozenset([BiUse(ref, SHOWN._replace(column=name))]) for name in sorted(names)}
    return QueryResult(columns, frozenset([BiUse(ref, ChartRead())]), (ref,))


def of_sql(
    dataset: str, sql: Sql, dialect: str, matcher: TableMatcher, inner: Callable[[str], QueryResult | None]
) -> QueryResult:
    """`inner` gives the result behind a name that stands for another dataset."""

    def result_of(name: str) -> QueryResult:
        return inner(name) or of_table(dataset, _table(name, sql), matcher)

    # The first pass only finds out which tables there are.
    lineage = tracing.trace_sql(sql.text, dialect)
    if lineage.status == "unresolved" and not lineage.tables:
        return _guessed(sql.text, result_of)
    tables = {name: result_of(name) for name in lineage.tables}
    if _WHOLE_TABLE.fullmatch(sql.text) and len(tables) == 1:
        return next(iter(tables.values()))
    if schemas := {name: dict.fromkeys(one.columns, "") for name, one in tables.items() if one.columns}:
        lineage = tracing.trace_sql(sql.text, dialect, schemas)
        if lineage.missing or lineage.unbound:
            # The tool may know of columns that dbt has not recorded, or no longer builds.
            lineage = tracing.trace_sql(sql.text, dialect, schemas, open_tables=schemas)
    return _traced(lineage, tables, has_star=bool(_STAR.search(sql.text)))


def through(uses: Iterable[BiUse], how: ChartRead) -> Uses:
    """What the uses come to, when their result is in turn read as `how` says."""
    return frozenset(BiUse(parent, _combined(reading, how)) for parent, reading in uses)


def doubted(uses: Iterable[BiUse], reason: str) -> Uses:
    """Any column of the tables among the uses may be read too, and so may other tables."""
    tables = (use.parent for use in uses if isinstance(use.parent, TableRef))
    return frozenset(BiUse(table, ChartRead(STAR, doubt=reason)) for table in (None, *tables))


def _traced(lineage: Lineage, tables: Mapping[str, QueryResult], has_star: bool) -> QueryResult:
    def read(table: str, column: str, how: ChartRead) -> Uses:
        result = tables.get(table, QueryResult())
        found = result.column(column)
        if found is None:
            return doubted(result.rows, "a column that it names is not known")
        return through(found, how)

    def fed_by(inputs: Iterable[Input]) -> Uses:
        each = (
            read(one.table, one.column, ChartRead(None, one.type, one.subtype, one.masking)) for one in inputs
        )
        return frozenset().union(*each)

    columns: dict[str, Uses] = {}
    for column in lineage.columns:
        columns[column.name] = columns.get(column.name, frozenset()) | fed_by(column.inputs)
    named = (read(table, column, NAMED) for table, column in (*lineage.reads, *lineage.missing))
    rows = fed_by(lineage.rows).union(*named, *(one.rows for one in tables.values()))
    if lineage.status != "resolved":
        # The tracer's own reason may quote the SQL, and so a value.
        rows |= doubted(rows, "its SQL could be traced only in part")
    copied = {(one.table, one.column) for column in lineage.columns for one in column.inputs}
    starred = (
        table
        for name, result in tables.items()
        if has_star and result.columns and all((name, column) in copied for column in result.columns)
        for table in result.open_tables
    )
    return QueryResult(columns, rows, tuple(starred))


def _guessed(sql: str, result_of: Callable[[str], QueryResult]) -> QueryResult:
    """SQL that cannot be parsed may read each known table whose name stands where a table's could."""
    reason = "its SQL could not be parsed"
    results = (result_of(re.sub(r'["`\[\]]', "", name)) for name in set(_AFTER_FROM.findall(sql)))
    return QueryResult(
        rows=doubted((use for result in results if result.columns for use in result.rows), reason)
    )


def _table(name: str, sql: Sql) -> Table:
    *_, database, schema, table = ["", "", *name.split(".")]
    return Table(table, schema or sql.schema, database or sql.database)


def _combined(inner: ChartRead, outer: ChartRead) -> ChartRead:
    if inner.type is None:
        return inner
    if outer.type is None:
        return ChartRead(inner.column, doubt=inner.doubt)
    strongest = max(outer, inner, key=lambda one: _STRENGTHS.get(one.subtype, math.inf))
    masking = strongest.type == "DIRECT" and (inner.masking or outer.masking)
    return inner._replace(type=strongest.type, subtype=strongest.subtype, masking=masking)
