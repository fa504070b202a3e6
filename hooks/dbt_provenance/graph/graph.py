"""The lineage graph at one moment, whether it came from the store or from artifacts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dbt_provenance.graph.lineage import Lineage, Origin
from dbt_provenance.graph.project import Node, Schema


class Edge(NamedTuple):
    """`child` reads `parent`. Both are node ids; edges pass through ephemeral models."""

    parent: str
    child: str
    origin: Origin = "parsed"


@dataclass(frozen=True)
class Graph:
    """Nodes, edges, schemas and column lineage, each by node id.

    Every table that an edge or an `Input` names has a node: a dataset outside dbt gets one of kind
    `external`. `schemas` and `lineage` may load each entry on first use.
    """

    nodes: Mapping[str, Node]
    edges: Sequence[Edge]
    schemas: Mapping[str, Schema]
    lineage: Mapping[str, Lineage]
