"""Makes one graph of several dbt projects. A source that another project builds then leads to its builder."""

from collections import ChainMap
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Generic, TypeVar

from dbt_provenance.graph.graph import Edge, Graph
from dbt_provenance.graph.project import BUILT_KINDS, Node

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
    schemas, lineage = layered(graph.schemas, _Renamed(other.schemas, ids)), _Renamed(other.lineage, ids)
    return without_stand_ins(Graph(nodes, edges, schemas, layered(graph.lineage, lineage)))


def without_stand_ins(graph: Graph) -> Graph:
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


class _Renamed(Mapping[str, T], Generic[T]):
    def __init__(self, entries: Mapping[str, T], ids: Mapping[str, str]) -> None:
        self._entries = entries
        self._old_ids = {ids[old]: old for old in entries if old in ids}

    def __getitem__(self, node_id: str) -> T:
        return self._entries[self._old_ids[node_id]]

    def __contains__(self, node_id: object) -> bool:
        return node_id in self._old_ids

    def __iter__(self) -> Iterator[str]:
        return iter(self._old_ids)

    def __len__(self) -> int:
        return len(self._old_ids)
