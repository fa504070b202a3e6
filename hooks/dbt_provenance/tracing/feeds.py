"""Table functions that give a table's rows again, with more columns: change feeds and time windows."""

from collections.abc import Mapping, Sequence

from sqlglot import exp

from dbt_provenance.tracing import names
from dbt_provenance.tracing.functions import function_name
from dbt_provenance.tracing.relations import Field, Name, RowSet
from dbt_provenance.tracing.scopes import Scope
from dbt_provenance.tracing.shapes import record_of
from dbt_provenance.tracing.values import ONE_ROW, Role, Value, constant, derived

_FEEDS: Mapping[tuple[str, str], Sequence[str]] = {
    ("bigquery", "appends"): ("_CHANGE_TYPE", "_CHANGE_TIMESTAMP"),
    ("bigquery", "changes"): ("_CHANGE_TYPE", "_CHANGE_TIMESTAMP", "_CHANGE_IS_FOR_UPDATE"),
    ("spark", "table_changes"): ("_change_type", "_commit_version", "_commit_timestamp"),
}
STREAM_COLUMNS = ("METADATA$ACTION", "METADATA$ISUPDATE", "METADATA$ROW_ID")
"""What Snowflake's `changes` clause adds."""
TIME_WINDOWS = ("window", "session_window")


def with_metadata(table: RowSet, columns: Sequence[str]) -> RowSet:
    added = (Field(Name.loose(column), constant(column.lower())) for column in columns)
    return table.with_fields([*table.fields, *added])


def passed_through(call: exp.Expr, scope: Scope) -> RowSet | None:
    """None if it is no such function, or its arguments are known only when it runs."""
    name, family = function_name(call), scope.rules.family
    reader = _READERS.get((family, name))
    if not reader and (family, name) not in _FEEDS:
        return None
    table, *others = _arguments(call)
    if not (relation := _table_in(table, scope)):
        return None
    return reader(relation, others, scope) if reader else with_metadata(relation, _FEEDS[family, name])


def _arguments(call: exp.Expr) -> list[exp.Expr]:
    return [each.expression if isinstance(each, exp.Kwarg) else each for each in call.iter_expressions()]


def _table_in(argument: exp.Expr, scope: Scope) -> RowSet | None:
    if (
        isinstance(argument, exp.Anonymous)
        and argument.name.lower() == "table"
        and len(argument.expressions) == 1
    ):
        argument = argument.expressions[0]
    if argument.is_string or isinstance(argument, exp.Column):
        text = argument.name if argument.is_string else scope.sql(argument)
        argument = exp.to_table(text, dialect=scope.context.dialect)
    return scope.query(argument) if isinstance(argument, (exp.Query, exp.Table)) else None


def _named(arguments: Sequence[exp.Expr], key: str) -> exp.Expr | None:
    given = (each for each in arguments if isinstance(each.parent, exp.Kwarg))
    return next((each for each in given if each.parent and each.parent.this.name.lower() == key), None)


def _column(table: RowSet, text: exp.Expr, scope: Scope) -> Field:
    return names.column_of(table, Name.loose(text.name), scope)


def _windowed(table: RowSet, arguments: Sequence[exp.Expr], scope: Scope) -> RowSet | None:
    """BigQuery's `tumble(table t, 'ts', interval 1 hour)` and `hop`."""
    if not arguments or not arguments[0].is_string:
        return None
    inputs = [_column(table, arguments[0], scope).value, *map(scope.value, arguments[1:])]
    added = [Field(Name.loose(bound), derived(bound, inputs)) for bound in ("window_start", "window_end")]
    return table.with_fields([*table.fields, *added])


def _gaps_filled(table: RowSet, arguments: Sequence[exp.Expr], scope: Scope) -> RowSet | None:
    """BigQuery's `gap_fill` gives the time and the partition's columns (row inputs), and the values."""
    time = _named(arguments, "ts_column") or arguments[0]
    keys, values = (_named(arguments, key) for key in ("partitioning_columns", "value_columns"))
    listed = (
        [each.expressions[0] if each.expressions else each for each in values.expressions] if values else []
    )
    listed = [each.this if isinstance(each, exp.Alias) else each for each in listed]
    indirect = [time, *(keys.expressions if keys else ())]
    is_positional = sum(not isinstance(each.parent, exp.Kwarg) for each in arguments) > 2
    if is_positional or not all(each.is_string for each in (*indirect, *listed)):
        return None
    grid = [_column(table, each, scope) for each in indirect]
    rest = [field for field in table.fields if not any(field is key for key in grid)]
    filled = [_column(table, each, scope) for each in listed] if values else rest
    fields = [
        each if each.gap else Field(each.name, derived("filled", [each.value])) for each in (grid[0], *filled)
    ]
    rows = table.rows.then("gap_fill", [key.value for key in grid], Role.GROUP_BY)
    return RowSet([fields[0], *grid[1:], *fields[1:]], rows)


def _without_columns(table: RowSet, arguments: Sequence[exp.Expr], scope: Scope) -> RowSet | None:
    """Trino's `exclude_columns(input => table(t), columns => descriptor(a, b))`."""
    gone = [_column(table, each, scope) for each in arguments[0].expressions]
    kept = [field for field in table.fields if not any(field is each for each in gone)]
    return None if table.gaps else table.with_fields(kept)


def time_window(call: exp.Expr, scope: Scope) -> Value | None:
    """Spark's `window(ts, '1 hour')` is a struct of two times."""
    if scope.rules.family != "spark":
        return None
    inputs = [scope.value(each) for each in call.expressions]
    bounds = [
        Field(Name.loose(bound), derived(f"{call.name.lower()} {bound}", inputs))
        for bound in ("start", "end")
    ]
    return record_of(RowSet(bounds, ONE_ROW))


_READERS = {
    ("bigquery", "tumble"): _windowed,
    ("bigquery", "hop"): _windowed,
    ("bigquery", "gapfill"): _gaps_filled,
    ("bigquery", "gap_fill"): _gaps_filled,
    ("trino", "exclude_columns"): _without_columns,
}
