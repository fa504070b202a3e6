from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from dbt_provenance.warehouses.default import Engine, HeldName, Relations
from dbt_provenance.warehouses.templates import verbatim

if TYPE_CHECKING:
    from sqlglot import exp

_COLUMNS = """
    select
      table_catalog as database_name, table_schema as schema_name, table_name, column_name,
      data_type, ordinal_position as ordinal
    from :listing as listed where table_schema in (:schemas) and table_name in (:tables)
      and ordinal_position is not null
"""


class BigQuery(Engine):
    catalog = _COLUMNS
    create_scratch = (
        "create table {table} "
        "options (expiration_timestamp = timestamp_add(current_timestamp(), interval 1 day)) as {query}"
    )
    # Numbering would bring every row to one worker.
    row_id = "farm_fingerprint(generate_uuid())"
    name_quote = "`"
    conflict = "Could not serialize access|Too many DML statements|Exceeded rate limits"

    def columns_queries(self, relations: Relations, held_name: HeldName) -> list[exp.Query]:
        """A dataset has its own information schema, in which pseudocolumns have no position."""
        return [
            self._catalog_query(
                [relation for relation in relations if relation[:2] == (project, dataset)],
                listing=verbatim(self.quote(".".join([project, dataset, "INFORMATION_SCHEMA.COLUMNS"]))),
            )
            for project, dataset in sorted({(project or "", dataset) for project, dataset, _ in relations})
            # A query log names other sessions' temporary tables so.
            if dataset.upper() != "_SESSION"
        ]

    def namespace(self, target: Mapping[str, Any]) -> str:
        return "bigquery"

    def all_rows(self, relation: str, config: Mapping[str, Any]) -> str:
        partitions = config.get("partition_by")
        if not (config.get("require_partition_filter") and isinstance(partitions, Mapping)):
            return relation
        field = "_partitiontime" if partitions.get("time_ingestion_partitioning") else partitions["field"]
        template = "(select * from :relation where :field is null or :field is not null)"
        return self.sql(template, relation=verbatim(relation), field=verbatim(field))

    def partition_key(self, value: exp.Expr) -> exp.Expr:
        """No window can be partitioned by a float."""
        return self.tree("to_json_string(:value)", value=value)


ENGINE = BigQuery
