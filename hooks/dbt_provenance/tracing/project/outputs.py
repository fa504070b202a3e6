"""Checks the columns that a node's SQL gives against those that its relation really has."""

import re
from collections.abc import Sequence
from dataclasses import replace

from dbt_provenance.graph.graph import spelling_in
from dbt_provenance.graph.lineage import STAR, Lineage, TracedColumn
from dbt_provenance.graph.project import Schema
from dbt_provenance.tracing.project.datasets import KnownColumns
from dbt_provenance.tracing.project.edits import as_partial
from dbt_provenance.words import first_of

_POSTGRES_NAME_BYTES = 63
_NAMES_SHOWN = 5


def lists_every_column(lineage: Lineage) -> bool:
    return bool(lineage.columns) and all(column.name != STAR for column in lineage.columns)


def with_real_names(lineage: Lineage, real: Schema, sql: str) -> Lineage:
    """Name each column as the warehouse does, which may change its case, cut it short or make a name up."""
    spelling = spelling_in(real)
    names: dict[int, str] = {}
    taken: set[str] = set()
    for index, column in enumerate(lineage.columns):
        short = column.name.encode()[:_POSTGRES_NAME_BYTES].decode(errors="ignore")
        if (name := spelling(column.name) or spelling(short)) and name not in taken:
            names[index] = name
            taken.add(name)
    in_order = list(real)
    if len(names) < len(real) == len(lineage.columns) and all(in_order[i] == n for i, n in names.items()):
        for index, column in enumerate(lineage.columns):
            if index not in names and (column.name in taken or not _has_a_name(column, sql)):
                names[index] = in_order[index]
    columns = tuple(
        column if names.get(index, column.name) == column.name else replace(column, name=names[index])
        for index, column in enumerate(lineage.columns)
    )
    return replace(lineage, columns=columns)


def _has_a_name(column: TracedColumn, sql: str) -> bool:
    """Whether the SQL or a star named a column, as opposed to leaving that to the warehouse."""
    name = column.name.casefold()
    return any(source.column.casefold() == name for source in column.inputs) or _is_written(name, sql)


def _is_written(name: str, sql: str) -> bool:
    return bool(name) and bool(re.search(rf"(?<!\w){re.escape(name)}(?![\w(])", sql, re.IGNORECASE))


def fitted(lineage: Lineage, real: Schema) -> Lineage:
    """Exactly the relation's columns. A difference from the SQL's makes the lineage partial."""
    traced = {column.name: column for column in reversed(lineage.columns)}
    is_listed = lists_every_column(lineage)
    unknown = "the relation has this column, but the SQL does not give it" if is_listed else lineage.reason
    columns = tuple(traced.get(name) or TracedColumn(name, "unresolved", reason=unknown) for name in real)
    lineage = replace(lineage, columns=columns)
    if is_listed and (extra := [name for name in real if name not in traced]):
        lineage = as_partial(lineage, f"the relation has {_some(extra)}, which the SQL does not give")
    if absent := [name for name in reversed(traced) if name not in real and name != STAR]:
        lineage = as_partial(lineage, f"the SQL gives {_some(absent)}, which the relation lacks")
    return lineage


def columns_with(real: Schema, lineage: Lineage) -> KnownColumns:
    """A table's real columns, if it has any yet, and those that its SQL gives it."""
    spelling = spelling_in(real)
    named = (column.name for column in lineage.columns if column.name != STAR)
    schema = {**real, **{name: "" for name in named if not spelling(name)}}
    return KnownColumns(schema, is_complete=bool(real) or lists_every_column(lineage))


def behind_star(lineage: Lineage, real: Schema, table: str) -> Schema | None:
    """The columns of the one table whose schema was unknown, as the relation built from it shows them."""
    explained = {column.name: column for column in lineage.columns}
    read = [column for source, column in lineage.reads if source == table]
    passed_on = [name for name in real if name not in explained or _is_copy(explained[name], table)]
    # DuckDB renames the second `id` of a result to `id_1` or `id:1`, which is no column of any table.
    if any((twin := re.fullmatch(r"(.+)[_:]\d+", name)) and twin[1] in real for name in passed_on):
        return None
    spelling = spelling_in(passed_on)
    return dict.fromkeys([*passed_on, *(name for name in read if not spelling(name))], "")


def _is_copy(column: TracedColumn, table: str) -> bool:
    return [(each.table, each.column.casefold()) for each in column.inputs] == [
        (table, column.name.casefold())
    ]


def _some(names: Sequence[str]) -> str:
    return f"column{'s' if len(names) > 1 else ''} {first_of(names, _NAMES_SHOWN)}"
