"""Valid SQL that the parser rejects, rewritten as SQL that means the same and that it accepts."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile

from sqlglot.tokenizer_core import Token, TokenType

from dbt_provenance.tracing.tokens import Edit, edited, inserted, outermost, partner, replaced, word

WITH_VARIABLES = "with variables"
"""The function that BigQuery's `with(...)` is rewritten as."""
USING_ALIAS = "using alias "
"""Starts the name of an extra key, which stands for the alias in Postgres's `using (k) as j`."""


def repaired(sql: str, tokens: Sequence[Token], family: str) -> str | None:
    """None if there is nothing to rewrite. Line numbers stay as they were."""
    finders = {
        "duckdb": [_sorted_pivots],
        "bigquery": [_paths_with_offset, _with_expressions, _table_arguments],
        "spark": [_time_windows, _watermarks],
        "tsql": [_parses],
        "postgres": [_aliased_keys],
    }
    edits = [edit for find in finders.get(family, ()) for edit in find(tokens)]
    return edited(sql, edits) if edits else None


def _sorted_pivots(tokens: Sequence[Token]) -> Iterator[Edit]:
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
            yield from [inserted(start.start, "select * from ("), inserted(token.start, ") ")]
            pivots[-1] = (None, False)


def _paths_with_offset(tokens: Sequence[Token]) -> Iterator[Edit]:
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
        yield from [inserted(tokens[first].start, "unnest("), inserted(tokens[last].end + 1, ")")]


def _with_expressions(tokens: Sequence[Token]) -> Iterator[Edit]:
    """`with(a as x, a + 1)` becomes a call with named arguments, `f(a => x, a + 1)`."""
    # For each open parenthesis: whether it is that of a `with`.
    opened = [False]
    for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if token.token_type is TokenType.L_PAREN:
            opened.append(before.token_type is TokenType.WITH)
            if opened[-1]:
                yield replaced(before, f"`{WITH_VARIABLES}`")
        elif token.token_type is TokenType.R_PAREN and len(opened) > 1:
            opened.pop()
        elif opened[-1] and after.token_type is TokenType.ALIAS:
            yield replaced(after, "=>")


def _aliased_keys(tokens: Sequence[Token]) -> Iterator[Edit]:
    """`using (k) as j` becomes `using (k, "using alias j")`."""
    is_in_keys = False
    for token, after, alias in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if token.token_type is TokenType.USING:
            is_in_keys = after.token_type is TokenType.L_PAREN
        elif token.token_type is TokenType.R_PAREN and is_in_keys:
            is_in_keys = False
            if after.token_type is TokenType.ALIAS:
                key = f'"{USING_ALIAS}{alias.text}")'
                yield from [replaced(token, ","), replaced(after, ""), replaced(alias, key)]


def _table_arguments(tokens: Sequence[Token]) -> Iterator[Edit]:
    """`f(table d.t, 1)` becomes `f((select * from d.t), 1)`."""
    for index, (before, token) in enumerate(pairwise(tokens), 1):
        if token.token_type is TokenType.TABLE and word(before) in ("(", ",", "=>"):
            rest = takewhile(lambda each: word(tokens[each]) != ",", outermost(tokens, index))
            yield from [replaced(token, "(select * from"), inserted(tokens[max(rest)].end + 1, ")")]


def _time_windows(tokens: Sequence[Token]) -> Iterator[Edit]:
    """The parser takes `group by window(...)` for the start of a `window` clause."""
    for token, after in pairwise(tokens):
        if token.token_type is TokenType.WINDOW and word(after) in ("(", "."):
            yield replaced(token, f"`{token.text}`")


def _watermarks(tokens: Sequence[Token]) -> Iterator[Edit]:
    """`watermark ts delay of interval 10 seconds` says only how long a stream waits."""
    for index, token in enumerate(tokens):
        following = tuple(map(word, tokens[index + 2 : index + 5]))
        if word(token) == "watermark" and following == ("delay", "of", "interval"):
            has_unit = " " not in tokens[index + 5].text
            yield replaced(token, "", tokens[index + 5 + has_unit])


def _parses(tokens: Sequence[Token]) -> Iterator[Edit]:
    """`parse(a as date using 'en-US')` becomes `parse(a, 'date', 'en-US')`."""
    for index, (token, after) in enumerate(pairwise(tokens), 1):
        if word(token) in ("parse", "try_parse") and after.token_type is TokenType.L_PAREN:
            places = {word(tokens[each]): each for each in outermost(tokens, index + 1)}
            end = places.get("using", partner(tokens, index))
            kind = "".join(each.text for each in tokens[places["as"] + 1 : end])
            is_cultured = "using" in places
            yield replaced(
                tokens[places["as"]], f", '{kind}'" + "," * is_cultured, tokens[end - 1 + is_cultured]
            )
