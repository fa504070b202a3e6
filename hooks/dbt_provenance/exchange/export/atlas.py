"""The body of one `POST /api/atlas/v2/entity/bulk`, in the types that every Apache Atlas ships with."""

import json
from collections import defaultdict
from typing import Any

from dbt_provenance.exchange.export.inventory import Inventory, NodeRow, column_id
from dbt_provenance.exchange.openlineage.facets import present
from dbt_provenance.graph.project import Relation

Reference = dict[str, str]


def as_bulk_entities(inventory: Inventory) -> str:
    entities = _Entities(inventory)
    entities.add_datasets()
    entities.add_processes()
    return json.dumps({"entities": list(entities.by_name.values())}) + "\n"


class _Entities:
    """Atlas matches an entity by type and `qualifiedName`, so posting a later export updates this one."""

    def __init__(self, inventory: Inventory) -> None:
        self.by_name: dict[tuple[str, str], dict[str, Any]] = {}
        self._inventory = inventory
        self._nodes: dict[str, Reference] = {}
        self._columns: dict[tuple[str, str], Reference] = {}

    def add_datasets(self) -> None:
        nodes = self._inventory.graph.nodes
        # Of a model and a source that name one table, the model comes first and describes it.
        for row in sorted(self._inventory.nodes, key=lambda one: one.kind == "source"):
            if row.kind != "test":
                self._nodes[row.node] = self._dataset(row, nodes[row.node].relation)
        for column in self._inventory.columns:
            owner = self._nodes[column.node]
            self._columns[column.node, column.name] = self._add(
                "rdbms_column",
                f"{nodes[column.node].fqn or column.node}.{column.name}",
                {"table": owner} if owner["typeName"] == "rdbms_table" else {},
                name=column.name,
                data_type=column.data_type or "unknown",
                description=column.description,
            )

    def add_processes(self) -> None:
        """One for each dataset and each column. A column is a `DataSet` too, so Atlas draws both alike."""
        tables = defaultdict(list)
        for edge in self._inventory.edges:
            if edge.parent in self._nodes and edge.child in self._nodes:
                tables[edge.child].append(self._nodes[edge.parent])
        columns = defaultdict(list)
        for parent, parent_column, child, column, *_ in self._inventory.column_edges:
            if column is not None:
                columns[child, column].append(self._columns[parent, parent_column])
        for row in self._inventory.nodes:
            if inputs := tables.get(row.node):
                self._process(row.node, row.name, inputs, self._nodes[row.node], None)
        for one in self._inventory.columns:
            if inputs := columns.get((one.node, one.name)):
                name = f"{self._inventory.graph.nodes[one.node].name}.{one.name}"
                output = self._columns[one.node, one.name]
                self._process(column_id(one.node, one.name), name, inputs, output, one.expression)

    def _dataset(self, row: NodeRow, relation: Relation | None) -> Reference:
        described = {"description": row.description, "owner": ", ".join(row.owners) or None}
        if relation is None:
            return self._add("DataSet", row.node, {}, name=row.name, **described)
        in_schema = {"db": self._schema(relation)}
        return self._add(
            "rdbms_table", relation.fqn, in_schema, name=relation.name, type=row.materialization, **described
        )

    def _schema(self, relation: Relation) -> Reference:
        adapter, namespace = self._inventory.adapter, self._inventory.namespace
        server = self._add(
            "rdbms_instance", adapter, {}, name=namespace, rdbms_type=adapter, platform=adapter
        )
        name = ".".join(filter(None, relation[:2]))
        return self._add("rdbms_db", name, {"instance": server}, name=name, prodOrOther="unknown")

    def _process(
        self, key: str, name: str, inputs: list[Reference], output: Reference, description: str | None
    ) -> None:
        if others := {one["guid"]: one for one in inputs if one != output}:
            ends = {"inputs": list(others.values()), "outputs": [output]}
            self._add(
                "Process", f"{self._inventory.environment}:{key}", ends, name=name, description=description
            )

    def _add(self, kind: str, key: str, related: dict[str, Any], /, **attributes: Any) -> Reference:
        qualified = f"{key}@{self._inventory.namespace}"
        entity = self.by_name.setdefault(
            (kind, qualified),
            {
                "typeName": kind,
                # A negative guid is a placeholder, by which the entities of one request refer to each other.
                "guid": str(-1 - len(self.by_name)),
                "attributes": {"qualifiedName": qualified, **present(**attributes)},
                "relationshipAttributes": related,
            },
        )
        return {"typeName": kind, "guid": entity["guid"]}
