"""Decides what a name such as `a`, `t.a` or `t.a.field` refers to."""

from collections.abc import Sequence

from sqlglot import exp

from dbt_provenance.tracing.dialects import Aliases
from dbt_provenance.tracing.functions import DATE_PARTS, KEYWORDS, function_name, is_aggregate
from dbt_provenance.tracing.relations import Field, Name, RowSet, Source
from dbt_provenance.tracing.scopes import Scope
from dbt_provenance.tracing.shapes import member_of
from dbt_provenance.tracing.values import Value, constant, unknown

_LONGEST_QUALIFIER = 3
_TIME_WORDS = ("date", "time", "day", "trunc")


def resolve(path: Sequence[Name], node: exp.Expr, scope: Scope) -> Field:
    """The column that a name means. If that cannot be proven, its value carries the doubt."""
    # A short cut for nine names in ten: one listed column of this level, with no rival.
    first, frame = path[0], scope.frame
    sources = frame.sources.get(first.folded)
    if not sources:
        is_usual = len(path) == 1 and (first.exact or first.folded) not in scope.aliases
        found = frame.relation.named(first) if is_usual else ()
    else:
        own = sources[0].path[-1]
        is_usual = len(path) == 2 and len(sources) == 1 and (own is first or own.matches(first))
        found = sources[0].relation.named(path[1]) if is_usual else ()
    if len(found) != 1:
        return _searched(path, node, scope)
    if base := found[0].base:
        scope.context.catalog.reads.add(base)
    return found[0]


def _searched(path: Sequence[Name], node: exp.Expr, scope: Scope) -> Field:
    if len(path) > 1 and (field := _qualified(path, scope)):
        return field
    if field := _unqualified(path[0], node, scope):
        return _descend(field, path[1:], scope)
    if len(path) == 1:
        return _absent(path[0], scope.frame.relation, scope)
    if path[-1].folded == "nextval":
        return Field(path[-1], constant(f"{path[-2].folded}.nextval"))
    return Field(path[-1], unknown(f"no table or column is named {_dotted(path[:-1])}"))


def listed_column(path: Sequence[Name], scope: Scope) -> Field | None:
    """For a word that may be no name at all: the column that it means, only if one is known to exist."""
    if len(path) > 1 and (field := _qualified(path, scope)):
        return field
    for level in scope.outwards():
        if field := _listed(path[0], level.frame.relation) or _alias(path[0], level):
            return _descend(field, path[1:], scope)
    return None


def column_of(relation: RowSet, name: Name, scope: Scope) -> Field:
    """A column that the SQL says is in this very relation."""
    field = _listed(name, relation) or _in_gap(name, relation, scope) or _absent(name, relation, scope)
    scope.read(field)
    return field


def unlisted_in(node: exp.Expr, scope: Scope) -> set[str]:
    """The bare names in an expression that are no listed column, and so may be aliases. They are folded."""
    written = (scope.rules.name(column) for column in node.find_all(exp.Column) if not column.table)
    return {name.folded for name in written if not scope.frame.relation.named(name)}


def source_named(qualifier: Sequence[Name], scope: Scope) -> Source | None:
    for level in scope.outwards():
        if sources := level.frame.sources_named(qualifier):
            return sources[0]
    return None


def _qualified(path: Sequence[Name], scope: Scope) -> Field | None:
    lacking: tuple[Name, RowSet] | None = None
    lengths = range(min(len(path) - 1, _LONGEST_QUALIFIER), 0, -1)
    for level in scope.outwards():
        for length in lengths if level.frame.sources else ():
            if not (sources := level.frame.sources_named(path[:length])):
                continue
            name = path[length]
            if sources[0].element:
                return _descend(Field(path[0], sources[0].element), path[length:], scope)
            found = [field for each in sources if (field := _listed(name, each.relation))] or [
                field for each in sources if (field := _in_gap(name, each.relation, scope))
            ]
            if found:
                return _descend(_only(name, found), path[length + 1 :], scope)
            lacking = lacking or (name, sources[0].relation)
    # A struct column may share its table's name.
    if lacking and not scope.frame.relation.named(path[0]):
        return _absent(*lacking, scope)
    return None


def _unqualified(name: Name, node: exp.Expr, scope: Scope) -> Field | None:
    for level in scope.outwards():
        relation = level.frame.relation
        column, alias = _listed(name, relation), _alias(name, level)
        if scope.rules.rows_before_columns and level.frame.sources_named([name]):
            column = _whole_row(name, level, node)
        if column:
            return alias if alias and _alias_wins(column, node, level) else column
        if relation.gaps_for(name):
            return _among_unknown_columns(name, node, level, alias)
        if alias:
            return alias
    return _whole_row(name, scope, node) or _keyword(name, node, scope)


def _listed(name: Name, relation: RowSet) -> Field | None:
    found = relation.named(name)
    return _only(name, found) if found else None


def _only(name: Name, found: Sequence[Field]) -> Field:
    if len(found) == 1:
        return found[0]
    return Field(name, unknown(f"column {name.text} is ambiguous: more than one column has that name"))


def _in_gap(name: Name, relation: RowSet, scope: Scope) -> Field | None:
    """A statement that runs names only columns that exist, so a single gap must hold this one."""
    possible = [gap.column(name) for gap in relation.gaps_for(name)]
    if len(possible) > 1:
        possible = [field for field in possible if field.base in scope.context.catalog.reads] or possible
    if len(possible) > 1:
        reasons = " and ".join(dict.fromkeys(gap.reason for gap in relation.gaps_for(name)[:2]))
        return Field(name, unknown(f"column {name.text} is ambiguous: {reasons}"))
    return possible[0] if possible else None


def _among_unknown_columns(name: Name, node: exp.Expr, level: Scope, alias: Field | None) -> Field | None:
    """The name is not listed at this level, but a table here has columns that are not listed either."""
    relation = level.frame.relation
    column = _in_gap(name, relation, level)
    if column and column.base in level.context.catalog.reads:
        return alias if alias and _alias_wins(column, node, level) else column
    if alias and (level.alias_rule is not Aliases.AFTER_COLUMNS or _is_group_key(node)):
        return alias
    if other := _keyword(name, node, level) or _whole_row(name, level, node):
        return other
    if alias or _may_be_outside(name, level):
        reason = relation.gaps_for(name)[0].reason
        return Field(name, unknown(f"column {name.text} is ambiguous: {reason}"))
    return column


def _is_group_key(node: exp.Expr) -> bool:
    """Grouping by a column that an alias hides would leave the alias's own inputs ungrouped."""
    return isinstance(node.parent, exp.Group)


def _may_be_outside(name: Name, level: Scope) -> bool:
    around = level.outer.outwards() if level.outer else ()
    relations = (outer.frame.relation for outer in around if not outer.is_last_resort)
    return any(relation.named(name) or relation.gaps_for(name) for relation in relations)


def _alias(name: Name, level: Scope) -> Field | None:
    alias = level.aliases.get(name.key)
    return alias if alias and level.alias_rule is not Aliases.HIDDEN else None


def _alias_wins(column: Field, node: exp.Expr, level: Scope) -> bool:
    if level.alias_rule is Aliases.AFTER_COLUMNS:
        return False
    if level.alias_rule is Aliases.UNLESS_GROUPED and column.value.logic in level.grouped:
        return False
    # An aggregate's arguments are read before the select list exists.
    above = node.parent
    while above and not isinstance(above, exp.Select):
        if is_aggregate(above) and not isinstance(above.parent, exp.Window):
            return False
        above = above.parent
    return True


def _whole_row(name: Name, scope: Scope, node: exp.Expr) -> Field | None:
    source = source_named([name], scope)
    if source and source.element:
        return Field(name, source.element)
    if source and scope.rules.has_row_values:
        return Field(name, scope.record(source.relation)._replace(sql=node))
    return None


def _keyword(name: Name, node: exp.Expr, scope: Scope) -> Field | None:
    """A word that the parser takes for a column, such as `current_user`, or `day` in a function's call."""
    if isinstance(node.this, exp.Identifier) and node.this.args.get("quoted") and name.text[:1] != "$":
        return None
    is_date_part = (
        scope.rules.has_bare_units
        and name.folded in DATE_PARTS
        and (node.arg_key == "unit" or (_takes_unit(node.parent) and not scope.frame.relation.gaps))
    )
    if is_date_part or name.folded in KEYWORDS or name.folded in scope.rules.pseudocolumns:
        return Field(name, constant(name.folded))
    return None


def _takes_unit(call: exp.Expr | None) -> bool:
    """In a function of dates that the parser does not know, it cannot tell which argument is the unit."""
    return isinstance(call, exp.Anonymous) and any(word in function_name(call) for word in _TIME_WORDS)


def _absent(name: Name, relation: RowSet, scope: Scope) -> Field:
    if name.folded in scope.rules.pseudocolumns:
        return Field(name, constant(name.folded))
    scope.context.catalog.unbound.add(name.text)
    scope.context.catalog.missing.update((table, name.text) for table in relation.starred)
    where = f"{' or '.join(relation.starred[:3])}" if relation.starred else "the tables in scope"
    return Field(name, unknown(f"column {name.text} is not in {where}"))


def _descend(field: Field, members: Sequence[Name], scope: Scope) -> Field:
    value: Value = scope.read(field)
    if not members:
        return field
    for name in members:
        value = member_of(value, name)
    return Field(members[-1], value.with_sql(_dotted([field.name, *members])), is_member=True)


def _dotted(path: Sequence[Name]) -> str:
    return ".".join([part.text for part in path])
