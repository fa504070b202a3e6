"""What every format is made from: the graph at one moment, as flat lists."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import NamedTuple
from urllib.parse import quote

from dbt_provenance.exchange.openlineage.jobs import JobNames
from dbt_provenance.graph.graph import CONSUMER_KINDS, Edge, Graph, Place, spelling
from dbt_provenance.graph.project import DISPLAY_KINDS
from dbt_provenance.graph.runs import Build, Run
from dbt_provenance.graph.steps import steps_up
from dbt_provenance.graph.tags import tags_on


class NodeRow(NamedTuple):
    node: str
    kind: str
    name: str
    package: str | None
    fqn: str | None
    materialization: str | None
    description: str | None
    owners: list[str]
    tags: list[str]
    lineage_status: str | None
    lineage_reason: str | None
    run_id: str | None
    """This and the rest are of its latest successful build."""
    transformation_id: str | None
    built_at: datetime | None
    row_count: int | None


class ColumnRow(NamedTuple):
    node: str
    name: str
    position: int | None
    """None for a column that is known only because something reads it."""
    data_type: str | None
    description: str | None
    tags: list[str]
    expression: str | None
    lineage_status: str | None


class ExportedColumnEdge(NamedTuple):
    parent: str
    parent_column: str
    child: str
    child_column: str | None
    """None if the child filters, joins or groups on the parent column, or is a field or a chart."""
    type: str | None
    subtype: str | None
    masking: bool
    origin: str


@dataclass(frozen=True)
class Inventory:
    """Each edge has both its ends among `nodes` and `columns`, and every list has a stable order."""

    graph: Graph
    at: datetime
    environment: str
    adapter: str
    namespace: str
    """OpenLineage's name for the warehouse."""
    job_names: JobNames = "node_id"
    builds: Mapping[str, Build] = field(default_factory=dict)
    """The latest successful build of each node."""
    runs: Mapping[str, Run] = field(default_factory=dict)
    """The runs of those builds."""
    sql: Mapping[str, str] = field(default_factory=dict)
    """The SQL of those builds, by node."""

    def tables(self) -> dict[str, tuple[type, Sequence[NamedTuple]]]:
        """The four lists by name, each with the type of its rows."""
        return {
            "nodes": (NodeRow, self.nodes),
            "columns": (ColumnRow, self.columns),
            "edges": (Edge, self.edges),
            "column_edges": (ExportedColumnEdge, self.column_edges),
        }

    @cached_property
    def nodes(self) -> list[NodeRow]:
        """An ephemeral model is no dataset: edges pass through it."""
        return [self._node(key) for key, node in sorted(self.graph.nodes.items()) if not node.is_ephemeral]

    @cached_property
    def edges(self) -> list[Edge]:
        known = {row.node for row in self.nodes}
        return [
            Edge(parent, row.node, origin)
            for row in self.nodes
            for parent, origin in sorted(self.graph.parents(row.node).items())
            if parent in known
        ]

    @cached_property
    def column_edges(self) -> list[ExportedColumnEdge]:
        """Only the proven ones. `lineage_status` says where some may be missing."""
        shown = (row.node for row in self.nodes if row.kind in DISPLAY_KINDS)
        return list(
            dict.fromkeys(edge for node in (*self._datasets, *shown) for edge in self._edges_into(node))
        )

    @cached_property
    def columns(self) -> list[ColumnRow]:
        read: dict[str, set[str]] = defaultdict(set)
        for edge in self.column_edges:
            read[edge.parent].add(edge.parent_column)
        found = []
        for node in self._datasets:
            own = self.graph.columns(node)
            found += [self._column(node, name, position) for position, name in enumerate(own, start=1)]
            found += [self._column(node, name, None) for name in sorted(read[node].difference(own))]
        return found

    @cached_property
    def _datasets(self) -> list[str]:
        return [row.node for row in self.nodes if row.kind not in CONSUMER_KINDS]

    def _edges_into(self, node: str) -> Iterator[ExportedColumnEdge]:
        steps = [
            step for name in self.graph.columns(node) for step in steps_up(self.graph, Place(node, name))
        ]
        for step in (*steps, *steps_up(self.graph, Place(node), rows=True)):
            if step.parent.column is not None and step.effect != "unresolved":
                ends = (step.parent.node, step.parent.column, node, step.child.column)
                yield ExportedColumnEdge(*ends, step.type, step.subtype, step.masking, step.origin)

    def _node(self, node_id: str) -> NodeRow:
        node = self.graph.nodes[node_id]
        lineage = self.graph.lineage.get(node_id)
        build = self.builds.get(node_id)
        return NodeRow(
            node=node_id,
            kind=node.kind,
            name=node.name,
            package=node.package or None,
            fqn=node.fqn,
            materialization=node.materialization,
            description=node.description or None,
            owners=list(node.owners),
            tags=list(node.tags),
            lineage_status=lineage.status if lineage else None,
            lineage_reason=lineage.reason if lineage else None,
            run_id=build.run_id if build else None,
            transformation_id=build.transformation_id if build else None,
            built_at=build.executed_at if build else None,
            row_count=build.row_count if build and not build.row_count_is_estimate else None,
        )

    def _column(self, node: str, name: str, position: int | None) -> ColumnRow:
        docs = self.graph.nodes[node].columns
        doc = docs.get(spelling(name, docs) or name)
        traced = self.graph.traced(Place(node, name))
        return ColumnRow(
            node=node,
            name=name,
            position=position,
            data_type=self.graph.schemas.get(node, {}).get(name) or None,
            description=(doc.description or None) if doc else None,
            tags=tags_on(doc) if doc else [],
            expression=traced.expression if traced else None,
            lineage_status=traced.status if traced else None,
        )


def column_id(node: str, column: str) -> str:
    """One text that names a column, whatever dots or slashes its name holds."""
    return f"{node}/{quote(column, safe='')}"
