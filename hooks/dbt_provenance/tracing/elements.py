"""Unnesting in BigQuery and Redshift, where the alias names an element rather than a table."""

from collections.abc import Sequence

from sqlglot import exp

from dbt_provenance.tracing import names
from dbt_provenance.tracing.relations import Field, Name, RowSet
from dbt_provenance.tracing.scopes import Frame, Scope
from dbt_provenance.tracing.shapes import element_of, fields_in
from dbt_provenance.tracing.values import ONE_ROW, Value, derived

_SCALAR_ARRAYS = (exp.Array, exp.Split, exp.JSONExtractArray, exp.JSONValueArray, exp.RegexpExtractAll)


def holds_scalars(array: exp.Expr) -> bool:
    return isinstance(array, _SCALAR_ARRAYS) or array.key.startswith("generate")


def of_unnest(node: exp.Unnest, scope: Scope) -> Frame:
    """`unnest(items) as item with offset`, which is also how the parser gives `t.items as item`."""
    argument, alias = node.expressions[0], node.args.get("alias")
    written = scope.rules.column_list(alias) or ([scope.rules.name(alias)] if alias and alias.this else [])
    frame = _elements(scope.unnest(argument), written[-1:], scope, is_scalar=holds_scalars(argument))
    if offset := node.args.get("offset"):
        name = scope.rules.name(offset) if isinstance(offset, exp.Identifier) else Name.loose("offset")
        return _with_position(frame, name, scope)
    return frame


def of_path(path: Sequence[Name], node: exp.Expr, scope: Scope) -> Frame:
    """`from t.items as item`, where `t` belongs to an outer query."""
    alias = scope.rules.name(node.args["alias"]) if node.alias else path[-1]
    array = names.resolve(path, node, scope).value
    scope.unnested.append(array)
    return _elements(array, [alias], scope)


def of_super(node: exp.Expr, scope: Scope) -> Frame:
    """Redshift's `t.items as item at position` and `unpivot t.object as value at key`."""
    indexed = node.this if isinstance(node, exp.Pivot) else node
    aliased = indexed.this if isinstance(indexed, exp.AtIndex) else indexed
    if isinstance(aliased, exp.Alias):
        frame = _elements(scope.unnest(aliased), [scope.rules.name(aliased.args["alias"])], scope)
    elif isinstance(aliased, exp.Table):
        frame = of_path([scope.rules.name(part) for part in aliased.parts], aliased, scope)
    else:
        return Frame.of(RowSet.opaque(f"{node.key} is not supported in this form"))
    return frame if indexed is aliased else _with_position(frame, scope.rules.name(indexed.expression), scope)


def _elements(array: Value, alias: Sequence[Name], scope: Scope, *, is_scalar: bool = False) -> Frame:
    """BigQuery also offers the fields of an element that is a struct as columns."""
    element = element_of(array)
    may_be_struct = bool(element.shape.members) if element.shape else not is_scalar
    if may_be_struct and scope.rules.family == "bigquery":
        return Frame.of(fields_in(element, "an unnested value"), alias, element)
    column = Field(alias[0] if alias else Name.loose("f0_"), element)
    return Frame.of(RowSet([column], ONE_ROW), alias, element)


def _with_position(frame: Frame, name: Name, scope: Scope) -> Frame:
    position = Field(name, derived("position", scope.unnested[-1:]))
    return Frame(frame.relation.with_fields([*frame.relation.fields, position]), frame.sources)
