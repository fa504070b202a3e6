"""Keeps the parser from taking a column for a unit of time, as in DuckDB's `date_trunc(grain, d)`.

The parser gives one tree for `day` and `'day'` there, although the first is a column in many warehouses.
So it reads such a call under a name that it does not know, and leaves the arguments as they are written.
"""

from collections.abc import Mapping, Sequence

from sqlglot import Parser, exp
from sqlglot.tokenizer_core import Token, TokenType

_EXPRESSIONS: Mapping[str, Mapping[str, int]] = {
    "duckdb": {"date_trunc": 0, "datetrunc": 0, "date_diff": 0, "datediff": 0, "time_bucket": 2},
    "postgres": {"date_trunc": 0, "date_part": 0, "date_bin": 2, "date_add": 2},
    "redshift": {"date_trunc": 0},
    "spark": {"date_trunc": 0, "trunc": 1},
    "trino": {"date_trunc": 0, "date_diff": 0, "date_add": 0},
}
"""By family and function: the position of an ordinary argument that the parser reads as a unit."""
_OPENING = (TokenType.L_PAREN, TokenType.L_BRACKET, TokenType.L_BRACE)
_CLOSING = (TokenType.R_PAREN, TokenType.R_BRACKET, TokenType.R_BRACE)
_DISGUISE = "\0"


def parse_keeping_columns(
    parser: Parser, tokens: list[Token], sql: str, family: str
) -> list[exp.Expr | None]:
    names = _calls_to_disguise(tokens, _EXPRESSIONS[family]) if family in _EXPRESSIONS else []
    for token in names:
        token.text += _DISGUISE
    trees = parser.parse(tokens, sql)
    for tree in filter(None, trees if names else ()):
        # What looks like a call may be a table's alias with its column list.
        for node in tree.find_all(exp.Anonymous, exp.Identifier):
            if node.name.endswith(_DISGUISE):
                node.set("this", node.name.removesuffix(_DISGUISE))
    return trees


def _calls_to_disguise(tokens: Sequence[Token], positions: Mapping[str, int]) -> list[Token]:
    """The name of each call in which the argument at that position is more than a string."""
    parenthesis = TokenType.L_PAREN
    before = [index for index, token in enumerate(tokens[1:]) if token.token_type is parenthesis]
    return [
        tokens[index]
        for index in before
        if (name := tokens[index].text.lower()) in positions
        and _argument(tokens, index + 2, positions[name]) not in ([], [TokenType.STRING])
    ]


def _argument(tokens: Sequence[Token], start: int, position: int) -> list[TokenType]:
    """The kinds of token in one argument of the call whose first argument is at `start`."""
    kinds, depth = [], 0
    for index in range(start, len(tokens)):
        kind = tokens[index].token_type
        depth += (kind in _OPENING) - (kind in _CLOSING)
        position -= kind is TokenType.COMMA and depth == 0
        if depth < 0 or position < 0:
            break
        if position == 0 and (depth or kind is not TokenType.COMMA):
            kinds.append(kind)
    return kinds
