"""What kind of value a warehouse's type holds."""

from typing import Literal

from sqlglot import exp
from sqlglot.errors import SqlglotError

from dbt_provenance.warehouses.default import Engine

TypeKind = Literal[
    "integer", "decimal", "float", "double", "text", "boolean", "date", "time", "instant", "other"
]

_Type = exp.DataType.Type
_KINDS: dict[TypeKind, set[exp.DType]] = {
    "integer": exp.DataType.INTEGER_TYPES - {_Type.BIT},
    "float": {_Type.FLOAT},
    "double": {_Type.DOUBLE},
    "decimal": exp.DataType.REAL_TYPES - {_Type.MONEY},
    "text": exp.DataType.TEXT_TYPES,
    "boolean": {_Type.BOOLEAN},
    "date": {_Type.DATE, _Type.DATE32},
    "instant": {_Type.TIMESTAMPTZ, _Type.TIMESTAMPLTZ},
    "time": exp.DataType.TEMPORAL_TYPES - {_Type.TIME, _Type.TIMETZ},
}
NUMBERS = {"integer", "decimal", "float", "double"}


def kind_of(data_type: str, engine: Engine) -> TypeKind:
    try:
        found = exp.DataType.build(data_type, dialect=engine.dialect, udt=True)
    except (SqlglotError, ValueError):
        return "other"
    return next((kind for kind, types in _KINDS.items() if found.this in types), "other")
