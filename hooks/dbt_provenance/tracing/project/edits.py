"""Small changes to a finished `Lineage`."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from dbt_provenance.graph.lineage import Input, Lineage, Status
from dbt_provenance.graph.unique import unique


def doubted(lineage: Lineage, reason: str) -> Lineage:
    """The same lineage, no longer claiming to be whole."""
    status: Status = "unresolved" if lineage.status == "unresolved" else "partial"
    return replace(lineage, status=status, reason="; ".join(filter(None, [lineage.reason, reason])))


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
        tables=unique(map(renamed, lineage.tables)),
        reads=unique((renamed(table), column) for table, column in lineage.reads),
        missing=unique((renamed(table), column) for table, column in lineage.missing),
    )
