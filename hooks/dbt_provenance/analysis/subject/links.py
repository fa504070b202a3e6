"""Which columns hold the same values: by lineage, by a model's SQL, or by a `relationships` test."""

from functools import cache
from typing import NamedTuple

from dbt_provenance.analysis.rows.built_sql import BuiltSql, UnstoredValues
from dbt_provenance.graph.graph import Graph, Place, spelling
from dbt_provenance.graph.placeholders import filled
from dbt_provenance.graph.steps import steps_up
from dbt_provenance.iterables import reachable
from dbt_provenance.store.held_builds import read_held_builds
from dbt_provenance.store.store import Store
from dbt_provenance.tracing import structure
from dbt_provenance.tracing.project import audit
from dbt_provenance.tracing.project.compiled import is_read_from_file, with_names_replaced
from dbt_provenance.tracing.trace import describe_sql

Origins = frozenset[Place | None]
"""The columns whose value an expression has. None stands for any value that is computed."""

_COMPUTED: Origins = frozenset([None])


class JoinLink(NamedTuple):
    near: Origins
    far: Origins
    is_alone: bool
    """False if the join has other equalities, as a composite or polymorphic key does."""


class Links:
    """A model's SQL is fetched and traced only if its lineage does not answer the question."""

    def __init__(self, store: Store, graph: Graph, unstored: UnstoredValues) -> None:
        self.unreadable: dict[str, str] = {}
        """What each model that could not be read has instead of usable SQL."""
        self._store = store
        self._graph = graph
        self._unstored = unstored
        self.sql = cache(self._read_sql)
        self._structure = cache(self._trace_structure)

    def is_root(self, node_id: str) -> bool:
        return not self._graph.parents(node_id)

    def is_generated(self, place: Place) -> bool:
        """A surrogate key such as `row_number()`, which takes no input's value."""
        traced = self._graph.traced(place)
        return (
            traced is not None
            and traced.status == "resolved"
            and all(one.type != "DIRECT" for one in traced.inputs)
        )

    def origins(self, place: Place) -> Origins:
        steps = [
            one
            for one in steps_up(self._graph, place)
            if one.type == "DIRECT" and one.parent.node != place.node
        ]
        if all(step.subtype == "IDENTITY" for step in steps):
            return frozenset(step.parent for step in steps)
        traced = self._traced_origins(place)
        return self._places(place.node, traced) if traced else _COMPUTED

    def roots(self, place: Place) -> list[Place]:
        """The columns of sources and seeds whose values a column has."""
        found = reachable([place], lambda here: filter(None, self.origins(here)))
        return [one for one in found if self.is_root(one.node)]

    def normalizations(self, place: Place) -> frozenset[str]:
        """What a model does to the spelling of text that it copies into a column."""
        column = self._graph.traced(place)
        is_copy = column is None or all(one.subtype == "IDENTITY" for one in column.inputs)
        traced = None if is_copy else self._traced_origins(place)
        return traced.normalizations if traced else frozenset()

    def equalities(self, reader: str) -> list[JoinLink]:
        """Each comparison of two columns in a join, a filter or a test, in both directions."""
        node = self._graph.nodes[reader]
        found = self._declared_equalities(reader) if node.details.get("test") == "relationships" else []
        if node.kind in ("model", "snapshot") and (described := self._structure(reader)):
            found = [
                JoinLink(self._places(reader, one.left), self._places(reader, one.right), one.is_alone)
                for one in described.equalities
            ]
        return [*found, *(JoinLink(one.far, one.near, one.is_alone) for one in found)]

    def joins_to_itself(self, parent: str, reader: str) -> bool:
        """Whether a reader compares two different columns of one parent."""
        return any(
            near and far and near != far and near.node == far.node == parent
            for equality in self.equalities(reader)
            for near in equality.near
            for far in equality.far
        )

    def _read_sql(self, node_id: str) -> BuiltSql | None:
        held = read_held_builds(self._store, [node_id]).get(node_id)
        built = self._unstored.sql_of(self._graph.nodes[node_id], held)
        return built and built._replace(text=audit.runnable(built.text))

    def _declared_equalities(self, test_id: str) -> list[JoinLink]:
        details, graph = self._graph.nodes[test_id].details, self._graph
        child = details.get("attached_node", "")
        parent = next((one for one in graph.parents(test_id) if one != child), child)
        if child not in graph.parents(test_id):
            return []
        named = ((child, details.get("column")), (parent, details.get("arguments", {}).get("field")))
        one, other = (
            frozenset([Place(node, spelling(str(name), graph.columns(node)) or name)]) for node, name in named
        )
        return [JoinLink(one, other, is_alone=True)]

    def _traced_origins(self, place: Place) -> structure.BaseColumns | None:
        described = self._structure(place.node)
        name = spelling(place.column or "", described.origins) if described else None
        return described.origins[name] if described and name else None

    def _places(self, reader: str, origins: structure.BaseColumns) -> Origins:
        """What an incremental model copies from its own rows came from its inputs before."""
        nodes = ((self._graph.node_of(table, reader), column) for table, column in origins.columns)
        places = frozenset(Place(node, column) if node else None for node, column in nodes if node != reader)
        return places | _COMPUTED if origins.is_computed else places

    def _trace_structure(self, node_id: str) -> structure.Structure | None:
        graph, built = self._graph, self.sql(node_id)
        parents = [graph.nodes[one] for one in graph.parents(node_id)]
        read = [*parents, graph.nodes[node_id]]
        tables = {node.fqn: dict.fromkeys(graph.columns(node.id), "") for node in read if node.fqn}
        unlisted = [node.fqn for node in parents if node.fqn and not graph.schemas.get(node.id)]
        # The graph knows a source that is a file by its relation, and not by its path.
        files = {
            filled(node.quoted, self._unstored.variables)[0]: self._store.warehouse.render(node.relation)
            for node in parents
            if node.quoted and node.relation and is_read_from_file(node)
        }
        described = built and describe_sql(
            with_names_replaced(built.text, files), self._store.engine.name, tables, open_tables=unlisted
        )
        if not described:
            self.unreadable[node_id] = "SQL that cannot be read" if built else "no SQL"
        return described
