"""`order by` and `limit`. An order is a row input only where some rows are then left out."""

from sqlglot import exp

from dbt_provenance.tracing.relations import RowSet
from dbt_provenance.tracing.scopes import Scope
from dbt_provenance.tracing.shapes import either
from dbt_provenance.tracing.values import Role, Value, derived


def key_value(node: exp.Expr, result: RowSet, scope: Scope, *, outputs_first: bool = False) -> Value:
    """A sorting or grouping key, which may be an output column's position or name."""
    if isinstance(node, exp.Literal) and node.is_int:
        return result.at(int(node.name))
    is_bare_name = isinstance(node, exp.Column) and not node.table
    if outputs_first and is_bare_name and (outputs := result.named(scope.rules.name(node))):
        return scope.read(outputs[0])
    may_be_all = outputs_first and isinstance(node, (exp.Var, exp.Column)) and node.name.lower() == "all"
    if may_be_all and scope.sql(node).lower() == "all":
        return either(result.values)
    return scope.value(node)


def ordered(result: RowSet, node: exp.Expr, scope: Scope) -> RowSet:
    """The result under the `order by`, `limit`, `offset` and `sample` of `node`."""
    rows, order = result.rows, result.order
    if clause := node.args.get("order"):
        keys = [key_value(key.this, result, scope, outputs_first=True) for key in clause.expressions]
        directions = [(bool(key.args.get("desc")), key.args.get("nulls_first")) for key in clause.expressions]
        order = derived(f"order by {directions}", keys)
    cuts = [scope.value(cut) for key in ("limit", "offset") if (cut := node.args.get(key))]
    distinct = node.args.get("distinct")
    if order and (cuts or (isinstance(distinct, exp.Distinct) and distinct.args.get("on"))):
        rows = rows.then("order by", [order], Role.SORT)
        if clause:
            rows = scope.recorded(rows, "limit", clause, [order])
    if sample := node.args.get("sample"):
        cuts.append(scope.value(sample))
    if cuts:
        text = [cut for key in ("sample", "limit", "offset") if (cut := node.args.get(key))]
        rows = scope.recorded(rows.then("limit", cuts), "limit", text[0], cuts, text)
    return RowSet(result.fields, rows, result.starred, order)
