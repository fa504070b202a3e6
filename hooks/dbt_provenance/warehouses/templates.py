"""SQL is written once, in sqlglot's own dialect, with a `:name` where a value or another tree belongs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache, reduce
from typing import TYPE_CHECKING, Any, cast

if TYPE_CHECKING:
    from sqlglot import exp

_ANY = object()


def or_any(value: object) -> object:
    """Makes a filter optional: for None, the comparison that it is part of holds for every row."""
    return _ANY if value is None else value


def verbatim(sql: str) -> exp.Expr:
    """SQL that is in the warehouse's dialect already, such as a name that dbt quoted or a macro's query."""
    from sqlglot import exp

    return exp.Var(this=sql)


def verbatim_source(query: str, alias: str = "written") -> exp.Table:
    """As `verbatim`, for a query to select from. Some dialects would look inside a subquery."""
    from sqlglot import exp

    return exp.Table(this=verbatim(f"({query}\n)"), alias=exp.TableAlias(this=exp.to_identifier(alias)))


def all_of(*conditions: exp.Expr) -> exp.Expr:
    from sqlglot import exp

    return exp.and_(*conditions) if conditions else _constant(True)


def any_of(*conditions: exp.Expr) -> exp.Expr:
    from sqlglot import exp

    return exp.or_(*conditions) if conditions else _constant(False)


def union_all(queries: Sequence[exp.Expr]) -> exp.Query:
    """There is at least one. They become part of the result."""
    from sqlglot import exp

    union = reduce(lambda left, right: exp.Union(this=left, expression=right, distinct=False), queries)
    return cast(exp.Query, union)


def fields(*listed: str) -> list[exp.Expr]:
    """The columns or expressions in some select lists, such as `node_id, count(*) as total`."""
    return [one for text in listed for one in parsed("select " + text).expressions]


@lru_cache(maxsize=1024)
def parsed(template: str) -> exp.Expr:
    """It is shared, so copy it before any change."""
    from sqlglot import parse_one

    return parse_one(template)


def fill(tree: exp.Expr, parts: Mapping[str, Any], literal: Callable[[object], str]) -> exp.Expr:
    """Put each of `parts` in place of its `:name`. See `Engine.tree`."""
    from sqlglot import exp

    parts = {name: list(part) if _is_collection(part) else part for name, part in parts.items()}
    root = exp.Paren(this=tree)
    for place in list(root.find_all(exp.Placeholder)):
        part, parent = parts[place.name], place.parent
        assert parent is not None
        if part is _ANY or (isinstance(part, list) and not part and isinstance(parent, exp.In)):
            (place.find_ancestor(exp.Predicate) or place).replace(_constant(part is _ANY))
        elif isinstance(part, list):
            items = _listed(part, literal)
            place.replace(items[0] if len(items) == 1 else items)
        elif not isinstance(part, exp.Expr):
            place.replace(verbatim(literal(part)))
        elif isinstance(parent, exp.Table) and isinstance(part, exp.Table | exp.Query):
            is_bare = not isinstance(part, exp.Table | exp.Subquery)
            source = exp.Subquery(this=part.copy()) if is_bare else part.copy()
            source.set("alias", parent.args.get("alias") or source.args.get("alias"))
            parent.replace(source)
        else:
            is_compound = isinstance(part, exp.Binary) and isinstance(parent, exp.Binary | exp.Not)
            place.replace(exp.Paren(this=part.copy()) if is_compound else part.copy())
    filled: exp.Expr = root.this.pop()
    return filled


def _is_collection(part: object) -> bool:
    from sqlglot import exp

    return isinstance(part, Iterable) and not isinstance(part, str | exp.Expr)


def _listed(items: list[Any], literal: Callable[[object], str]) -> list[exp.Expr]:
    from sqlglot import exp

    if any(isinstance(item, exp.Expr) for item in items):
        return [item.copy() if isinstance(item, exp.Expr) else verbatim(literal(item)) for item in items]
    # A node for each of many thousands of values would cost more than the query does.
    return [verbatim(", ".join(map(literal, items)))] if items else []


def _constant(holds: bool) -> exp.Expr:
    """Not every warehouse has `true` and `false` as conditions."""
    return parsed("1 = 1" if holds else "1 = 0").copy()
