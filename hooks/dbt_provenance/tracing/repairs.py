"""Valid SQL that the parser rejects, respelled as SQL that means the same and that it accepts."""

from collections.abc import Iterator, Sequence

from sqlglot.tokenizer_core import Token, TokenType

_Edit = tuple[int, int, str]
"""Where the text to replace starts and ends, and what takes its place."""
WITH_VARIABLES = "with variables"
"""The function that BigQuery's `with(...)` is respelled as."""
USING_ALIAS = "using alias "
"""Starts the name of an extra key, which stands for the alias in Postgres's `using (k) as j`."""


def repaired(sql: str, tokens: Sequence[Token], family: str) -> str | None:
    """None if there is nothing to respell. Line numbers stay as they were."""
    finders = {
        "duckdb": [_sorted_pivots],
        "bigquery": [_paths_with_offset, _with_expressions],
        "postgres": [_aliased_keys],
    }
    edits = sorted((edit for find in finders.get(family, ()) for edit in find(tokens)), reverse=True)
    for start, end, text in edits:
        sql = sql[:start] + text + sql[end:]
    return sql if edits else None


def _inserted(position: int, text: str) -> _Edit:
    return position, position, text


def _replaced(token: Token, text: str) -> _Edit:
    return token.start, token.end + 1, text


def _sorted_pivots(tokens: Sequence[Token]) -> Iterator[_Edit]:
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
            yield from [_inserted(start.start, "select * from ("), _inserted(token.start, ") ")]
            pivots[-1] = (None, False)


def _paths_with_offset(tokens: Sequence[Token]) -> Iterator[_Edit]:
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
        yield from [_inserted(tokens[first].start, "unnest("), _inserted(tokens[last].end + 1, ")")]


def _with_expressions(tokens: Sequence[Token]) -> Iterator[_Edit]:
    """`with(a as x, a + 1)` becomes a call with named arguments, `f(a => x, a + 1)`."""
    # For each open parenthesis: whether it is that of a `with`.
    opened = [False]
    for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if token.token_type is TokenType.L_PAREN:
            opened.append(before.token_type is TokenType.WITH)
            if opened[-1]:
                yield _replaced(before, f"`{WITH_VARIABLES}`")
        elif token.token_type is TokenType.R_PAREN and len(opened) > 1:
            opened.pop()
        elif opened[-1] and after.token_type is TokenType.ALIAS:
            yield _replaced(after, "=>")


def _aliased_keys(tokens: Sequence[Token]) -> Iterator[_Edit]:
    """`using (k) as j` becomes `using (k, "using alias j")`."""
    is_in_keys = False
    for token, after, alias in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if token.token_type is TokenType.USING:
            is_in_keys = after.token_type is TokenType.L_PAREN
        elif token.token_type is TokenType.R_PAREN and is_in_keys:
            is_in_keys = False
            if after.token_type is TokenType.ALIAS:
                key = f'"{USING_ALIAS}{alias.text}")'
                yield from [_replaced(token, ","), _replaced(after, ""), _replaced(alias, key)]
