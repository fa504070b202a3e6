"""The lineage graph at one moment, whether it came from the store or from artifacts."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from dbt_provenance.graph.lineage import DerivationStep, Lineage, Origin, TracedColumn
from dbt_provenance.graph.project import BUILT_KINDS, DISPLAY_KINDS, Node, Schema

CONSUMER_KINDS = frozenset({"test", "exposure", "metric", "semantic_model", *DISPLAY_KINDS})
"""Nodes that read datasets and build none."""


class Edge(NamedTuple):
    """`child` reads `parent`. Both are node ids; edges pass through ephemeral models."""

    parent: str
    child: str
    origin: Origin = "parsed"


class Place(NamedTuple):
    """A column, or (with no column) a node as a whole."""

    node: str
    column: str | None = None


@dataclass(frozen=True)
class Graph:
    """Nodes, edges, schemas and column lineage, each by node id.

    Every table that an edge or an `Input` names has a node: a dataset outside dbt gets one of kind
    `external`. `schemas` and `lineage` may load each entry on first use. The indexes behind the
    methods are built on first use too, so change nothing after asking a question.
    """

    nodes: Mapping[str, Node]
    edges: Sequence[Edge]
    schemas: Mapping[str, Schema]
    lineage: Mapping[str, Lineage]

    def with_columns(self, schemas: Mapping[str, Schema], lineage: Mapping[str, Lineage]) -> "Graph":
        """The same nodes and edges, with the indexes of them that are built already."""
        graph = Graph(self.nodes, self.edges, schemas, lineage)
        built = vars(self).keys() & {"_parents", "_children", "_by_fqn"}
        vars(graph).update({name: vars(self)[name] for name in built})
        return graph

    def parents(self, node_id: str) -> Mapping[str, Origin]:
        """The nodes that a node reads, each with the origin of that edge. No node is its own parent."""
        return self._parents.get(node_id, {})

    def children(self, node_id: str) -> Mapping[str, Origin]:
        """The nodes that read a node, tests and exposures included. An ephemeral's are its inliners."""
        return self._children.get(node_id, {})

    def declared_parents(self, node_id: str) -> list[str]:
        """What dbt knows a node to depend on: its parents, and those of each ephemeral model among them."""
        found = [parent for parent in self.nodes[node_id].parents if parent in self.nodes]
        for parent_id in found:
            if (parent := self.nodes[parent_id]).is_ephemeral:
                found.extend(one for one in parent.parents if one in self.nodes and one not in found)
        return found

    def builder_of(self, node_id: str) -> str | None:
        """For a source that names a table which dbt itself builds, the node that builds it."""
        node = self.nodes[node_id]
        if node.kind != "source" or node.fqn is None:
            return None
        first = self._by_fqn[node.fqn][0]
        return first if self.nodes[first].kind in BUILT_KINDS else None

    def node_of(self, table: str, reader: str | None = None) -> str | None:
        """The node behind a table that an `Input` names. Of several, the one that `reader` depends on."""
        candidates = self._by_fqn.get(table)
        if not candidates:
            return table if table in self.nodes else None
        if len(candidates) > 1 and reader is not None:
            known = (*self.declared_parents(reader), *self.parents(reader))
            return next((node for node in known if node in candidates), candidates[0])
        return candidates[0]

    def columns(self, node_id: str) -> Collection[str]:
        """A dataset's columns: its schema, or else what was traced, or else what others read and declare."""
        if schema := self.schemas.get(node_id):
            return schema.keys()
        return self._traced(node_id).keys() or self.mentioned_columns(node_id)

    def mentioned_columns(self, node_id: str) -> Collection[str]:
        """The columns of a dataset that its readers or its YAML name, whether or not they exist."""
        found: dict[str, None] = {}
        for child in self.children(node_id):
            if lineage := self.lineage.get(child):
                inputs = [*(source for column in lineage.columns for source in column.inputs), *lineage.rows]
                named = [*((one.table, one.column) for one in inputs), *lineage.reads, *lineage.missing]
                found.update({name: None for table, name in named if self.node_of(table, child) == node_id})
        folded = {column.casefold() for column in found}
        found.update({name: None for name in self.nodes[node_id].columns if name.casefold() not in folded})
        return found.keys()

    def steps_of(self, node_id: str) -> tuple[DerivationStep, ...]:
        return lineage.all_steps() if (lineage := self.lineage.get(node_id)) else ()

    def traced(self, place: Place) -> TracedColumn | None:
        """How a column is computed, if its node was traced."""
        columns = self._traced(place.node)
        name = spelling(place.column, columns) if place.column is not None else None
        return None if name is None else columns[name]

    def label(self, place: Place) -> str:
        """What a person calls a place, as `orders.amount`. A name that two datasets share gives the id."""
        node = self.nodes[place.node]
        shared = node.kind not in CONSUMER_KINDS and node.name in self._shared_names
        name = node.id if shared else node.name
        return name if place.column is None else f"{name}.{place.column}"

    def in_build_order(self, node_ids: Iterable[str]) -> list[str]:
        """Each node after all that it descends from. Within a cycle the order is arbitrary but stable."""
        return sorted(node_ids, key=lambda node_id: (self.levels[node_id], node_id))

    @cached_property
    def levels(self) -> Mapping[str, int]:
        """The length of the longest path down to each node, leaving out an edge that closes a cycle."""
        levels: dict[str, int] = {}
        entered: set[str] = set()
        pending = sorted(self.nodes, reverse=True)
        while pending:
            node_id = pending[-1]
            if node_id not in entered:
                entered.add(node_id)
                pending.extend(parent for parent in self.parents(node_id) if parent not in entered)
            elif pending.pop() not in levels:
                above = (levels.get(parent, -1) for parent in self.parents(node_id))
                levels[node_id] = 1 + max(above, default=-1)
        return levels

    def _traced(self, node_id: str) -> Mapping[str, TracedColumn]:
        if node_id not in self._traced_columns:
            lineage = self.lineage.get(node_id)
            self._traced_columns[node_id] = {one.name: one for one in lineage.columns} if lineage else {}
        return self._traced_columns[node_id]

    @cached_property
    def _traced_columns(self) -> dict[str, Mapping[str, TracedColumn]]:
        return {}

    @cached_property
    def _by_fqn(self) -> dict[str, list[str]]:
        """The nodes that name each relation, the one that builds it first."""
        found: dict[str, list[str]] = defaultdict(list)
        datasets = [node for node in self.nodes.values() if node.relation]
        for node in sorted(datasets, key=lambda one: (one.kind not in BUILT_KINDS, one.id)):
            for relation in {node.relation, node.deferred}:
                if relation:
                    found[relation.fqn].append(node.id)
        return dict(found)

    @cached_property
    def _shared_names(self) -> set[str]:
        ids: dict[str, str] = {}
        datasets = (node for node in self.nodes.values() if node.kind not in CONSUMER_KINDS)
        return {node.name for node in datasets if ids.setdefault(node.name, node.id) != node.id}

    @cached_property
    def _parents(self) -> dict[str, dict[str, Origin]]:
        parents: dict[str, dict[str, Origin]] = defaultdict(dict)
        for parent, child, origin in self.edges:
            if parent != child and parent in self.nodes and child in self.nodes:
                parents[child].setdefault(parent, origin)
        for node in self.nodes.values():
            if builder := self.builder_of(node.id):
                parents[node.id].setdefault(builder, "parsed")
            elif node.is_ephemeral or node.kind in CONSUMER_KINDS:
                for parent in self.declared_parents(node.id):
                    if not self.nodes[parent].is_ephemeral:
                        parents[node.id].setdefault(parent, "parsed")
        return dict(parents)

    @cached_property
    def _children(self) -> dict[str, dict[str, Origin]]:
        children: dict[str, dict[str, Origin]] = defaultdict(dict)
        for child, parents in self._parents.items():
            if not self.nodes[child].is_ephemeral:
                for parent, origin in parents.items():
                    children[parent][child] = origin
        ephemerals = {node.id for node in self.nodes.values() if node.is_ephemeral}
        for node in self.nodes.values():
            if not node.is_ephemeral and not ephemerals.isdisjoint(node.parents):
                for inlined in ephemerals.intersection(self.declared_parents(node.id)):
                    children[inlined][node.id] = "parsed"
        return dict(children)


def spelling(name: str, known: Collection[str]) -> str | None:
    """`name` as `known` spells it: exactly, or else the only one that differs just in case."""
    if name in known:
        return name
    folded = name.casefold()
    matches = [one for one in known if one.casefold() == folded]
    return matches[0] if len(matches) == 1 else None


def spelling_in(names: Iterable[str]) -> Callable[[str], str | None]:
    """`spelling` with an index, for looking up many names."""
    exact = set(names)
    folded: dict[str, str | None] = {}
    for name in exact:
        folded[name.casefold()] = None if name.casefold() in folded else name
    return lambda name: name if name in exact else folded.get(name.casefold())
