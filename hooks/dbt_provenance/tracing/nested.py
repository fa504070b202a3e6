"""Expressions that build or take apart structs and arrays."""

from collections.abc import Sequence

from sqlglot import exp

from dbt_provenance.tracing import names, stars
from dbt_provenance.tracing.functions import function_name
from dbt_provenance.tracing.relations import Field, Name, Relation
from dbt_provenance.tracing.scopes import Frame, Readers, Scope
from dbt_provenance.tracing.shapes import (
    Carried,
    Declared,
    Record,
    element_of,
    member_of,
    members_of,
    record_of,
)
from dbt_provenance.tracing.values import ONE_ROW, Role, Value, combine, constant, derived, digest

_BUILD_OBJECTS = ("json_build_object", "jsonb_build_object", "named_struct")
CALLS = (*_BUILD_OBJECTS, "from_json")
_TAKE_LAMBDAS = ("list", "array", "transform", "apply", "filter", "reduce", "map")


def _struct(node: exp.Expr, scope: Scope) -> Value:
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
            name = (
                item.output_name if isinstance(item, (exp.Alias, exp.Column, exp.Dot)) else f"col{position}"
            )
            fields.append(Field(Name.loose(name), scope.value(item)))
    record = record_of(Relation(fields, ONE_ROW))
    # With keys that are computed, any entry could be the one that is asked for.
    return derived("object", [record, *keys]) if keys else record


def _object(node: exp.Expr, scope: Scope) -> Value | None:
    keys, values = node.expressions[::2], node.expressions[1::2]
    if len(keys) != len(values) or not all(key.is_string for key in keys):
        return None
    fields = [Field(Name.loose(key.name), scope.value(each)) for key, each in zip(keys, values, strict=True)]
    return record_of(Relation(fields, ONE_ROW))


def _zipped(node: exp.Expr, scope: Scope) -> Value:
    fields = [
        Field(Name.loose(array.output_name or str(position)), element_of(scope.value(array)))
        for position, array in enumerate(node.expressions)
    ]
    members = Relation(fields, ONE_ROW)
    return record_of(members)._replace(shape=Record(members, depth=1))


def _from_json(node: exp.Expr, scope: Scope) -> Value | None:
    """Spark's `from_json(text, 'a int, b int')`."""
    arguments = list(node.iter_expressions())
    if scope.rules.family != "spark" or len(arguments) < 2 or not arguments[1].is_string:
        return None
    schema = arguments[1].name
    value = derived(f"from_json {schema}", [scope.value(arguments[0])])
    is_type = schema.lower().partition("<")[0].strip() in ("array", "struct", "map")
    shape = Declared(schema if is_type else f"struct<{schema}>", value, scope.context.dialect)
    return value._replace(shape=shape)


def _json_path(node: exp.Expr, scope: Scope) -> Value | None:
    """A path of plain keys picks fields, which matters in a document that the statement built."""
    path = node.expression
    steps = path.expressions[1:] if isinstance(path, exp.JSONPath) and not node.expressions else []
    if not steps or not all(
        isinstance(step, exp.JSONPathKey) and isinstance(step.this, str) for step in steps
    ):
        return None
    value = scope.value(node.this)
    for step in steps:
        value = member_of(value, Name.loose(step.this))
    return derived(f"{node.key} {[step.this for step in steps]}", [value])._replace(shape=value.shape)


def _subscript(node: exp.Bracket, scope: Scope) -> Value | None:
    """`s['a']` picks a field. Any other subscript is walked like a function."""
    if len(node.expressions) == 1 and node.expressions[0].is_string:
        return member_of(scope.value(node.this), Name.loose(node.expressions[0].name))
    return None


def _struct_extract(node: exp.StructExtract, scope: Scope) -> Value | None:
    if node.expression.is_string:
        return member_of(scope.value(node.this), Name.loose(node.expression.name))
    return None


def _cast(node: exp.Cast, scope: Scope) -> Value | None:
    if not node.to.args.get("nested"):
        return None
    source = scope.value(node.this)
    value = derived(f"cast {scope.sql(node.to).lower()}", [source])
    declared = Declared(node.to, value, scope.context.dialect)
    return value._replace(shape=Carried([(source, Role.TRANSFORMATION, False)], cast=declared))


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
    call = node.parent
    is_chained = isinstance(call.parent, exp.Dot) and call.arg_key == "expression"
    is_first = node is next(call.iter_expressions()) and not is_chained
    if function_name(call).startswith(_TAKE_LAMBDAS) and not is_first:
        return False
    key = node.this
    while isinstance(key, (exp.Binary, exp.Cast, exp.In, exp.Not, exp.Between)):
        key = key.this
    variable = node.expressions[0].name
    is_used = any(each.name == variable for each in node.this.find_all(exp.Identifier))
    return isinstance(key, exp.Literal) and (key.is_string or not is_used)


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


READERS: Readers = {
    "struct": _struct,
    "tuple": _struct,
    **dict.fromkeys(_BUILD_OBJECTS, _object),
    "arrayszip": _zipped,
    "fromjson": _from_json,
    "from_json": _from_json,
    "jsonextract": _json_path,
    "jsonextractscalar": _json_path,
    "bracket": _subscript,
    "structextract": _struct_extract,
    "cast": _cast,
    **dict.fromkeys(("explode", "explodeouter", "unnest"), _explode),
    "explodinggenerateseries": _series,
    "lambda": _lambda,
    "comprehension": _comprehension,
}
