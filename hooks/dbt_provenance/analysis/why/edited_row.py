"""The one row whose number was edited, as in a table of rates. No old value is on record, but sums are."""

from math import copysign, isclose
from math import exp as exponential

from sqlglot import exp

from dbt_provenance.analysis import segments
from dbt_provenance.analysis.rows.reading import column_named, read
from dbt_provenance.analysis.segments import Segment
from dbt_provenance.analysis.why.facts import Facts, sketch_in
from dbt_provenance.analysis.why.findings import Finding
from dbt_provenance.graph.measurements import SIZE_STEPS, Sketch
from dbt_provenance.store.warehouse import Warehouse


def edited_row(
    facts: Facts, finding: Finding, warehouse: Warehouse, table: exp.Expr
) -> tuple[Segment | None, exp.Expr] | None:
    """Its key, if one column is that, and the condition for it. None if other rows have a number as large."""
    node_id, column = finding.place
    before, after = (facts.at(node_id, turn) for turn in (finding.good, finding.turn))
    old, new = sketch_in(before, column), sketch_in(after, column)
    if not (column and before and after and old and new) or after.sampled or before.rows != after.rows:
        return None
    if (size := new_size(old, new)) is None:
        return None
    engine = warehouse.engine
    low, high = (exp.Literal.number(f"{exponential((size + side) / SIZE_STEPS):.9g}") for side in (-0.5, 0.5))
    is_it = engine.tree(
        "abs(:judged) between :low and :high", judged=column_named(column), low=low, high=high
    )
    keys = [
        (name, data_type)
        for name, data_type in segments.candidate_columns(facts.graph, node_id).items()
        if name != column and (one := sketch_in(after, name)) and one.distinct == after.rows
    ]
    label = engine.as_text(column_named(keys[0][0]), keys[0][1]) if keys else engine.tree("1")
    template = "select :label as label from :scanned as scanned where :wanted limit 2"
    rows = read(warehouse, engine.tree(template, label=label, scanned=table, wanted=is_it))
    if len(rows) != 1:
        return None
    return Segment(keys[0][0], (segments.typed(rows[0]["label"], keys[0][1]),)) if keys else None, is_it


def new_size(old: Sketch, new: Sketch) -> int | None:
    """The sizes give the difference of the two, their squares the sum, and the total checks them."""
    sums = [(one.sizes, one.squares, one.total) for one in (old, new)]
    if None in (*sums[0], *sums[1]) or (old.values, old.zeros) != (new.values, new.zeros):
        return None
    sizes, squares, total = ((now or 0) - (then or 0) for then, now in zip(*sums, strict=True))
    size = (squares / sizes + sizes) / 2 if sizes else 0.5
    if not size.is_integer() or abs(size) > 700 * SIZE_STEPS:
        return None
    change = exponential(size / SIZE_STEPS) - exponential((size - sizes) / SIZE_STEPS)
    return int(size) if isclose(copysign(change, total), total, rel_tol=1e-3) else None
