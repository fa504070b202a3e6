from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dbt_provenance.warehouses.default import Engine

_COLUMNS = """
    select
      table_catalog as database_name, table_schema as schema_name, table_name, column_name,
      case
        when data_type = 'NUMBER'
          then 'NUMBER(' || cast(numeric_precision as text) || ',' || cast(numeric_scale as text) || ')'
        else data_type
      end as data_type, ordinal_position as ordinal
    from :listing where table_schema in (:schemas) and table_name in (:tables)
"""


class Snowflake(Engine):
    catalog = _COLUMNS
    create_scratch = "create temporary table {table} as {query}"
    scratch_name = "{schema}.{name}"
    row_id = "row_number() over (order by null)"
    star_excludes = True
    use_names_a_database = True
    has_cursors = True

    def namespace(self, target: Mapping[str, Any]) -> str:
        return _namespace(_plain(str(target.get("account"))))

    def dbt_ol_namespace(self, target: Mapping[str, Any]) -> str:
        return _namespace(str(target.get("account")))

    def same_namespace(self, namespace: str, project_dir: Path) -> str | None:
        scheme, _, account = namespace.partition("://")
        return _namespace(_plain(account.rstrip("/"))) if scheme.lower() == "snowflake" else None


def _plain(account: str) -> str:
    """An account is part of a host's name, in which case does not matter and an underscore is a hyphen."""
    host = account.lower().replace("_", "-")
    return host.removesuffix(".snowflakecomputing.com").removesuffix(".privatelink")


def _namespace(account: str) -> str:
    """`organization-account`, or a locator with the region and cloud that OpenLineage takes by default."""
    parts = account.split(".")
    parts = parts[:1] if "-" in parts[0] else parts + ["us-west-1", "aws"][len(parts) - 1 :]
    return f"snowflake://{'.'.join(parts)}"


ENGINE = Snowflake
