"""Power Query's language, M, as tokens that are nested by their brackets."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_QUOTED = r'"(?:[^"]|"")*"'
_TOKEN = re.compile(
    rf"""\s+|//[^\n]*|/\*.*?\*/
    |\[\s*(?P<field>\#{_QUOTED}|[^\[\]=",(){{}}]+?)\s*\]
    |(?P<text>{_QUOTED})|\#(?P<quoted>{_QUOTED})|(?P<name>\#?[^\W\d][\w.]*)|(?P<mark>=>|[<>]=|\d[\w.]*|.)""",
    re.DOTALL | re.VERBOSE,
)
_CLOSERS = {"(": ")", "[": "]", "{": "}", "let": "in"}
_KEYWORDS = ("each", "if", "then", "else", "and", "or", "not", "try", "otherwise", "error")
_ESCAPES = {"lf": "\n", "cr": "\n", "cr,lf": "\n", "tab": "\t", "#": "#"}


class MToken(NamedTuple):
    kind: str
    """`name`, `text`, `field` or `mark`, or else the bracket or the `let` that opens `items`."""
    value: str = ""
    items: Sequence["MToken"] = ()


def tokens_of(source: str) -> list[MToken]:
    """Raises `ValueError` if the brackets do not match."""
    opened: list[tuple[str, list[MToken]]] = [("", [])]
    for found in _TOKEN.finditer(source):
        if not (kind := found.lastgroup):
            continue
        value = found[kind]
        if kind in ("name", "mark") and value in _CLOSERS:
            opened.append((value, []))
        elif kind in ("name", "mark") and value in _CLOSERS.values():
            opener, items = opened.pop()
            if _CLOSERS.get(opener) != value:
                raise ValueError
            opened[-1][1].append(MToken(opener, items=items))
        else:
            if kind != "mark" and value.endswith('"'):
                value = value.removeprefix("#")[1:-1].replace('""', '"')
                value = re.sub(r"#\(([\w,#]+)\)", lambda escape: _ESCAPES.get(escape[1], " "), value)
            opened[-1][1].append(MToken("name" if kind == "quoted" else kind, value))
    if len(opened) > 1:
        raise ValueError
    return opened[0][1]


def split(tokens: Sequence[MToken], mark: str = ",") -> list[list[MToken]]:
    parts: list[list[MToken]] = [[]]
    for token in tokens:
        if token == MToken("mark", mark):
            parts.append([])
        else:
            parts[-1].append(token)
    return [part for part in parts if part]


def bindings(tokens: Sequence[MToken]) -> dict[str, list[MToken]]:
    """The steps of a `let`, or the fields of a record."""
    equals = MToken("mark", "=")
    parts = ((part, part.index(equals)) for part in split(tokens) if equals in part)
    return {" ".join(token.value for token in part[:at]): part[at + 1 :] for part, at in parts}


def chains(tokens: Sequence[MToken]) -> Iterator[tuple[MToken, list[MToken]]]:
    """Each value at any depth, with the calls and look-ups that follow it."""
    found: list[tuple[MToken, list[MToken]]] = []
    for token in tokens:
        before = found[-1][0] if found else MToken("mark")
        is_value = before.kind not in ("mark", "let") and not (
            before.kind == "name" and before.value in _KEYWORDS
        )
        if is_value and token.kind in ("(", "{", "field"):
            found[-1][1].append(token)
        else:
            found.append((token, []))
        yield from chains(token.items)
    yield from found
