"""The select list: each item's columns, and their names."""

import re
from collections.abc import Sequence

from sqlglot import exp

from dbt_provenance.tracing import references, stars
from dbt_provenance.tracing.feeds import TIME_WINDOWS
from dbt_provenance.tracing.generators import generated_by
from dbt_provenance.tracing.relations import Field, Name, untraceable
from dbt_provenance.tracing.scopes import Scope

_POSTGRES_NAMES = {exp.Case: "case", exp.Array: "array", exp.Exists: "exists", exp.Tuple: "row"}
_NAMED_AFTER_INSIDE = (exp.Cast, exp.Bracket, exp.Window, exp.Filter, exp.WithinGroup, exp.Collate, exp.Paren)


def project(item: exp.Expr, scope: Scope) -> Sequence[Field]:
    """The columns of one select item, which is usually one."""
    node, aliases = _unaliased(item, scope)
    if type(node) is exp.Column and type(node.this) is not exp.Star:
        field = references.field_of(node, scope)
        name = aliases[0] if aliases else _own_name(node, field, scope)
        is_passed_on = name.folded == field.name.folded and not field.is_member
        return [Field(name, field.value) if is_passed_on else scope.named(name, field.value, node)]
    if not aliases and stars.is_star(node):
        columns = stars.expand(node, scope)
        scope.starred.extend(columns.starred)
        return columns.fields
    if isinstance(node, exp.QueryTransform):
        return [untraceable("a transform script is not supported")]
    if generated := generated_by(node, aliases, scope):
        return [each if each.gap else scope.named(each.name, each.value, node) for each in generated]
    scope.matched = None
    value = scope.value(node)
    if scope.matched is not None:
        return _for_each_match(node, aliases, scope.matched, scope)
    return [scope.named(aliases[0] if aliases else _made_up_name(item, scope), value, node)]


def _unaliased(item: exp.Expr, scope: Scope) -> tuple[exp.Expr, list[Name]]:
    if type(item) is exp.Alias:
        return item.this, [scope.rules.name(item.args["alias"])]
    if type(item) is exp.Aliases:
        return item.this, [scope.rules.name(alias) for alias in item.expressions]
    return item, []


def _own_name(node: exp.Column, field: Field, scope: Scope) -> Name:
    """A column is shown as it was created. Where case matters, the reference can confirm its spelling."""
    if scope.rules.unquoted_case and (written := scope.rules.name(node)).text == field.name.text:
        return written
    return field.name


def _for_each_match(
    node: exp.Expr, aliases: Sequence[Name], matched: Sequence[Field], scope: Scope
) -> list[Field]:
    """An expression around `columns(...)` is repeated for each column."""
    fields = []
    for match in matched:
        if match.gap:
            fields.append(untraceable(match.gap.reason))
            continue
        scope.current_match = match
        name = _from_template(aliases[0].text, node, match.name.text) if aliases else match.name
        is_bare = isinstance(node, exp.Columns)
        fields.append(Field(name, match.value) if is_bare else scope.named(name, scope.value(node), node))
    scope.current_match = None
    return fields


def _from_template(template: str, node: exp.Expr, column: str) -> Name:
    r"""In an alias, `\0` is the column's name and `\1` the first group of the pattern."""
    chooser = next(node.find_all(exp.Columns)).this
    found = re.search(chooser.name, column) if chooser.is_string else None
    groups = dict(enumerate([column, *(found.groups("") if found else ())]))
    return Name.loose(re.sub(r"\\(\d)", lambda group: groups.get(int(group[1]), ""), template))


def _made_up_name(item: exp.Expr, scope: Scope) -> Name:
    """What the warehouse calls an expression that has no alias, as nearly as can be told."""
    node, family = item.unnest() if isinstance(item, exp.Paren) else item, scope.rules.family
    if family in ("postgres", "redshift"):
        return Name.loose(_postgres_name(node, scope))
    if isinstance(node, exp.Column) or (
        isinstance(node, exp.Dot) and isinstance(node.expression, exp.Identifier)
    ):
        return Name.loose(node.name)
    if family == "trino" and item.index is not None:
        return Name.loose(f"_col{item.index}")
    if family == "spark" and isinstance(node, exp.Anonymous) and node.name.lower() in TIME_WINDOWS:
        return Name.loose(node.name)
    if family == "bigquery" and item.parent:
        earlier = item.parent.expressions[: item.index]
        return Name.loose(
            f"f{sum(not isinstance(each, (exp.Alias, exp.Column, exp.Star)) for each in earlier)}_"
        )
    if family == "spark" and isinstance(node, exp.Cast) and isinstance(node.this, exp.Column):
        return Name.loose(node.this.name)
    if family == "spark" and isinstance(node, exp.JSONExtract) and node.args.get("variant_extract"):
        return Name.loose(node.expression.expressions[-1].name or scope.sql(node))
    text = scope.sql(node)
    if family == "duckdb":
        is_operator = isinstance(node, exp.Binary) and not isinstance(node, (exp.Func, exp.Dot))
        return Name.loose("count_star()" if text == "count(*)" else f"({text})" if is_operator else text)
    return Name.loose(text.upper() if family == "snowflake" else text)


def _postgres_name(node: exp.Expr, scope: Scope) -> str:
    while isinstance(node, _NAMED_AFTER_INSIDE):
        node = node.this
    if isinstance(node, exp.Subquery) and isinstance(query := node.unnest(), exp.Select):
        return _postgres_name(query.expressions[0], scope)
    if isinstance(node, (exp.Alias, exp.Column, exp.Dot)):
        last = node.args.get("alias") or node.args.get("expression") or node.this
        return scope.rules.name(last).text
    call = re.match(r"(\w+)(\(|$)", scope.sql(node)) if isinstance(node, exp.Func) else None
    return _POSTGRES_NAMES.get(type(node)) or (call[1].lower() if call else "?column?")
