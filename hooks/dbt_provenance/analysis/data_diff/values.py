"""When two values are the same, whatever their types, in SQL that every warehouse takes."""

import re
from dataclasses import dataclass
from functools import cached_property

from sqlglot import exp

from dbt_provenance.warehouses import Engine
from dbt_provenance.warehouses.data_types import NUMBERS, TypeKind, kind_of

BEFORE, AFTER = 0, 1

_TIMES = {"date", "time", "instant"}
_SINGLE_PRECISION = 1e-6
_AS_GOOD_AS_ZERO = 1e-12
"""What is left where floats cancel, which no relative tolerance covers."""
is_key_name = re.compile(r"(?:^|_)(?i:id|key|sk|pk|uuid|guid|code|number)$|[a-z]I[Dd]$").search

_DIFFERS = "case when :x = :y then 0 when :x is null and :y is null then 0 else 1 end"
# A strict `<` fails for an infinity, and for NaN even where that is the largest number.
_DIFFERS_BEYOND = """
    case when :x = :y then 0 when abs(:x - :y) < :tolerance * abs(:x) + :zero then 0
    when :x is null and :y is null then 0 when :x <> :x and :y <> :y then 0 else 1 end
"""
_ROUNDED = "case when abs(:x) <= :zero then 0 else round(ln(abs(:x)) / :tolerance) * 4 + sign(:x) end"


@dataclass(frozen=True)
class PairedColumn:
    """A column that both sides have. Its names and types are those `BEFORE` and `AFTER`."""

    engine: Engine
    names: tuple[str, str]
    types: tuple[str, str]
    tolerance: float

    @property
    def name(self) -> str:
        return self.names[AFTER]

    @cached_property
    def kinds(self) -> tuple[TypeKind, TypeKind]:
        return kind_of(self.types[BEFORE], self.engine), kind_of(self.types[AFTER], self.engine)

    @property
    def is_retyped(self) -> bool:
        return self.types[BEFORE] != self.types[AFTER]

    @property
    def is_number(self) -> bool:
        return NUMBERS.issuperset(self.kinds)

    @property
    def is_time(self) -> bool:
        return _TIMES.issuperset(self.kinds)

    @property
    def is_inexact(self) -> bool:
        return self.is_number and not {"float", "double"}.isdisjoint(self.kinds)

    @property
    def is_quantity(self) -> bool:
        return self.is_number and not is_key_name(self.name)

    @property
    def may_hide_blanks(self) -> bool:
        """Whether two values that the warehouse calls equal may differ in length."""
        return self.engine.ignores_trailing_blanks and set(self.kinds) == {"text"}

    def stored(self, side: int) -> exp.Expr:
        return exp.column(exp.to_identifier(self.names[side], quoted=True), table="stored")

    def value(self, side: int) -> exp.Expr:
        """In a type that both sides share, and that can be compared and grouped by."""
        stored, is_alike = self.stored(side), len(set(self.kinds)) == 1
        if self.is_inexact:
            return stored if self.kinds[side] == "double" else exp.cast(stored, "double")
        if self.is_number or (is_alike and "other" not in self.kinds):
            return stored
        if self.is_time:
            return self.engine.spelled("as_utc", stored)
        return self.engine.as_text(stored, self.types[side])

    def text(self, value: exp.Expr) -> exp.Expr:
        """A `value` as text."""
        return self.engine.as_text(value, "boolean" if set(self.kinds) == {"boolean"} else "")

    def differs(self, old: exp.Expr, new: exp.Expr) -> exp.Expr:
        """1 or 0, for two `value`s."""
        template = _DIFFERS_BEYOND if self.is_inexact else _DIFFERS
        if self.may_hide_blanks:
            old, new = (self.engine.tree(":x || '.'", x=one) for one in (old, new))
        return self.engine.tree(template, x=old, y=new, **self._margins)

    def rounded(self, side: int) -> exp.Expr:
        """What to group by, where there is no key to pair two floats."""
        value = self.value(side)
        is_rounded = self.is_inexact and self.tolerance
        return self.engine.tree(_ROUNDED, x=value, **self._margins) if is_rounded else value

    def summed(self, value: exp.Expr) -> exp.Expr:
        """A sum of integers may overflow."""
        return exp.Sum(this=exp.cast(value, "double") if "integer" in self.kinds else value)

    @property
    def _margins(self) -> dict[str, float]:
        least = _SINGLE_PRECISION if self.tolerance and "float" in self.kinds else 0
        return {"tolerance": max(self.tolerance, least), "zero": _AS_GOOD_AS_ZERO if self.tolerance else 0}
