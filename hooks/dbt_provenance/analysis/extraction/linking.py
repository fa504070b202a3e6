"""Joins a project and its traced lineage into a graph."""

from collections.abc import Iterable, Mapping

from dbt_provenance.graph.graph import Edge, Graph
from dbt_provenance.graph.lineage import Lineage
from dbt_provenance.graph.project import Node, Project, Schema, relation_named


def linked(
    nodes: Mapping[str, Node],
    project: Project,
    schemas: Mapping[str, Schema],
    lineage: Mapping[str, Lineage],
    *,
    traced: Iterable[str],
) -> Graph:
    """The edges that dbt knows of, and those that only the SQL or declarations of `traced` nodes show."""
    readers = (node for node in nodes.values() if not node.is_ephemeral)
    edges = [Edge(parent.id, node.id) for node in readers for parent in project.inputs_of(node.id)]
    within_dbt = Graph(nodes, tuple(edges), schemas, lineage)
    outside = {}
    for node_id in traced:
        for table in lineage[node_id].tables:
            parent = within_dbt.node_of(table, node_id)
            if parent is None:
                outside[table] = Node(table, "external", table, relation=relation_named(table))
            if parent not in within_dbt.parents(node_id):
                is_declared = table in lineage[node_id].declared_tables
                edges.append(Edge(parent or table, node_id, "declared" if is_declared else "parsed"))
    return Graph({**nodes, **outside}, edges, schemas, lineage)
