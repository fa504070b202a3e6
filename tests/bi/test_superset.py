"""Bundles, and what a real server is not easily made to do. integration_tests/ingest has the real one."""

import zipfile

import pytest
import yaml

from dbt_provenance.exchange.bi.superset import READER
from dbt_provenance.exchange.ingest.refusals import BadEntryError
from tests.bi.api import serving
from tests.bi.shop import ORDERS, reached, reads, shown_in

DATASET = {
    "table_name": "orders",
    "schema": "s",
    "uuid": "d1",
    "database_uuid": "b1",
    "columns": [*({"column_name": one} for one in ORDERS), {"column_name": "late", "expression": "day > 9"}],
    "metrics": [
        {"metric_name": "count", "expression": "count(*)"},
        {"metric_name": "note", "expression": "sum(amount)"},
    ],
}
DASHBOARD = {
    "dashboard_title": "Finance",
    "uuid": "f1",
    "position": {"v": "2", "CHART-a": {"type": "CHART", "meta": {"uuid": "c1"}}},
    "metadata": {
        "native_filter_configuration": [{"targets": [{"datasetUuid": "d1", "column": {"name": "id"}}]}]
    },
}


def bundle(tmp_path, params, uri="postgresql+psycopg2://ann:XXXXXXXXXX@db:5432/db", more=(), **dataset):
    files = {
        "databases/db.yaml": {"database_name": "Any label", "uuid": "b1", "sqlalchemy_uri": uri},
        "datasets/db/orders.yaml": {**DATASET, **dataset},
        "charts/C_7.yaml": {"slice_name": "C", "uuid": "c1", "dataset_uuid": "d1", "params": params},
        "dashboards/Finance_12.yaml": DASHBOARD,
    }
    path = tmp_path / "dashboard_export_1.zip"
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in [*((name, yaml.safe_dump(one)) for name, one in files.items()), *more]:
            archive.writestr(f"export/{name}", content)
    assert READER.owns(path)
    return list(READER.read(path))


def simple(column, aggregate="SUM"):
    return {"expressionType": "SIMPLE", "aggregate": aggregate, "column": {"column_name": column}}


def sql(expression):
    return {"expressionType": "SQL", "sqlExpression": expression, "column": {"column_name": "note"}}


@pytest.mark.parametrize(
    ("params", "expected"),
    [
        ({"metrics": ["count"], "groupby": ["status"], "x_axis_title": "day"}, "status"),
        ({"metric": "note"}, "amount"),
        ({"groupby": "note", "metrics_b": [simple("amount")], "groupby_b": ["late"]}, "note amount day"),
        ({"metrics": [sql("sum(orders.amount) / count(id)")]}, "amount id"),
        (
            {"adhoc_filters": [{"expressionType": "SIMPLE", "subject": "status", "comparator": "note"}]},
            "status",
        ),
        ({"metric": "count", "adhoc_filters": [sql("day > '{{ from_dttm }}'")]}, "day"),
        (
            {
                "query_mode": "raw",
                "all_columns": ["id"],
                "groupby": ["day"],
                "order_by_cols": ['["note", true]'],
            },
            "id note",
        ),
        (
            {
                "spatial": {"type": "latlong", "latCol": "id", "lonCol": "day"},
                "point_radius_fixed": {"type": "fix"},
            },
            "id day",
        ),
    ],
)
def test_a_chart_reads_what_its_controls_name(tmp_path, params, expected):
    graph = shown_in(*bundle(tmp_path, params))
    assert reads(graph, "C") == {f"orders.{one}" for one in expected.split()}
    assert "Finance" in reached(graph, "orders.id", ["dashboard"])


@pytest.mark.parametrize(
    "params", [{"metric": "count", "my_plugins_pick": "day"}, {}, {"metric": sql("{{ x }}")}]
)
def test_what_is_not_understood_is_a_doubt(tmp_path, params):
    assert "orders.customer_id?" in reads(shown_in(*bundle(tmp_path, params)), "C")


def test_a_virtual_dataset_is_traced_with_its_optional_jinja(tmp_path):
    query = """select day, amount as note, id from orders
        {% if filter_values('status') %}
        where status in {{ filter_values('status') | where_in }} {% endif %}"""
    graph = shown_in(*bundle(tmp_path, {"groupby": ["note"]}, sql=query, metrics=[], columns=[]))
    assert reads(graph, "C") == {"orders.amount", "orders.status", "orders.day~", "orders.id~"}


@pytest.mark.parametrize("uri", ["postgresql://db/other", "mysql://db/db", "bigquery://db"])
def test_another_database_does_not_match(tmp_path, uri):
    assert not reads(shown_in(*bundle(tmp_path, {"groupby": ["day"]}, uri)), "C")


def test_a_bad_file_is_named_and_the_rest_is_read(tmp_path):
    contents = bundle(tmp_path, {"groupby": ["day"]}, more=[("charts/bad.yaml", "a: b\n c: [")])
    assert [one for content in contents for one in content.problems] == [
        "export/charts/bad.yaml: line 2: it is not valid YAML"
    ]
    assert reads(shown_in(*contents), "C") == {"orders.day"}
    cut = tmp_path / "dashboard_export_2.zip"
    cut.write_bytes((tmp_path / "dashboard_export_1.zip").read_bytes()[:100])
    assert READER.owns(cut)
    with pytest.raises(BadEntryError, match="cut short"):
        list(READER.read(cut))


def test_an_expired_token_is_renewed_and_a_list_that_moved_is_a_problem(monkeypatch):
    monkeypatch.setenv("SUPERSET_USERNAME", "ann")
    monkeypatch.setenv("SUPERSET_PASSWORD", "secret")
    tokens = iter(["old", "new"])

    def answer(path, query, headers):
        if path.endswith("/login"):
            return 200, {"access_token": next(tokens)}
        if headers["Authorization"] != "Bearer new":
            return 401, {"msg": "Token has expired"}
        return 200, {"count": 2, "result": [{"id": 1}]} if "chart" in path else {"count": 0, "result": []}

    with serving(answer) as url:
        [content] = READER.fetch(url)
    assert content.problems == ["/api/v1/chart/ gave 1 of 2, as when they are being edited. Ingest again"]
