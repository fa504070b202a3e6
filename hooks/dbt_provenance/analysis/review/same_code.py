"""Compares code by what it says, whatever its layout and comments."""

import ast
from collections.abc import Callable
from contextlib import suppress
from functools import partial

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
        return not _read_alike(old.code, new.code, lambda code: ast.dump(ast.parse(code)))
    if old.compiled and new.compiled:
        return not _read_alike(
            old.compiled, new.compiled, partial(_tokens, dialect_of(after.project.adapter))
        )
    return new.id in after.edited


def _read_alike(one: str, other: str, read: Callable[[str], object]) -> bool:
    """Code that cannot be read is the same only if its text is."""
    with suppress(SqlglotError, SyntaxError, ValueError, RecursionError):
        return one == other or read(one) == read(other)
    return False


def _tokens(dialect: str, sql: str) -> list[tuple[TokenType, str]]:
    return [
        (token.token_type, token.text if token.token_type in _QUOTED else token.text.casefold())
        for token in sqlglot.tokenize(sql, dialect)
    ]
