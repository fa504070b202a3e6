"""Lineage that a person wrote under `meta.lineage`, on a node or on one of its columns."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from dbt_provenance.graph.graph import spelling_in
from dbt_provenance.graph.lineage import Input, Lineage, TracedColumn
from dbt_provenance.graph.project import Node
from dbt_provenance.graph.unique import unique
from dbt_provenance.iterables import reachable
from dbt_provenance.tracing.project.calls import CALL, called_name
from dbt_provenance.tracing.project.datasets import Datasets

_KEYS = ("source", "sources", "transformation", "transformations")
_REFERENCE = re.compile(rf"(?:\{{\{{\s*)?{CALL.pattern}(?:\s*\}}\}})?")


class _Source(NamedTuple):
    table: str
    column: str | None
    node: Node | None


def has_declarations(node: Node) -> bool:
    return "lineage" in node.meta or any("lineage" in column.meta for column in node.columns.values())


def with_declarations(lineage: Lineage, node: Node, datasets: Datasets, *, is_traced: bool) -> Lineage:
    """Add what is declared and not already proven. `is_traced` says that the node's SQL was read."""
    if not has_declarations(node):
        return lineage
    return _Declarations(lineage, node, datasets, is_traced).applied()


class _Declarations:
    def __init__(self, lineage: Lineage, node: Node, datasets: Datasets, is_traced: bool) -> None:
        self._lineage = lineage
        self._node = node
        self._datasets = datasets
        self._is_traced = is_traced
        self._inputs = datasets.project.inputs_of(node.id)
        self._columns = {column.name: column for column in lineage.columns}
        self._name_of = spelling_in(self._columns)
        self._tables: list[str] = []
        self._warnings: list[str] = []

    def applied(self) -> Lineage:
        for written in self._sources_in(self._node.meta.get("lineage"), "meta.lineage"):
            self._add_table(self._find(written, expects_column=False), "meta.lineage")
        for column in self._node.columns.values():
            self._add_column(column.name, column.meta.get("lineage"))
        lineage = self._lineage
        declared = tuple(table for table in unique(self._tables) if table not in lineage.tables)
        has_edges = any(column.inputs for column in self._columns.values())
        return replace(
            lineage,
            status="partial" if lineage.status == "unresolved" and has_edges else lineage.status,
            columns=tuple(self._columns.values()),
            tables=lineage.tables + declared,
            declared_tables=declared,
            warnings=unique(lineage.warnings, self._warnings),
        )

    def _sources_in(self, declaration: Any, where: str) -> Iterator[str]:
        """Plain text is a note, and declares nothing."""
        if declaration is None or isinstance(declaration, str):
            return
        if not isinstance(declaration, Mapping):
            self._warnings.append(f"{where} must be text, or a mapping with `source`")
            return
        if declaration and not any(key in declaration for key in _KEYS):
            self._warnings.append(f"{where} has neither `source` nor `transformation`")
        for source in _listed(declaration, "source"):
            if isinstance(source, str) and source.strip():
                yield source.strip()
            else:
                self._warnings.append(f"{where}: a source must be a name, not {source!r}")

    def _add_table(self, source: _Source, where: str) -> None:
        if source.node is self._node:
            self._warnings.append(f"{where} names {self._node.name} as its own source")
            return
        is_whole = self._is_traced and self._lineage.status == "resolved"
        if (
            is_whole
            and source.node
            and source.table not in self._lineage.tables
            and not self._reaches(source)
        ):
            self._warnings.append(f"{where} declares {source.table}, which the SQL does not read")
        self._tables.append(source.table)

    def _add_column(self, name: str, declaration: Any) -> None:
        where = f"meta.lineage of column {name}"
        for written in self._sources_in(declaration, where):
            column = self._columns.get(self._name_of(name) or name)
            if column is None and self._datasets.has_all_columns(self._node):
                self._warnings.append(f"{where}: {self._node.name} has no such column")
                return
            source = self._find(written, expects_column=True)
            column = column or TracedColumn(name, "unresolved")
            if source.column is None or source.node is self._node:
                self._add_table(source, where)
            elif spelled := self._datasets.spelling(source.node, source.column):
                self._add_edge(column, source._replace(column=spelled), declaration, where)
            else:
                self._warnings.append(f"{where}: {source.table} has no column {source.column}")

    def _add_edge(self, column: TracedColumn, source: _Source, declaration: Any, where: str) -> None:
        edge = Input(source.table, source.column or "", "DIRECT", "TRANSFORMATION", origin="declared")
        wanted = (edge.table, edge.column.casefold())
        if any((known.table, known.column.casefold()) == wanted for known in column.inputs):
            return
        traced = next((each for each in self._lineage.columns if each.name == column.name), None)
        if self._is_traced and traced and traced.status == "resolved" and self._is_within_sight(source):
            proven = ", ".join(unique(f"{each.table}.{each.column}" for each in traced.inputs)) or "no column"
            self._warnings.append(
                f"{where} declares {edge.table}.{edge.column}, but the SQL computes it from {proven}"
            )
        self._tables.append(edge.table)
        self._columns[column.name] = replace(
            column,
            status="resolved",
            reason=None,
            inputs=(*column.inputs, edge),
            expression=column.expression
            or "; ".join(map(str, _listed(declaration, "transformation")))
            or None,
        )

    def _is_within_sight(self, source: _Source) -> bool:
        """The SQL cannot speak of an outside system, nor of a dataset further upstream than its own."""
        return source.table in self._lineage.tables or (source.node is not None and not self._reaches(source))

    def _reaches(self, source: _Source) -> bool:
        nodes = self._datasets.project.nodes
        upstream = reachable(self._node.parents, lambda node_id: nodes[node_id].parents)
        return source.node is not None and source.node.id in upstream

    def _find(self, written: str, *, expects_column: bool) -> _Source:
        name = _REFERENCE.sub(called_name, written)
        table, _, column = name.rpartition(".")
        readings = [(table, column), (name, None)] if expects_column else [(name, None), (table, None)]
        for dataset, its_column in readings:
            if dataset and (node := self._datasets.named(dataset, self._inputs)):
                return _Source(node.fqn or dataset, its_column, node)
        if expects_column and not table:
            having = [node for node in self._inputs if self._datasets.lists(node, name)]
            if len(having) == 1:
                return _Source(having[0].fqn or "", name, having[0])
        dataset, its_column = readings[0] if table else (name, None)
        read = [
            fqn for fqn in self._lineage.tables if f".{fqn}".casefold().endswith(f".{dataset}".casefold())
        ]
        return _Source(read[0] if len(read) == 1 else dataset, its_column, None)


def _listed(declaration: Mapping[str, Any], key: str) -> list[Any]:
    """The values under a key or its plural, each of which may be one or a list."""
    values = (declaration.get(key), declaration.get(f"{key}s"))
    lists = (value if isinstance(value, list) else [value] for value in values if value is not None)
    return [item for items in lists for item in items]
