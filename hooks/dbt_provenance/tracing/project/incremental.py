"""An incremental model has one lineage, whichever kind of run compiled it.

It is that of the first run's SQL and the later runs' together. What the model reads from its own table
is followed to where that came from, so no dataset is its own parent.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from dbt_provenance.graph.graph import spelling_in
from dbt_provenance.graph.lineage import STAR, DerivationStep, Input, Lineage, TracedColumn
from dbt_provenance.graph.unique import unique
from dbt_provenance.tracing.project import edits
from dbt_provenance.tracing.project.edits import as_partial, as_partial_column, chained, with_inputs_replaced

FIRST_RUN, LATER_RUNS = "first run", "later runs"


def combined(first: Lineage, later: Lineage, *, is_later_compiled: bool) -> Lineage:
    """Both runs' edges and steps. The columns are the first run's, unless only dbt's SQL lists them all."""
    is_shared = first.reason == later.reason
    doubts = {
        phase: one.reason if is_shared or not one.reason else f"on {words}: {one.reason}"
        for phase, words, one in (
            (FIRST_RUN, "a full refresh", first),
            (LATER_RUNS, "incremental runs", later),
        )
    }
    listing = later if is_later_compiled and first.reason else first
    # dbt inserts a later run's rows by column name.
    names = [column.name for column in listing.columns]
    pairs = zip(
        _by_name(first, names, doubts[FIRST_RUN]), _by_name(later, names, doubts[LATER_RUNS]), strict=True
    )
    is_alike = first.row_logic == later.row_logic
    lineage = replace(
        listing,
        status="resolved" if listing.columns else "unresolved",
        reason=None,
        columns=tuple(
            replace(edits.either(*pair), steps=_merged(*(one.steps for one in pair))) for pair in pairs
        ),
        rows=unique(first.rows, later.rows),
        distinct=edits.distinct_in(first, later),
        tables=unique(first.tables, later.tables),
        reads=unique(first.reads, later.reads),
        missing=unique(first.missing, later.missing),
        unbound=unique(first.unbound, later.unbound),
        row_logic=first.row_logic if is_alike else edits.digest(first.row_logic, later.row_logic),
        steps=_merged(first.steps, later.steps),
    )
    for doubt in filter(None, doubts.values()):
        lineage = as_partial(lineage, doubt)
    return lineage


def _by_name(lineage: Lineage, names: Sequence[str], doubt: str | None) -> Iterator[TracedColumn]:
    name_of = spelling_in(column.name for column in lineage.columns)
    columns = {column.name: column for column in lineage.columns}
    for name in names:
        column = columns.get(name_of(name) or "")
        if doubt and (column is None or column.reason) and name != STAR:
            column = as_partial_column(replace(column or TracedColumn(name, "resolved"), reason=None), doubt)
        column = column or TracedColumn(name, "resolved")
        yield column if column.name == name else replace(column, name=name)


def _merged(
    first: tuple[DerivationStep, ...], later: tuple[DerivationStep, ...]
) -> tuple[DerivationStep, ...]:
    """What both runs do is listed once. Any other step says which run it belongs to."""
    if first == later:
        return first
    steps: list[DerivationStep] = []
    for kind, start, end, later_start, later_end in SequenceMatcher(None, first, later, False).get_opcodes():
        if kind == "equal":
            steps += first[start:end]
        else:
            steps += (step._replace(phase=FIRST_RUN) for step in first[start:end])
            steps += (step._replace(phase=LATER_RUNS) for step in later[later_start:later_end])
    return tuple(steps)


def without_self(lineage: Lineage, own: str) -> Lineage:
    """Replace each read of the model's own table by the inputs of the column that was read."""
    if own not in lineage.tables and all(table != own for table, _ in lineage.reads):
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
            earlier = (chained(step, inner) for inner in inputs.get(name_of(step.column) or "", ()))
            fresh = [inner for inner in unique(earlier) if inner not in seen]
            seen.update(fresh)
            pending.extend(fresh)

    return replace(
        with_inputs_replaced(lineage, origins),
        tables=tuple(table for table in lineage.tables if table != own),
        reads=tuple(read for read in lineage.reads if read[0] != own),
        missing=tuple(read for read in lineage.missing if read[0] != own),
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
