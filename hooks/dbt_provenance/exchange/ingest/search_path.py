"""Where a session's bare table names are, and the statements that change it."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlglot.tokenizer_core import Token, TokenType

from dbt_provenance.exchange.ingest.script import TokenizedStatement, end_of_name
from dbt_provenance.warehouses import engine_for


class SearchPath(NamedTuple):
    """What completes the names in a statement. A bare name is in the first of `schemas` that has it."""

    dialect: str
    database: str | None
    schemas: tuple[str, ...]


class PathChange(NamedTuple):
    path: SearchPath
    is_local: bool = False
    """Whether it ends with the transaction."""


def path_change_in(statement: TokenizedStatement, path: SearchPath, initial: SearchPath) -> PathChange | None:
    """The path after a statement, in a session that began with `initial`. None if it sets none."""
    words, tokens = statement.words, statement.tokens
    is_local = words[1:2] == ["local"]
    is_qualified = words[1:2] in (["local"], ["session"], ["pg_catalog"])
    match [words[0], *words[2:]] if is_qualified else words:
        case ["reset", "search_path" | "schema" | "all"] | ["discard", "all"]:
            return PathChange(path._replace(schemas=initial.schemas))
        case ["set", "search_path" | "schema", "to" | "=", "default"]:
            return PathChange(path._replace(schemas=initial.schemas), is_local)
        case ["set", "search_path" | "schema", "to" | "=", _, *rest] | ["set", "schema", _, *rest]:
            return PathChange(path._replace(schemas=_names(tokens[-1 - len(rest) :], path.dialect)), is_local)
        case ["select", *_, "set_config", "(", "", ",", "", ",", flag, ")"] if (
            tokens[-6].text == "search_path"
        ):
            return PathChange(path._replace(schemas=_names([tokens[-4]], path.dialect)), flag == "true")
        case ["use", first, *rest]:
            level = first if rest and first in ("schema", "database", "catalog") else ""
            start = 2 if level else 1
            if end_of_name(tokens, start) == len(words) and (names := _names(tokens[start:], path.dialect)):
                return PathChange(_using(names, level, path, initial))
    return None


def _using(names: Sequence[str], level: str, path: SearchPath, initial: SearchPath) -> SearchPath:
    if len(names) > 1:
        return path._replace(database=names[-2], schemas=(names[-1],))
    [name] = names
    # To some engines, a database is what others call a schema.
    names_database = engine_for(path.dialect).use_names_a_database or name == initial.database
    if level == "catalog" or (level != "schema" and names_database):
        return path._replace(database=name, schemas=initial.schemas)
    return path._replace(schemas=(name,))


def _names(tokens: Sequence[Token], dialect: str) -> tuple[str, ...]:
    """A string may list several, as in `'"$user", public'`."""
    fold = str.upper if engine_for(dialect).declared["upper_case_names"] else str.lower
    names = []
    for token in tokens:
        if token.token_type is TokenType.IDENTIFIER:
            names.append(token.text)
        else:
            parts = map(str.strip, token.text.replace(".", ",").split(","))
            names += [part.strip('"') if part.startswith('"') else fold(part) for part in parts]
    return tuple(name for name in names if name not in ("", "$user"))
