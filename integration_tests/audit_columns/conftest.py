import pytest

AUDIT_COLUMNS = [
    "_run_id",
    "_transformation_id",
    "_execution_ts",
    "_source_system",
    "_row_hash",
    "_created_at",
    "_created_by_job",
]
SOURCES = """
    sources:
      - {name: crm, schema: raw, tables: [{name: customers}]}
      - {name: till, schema: raw, tables: [{name: orders}, {name: events}]}
"""
RAW_DATA = """
    create schema raw;
    create table raw.customers (customer_id int primary key, name text);
    insert into raw.customers values (1, 'Ann'), (2, 'Bo');
    create table raw.orders (id int, customer_id int, amount int, day int, file text, loaded timestamptz);
    insert into raw.orders values
        (1, 1, 10, 1, 'a.csv', '2024-03-01 12:00:00+02'), (2, 2, 20, 1, 'a.csv', '2024-03-01 12:00:00+02');
    create table raw.events (id int, _created_at text);
    insert into raw.events values (1, 'mine')
"""
SECOND_DAY = """
    update raw.orders set amount = 25, day = 2 where id = 2;
    insert into raw.orders values (3, 1, 30, 2, 'b.csv', '2024-03-02 12:00:00+02')
"""


@pytest.fixture(
    scope="module",
    params=[
        pytest.param(("duckdb", True), id="duckdb-macros"),
        pytest.param(("postgres", False), id="postgres-python", marks=pytest.mark.slow),
        pytest.param(("duckdb", False), id="duckdb-python", marks=pytest.mark.slow),
        pytest.param(("postgres", True), id="postgres-macros", marks=pytest.mark.slow),
    ],
)
def make_shop(request, make_project):
    """Makes a project with sources, on each warehouse, with and without the Python package."""

    def make(files):
        project = make_project(*request.param)
        project.write({"models/sources.yml": SOURCES, **files})
        return project

    return make


def columns_of(warehouse, table):
    return list(
        warehouse.query(f"select t.* from (select 1) as one left join analytics.{table} as t on false")[0]
    )


def by_id(warehouse, table):
    return {row["id"]: row for row in warehouse.query(f"select * from analytics.{table}")}


def warnings_in(result, name):
    return [line for line in result.output.splitlines() if f"[WARNING] provenance: {name}" in line]
