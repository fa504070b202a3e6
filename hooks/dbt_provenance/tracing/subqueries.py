"""A query that is used as a value."""

from sqlglot import exp

from dbt_provenance.tracing.relations import RowSet
from dbt_provenance.tracing.scopes import Readers, Scope
from dbt_provenance.tracing.values import Role, Rows, Value, combine, digest


def is_used_as_value(query: exp.Expr) -> bool:
    above = query.parent
    while isinstance(above, (exp.Subquery, exp.SetOperation)):
        query, above = above, above.parent
    if isinstance(above, exp.Select):
        return query.arg_key == "expressions"
    return isinstance(above, (exp.Alias, exp.Condition, exp.Where, exp.Having, exp.PropertyEQ))


def _selected(node: exp.Expr, scope: Scope) -> Value:
    """What it selects. Its predicates are row inputs, and its order matters only to an array."""
    relation = scope.query_in(None, node)
    selected = _as_one_value(node, relation, scope)
    uses = [(selected, Role.IDENTITY, False)]
    if relation.order and isinstance(node.parent, exp.Array):
        uses.append((relation.order, Role.SORT, False))
    logic = digest([relation.rows.logic, *(value.logic for value, _, _ in uses)])
    value = combine(uses, logic, selected.shape)
    rows = Rows.of([relation.rows, *filter(None, [value.rows])])
    return value._replace(rows=rows, clauses=value.clauses | relation.rows.clauses, kept=selected.kept)


def _as_one_value(node: exp.Expr, relation: RowSet, scope: Scope) -> Value:
    is_struct = node.unnest().args.get("kind") == "STRUCT"
    return scope.record(relation) if is_struct or len(relation.fields) != 1 else relation.fields[0].value


def _exists(node: exp.Exists, scope: Scope) -> Value | None:
    """What it selects makes no difference. Spark's `exists(array, test)` is an ordinary function."""
    if node.expression:
        return None
    rows = scope.query_in(None, node.this).rows
    return Value(frozenset(), digest(["exists", rows.logic]), rows=rows, clauses=rows.clauses)


READERS: Readers = {
    **dict.fromkeys(("subquery", "select", "union", "intersect", "except", "values"), _selected),
    "exists": _exists,
}
