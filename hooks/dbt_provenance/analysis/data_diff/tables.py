"""A dataset's two relations, with their columns paired."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import cast

from sqlglot import exp

from dbt_provenance.analysis.data_diff.values import PairedColumn
from dbt_provenance.analysis.rows.reading import read
from dbt_provenance.graph.graph import spelling
from dbt_provenance.graph.project import Schema
from dbt_provenance.store.warehouse import Row, Warehouse
from dbt_provenance.warehouses import Engine, all_of

Filter = Callable[[int], exp.Expr]
"""A condition on the rows of either side."""


@dataclass(frozen=True)
class Tables:
    warehouse: Warehouse
    relations: tuple[exp.Expr, exp.Expr]
    columns: Sequence[PairedColumn]
    filters: tuple[Filter, ...] = ()

    @property
    def engine(self) -> Engine:
        return self.warehouse.engine

    def column(self, name: str) -> PairedColumn | None:
        """By its later name or else its earlier one, in any case."""
        for side in (1, 0):
            by_name = {column.names[side]: column for column in self.columns}
            if found := spelling(name.strip().strip('"`'), by_name):
                return by_name[found]
        return None

    def named(self, names: Iterable[str]) -> list[PairedColumn] | None:
        """None unless both sides have them all."""
        found = [self.column(name) for name in names]
        return None if None in found else list(dict.fromkeys(filter(None, found)))

    def where(self, *filters: Filter) -> "Tables":
        return replace(self, filters=(*self.filters, *filters))

    def select(self, side: int, values: Sequence[exp.Expr]) -> exp.Select:
        source = exp.Table(
            this=self.relations[side].copy(), alias=exp.TableAlias(this=exp.to_identifier("stored"))
        )
        query = exp.Select(expressions=list(values)).from_(source, copy=False)
        return (
            query.where(all_of(*(one(side) for one in self.filters)), copy=False) if self.filters else query
        )

    def query(self, template: str, /, **parts: object) -> exp.Select:
        return cast(exp.Select, self.engine.tree(template, **parts))

    def read(self, template: str, /, **parts: object) -> list[Row]:
        return read(self.warehouse, self.engine.tree(template, **parts))

    def count(self, sides: Sequence[int], most: int) -> list[int]:
        """The rows of some sides. Counting stops just past `most`."""
        counts = [
            self.engine.tree(
                "(select count(*) from :few as few)",
                few=self.select(side, numbered([1], "one")).limit(most + 1),
            )
            for side in sides
        ]
        [row] = self.read("select :counts", counts=numbered(counts, "n"))
        return [int(one) for one in row.values()]


def paired_columns(
    engine: Engine, old: Schema, new: Schema, renames: Mapping[str, str], tolerance: float
) -> Iterator[PairedColumn]:
    """In the later order. `renames` gives the earlier name of a column, by its later one in lower case."""
    for name, data_type in new.items():
        if earlier := spelling(name, old) or spelling(renames.get(name.casefold(), ""), old):
            yield PairedColumn(engine, (earlier, name), (old[earlier], data_type), tolerance)


def numbered(values: Iterable[exp.Expr | int], prefix: str) -> list[exp.Expr]:
    """Each under a name of ours. Some warehouses would prefer an alias to a user's column of that name."""
    return [exp.alias_(exp.convert(one), f"dp_{prefix}{n}", copy=False) for n, one in enumerate(values)]


def at(prefix: str, number: int = 0, table: str | None = None) -> exp.Column:
    """One of the `numbered`."""
    return exp.column(f"dp_{prefix}{number}", table)


def all_at(prefix: str, items: Sequence[object]) -> list[exp.Column]:
    return [at(prefix, number) for number in range(len(items))]
