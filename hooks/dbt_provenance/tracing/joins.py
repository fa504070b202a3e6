"""Puts two parts of a `from` clause together."""

from collections.abc import Mapping, Sequence

from sqlglot import exp

from dbt_provenance.tracing import names
from dbt_provenance.tracing.dialects import Aliases
from dbt_provenance.tracing.relations import Field, Name, RowSet, Source, UnknownColumns, untraceable
from dbt_provenance.tracing.repairs import USING_ALIAS
from dbt_provenance.tracing.scopes import NO_TABLES, Frame, Scope
from dbt_provenance.tracing.stars import without_in_gaps
from dbt_provenance.tracing.steps import Text
from dbt_provenance.tracing.values import Role, Rows, Value, derived, digest, unknown


def crossed(left: Frame, right: Frame) -> Frame:
    """Both side by side, with no condition."""
    if left is NO_TABLES:
        return right
    sources = dict(left.sources)
    for name, added in right.sources.items():
        sources[name] = [*sources.get(name, ()), *added]
    one, other = left.relation, right.relation
    return Frame(one.followed_by(other, Rows("cross", [one.rows, other.rows])), sources)


def disambiguated(right: Frame, seen: set[str], position: int) -> Frame:
    """In a self-join `a.x` and `b.x` have the same inputs, yet swapping them changes the logic."""
    repeated = seen & right.relation.logics
    seen |= right.relation.logics
    own = [source for sources in right.sources.values() for source in sources] if repeated else []
    if len(own) != 1 or own[0].relation is not right.relation:
        return right
    fields = [
        Field(field.name, field.value.with_logic(repeated_logic(field.value.logic, position)), *field[2:])
        if field.value.logic in repeated
        else field
        for field in right.relation.fields
    ]
    return Frame.of(right.relation.with_fields(fields), own[0].path, own[0].element)


def repeated_logic(logic: str, position: int) -> str:
    return digest([logic, str(position)])


def joined(left: Frame, right: Frame, join: exp.Join, earlier: Frame, scope: Scope) -> Frame:
    """`earlier` is what stands before the last comma: the condition can see it, but `using` cannot."""
    kind = "" if join.kind in ("INNER", "OUTER", "CROSS") else join.kind
    side = "" if kind in ("SEMI", "ANTI") else join.side
    text = join_text(join)
    step = scope.context.steps.add("join", join, text, scope.block) if scope.block else 0
    left = _optional(left, step) if side == "RIGHT" else left
    right = _optional(right, step) if side == "LEFT" else right
    one, other, conditions = _merge_keys(left.relation, right.relation, join, scope)
    inside, both = scope, crossed(left, right)
    if clauses := [clause for key in ("on", "match_condition") if (clause := join.args.get(key))]:
        inside = scope.beside(crossed(earlier, both))
        offer_aliases(clauses, inside)
        conditions.extend(inside.value(clause) for clause in clauses)
    rows = both.relation.rows.then(f"{join.method} {join.side} {kind} join", conditions, Role.JOIN)
    rows = inside.recorded(rows, "join", join, conditions, text)
    if side in ("LEFT", "RIGHT"):
        preserved = (left if side == "LEFT" else right).relation.rows
        rows.clauses, rows.outer_joins = preserved.clauses, preserved.outer_joins | step
    if kind in ("SEMI", "ANTI"):
        kept, sources = (right.relation, right.sources) if join.side == "RIGHT" else (one, left.sources)
        return Frame(RowSet(kept.fields, rows, kept.starred), sources)
    relation = both.relation.with_rows(rows) if one is left.relation else one.followed_by(other, rows)
    if join.method == "NATURAL" and (gaps := both.relation.gaps):
        relation = relation.with_fields(
            _maybe_keys(relation.fields, left.relation, right.relation, join.side, gaps[0])
        )
    if scope.rules.family == "trino" and (using := join.args.get("using")):
        return Frame(relation, _without_keys(both.sources, [scope.rules.name(key) for key in using]))
    keys = _keys_by_alias(relation, join)
    return Frame(relation, {**both.sources, **keys.sources} if keys.sources else both.sources)


def join_text(join: exp.Join) -> Text:
    """The join without the body of a subquery, or the schema of a table, which differs by environment."""
    target = join.this
    inside = target.this if isinstance(target, exp.Lateral) else target
    if isinstance(inside, exp.Subquery):
        target = target.alias or inside.alias or "(...)"
    elif isinstance(target, exp.Table) and isinstance(target.this, exp.Identifier):
        target = f"{target.name} AS {target.alias}" if target.alias else target.name
    words = " ".join(filter(None, [join.method, join.side, join.kind]))
    conditions = [
        part
        for key in ("match_condition", "on")
        if join.args.get(key)
        for part in (key.upper(), join.args[key])
    ]
    if keys := [key.name for key in join.args.get("using") or () if not _is_alias(key)]:
        conditions.append(f"USING ({', '.join(keys)})")
    return [words or ("" if conditions else "CROSS"), "JOIN", target, *conditions]


def _optional(side: Frame, join_step: int) -> Frame:
    """The join, and the clauses within its optional side, bear only on the columns of that side."""
    clauses = side.relation.rows.clauses | join_step
    done: dict[int, Field] = {}

    def change(value: Value) -> Value:
        return value.with_step(clauses=clauses)

    relation = side.relation.mapped(change, done)
    sources = {
        name: [
            Source(
                path,
                relation if own is side.relation else own.mapped(change, done),
                element and change(element),
            )
            for path, own, element in namesakes
        ]
        for name, namesakes in side.sources.items()
    }
    return Frame(relation, sources)


def _without_keys(sources: Mapping[str, Sequence[Source]], keys: Sequence[Name]) -> dict[str, list[Source]]:
    """In Trino a `using` key belongs to neither table, so `t.*` leaves it out."""

    def rest(table: RowSet) -> RowSet:
        kept = [field for field in table.fields if field.gap or not any(map(field.name.matches, keys))]
        return _closed_to(table.with_fields(kept), keys)

    return {
        name: [each._replace(relation=rest(each.relation)) for each in listed]
        for name, listed in sources.items()
    }


def _is_alias(key: exp.Expr) -> bool:
    return key.name.startswith(USING_ALIAS)


def _keys_by_alias(result: RowSet, join: exp.Join) -> Frame:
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
        scope.aliases[name.key] = scope.named(name, scope.value(item), item.this)


def _merge_keys(
    left: RowSet, right: RowSet, join: exp.Join, scope: Scope
) -> tuple[RowSet, RowSet, list[Value]]:
    """Under `using` or `natural`: the left with the keys, the right without, and the values compared."""
    compared: list[Value] = []
    keys = [scope.rules.name(key) for key in join.args.get("using") or () if not _is_alias(key)]
    if join.method == "NATURAL":
        keys = _shared_names(left, right)
        compared.extend(unknown(f"natural join: {gap.reason}") for gap in [*left.gaps, *right.gaps])
    if not keys:
        return left, right, compared
    merged: dict[int, tuple[Field, Field]] = {}
    hidden = set()
    for key in keys:
        one, other = names.column_of(left, key, scope), names.column_of(right, key, scope)
        compared.extend([one.value, other.value])
        merged[id(one)] = (one, _key(one, other, join.side))
        hidden.add(id(other))
    left = left.with_keys(list(merged.values()), first=scope.rules.using_keys_first)
    right = right.with_fields([field for field in right.fields if id(field) not in hidden])
    return _closed_to(left, keys), _closed_to(right, keys), compared


def _shared_names(left: RowSet, right: RowSet) -> list[Name]:
    """In the left's order. They are found from the right, which in a long chain is far the narrower."""
    folded = dict.fromkeys(field.name.folded for field in right.fields if not field.gap)
    shared = [field for name in folded for field in left.named(Name.loose(name)) if right.named(field.name)]
    return [field.name for field in sorted(shared, key=left.fields.index)]


def _maybe_keys(
    fields: Sequence[Field], left: RowSet, right: RowSet, side: str, gap: UnknownColumns
) -> list[Field]:
    """In a natural join with unknown columns, any column may be a key that the other side supplies."""
    reason = f"natural join: {gap.reason}"
    yielding = [*(left.fields if right.gaps and side in ("RIGHT", "FULL") else ())]
    yielding.extend(right.fields if left.gaps and side != "RIGHT" else ())
    in_doubt = {id(field) for field in yielding}
    return [
        (untraceable(reason) if field.gap else Field(field.name, unknown(reason)))
        if id(field) in in_doubt
        else field
        for field in fields
    ]


def _key(left: Field, right: Field, side: str) -> Field:
    if side == "FULL":
        value = derived("coalesce", [left.value, right.value])
        return Field(left.name, value._replace(kept=left.value.kept | right.value.kept))
    return Field(left.name, right.value) if side == "RIGHT" else left


def _closed_to(relation: RowSet, keys: Sequence[Name]) -> RowSet:
    """The keys are listed once, so they are in no gap."""
    if not any(map(relation.gaps_for, keys)):
        return relation
    return relation.with_fields(without_in_gaps(relation.fields, keys, relation.gaps))
