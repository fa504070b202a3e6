"""Whether a column's type changed. Before the new code is built, only casts and contracts can show it."""

from collections.abc import Iterator
from contextlib import suppress

from sqlglot import exp
from sqlglot.errors import SqlglotError

from dbt_provenance.analysis.parsing import parsed
from dbt_provenance.analysis.review.pairs import DatasetSide, Pair
from dbt_provenance.graph.lineage import TracedColumn

_FAMILIES = (
    exp.DataType.TEXT_TYPES,
    exp.DataType.FLOAT_TYPES,
    {exp.DataType.Type.TIMESTAMP, exp.DataType.Type.TIMESTAMPNTZ, exp.DataType.Type.DATETIME},
)
"""Types that a warehouse may report in place of one another."""


def type_change(
    pair: Pair, old: TracedColumn, new: TracedColumn, *, is_recomputed: bool
) -> tuple[str, str] | None:
    """The type before and after, if they differ."""
    for before, after in _comparable_types(pair, old, new, is_recomputed):
        if before and after and _normal(before, pair.dialect) != _normal(after, pair.dialect):
            return before, after
    if is_recomputed and not _cast(old, pair.dialect):
        before, after = (pair.old.schema or {}).get(old.name), _cast(new, pair.dialect)
        if before and after and _differ_in_kind(before, after, pair.dialect):
            return before, after
    return None


def _comparable_types(
    pair: Pair, old: TracedColumn, new: TracedColumn, is_recomputed: bool
) -> Iterator[tuple[str | None, str | None]]:
    """Two catalogs, two declarations or two casts: each spells a type in its own way."""
    if pair.new.side.version.catalog_is_current or pair.new.node.kind == "source":
        yield pair.old.recorded.get(old.name), pair.new.recorded.get(new.name)
    yield _declared(pair.old, old), _declared(pair.new, new)
    if is_recomputed:
        yield _cast(old, pair.dialect), _cast(new, pair.dialect)


def _declared(dataset: DatasetSide, column: TracedColumn) -> str | None:
    """A `data_type` binds only under an enforced contract, and a seed's `column_types` always do."""
    node = dataset.node
    written = node.config.get("column_types") or {}
    if node.details.get("contract"):
        written = {name: documented.data_type for name, documented in node.columns.items()}
    return next((kind for name, kind in written.items() if name.casefold() == column.name.casefold()), None)


def _cast(column: TracedColumn, dialect: str) -> str | None:
    expression = parsed(column.expression, dialect)
    outermost = expression.unalias().unnest() if expression else None
    return outermost.to.sql(dialect) if isinstance(outermost, exp.Cast) else None


def _normal(name: str, dialect: str) -> exp.DataType | str:
    with suppress(SqlglotError, ValueError):
        return exp.DataType.build(name, dialect=dialect)
    return name.casefold()


def _differ_in_kind(recorded: str, cast: str, dialect: str) -> bool:
    one, other = _normal(recorded, dialect), _normal(cast, dialect)
    if isinstance(one, str) or isinstance(other, str):
        return False
    kinds = {one.this, other.this}
    return len(kinds) > 1 and not any(kinds <= family for family in _FAMILIES)
