"""How a model's SQL combines its tables, which column lineage does not say."""

from dataclasses import dataclass, field
from typing import NamedTuple

from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.scope import Scope, build_scope

from dbt_provenance.analysis.parsing import parsed

_MOST_VISITS = 2000
_CLAUSES = {"where": "FILTER", "having": "FILTER", "qualify": "FILTER", "group": "GROUP_BY", "joins": "JOIN"}


class Use(NamedTuple):
    """How one table's rows bear on the result's."""

    optional: bool = False
    """It is on the far side of an outer join, so a row that it lacks leaves nulls."""
    collapsed: bool = False
    """Its rows are grouped, made distinct, limited or put in a union, so that counts cannot be compared."""
    confined: frozenset[str] = frozenset()
    """The kinds of clause that are applied to an optional table before it is joined."""
    leads: bool = True
    """It stands after `from`, and the others are joined to it."""


@dataclass
class Shape:
    """`uses` is by `schema.table`, and `keys` holds the column names that joins equate, in lower case."""

    uses: dict[str, Use] = field(default_factory=dict)
    keys: set[frozenset[str]] = field(default_factory=set)
    joins: bool = False
    summarises: bool = False
    """Whether a value may depend on other rows than its own."""


def shape_of(sql: str, dialect: str | None) -> Shape | None:
    """None if the SQL is beyond us."""
    tree = parsed(sql, dialect or "")
    try:
        root = build_scope(tree) if tree else None
        return _survey(root) if root else None
    except (SqlglotError, RecursionError, ValueError):
        return None


def _survey(root: Scope) -> Shape | None:
    shape = Shape(summarises=bool(root.expression.find(exp.AggFunc, exp.Window)))
    pending: list[tuple[Scope | exp.Table, Use]] = [(root, Use())]
    seen = set()
    while pending:
        source, use = pending.pop()
        if (id(source), use) in seen:
            continue
        seen.add((id(source), use))
        if len(seen) > _MOST_VISITS:
            return None
        if isinstance(source, Scope):
            pending.extend(_sources(source, use, shape))
        else:
            name = f"{source.db}.{source.name}".lower()
            shape.uses[name] = _both(shape.uses.get(name, use), use)
    return shape


def _sources(scope: Scope, use: Use, shape: Shape) -> list[tuple[Scope | exp.Table, Use]]:
    query = scope.expression
    if use.optional:
        clauses = {kind for key, kind in _CLAUSES.items() if query.args.get(key)}
        use = use._replace(confined=use.confined | clauses)
    collapsed = use._replace(collapsed=True)
    found: list[tuple[Scope | exp.Table, Use]] = [
        (inner, collapsed._replace(leads=False)) for inner in scope.subquery_scopes
    ]
    if not isinstance(query, exp.Select):
        # sqlglot renamed this within version 30.
        branches = getattr(scope, "set_operation_scopes", None) or getattr(scope, "union_scopes", None)
        return [*found, *((branch, collapsed) for branch in branches or ())]
    joins = query.args.get("joins") or []
    shape.joins |= bool(joins)
    shape.keys.update(pair for join in joins for pair in _keys(join))
    optional = _optional_aliases(scope, joins)
    use = collapsed if _collapses(query) else use
    joined = {join.alias_or_name for join in joins}
    for alias, (_, source) in scope.selected_sources.items():
        leads = use.leads and alias not in joined
        found.append((source, use._replace(optional=use.optional or alias in optional, leads=leads)))
    return found


def _collapses(select: exp.Select) -> bool:
    if any(select.args.get(key) for key in ("group", "distinct", "limit", "qualify")):
        return True
    # A row number is nearly always there to keep one row of several.
    functions = (
        found for column in select.expressions for found in column.find_all(exp.AggFunc, exp.RowNumber)
    )
    return any(isinstance(one, exp.RowNumber) or not one.find_ancestor(exp.Window) for one in functions)


def _optional_aliases(scope: Scope, joins: list[exp.Join]) -> set[str]:
    aliases = list(scope.selected_sources)
    optional = set()
    for join in joins:
        alias = join.alias_or_name
        if join.side == "LEFT" and join.kind not in ("SEMI", "ANTI"):
            optional.add(alias)
        elif join.side == "RIGHT" and alias in aliases:
            optional.update(aliases[: aliases.index(alias)])
    return optional


def _keys(join: exp.Join) -> list[frozenset[str]]:
    condition = join.args.get("on")
    equalities = condition.find_all(exp.EQ) if condition else ()
    pairs = [frozenset(column.name.lower() for column in one.find_all(exp.Column)) for one in equalities]
    return [*pairs, *(frozenset([name.name.lower()]) for name in join.args.get("using") or ())]


def _both(one: Use, other: Use) -> Use:
    """A table that is read twice matters in the ways of each."""
    return Use(
        one.optional and other.optional,
        one.collapsed or other.collapsed,
        one.confined | other.confined,
        one.leads or other.leads,
    )
