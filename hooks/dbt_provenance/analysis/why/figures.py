"""The detector's metrics as sums, from a dataset's rows and from its sketches."""

from collections.abc import Iterable
from typing import NamedTuple

from sqlglot import exp

from dbt_provenance.analysis.rows.reading import column_named
from dbt_provenance.analysis.why.facts import sketch_in
from dbt_provenance.graph.measurements import PLAUSIBLE_YEARS, SIZE_STEPS, Measurement
from dbt_provenance.warehouses import Engine

_SIZE = "ln(case when :number > 0 and :number < 1e300 then :number end)"
_COUNTED = {
    "null_rate": ":judged is null",
    "zero_rate": ":judged = 0",
    "false_rate": "not :judged",
    "true_rate": ":judged",
    "negative_rate": ":judged < 0",
    "far_rate": f"extract(year from :judged) not between {PLAUSIBLE_YEARS[0]} and {PLAUSIBLE_YEARS[-1]}",
}


class Sums(NamedTuple):
    """Of a figure, over the rows that have it."""

    rows: float = 0
    total: float = 0
    squares: float = 0

    @classmethod
    def of(cls, parts: Iterable["Sums"]) -> "Sums":
        return cls(*map(sum, zip(cls(), *parts, strict=True)))

    def without(self, part: "Sums") -> "Sums":
        return Sums(*(mine - theirs for mine, theirs in zip(self, part, strict=True)))

    @property
    def mean(self) -> float:
        return self.total / (self.rows or 1)

    @property
    def variance(self) -> float:
        return max(self.squares / (self.rows or 1) - self.mean**2, 0)


def counted(engine: Engine, metric: str, column: str | None, direction: int = 1) -> exp.Expr | None:
    """The condition for the rows that a rate counts or, if it fell, for the others."""
    if not column or metric not in _COUNTED:
        return None
    holds = engine.tree(_COUNTED[metric], judged=column_named(column))
    return holds if direction > 0 else exp.not_(holds)


def row_figure(engine: Engine, metric: str, column: str | None, holds: exp.Expr | None) -> exp.Expr:
    """What a metric is the mean of. A row with no value could not have a bad one, so it has none."""
    judged = column_named(column or "")
    if metric == "size":
        return engine.tree(_SIZE, number=engine.tree("abs(cast(:judged as double))", judged=judged))
    if not holds:
        return engine.tree("cast(1 as int)")
    flag = engine.tree("case when :holds then 1 else 0 end", holds=holds)
    if metric == "null_rate":
        return flag
    return engine.tree("case when :judged is not null then :flag end", judged=judged, flag=flag)


def summed(engine: Engine, figure: exp.Expr) -> list[exp.Expr]:
    """The terms whose sums are `Sums`."""
    return [
        engine.tree("case when :figure is null then 0 else 1 end", figure=figure),
        figure,
        engine.tree(":figure * :figure", figure=figure),
    ]


def recorded(measured: Measurement, metric: str, column: str | None) -> Sums | None:
    """Without the squares."""
    if not (one := sketch_in(measured, column)):
        return None if column else Sums(measured.scanned)
    if metric == "null_rate":
        return Sums(measured.scanned, measured.scanned - one.values)
    if metric == "size":
        return Sums(one.values - (one.zeros or 0), (one.sizes or 0) / SIZE_STEPS)
    return Sums(one.values, (one.negatives if metric == "negative_rate" else one.zeros) or 0)
