"""Small changes to a finished `Lineage`."""

import hashlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from dbt_provenance.graph.lineage import DerivationStep, Input, Lineage, Status, TracedColumn
from dbt_provenance.graph.unique import unique
from dbt_provenance.tracing.project.jinja.holes import NOT_RENDERED

_DIRECT_ORDER = ("IDENTITY", "TRANSFORMATION", "AGGREGATION")


def as_partial(lineage: Lineage, reason: str, *, every_column: bool = False) -> Lineage:
    """The same lineage, no longer claiming to be whole."""
    status: Status = "unresolved" if lineage.status == "unresolved" else "partial"
    columns = (as_partial_column(column, reason) if every_column else column for column in lineage.columns)
    reasons = [lineage.reason] if reason in (lineage.reason or "") else [lineage.reason, reason]
    return replace(lineage, status=status, reason="; ".join(filter(None, reasons)), columns=tuple(columns))


def as_partial_column(column: TracedColumn, reason: str) -> TracedColumn:
    return replace(
        column, status="partial" if column.inputs else "unresolved", reason=column.reason or reason
    )


def either(one: TracedColumn, other: TracedColumn) -> TracedColumn:
    """A column that gets its values in two ways."""
    logic = one.logic if one.logic == other.logic else digest(one.logic, other.logic)
    column = replace(one, inputs=unique(one.inputs, other.inputs), logic=logic)
    return as_partial_column(column, reason) if (reason := one.reason or other.reason) else column


def distinct_in(*parts: Lineage) -> tuple[Input, ...]:
    """For rows that come from several statements: the inputs that only a `select distinct` gives."""
    others = {source for part in parts for source in set(part.rows).difference(part.distinct)}
    return unique(source for part in parts for source in part.distinct if source not in others)


def chained(outer: Input, inner: Input) -> Input:
    """`inner` feeds a column that is read as `outer`: an indirect step wins, and else the stronger change."""
    steps = (outer, inner)
    indirect = [step for step in steps if step.type == "INDIRECT"]
    decisive = indirect[0] if indirect else max(steps, key=lambda step: _DIRECT_ORDER.index(step.subtype))
    return inner._replace(
        type=decisive.type, subtype=decisive.subtype, masking=outer.masking or inner.masking
    )


def digest(*logic: str | None) -> str:
    return hashlib.blake2b(repr(logic).encode(), digest_size=8).hexdigest()


def in_phase(lineage: Lineage, phase: str) -> Lineage:
    """A statement's lineage, whose steps and doubts say when it runs."""

    def reworded(reason: str | None) -> str | None:
        return reason and f"in a {phase}: {reason}"

    columns = tuple(replace(column, reason=reworded(column.reason)) for column in lineage.columns)
    lineage = replace(lineage, reason=reworded(lineage.reason), columns=columns)
    return with_steps_replaced(lineage, lambda step: step._replace(phase=phase))


def with_steps_replaced(lineage: Lineage, substitute: Callable[[DerivationStep], DerivationStep]) -> Lineage:
    changed = {step: new for step in lineage.all_steps() if (new := substitute(step)) != step}
    if not changed:
        return lineage

    def replaced(steps: tuple[DerivationStep, ...]) -> tuple[DerivationStep, ...]:
        return tuple(map(changed.get, steps, steps))

    columns = (
        column if changed.keys().isdisjoint(column.steps) else replace(column, steps=replaced(column.steps))
        for column in lineage.columns
    )
    return replace(lineage, columns=tuple(columns), steps=replaced(lineage.steps))


def without_holes(lineage: Lineage) -> Lineage:
    """For SQL in which `NOT_RENDERED` stands for unknown text: what that bears on is not resolved."""
    reason = "a part of its SQL could not be rendered"

    def is_known(*names: str | None) -> bool:
        return not any(NOT_RENDERED in name.lower() for name in names if name)

    named = [*lineage.reads, *lineage.missing, lineage.tables, lineage.unbound]
    # Taken for an alias, it may really be a join or another branch of a union.
    is_placed = not all(is_known(*names) for names in named)

    def cleaned(column: TracedColumn) -> TracedColumn:
        inputs = tuple(source for source in column.inputs if is_known(*source[:2]))
        if is_placed and inputs == column.inputs and not column.reason:
            return column
        return as_partial_column(replace(column, inputs=inputs, reason=None), reason)

    return replace(
        lineage,
        status="unresolved" if lineage.status == "unresolved" else "partial",
        reason=reason,
        columns=tuple(cleaned(column) for column in lineage.columns if is_known(column.name)),
        rows=tuple(source for source in lineage.rows if is_known(*source[:2])),
        distinct=tuple(source for source in lineage.distinct if is_known(*source[:2])),
        tables=tuple(filter(is_known, lineage.tables)),
        reads=tuple(read for read in lineage.reads if is_known(*read)),
        missing=tuple(read for read in lineage.missing if is_known(*read)),
        unbound=tuple(filter(is_known, lineage.unbound)),
    )


def with_inputs_replaced(lineage: Lineage, substitute: Callable[[Input], Iterable[Input]]) -> Lineage:
    def apply(inputs: Iterable[Input]) -> tuple[Input, ...]:
        return unique(*map(substitute, inputs))

    columns = tuple(replace(column, inputs=apply(column.inputs)) for column in lineage.columns)
    return replace(lineage, columns=columns, rows=apply(lineage.rows), distinct=apply(lineage.distinct))


def with_tables_renamed(lineage: Lineage, names: Mapping[str, str]) -> Lineage:
    def renamed(table: str) -> str:
        return names.get(table, table)

    return replace(
        with_inputs_replaced(lineage, lambda source: [source._replace(table=renamed(source.table))]),
        target=lineage.target and renamed(lineage.target),
        tables=unique(map(renamed, lineage.tables)),
        reads=unique((renamed(table), column) for table, column in lineage.reads),
        missing=unique((renamed(table), column) for table, column in lineage.missing),
    )
