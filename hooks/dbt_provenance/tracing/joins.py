"""Puts two parts of a `from` clause together."""

from collections.abc import Sequence

from sqlglot import exp

from dbt_provenance.tracing import names
from dbt_provenance.tracing.dialects import Aliases
from dbt_provenance.tracing.relations import Field, Gap, Name, Relation
from dbt_provenance.tracing.repairs import USING_ALIAS
from dbt_provenance.tracing.scopes import NO_TABLES, Frame, Scope
from dbt_provenance.tracing.stars import without_in_gaps
from dbt_provenance.tracing.values import Role, Rows, Value, derived, digest, unknown


def crossed(left: Frame, right: Frame) -> Frame:
    """Both side by side, with no condition."""
    if left is NO_TABLES:
        return right
    sources = dict(left.sources)
    for name, added in right.sources.items():
        sources[name] = [*sources.get(name, ()), *added]
    one, other = left.relation, right.relation
    starred = list(dict.fromkeys([*one.starred, *other.starred]))
    return Frame(
        Relation([*one.fields, *other.fields], Rows("cross", [one.rows, other.rows]), starred), sources
    )


def told_apart(right: Frame, seen: set[str], position: int) -> Frame:
    """In a self-join `a.x` and `b.x` have the same inputs, yet swapping them changes the logic."""
    logics = {value.logic for value in right.relation.values}
    repeated = logics & seen
    seen |= logics
    own = [source for sources in right.sources.values() for source in sources]
    if not repeated or len(own) != 1 or own[0].relation is not right.relation:
        return right
    fields = [
        field._replace(value=field.value._replace(logic=digest([field.value.logic, str(position)])))
        if field.value.logic in repeated
        else field
        for field in right.relation.fields
    ]
    return Frame.of(right.relation.with_fields(fields), own[0].path, own[0].element)


def joined(left: Frame, right: Frame, join: exp.Join, earlier: Frame, scope: Scope) -> Frame:
    """`earlier` is what stands before the last comma: the condition can see it, but `using` cannot."""
    both = crossed(left, right)
    fields, conditions = _merge_keys(left.relation, right.relation, join, scope)
    if clauses := [clause for key in ("on", "match_condition") if (clause := join.args.get(key))]:
        inside = scope.beside(crossed(earlier, both))
        offer_aliases(clauses, inside)
        conditions.extend(inside.value(clause) for clause in clauses)
    kind = "" if join.kind in ("INNER", "OUTER", "CROSS") else join.kind
    rows = both.relation.rows.then(f"{join.method} {join.side} {kind} join", conditions, Role.JOIN)
    if kind in ("SEMI", "ANTI"):
        kept = right if join.side == "RIGHT" else left
        fields = fields[: len(left.relation.fields)] if kept is left else []
        return Frame(Relation(fields or kept.relation.fields, rows, kept.relation.starred), kept.sources)
    if join.method == "NATURAL" and (gaps := both.relation.gaps):
        fields = _maybe_keys(
            fields or both.relation.fields, left.relation, right.relation, join.side, gaps[0]
        )
    relation = Relation(fields or both.relation.fields, rows, both.relation.starred)
    return Frame(relation, {**both.sources, **_keys_by_alias(relation, join).sources})


def _is_alias(key: exp.Expr) -> bool:
    return key.name.startswith(USING_ALIAS)


def _keys_by_alias(result: Relation, join: exp.Join) -> Frame:
    """In Postgres's `using (k) as j`, `j` is a table of the keys, which come first in the result."""
    using = join.args.get("using")
    if not using or not _is_alias(using[-1]):
        return NO_TABLES
    alias = Name.loose(using[-1].name.removeprefix(USING_ALIAS))
    return Frame.of(result.with_fields(result.fields[: len(using) - 1]), [alias])


def offer_aliases(clauses: Sequence[exp.Expr], scope: Scope) -> None:
    """Snowflake lets a join's condition, or a table function, name an alias from the select list."""
    if scope.rules.aliases_in_join is Aliases.HIDDEN or not (select := clauses[0].parent_select):
        return
    wanted = {name for clause in clauses for name in names.unlisted_in(clause, scope)}
    needed = []
    for item in reversed(select.expressions if wanted else ()):
        if isinstance(item, exp.Alias) and item.alias.lower() in wanted:
            needed.append(item)
            wanted |= names.unlisted_in(item, scope)
    scope.alias_rule = scope.rules.aliases_in_join
    for item in reversed(needed):
        name = scope.rules.name(item.args["alias"])
        scope.aliases[name.key] = Field(name, scope.value(item))


def _merge_keys(
    left: Relation, right: Relation, join: exp.Join, scope: Scope
) -> tuple[list[Field], list[Value]]:
    """Under `using` or `natural`: the columns with each key once, and the values that are compared."""
    compared: list[Value] = []
    keys = [scope.rules.name(key) for key in join.args.get("using") or () if not _is_alias(key)]
    if join.method == "NATURAL":
        keys = [field.name for field in left.fields if not field.gap and right.named(field.name)]
        compared.extend(unknown(f"natural join: {gap.reason}") for gap in [*left.gaps, *right.gaps])
    if not keys:
        return [], compared
    merged: dict[int, Field] = {}
    hidden = set()
    for key in keys:
        one, other = names.column_of(left, key, scope), names.column_of(right, key, scope)
        compared.extend([one.value, other.value])
        merged[id(one)] = _key(one, other, join.side)
        hidden.add(id(other))
    if scope.rules.using_keys_first:
        first = [*merged.values(), *(field for field in left.fields if id(field) not in merged)]
    else:
        first = [merged.pop(id(field), field) for field in left.fields]
        first.extend(merged.values())
    return _closed_to([*first, *(field for field in right.fields if id(field) not in hidden)], keys), compared


def _maybe_keys(fields: Sequence[Field], left: Relation, right: Relation, side: str, gap: Gap) -> list[Field]:
    """In a natural join with unknown columns, any column may be a key that the other side supplies."""
    reason = f"natural join: {gap.reason}"
    yielding = [*(left.fields if right.gaps and side in ("RIGHT", "FULL") else ())]
    yielding.extend(right.fields if left.gaps and side != "RIGHT" else ())
    in_doubt = {id(field) for field in yielding}
    return [
        (Gap.opaque(reason).as_field() if field.gap else Field(field.name, unknown(reason)))
        if id(field) in in_doubt
        else field
        for field in fields
    ]


def _key(left: Field, right: Field, side: str) -> Field:
    if side == "FULL":
        return Field(left.name, derived("coalesce", [left.value, right.value]))
    return Field(left.name, right.value) if side == "RIGHT" else left


def _closed_to(fields: Sequence[Field], keys: Sequence[Name]) -> list[Field]:
    return without_in_gaps(fields, keys, [field.gap for field in fields if field.gap])
