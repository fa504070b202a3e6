"""`pivot` and `unpivot`, as clauses and as DuckDB's statements."""

import re
from collections.abc import Sequence
from itertools import product

from sqlglot import exp

from dbt_provenance.tracing import stars
from dbt_provenance.tracing.projections import project
from dbt_provenance.tracing.relations import Field, Name, RowSet, UnknownColumns
from dbt_provenance.tracing.scopes import Frame, Scope
from dbt_provenance.tracing.shapes import either
from dbt_provenance.tracing.syntax import unknown_part
from dbt_provenance.tracing.values import Role, Value, combine, constant, digest


def pivoted(frame: Frame, node: exp.Pivot, outer: Scope) -> RowSet:
    if reason := unknown_part(node):
        return RowSet.opaque(reason, frame.relation.rows)
    scope = outer.inner(frame)
    scope.block = None
    relation = _unpivot(node, scope) if node.args.get("unpivot") else _pivot(node, scope)
    return relation.with_rows(outer.recorded(relation.rows.marked("reshape"), "reshape", node))


def _untouched(relation: RowSet, used: Sequence[exp.Expr], scope: Scope) -> list[Field]:
    """The columns that these expressions do not name."""
    columns = [column for node in used for column in node.find_all(exp.Column) if not column.is_star]
    return _without(relation, [scope.rules.name(column) for column in columns])


def _without(relation: RowSet, names: Sequence[Name]) -> list[Field]:
    gone = {id(field) for name in names for field in relation.named(name)}
    kept = [field for field in relation.fields if id(field) not in gone]
    return stars.without_in_gaps(kept, names, relation.gaps)


def _pivot(node: exp.Pivot, scope: Scope) -> RowSet:
    source = scope.frame.relation
    is_statement = bool(node.this)
    spreads = node.expressions if is_statement else node.args.get("fields") or []
    aggregates = (node.args.get("using") or []) if is_statement else node.expressions
    keys = [spread.this if isinstance(spread, exp.In) else spread for spread in spreads]
    if group := node.args.get("group"):
        kept = [field for key in group.expressions for field in project(key, scope)]
    else:
        kept = _untouched(source, [*keys, *aggregates], scope)
    rows = source.rows.then("pivot", [field.value for field in kept], Role.GROUP_BY)

    indirect = [(scope.value(key), Role.CONDITIONAL, False) for key in keys]
    measures = [(each, scope.value(each)) for each in aggregates] or [(exp.Star(), constant("count(*)"))]

    default = node.args.get("default_on_null")
    defaults = [(scope.value(default), Role.TRANSFORMATION, False)] if default else []

    def cell(label: str, measure: Value) -> Value:
        uses = [(measure, Role.AGGREGATION, False), *indirect, *defaults]
        return combine(uses, digest([label, *(value.logic for value, _, _ in uses)]), sql=measure.sql)

    if not all(map(_lists_its_values, spreads)):
        reason = "a dynamic pivot takes its columns from the data"
        gap = UnknownColumns.opaque(reason)
        if len(measures) == 1:
            gap = UnknownColumns(
                reason, lambda name: Field(name, cell(name.text, measures[0][1])._replace(doubt=reason))
            )
        return RowSet([*kept, gap.as_field()], rows)
    cells = [
        Field(
            _cell_name(choice, aggregate, len(measures), scope),
            cell(" ".join(scope.sql(each.unalias()) for each in choice), measure),
        )
        for choice in product(*(spread.expressions for spread in spreads))
        for aggregate, measure in measures
    ]
    return RowSet([*kept, *cells], rows)


def _lists_its_values(spread: exp.Expr) -> bool:
    listed = spread.expressions if isinstance(spread, exp.In) else []
    return bool(listed) and not any(isinstance(each, (exp.PivotAny, exp.Query)) for each in listed)


def _cell_name(choice: Sequence[exp.Expr], aggregate: exp.Expr, aggregates: int, scope: Scope) -> Name:
    family = scope.rules.family
    label = "_".join(_label(value, scope) for value in choice)
    suffix = aggregate.alias or (scope.sql(aggregate) if aggregates > 1 else "")
    if family == "bigquery":
        prefix = f"{suffix}_" if suffix else "_" if label[:1].isdigit() else ""
        return Name.loose(prefix + label)
    if family == "spark" and aggregates == 1:
        return Name.loose(label)
    return Name.loose("_".join(filter(None, [label, suffix.replace("count(*)", "count_star()")])))


def _label(value: exp.Expr, scope: Scope) -> str:
    family = scope.rules.family
    if isinstance(value, exp.Alias):
        return value.alias
    if isinstance(value, exp.Tuple):
        parts = [_label(part, scope) for part in value.expressions]
        return f"{{{', '.join(parts)}}}" if family == "spark" else "_".join(parts)
    if family == "snowflake" or not isinstance(value, (exp.Literal, exp.Column)):
        text = scope.sql(value)
        return re.sub(r"^-", "minus_", text) if family == "bigquery" else text
    return value.name


def _unpivot(node: exp.Pivot, scope: Scope) -> RowSet:
    source = scope.frame.relation
    label, targets, entries = _unpivot_parts(node, scope)
    groups = [group for entry in entries for group in _column_groups(entry, scope)]
    moved = [field for group in groups for field in group]
    if gap := next((field.gap for field in moved if field.gap), None):
        return RowSet.opaque(gap.reason, source.rows)
    if any(len(group) != len(targets) for group in groups) or not groups:
        return RowSet.opaque("an unpivot lists the wrong number of columns", source.rows)
    columns = zip(targets, zip(*groups, strict=True), strict=True)
    values = [Field(name, either([field.value for field in fields])) for name, fields in columns]
    # The label holds the columns' names or aliases, and none of their values.
    labels = [*(entry.alias for entry in entries), *(field.name.folded for field in moved)]
    named = Field(label, Value(frozenset(), digest(labels)))
    rows = source.rows.then(f"unpivot {len(groups)}")
    if not node.args.get("include_nulls"):
        rows = rows.then("not null", [field.value for field in values])
    added = [*values, named] if scope.rules.family in ("bigquery", "tsql") else [named, *values]
    kept = _untouched(
        source.with_fields(_without(source, [field.name for field in moved])), _named(entries), scope
    )
    return RowSet([*kept, *added], rows)


def _named(entries: Sequence[exp.Expr]) -> list[exp.Expr]:
    return [entry for entry in entries if not entry.find(exp.Columns, exp.Star)]


def _unpivot_parts(node: exp.Pivot, scope: Scope) -> tuple[Name, list[Name], list[exp.Expr]]:
    """The label column, the value columns, and the entries that list what goes into them."""
    if not node.this:
        spread, targets = node.args["fields"][0], node.expressions
        label, entries = spread.this, spread.expressions
    elif into := node.args.get("into"):
        label, targets, entries = into.this, into.expressions, node.expressions
    else:
        return Name.loose("name"), [Name.loose("value")], node.expressions
    names = [scope.rules.name(each) for target in targets for each in _members(target)]
    return scope.rules.name(label), names, entries


def _members(node: exp.Expr) -> list[exp.Expr]:
    return node.expressions if isinstance(node, exp.Tuple) else [node.unnest()]


def _column_groups(entry: exp.Expr, scope: Scope) -> list[list[Field]]:
    """One group for each row that an input row becomes."""
    node = entry.this if isinstance(entry, exp.Alias) else entry
    fields = [field for member in _members(node) for field in project(member, scope)]
    return [fields] if isinstance(node, exp.Tuple) else [[field] for field in fields]
