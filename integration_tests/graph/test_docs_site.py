"""The stock docs site after `dbt docs generate`, as files and in Chromium."""

import shutil

import pytest
from playwright.sync_api import expect

from integration_tests.graph.shop import set_up

pytestmark = pytest.mark.slow

PERSISTED = {
    "models/persisted.sql": """
        {{ config(materialized='table', persist_docs={'relation': true, 'columns': true}) }}
        select email, domain from {{ ref('customers') }}
    """,
    "models/persisted.yml": """
        models:
          - name: persisted
            description: Mine.
            columns: [{name: email, description: Also mine.}]
    """,
    "models/markup.sql": "select '</script><img src=x> `a` **b**' as markup",
}


@pytest.fixture(scope="module")
def shop(make_project):
    project = set_up(make_project("postgres"), **PERSISTED)
    project.dbt("run")
    project.run_id = project.last_run_id
    project.dbt("docs", "generate", "--static")
    shutil.copytree(project.folder / "target", project.folder / "site")
    return project


@pytest.fixture(scope="module")
def visit(browser, shop):
    page = browser.new_page()
    page.route("http*://**", lambda route: route.abort())

    def visit(model):
        page.goto(f"{(shop.folder / 'site/static_index.html').as_uri()}#!/model/model.shop.{model}")
        expect(page.locator("h1:visible")).to_contain_text(model)
        return page

    return visit


def unfold(page, column):
    page.locator("tr.column-row", has=page.get_by_text(column, exact=True)).click()
    return page.locator("td.column-expanded:visible").last


def test_a_declared_column_keeps_its_description_and_the_model_shows_its_last_build(shop, visit):
    page = visit("revenue")

    expect(unfold(page, "total")).to_contain_text(
        "In cents. ↳ From stg_orders.amount (aggregation). Originally raw.orders.amount."
    )
    expect(page.locator("body")).to_contain_text("What each customer paid. ↳ Last build: success at")
    expect(page.locator("body")).to_contain_text(f"run {shop.run_id}")


def test_an_undeclared_column_shows_its_origin_and_its_inherited_tags(visit):
    note = unfold(visit("customers"), "email_hash")

    expect(note).to_contain_text("From stg_customers.email")
    expect(note).to_contain_text("Inherits pii (masked) from raw.customers.email.")


def test_notes_show_where_descriptions_are_persisted(visit):
    page = visit("persisted")

    expect(unfold(page, "email")).to_contain_text("From customers.email")
    expect(page.locator("dl.detail", has_text="Column domain")).to_contain_text("From customers.domain")
    expect(page.locator("dl.detail", has_text="Last build")).to_contain_text("success")


def test_sql_in_a_note_stays_text(visit):
    note = unfold(visit("markup"), "markup")

    expect(note).to_contain_text("</script><img src=x> 'a' **b**")
    expect(note.locator("img, strong")).to_have_count(0)


def test_an_upstream_named_without_ref_joins_the_lineage_graph(shop, visit):
    page = visit("converted")
    rates = shop.fqn("rates", "raw")
    expect(page.locator("body")).to_contain_text(f"Also reads {rates} (without ref).")

    page.locator(".launcher-btn").click()

    # The graph is a canvas, so ask the library that draws it.
    page.wait_for_function(
        """label => document.querySelector('.__________cytoscape_container')?._cyreg.cy.edges().some(
            edge => edge.source().data('label') == label && edge.target().data('label') == 'converted')""",
        arg=f"outside_dbt.{rates}",
    )


def test_the_artifacts_still_serve_state_and_defer(shop):
    domain = shop.artifact("manifest.json")["nodes"]["model.shop.reach"]["columns"]["domain"]
    assert domain["description"].startswith("↳ From `customers.domain`")
    assert shop.dbt("ls", "-q", "--select", "state:modified", "--state", "site").stdout == ""

    elsewhere = {"PROVENANCE_SCHEMA": "ci"}
    shop.dbt("run", "--select", "converted", "--defer", "--state", "site", env=elsewhere)

    assert shop.warehouse.value("select converted from ci.converted") == 80


def test_a_model_that_was_not_compiled_shows_its_last_lineage_once(shop):
    shop.dbt("docs", "generate", "--select", "order_ids")
    shop.dbt("docs", "generate", "--no-compile")

    total = shop.artifact("manifest.json")["nodes"]["model.shop.revenue"]["columns"]["total"]
    assert total["description"].count("From `stg_orders.amount`") == 1


def test_it_can_be_switched_off(shop):
    shop.dbt("docs", "generate", "--vars", "{provenance: {docs: false}}")

    assert shop.artifact("manifest.json")["nodes"]["model.shop.order_ids"]["columns"] == {}
