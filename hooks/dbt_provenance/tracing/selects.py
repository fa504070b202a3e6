"""One `select`, clause by clause."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from sqlglot import exp

from dbt_provenance.tracing import feeds, names, sources, subqueries
from dbt_provenance.tracing.dialects import Aliases
from dbt_provenance.tracing.functions import holds_aggregate
from dbt_provenance.tracing.ordering import key_value, ordered
from dbt_provenance.tracing.pipes import keeps_aliases
from dbt_provenance.tracing.projections import project
from dbt_provenance.tracing.relations import Field, Name, RowSet
from dbt_provenance.tracing.scopes import Frame, Scope
from dbt_provenance.tracing.shapes import members_of
from dbt_provenance.tracing.steps import Text, listed
from dbt_provenance.tracing.values import Role, Rows, Value, combine, digest

_Items = Sequence[Sequence[Field]]
"""The columns of each item of the select list."""
_GROUPINGS = (exp.Rollup, exp.Cube, exp.GroupingSets, exp.Tuple, exp.Paren)


def select_relation(node: exp.Select, outer: Scope) -> RowSet:
    scope = outer.inner()
    scope.windows = {window.name.lower(): window for window in node.args.get("windows") or ()}
    scope.frame = sources.from_clause(node, scope)
    if scope.rules.family == "spark":
        scope.frame = _with_time_windows(node, scope)
    first_step, arrays = len(scope.context.steps), len(scope.unnested)
    items = _select_list(node, scope)
    repeats_rows = len(scope.unnested) > arrays
    result = _side_by_side(node, items, scope)

    rows = _unnesting(node, result, scope)
    rows = _filtered(rows, node, ("prewhere", "where"), scope.rules.aliases_in_where, scope, first_step)
    if connect := node.args.get("connect"):
        links = [scope.value(connect)]
        rows = scope.recorded(
            rows.then("connect by", links, Role.JOIN), "join", connect, links, before=first_step
        )
    if group := node.args.get("group"):
        rows, keys = _grouped(rows, node, items, result, scope)
        rows = scope.recorded(rows, "group", group, keys, _group_text(group), first_step)
    elif scope.aggregates:
        rows = rows.marked("aggregate")
    if group or scope.aggregates:
        rows.clauses |= rows.outer_joins
    rows = _filtered(rows, node, ("having",), scope.rules.aliases_in_having, scope)
    if repeats_rows:
        rows = rows.marked("repeat")
    rows = _filtered(rows, node, ("qualify",), scope.rules.aliases_in_qualify, scope)
    scope.alias_rule = scope.rules.aliases_in_order
    rows = _distinct(rows, node, result, scope)
    result = ordered(result.with_rows(rows), node, scope)
    if serialized := node.args.get("for_"):
        return _as_document(result, serialized, scope)
    if isinstance(node.parent, exp.CTE) and keeps_aliases(node.parent.alias):
        result.sources = scope.frame.sources
    return result


def _as_document(result: RowSet, clause: exp.Expr, scope: Scope) -> RowSet:
    """T-SQL's `for xml` and `for json` give all the rows as one text."""
    if clause.text("kind").upper() == "BROWSE":
        return result
    uses = [(value, Role.AGGREGATION, False) for value in result.values]
    uses += [(result.order, Role.SORT, False)] if result.order else []
    value = combine(uses, digest([scope.sql(clause), *(value.logic for value, _, _ in uses)]), sql=clause)
    return RowSet([Field(Name.loose(clause.text("kind").lower()), value)], result.rows.marked("aggregate"))


def _with_time_windows(node: exp.Select, scope: Scope) -> Frame:
    """In Spark, `group by window(ts, '1 hour')` makes a column named `window`."""
    frame, group = scope.frame, node.args.get("group")
    for call in group.find_all(exp.Anonymous) if group else ():
        if call.name.lower() in feeds.TIME_WINDOWS:
            added = scope.named(Name.loose(call.name.lower()), scope.value(call), call)
            others = [field for field in frame.relation.fields if not field.name.matches(added.name)]
            frame = Frame(frame.relation.with_fields([*others, added]), frame.sources)
    return frame


def _select_list(node: exp.Select, scope: Scope) -> _Items:
    scope.alias_rule = scope.rules.aliases_in_select
    items = []
    for item in node.expressions:
        items.append(columns := project(item, scope))
        if isinstance(item, (exp.Alias, exp.Aliases)):
            for field in columns:
                scope.aliases[field.name.key] = field
    return items


def _side_by_side(node: exp.Select, items: _Items, scope: Scope) -> RowSet:
    fields: Sequence[Field] = list(chain.from_iterable(items))
    if node.args.get("kind") == "VALUE" and len(fields) == 1 and not subqueries.is_used_as_value(node):
        members = members_of(fields[0].value)
        fields = members.fields if members else fields
    for excluded in node.args.get("exclude") or ():
        name = scope.rules.name(excluded)
        fields = [field for field in fields if not field.name.matches(name)]
    source = scope.frame.relation
    order = source.order if source.order and _keeps_order(node) else None
    return RowSet(fields, source.rows, list(dict.fromkeys(scope.starred)), order)


def _keeps_order(node: exp.Select) -> bool:
    """SQL does not promise it, but a `limit` over a sorted subquery does take its first rows."""
    is_regrouped = node.args.get("group") or node.args.get("distinct")
    return not is_regrouped and not any(map(holds_aggregate, node.expressions))


def _unnesting(node: exp.Select, result: RowSet, scope: Scope) -> Rows:
    arrays = scope.unnested
    if arrays and subqueries.is_used_as_value(node):
        # `(select sum(n) from unnest(scores) n)` adds no row to the statement: it is a function of the array.
        selected = {edge[:2] for value in result.values for edge in value.edges}
        arrays = [array for array in arrays if any(edge[:2] not in selected for edge in array.edges)]
    return result.rows.then("unnest", arrays, Role.JOIN) if arrays else result.rows


def _filtered(
    rows: Rows,
    node: exp.Select,
    clauses: Iterable[str],
    aliases: Aliases,
    scope: Scope,
    before: int | None = None,
) -> Rows:
    scope.alias_rule = aliases
    for clause in clauses:
        if condition := node.args.get(clause):
            tested = [scope.value(condition.this)]
            text = [clause.upper(), condition.this]
            rows = scope.recorded(rows.then(clause, tested), "filter", condition, tested, text, before)
    return rows


def _grouped(
    rows: Rows, node: exp.Select, items: _Items, result: RowSet, scope: Scope
) -> tuple[Rows, list[Value]]:
    group = node.args["group"]
    scope.alias_rule = scope.rules.aliases_in_group
    keys: list[Value] = []
    if group.args.get("all") and not group.expressions:
        keys.extend(_unaggregated(node, items, scope))
    parts = list(_group_parts(group))
    for key in (part for part in parts if not isinstance(part, _GROUPINGS)):
        # BigQuery lets a key be an alias, but not hold one.
        is_within = scope.rules.family == "bigquery" and not isinstance(key, exp.Column)
        scope.alias_rule = Aliases.AFTER_COLUMNS if is_within else scope.rules.aliases_in_group
        keys.append(key_value(key, result, scope))
    scope.grouped = {key.logic for key in keys}
    if kinds := [f"{part.key} {len(part.expressions)}" for part in parts if isinstance(part, _GROUPINGS)]:
        return rows.then(" ".join(kinds), keys, Role.GROUP_BY), keys
    return rows.then("group by", sorted(keys, key=lambda key: key.logic), Role.GROUP_BY), keys


def _unaggregated(node: exp.Select, items: _Items, scope: Scope) -> Iterator[Value]:
    """The keys of `group by all`: each item that holds no aggregate, nor names the alias of one."""
    aggregates: set[str] = set()
    macros = scope.context.definitions.aggregating
    for item, columns in zip(node.expressions, items, strict=True):
        calls_aggregate = macros and any(id(call) in macros for call in item.find_all(exp.Anonymous))
        if calls_aggregate or holds_aggregate(item) or aggregates & names.unlisted_in(item, scope):
            aggregates.add(item.alias.lower())
        else:
            yield from (field.value for field in columns if field.value.edges or field.value.doubt)


def _group_text(group: exp.Expr) -> Text:
    """Keys that are bare columns, as most are, are written faster one by one."""
    is_plain = all(type(key) is exp.Column for key in group.iter_expressions())
    if is_plain and group.expressions and not group.args.get("totals"):
        return ["GROUP BY", *listed(group.expressions)]
    return [group]


def _group_parts(node: exp.Expr) -> Iterator[exp.Expr]:
    for part in node.iter_expressions():
        yield part
        if isinstance(part, _GROUPINGS):
            yield from _group_parts(part)


def _distinct(rows: Rows, node: exp.Select, result: RowSet, scope: Scope) -> Rows:
    distinct = node.args.get("distinct")
    if not distinct:
        return rows
    if on := distinct.args.get("on"):
        keys = on.expressions if isinstance(on, exp.Tuple) else [on]
        values = [key_value(key, result, scope, outputs_first=True) for key in keys]
        return scope.recorded(rows.then("distinct on", values, Role.GROUP_BY), "distinct", distinct, values)
    values = sorted(result.values, key=lambda value: value.logic)
    return scope.recorded(rows.then("distinct", values, Role.DISTINCT), "distinct", distinct, compared=values)
