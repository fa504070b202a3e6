"""The ways in which an expression can refer to a column."""

from sqlglot import exp

from dbt_provenance.tracing import names, stars
from dbt_provenance.tracing.functions import DATE_PARTS
from dbt_provenance.tracing.relations import Field, Name
from dbt_provenance.tracing.scopes import Scope
from dbt_provenance.tracing.shapes import member_of
from dbt_provenance.tracing.values import Value, derived, unknown


def path_of(node: exp.Expr, scope: Scope) -> list[Name] | None:
    """The parts of a dotted name, or None if the node is something else."""
    if isinstance(node, exp.Identifier):
        return [scope.rules.name(node)]
    if isinstance(node, (exp.Column, exp.Dot)):
        parts = node.parts if isinstance(node, exp.Column) else [node.this, node.expression]
        paths = [path_of(part, scope) for part in parts]
        return [name for path in paths for name in path or ()] if all(paths) else None
    return None


def field_of(node: exp.Column, scope: Scope) -> Field:
    """The column that a plain reference means, under the name that a result would give it."""
    if isinstance(node.this, exp.Identifier):
        name = scope.rules.name
        path = [name(part) for part in node.parts] if node.args.get("table") else [name(node.this)]
        return names.resolve(path, node, scope)
    source = names.source_named(stars.qualifier_of(node, scope), scope) if node.table else None
    if source and isinstance(node.this, exp.Parameter) and node.name.isdigit():
        return Field(Name.loose(f"${node.name}"), source.relation.at(int(node.name)))
    return Field(Name.loose(node.name), unknown(f"cannot tell which column {scope.sql(node)} is"))


def _column(node: exp.Column, scope: Scope) -> Value | None:
    return stars.as_value(node, scope) if isinstance(node.this, exp.Star) else field_of(node, scope).value


def _dot(node: exp.Dot, scope: Scope) -> Value | None:
    if isinstance(node.expression, exp.Star):
        return stars.as_value(node, scope)
    if isinstance(node.expression, exp.Identifier):
        return member_of(scope.value(node.this), scope.rules.name(node.expression))
    path = path_of(node.this, scope)
    if path is None:
        return None
    # `a.f(x)` calls a function of schema `a`, unless it is DuckDB's way to write `f(a, x)`.
    call = scope.value(node.expression)
    if scope.rules.family == "duckdb":
        if names.listed_column(path, scope):
            return scope.value(_as_call(node))
        if gaps := scope.frame.relation.gaps_for(path[0]):
            return derived("call", [call, unknown(f"{path[0].text} may be a column: {gaps[0].reason}")])
    return call


def _as_call(node: exp.Dot) -> exp.Expr:
    """A new tree for `f(a, x)`, so that what is known of `f` applies."""
    *qualifier, column = [part.copy() for part in node.this.find_all(exp.Identifier, bfs=False)]
    receiver = exp.Column(this=column, **dict(zip(("table", "db", "catalog"), qualifier[::-1], strict=False)))
    call = node.expression
    name = call.name if isinstance(call, exp.Anonymous) else call.key
    return exp.Anonymous(
        this=name, expressions=[receiver, *(each.copy() for each in call.iter_expressions())]
    )


def _position(node: exp.Expr, scope: Scope) -> Value | None:
    """DuckDB's `#2` and Snowflake's `$2`. Elsewhere `$2` is a bound parameter."""
    is_column = isinstance(node, exp.PositionalColumn) or scope.rules.family == "snowflake"
    return scope.frame.relation.at(int(node.name)) if is_column and node.name.isdigit() else None


def _unit(node: exp.Var, scope: Scope) -> Value | None:
    """The parser takes any word for a unit in `date_trunc(grain, day)`, even a column's name."""
    if node.arg_key != "unit" or node.name.lower() in DATE_PARTS:
        return None
    field = names.listed_column([Name.loose(node.name)], scope)
    return field.value if field else None


def identifier_call(node: exp.Expr, scope: Scope) -> Value | None:
    """`identifier('a')`, in Snowflake and Databricks."""
    if not isinstance(node, exp.Anonymous):
        argument = node.this
    elif node.name.lower() == "identifier" and node.expressions:
        argument = node.expressions[0]
    else:
        return None
    if not argument.is_string:
        return unknown("identifier() names a column only when the statement runs")
    return scope.value(exp.to_column(argument.name, dialect=scope.context.dialect))


READERS = {
    exp.Column: _column,
    exp.Dot: _dot,
    exp.PositionalColumn: _position,
    exp.Parameter: _position,
    exp.Var: _unit,
    exp.Anonymous: identifier_call,
    # Older parsers have no class for it.
    getattr(exp, "DynamicIdentifier", exp.Anonymous): identifier_call,
}
