from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from dbt_provenance.warehouses.default import HeldName, Relations
from dbt_provenance.warehouses.spark import Spark

if TYPE_CHECKING:
    from sqlglot import exp

_COLUMNS = """
    select
      table_catalog as database_name, table_schema as schema_name, table_name, column_name,
      full_data_type as data_type, ordinal_position as ordinal
    from :listing where table_schema in (:schemas) and table_name in (:tables)
"""


class Databricks(Spark):
    catalog = _COLUMNS
    # Without the mapping, Delta refuses a column with a space or a comma in its name.
    create_scratch = (
        "create table {table} using delta tblproperties ('delta.columnMapping.mode' = 'name') as {query}"
    )

    def namespace(self, target: Mapping[str, Any]) -> str:
        host = str(target.get("host")).lower().removeprefix("https://").rstrip("/")
        return f"unitycatalog://{host}"

    def dbt_ol_namespace(self, target: Mapping[str, Any]) -> str:
        return f"databricks://{target.get('host')}"

    def columns_queries(self, relations: Relations, held_name: HeldName) -> list[exp.Query] | None:
        """Only Unity Catalog has an information schema."""
        if any(database in (None, "hive_metastore") for database, _, _ in relations):
            return None
        return super().columns_queries(relations, held_name)


ENGINE = Databricks
