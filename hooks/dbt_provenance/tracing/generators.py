"""Select items that give several columns: Spark's generators, and DuckDB's `unnest` of a struct."""

from collections.abc import Sequence

from sqlglot import exp

from dbt_provenance.tracing.functions import function_name, words
from dbt_provenance.tracing.relations import Field, Name, RowSet, untraceable
from dbt_provenance.tracing.scopes import Scope
from dbt_provenance.tracing.shapes import either, element_of, fields_in, members_of
from dbt_provenance.tracing.values import ONE_ROW, Value, constant, derived

_SPARK = words(
    """explode explodeouter explode_outer posexplode posexplodeouter posexplode_outer inline inline_outer
    stack json_tuple"""
)


def generated_by(node: exp.Expr, aliases: Sequence[Name], scope: Scope) -> Sequence[Field] | None:
    """None for an ordinary expression."""
    if scope.rules.family == "duckdb" and type(node) is exp.Explode:
        return _duckdb_unnest(node, scope)
    if scope.rules.family != "spark" or not isinstance(node, exp.Func) or function_name(node) not in _SPARK:
        return None
    fields = _spark_generator(node, len(aliases), scope)
    if aliases and (gap := fields[-1].gap):
        return [gap.column(alias) for alias in aliases]
    return RowSet(fields, ONE_ROW).renamed(aliases).fields


def _spark_generator(call: exp.Expr, aliases: int, scope: Scope) -> Sequence[Field]:
    name = function_name(call)
    first, *others = call.iter_expressions()
    if name == "stack":
        height, cells = int(first.name), [scope.value(cell) for cell in others]
        width = -(-len(cells) // height)
        scope.unnested.append(constant(f"stack {height}"))
        return [_named(f"col{n}", either(cells[n::width])) for n in range(width)]
    if name == "json_tuple":
        source = scope.value(first)
        return [_named(f"c{n}", derived(name, [source, scope.value(key)])) for n, key in enumerate(others)]
    if others:
        return [untraceable(f"{name} is not supported with several arguments")]
    source = scope.unnest(first)
    element = element_of(source)._replace(sql=call)
    if name.startswith("inline"):
        return fields_in(element, "an inlined value").fields
    position = [_named("pos", derived("position", [element]))] if name.startswith("pos") else []
    if aliases - len(position) == 2 or first.key == "varmap" or _is_map(source):
        return [*position, *entries_of(first, element, scope)]
    return [*position, _named("col", element)]


def _is_map(value: Value) -> bool:
    return bool(value.shape and value.shape.is_map and not value.shape.depth)


def entries_of(argument: exp.Expr, element: Value, scope: Scope) -> list[Field]:
    """A map's two columns. In `map('a', a, 'b', b)` each has its own inputs."""
    parts = [argument.args.get(key) for key in ("keys", "values")]
    return [
        _named(name, derived(name, [scope.value(part) if part else element]))
        for name, part in zip(("key", "value"), parts, strict=True)
    ]


def _named(name: str, value: Value) -> Field:
    return Field(Name.loose(name), value)


def _duckdb_unnest(call: exp.Expr, scope: Scope) -> Sequence[Field] | None:
    """On a struct, or when told to go deeper than a list, it gives a column for each field."""
    options = {each.this.name.lower(): each.expression for each in call.expressions if each.expression}
    is_recursive = bool(options.get("recursive") and options["recursive"].this)
    levels = int(options["max_depth"].name) if "max_depth" in options else 1
    value = scope.value(call.this)
    if not value.shape:
        if not is_recursive and levels == 1:
            return None
        scope.unnested.append(value)
        return fields_in(value, "an unnested value").fields
    members, lists = value.shape.members, value.shape.depth
    if not members or (lists >= levels and not is_recursive):
        return None
    if lists:
        scope.unnested.append(value)
    return _flattened(members, None if is_recursive and levels == 1 else levels - lists - 1)


def _flattened(members: RowSet, levels: int | None) -> list[Field]:
    """With the fields of inner structs in their place, so many levels down or else all the way."""
    fields = []
    for field in members.fields:
        inner = members_of(field.value) if field.value.shape and not field.value.shape.depth else None
        fields.extend(_flattened(inner, levels and levels - 1) if inner and levels != 0 else [field])
    return fields
