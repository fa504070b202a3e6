"""A script's statements, which of them move no data, and the functions that they define."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, pairwise, takewhile

from sqlglot import Dialect
from sqlglot.errors import TokenError
from sqlglot.tokenizer_core import Token, TokenType

from dbt_provenance.graph.lineage import Function
from dbt_provenance.tracing.dialects import dialect_named
from dbt_provenance.tracing.functions import words
from dbt_provenance.tracing.tokens import CLOSING, OPENING, outermost, partner, split, text_of, word

_MOVES_NO_DATA = re.compile(
    r"""(analy[sz]e|attach|checkpoint|cluster|comment|commit|deny|desc|describe|detach|drop|end|force|fsck
        |grant|install|lock|msck|notify|optimize|pragma|print|reindex|reorg|reset|revoke|rollback|savepoint|show
        |start|uncache|unset|use|vacuum|update\ statistics|explain(?!\ analy[sz]e)|load(?!\ data)
        |begin(?=$|\ tran|\ work)|(set|declare)(?!.*\bselect\b)
        |create(\ or\ \w+)?(\ (?!table\b|view\b)\w+){0,3}
            \ (index|schema|database|sequence|function|macro|procedure|role|user|secret|extension|type|policy
              |tag|statistics|stage|format|aggregate)
        |create(\ or\ \w+)?(\ temp\w*)?\ table\ function
        |alter\ (?!table\b|view\b)\w+(?!.*\b(swap|rename)\b)
        |alter\ (table|view)(?!.*\b(swap|rename|using|append|exchange|attach|switch|update|
            add(?!\ (constraint|primary|foreign|unique|check|row\ access|search))
            |drop(?!\ (constraint|not|default|primary|all|row|clustering|search)))\b)
    )\b""",
    re.VERBOSE,
)
_WORDS_READ = 200
_LONGEST_COMMAND = 200_000
_BODIES = (TokenType.STRING, TokenType.RAW_STRING, TokenType.HEREDOC_STRING)
_BEFORE_TABLES = words("from join using into insert update delete merge overwrite table exists only clone")
_AFTER_TABLES = words("select where having qualify window set returning when") | {"group by", "order by"}
_MODES = words("in inout variadic")


def statements_in(sql: str, dialect: str) -> list[str]:
    """A script that cannot be split is one statement, and tracing it says why."""
    try:
        return [text_of(tokens, sql) for tokens in _statements(sql, dialect_named(dialect)[0])]
    except (TokenError, ValueError):
        return [sql]


def functions_in(sql: str, dialect: str) -> list[Function]:
    """Each function or macro that a script creates.

    >>> functions_in("create macro net(gross, rate := 0.2) as gross / (1 + rate)", "duckdb")
    [Function(name='net', parameters=('gross', 'rate'), body='gross / (1 + rate)', columns=())]
    """
    found: list[Function] = []
    with suppress(TokenError, ValueError):
        for tokens in _statements(sql, dialect_named(dialect)[0]):
            with suppress(LookupError):
                found.extend(_defined(tokens, sql))
    return found


def moves_no_data(sql: str, dialect: str) -> bool:
    """Grants, comments, indexes and the like. Much of this the parser does not read."""
    if len(sql) > _LONGEST_COMMAND:
        return False
    try:
        statements = _statements(sql, dialect_named(dialect)[0])
        first = next(statements, None)
    except (TokenError, ValueError):
        return False
    return first is not None and all(map(_moves_no_data, chain([first], statements)))


def temporary_schema(dialect: str) -> str | None:
    try:
        return dialect_named(dialect)[1].temporary_schema
    except ValueError:
        return None


def bare_tables(tokens: Sequence[Token]) -> Iterator[int]:
    """The position of each table's name that has no schema, and is no CTE's."""
    texts = ["", *map(word, tokens), "", ""]
    ctes = set()
    # For each open bracket: whether a comma there parts tables.
    lists_tables = [False]
    for at, token in enumerate(tokens):
        before, own, after, next_but_one = texts[at : at + 4]
        is_listed = before == "," and lists_tables[-1]
        if before in ("with", "recursive", ",") and after == "as" and next_but_one in ("(", "materialized"):
            ctes.add(token.text.lower())
        elif (before in _BEFORE_TABLES or is_listed) and after != "." and token.text.lower() not in ctes:
            yield at
        if token.token_type in OPENING:
            lists_tables.append(False)
        elif token.token_type in CLOSING and len(lists_tables) > 1:
            lists_tables.pop()
        elif own in ("from", "using") and before != "distinct":
            lists_tables[-1] = True
        elif own in _AFTER_TABLES:
            lists_tables[-1] = False


def _moves_no_data(statement: Sequence[Token]) -> bool:
    outline = " ".join(word(token) or "name" for token in statement[:_WORDS_READ])
    return _MOVES_NO_DATA.match(outline) is not None


def _statements(sql: str, dialect: Dialect) -> Iterator[Sequence[Token]]:
    """The `begin ... end` of a routine's body stays in one piece."""
    statement: list[Token] = []
    depth = 0
    semicolon, create = TokenType.SEMICOLON, TokenType.CREATE
    for token in _tokens(sql, dialect):
        kind = token.token_type
        if kind is semicolon and depth <= 0:
            yield from [statement] if statement else ()
            statement, depth = [], 0
            continue
        statement.append(token)
        if statement[0].token_type is create:
            depth += (word(token) in ("begin", "case")) - (kind is TokenType.END)
    yield from [statement] if statement else ()


def _tokens(sql: str, dialect: Dialect) -> list[Token]:
    """The tokenizer gives the rest of a command, such as `call f()`, as a string that is out of place."""
    commands = dialect.tokenizer_class.COMMANDS
    tokens = dialect.tokenize(sql)
    for before, token in pairwise(tokens):
        if before.token_type in commands and token.token_type is TokenType.STRING:
            start = sql.find(token.text, before.end + 1)
            if start >= 0 and not sql[before.end + 1 : start].strip():
                token.token_type, token.start, token.end = TokenType.VAR, start, start + len(token.text) - 1
    return tokens


def _defined(tokens: Sequence[Token], sql: str) -> Iterator[Function]:
    head = [word(token) for token in takewhile(lambda each: each.token_type is not TokenType.L_PAREN, tokens)]
    keyword = next((index for index, each in enumerate(head[:6]) if each in ("function", "macro")), None)
    if head[:1] != ["create"] or keyword is None:
        return
    start = keyword + (4 if head[keyword + 1 : keyword + 4] == ["if", "not", "exists"] else 1)
    name = "".join(token.text for token in tokens[start : len(head)])
    rest = tokens[len(head) :]
    # DuckDB lists a macro's overloads, each with its parameters.
    parts = split(rest)
    is_overloaded = len(parts) > 1 and all(map(_is_overload, parts))
    for part in parts if is_overloaded else [rest]:
        end = partner(part, 0)
        yield Function(name, _names(part[1:end]), _body(part[end + 1 :], sql), _columns(part[end + 1 :]))


def _is_overload(tokens: Sequence[Token]) -> bool:
    is_opened = tokens[0].token_type is TokenType.L_PAREN
    return is_opened and [word(token) for token in tokens[partner(tokens, 0) + 1 :][:1]] == ["as"]


def _names(tokens: Sequence[Token]) -> tuple[str, ...]:
    listed = [
        each[1:] if word(each[0]) in _MODES else each for each in split(tokens) if word(each[0]) != "out"
    ]
    return tuple(f"@{each[1].text}" if each[0].text == "@" else each[0].text for each in listed)


def _columns(tokens: Sequence[Token]) -> tuple[str, ...]:
    for index in outermost(tokens):
        if [word(token) for token in tokens[index : index + 3]] == ["returns", "table", "("]:
            return _names(tokens[index + 3 : partner(tokens, index + 2)])
    return ()


def _body(tokens: Sequence[Token], sql: str) -> str | None:
    """None if it is in another language, or has several statements."""
    places = {word(tokens[index]): index for index in reversed(list(outermost(tokens)))}
    start = min((places[each] for each in ("as", "return") if each in places), default=len(tokens))
    body = tokens[start + 1 :]
    is_quoted = bool(body) and body[0].token_type in _BODIES and start > 0 and word(tokens[start]) == "as"
    language = places.get("language")
    if (
        language is not None
        and (language < start or is_quoted)
        and tokens[language + 1].text.lower() != "sql"
    ):
        return None
    if is_quoted:
        return body[0].text
    if body and word(body[0]) == "begin":
        body = body[1:-1]
    if body and word(body[0]) in ("return", "table"):
        body = body[1:]
    options = next((index for index in outermost(body) if word(body[index]) == "options" and index), None)
    is_wrapped = (
        options is not None and body[0].token_type is TokenType.L_PAREN and partner(body, 0) == options - 1
    )
    return text_of(body[:options] if is_wrapped else body, sql) or None
