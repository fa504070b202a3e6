"""SQL that compares rows by their values, on every warehouse and for every type."""

from collections.abc import Iterable

from sqlglot import exp

from dbt_provenance.warehouses import Engine
from dbt_provenance.warehouses.data_types import kind_of

_CONVERTED = {"integer", "float", "date", "time", "instant"}
# A sum of floats differs in its last digits with the order in which rows are added. A logarithm keeps
# eleven digits of a number of any size, and the rest of this keeps the sign.
_ROUNDED = "coalesce(round(ln(abs(nullif(:value, 0))) * 1e11) * 4, 0) + sign(:value)"


def comparable(engine: Engine, value: exp.Expr, stored_type: str) -> exp.Expr:
    """A value that any warehouse can group by, after the conversion that storing it as this type makes."""
    kind = kind_of(stored_type, engine)
    # A decimal that states no precision may take another one in a cast.
    if kind in _CONVERTED or (kind == "decimal" and "(" in stored_type):
        value = exp.cast(value, exp.DataType.build(stored_type, dialect=engine.dialect, udt=True))
    return rounded(engine, value) if kind in ("float", "double") else engine.as_text(value, stored_type)


def rounded(engine: Engine, number: exp.Expr) -> exp.Expr:
    return engine.tree(_ROUNDED, value=exp.cast(number, "double"))


def over_alike(engine: Engine, aggregate: str, keys: Iterable[exp.Expr]) -> exp.Expr:
    """An aggregate of the rows that have the same keys. Unlike in a join, nulls are alike."""
    partition = [engine.partition_key(key) for key in keys]
    return exp.Window(this=engine.tree(aggregate), partition_by=partition, over="OVER")


def md5(text: exp.Expr) -> exp.Expr:
    """In hexadecimal. The cast tells sqlglot that it is text, which some warehouses must encode first."""
    return exp.MD5(this=exp.cast(text, "text"))
