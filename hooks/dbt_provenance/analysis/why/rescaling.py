"""Rows whose numbers were all multiplied alike, in place, such as one rate or one category's prices.

No old value is on record. But given a segment's rows, the change in the sum of the sizes gives the factor,
and that must then give the changes in the sum of their squares and in the total.
"""

import re
from collections.abc import Mapping, Sequence
from math import exp as exponential
from math import sqrt
from typing import NamedTuple

from sqlglot import exp

from dbt_provenance.analysis import segments
from dbt_provenance.analysis.rows.reading import column_named
from dbt_provenance.analysis.segments import Segment, Value
from dbt_provenance.analysis.why.facts import Facts, sketch_in
from dbt_provenance.analysis.why.figures import Sums, row_figure, summed
from dbt_provenance.analysis.why.findings import Finding
from dbt_provenance.analysis.why.new_rows import MOST_ROWS
from dbt_provenance.graph.measurements import SIZE_STEPS, Sketch
from dbt_provenance.store.warehouse import Warehouse

_CODE = re.compile(r"[A-Z0-9_-]+|[a-z]+[_-]?\d+")
_ROUNDING = 1 / 6
"""The variance of the difference of two rounded sizes."""


class _Rescaling(NamedTuple):
    """Rows that would account for the change."""

    column: str
    value: Value
    sizes: Sums
    factor: float


def rescaled(
    facts: Facts, finding: Finding, warehouse: Warehouse, table: exp.Expr
) -> tuple[Segment, float] | None:
    """The one value of a column whose rows fit, and their factor."""
    node_id, column = finding.place
    before, after = (facts.at(node_id, turn) for turn in (finding.good, finding.turn))
    old, new = sketch_in(before, column), sketch_in(after, column)
    if not (column and before and after and old and new) or after.sampled or before.rows != after.rows:
        return None
    if not old.squares or old.sizes == new.sizes or (old.values, old.zeros) != (new.values, new.zeros):
        return None
    engine, columns = warehouse.engine, segments.candidate_columns(facts.graph, node_id)
    columns.pop(column, None)
    size = engine.tree(f"floor(:log * {SIZE_STEPS} + 0.5)", log=row_figure(engine, "size", column, None))
    total = engine.tree(
        f"exp(:size / {SIZE_STEPS}.0) * sign(:judged)", size=size, judged=column_named(column)
    )
    selected = [*map(column_named, columns), size.as_("provenance_0"), total.as_("provenance_1")]
    rows = engine.tree(
        "select :selected from :scanned as scanned limit :most",
        selected=selected,
        scanned=table,
        most=MOST_ROWS,
    )
    measures = [*summed(engine, exp.column("provenance_0")), exp.column("provenance_1")]
    tallies = segments.tally(warehouse, rows, measures, columns, with_keys=True)
    fits = [
        _Rescaling(name, value, Sums(*sizes), factor)
        for name in columns
        for value, (*sizes, total) in tallies.get(name, {}).items()
        if (factor := factor_of(old, new, Sums(*sizes), total))
    ]
    # One row must fit exactly. Several fit only roughly, so it may be chance if all of the rows do too.
    if not (best := [one for one in fits if one.sizes.rows == 1]):
        everything = Sums(new.values - (new.zeros or 0), new.sizes or 0, new.squares or 0)
        best = [] if factor_of(old, new, everything, new.total or 0) else fits
    # Several columns may name the same rows.
    if len({one.sizes for one in best}) > 1 or len({one.column for one in best}) < len(best):
        return None
    shown = (one for one in best if _may_name(one, tallies[one.column], after.scanned))
    return next(((Segment(one.column, (one.value,)), one.factor) for one in shown), None)


def _may_name(fit: _Rescaling, tally: Mapping[Value, Sequence[float]], rows: int) -> bool:
    """A single row may have a twin under another value. A key that is no code may be a person's name."""
    may_have_twin = fit.sizes.rows == 1 and any(sums[0] > 1 for sums in tally.values())
    is_key = len(tally) > rows / 2
    return not may_have_twin and (not is_key or all(_CODE.fullmatch(str(one)) for one in tally if one))


def factor_of(old: Sketch, new: Sketch, sizes: Sums, total: float) -> float | None:
    """Given the sizes and the total that some rows have now. None unless they account for the change."""
    moves = [(getattr(new, one) or 0) - (getattr(old, one) or 0) for one in ("sizes", "squares", "total")]
    shift = moves[0] / (sizes.rows or 1)
    if not sizes.rows or not 1 <= abs(shift) < 50 * SIZE_STEPS:
        return None
    factor, noise = exponential(shift / SIZE_STEPS), _ROUNDING * (sizes.rows - 1)
    squares = 2 * shift * sizes.total - sizes.rows * shift**2
    fits_squares = abs(moves[1] - squares) <= 7 * sqrt(noise * sizes.variance) + 2 * noise + 0.01
    # Rounding moves the old total by a tenth at most, and less the more rows share in it.
    was, sharing = total / factor, sizes.rows / exponential(min(sizes.variance / SIZE_STEPS**2, 10))
    leeway = min(0.11, 0.2 / sqrt(sharing)) if noise else 0.001
    fits_total = abs(moves[2] - (total - was)) <= abs(was) * leeway + abs(total) * 1e-6
    return factor if fits_squares and fits_total else None
