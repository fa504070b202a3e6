"""From the name that a BI tool gives a table, which is often partial, to the dataset that it means."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property
from typing import NamedTuple

from dbt_provenance.exchange.bi.content import Table
from dbt_provenance.exchange.ingest.namespaces import Home
from dbt_provenance.graph.graph import Graph
from dbt_provenance.graph.project import Relation, Schema, relation_named
from dbt_provenance.warehouses import engine_for
from dbt_provenance.warehouses.other_systems import dialect_of_connection, may_be_one_database
from dbt_provenance.words import listed

LiveColumns = Callable[[Iterable[str]], Mapping[str, Schema]]


class Candidate(NamedTuple):
    """A table of the warehouse. One that is not in the graph has no `node`."""

    node: str | None
    fqn: str
    columns: Schema


class Match(NamedTuple):
    candidate: Candidate
    doubt: str | None


class TableMatcher:
    """`other_names` are node ids with the tables that other targets build for them, which dashboards read."""

    def __init__(
        self,
        graph: Graph,
        home: Home,
        live_columns: LiveColumns = lambda _: {},
        other_names: Iterable[tuple[str, str]] = (),
        default_schema: str | None = None,
    ) -> None:
        self._graph = graph
        self._home = home
        self._live_columns = live_columns
        self._default_schema = default_schema
        self._named: dict[str, list[tuple[Relation, str]]] = defaultdict(list)
        own = {node.fqn: node.relation for node in graph.nodes.values() if node.relation and node.fqn}
        names: list[tuple[str, Relation | None]] = [
            (str(graph.node_of(fqn)), relation) for fqn, relation in own.items()
        ]
        names += ((node_id, relation_named(fqn)) for node_id, fqn in other_names if fqn not in own)
        for node_id, relation in names:
            if relation and node_id in graph.nodes and graph.nodes[node_id].relation:
                self._named[relation.name.casefold()].append((relation, graph.builder_of(node_id) or node_id))

    def dialect(self, kind: str | None) -> str:
        """The SQL of a kind of connection."""
        return dialect_of_connection(kind) or dialect_of_connection(self._home.adapter) or self._home.adapter

    def is_ours(self, kind: str | None) -> bool:
        """Whether a kind of connection can lead to this warehouse, or was mapped to it."""
        theirs = dialect_of_connection(kind)
        is_alike = may_be_one_database(theirs, dialect_of_connection(self._home.adapter))
        return is_alike or self._home.dataset(str(theirs), "").namespace is None

    def candidates(self, table: Table) -> list[Candidate]:
        """Every table that agrees with all the parts of the name that are known."""
        if table.schema is None and self._default_schema:
            table = table._replace(schema=self._default_schema)
        fitting = [one for one in self._named.get(table.name.casefold(), ()) if _fits(table, one[0])]
        node_ids = sorted({node_id for _, node_id in fitting})
        found = [Candidate(one, str(self._graph.nodes[one].fqn), self._columns(one)) for one in node_ids]
        # A bare name may as well mean a table of the database's usual schema, of which dbt knows nothing.
        if found and table.schema is None and (rival := self._rivals.get(table.name.casefold())):
            found.append(rival)
        return found

    def matches(self, table: Table, named: Collection[str]) -> list[Match]:
        """Its columns tell one candidate from another. Where they do not, each is a doubtful match."""
        wanted = {column.casefold() for column in named}
        lacking = [
            (one, wanted - {column.casefold() for column in one.columns} if one.columns else set())
            for one in self.candidates(table)
        ]
        if table.schema is None:
            lacking = [(one, lacks) for one, lacks in lacking if 2 * len(lacks) <= len(wanted)]
        best = [one for one, lacks in lacking if not any(other < lacks for _, other in lacking)]
        names = [one.fqn for one in best]
        choices = f"any of {listed(names)}" if len(names) > 3 else " or ".join(names)
        doubt = f"{written(table)} could be {choices}" if len(names) > 1 else None
        return [Match(one, doubt) for one in best if one.node]

    def _columns(self, node_id: str) -> Schema:
        fqn = str(self._graph.nodes[node_id].fqn)
        return self._graph.schemas.get(node_id) or self._live_columns([fqn]).get(fqn, {})

    @cached_property
    def _rivals(self) -> dict[str, Candidate]:
        schema = engine_for(self._home.adapter).usual_schema
        tables = {
            Relation(self._home.database, schema, named[0][0].name).fqn: key
            for key, named in self._named.items()
            if schema and all(relation.schema.casefold() != schema.casefold() for relation, _ in named)
        }
        live = self._live_columns(tables)
        return {key: Candidate(None, fqn, live[fqn]) for fqn, key in tables.items() if live.get(fqn)}


def written(table: Table) -> str:
    return ".".join(filter(None, reversed(table)))


def _fits(table: Table, relation: Relation) -> bool:
    """Where names have two parts, some tools call the first a database."""
    schema = table.schema or (None if relation.database else table.database)
    pairs = ((schema, relation.schema), (table.database, relation.database))
    return all(not theirs or not ours or theirs.casefold() == ours.casefold() for theirs, ours in pairs)
