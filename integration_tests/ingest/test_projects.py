"""Several dbt projects as one graph."""

from copy import copy

import pytest

from integration_tests.harness.project import DbtProject
from integration_tests.ingest.conftest import answer, build_shop, call, reached

pytestmark = pytest.mark.slow

FINANCE = {
    "models/sources.yml": """
        sources:
          - name: shop
            schema: analytics
            tables:
              - name: customers
    """,
    "models/customers.sql": "select email as contact from {{ source('shop', 'customers') }}",
}
FROM_SHOP = {
    "source.shop.raw.customers": ["email"],
    "model.shop.customers": ["email"],
    "source.finance.shop.customers": ["email"],
}


def finance_beside(shop, folder, **settings):
    finance = DbtProject(folder, shop.warehouse)
    finance.env["PROVENANCE_SCHEMA"] = "finance"
    finance.configure(name="finance")
    finance.settings(**settings)
    finance.write(FINANCE)
    finance.dbt("run")
    return finance


@pytest.fixture(scope="module")
def projects(make_project, tmp_path_factory):
    """The shop has a developer's environment too, which reads the same source."""
    shop = build_shop(make_project("postgres"))
    shop.dbt("run", "--select", "customers", env={"PROVENANCE_SCHEMA": "dev"})
    return shop, finance_beside(shop, tmp_path_factory.mktemp("finance"))


def test_projects_that_share_a_schema_are_one_graph(projects):
    shop, finance = projects
    assert reached(finance, "upstream", "customers.contact") == FROM_SHOP
    impact = answer(shop, "impact", "raw.customers.email")
    assert [(one["node"], one["project"], one["fqn"]) for one in impact["nodes"]] == [
        ("model.shop.customers", None, shop.fqn("customers")),
        ("source.finance.shop.customers", "finance", shop.fqn("customers")),
        ("model.finance.customers", "finance", shop.fqn("customers", "finance")),
    ]
    assert impact["selector"] == "customers"
    assert "model in finance" in call(shop, "impact", "customers").output


def test_each_project_is_judged_alone(projects):
    shop, finance = projects
    assert [one["node"] for one in answer(shop, "orphans")["models"]] == ["model.shop.cities"]
    assert answer(finance, "check")["findings"] == []
    assert answer(finance, "verify")["seals"] == 1
    assert answer(finance, "why", "customers")["node"] == "model.finance.customers"
    assert "model.finance.customers" in call(finance, "export", "--format", "prov").stdout


def test_an_environment_that_builds_no_shared_table_is_left_out(projects):
    shop, _ = projects
    developer = copy(shop)
    developer.env = shop.env | {"PROVENANCE_SCHEMA": "dev"}
    nodes = answer(developer, "impact", "raw.customers")["nodes"]
    assert [one["fqn"] for one in nodes] == [shop.fqn("customers", "dev")]


def test_projects_that_exchange_events_are_one_graph(duckdb_shop, tmp_path):
    finance = finance_beside(duckdb_shop, tmp_path, schema="finance_lineage")
    call(finance, "ingest", stdin=call(duckdb_shop, "export").stdout)
    upstream = answer(finance, "upstream", "customers.contact")["nodes"]
    assert [(one["node"], one["project"], one["columns"]) for one in upstream] == [
        ("shop.raw.customers", None, ["email"]),
        ("model.shop.customers", "shop", ["email"]),
        ("source.finance.shop.customers", None, ["email"]),
    ]
