"""Text to syntax tree, within limits that keep the parser from running away or crashing."""

import logging
import re
from collections.abc import Collection, Sequence
from contextvars import ContextVar
from operator import attrgetter

from sqlglot import Dialect, exp
from sqlglot.errors import ParseError, TokenError
from sqlglot.tokenizer_core import Token, TokenType

from dbt_provenance.tracing.arguments import parse_keeping_columns
from dbt_provenance.tracing.repairs import repaired
from dbt_provenance.tracing.rewrites import rewritten
from dbt_provenance.tracing.tokens import CLOSING, OPENING

MAX_CHARACTERS = 5_000_000
MAX_DEPTH = 200
# The parser backtracks, and a few shapes, such as twenty joins with no condition, would take it minutes.
_STEPS_PER_TOKEN = 20
_SPARE_STEPS = 50_000

_OPENING = OPENING | {TokenType.CASE}
_CLOSING = CLOSING | {TokenType.END}
_PREFIXES = frozenset({TokenType.NOT, TokenType.DASH, TokenType.PLUS, TokenType.TILDE})
_NESTING = _OPENING | _CLOSING | _PREFIXES

is_tracing: ContextVar[bool] = ContextVar("is_tracing", default=False)
# The parser logs the SQL that it gives up on. Here that becomes a reason, and must not reach dbt's output.
logging.getLogger("sqlglot").addFilter(lambda _record: not is_tracing.get())


class DeclinedError(Exception):
    """The statement cannot be traced at all. The message is the reason."""


def parse(sql: str, dialect: Dialect, family: str, own_functions: Collection[str] = ()) -> exp.Expr:
    """`own_functions` are names, in upper case, that the parser must not take for functions that it knows."""
    if len(sql) > MAX_CHARACTERS:
        raise DeclinedError(f"the statement is longer than the limit of {MAX_CHARACTERS:,} characters")
    try:
        trees = _trees(sql.removeprefix("\ufeff"), dialect, family, own_functions)
    except TokenError:
        raise DeclinedError("cannot parse the SQL: a string, quoted name or comment is not closed") from None
    except ParseError as error:
        raise DeclinedError(f"cannot parse the SQL{_fault(error)}") from None
    except (TypeError, AttributeError, LookupError, ValueError):
        # What the parser raises when it builds a node from parts that it did not expect.
        raise DeclinedError("cannot parse the SQL") from None
    statements = [tree for tree in trees if tree and not isinstance(tree, exp.Semicolon)]
    if len(statements) != 1:
        raise DeclinedError(f"expected one statement, and found {len(statements)}")
    return statements[0]


def _trees(
    sql: str, dialect: Dialect, family: str, own: Collection[str], *, may_repair: bool = True
) -> list[exp.Expr | None]:
    tokens = dialect.tokenize(sql)
    _check_depth(tokens)
    if may_repair:
        sql, tokens = rewritten(sql, tokens, dialect, family)
    parser = dialect.parser(max_nodes=_SPARE_STEPS + _STEPS_PER_TOKEN * len(tokens))
    try:
        return parse_keeping_columns(parser, tokens, sql, family, own)
    except ParseError as error:
        if isinstance(error.__cause__, RecursionError):
            # Newer parsers wrap it, and `with_deep_stack` must see it to try again.
            raise error.__cause__ from None
        if "AST nodes" in str(error):
            raise DeclinedError("the statement takes more than the limit of steps to parse") from None
        if may_repair and (mended := repaired(sql, tokens, family)):
            return _trees(mended, dialect, family, own, may_repair=False)
        raise


def _check_depth(tokens: Sequence[Token]) -> None:
    """The compiled parser recurses in C, where too deep a statement would end the process."""
    if len(tokens) <= MAX_DEPTH:
        return
    depth = prefixes = 0
    for kind in map(attrgetter("token_type"), tokens):
        if kind not in _NESTING:
            prefixes = 0
            continue
        if kind in _OPENING:
            depth += 1
        elif kind in _CLOSING:
            depth -= depth > 0
        else:
            prefixes += 1
        if depth + prefixes > MAX_DEPTH:
            raise DeclinedError(f"the statement is nested deeper than the limit of {MAX_DEPTH} levels")


def _fault(error: ParseError) -> str:
    """Where and what, without the SQL around it, which may hold values."""
    if not error.errors:
        return f": {error}" if "pipe " in str(error) else ""
    first = error.errors[0]
    description = re.split(r" but got | for <class", str(first["description"]))[0]
    return f" at line {first['line']}, column {first['col']}: {description}"
