"""A model's SQL as a syntax tree, within the tracer's limits on size and depth."""

from contextlib import suppress

from sqlglot import exp

from dbt_provenance.tracing.dialects import dialect_named
from dbt_provenance.tracing.parsing import DeclinedError, is_tracing, parse


def parse_statement(sql: str, dialect: str, *, respell: bool = False) -> exp.Expr:
    """Raises `DeclinedError`. With `respell` it takes more syntax, but the tree may not be fit to run."""
    try:
        parser, rules = dialect_named(dialect)
    except ValueError:
        raise DeclinedError(f"the SQL dialect {dialect} is not supported") from None
    token = is_tracing.set(True)
    try:
        return parse(sql, parser, rules.family if respell else "")
    except RecursionError:
        raise DeclinedError("the statement is nested too deeply") from None
    finally:
        is_tracing.reset(token)


def parsed(sql: str | None, dialect: str) -> exp.Expr | None:
    """A tree to look at, or None if the SQL cannot be read."""
    with suppress(DeclinedError):
        return parse_statement(sql, dialect, respell=True) if sql else None
    return None
