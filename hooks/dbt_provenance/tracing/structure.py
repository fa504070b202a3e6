"""How a statement combines its tables: join keys, optional sides, grain and the predicates on each input."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple


class BaseColumns(NamedTuple):
    """The base columns whose value an expression keeps, if perhaps as another type or in another case."""

    columns: frozenset[tuple[str, str]]
    is_computed: bool = False
    """Whether it may also hold a value that is none of theirs."""
    normalizations: frozenset[str] = frozenset()
    """Those of `lower`, `upper` and `integer` (a cast) that are applied on the way."""


class Equality(NamedTuple):
    """A comparison in a join or a filter, or the two sides of `in (select ...)`."""

    left: BaseColumns
    right: BaseColumns
    is_alone: bool = True
    """False if its join has other equalities, as a composite or polymorphic key does."""
    is_join: bool = False


class Join(NamedTuple):
    kind: str
    """`inner`, `left`, `right`, `full`, `semi`, `anti` or `cross`."""
    sql: str
    keys: tuple[Equality, ...]


class Use(NamedTuple):
    """How one table's rows bear on the result's."""

    optional: bool = False
    """It is on the far side of a left or right join, so a row that it lacks leaves nulls."""
    collapsed: bool = False
    """Its rows are grouped, made distinct, limited or put in a union, so that counts cannot be compared."""
    confined: frozenset[str] = frozenset()
    """The kinds of clause that are applied to an optional table before it is joined."""
    leads: bool = True
    """It stands after `from`, and the others are joined to it."""


@dataclass(frozen=True)
class Structure:
    origins: Mapping[str, BaseColumns]
    """By output column."""
    uses: Mapping[str, Use]
    joins: tuple[Join, ...]
    equalities: tuple[Equality, ...]
    predicates: Mapping[str, tuple[str, ...]]
    """By table: each condition on its columns alone, in their own names, wherever it is applied."""
    grain: tuple[str, ...] | None
    """Output columns that no two rows share. It is empty for a single row, and None if none are proven."""
    grain_table: str | None
    """The table of which each row gives at most one row, if that is proven."""
    summarises: bool
    """Whether a value may depend on other rows than its own."""
