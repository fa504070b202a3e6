"""The namespace and the name that OpenLineage knows a dataset by."""

import pytest

from dbt_provenance.exchange.openlineage.naming import dataset_address, dataset_namespace


@pytest.mark.parametrize(
    ("adapter", "connection", "namespace"),
    [
        ("postgres", {"host": "db", "port": 5432, "password": "x"}, "postgres://db:5432"),
        ("duckdb", {"path": "data/shop.duckdb"}, "duckdb://data/shop.duckdb"),
        ("duckdb", {"path": "md:shop?motherduck_token=abc"}, "duckdb://md:shop"),
        ("snowflake", {"account": "xy123.eu-west-1"}, "snowflake://xy123.eu-west-1.aws"),
        ("snowflake", {"account": "acme-prod.privatelink"}, "snowflake://acme-prod"),
        ("spark", {"host": "localhost", "port": 443, "method": "session"}, "spark://localhost"),
        ("bigquery", {}, "bigquery"),
        ("exotic", {"host": "h"}, "exotic://h"),
    ],
)
def test_dataset_namespaces(adapter, connection, namespace):
    assert dataset_namespace(adapter, connection) == namespace


@pytest.mark.parametrize(
    ("fqn", "namespace", "name"),
    [
        ("s3://bucket/raw/a.csv", "s3://bucket", "raw/a.csv"),
        ("gcs://bucket/*.parquet", "gs://bucket", "*.parquet"),
        ("abfss://box@shop.dfs.core.windows.net/a", "abfss://box@shop.dfs.core.windows.net", "a"),
        ("file:///data/a.csv", "file", "/data/a.csv"),
        *((path, "file", path) for path in ("/data/a", "../a.csv", "a.csv", "a.csv.gz", "a.2024.csv")),
        *((table, "duckdb://x", table) for table in ("db.raw.a", "db.raw.json", "db.raw./BIC/A", "@s/a.csv")),
    ],
)
def test_a_file_is_named_by_where_it_is(fqn, namespace, name):
    assert dataset_address(fqn, "duckdb://x") == {"namespace": namespace, "name": name}


def test_a_two_part_name_is_a_table_outside_duckdb():
    assert dataset_address("raw.json", "spark://x") == {"namespace": "spark://x", "name": "raw.json"}
