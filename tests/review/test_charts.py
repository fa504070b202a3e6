"""What a change does to ingested charts. integration_tests/ingest reads them from a real store."""

import pytest

from dbt_provenance.errors import WarehouseError
from dbt_provenance.exchange.bi.content import BiDataset, BiField, Chart, Content, Dashboard, Ref, Sql, Table
from dbt_provenance.exchange.bi.displays import resolve
from dbt_provenance.exchange.bi.matching import TableMatcher
from dbt_provenance.graph.project import Relation
from tests.bi.shop import HOME
from tests.graph.builders import GraphBuilder

STORED = "dbt_provenance.dbt_host.dashboards._stored"
REVENUE = "with o as (select * from @wide) select {} from o group by customer"
CONTENT = Content(
    "bi",
    [
        BiDataset("t", "revenue", Table("revenue", "analytics"), [BiField("total", "sum(total)")]),
        BiDataset("q", "saved", Sql("select customer, total from analytics.revenue")),
        BiDataset("o", "odd", Table("revenue", "analytics"), doubt="it is odd"),
    ],
    [
        Chart("1", "Total", [Ref("t", "total")]),
        Chart("2", "Names", [Ref("t", "customer")]),
        Chart("3", "Saved", [Ref("q", "customer")]),
        Chart("4", "Odd", [Ref("o")]),
    ],
    [Dashboard("f", "Finance", ["1"])],
)


@pytest.fixture(autouse=True)
def _ingested(monkeypatch):
    relation = Relation("db", "analytics", "revenue")
    graph = GraphBuilder().source("model.shop.revenue", "customer", "total", relation=relation).build()
    monkeypatch.setattr(STORED, lambda _: resolve("t", CONTENT, TableMatcher(graph, HOME)).displays)


def effects(diff):
    return {one["name"]: one["effect"] for one in diff.answer()["charts"]}


def test_a_lost_column_breaks_the_charts_that_need_it_and_their_dashboards(diff):
    diff.after.model("revenue", REVENUE.format("customer"))
    assert effects(diff) == {"Total": "breaks", "Saved": "breaks", "Odd": "may break"}
    broken = {name.split(".", 1)[1] for name in diff.changes()["revenue.total removed"]["breaks"]}
    assert broken == {"revenue.total", "Total", "Saved", "Finance"}


def test_a_changed_value_affects_the_charts_that_show_it(diff):
    diff.after.model("revenue", REVENUE.format("customer, 2 * sum(amount) as total"))
    assert effects(diff) == {"Total": "affected", "Odd": "may be affected"}


def test_a_removed_model_breaks_every_chart_on_it(diff):
    del diff.after.sections["nodes"]["model.shop.revenue"]
    assert effects(diff) == dict.fromkeys(["Total", "Names", "Saved", "Odd"], "breaks")
    assert "Total on Finance: breaks" in diff.run("--fail-on", "breaking", code=1).stdout


def test_a_review_says_if_it_could_not_look_for_charts(diff, monkeypatch):
    def refuse(_):
        raise WarehouseError("no route")

    monkeypatch.setattr(STORED, refuse)
    diff.after.model("revenue", REVENUE.format("customer"))
    assert "Ingested charts are left out" in diff.answer()["notes"][-1]
