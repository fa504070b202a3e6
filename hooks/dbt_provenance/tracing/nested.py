"""Expressions that build or take apart structs and arrays."""

from sqlglot import exp

from dbt_provenance.tracing import stars
from dbt_provenance.tracing.relations import Field, Name, RowSet
from dbt_provenance.tracing.scopes import Readers, Scope
from dbt_provenance.tracing.shapes import (
    Carried,
    Declared,
    Record,
    element_of,
    member_of,
    members_of,
    record_of,
)
from dbt_provenance.tracing.values import ONE_ROW, Role, Value, derived, digest

_PATH_STEPS = ("jsonpathkey", "jsonpathsubscript")
_DOCUMENT_TYPES = frozenset(
    exp.DataType.Type[name] for name in ("VARIANT", "OBJECT", "ARRAY", "JSON", "JSONB", "SUPER")
)


def _struct(node: exp.Expr, scope: Scope) -> Value:
    fields: list[Field] = []
    keys: list[Value] = []
    for position, item in enumerate(node.expressions, 1):
        if isinstance(item, exp.PropertyEQ):
            fields.append(Field(Name.loose(item.this.name), scope.value(item.expression)))
            if not isinstance(item.this, (exp.Identifier, exp.Literal)):
                keys.append(scope.value(item.this))
        elif stars.is_star(item):
            fields.extend(stars.expand(item, scope).fields)
        else:
            name = (
                item.output_name if isinstance(item, (exp.Alias, exp.Column, exp.Dot)) else f"col{position}"
            )
            name = f"f{position}" if scope.rules.family == "postgres" else name
            fields.append(Field(Name.loose(name), scope.value(item)))
    record = scope.record(RowSet(fields, ONE_ROW))
    record = _cased(record, [one.this.name for one in node.expressions if isinstance(one, exp.PropertyEQ)])
    # With keys that are computed, any entry could be the one that is asked for.
    return derived("object", [record, *keys]) if keys else record


def _object(node: exp.Expr, scope: Scope) -> Value | None:
    keys, values = node.expressions[::2], node.expressions[1::2]
    if isinstance(node, exp.JSONObject):
        keys = [each.this for each in node.expressions]
        values = [each.expression for each in node.expressions]
    if len(keys) != len(values) or not all(key.is_string for key in keys):
        return None
    fields = [Field(Name.loose(key.name), scope.value(each)) for key, each in zip(keys, values, strict=True)]
    return _cased(record_of(RowSet(fields, ONE_ROW)), [key.name for key in keys])


def _cased(value: Value, keys: list[str]) -> Value:
    """Fields are found in any case, but in a document or a map `A` and `a` are two keys."""
    return (
        value if all(key == key.lower() for key in keys) else value.with_logic(digest([value.logic, *keys]))
    )


def _row_object(node: exp.Expr, scope: Scope) -> Value | None:
    """Snowflake's `object_construct(*)`, with or without `keep_null`, is the whole row."""
    arguments = list(node.iter_expressions())
    if arguments and all(isinstance(each, exp.JSONKeyValue) for each in arguments):
        return _object(node, scope)
    if len(arguments) != 1 or not stars.is_star(arguments[0]):
        return None
    row = scope.value(arguments[0])
    return derived(node.key, [row])._replace(shape=row.shape)


def _zipped(node: exp.Expr, scope: Scope) -> Value:
    fields = [
        Field(Name.loose(array.output_name or str(position)), element_of(scope.value(array)))
        for position, array in enumerate(node.expressions)
    ]
    members = RowSet(fields, ONE_ROW)
    return record_of(members)._replace(
        shape=Record(members, depth=1, by_position=scope.rules.structs_by_position)
    )


def _from_json(node: exp.Expr, scope: Scope) -> Value | None:
    """Spark's `from_json(text, 'a int, b int')`."""
    arguments = list(node.iter_expressions())
    if scope.rules.family != "spark" or len(arguments) < 2 or not arguments[1].is_string:
        return None
    schema = arguments[1].name
    value = derived(f"from_json {schema}", [scope.value(each) for each in (arguments[0], *arguments[2:])])
    is_type = schema.lower().partition("<")[0].strip() in ("array", "struct", "map")
    shape = Declared(schema if is_type else f"struct<{schema}>", value, scope.context.dialect)
    return value._replace(shape=shape)


def _json_path(node: exp.Expr, scope: Scope) -> Value | None:
    """A path of plain keys and positions picks fields, which matters in a document that is built here."""
    path = node.expression
    steps = path.expressions[1:] if isinstance(path, exp.JSONPath) and _has_only(node, "expression") else []
    if not steps or not all(isinstance(step.this, (str, int)) and step.key in _PATH_STEPS for step in steps):
        return None
    value = scope.value(node.this)
    for step in steps:
        value = member_of(value, Name.loose(step.this)) if isinstance(step.this, str) else element_of(value)
    return derived(f"{node.key} {[step.this for step in steps]}", [value])._replace(shape=value.shape)


def _subscript(node: exp.Bracket, scope: Scope) -> Value | None:
    """`s['a']` picks a field, and so does `s[1]` of a struct. A computed subscript is walked."""
    index = node.expressions[0] if len(node.expressions) == 1 else None
    if not isinstance(index, exp.Literal):
        return None
    whole = scope.value(node.this)
    if index.is_string:
        return _cased(member_of(whole, Name.loose(index.name)), [index.name])
    members = members_of(whole) if whole.shape and not whole.shape.depth and index.is_int else None
    if members and not members.gaps and scope.rules.family not in ("snowflake", "redshift", "spark"):
        # The parser counts from zero, unless the SQL says where to start.
        position = int(index.name) + 1 - (node.args.get("offset") or 0)
        return members.at(position).with_step(whole.steps, whole.clauses)
    options = [index.name, node.args.get("offset"), node.args.get("safe")]
    return derived(f"element {options}", [whole])._replace(shape=element_of(whole).shape)


def _struct_extract(node: exp.StructExtract, scope: Scope) -> Value | None:
    if node.expression.is_string:
        return member_of(scope.value(node.this), Name.loose(node.expression.name))
    return None


def _cast(node: exp.Cast, scope: Scope) -> Value | None:
    to = node.args["to"]
    is_document = to.this in _DOCUMENT_TYPES and not to.expressions
    if not (is_document or to.args.get("nested")) or not _has_only(node, "to"):
        return None
    source = scope.value(node.this)
    value = derived(f"{node.key} {scope.sql(to).lower()}", [source])
    uses = [(source, Role.TRANSFORMATION, False)]
    if is_document:
        return value._replace(shape=Carried(uses, is_document=True) if source.shape else None)
    return value._replace(shape=Carried(uses, cast=Declared(to, value, scope.context.dialect)))


def _has_only(node: exp.Expr, other: str) -> bool:
    """Whether the node has no part but `this` and one other. If it has, all of its parts are walked."""
    return all(part.arg_key in ("this", other) for part in node.iter_expressions())


READERS: Readers = {
    "struct": _struct,
    "tuple": _struct,
    "starmap": _row_object,
    "jsonobject": _row_object,
    "arrayszip": _zipped,
    "fromjson": _from_json,
    "jsonextract": _json_path,
    "jsonextractscalar": _json_path,
    "jsonbextract": _json_path,
    "bracket": _subscript,
    "structextract": _struct_extract,
    "getextract": _struct_extract,
    "cast": _cast,
    "trycast": _cast,
}
CALL_READERS: Readers = {
    "json_build_object": _object,
    "jsonb_build_object": _object,
    "row": _struct,
    "zip": _zipped,
    "list_zip": _zipped,
}
