"""The tables, columns and measures that a DAX expression names."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_TOKEN = re.compile(
    r"""//[^\n]*|--[^\n]*|/\*.*?\*/|"(?P<text>(?:[^"]|"")*)"
    |(?:'(?P<quoted>(?:[^']|'')*)'|(?P<word>[^\W\d][\w.]*))?[ \t]*
    \[(?P<field>(?:[^\]]|\]\])*)\](?:\.\[[^\]]*\])?
    |'(?P<table>(?:[^']|'')*)'|(?P<call>[^\W\d][\w.]*)(?=\s*\()|(?P<bare>[^\W\d][\w.]*)|(?P<mark>[(){},])""",
    re.DOTALL | re.VERBOSE,
)


class DaxToken(NamedTuple):
    kind: str
    """`field`, `table`, `bare` (a table, a variable or a keyword), `call`, `text` or `mark`."""
    value: str
    table: str = ""
    """What is written before a field, which may be a keyword."""
    is_quoted: bool = False
    within: str = ""
    """The function of which it is an argument, in capitals."""


def tokens_of(expression: str) -> list[DaxToken]:
    """
    >>> [token[:3] for token in tokens_of("'Sales 2'[Net] -- [old]")]
    [('field', 'Net', 'Sales 2')]
    """
    tokens: list[DaxToken] = []
    calls = [""]
    for found in _TOKEN.finditer(expression):
        if kind := found.lastgroup:
            table = (found["quoted"] or "").replace("''", "'") or found["word"] or ""
            closer = {"field": "]", "table": "'", "text": '"'}.get(kind, " ")
            value = found[kind].replace(closer * 2, closer)
            if kind == "mark":
                if value == "(":
                    calls.append(tokens[-1].value.upper() if tokens and tokens[-1].kind == "call" else "")
                elif value == ")" and calls[1:]:
                    calls.pop()
                tokens.append(DaxToken(kind, value))
            else:
                tokens.append(DaxToken(kind, value, table, bool(found["quoted"]), calls[-1]))
    return tokens


def definitions_of(name: str, tokens: list[DaxToken]) -> Iterator[list[DaxToken]]:
    """The argument after each `"name",`, which is how DAX names a column that it makes."""
    for start, token in enumerate(tokens):
        if (
            token.kind == "text"
            and token.value == name
            and tokens[start + 1 : start + 2] == [DaxToken("mark", ",")]
        ):
            depth, end = 0, start + 2
            while end < len(tokens):
                if tokens[end].kind == "mark":
                    depth += (tokens[end].value in "({") - (tokens[end].value in ")}")
                    if depth < 0 or (depth == 0 and tokens[end].value == ","):
                        break
                end += 1
            yield tokens[start + 2 : end]
