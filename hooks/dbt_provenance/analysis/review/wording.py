"""Compares code by what it says, whatever its layout and comments."""

import ast
from collections.abc import Iterator
from contextlib import suppress

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.tokens import TokenType

UNREADABLE = (SqlglotError, SyntaxError, ValueError, RecursionError)


def same_code(one: str, other: str, dialect: str) -> bool:
    """`dialect` is sqlglot's, or `python`. Code that cannot be read is the same only if its text is."""
    with suppress(*UNREADABLE):
        if one != other and dialect == "python":
            return ast.dump(ast.parse(one)) == ast.dump(ast.parse(other))
        return one == other or list(_tokens(one, dialect)) == list(_tokens(other, dialect))
    return False


def _tokens(sql: str, dialect: str) -> Iterator[tuple[TokenType, str]]:
    for token in sqlglot.tokenize(sql, dialect):
        is_quoted = token.token_type == TokenType.IDENTIFIER or token.token_type.name.endswith("STRING")
        yield token.token_type, token.text if is_quoted else token.text.casefold()


def parsed(sql: str | None, dialect: str) -> exp.Expr | None:
    with suppress(*UNREADABLE):
        return sqlglot.parse_one(sql, dialect=dialect) if sql else None
    return None
