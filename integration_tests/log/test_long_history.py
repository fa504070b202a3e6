"""A run reads the end of the record, however long that is. Postgres counts the rows that it reads."""

from integration_tests.harness.project import REPOSITORY
from integration_tests.harness.waiting import wait_for

COPIES = 5000
TABLES = ("provenance_log", "pipeline_audit", "source_reads")
FILES = {
    "models/sources.yml": "sources: [{name: raw, tables: [{name: orders}]}]",
    "models/staged.sql": "{{ config(materialized='table') }} select id from {{ source('raw', 'orders') }}",
    "models/orders.sql": """
        {{ config(materialized='table', meta={'lineage_policy': {'threshold': 'row_count_change > 0.5'}}) }}
        select id from {{ ref('staged') }} union all select id from {{ source('raw', 'orders') }}
    """,
}


def rows_read(warehouse):
    """A connection reports what it read when it ends."""
    others = "select 1 from pg_stat_activity where datname = current_database() and application_name = 'dbt'"
    wait_for(lambda: not warehouse.rows(others))
    read = "select relname, seq_tup_read + idx_tup_fetch from pg_stat_user_tables where relname in %s"
    return dict(warehouse.rows(read, TABLES))


def test_a_run_reads_few_of_the_rows_that_earlier_runs_left(postgres_project):
    project, warehouse = postgres_project, postgres_project.warehouse
    warehouse.query("create schema raw; create table raw.orders as select generate_series(1, 10) as id")
    project.write(FILES)
    project.dbt("run")
    first_run = project.last_run_id
    warehouse.query((REPOSITORY / "benchmarks/grow_history.sql").read_text().format(copies=COPIES))
    for table in TABLES:
        assert warehouse.value(f"select count(*) from lineage.{table}") > COPIES
    before = rows_read(warehouse)

    project.dbt("run", "--select", "orders")

    read = {table: total - before[table] for table, total in rows_read(warehouse).items()}
    assert all(0 < rows < 100 for rows in read.values()), read
    inputs = "select input_run_id from lineage.build_inputs where run_id = %s and input_dataset = %s"
    assert warehouse.value(inputs, project.last_run_id, project.fqn("staged")) == first_run
