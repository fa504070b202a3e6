"""What the store holds of one node over time."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from dbt_provenance.errors import UnknownNameError
from dbt_provenance.graph.graph import Graph, Place
from dbt_provenance.graph.names import resolve
from dbt_provenance.store.store import Store
from dbt_provenance.store.warehouse import Row


class ColumnEdge(NamedTuple):
    """With no `column`, the parent decides rows."""

    column: str | None
    parent_dataset: str
    parent_column: str
    type: str
    subtype: str


class NodeState(NamedTuple):
    """A node as one run left it. What had not been recorded by then is None."""

    run_id: str
    since: datetime
    schema: Mapping[str, str] | None
    parents: frozenset[str]
    column_edges: frozenset[ColumnEdge] | None


class SourceRead(NamedTuple):
    run_id: str
    executed_at: datetime
    row_count: int | None
    row_count_is_estimate: bool


class Restore(NamedTuple):
    run_id: str
    """The run whose build was put back."""
    at: datetime
    actor: str | None
    reason: str | None


def read_restores(store: Store, node_id: str) -> list[Restore]:
    """Newest first."""
    rows = store.query(
        f"select run_id, occurred_at, actor, reason from {store.table('actions')} "
        f"where {store.in_environment} and {store.equals('node_id', node_id)} and action = 'restore' "
        "order by occurred_at desc"
    )
    return [Restore(*row.values()) for row in rows]


def read_states(store: Store, node_id: str) -> list[NodeState]:
    """A state for each run that changed the node's schema, lineage or edges, oldest first."""
    of_node = f"{store.in_environment} and {store.equals('node_id', node_id)}"
    versions = store.query(
        f"select * from {store.table('graph_versions')} "
        f"where {of_node} and facet in ('schema', 'lineage', 'edges') order by valid_from, version_id"
    )
    wanted = f"{of_node} and {store.is_among('version_id', (one['version_id'] for one in versions))}"
    columns, edges, column_edges = (
        _by_version(store.query(f"select * from {store.table(table)} where {wanted}"))
        for table in ("column_versions", "edge_versions", "column_edge_versions")
    )
    current: dict[str, str] = {}
    states: dict[str, NodeState] = {}
    for version in versions:
        current[version["facet"]] = version["version_id"]
        states[version["run_id"]] = NodeState(
            version["run_id"],
            version["valid_from"],
            _schema(columns[current["schema"]]) if "schema" in current else None,
            frozenset(row["parent_dataset"] for one in current.values() for row in edges[one]),
            _column_edges(column_edges[current["lineage"]]) if "lineage" in current else None,
        )
    return list(states.values())


def read_source_reads(store: Store, node_id: str) -> list[SourceRead]:
    """The runs that read a source, oldest first."""
    rows = store.query(
        f"select run_id, execution_ts, row_count, row_count_is_estimate from {store.table('source_reads')} "
        f"where {store.in_environment} and {store.equals('node_id', node_id)} order by execution_ts"
    )
    return [SourceRead(*row.values()) for row in rows]


def last_built_as(store: Store, name: str) -> str | None:
    """The node that was last built under a table name, unique id or fqn. It may have left the project."""
    named = " or ".join(store.equals(column, name) for column in ("table_name", "node_id", "dataset_fqn"))
    rows = store.query(
        f"select node_id from {store.table('provenance_log')} "
        f"where {store.in_environment} and ({named}) order by execution_ts desc limit 1"
    )
    return rows[0]["node_id"] if rows else None


def resolve_with_former(store: Store, graph: Graph, name: str) -> Place:
    """What a name means in the graph, or else the node that had it and has left the project."""
    try:
        return resolve(graph, name)
    except UnknownNameError:
        if node_id := last_built_as(store, name):
            return Place(node_id)
        raise


def _by_version(rows: Sequence[Row]) -> Mapping[str, list[Row]]:
    grouped = defaultdict(list)
    for row in rows:
        grouped[row["version_id"]].append(row)
    return grouped


def _schema(rows: Sequence[Row]) -> dict[str, str]:
    return {row["column_name"]: row["data_type"] for row in sorted(rows, key=lambda row: row["ordinal"])}


def _column_edges(rows: Sequence[Row]) -> frozenset[ColumnEdge]:
    return frozenset(
        ColumnEdge(row["column_name"], *(row[key] for key in ColumnEdge._fields[1:])) for row in rows
    )
