"""The log, from the dbt package with no Python beside it."""

from types import SimpleNamespace

import pytest

from dbt_provenance.store.graph_reader import load_graph
from integration_tests.harness.session import session_of
from integration_tests.log.shop import log_of, open_shop, table_edges


@pytest.fixture(scope="module")
def shop(make_project, warehouse_name):
    """A full build, a second one in which a model fails, and a freshness check."""
    project = open_shop(make_project(warehouse_name, macros_only=True))
    output = project.dbt("build", env={"DBT_PROVENANCE_ACTOR": "ana", "GITHUB_SHA": "c0ffee"}).output
    first = project.last_run_id
    project.write(
        {
            "models/broken.sql": """
                {{ config(materialized='table') }}
                select cast(country as integer) as number from {{ ref('orders') }}
            """,
            "models/after_broken.sql": "select * from {{ ref('broken') }}",
        }
    )
    project.dbt("run", "--select", "ledger", "broken+", code=1)
    second = project.last_run_id
    project.dbt("source", "freshness", code=1)
    return SimpleNamespace(
        project=project, query=project.warehouse.query, output=output, first=first, second=second
    )


def test_python_takes_no_part(shop):
    assert "provenance:" not in shop.output
    assert shop.query("select * from lineage.column_lineage") == []


def test_each_build_has_a_row(shop):
    log = log_of(shop.project, shop.first)
    assert {name: (row["materialization"], row["row_count"]) for name, row in log.items()} == {
        "countries": ("seed", 2),
        "stg_orders": ("view", None),
        "orders": ("table", 3),
        "ledger": ("incremental", 3),
        "history": ("snapshot", 4),
    }
    orders = log["orders"]
    assert (orders["node_id"], orders["dataset_fqn"]) == ("model.shop.orders", shop.project.fqn("orders"))
    assert (orders["status"], orders["build_mode"], orders["error_message"]) == ("success", "full", None)
    assert orders["started_at"] < orders["execution_ts"]
    assert orders["duration_seconds"] > 0
    assert orders["rows_affected"] == 3
    assert log["stg_orders"]["rows_affected"] is None


def test_failed_and_skipped_builds_are_logged_without_the_value_at_fault(shop):
    log = log_of(shop.project, shop.second)
    assert {name: row["status"] for name, row in log.items()} == {
        "ledger": "success",
        "broken": "error",
        "after_broken": "skipped",
    }
    error = log["broken"]["error_message"]
    assert "[redacted]" in error
    assert "int" in error.lower()
    assert "Netherlands" not in error
    assert "France" not in error


def test_a_build_names_the_builds_that_it_read(shop):
    reads = shop.query("select * from lineage.build_inputs where node_id = 'model.shop.ledger'")
    assert {(row["run_id"], row["input_dataset"], row["input_run_id"]) for row in reads} == {
        (shop.first, shop.project.fqn("orders"), shop.first),
        (shop.second, shop.project.fqn("orders"), shop.first),
    }


def test_runs_say_who_ran_what(shop):
    first, second, freshness = shop.query("select * from lineage.runs order by started_at")
    assert (first["actor"], first["git_commit"], first["command"]) == ("ana", "c0ffee", "build")
    assert (first["target"], first["status"]) == (shop.project.warehouse.name, "success")
    assert first["dbt_version"] == shop.project.artifact("manifest.json")["metadata"]["dbt_version"]
    assert first["started_at"] < first["ended_at"] < second["started_at"]
    assert (second["command_line"], second["status"]) == ("dbt run --select ledger broken+", "error")
    assert freshness["command"] == "source freshness"


def test_tests_and_freshness_are_audited(shop):
    results = shop.query("select * from lineage.pipeline_audit")
    assert {
        (r["check_type"], r["dataset_fqn"], r["column_name"], r["status"], r["failures"]) for r in results
    } == {
        ("test", shop.project.fqn("orders"), "id", "pass", 0),
        ("test", shop.project.fqn("orders"), "country", "warn", 1),
        ("freshness", shop.project.fqn("orders", "raw"), None, "fail", None),
    }


def test_edges_pass_through_ephemeral_models(shop):
    assert table_edges(shop.project) == [
        ("analytics.broken", "analytics.after_broken"),
        ("analytics.countries", "analytics.orders"),
        ("analytics.orders", "analytics.broken"),
        ("analytics.orders", "analytics.ledger"),
        ("analytics.stg_orders", "analytics.history"),
        ("analytics.stg_orders", "analytics.orders"),
        ("raw.orders", "analytics.stg_orders"),
    ]


def test_the_sql_behind_an_id_can_be_looked_up(shop):
    [code] = shop.query(
        "select raw_code, compiled_sql, uses from lineage.transformations "
        f"where transformation_id = '{log_of(shop.project, shop.first)['orders']['transformation_id']}'"
    )
    assert "cents('paid.amount')" in code["raw_code"]
    assert "paid.amount * 100" in code["compiled_sql"]
    assert "macro.shop.cents" in code["uses"]


def test_commands_read_a_store_that_only_macros_wrote(shop):
    with session_of(shop.project) as session:
        graph = load_graph(session.store)
    assert graph.parents("model.shop.stg_orders") == {"source.shop.raw.orders": "parsed"}
    assert graph.nodes["source.shop.raw.orders"].name == "raw.orders"
