"""Compares code by what it says, whatever its layout and comments."""

import ast
from collections.abc import Iterator
from contextlib import suppress

import sqlglot
from sqlglot import TokenType
from sqlglot.errors import SqlglotError

from dbt_provenance.analysis.review.version import Version
from dbt_provenance.graph.project import Node
from dbt_provenance.tracing.project.query import dialect_of

_QUOTED = {TokenType.IDENTIFIER, *(kind for kind in TokenType if kind.name.endswith("STRING"))}


def is_rewritten(old: Node, new: Node, after: Version) -> bool:
    """Whether more than the layout and comments of a node's own code differ."""
    if old.language == new.language == "python":
        return not _same_code(old.code, new.code, "python")
    if old.compiled and new.compiled:
        return not _same_code(old.compiled, new.compiled, dialect_of(after.project.adapter))
    return new.id in after.edited


def _same_code(one: str, other: str, dialect: str) -> bool:
    """`dialect` is sqlglot's, or `python`. Code that cannot be read is the same only if its text is."""
    with suppress(SqlglotError, SyntaxError, ValueError, RecursionError):
        if one != other and dialect == "python":
            return ast.dump(ast.parse(one)) == ast.dump(ast.parse(other))
        return one == other or list(_tokens(one, dialect)) == list(_tokens(other, dialect))
    return False


def _tokens(sql: str, dialect: str) -> Iterator[tuple[TokenType, str]]:
    for token in sqlglot.tokenize(sql, dialect):
        yield token.token_type, token.text if token.token_type in _QUOTED else token.text.casefold()
