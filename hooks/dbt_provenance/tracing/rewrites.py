"""Valid SQL that the parser misreads or passes over, rewritten before it is parsed."""

import re
from collections.abc import Collection, Iterator, Sequence

from sqlglot import Dialect
from sqlglot.errors import ParseError
from sqlglot.tokenizer_core import Token, TokenType

from dbt_provenance.tracing import pipes
from dbt_provenance.tracing.functions import words
from dbt_provenance.tracing.tokens import (
    CLOSING,
    Edit,
    edited,
    inserted,
    outermost,
    partner,
    replaced,
    text_of,
    word,
)

_NO_FUNCTIONS = words("all any some like ilike rlike regexp xor offset value zone collate")
_CALL_MODIFIERS = (")", "ignore", "respect", "order by", "limit", "having", "where", "group by")
_MAY_CHAIN = re.compile(r"\.\s*(?:\w+\s*\(|[(`/#-])")
_LITERALS = (TokenType.STRING, TokenType.RAW_STRING, TokenType.BYTE_STRING)
_OPTIONS = re.compile(
    r"""(?<!\S)(?:
        with(?:\ no)?\ data$ | with(?:\ local|\ cascaded)?\ check\ option$ | on\ commit\ drop(?!\S)
        | (?<!table\ )(?<!\.\ )deep(?=\ clone\ ) | overriding\ (?:system|user)\ value(?!\S)
        | with\ schema\ evolution(?!\S)
    )""",
    re.VERBOSE,
)
"""Of statements that write: options that the parser lacks, and that have no bearing on lineage."""


def rewritten(sql: str, tokens: list[Token], dialect: Dialect, family: str) -> tuple[str, list[Token]]:
    def apply(edits: Sequence[Edit]) -> None:
        nonlocal sql, tokens
        if edits:
            sql = edited(sql, edits)
            tokens = dialect.tokenize(sql)

    if tokens and word(tokens[0]) in ("create", "insert", "merge"):
        apply(list(_options(tokens)))
    if family == "bigquery":
        apply(list(_chained_calls(sql, tokens, dialect.parser_class.FUNC_TOKENS)))
    if family == "snowflake":
        apply(list(_spreads(tokens)) if "**" in sql else [])
        apply(list(pipes.flows(sql, tokens)) if "->>" in sql else [])
    while before := _pipes_in(sql, tokens):
        apply(list(pipes.innermost_pipes(sql, tokens, family)) if family in ("bigquery", "spark") else [])
        if _pipes_in(sql, tokens) >= before:
            raise ParseError("this use of pipe syntax is not supported")
    return sql, tokens


def _options(tokens: Sequence[Token]) -> Iterator[Edit]:
    outer = [tokens[at] for at in outermost(tokens) if tokens[at].token_type is not TokenType.SEMICOLON]
    outline = " ".join(word(token).replace(" ", "_") or "name" for token in outer)
    for option in _OPTIONS.finditer(outline):
        first, last = (outer[outline.count(" ", 0, position)] for position in option.span())
        yield replaced(first, "", last)


def _pipes_in(sql: str, tokens: Sequence[Token]) -> int:
    return sum(token.token_type is TokenType.PIPE_GT for token in tokens) if "|>" in sql else 0


def _chained_calls(
    sql: str, tokens: Sequence[Token], function_tokens: Collection[TokenType]
) -> Iterator[Edit]:
    """`(a).f(b)` becomes `f((a), b)`, so that the parser knows which argument is which."""
    if not _MAY_CHAIN.search(sql):
        return
    dot, parenthesis = TokenType.DOT, TokenType.L_PAREN
    for index in [index for index, token in enumerate(tokens[:-2]) if token.token_type is dot]:
        name_end = partner(tokens, index + 1) if tokens[index + 1].text == "(" else index + 1
        if name_end + 2 >= len(tokens) or tokens[name_end + 1].token_type is not parenthesis:
            continue
        if (start := _receiver_start(tokens, index - 1, function_tokens)) is None:
            continue
        name = tokens[index + 2 : name_end] if name_end > index + 1 else [tokens[name_end]]
        last = name_end + 1 + (is_distinct := tokens[name_end + 2].token_type is TokenType.DISTINCT)
        yield inserted(tokens[start].start, f" {text_of(name, sql)}({'distinct ' * is_distinct}")
        yield replaced(
            tokens[index], " " if word(tokens[last + 1]) in _CALL_MODIFIERS else ", ", tokens[last]
        )


def _receiver_start(tokens: Sequence[Token], end: int, function_tokens: Collection[TokenType]) -> int | None:
    """Where the operand that ends here starts. None for a plain path, which qualifies a function's name."""
    index, is_path = end, True
    while index >= 0:
        kind = tokens[index].token_type
        if kind in _LITERALS:
            return index
        if kind is TokenType.END and tokens[index - 1].token_type is not TokenType.DOT:
            return _case_start(tokens, index)
        if kind in CLOSING:
            is_path, index = False, partner(tokens, index)
            before = tokens[index - 1]
            is_name = before.token_type in function_tokens and word(before) not in _NO_FUNCTIONS
            is_name &= index > 1 and word(tokens[index - 2]) != "as"
            if not (is_name or before.token_type in CLOSING or tokens[index - 2].token_type is TokenType.DOT):
                return index
            index -= 1
        elif tokens[index - 1].token_type is TokenType.DOT:
            index -= 2
        else:
            break
    return None if is_path else index


def _case_start(tokens: Sequence[Token], end: int) -> int | None:
    depth = 0
    for index in range(end, -1, -1):
        depth += (tokens[index].token_type is TokenType.END) - (tokens[index].token_type is TokenType.CASE)
        if not depth:
            return index
    return None


def _spreads(tokens: Sequence[Token]) -> Iterator[Edit]:
    """`f(** [a, b])` becomes `f(a, b)`. The parser takes it for the whole row, multiplied."""
    for index, (before, one, two, array) in enumerate(zip(*(tokens[n:] for n in range(4)), strict=False), 3):
        if one.token_type is two.token_type is TokenType.STAR and word(before) in ("(", ",", "["):
            yield replaced(one, "", two)
            end = partner(tokens, index) if array.token_type is TokenType.L_BRACKET else 0
            if end > index + 1 and word(tokens[end + 1]) in (")", ",", "]"):
                yield from [replaced(array, ""), replaced(tokens[end], "")]
