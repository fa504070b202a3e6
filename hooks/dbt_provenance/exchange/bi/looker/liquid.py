"""Takes Liquid out of SQL, by writing the SQL once for each branch."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from dbt_provenance.graph.unique import unique

MOST_VERSIONS = 32
UNKNOWN = "liquid__value"

_TAG = re.compile(r"(\{%.*?%\}|\{\{.*?\}\}|\$\{\s*\w+\.SQL_TABLE_NAME\s*\})", re.DOTALL)
_UNUSED = re.compile(r"\{%-?\s*comment\b.*?endcomment\s*-?%\}|-- if dev --[^\n]*|-- if prod --", re.DOTALL)
_STRING_OR_COMMENT = re.compile(r"('(?:[^'\\]|\\.)*')|--[^\n]*|/\*.*?\*/", re.DOTALL)
_QUALIFIER = re.compile(rf"(?<![\w-])(?:[\w-]+\.|\"[\w-]+\"\.|`[\w-]+`\.)?([\"`]?)[\w-]*{UNKNOWN}[\w-]*\1\.")
_COMPARED = re.compile(rf"([=<>]\s*|\b(?:in\s*\(|like|limit|interval)\s*){UNKNOWN}\b", re.IGNORECASE)
_PLAIN = {
    "condition": "(",
    "incrementcondition": "(",
    "endcondition": ") is not null",
    "endincrementcondition": ") is not null",
    "date_start": "current_date",
    "date_end": "current_date",
    "assign": "",
    "raw": "",
    "endraw": "",
}


class RenderedLiquid(NamedTuple):
    versions: list[str]
    doubt: str | None = None


def render(
    sql: str, parameter: Callable[[str], Sequence[str]], table: Callable[[str], Sequence[str]]
) -> RenderedLiquid:
    """`parameter` and `table` give the SQL that a parameter, or a view's SQL_TABLE_NAME, can stand for.

    >>> render("a + {% if x %}b{% else %}c{% endif %}", list, list).versions
    ['a + b', 'a + c']
    """
    doubt = None
    current = [""]
    # For each open condition: what came before it, and its finished branches.
    opened: list[tuple[list[str], list[str]]] = []
    for number, piece in enumerate(_TAG.split(_UNUSED.sub("", sql))):
        words: list[str] = piece.strip("${}%- \n\t").replace("|", " ").split()
        word, argument, *_ = *words, "", ""
        if number % 2 == 0:
            current = _joined(current, [piece])
        elif piece[0] == "$":
            current = _joined(current, table(word.partition(".")[0]))
        elif piece[1] == "{":
            name, _, variable = word.rpartition(".")
            known = {"_name": ["${TABLE}"], "_parameter_value": parameter(name)}
            current = _joined(current, known.get(variable, [UNKNOWN]))
        elif word in ("if", "unless", "case"):
            opened.append((current, []))
            current = [] if word == "case" else [""]
        elif word in ("elsif", "when", "else") and opened:
            opened[-1][1].extend(current)
            current = [""]
        elif word in ("endif", "endunless", "endcase") and opened:
            before, branches = opened.pop()
            current = _joined(before, unique(branches + current))
        elif word == "parameter":
            current = _joined(current, parameter(argument))
        elif word in _PLAIN:
            current = _joined(current, [_PLAIN[word]])
        else:
            doubt = "its SQL has Liquid that is not followed"
    versions = unique(filter(None, map(_settled, current)))
    if opened:
        doubt = "its SQL has a Liquid condition with no end"
    elif len(versions) > MOST_VERSIONS:
        doubt = f"its SQL has more than {MOST_VERSIONS} Liquid branches"
    elif any(UNKNOWN in version for version in versions):
        doubt = "part of its SQL is only known when it runs"
    return RenderedLiquid(list(versions[:MOST_VERSIONS]), doubt)


def _joined(firsts: Sequence[str], seconds: Sequence[str]) -> list[str]:
    """Each of either side comes at least once, which is enough to meet every column."""
    count = max(len(firsts), len(seconds)) if firsts and seconds else 0
    return [firsts[min(n, len(firsts) - 1)] + seconds[min(n, len(seconds) - 1)] for n in range(count)]


def _settled(sql: str) -> str:
    """What is unknown names no column if it is in a string, is compared with, or says where a table is."""
    sql = _STRING_OR_COMMENT.sub(lambda found: (found[1] or " ").replace(UNKNOWN, "1"), sql)
    if UNKNOWN in sql:
        sql = _COMPARED.sub(r"\g<1>1", _QUALIFIER.sub("", _QUALIFIER.sub("", sql)))
    return sql.strip()
