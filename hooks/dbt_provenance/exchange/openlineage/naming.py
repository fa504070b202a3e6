"""What OpenLineage calls our datasets. The names are dbt-ol's, so a consumer's history carries over.

A dataset's name is its fqn. Its namespace says which server or file holds it.
"""

from collections.abc import Mapping
from typing import Any

_NAMESPACES = {
    "athena": "awsathena://athena.{region_name}.amazonaws.com",
    "bigquery": "bigquery",
    "clickhouse": "clickhouse://{host}:{port}",
    "databricks": "databricks://{host}",
    "dremio": "dremio://{software_host}:{port}",
    "postgres": "postgres://{host}:{port}",
    "redshift": "redshift://{host}:{port}",
    "sqlserver": "mssql://{host}:{port}",
    "trino": "trino://{host}:{port}",
}
CONNECTION_KEYS = ("host", "port", "path", "account", "method", "region_name", "software_host")
"""All that naming reads of a dbt profile."""


def dataset_namespace(adapter: str, connection: Mapping[str, Any]) -> str:
    """The namespace of the datasets in one warehouse.

    >>> dataset_namespace("postgres", {"host": "db", "port": 5432})
    'postgres://db:5432'
    """
    known = {key: connection[key] for key in CONNECTION_KEYS if connection.get(key) is not None}
    if adapter == "duckdb":
        # A MotherDuck path carries its token after the question mark.
        return f"duckdb://{str(known.get('path', ':memory:')).partition('?')[0]}"
    if adapter == "snowflake" and "account" in known:
        return f"snowflake://{_snowflake_account(str(known['account']))}"
    if adapter == "spark" and known.get("method") == "session":
        known.pop("port", None)
    try:
        return _NAMESPACES[adapter].format_map(known)
    except KeyError:
        address = ":".join(str(known[key]) for key in ("host", "port") if key in known)
        return f"{adapter}://{address}" if address else adapter


def _snowflake_account(account: str) -> str:
    """`organization-account`, or a locator with its region and cloud spelled out."""
    parts = account.split(".")
    if "-" in parts[0]:
        return parts[0]
    defaults = ["us-west-1", "aws"]
    return ".".join(parts + defaults[len(parts) - 1 :])
