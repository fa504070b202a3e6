"""Loads the stored graph as it is, or as it was."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from typing import Any, cast

from sqlglot import exp

from dbt_provenance.errors import StoreError
from dbt_provenance.graph.dashboards import with_dashboards
from dbt_provenance.graph.graph import Edge, Graph
from dbt_provenance.graph.hook_writes import with_hook_writes
from dbt_provenance.graph.joining import with_claims
from dbt_provenance.graph.lineage import Lineage, Origin
from dbt_provenance.graph.neighbours import with_project
from dbt_provenance.graph.project import BUILT_KINDS, Kind, Node, Schema, relation_named
from dbt_provenance.graph.reports import project_of
from dbt_provenance.iterables import LazyMapping
from dbt_provenance.store.derivations import STEP_FIELDS
from dbt_provenance.store.graph_facets import (
    COLUMN_EDGE_FIELDS,
    COLUMN_TRACE_FIELDS,
    has_steps,
    lineage_from_rows,
    node_from_row,
    writes_from_row,
)
from dbt_provenance.store.moments import in_force
from dbt_provenance.store.neighbours import neighbours_of
from dbt_provenance.store.reports.dashboards import read_dashboards
from dbt_provenance.store.reports.reader import read_claims
from dbt_provenance.store.sql import template
from dbt_provenance.store.store import Store
from dbt_provenance.warehouses import all_of, fields, or_any
from dbt_provenance.words import first_of, utc

_MOST_NODES_BY_INDEX = 200
_SCHEMAS = ("column_versions", "ordinal, column_name, data_type")
_COLUMN_TRACES = ("column_trace_versions", COLUMN_TRACE_FIELDS)
_COLUMN_EDGES = ("column_edge_versions", COLUMN_EDGE_FIELDS)


def load_graph(store: Store, as_of: datetime | None = None) -> Graph:
    """The environment's graph, with what other projects and systems add to it.

    It asks nothing more of the store, so it outlives the connection.
    """
    graph = Surroundings(store, as_of).around(load_project(store, as_of))
    return with_dashboards(graph, read_dashboards(store, as_of))


def load_project(store: Store, as_of: datetime | None = None) -> Graph:
    """What dbt itself has recorded in the environment, which may be nothing."""
    versions = Versions(store, as_of)
    lineage = StoredLineage(versions, with_steps=True)
    graph = load_outline(store, as_of).with_columns(versions.schemas(), lineage)
    return with_hook_writes(graph, lineage.writes())


def load_outline(store: Store, as_of: datetime | None = None) -> Graph:
    """The project's nodes and table edges alone, which are a small part of the whole."""
    described = store.records(Versions(store, as_of).query("node_versions"))
    nodes = {row["node_id"]: node_from_row(row) for row in described}
    edges = []
    rows = store.stream(template("table_edges"), in_force=in_force(store, as_of))
    for node_id, fqn, parent_id, parent_fqn, origin in rows:
        if node_id not in nodes:
            nodes[node_id] = _undescribed(node_id, fqn)
        if parent_id or parent_fqn:
            edges.append((node_id, parent_id, parent_fqn, origin))
    return Graph(nodes, _edges(edges, nodes), {}, {})


class Surroundings:
    """The lineage beyond an environment's own: of projects that it shares tables with, and reported."""

    def __init__(self, store: Store, as_of: datetime | None = None) -> None:
        self._store = store
        self._as_of = as_of
        neighbours = neighbours_of(store, as_of)
        self._projects = {project_of(one.environment): load_project(one, as_of) for one in neighbours}
        claims = (claim for one in (store, *neighbours) for claim in read_claims(one, as_of))
        self._claims = sorted(claims, key=lambda claim: claim.at)

    @property
    def are_empty(self) -> bool:
        return not (self._projects or self._claims)

    def around(self, graph: Graph) -> Graph:
        """The project's graph joined to them. Raises `StoreError` if there is nothing in either."""
        for project, other in self._projects.items():
            graph = with_project(graph, project, other)
        graph = with_claims(graph, self._claims, project_of(self._store.environment))
        if not graph.nodes:
            raise StoreError(_why_empty(self._store, self._as_of))
        return graph


class Versions:
    """The versions that were in force at one moment, of all nodes or of some."""

    def __init__(
        self, store: Store, as_of: datetime | None = None, node_ids: Iterable[str] | None = None
    ) -> None:
        self._store = store
        node_ids = None if node_ids is None else sorted(node_ids)
        self._is_in_force = store.tree(
            "version_id in (select version_id from graph_history "
            "where environment = :environment and :in_force and node_id in (:node_ids))",
            in_force=in_force(store, as_of),
            node_ids=or_any(node_ids),
        )
        if node_ids is None or len(node_ids) > _MOST_NODES_BY_INDEX:
            self._is_in_force = store.engine.among_many(self._is_in_force)
        self._conditions: dict[str, exp.Expr] = {}

    def narrow(self, table: str, condition: str, /, **parts: object) -> None:
        """From now on, read only those rows of a table that meet a condition."""
        self._conditions[table] = self._store.tree(condition, **parts)

    def query(self, table: str, columns: str = "*") -> exp.Select:
        narrowed = [self._conditions[table]] if table in self._conditions else []
        return self._store.query_of(
            "select :selected from :content where environment = :environment and :wanted",
            selected=fields(columns),
            content=self._store.relation(table),
            wanted=all_of(self._is_in_force, *narrowed),
        )

    def rows(self, table: str, columns: str = "*") -> list[dict[str, Any]]:
        return self._store.select(self.query(table, columns))

    def query_by_node(self, table: str, columns: str) -> exp.Select:
        return self.query(table, "node_id").select(*(one.copy() for one in fields(columns)))

    def by_node(self, table: str, columns: str) -> dict[str, list[tuple[Any, ...]]]:
        grouped = defaultdict(list)
        for row in self._store.stream(self.query_by_node(table, columns)):
            grouped[row[0]].append(row[1:])
        return grouped

    def schemas(self) -> dict[str, Schema]:
        return {
            node_id: {name: data_type for _, name, data_type in sorted(columns)}
            for node_id, columns in self.by_node(*_SCHEMAS).items()
        }

    def schema_queries(self) -> list[exp.Select]:
        """What `schemas` asks."""
        return [self.query_by_node(*_SCHEMAS)]

    def lineage_queries(self) -> list[exp.Select]:
        """What `StoredLineage` asks."""
        return [
            self.query("trace_versions"),
            self.query_by_node(*_COLUMN_TRACES),
            self.query_by_node(*_COLUMN_EDGES),
        ]


class StoredLineage(LazyMapping[str, Lineage]):
    """Lineage by node id. Most questions touch few nodes, so each is put together on first use."""

    def __init__(self, versions: Versions, *, with_steps: bool = False) -> None:
        self._traces = {row["node_id"]: row for row in versions.rows("trace_versions")}
        self._columns = versions.by_node(*_COLUMN_TRACES)
        self._edges = versions.by_node(*_COLUMN_EDGES)
        with_steps = with_steps and any(has_steps(trace["details"]) for trace in self._traces.values())
        self._steps = versions.by_node("step_versions", STEP_FIELDS) if with_steps else {}
        super().__init__(self._traces, self._assemble)

    def writes(self) -> list[Lineage]:
        return [write for trace in self._traces.values() for write in writes_from_row(trace)]

    def transformation_id(self, node_id: str) -> str | None:
        """The code that a node's lineage was traced from."""
        return self._traces[node_id]["transformation_id"] if node_id in self._traces else None

    def _assemble(self, node_id: str) -> Lineage:
        rows = (table.get(node_id, ()) for table in (self._columns, self._edges, self._steps))
        return lineage_from_rows(self._traces[node_id], *rows)


def _edges(rows: Iterable[tuple[str, str | None, str, Origin]], nodes: dict[str, Node]) -> list[Edge]:
    """Parents that the store knows by name only are added to `nodes`."""
    # Where a source describes a relation that the project builds, the builder comes last and wins.
    at = {node.fqn: node.id for node in sorted(nodes.values(), key=lambda one: one.kind in BUILT_KINDS)}
    edges = []
    for child, parent_id, fqn, origin in sorted(rows, key=lambda row: (not row[1], row)):
        parent_id = parent_id or at.get(fqn) or fqn
        if parent_id not in nodes:
            nodes[parent_id] = _undescribed(parent_id, fqn)
            at.setdefault(fqn, parent_id)
        elif nodes[parent_id].fqn != fqn and nodes[parent_id].kind != "external":
            nodes[parent_id] = replace(nodes[parent_id], deferred=relation_named(fqn))
        edges.append(Edge(parent_id, child, origin))
    return edges


def _undescribed(node_id: str, fqn: str | None) -> Node:
    """A dataset outside dbt, or a node that only the macros have recorded."""
    relation = relation_named(fqn) if fqn else None
    if node_id == fqn:
        return Node(node_id, "external", node_id, relation=relation)
    kind, package, name = node_id.split(".", 2)
    shown = name if kind == "source" else name.replace(".", "_", 1)
    return Node(node_id, cast(Kind, kind), shown, package, relation)


def _why_empty(store: Store, as_of: datetime | None) -> str:
    firsts = store.select(
        "select environment, min(valid_from) as first_at from graph_versions group by environment "
        "order by environment"
    )
    first_at = {row["environment"]: row["first_at"] for row in firsts}
    if as_of and store.environment in first_at:
        return (
            f"Nothing was recorded by {utc(as_of)}. The graph begins at {utc(first_at[store.environment])}."
        )
    others = f", or pass the --target of one of these: {first_of(list(first_at))}" if first_at else ""
    return f"Nothing is recorded for {store.environment} yet. Run dbt first (`dbt run`){others}."
