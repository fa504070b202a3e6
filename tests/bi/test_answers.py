"""What the commands make of charts, once they are in the graph."""

from dataclasses import replace
from datetime import datetime, timezone

import pytest

from dbt_provenance.analysis.orphans import find_orphans
from dbt_provenance.analysis.reach import impact, upstream
from dbt_provenance.exchange.alerts.alert import make_alert
from dbt_provenance.exchange.bi.content import (
    ALL,
    BiDataset,
    BiField,
    Chart,
    Content,
    Dashboard,
    Ref,
    Sql,
    Table,
)
from dbt_provenance.graph.dashboards import caption
from dbt_provenance.graph.graph import Place
from dbt_provenance.graph.incidents import Incident
from dbt_provenance.graph.names import resolve
from dbt_provenance.graph.tags import Tags
from tests.bi.shop import ORDERS, reached, shop, shown_in

FINANCE = "https://bi.example/dashboard/12"
FIELDS = [BiField("amount", "sum(amount)"), BiField("remark", "note")]
CONTENT = Content(
    "bi",
    [
        BiDataset("o", "orders", Table("orders", "s"), FIELDS),
        BiDataset(
            "c", "people", Table("customers"), [BiField("n", "count(email)"), BiField("mail", "lower(email)")]
        ),
    ],
    [
        Chart("1", "Revenue", [Ref("o", "amount")], [Ref("o", "status")]),
        Chart("2", "Mailing", [Ref("c", "mail")], url="https://bi.example/chart/2", owners=["Bo"]),
        Chart("3", "Headcount", [Ref("c", "n")]),
        Chart("4", "Staff", [Ref("c", "country")], [Ref("c", "mail")]),
    ],
    [Dashboard("f", "Finance", ["1"], [Ref("o", "day")], FINANCE, ["Ann"])],
)


def with_exposure(*parents, **fields):
    fields = {"name": "money", "parents": parents or ("orders",), "owners": ("CFO",), **fields}
    return shop().node("exposure.shop.money", "exposure", **fields)


def test_impact_names_the_chart_with_its_dashboard_owner_and_link():
    graph = shown_in(CONTENT)
    answer = impact(graph, resolve(graph, "raw.amount")).to_dict()
    [chart] = answer["charts"]
    assert (chart["name"], chart["owners"], chart["url"], chart["certain"]) == (
        "Revenue",
        ["Ann"],
        FINANCE,
        True,
    )
    assert [one["name"] for one in chart["dashboards"]] == ["Finance"]
    shown = [one["node"].split(".", 3)[-1] for one in answer["nodes"][1:]]
    assert shown == ["orders.amount", "Revenue", "Finance"]
    assert answer["selector"] == "orders"
    assert caption(graph.nodes[chart["node"]]) == "Revenue on Finance"
    assert reached(graph, "orders.day", ["chart", "dashboard"]) == {"Finance"}
    assert reached(graph, "orders.note", ["chart", "dashboard"]) == set()


def test_upstream_of_a_chart_gives_just_its_columns():
    graph = shown_in(CONTENT)
    found = upstream(graph, resolve(graph, "Finance.Revenue"))
    assert {one.node.id: set(one.columns) for one in found.nodes if one.columns} == {
        "raw": {"amount", "status"},
        "orders": {"amount", "status"},
    }


def test_a_column_beats_a_field_of_the_same_name():
    assert resolve(shown_in(CONTENT), "orders.amount") == Place("orders", "amount")


def test_a_tag_reaches_the_charts_that_show_it_and_not_those_that_count_or_filter():
    vague = Content(
        "v", [BiDataset("d", "d", Sql("select ( from customers"))], [Chart("5", "Vague", [Ref("d", ALL)])]
    )
    charts = Tags(shown_in(CONTENT, vague)).spread("pii").charts
    assert [(one.node.name, one.columns, one.certain) for one in charts] == [
        ("Mailing", (Place("customers", "email"),), True),
        ("Vague", (Place("customers", "email"),), False),
    ]


def test_a_column_that_no_chart_uses_is_unread_unless_the_tool_has_told_of_no_charts():
    def unread(content):
        columns = find_orphans(shown_in(content), {}).columns
        return {one.column: len(one.named_by) for one in columns if one.node == "orders"}

    assert unread(CONTENT) == {"id": 0, "customer_id": 0, "note": 1}
    assert unread(replace(CONTENT, charts=(), dashboards=())).keys() == {*ORDERS} - {"amount", "note"}


def test_a_column_that_its_own_model_needs_is_not_unread():
    config = {"materialization": "incremental", "details": {"build_keys": ["id"]}}
    builder = shop().add("orders", {one: f"raw.{one}" for one in ORDERS}, rows="where:raw.note", **config)
    columns = find_orphans(shown_in(CONTENT, builder=builder), {}).columns
    assert [one.column for one in columns if one.node == "orders"] == ["customer_id"]


def test_a_mart_is_waste_only_if_its_readers_are_known():
    builder = shop().add("spare", {"id": "raw.id"}).add("stg_spare", {"id": "raw.id"})

    def waste(*contents):
        return {
            one.node
            for one in find_orphans(shown_in(*contents, builder=builder), {}).models
            if not one.is_final
        }

    assert waste() == {"stg_spare"}
    assert waste(CONTENT) == {"stg_spare", "spare"}


@pytest.mark.parametrize(
    ("url", "is_same"),
    [
        (FINANCE, True),
        ("http://BI.example/dashboard/12/?tab=2#top", True),
        ("https://bi.example/dashboard/12-finance", True),
        ("https://bi.example/dashboard/123", False),
        ("https://bi.example/dashboard", False),
        ("https://other.example/dashboard/12", False),
    ],
)
def test_an_exposure_with_the_same_url_is_the_same_dashboard(url, is_same):
    graph = shown_in(CONTENT, builder=with_exposure("orders", "customers", details={"url": url}))
    named = graph.nodes[resolve(graph, "money").node]
    assert (named.name, named.owners) == (("Finance", ("Ann", "CFO")) if is_same else ("money", ("CFO",)))
    for column in ("orders.note", "customers.id"):
        assert reached(graph, column, ["exposure", "dashboard"]) == (set() if is_same else {"money"})


def test_an_exposure_lends_its_link_and_covers_what_the_charts_leave_in_doubt():
    content = Content(
        "bi",
        [BiDataset("v", "v", Table("a_view", "s"))],
        [Chart("1", "Lost", [Ref("v", "x")])],
        [Dashboard("f", "Finance", ["1"], url="/dashboard/12")],
    )
    graph = shown_in(content, builder=with_exposure(details={"url": FINANCE}))
    assert reached(graph, "orders.note", ["dashboard"]) == {"Finance?"}
    [chart] = find_orphans(graph, {}).to_dict()["untraced_charts"]
    assert (chart["url"], chart["reason"]) == (FINANCE, "s.a_view is not in the graph")


@pytest.mark.parametrize(
    ("meta", "expected"),
    [
        ({"columns": ["orders.amount"]}, {"orders.amount", "customers.id", "customers.email"}),
        ({"columns": {"orders": ["AMOUNT"], "customers": []}}, {"orders.amount"}),
        ({"provenance": {"columns": "id, amount"}}, {"orders.amount", "orders.id", "customers.id"}),
        ({"columns": 3}, {"orders.amount", "orders.id", "customers.id", "customers.email"}),
    ],
)
def test_an_exposure_may_list_its_columns(meta, expected):
    graph = with_exposure("orders", "customers", meta=meta).build()
    columns = ("orders.amount", "orders.id", "customers.id", "customers.email")
    assert {one for one in columns if reached(graph, one, ["exposure"])} == expected


def test_an_alert_names_the_charts_below_its_dataset():
    incident = Incident(
        "a", "db.s.orders", "open", datetime(2026, 1, 1, tzinfo=timezone.utc), node_id="orders"
    )
    alert = make_alert(shown_in(CONTENT), incident, "opened", "shop/db/s", None)
    assert f"Chart: Revenue on Finance (Ann) {FINANCE}" in alert["lines"]
    assert ([one["name"] for one in alert["charts"]], alert["owners"]) == (["Revenue"], ["Ann"])
