"""The ways in which an expression can refer to a column."""

from sqlglot import exp

from dbt_provenance.tracing import calls, names, stars
from dbt_provenance.tracing.relations import Field, Name, RowSet
from dbt_provenance.tracing.scopes import Readers, Scope
from dbt_provenance.tracing.shapes import member_of
from dbt_provenance.tracing.syntax import is_label
from dbt_provenance.tracing.values import Value, constant, derived, unknown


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
    parts, name = node.args, scope.rules.name
    if type(own := parts["this"]) is exp.Identifier:
        if not (table := parts.get("table")):
            return names.resolve([name(own)], node, scope)
        if not parts.get("db"):
            return names.resolve([name(table), name(own)], node, scope)
        return names.resolve([name(part) for part in node.parts], node, scope)
    source = names.source_named(stars.qualifier_of(node, scope), scope) if node.table else None
    if source and isinstance(node.this, exp.Parameter) and (position := node.this.name).isdigit():
        return Field(Name.loose(f"${position}"), _at(source.relation, position))
    return Field(Name.loose(node.name), unknown(f"cannot tell which column {scope.sql(node)} is"))


def _column(node: exp.Column, scope: Scope) -> Value | None:
    return stars.as_value(node, scope) if type(node.this) is exp.Star else field_of(node, scope).value


def _dot(node: exp.Dot, scope: Scope) -> Value | None:
    if isinstance(node.expression, exp.Star):
        return stars.as_value(node, scope)
    if isinstance(node.expression, exp.Identifier):
        return _in_receiver(node, scope) or member_of(
            scope.value(node.this), scope.rules.name(node.expression)
        )
    path, call = path_of(node.this, scope), node.expression
    if not isinstance(call, exp.Anonymous):
        return scope.value(call) if path and isinstance(call, exp.Func) else None
    # `a.f(x)` calls a function of schema `a`, unless it is a way to write `f(a, x)`.
    if path is None or (scope.rules.chains_calls and names.listed_column(path, scope)):
        name = calls.name_of(call)
        return (
            calls.called(call, name, scope, [scope.value(node.this)]) if calls.is_users(name, scope) else None
        )
    value = calls.called(call, calls.name_of(call, path), scope) or scope.value(call)
    if scope.rules.chains_calls and (gaps := scope.frame.relation.gaps_for(path[0])):
        return derived("call", [value, unknown(f"{path[0].text} may be a column: {gaps[0].reason}")])
    return value


def _in_receiver(node: exp.Expr, scope: Scope) -> Value | None:
    """Left of a chained call such as `(a + b).abs()`, the parser leaves columns as bare identifiers."""
    is_key = isinstance(node.parent, (exp.PropertyEQ, exp.Kwarg, exp.ColumnDef)) and node.arg_key == "this"
    if is_key or not (path := path_of(node, scope)):
        return None
    below = node
    while above := below.parent:
        if isinstance(above, exp.Dot) and below.arg_key == "this" and isinstance(above.expression, exp.Func):
            return names.resolve(path, node, scope).value
        below = above
    return None


def _identifier(node: exp.Identifier, scope: Scope) -> Value | None:
    """A lambda's variable, a label, or a column that the parser did not recognise as one."""
    if is_label(node):
        return None
    if value := _in_receiver(node, scope):
        return value
    name = scope.rules.name(node)
    above: exp.Expr | None = node
    while above := above and above.find_ancestor(exp.Lambda):
        if any(variable.name.lower() == name.folded for variable in above.expressions):
            return names.resolve([name], node, scope).value
    return unknown(
        f"cannot tell what the name {name.text} is in {node.parent.key if node.parent else 'this place'}"
    )


def _data_type(node: exp.Expr, scope: Scope) -> Value | None:
    """The names in a type are those of its fields."""
    return None if not any(node.iter_expressions()) else constant(scope.sql(node).lower())


def _next_value(node: exp.Expr, scope: Scope) -> Value:
    return constant(scope.sql(node).lower())


def _static_call(node: exp.Expr, scope: Scope) -> Value:
    """T-SQL's `geography::Point(a, b, 4326)`."""
    return scope.value(node.expression)


def _position(node: exp.Expr, scope: Scope) -> Value | None:
    """DuckDB's `#2` and Snowflake's `$2`. Elsewhere `$2` is a parameter, as `@a` is."""
    if scope.parameters and isinstance(node, exp.Parameter) and scope.rules.family != "snowflake":
        for position, field in enumerate(scope.parameters, 1):
            if node.name.lower() in (str(position), field.name.folded.removeprefix("@")):
                return field.value
    is_column = isinstance(node, exp.PositionalColumn) or scope.rules.family == "snowflake"
    return _at(scope.frame.relation, node.name) if is_column and node.name.isdigit() else None


def _at(relation: RowSet, position: str) -> Value:
    if len(relation.fields) == 1 and relation.gaps:
        column = relation.gaps[0].column(Name.loose(f"${position}"))
        # The columns of a staged file have no other names.
        if column.base and column.base[0].startswith("@"):
            return column.value
    return relation.at(int(position))


def _identifier_call(node: exp.Expr, scope: Scope) -> Value:
    """`identifier('a')`, in Snowflake and Databricks."""
    argument = next(node.iter_expressions())
    if not argument.is_string:
        return unknown("identifier() names a column only when the statement runs")
    return scope.value(exp.to_column(argument.name, dialect=scope.context.dialect))


READERS: Readers = {
    "column": _column,
    "dot": _dot,
    "identifier": _identifier,
    "datatype": _data_type,
    "nextvaluefor": _next_value,
    "scoperesolution": _static_call,
    "dynamicidentifier": _identifier_call,
    "positionalcolumn": _position,
    "parameter": _position,
}
CALL_READERS: Readers = {"identifier": _identifier_call}
