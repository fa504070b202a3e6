"""SQL that compares rows by their values, on both warehouses and for every type."""

import json
import re
from decimal import Decimal
from typing import Any

_FLOAT = re.compile(r"double( precision)?|float[48]?|real", re.IGNORECASE)
_CONVERTED = re.compile(r"(numeric|decimal)\(\d+, ?\d+\)|(small|big)int|integer|date|timestamp[a-z ]*", re.I)
# A sum of floats differs in its last digits with the order in which rows are added.
_ROUNDED = {
    "duckdb": "printf('%.11e', cast({} as double))",
    "postgres": "to_char(cast({} as double precision), '9.99999999999EEEE')",
}


def comparable(value: str, stored_type: str, dialect: str) -> str:
    """A value as text, after the conversion that storing it in a column of this type would make."""
    if _FLOAT.fullmatch(stored_type):
        return _ROUNDED[dialect].format(value)
    if _CONVERTED.fullmatch(stored_type):
        value = f"cast({value} as {stored_type})"
    return f"cast({value} as text)"


def read_row(text: str) -> dict[str, Any]:
    """A row that the warehouse wrote with `to_json`. A number that no float holds exactly stays text."""
    row: dict[str, Any] = json.loads(text, parse_float=_exact, parse_constant=str)
    return row


def _exact(digits: str) -> float | str:
    number = float(digits)
    return number if Decimal(repr(number)) == Decimal(digits) else digits
