"""What the store holds of one node over time."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from operator import itemgetter
from typing import NamedTuple

from dbt_provenance.errors import UnknownNameError
from dbt_provenance.graph.graph import Graph, Place
from dbt_provenance.graph.lineage import DerivationStep
from dbt_provenance.graph.names import resolve
from dbt_provenance.iterables import grouped
from dbt_provenance.store.derivations import STEP_FIELDS, steps_from_rows
from dbt_provenance.store.graph_facets import has_steps
from dbt_provenance.store.store import Store
from dbt_provenance.store.warehouse import Row


class ColumnEdge(NamedTuple):
    """With no `column`, the parent filters, joins or groups."""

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
    steps: Mapping[str, tuple[DerivationStep, ...]] | None
    """By column. Format 1 stored none."""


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
    rows = store.select(
        "select run_id, occurred_at, actor, reason from actions "
        "where environment = :environment and node_id = :node_id and action = 'restore' "
        "order by occurred_at desc",
        node_id=node_id,
    )
    return [Restore(*row.values()) for row in rows]


def read_states(store: Store, node_id: str) -> list[NodeState]:
    """A state for each run that changed the node's schema, lineage or edges, oldest first."""
    versions = store.select(
        "select * from graph_versions where environment = :environment and node_id = :node_id "
        "and facet in ('schema', 'lineage', 'edges') order by valid_from, version_id",
        node_id=node_id,
    )
    columns, edges, column_edges = (
        _by_version(store, table, node_id)
        for table in ("column_versions", "edge_versions", "column_edge_versions")
    )
    steps = _steps(store, node_id)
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
            steps.get(current.get("lineage", "")),
        )
    return list(states.values())


def read_source_reads(store: Store, node_id: str) -> list[SourceRead]:
    """The runs that read a source, oldest first."""
    rows = store.select(
        "select run_id, execution_ts, row_count, row_count_is_estimate from source_reads "
        "where environment = :environment and node_id = :node_id order by execution_ts",
        node_id=node_id,
    )
    return [SourceRead(*row.values()) for row in rows]


def last_built_as(store: Store, name: str) -> str | None:
    """The node that was last built under a table name, unique id or fqn. It may have left the project."""
    rows = store.select(
        "select node_id from provenance_log where environment = :environment "
        "and (table_name = :name or node_id = :name or dataset_fqn = :name) "
        "order by execution_ts desc limit 1",
        name=name,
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


def _by_version(store: Store, table: str, node_id: str) -> Mapping[str, list[Row]]:
    query = "select * from :content where environment = :environment and node_id = :node_id"
    return grouped(
        store.select(query, content=store.relation(table), node_id=node_id), itemgetter("version_id")
    )


def _steps(store: Store, node_id: str) -> dict[str, dict[str, tuple[DerivationStep, ...]]]:
    """By version and column."""
    traces = _by_version(store, "trace_versions", node_id)
    if not (stepped := [version for version, rows in traces.items() if has_steps(rows[0]["details"])]):
        return {}
    columns = _by_version(store, "column_trace_versions", node_id)
    steps = _by_version(store, "step_versions", node_id)
    by_column = {}
    for version in stepped:
        found = steps_from_rows([row[field] for field in STEP_FIELDS.split(", ")] for row in steps[version])
        by_column[version] = {row["column_name"]: found.get(row["ordinal"], ()) for row in columns[version]}
    return by_column


def _schema(rows: Sequence[Row]) -> dict[str, str]:
    return {row["column_name"]: row["data_type"] for row in sorted(rows, key=lambda row: row["ordinal"])}


def _column_edges(rows: Sequence[Row]) -> frozenset[ColumnEdge]:
    return frozenset(
        ColumnEdge(row["column_name"], *(row[key] for key in ColumnEdge._fields[1:])) for row in rows
    )
