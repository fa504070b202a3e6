"""Small graphs from a few lines of text, for tests that need no SQL."""

from dbt_provenance.graph.graph import Edge, Graph, Place
from dbt_provenance.graph.lineage import Input, Lineage, TracedColumn
from dbt_provenance.graph.project import ColumnDoc, Node, Relation

_HOW = {
    "": ("DIRECT", "IDENTITY"),
    "upper": ("DIRECT", "TRANSFORMATION"),
    "sum": ("DIRECT", "AGGREGATION"),
    "hash": ("DIRECT", "TRANSFORMATION", True),
    "count": ("DIRECT", "AGGREGATION", True),
    "case": ("INDIRECT", "CONDITIONAL"),
    "where": ("INDIRECT", "FILTER"),
    "join": ("INDIRECT", "JOIN"),
}


def place(name):
    """`orders.id` as a place. The builder gives each node its name as its id."""
    return Place(*name.split(".", 1))


class GraphBuilder:
    """`add("orders", {"total": "sum:raw.amount"}, rows="where:raw.status")`, then `build()`."""

    def __init__(self):
        self.nodes, self.edges, self.schemas, self.lineage = {}, [], {}, {}

    def source(self, name, *columns, docs=None, **fields):
        self.node(name, "source", docs=docs, **{"relation": Relation("db", "s", name), **fields})
        self.schemas[name] = dict.fromkeys(columns, "int")
        return self

    def add(self, name, columns, rows="", status="resolved", reads=(), parents=(), docs=None, **fields):
        traced = tuple(TracedColumn(one, "resolved", _inputs(how), how) for one, how in columns.items())
        named = tuple((f"db.s.{one.node}", one.column) for one in map(place, reads))
        inputs = [*(source for one in traced for source in one.inputs), *_inputs(rows), *named]
        tables = tuple(dict.fromkeys(source[0] for source in inputs))
        parents = tuple(dict.fromkeys([*parents, *(table.removeprefix("db.s.") for table in tables)]))
        fields = {"relation": Relation("db", "s", name), "path": f"models/{name}.sql", **fields}
        self.node(name, "model", parents=parents, docs=docs, **fields)
        self.edges += [Edge(parent, name) for parent in parents if not self._is_ephemeral(parent)]
        self.schemas[name] = dict.fromkeys(columns, "int")
        reason = None if status == "resolved" else "it could not be parsed"
        self.lineage[name] = Lineage(status, reason, traced, _inputs(rows), tables=tables, reads=named)
        return self

    def node(self, node_id, kind, docs=None, **fields):
        columns = {column: ColumnDoc(column, **doc) for column, doc in (docs or {}).items()}
        self.nodes[node_id] = Node(
            node_id, kind, **{"name": node_id, "package": "shop", **fields}, columns=columns
        )
        return self

    def build(self):
        return Graph(dict(self.nodes), tuple(self.edges), dict(self.schemas), dict(self.lineage))

    def _is_ephemeral(self, name):
        return name in self.nodes and self.nodes[name].is_ephemeral


def _inputs(text):
    inputs = []
    for word in text.split():
        how, _, name = word.rpartition(":")
        inputs.append(Input(f"db.s.{place(name).node}", place(name).column, *_HOW[how]))
    return tuple(inputs)
