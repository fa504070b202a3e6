"""Gives a table that some node's hook writes the edges of that hook."""

from collections.abc import Iterable
from dataclasses import replace

from dbt_provenance.graph.graph import Edge, Graph, spelling_in
from dbt_provenance.graph.lineage import Lineage
from dbt_provenance.graph.neighbours import layered
from dbt_provenance.graph.project import Node, relation_named
from dbt_provenance.graph.unique import unique


def with_hook_writes(graph: Graph, writes: Iterable[Lineage]) -> Graph:
    """`writes` holds every node's `Lineage.writes`. A table outside dbt becomes a node."""
    outside: dict[str, Node] = {}
    edges: list[Edge] = []
    changed: dict[str, Lineage] = {}

    def node_of(table: str) -> str:
        if known := graph.node_of(table):
            return known
        return outside.setdefault(table, Node(table, "external", table, relation=relation_named(table))).id

    for write in writes:
        target = node_of(write.target or "")
        edges += (Edge(node_of(table), target) for table in write.tables)
        held = changed.get(target) or graph.lineage.get(target)
        changed[target] = _together(held, write) if held else replace(write, target=None)
    if not changed:
        return graph
    lineage = layered(changed, graph.lineage)
    return Graph({**graph.nodes, **outside}, [*graph.edges, *edges], graph.schemas, lineage)


def _together(held: Lineage, write: Lineage) -> Lineage:
    name_of = spelling_in(column.name for column in held.columns)
    columns = {column.name: column for column in held.columns}
    for column in write.columns:
        name = name_of(column.name) or column.name
        known = columns.get(name, column)
        doubtful = column if known.status == "resolved" else known
        inputs = unique(known.inputs, column.inputs)
        columns[name] = replace(known, inputs=inputs, status=doubtful.status, reason=doubtful.reason)
    return replace(
        held,
        status="partial" if held.status == "resolved" and write.reason else held.status,
        reason=held.reason or write.reason,
        columns=tuple(columns.values()),
        rows=unique(held.rows, write.rows),
        tables=unique(held.tables, write.tables),
    )
