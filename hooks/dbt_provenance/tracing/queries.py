"""Turns any kind of query into a `RowSet`."""

from sqlglot import exp

from dbt_provenance.tracing import pivots, sources, writes
from dbt_provenance.tracing.ctes import with_ctes
from dbt_provenance.tracing.ordering import ordered
from dbt_provenance.tracing.relations import Field, Name, RowSet
from dbt_provenance.tracing.scopes import Frame, Scope
from dbt_provenance.tracing.selects import select_relation
from dbt_provenance.tracing.set_operations import set_relation
from dbt_provenance.tracing.shapes import either
from dbt_provenance.tracing.steps import Text, listed
from dbt_provenance.tracing.syntax import unknown_in_query
from dbt_provenance.tracing.values import Rows

_ROWS_SHOWN = 20


def relation_of(node: exp.Expr, outer: Scope) -> RowSet:
    scope = with_ctes(node, outer)
    if isinstance(node, exp.Select):
        relation = select_relation(node, scope)
    elif isinstance(node, exp.Table):
        # Its sample is read with it, and it has no order or limit.
        relation = sources.joined_item(node, scope.inner()).relation
    elif isinstance(node, writes.WRITES):
        relation = writes.returned_by(node, scope.inner())
    else:
        body = _body(node, scope)
        relation = ordered(body, node, scope.inner(Frame.of(body)))
    reason = unknown_in_query(node)
    return RowSet.opaque(reason, relation.rows) if reason else relation


def _body(node: exp.Expr, scope: Scope) -> RowSet:
    if isinstance(node, exp.SetOperation):
        return set_relation(node, scope)
    if isinstance(node, (exp.Subquery, exp.Paren)):
        return scope.query(node.this)
    if isinstance(node, exp.Values):
        return _values(node, scope)
    if isinstance(node, exp.Pivot) and node.this:
        return pivots.pivoted(sources.joined_item(node.this, scope.inner()), node, scope)
    return RowSet.opaque(f"{node.key} is not supported as a query")


def _values(node: exp.Values, scope: Scope) -> RowSet:
    rows = [row.expressions if isinstance(row, exp.Tuple) else [row] for row in node.expressions]
    if len({len(row) for row in rows}) != 1:
        return RowSet.opaque("the rows of a values list differ in length")
    prefix, first = scope.rules.first_values_column
    fields = [
        Field(Name.loose(f"{prefix}{number}"), either([scope.value(cell) for cell in cells]))
        for number, cells in enumerate(zip(*rows, strict=True), first)
    ]
    return RowSet(fields, scope.recorded(Rows(f"{len(rows)} values"), "reshape", node, text=_written(node)))


def _written(values: exp.Values) -> Text:
    shown = listed(values.expressions[:_ROWS_SHOWN])
    return ["VALUES", *shown, *(["..."] if len(values.expressions) > _ROWS_SHOWN else [])]
