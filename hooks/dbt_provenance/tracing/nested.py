"""Expressions that build or take apart structs and arrays."""

from sqlglot import exp

from dbt_provenance.tracing import stars
from dbt_provenance.tracing.relations import Field, Name, Relation
from dbt_provenance.tracing.scopes import Readers, Scope
from dbt_provenance.tracing.shapes import (
    Carried,
    Declared,
    Record,
    element_of,
    member_of,
    record_of,
)
from dbt_provenance.tracing.values import ONE_ROW, Role, Value, derived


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


def _row_object(node: exp.Expr, scope: Scope) -> Value | None:
    """Snowflake's `object_construct(*)`, with or without `keep_null`, is the whole row."""
    arguments = list(node.iter_expressions())
    if len(arguments) != 1 or not stars.is_star(arguments[0]):
        return None
    row = scope.value(arguments[0])
    return derived(node.key, [row])._replace(shape=row.shape)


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


READERS: Readers = {
    "struct": _struct,
    "tuple": _struct,
    "starmap": _row_object,
    "jsonobject": _row_object,
    "arrayszip": _zipped,
    "fromjson": _from_json,
    "jsonextract": _json_path,
    "jsonextractscalar": _json_path,
    "bracket": _subscript,
    "structextract": _struct_extract,
    "cast": _cast,
}
CALL_READERS: Readers = {"json_build_object": _object, "jsonb_build_object": _object}
