"""Makes one graph of several dbt projects. A source that another project builds then leads to its builder."""

from collections import ChainMap
from collections.abc import Mapping
from dataclasses import replace
from typing import TypeVar

from dbt_provenance.graph.graph import Edge, Graph
from dbt_provenance.graph.project import BUILT_KINDS, Node
from dbt_provenance.iterables import LazyMapping

T = TypeVar("T")


def with_project(graph: Graph, project: str, other: Graph) -> Graph:
    """Two projects that install one package have the same ids, so the second's then end in `@project`."""
    ids = {
        node.id: f"{node.id}@{project}" if node.id in graph.nodes and node.kind != "external" else node.id
        for node in other.nodes.values()
    }
    nodes = {ids[node.id]: _adopted(node, project, ids) for node in other.nodes.values()}
    nodes.update(graph.nodes)
    edges = [*graph.edges, *(Edge(ids[parent], ids[child], origin) for parent, child, origin in other.edges)]
    schemas = layered(graph.schemas, _renamed(other.schemas, ids))
    lineage = layered(graph.lineage, _renamed(other.lineage, ids))
    return _without_stand_ins(Graph(nodes, edges, schemas, lineage))


def _without_stand_ins(graph: Graph) -> Graph:
    """A table that was known by name only gives way to the node that builds or describes it."""
    described = (node for node in graph.nodes.values() if node.fqn and node.kind != "external")
    at = {node.fqn: node.id for node in sorted(described, key=lambda one: one.kind in BUILT_KINDS)}
    moved = {
        node.id: at[node.fqn] for node in graph.nodes.values() if node.kind == "external" and node.fqn in at
    }
    if not moved:
        return graph
    nodes = {node_id: node for node_id, node in graph.nodes.items() if node_id not in moved}
    edges = [Edge(moved.get(one, one), moved.get(two, two), origin) for one, two, origin in graph.edges]
    return replace(graph, nodes=nodes, edges=edges)


def layered(top: Mapping[str, T], below: Mapping[str, T]) -> Mapping[str, T]:
    """It copies neither, so what loads on first use still does."""
    return ChainMap(top, below)  # type: ignore[arg-type]  # Nothing writes to it.


def _adopted(node: Node, project: str, ids: Mapping[str, str]) -> Node:
    if node.kind == "external":
        return node
    parents = tuple(ids[parent] for parent in node.parents if parent in ids)
    return replace(node, id=ids[node.id], parents=parents, project=project)


def _renamed(entries: Mapping[str, T], ids: Mapping[str, str]) -> Mapping[str, T]:
    old_ids = {ids[old]: old for old in entries if old in ids}
    return LazyMapping(old_ids, lambda node_id: entries[old_ids[node_id]])
