"""What OpenLineage calls our datasets. The names are dbt-ol's, so a consumer's history carries over.

A table's name is its fqn, and its namespace says which server or file holds it. A file that SQL reads goes
by its path, in the namespace of its bucket or in `file`.
"""

import os
import re
from collections.abc import Mapping
from typing import Any

WAREHOUSE = "warehouse"
"""The namespace that always means the warehouse of the current target."""
SCHEMES = {"postgresql": "postgres", "s3a": "s3", "s3n": "s3", "gcs": "gs", "sqlserver": "mssql"}
"""Other spellings of a scheme, with OpenLineage's."""
ADDRESS = re.compile(r"(?:jdbc:)?(?P<scheme>[\w+.-]+)://(?:[^/?]*@)?(?P<host>[^/?;]*)(?P<path>[^?;]*)")
_has_file_suffix = re.compile(
    r"(?i).+\.(csv|tsv|txt|json|jsonl|ndjson|avro|parquet|xlsx?|xml|gz|zst|zip)"
).fullmatch
# A table may be named `json` or `/BIC/SALES`. In `orders.csv.gz`, `csv` is no schema.
_is_in_a_schema = re.compile(r"(?i)[^./\\]+\.(?!\w+\.(gz|zst)$)[^./\\\d][^./\\]*\.[^.]+").fullmatch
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


def dataset_address(fqn: str, warehouse: str) -> dict[str, str]:
    """The namespace and name of a table or file, as the tracer spells it. `warehouse` is a namespace.

    >>> dataset_address("s3a://lake/raw/orders.csv", "duckdb://shop.duckdb")
    {'namespace': 's3://lake', 'name': 'raw/orders.csv'}
    """
    namespace, name = address_of(fqn)
    scheme, is_url, host = namespace.partition("://")
    if is_url:
        scheme = SCHEMES.get(scheme.lower(), scheme.lower())
        return {"namespace": f"{scheme}://{host}" if host else scheme, "name": name}
    # Only DuckDB reads a file by a bare name. Elsewhere `raw.json` is a table, and `@stage/a.csv` is staged.
    is_path = "/" in fqn or warehouse.startswith("duckdb:")
    is_file = namespace == "file" and is_path and not fqn.startswith("@") and not _is_in_a_schema(fqn)
    return {"namespace": "file" if is_file else warehouse, "name": fqn}


def address_of(written: str | os.PathLike[str]) -> tuple[str, str]:
    """The namespace and name for a URL, a path, or a table of the warehouse. A URL loses any credentials."""
    text = os.fspath(written)
    if address := ADDRESS.match(text):
        name = address["path"] if address["scheme"] == "file" else address["path"].lstrip("/")
        return without_password(text[: address.start("path")]), name or "/"
    is_file = "/" in text or _has_file_suffix(text) or not isinstance(written, str)
    return "file" if is_file else WAREHOUSE, text


def without_password(namespace: str) -> str:
    """In Azure's URLs, what stands before the @ is the container."""
    return (
        namespace if re.match(r"(abfs|wasb)s?://[\w-]+@", namespace) else re.sub(r"//[^/]*@", "//", namespace)
    )


def _snowflake_account(account: str) -> str:
    """`organization-account`, or a locator with its region and cloud spelled out."""
    parts = account.split(".")
    if "-" in parts[0]:
        return parts[0]
    defaults = ["us-west-1", "aws"]
    return ".".join(parts + defaults[len(parts) - 1 :])
