"""Tests on a column's name, as in `* like 'q%'` and `columns(c -> c <> 'id')`."""

import fnmatch
import re
from collections.abc import Callable, Mapping

from sqlglot import exp

Test = Callable[[str], bool]


def _like(name: str, pattern: str, escape: str = "") -> bool:
    pieces = re.findall(f"{re.escape(escape)}.|." if escape else ".", pattern, re.DOTALL)
    # fnmatch does not backtrack without bound, as a regular expression of many `.*` would.
    glob = "".join(
        {"%": "*", "_": "?"}.get(piece) or re.sub(r"([*?[])", r"[\1]", piece[-1]) for piece in pieces
    )
    return fnmatch.fnmatchcase(name, glob)


_COMPARISONS: Mapping[str, Callable[[str, str], object]] = {
    "eq": str.__eq__,
    "neq": str.__ne__,
    "like": _like,
    "ilike": lambda name, pattern: _like(name.lower(), pattern.lower()),
    "glob": fnmatch.fnmatchcase,
    "similarto": lambda name, pattern: re.fullmatch(pattern, name),
    "regexpfullmatch": lambda name, pattern: re.fullmatch(pattern, name),
    "regexplike": lambda name, pattern: re.search(pattern, name),
    "startswith": str.startswith,
    "endswith": str.endswith,
    "contains": str.__contains__,
}


class _NotUnderstoodError(Exception):
    pass


def name_test(condition: exp.Expr) -> Test | None:
    """None if the condition is beyond the few forms that can be decided without running it."""
    try:
        _holds(condition, "")
    except (_NotUnderstoodError, re.error):
        return None
    return lambda name: _holds(condition, name)


def _holds(node: exp.Expr, name: str) -> bool:
    if node.is_string:
        return bool(re.search(node.name, name))
    if isinstance(node, (exp.Lambda, exp.Paren)):
        return _holds(node.this, name)
    if isinstance(node, exp.Not):
        return not _holds(node.this, name)
    if isinstance(node, (exp.And, exp.Or)):
        sides = [_holds(node.this, name), _holds(node.expression, name)]
        return all(sides) if isinstance(node, exp.And) else any(sides)
    if isinstance(node, exp.In) and node.expressions:
        return _text(node.this, name) in [_text(each, name) for each in node.expressions]
    if isinstance(node, exp.Escape) and isinstance(like := node.this, exp.Like):
        matches = _like(_text(like.this, name), _text(like.expression, name), node.expression.name)
        return matches != bool(like.args.get("negate"))
    return _compared(node, name)


def _compared(node: exp.Expr, name: str) -> bool:
    kind, other = node.key, node.expression
    if isinstance(node, exp.Dot) and len(other.expressions) == 1:
        # A chained call, as in `c.starts_with('q')`.
        kind, other = other.name.lower().replace("_", ""), other.expressions[0]
    if kind not in _COMPARISONS:
        raise _NotUnderstoodError
    matches = bool(_COMPARISONS[kind](_text(node.this, name), _text(other, name)))
    return matches != bool(node.args.get("negate"))


def _text(node: exp.Expr, name: str) -> str:
    if node.is_string:
        return node.name
    if isinstance(node, exp.Identifier) or node.is_star:
        return name
    if isinstance(node, (exp.Lower, exp.Upper)):
        text = _text(node.this, name)
        return text.lower() if isinstance(node, exp.Lower) else text.upper()
    raise _NotUnderstoodError
