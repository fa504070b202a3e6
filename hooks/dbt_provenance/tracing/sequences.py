"""`match_recognize`, which finds runs of rows that follow a pattern."""

import re

from sqlglot import exp

from dbt_provenance.tracing.projections import project
from dbt_provenance.tracing.relations import Field, Name, RowSet, Source
from dbt_provenance.tracing.scopes import Frame, Scope
from dbt_provenance.tracing.syntax import unknown_part
from dbt_provenance.tracing.values import Role, constant


def matched(table: RowSet, node: exp.MatchRecognize, outer: Scope) -> RowSet:
    """Like a grouping: the partition, order and definitions are row inputs, and measures are aggregates."""
    if reason := unknown_part(node):
        return RowSet.opaque(reason, table.rows)
    scope = outer.inner(_under_each_symbol(table, node))
    scope.block = None
    keys = [field for key in node.args.get("partition_by") or () for field in project(key, scope)]
    order = [scope.value(node.args["order"])] if node.args.get("order") else []
    definitions = [scope.value(each) for each in node.args.get("define") or ()]
    options = " ".join(node.text(key) for key in ("rows", "after", "pattern")).lower()
    rows = (
        table.rows.then("partition by", [key.value for key in keys], Role.GROUP_BY)
        .then("order by", order, Role.SORT)
        .then(options, definitions)
    )
    measures = [field for each in node.args.get("measures") or () for field in _measure(each.this, scope)]
    kept = table.fields if node.text("rows").startswith("ALL") else keys
    return RowSet([*kept, *measures], outer.recorded(rows, "reshape", node))


def _under_each_symbol(table: RowSet, node: exp.MatchRecognize) -> Frame:
    """In `pattern (down+ up+)`, `up.price` is the table's column in the rows that `up` matched."""
    symbols = map(Name.loose, re.findall(r"[^\W\d][\w$]*", node.text("pattern")))
    return Frame(table, {symbol.folded: [Source([symbol], table)] for symbol in symbols})


def _measure(item: exp.Expr, scope: Scope) -> list[Field]:
    call = item.unalias()
    if isinstance(call, exp.Count) and call.this and call.this.is_star:
        # `count(up.*)` counts the rows that `up` matched, whatever they hold.
        return [Field(scope.rules.name(item.args["alias"]), constant(scope.sql(call).lower()))]
    return list(project(item, scope))
