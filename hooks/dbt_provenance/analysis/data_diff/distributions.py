"""A column's distribution on each side, for the page. No bar names a value that few rows have."""

import math
from collections.abc import Callable

from sqlglot import exp

from dbt_provenance.analysis.data_diff.answer import FEWEST_ROWS, Bar, DatasetDiff
from dbt_provenance.analysis.data_diff.tables import Tables, at, numbered
from dbt_provenance.analysis.data_diff.values import AFTER, BEFORE, PairedColumn
from dbt_provenance.warehouses import union_all
from dbt_provenance.words import moment

_MOST_CHARTS = 6
"""Of one dataset."""
_BINS = 12
_DAY = 86_400
_COUNTS = """
    select bin, sum(1 - dp_side0) as n_before, sum(dp_side0) as n_after
    from (select dp_side0, :binned as bin from :stacked as stacked) as binned group by bin
"""
_COMMONEST = """
    select * from :counts as counts where bin is not null and (n_before >= :fewest or n_after >= :fewest)
    order by n_before + n_after desc, bin limit :most
"""
_IS_FINITE = "abs(dp_v0) < 1e37"
"""A larger literal has more digits than some warehouses' decimals hold."""


def add_distributions(diff: DatasetDiff, tables: Tables) -> None:
    shown = [
        one for one in diff.moved if diff.hides_rows(one) and not (one.is_personal or one.always_differs)
    ]
    for column in shown[:_MOST_CHARTS]:
        if paired := tables.column(column.name):
            column.distribution = _distribution(tables, paired)


def _distribution(tables: Tables, column: PairedColumn) -> list[Bar]:
    """Of the values that are not null. A bar may be missing for rare, infinite or nested ones."""
    if column.is_time:
        seconds = _stacked(tables, lambda side: tables.engine.spelled("epoch_seconds", column.stored(side)))
        return _histogram(tables, seconds, unit=_DAY, written=moment)
    if column.is_quantity:
        numbers = _stacked(tables, lambda side: exp.cast(column.stored(side), "double"))
        return _histogram(tables, numbers, unit=1, written="{:,.12g}".format)
    counts = tables.query(_COUNTS, binned=column.text(at("v")), stacked=_stacked(tables, column.value))
    rows = tables.read(_COMMONEST, counts=counts, fewest=FEWEST_ROWS, most=_BINS)
    return [Bar(str(row["bin"]), int(row["n_before"]), int(row["n_after"])) for row in rows]


def _stacked(tables: Tables, value: Callable[[int], exp.Expr]) -> exp.Query:
    sides = (BEFORE, AFTER)
    return union_all([tables.select(n, [*numbered([n], "side"), *numbered([value(n)], "v")]) for n in sides])


def _histogram(tables: Tables, stacked: exp.Query, unit: int, written: Callable[[float], str]) -> list[Bar]:
    finite = tables.query("select * from :stacked as stacked", stacked=stacked).where(_IS_FINITE)
    [ends] = tables.read("select min(dp_v0) as low, max(dp_v0) as high from :finite as finite", finite=finite)
    if ends["low"] is None:
        return []
    low, high = float(ends["low"]), float(ends["high"])
    width = _round_width((high - low or abs(high) or 1) / _BINS / unit) * unit
    binned = tables.engine.tree("floor(cast(dp_v0 as double) / :width)", width=width)
    rows = {int(row["bin"]): row for row in tables.read(_COUNTS, binned=binned, stacked=finite)}
    return [
        Bar(
            f"{written(n * width)} to {written((n + 1) * width)}",
            *(int(rows[n][side]) if n in rows else 0 for side in ("n_before", "n_after")),
        )
        for n in range(min(rows), max(rows) + 1)
    ]


def _round_width(least: float) -> float:
    """1, 2 or 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * step for step in (1, 2, 5, 10) if power * step >= least)
