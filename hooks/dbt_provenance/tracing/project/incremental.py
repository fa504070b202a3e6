"""An incremental model has one lineage, whichever kind of run compiled it.

It is that of the first run's SQL and the later runs' together. What the model reads from its own table
is followed to where that came from, so no dataset is its own parent.
"""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import replace

from dbt_provenance.graph.graph import spelling_in
from dbt_provenance.graph.lineage import Input, Lineage, TracedColumn
from dbt_provenance.graph.unique import unique
from dbt_provenance.tracing.project.edits import doubted, with_inputs_replaced

_DIRECT_ORDER = ("IDENTITY", "TRANSFORMATION", "AGGREGATION")


def combined(full: Lineage, later: Lineage, blocks: str) -> Lineage:
    """Both runs' edges. Digests come from the first run's SQL and `blocks`, which every run agrees on."""
    # dbt inserts a later run's rows by column name.
    later_name = spelling_in(column.name for column in later.columns)
    later_columns = {column.name: column for column in later.columns}
    columns = tuple(
        _both(column, later_columns.get(later_name(column.name) or "")) for column in full.columns
    )
    lineage = replace(
        full,
        columns=columns,
        rows=unique(full.rows, later.rows),
        tables=unique(full.tables, later.tables),
        reads=unique(full.reads, later.reads),
        missing=unique(full.missing, later.missing),
        unbound=unique(full.unbound, later.unbound),
        row_logic=full.row_logic and hashlib.sha256(f"{full.row_logic}{blocks}".encode()).hexdigest()[:16],
    )
    if later.status != "resolved" and later.reason != full.reason:
        return doubted(lineage, f"on incremental runs: {later.reason}")
    return lineage


def _both(first: TracedColumn, later: TracedColumn | None) -> TracedColumn:
    if later is None:
        return first
    column = replace(first, inputs=unique(first.inputs, later.inputs))
    if column.status == "resolved" and later.status != "resolved":
        return replace(column, status="partial", reason=later.reason)
    return column


def without_self(lineage: Lineage, own: str) -> Lineage:
    """Replace each read of the model's own table by the inputs of the column that was read."""
    if own not in lineage.tables:
        return lineage
    name_of = spelling_in(column.name for column in lineage.columns)
    inputs = {column.name: column.inputs for column in lineage.columns}

    def origins(source: Input) -> Iterable[Input]:
        seen, pending = {source}, [source]
        while pending:
            step = pending.pop()
            if step.table != own:
                yield step
                continue
            earlier = (_chained(step, inner) for inner in inputs.get(name_of(step.column) or "", ()))
            fresh = [inner for inner in unique(earlier) if inner not in seen]
            seen.update(fresh)
            pending.extend(fresh)

    return replace(
        with_inputs_replaced(lineage, origins),
        tables=tuple(table for table in lineage.tables if table != own),
        reads=tuple(read for read in lineage.reads if read[0] != own),
        missing=tuple(read for read in lineage.missing if read[0] != own),
    )


def _chained(outer: Input, inner: Input) -> Input:
    """`inner` feeds a column that is read as `outer`: a steering step wins, and else the stronger change."""
    steps = (outer, inner)
    steering = [step for step in steps if step.type == "INDIRECT"]
    decisive = steering[0] if steering else max(steps, key=lambda step: _DIRECT_ORDER.index(step.subtype))
    return inner._replace(
        type=decisive.type, subtype=decisive.subtype, masking=outer.masking or inner.masking
    )


def with_previous(lineage: Lineage, previous: Lineage, schemas: Mapping[str, Iterable[str]]) -> Lineage:
    """Keep the parsed edges that an earlier run of the same code proved, while their columns exist."""
    existing = {(table, column) for table, columns in schemas.items() for column in columns}

    def kept(inputs: Iterable[Input]) -> list[Input]:
        return [edge for edge in inputs if edge.origin == "parsed" and edge[:2] in existing]

    before = {column.name: kept(column.inputs) for column in previous.columns}
    columns = tuple(
        replace(column, inputs=unique(column.inputs, before.get(column.name, ())))
        for column in lineage.columns
    )
    rows = unique(lineage.rows, kept(previous.rows))
    tables = (edge.table for inputs in (rows, *(column.inputs for column in columns)) for edge in inputs)
    return replace(lineage, columns=columns, rows=rows, tables=unique(lineage.tables, tables))
