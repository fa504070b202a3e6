"""What a logged statement does, as far as its own words tell without its session."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile

from dbt_provenance.exchange.ingest.script import TokenizedStatement, end_of_name, statements_in
from dbt_provenance.graph.lineage import Lineage
from dbt_provenance.tracing.tokens import outermost, partner, split, text_of, word

_BEFORE_NEW_NAMES = frozenset({"temp", "temporary", "unlogged", "table", "if", "not", "exists"})
_CONSTRAINTS = frozenset({"constraint", "primary key", "foreign key", "unique", "check", "exclude"})
_OPEN_A_BLOCK = frozenset({"begin", "if", "elseif", "else", "for", "loop", "repeat", "while"})
_WRITES = frozenset({"with", "insert", "merge", "update", "delete", "create", "drop", "truncate", "alter"})


def writing_ctes(statement: TokenizedStatement, dialect: str) -> Iterator[TokenizedStatement]:
    """Each CTE that writes, as a statement of its own under the CTEs before it."""
    words, last_comma = statement.words, 0
    for at in outermost(statement.tokens):
        if words[at] == ",":
            last_comma = at
        elif words[at : at + 2] in (["(", "insert"], ["(", "update"], ["(", "merge"]):
            with suppress(LookupError):
                end = partner(statement.tokens, at)
                yield from statements_in(
                    f"{statement.text(0, last_comma)} {statement.text(at + 1, end)}", dialect
                )


def as_empty_query(statement: TokenizedStatement, dialect: str) -> Iterable[TokenizedStatement]:
    """The parser does not know every option of a table or a column, and only the names matter."""
    if "table" not in statement.head or "(" not in statement.words:
        return []
    opening = statement.words.index("(")
    selected = (
        f"* from {text_of(part[1 : end_of_name(part, 1)], statement.source)}"
        if word(part[0]) == "like"
        else f"null as {text_of(part[:1], statement.source)}"
        for part in split(statement.tokens[opening + 1 :])
        if word(part[0]) not in _CONSTRAINTS
    )
    name = statement.text(statement.words.index("table"), opening)
    return statements_in(f"create {name} as select {', '.join(selected)}", dialect)


def has_phrase(words: list[str], *phrase: str) -> bool:
    return f" {' '.join(phrase)} " in f" {' '.join(words)} "


def inner_statement(statement: TokenizedStatement) -> TokenizedStatement | None:
    """No semicolon parts a block's first statement from the `begin` or `if ... then` before it."""
    words = statement.words
    if words[0] not in _OPEN_A_BLOCK and words[:2] != ["explain", "analyze"]:
        return None
    start = next((at for at in outermost(statement.tokens) if words[at] in _WRITES), None)
    return replace(statement, tokens=statement.tokens[start:]) if start else None


def copies_rows(create: TokenizedStatement) -> bool:
    words = create.outer_words
    is_copy = "copy" in words and not has_phrase(words, "copy", "grants")
    return is_copy or not {"as", "clone", "select"}.isdisjoint(words)


def is_lost(statement: TokenizedStatement, lineage: Lineage) -> bool:
    """Whether it may read a table, and the tracer could name none."""
    if lineage.status != "unresolved" or {*lineage.tables} - {lineage.target}:
        return False
    if lineage.action == "query":
        return not lineage.columns
    return lineage.action not in ("update", "delete") and "values" not in statement.outer_words


def created_name(statement: TokenizedStatement) -> int | None:
    """The position of the name in `create table name` or `select ... into name`."""
    words = statement.words
    marks = ("table", "view") if words[0] == "create" else ("into",)
    for at in outermost(statement.tokens):
        if words[at] in ("insert", "merge"):
            break
        if words[at] in marks:
            for name in range(at + 1, len(words)):
                if words[name] not in _BEFORE_NEW_NAMES or words[name + 1 : name + 2] in (
                    ["."],
                    ["as"],
                    ["("],
                ):
                    return name
    return None


def creates_temporary(statement: TokenizedStatement) -> bool:
    """Whether it creates a temporary table or view."""
    if (name := created_name(statement)) is None:
        return False
    words = statement.words
    options = takewhile(lambda one: one != "into", reversed(words[:name]))
    return words[name].startswith("#") or not {"temp", "temporary", "volatile"}.isdisjoint(options)
