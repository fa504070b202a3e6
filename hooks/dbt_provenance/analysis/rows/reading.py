"""How `rows`, `subject` and `history --rows` read users' own tables."""

import json
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date, time
from decimal import Decimal
from typing import Any

from sqlglot import exp

from dbt_provenance.errors import ProvenanceError, WarehouseError
from dbt_provenance.graph.project import Node
from dbt_provenance.store.warehouse import Row, Warehouse
from dbt_provenance.warehouses import Engine, verbatim


def require_supported(warehouse: Warehouse, command: str) -> None:
    if not warehouse.engine.reads_rows:
        raise ProvenanceError(f"`{command}` does not work on {warehouse.engine.title}.")


def quoted_name(warehouse: Warehouse, node: Node) -> str | None:
    """A node's relation as SQL. dbt's own spelling comes first, since a source may be a file."""
    return node.quoted or (warehouse.render(node.relation) if node.relation else None)


def table_of(warehouse: Warehouse, node: Node) -> exp.Table | None:
    name = quoted_name(warehouse, node)
    return exp.Table(this=verbatim(name)) if name else None


def column_named(name: str) -> exp.Column:
    return exp.column(name, quoted=True)


def positions(columns: Sequence[object]) -> list[str]:
    """Names for columns whose own may be repeated, or differ only by case."""
    return [f"c{number}" for number in range(1, len(columns) + 1)]


def by_position(columns: Sequence[str]) -> list[exp.Expr]:
    return [column_named(name).as_(place) for name, place in zip(columns, positions(columns), strict=True)]


def with_names(row: Row, columns: Sequence[str]) -> Row:
    return {name: row[place] for name, place in zip(columns, positions(columns), strict=True)}


@contextmanager
def read_only(warehouse: Warehouse) -> Iterator[None]:
    """Where the warehouse can be told so, a function that a query calls cannot write either."""
    if statement := warehouse.engine.read_only_statement:
        with warehouse.transaction():
            warehouse.execute(statement)
            yield
    else:
        yield


def read(warehouse: Warehouse, query: exp.Expr) -> list[Row]:
    with read_only(warehouse):
        return warehouse.query(warehouse.engine.sql(query))


def read_values(warehouse: Warehouse, query: exp.Expr) -> list[Row]:
    """Rows of any types as JSON's values, in no order. A driver may fail on a value that JSON can carry."""
    if warehouse.engine.row_as_json:
        return [from_json(row["body"]) for row in read(warehouse, as_json(warehouse.engine, query))]
    return [{name: _plain(value) for name, value in row.items()} for row in read(warehouse, query)]


def as_json(engine: Engine, query: exp.Expr) -> exp.Select:
    """A query whose one column, `body`, holds each row of this one."""
    alias = exp.TableAlias(this=exp.to_identifier("reported"))
    body = verbatim(engine.row_as_json.replace("{}", "reported"))
    return exp.select(exp.alias_(body, "body")).from_(exp.Subquery(this=query.copy(), alias=alias))


def from_json(text: str) -> Row:
    row: Row = json.loads(text, parse_float=lambda digits: _exact(Decimal(digits)), parse_constant=str)
    return row


def in_value_order(row: Row) -> list[tuple[bool, Any]]:
    """A key that sorts rows of any types, numbers as numbers."""
    return [(False, one) if isinstance(one, int | float) else (True, str(one)) for one in row.values()]


def cause_of(error: WarehouseError) -> str:
    """The warehouse's reason, without its quotation of our rewritten SQL."""
    return " ".join(str(error).partition("LINE ")[0].partition("== SQL")[0].split())[:500]


def _plain(value: Any) -> Any:
    if isinstance(value, Decimal):
        return int(value) if value.as_tuple().exponent == 0 else _exact(value)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bytes | bytearray | memoryview):
        return value.hex()
    if isinstance(value, dict):
        return {str(name): _plain(one) for name, one in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(one) for one in value]
    is_json = value is None or isinstance(value, int) or (isinstance(value, float) and math.isfinite(value))
    return value if is_json else str(value)


def _exact(number: Decimal) -> float | str:
    """A number that no float holds exactly stays text."""
    return float(number) if Decimal(repr(float(number))) == number else str(number)
