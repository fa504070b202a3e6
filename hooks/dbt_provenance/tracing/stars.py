"""`*` with its modifiers, and DuckDB's `columns(...)`."""

from collections.abc import Sequence

from sqlglot import exp

from dbt_provenance.tracing import names
from dbt_provenance.tracing.patterns import name_test
from dbt_provenance.tracing.relations import Field, Name, RowSet, UnknownColumns, untraceable
from dbt_provenance.tracing.scopes import Readers, Scope
from dbt_provenance.tracing.shapes import fields_in, members_of, record_of
from dbt_provenance.tracing.syntax import unknown_part
from dbt_provenance.tracing.values import Value, constant, derived

_NAME_FILTERS = (exp.Like, exp.ILike, exp.Glob, exp.SimilarTo, exp.RegexpFullMatch, exp.Not, exp.Escape)


def is_star(node: exp.Expr) -> bool:
    """Whether it is `*`, `t.*`, `(expression).*` or `* like 'pattern'`."""
    return isinstance(_star_in(_unfiltered(node)), exp.Star)


def _unfiltered(node: exp.Expr) -> exp.Expr:
    while isinstance(node, _NAME_FILTERS):
        node = node.this
    return node


def _star_in(node: exp.Expr) -> exp.Expr:
    star: exp.Expr = (
        node.expression if type(node) is exp.Dot else node.this if type(node) is exp.Column else node
    )
    return star


def qualifier_of(node: exp.Expr, scope: Scope) -> list[Name]:
    return [scope.rules.name(part) for key in ("catalog", "db", "table") if (part := node.args.get(key))]


def expand(node: exp.Expr, scope: Scope) -> RowSet:
    """The columns that a star stands for."""
    if isinstance(node, _NAME_FILTERS):
        return _filtered(expand(_unfiltered(node), scope), node, scope)
    relation = _everything(node, scope)
    modifiers = _star_in(node).args
    changes = [*(modifiers.get("replace") or ()), *(modifiers.get("rename") or ())]
    if reason := unknown_part(_star_in(node)):
        return relation.with_fields([untraceable(reason)])
    if not all(isinstance(change, exp.Alias) for change in changes):
        return relation.with_fields([untraceable("a star's replace or rename lacks a name")])
    if pattern := modifiers.get("ilike"):
        relation = _filtered(relation, exp.ILike(this=exp.Star(), expression=pattern.copy()), scope)
    if excluded := modifiers.get("except_"):
        relation = _excluding(relation, excluded, scope)
    if replacements := modifiers.get("replace"):
        values = [(each.args["alias"], each.args["alias"], each.this) for each in replacements]
        relation = _changed(relation, values, scope)
    if renames := modifiers.get("rename"):
        relation = _changed(relation, [(each.this, each.args["alias"], None) for each in renames], scope)
    return relation


def _everything(node: exp.Expr, scope: Scope) -> RowSet:
    if isinstance(node, exp.Dot):
        return fields_in(scope.value(node.this), scope.sql(node.this))
    if not isinstance(node, exp.Column) or not (qualifier := qualifier_of(node, scope)):
        return scope.frame.relation
    if source := names.source_named(qualifier, scope):
        return source.relation
    return fields_in(names.resolve(qualifier, node, scope).value, qualifier[-1].text)


def _excluding(relation: RowSet, nodes: Sequence[exp.Expr], scope: Scope) -> RowSet:
    # A column is known by its edges' identity, which a join's merged key shares with the key it came from.
    dropped: set[tuple[str, int]] = set()
    unlisted = []
    for node in nodes:
        name, owner = scope.rules.name(node), _owner(node, relation, scope)
        if owner is None:
            relation = _without_member(relation, [*qualifier_of(node, scope), name], scope)
            continue
        for field in owner.named(name) or [names.column_of(owner, name, scope)]:
            dropped.add((name.folded, id(scope.read(field).edges)))
        if len(merged := relation.named(name)) == 1 and owner.named(name):
            dropped.add((name.folded, id(merged[0].value.edges)))
        if owner.gaps:
            unlisted.append((name, owner.gaps))
    kept = [field for field in relation.fields if (field.name.folded, id(field.value.edges)) not in dropped]
    for name, gaps in unlisted:
        kept = without_in_gaps(kept, [name], gaps)
    return relation.with_fields(kept)


def _owner(node: exp.Expr, relation: RowSet, scope: Scope) -> RowSet | None:
    """Where to look for a column that a modifier names. None if its qualifier is no table."""
    if not (qualifier := qualifier_of(node, scope)):
        return relation
    source = names.source_named(qualifier, scope)
    return source.relation if source else None


def _without_member(relation: RowSet, path: Sequence[Name], scope: Scope) -> RowSet:
    """Databricks's `* except (s.a)` keeps the struct, less that field."""
    column = names.column_of(relation, path[0], scope)
    if len(path) == 1:
        return relation.with_fields([field for field in relation.fields if field is not column])
    members = members_of(column.value)
    value = (
        record_of(_without_member(members, path[1:], scope)) if members else derived("less", [column.value])
    )
    return relation.with_fields(
        [Field(each.name, value) if each is column else each for each in relation.fields]
    )


def without_in_gaps(
    fields: Sequence[Field], gone: Sequence[Name], gaps: Sequence[UnknownColumns]
) -> list[Field]:
    """The same fields, with `gaps` known to hold none of these names."""
    folded = {name.folded for name in gone}
    finders = {gap.column for gap in gaps}
    return [
        field.gap._replace(excluded=field.gap.excluded | folded).as_field()
        if field.gap and field.gap.column in finders
        else field
        for field in fields
    ]


def _changed(
    relation: RowSet, changes: Sequence[tuple[exp.Expr, exp.Expr, exp.Expr | None]], scope: Scope
) -> RowSet:
    """Give columns new names or values, all at once so that two can swap."""
    changed: dict[int, Field] = {}
    from_gaps: dict[Name, Field] = {}
    for old, new, replacement in changes:
        name = scope.rules.name(old)
        listed = (_owner(old, relation, scope) or relation).named(name)
        for column in listed or [names.column_of(relation, name, scope)]:
            value = scope.value(replacement) if replacement else column.value
            field = scope.named(scope.rules.name(new), value, replacement or old)
            scope.read(column)
            if listed:
                changed[id(column)] = field
            else:
                from_gaps[name] = field
    fields = [changed.get(id(field), field) for field in relation.fields]
    return relation.with_fields(
        [*without_in_gaps(fields, list(from_gaps), relation.gaps), *from_gaps.values()]
    )


def _filtered(relation: RowSet, condition: exp.Expr, scope: Scope) -> RowSet:
    test = name_test(condition)
    if test is None:
        reason = f"cannot tell which columns match {scope.sql(condition)}"
        return relation.with_fields([untraceable(reason)])
    return relation.with_fields([field for field in relation.fields if field.gap or test(field.name.text)])


def matching(node: exp.Columns, scope: Scope) -> Sequence[Field]:
    """The columns that `columns(...)` picks: by a star, a list, a pattern or a lambda."""
    chooser, everything = node.this, scope.frame.relation
    if is_star(chooser):
        return expand(chooser, scope).fields
    if isinstance(chooser, exp.Array) and all(each.is_string for each in chooser.expressions):
        chosen = [names.column_of(everything, Name.loose(each.name), scope) for each in chooser.expressions]
        order = {id(field): position for position, field in enumerate(everything.fields)}
        return sorted(chosen, key=lambda field: order.get(id(field), len(order)))
    return _filtered(everything, chooser, scope).fields


def as_value(node: exp.Expr, scope: Scope) -> Value:
    """A star among a function's arguments is the whole row, except in a plain `count(*)`."""
    if isinstance(node, exp.Star) and isinstance(node.parent, exp.Count) and not any(node.args.values()):
        return constant("*")
    return scope.record(expand(node, scope))


def _columns(node: exp.Columns, scope: Scope) -> Value:
    is_unpacked = node.args.get("unpack") or _is_within_unpack(node)
    if scope.current_match and not is_unpacked:
        return scope.current_match.value
    fields = matching(node, scope)
    if not is_unpacked:
        scope.matched = fields
    return derived("columns", [field.value for field in fields])


def _is_within_unpack(node: exp.Expr) -> bool:
    call = node.find_ancestor(exp.Anonymous, exp.Select)
    while isinstance(call, exp.Anonymous) and call.name.lower() != "unpack":
        call = call.find_ancestor(exp.Anonymous, exp.Select)
    return isinstance(call, exp.Anonymous)


READERS: Readers = {"star": as_value, "columns": _columns}
