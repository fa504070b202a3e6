"""Valid SQL that the parser rejects, respelled as SQL that means the same and that it accepts."""

from collections.abc import Iterator, Sequence

from sqlglot.tokenizer_core import Token, TokenType

_Insertion = tuple[int, str]


def repaired(sql: str, tokens: Sequence[Token], family: str) -> str | None:
    """None if there is nothing to respell. Line numbers stay as they were."""
    find = {"duckdb": _sorted_pivots, "bigquery": _paths_with_offset}.get(family)
    insertions = sorted(find(tokens), reverse=True) if find else []
    for position, text in insertions:
        sql = sql[:position] + text + sql[position:]
    return sql if insertions else None


def _sorted_pivots(tokens: Sequence[Token]) -> Iterator[_Insertion]:
    """`pivot t on a order by b` becomes `select * from (pivot t on a) order by b`."""
    # For each open parenthesis: where a pivot began inside it, and whether its `on` has been seen.
    pivots: list[tuple[Token | None, bool]] = [(None, False)]
    for token in tokens:
        kind, (start, is_statement) = token.token_type, pivots[-1]
        if kind is TokenType.L_PAREN:
            pivots.append((None, False))
        elif kind is TokenType.R_PAREN and len(pivots) > 1:
            pivots.pop()
        elif kind in (TokenType.PIVOT, TokenType.UNPIVOT):
            pivots[-1] = (token, False)
        elif kind is TokenType.JOIN and not is_statement:
            pivots[-1] = (None, False)
        elif kind in (TokenType.ON, TokenType.USING):
            pivots[-1] = (start, True)
        elif kind in (TokenType.ORDER_BY, TokenType.LIMIT) and start and is_statement:
            yield from [(start.start, "select * from ("), (token.start, ") ")]
            pivots[-1] = (None, False)


def _paths_with_offset(tokens: Sequence[Token]) -> Iterator[_Insertion]:
    """`t.items as item with offset` becomes `unnest(t.items) as item with offset`."""
    kinds = [token.token_type for token in tokens]
    for index in range(3, len(kinds) - 1):
        if kinds[index] is not TokenType.WITH or kinds[index + 1] is not TokenType.OFFSET:
            continue
        # The path ends right before `with`, or before an alias, or before `as` and an alias.
        ends = (end for end in range(index - 1, index - 4, -1) if kinds[end - 1] is TokenType.DOT)
        first = last = next(ends, 0)
        if not last or TokenType.R_PAREN in kinds[last:index]:
            continue
        while kinds[first - 1] is TokenType.DOT:
            first -= 2
        yield from [(tokens[first].start, "unnest("), (tokens[last].end + 1, ")")]
