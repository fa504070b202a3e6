"""Turns the statement's relation into the public `Lineage`."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

from sqlglot import ErrorLevel, exp

from dbt_provenance.graph.lineage import Input, Lineage, Status, Subtype, TracedColumn
from dbt_provenance.graph.unique import unique
from dbt_provenance.tracing.relations import RowSet
from dbt_provenance.tracing.scopes import Context
from dbt_provenance.tracing.values import DIRECT, Edge, Role, Rows, Value, digest

_REASONS_SHOWN = 3
_SUBTYPES: dict[Role, Subtype] = {role: role.name for role in Role}  # type: ignore[misc]
_Inputs = tuple[Input, ...]


def lineage_of(relation: RowSet, context: Context) -> Lineage:
    sql_of = sql_writer(context)
    steps_of = context.steps.reader(sql_of)
    columns, values = [], relation.values
    for field in relation.fields:
        edges, logic, doubt, _, _, sql, steps, clauses, _ = field.value
        status: Status = "resolved" if not doubt else "partial" if edges else "unresolved"
        expression = sql_of(sql) if isinstance(sql, exp.Expr) else sql
        own = steps_of(steps, clauses | relation.rows.clauses)
        columns.append(
            TracedColumn(field.name.text, status, _inputs(edges), expression, doubt, digest([logic]), own)
        )
    subqueries = [value.rows for value in values if value.rows]
    inputs = Rows("result", [relation.rows, *subqueries]).all_inputs()
    doubts = unique(context.doubts, [value.doubt for value in (*values, *inputs) if value.doubt])
    rows, distinct = _row_inputs(inputs, columns)
    return Lineage(
        status=_status(columns, doubts),
        reason=_summary(doubts),
        columns=tuple(columns),
        rows=rows,
        distinct=distinct,
        tables=tuple(context.catalog.opened),
        row_logic=relation.rows.logic,
        reads=tuple(sorted(context.catalog.reads)),
        missing=tuple(sorted(context.catalog.missing)),
        unbound=tuple(sorted(context.catalog.unbound)),
        unknown_functions=tuple(sorted(context.definitions.unknown)),
        steps=steps_of(0, relation.rows.clauses | relation.rows.outer_joins),
    )


def _row_inputs(inputs: Iterable[Value], columns: Iterable[TracedColumn]) -> tuple[_Inputs, _Inputs]:
    """All row inputs, and those that are so only as selected columns of a `select distinct`."""
    edges = {(table, column, role, False) for value in inputs for table, column, role, _ in value.edges}
    if Role.DISTINCT not in {role for _, _, role, _ in edges}:
        return _inputs(frozenset(edges)), ()
    keys = {
        (table, column, Role.GROUP_BY, False) for table, column, role, _ in edges if role is Role.DISTINCT
    }
    others = {edge for edge in edges if edge[2] is not Role.DISTINCT}
    selected = {source[:2] for column in columns for source in column.inputs}
    only_distinct = frozenset(key for key in keys - others if key[:2] in selected)
    return _inputs(frozenset(others | keys)), _inputs(only_distinct)


def _status(columns: Sequence[TracedColumn], doubts: Sequence[str]) -> Status:
    if not doubts:
        return "resolved"
    return "partial" if any(column.status != "unresolved" for column in columns) else "unresolved"


def _summary(doubts: Sequence[str]) -> str | None:
    more = [f"and {len(doubts) - _REASONS_SHOWN} more"] if len(doubts) > _REASONS_SHOWN else []
    return "; ".join([*doubts[:_REASONS_SHOWN], *more]) or None


def sql_writer(context: Context) -> Callable[[exp.Expr], str | None]:
    # It numbers the aliases that it makes up, so one that served other statements would give other text.
    generator = context.dialect.generator(
        comments=False, normalize_functions="lower", unsupported_level=ErrorLevel.IGNORE
    )
    texts: dict[int, str | None] = {}

    def text(sql: exp.Expr) -> str | None:
        if type(sql) is exp.Column and (plain := _plain_name(sql)):
            return plain
        if (key := id(sql)) not in texts:
            try:
                # Tracing is over, so the generator is free to change the tree, and no copy is needed.
                texts[key] = generator.generate(sql, copy=False)
            except (TypeError, AttributeError, LookupError, ValueError):
                # It fails on a few trees that the parser accepts, which need not cost a column its edges.
                texts[key] = None
        return texts[key]

    return text


def _plain_name(column: exp.Column) -> str | None:
    """Most steps only rename a column, and need no generator."""
    names = []
    for part in column.parts:
        if type(part) is not exp.Identifier or part.quoted:
            return None
        names.append(part.this)
    return ".".join(names)


@lru_cache(maxsize=4096)
def _inputs(edges: frozenset[Edge]) -> _Inputs:
    """A column's direct edges become one, the strongest. It is masked only if every path masks it."""
    merged: dict[tuple[str, str, Role | None], Input] = {}
    for table, column, role, masked in sorted(edges):
        is_direct = role in DIRECT
        key = (table, column, None if is_direct else role)
        masked = masked and (key not in merged or merged[key].masking)
        merged[key] = Input(table, column, "DIRECT" if is_direct else "INDIRECT", _SUBTYPES[role], masked)
    return tuple(merged.values())
