import re
from collections.abc import Mapping
from typing import Any

from dbt_provenance.warehouses.default import Engine

# Unlike information_schema, it has late-binding views and external tables.
_COLUMNS = """
    select
      table_catalog as database_name, table_schema as schema_name, table_name, column_name, data_type,
      ordinal_position as ordinal
    from svv_columns where table_schema in (:schemas) and table_name in (:tables)
"""


class Redshift(Engine):
    catalog = _COLUMNS
    create_scratch = "create temporary table {table} as {query}"
    scratch_name = "{name}"
    usual_schema = "public"
    has_cursors = True
    has_column_grants = True
    ignores_trailing_blanks = True
    connecting_costs_a_query = True
    # Only the leader node has the catalog.
    catalog_joins_tables = False

    def namespace(self, target: Mapping[str, Any]) -> str:
        """The cluster or workgroup, and its region. Behind another address, only the profile tells them."""
        endpoint = r"([\w-]+)\.[\w-]+\.([\w-]+)\.redshift(?:-serverless)?\.amazonaws\.com(?:\.cn)?"
        found = re.fullmatch(endpoint, str(target.get("host")).lower())
        cluster, region = found.groups() if found else (None, None)
        cluster, region = target.get("cluster_id") or cluster, target.get("region") or region
        return super().namespace({**target, "host": f"{cluster}.{region}"} if cluster and region else target)

    def dbt_ol_namespace(self, target: Mapping[str, Any]) -> str:
        return super().namespace(target)


ENGINE = Redshift
