"""Asks the warehouse for relations' real columns: in one query where we know its catalog."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from importlib.resources import files
from typing import Any

from dbt_provenance.graph.project import Relation, Schema
from dbt_provenance.store.warehouse import Warehouse

CATALOG_ADAPTERS = frozenset({"duckdb", "postgres"})


def columns_from_catalog(warehouse: Warehouse, relations: Collection[Relation]) -> dict[str, Schema]:
    def spellings(names: Iterable[str]) -> str:
        return ", ".join(map(warehouse.literal, {form for name in names for form in (name, name.lower())}))

    sql = files(__package__).joinpath(f"sql/columns_{warehouse.adapter_type}.sql").read_text("utf-8")
    sql = sql.format(
        schemas=spellings(relation.schema for relation in relations),
        tables=spellings(relation.name for relation in relations),
    )
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for database, schema, table, column, data_type in warehouse.stream(sql):
        found[f"{database}.{schema}.{table}"][column] = data_type
    # A name that the project does not quote may be spelled in another case by the warehouse.
    folded = {fqn.lower(): schema for fqn, schema in found.items()}
    schemas = {one.fqn: found.get(one.fqn) or folded.get(one.fqn.lower()) for one in relations}
    return {fqn: schema for fqn, schema in schemas.items() if schema}


def columns_from_adapter(adapter: Any, relations: Iterable[Relation]) -> dict[str, Schema]:
    """What any adapter can do, at a query for each relation."""
    schemas: dict[str, Schema] = {}
    for relation in relations:
        if existing := adapter.get_relation(*relation):
            columns = adapter.get_columns_in_relation(existing)
            schemas[relation.fqn] = {column.name: column.data_type for column in columns}
    return schemas
