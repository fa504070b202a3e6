"""What Python adds at the end of a plain dbt command, and how the stored graph changes over runs."""

from types import SimpleNamespace

import pytest

from dbt_provenance.store.graph_reader import load_graph
from dbt_provenance.store.run_reader import read_runs
from integration_tests.harness.session import session_of
from integration_tests.log.shop import FILES, HOSTILE, column_edges, open_shop, row_counts, table_edges

ORDERS = {
    ("id", "stg_orders", "id", "IDENTITY"),
    ("country", "countries", "name", "IDENTITY"),
    ("cents", "stg_orders", "amount", "TRANSFORMATION"),
    (None, "stg_orders", "amount", "FILTER"),
    (None, "stg_orders", "country", "JOIN"),
    (None, "countries", "code", "JOIN"),
}


def graph_rows(project):
    return {table: rows for table, rows in row_counts(project).items() if table.endswith("_versions")}


@pytest.fixture(scope="module")
def shop(make_project, warehouse_name):
    """The tests below run in order, and each leaves the project as the next expects it."""
    project = open_shop(make_project(warehouse_name))
    return SimpleNamespace(project=project, output=project.dbt("build").output)


def test_one_line_sums_up_the_run(shop):
    [line] = [line for line in shop.output.splitlines() if "provenance:" in line]
    assert "logged 5 builds and 2 checks in lineage; traced 16 columns, 0 unresolved; " in line


def test_column_lineage_and_real_schemas_are_stored(shop):
    assert column_edges(shop.project, "orders") == ORDERS
    columns = shop.project.warehouse.rows(
        "select model, column_name, lower(data_type) from lineage.expected_columns "
        "where model in ('ledger', 'raw.orders') and ordinal <= 1 order by model"
    )
    assert columns == [("ledger", "id", "integer"), ("raw.orders", "id", "integer")]


def test_the_graph_reads_back_with_descriptions_as_text(shop):
    with session_of(shop.project) as session:
        graph = load_graph(session.store)
    assert graph.nodes["model.shop.orders"].description == HOSTILE
    assert list(graph.schemas["model.shop.orders"]) == ["id", "country", "cents", "run", "started"]
    assert {graph.nodes[child].kind for child in graph.children("model.shop.orders")} == {
        "model",
        "test",
        "exposure",
    }
    assert graph.children("model.shop.paid") == {"model.shop.orders": "parsed"}


def test_an_unchanged_project_writes_no_graph_rows(shop):
    before = graph_rows(shop.project)
    assert before["node_versions"] > 0
    shop.project.dbt("build")
    shop.project.dbt("test")
    assert graph_rows(shop.project) == before


def test_an_empty_run_is_marked_and_leaves_lineage_alone(shop):
    before = graph_rows(shop.project)
    shop.project.dbt("run", "--empty", "--select", "stg_orders")
    logged = f"select build_mode from lineage.provenance_log where run_id = '{shop.project.last_run_id}'"
    assert shop.project.warehouse.value(logged) == "empty"
    assert graph_rows(shop.project) == before


def test_a_failed_model_keeps_its_lineage_and_a_deleted_one_stays_in_history(shop):
    project = shop.project
    project.write(
        {
            "models/orders.sql": "select no_such_column from {{ ref('countries') }}",
            "models/ledger.sql": None,
        }
    )
    project.dbt("run", "--select", "orders", code=1)
    assert column_edges(project, "orders") == ORDERS
    assert ("analytics.stg_orders", "analytics.orders") in table_edges(project)
    assert column_edges(project, "ledger") == set()
    with session_of(project) as session:
        first = read_runs(session.store)[0]
        assert "model.shop.ledger" not in load_graph(session.store).nodes
        assert "model.shop.ledger" in load_graph(session.store, first.ended_at).lineage


def test_retry_records_the_new_lineage(shop):
    project = shop.project
    project.write(
        {"models/orders.sql": FILES["models/orders.sql"].replace("countries.name", "countries.code")}
    )
    project.dbt("retry")
    assert ("country", "countries", "code", "IDENTITY") in column_edges(project, "orders")
    assert len(column_edges(project, "orders")) == len(ORDERS)
    run = project.warehouse.rows(
        f"select command, is_recorded from lineage.runs where run_id = '{project.last_run_id}'"
    )
    assert run == [("retry", True)]
