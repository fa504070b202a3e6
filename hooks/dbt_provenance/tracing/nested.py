"""Expressions that build or take apart structs and arrays."""

from collections.abc import Sequence

from sqlglot import exp

from dbt_provenance.tracing import names, stars
from dbt_provenance.tracing.functions import function_name
from dbt_provenance.tracing.relations import Field, Name, Relation
from dbt_provenance.tracing.scopes import Frame, Scope
from dbt_provenance.tracing.shapes import Declared, element_of, member_of, members_of, record_of
from dbt_provenance.tracing.values import ONE_ROW, Role, Value, combine, constant, derived, digest

_TAKE_LAMBDAS = ("list", "array", "transform", "apply", "filter", "reduce", "map")


def _struct(node: exp.Struct, scope: Scope) -> Value:
    fields: list[Field] = []
    keys: list[Value] = []
    for position, item in enumerate(node.expressions, 1):
        if stars.is_star(item):
            fields.extend(stars.expand(item, scope).fields)
        elif isinstance(item, exp.PropertyEQ):
            fields.append(Field(Name.loose(item.this.name), scope.value(item.expression)))
            if not isinstance(item.this, (exp.Identifier, exp.Literal)):
                keys.append(scope.value(item.this))
        else:
            fields.append(Field(Name.loose(item.output_name or f"col{position}"), scope.value(item)))
    record = record_of(Relation(fields, ONE_ROW))
    # With keys that are computed, any entry could be the one that is asked for.
    return derived("object", [record, *keys]) if keys else record


def _subscript(node: exp.Bracket, scope: Scope) -> Value | None:
    """`s['a']` picks a field. Any other subscript is walked like a function."""
    if len(node.expressions) == 1 and node.expressions[0].is_string:
        return member_of(
            scope.value(node.this), scope.rules.spelled(node.expressions[0].name, is_quoted=True)
        )
    return None


def _struct_extract(node: exp.StructExtract, scope: Scope) -> Value | None:
    if node.expression.is_string:
        return member_of(scope.value(node.this), Name.loose(node.expression.name))
    return None


def _cast(node: exp.Cast, scope: Scope) -> Value | None:
    if not node.to.args.get("nested"):
        return None
    value = derived(f"cast {scope.sql(node.to).lower()}", [scope.value(node.this)])
    return value._replace(shape=Declared(node.to, value, scope.context.dialect))


def _explode(node: exp.Expr, scope: Scope) -> Value:
    """`unnest(a)` in a select list repeats the row. In `x in unnest(a)`, it does not."""
    arrays = [node.this] if node.this else node.expressions
    array = (
        derived("unnest", [scope.value(each) for each in arrays]) if len(arrays) > 1 else scope.value(*arrays)
    )
    if node.arg_key != "unnest":
        scope.unnested.append(array)
    return element_of(array)


def _series(node: exp.Expr, scope: Scope) -> Value:
    series = derived("series", [scope.value(bound) for bound in node.iter_expressions()])
    scope.unnested.append(series)
    return series


def _with_variables(variables: Sequence[exp.Expr], scope: Scope) -> Scope:
    """The function's other arguments already stand for the elements that its variables take."""
    fields = [Field(scope.rules.name(each), constant(f"variable {n}")) for n, each in enumerate(variables)]
    inner = scope.inner(Frame.of(Relation(fields, ONE_ROW)))
    inner.windows = scope.windows
    return inner


def _lambda(node: exp.Lambda, scope: Scope) -> Value:
    if _is_json_arrow(node):
        document = names.resolve([scope.rules.name(node.expressions[0])], node, scope)
        return derived("->", [document.value, scope.value(node.this)])
    return _with_variables(node.expressions, scope).value(node.this)


def _is_json_arrow(node: exp.Lambda) -> bool:
    """The parser reads `f(payload -> 'a')` as a lambda."""
    if len(node.expressions) != 1 or node.args.get("colon") or not node.parent:
        return False
    is_first = node.arg_key == "this" or (node.index == 0 and not isinstance(node.parent.this, exp.Expr))
    if function_name(node.parent).startswith(_TAKE_LAMBDAS) and not is_first:
        return False
    key = node.this
    while isinstance(key, (exp.Binary, exp.Cast, exp.In, exp.Not, exp.Between)):
        key = key.this
    variable = node.expressions[0].name
    is_used = any(each.name == variable for each in node.this.find_all(exp.Identifier))
    is_chained = isinstance(node.parent.parent, exp.Dot)
    return isinstance(key, exp.Literal) and not (is_chained and is_used) and (key.is_string or not is_used)


def _comprehension(node: exp.Comprehension, scope: Scope) -> Value:
    variables = [each for each in (node.expression, node.args.get("position")) if each]
    inner = _with_variables(variables, scope)
    uses = [
        (inner.value(node.this), Role.TRANSFORMATION, False),
        (scope.value(node.args["iterator"]), Role.TRANSFORMATION, False),
    ]
    if condition := node.args.get("condition"):
        uses.append((inner.value(condition), Role.CONDITIONAL, False))
    return combine(uses, digest(value.logic for value, _, _ in uses))


def flattened(value: Value) -> list[Field] | None:
    """The innermost fields of a struct that holds structs."""
    members = members_of(value)
    if not members:
        return None
    fields = []
    for field in members.fields:
        is_struct = field.value.shape and not field.value.shape.depth
        fields.extend((is_struct and flattened(field.value)) or [field])
    return fields


READERS = {
    exp.Struct: _struct,
    exp.Bracket: _subscript,
    exp.StructExtract: _struct_extract,
    exp.Cast: _cast,
    exp.Explode: _explode,
    exp.ExplodeOuter: _explode,
    exp.Unnest: _explode,
    exp.ExplodingGenerateSeries: _series,
    exp.Lambda: _lambda,
    exp.Comprehension: _comprehension,
}
