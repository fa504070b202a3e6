from dataclasses import replace

import pytest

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
from dbt_provenance.exchange.bi.displays import resolve
from dbt_provenance.exchange.bi.matching import TableMatcher
from dbt_provenance.graph.dashboards import with_dashboards
from tests.bi.shop import CUSTOMERS, HOME, ORDERS, reached, reads, shop, shown_in

ANY_ORDERS = {f"orders.{one}?" for one in ORDERS}
TABLE = Table("orders", "s")


def chart_on(source, *shows, filters=(), doubt=None, others=(), **dataset):
    refs = [[Ref("d", name) for name in names] for names in (shows, filters)]
    return Content(
        "c", [BiDataset("d", "data", source, **dataset), *others], [Chart("k", "C", *refs, doubt=doubt)]
    )


@pytest.mark.parametrize(
    ("table", "columns", "expected"),
    [
        (Table("orders", "s", "db"), ["amount"], {"orders.amount"}),
        (Table("ORDERS", "S"), ["AMOUNT"], {"orders.amount"}),
        (Table("customers"), ["email"], {"customers.email"}),
        (Table("orders"), ["status", "amount"], {"orders.status", "orders.amount"}),
        (Table("orders"), ["status"], {"orders.status?"}),
        (Table("orders"), ["status", "cents"], set()),
        (Table("orders", "other"), ["amount"], set()),
        (Table("orders", "s", "other"), ["amount"], set()),
        (Table("customers"), ["id", "plan", "seats"], set()),
    ],
)
def test_a_partial_name_is_proven_only_if_one_table_fits(table, columns, expected):
    assert reads(shown_in(chart_on(table, *columns)), "C") == expected


def test_a_doubtful_name_is_doubtful_for_the_whole_table_too():
    graph = shown_in(chart_on(Table("orders"), "status"))
    assert reached(graph, "orders") == reached(graph, "app_orders") == {"C?"}
    assert reached(shown_in(chart_on(Table("orders"), "status"), default_schema="s"), "orders") == {"C"}


def test_a_bare_name_may_be_a_table_that_dbt_does_not_know():
    live = {"db.public.customers": {"email": "text"}}
    graph = shown_in(chart_on(Table("customers"), "email"), live_columns=lambda _: live)
    assert reads(graph, "C") == {"customers.email?"}


def test_the_table_that_another_target_builds_stands_for_the_same_model():
    graph = shown_in(chart_on(Table("orders", "prod"), "amount"), other_names=[("orders", "db.prod.orders")])
    assert reads(graph, "C") == {"orders.amount"}


def test_another_kind_of_database_matches_only_if_it_is_mapped():
    content = chart_on(TABLE, "amount", dialect="mysql")
    resolved = resolve("t", content, TableMatcher(shop().build(), HOME))
    assert (resolved.displays, resolved.elsewhere) == ([], {"mysql"})
    mapped = replace(HOME, written={"mysql": "warehouse"})
    assert reads(shown_in(content, home=mapped), "C") == {"orders.amount"}
    assert reads(shown_in(chart_on(TABLE, "amount", dialect="odbc")), "C") == {"orders.amount"}


@pytest.mark.parametrize(
    ("sql", "shows", "expected"),
    [
        ("select * from s.orders", ["amount"], {"orders.amount"}),
        ("select * from s.orders where status = 'x'", ["amount"], {"orders.amount", "orders.status"}),
        ("select amount as total, note from s.orders", ["total"], {"orders.amount", "orders.note~"}),
        ("select count(*) as n from s.orders", [ALL], set()),
        (
            "select country, sum(amount) from s.orders o join customers c on c.id = o.customer_id group by 1",
            [ALL],
            {"customers.country", "customers.id", "orders.amount", "orders.customer_id"},
        ),
        ("select amount, gone from s.orders", [ALL], {"orders.amount"}),
        ("select amount from s.orders", ["unheard_of"], ANY_ORDERS),
        ("select ) from s.orders where", [ALL], ANY_ORDERS),
    ],
)
def test_sql_is_traced(sql, shows, expected):
    graph = shown_in(chart_on(Sql(sql), *shows))
    assert reads(graph, "C") == expected
    assert {name.rstrip("?") for name in reached(graph, "orders")} == {"C"}


def test_a_star_shows_a_column_that_is_added_later():
    before = shop().build()
    displays = resolve(
        "t", chart_on(Sql("select * from customers where id > 0"), ALL), TableMatcher(before, HOME)
    ).displays
    after = shop().add("customers", dict.fromkeys((*CUSTOMERS, "phone"), "raw.id")).build()
    assert reached(with_dashboards(after, displays), "customers.phone") == {"C"}


def test_fields_build_on_columns_and_on_each_other():
    fields = [
        BiField("amount", "amount / 100", reads=[Ref("d", "amount")]),
        BiField("total", reads=[Ref("d", "amount")]),
        BiField("shipped", "sum(case when orders.status = 'shipped' then 1 end)"),
        BiField("spare", "note"),
        BiField("hen", reads=[Ref("d", "egg")]),
        BiField("egg", "day", reads=[Ref("d", "hen")]),
    ]
    graph = shown_in(chart_on(TABLE, "total", "hen", filters=["shipped"], fields=fields))
    assert reads(graph, "C") == {"orders.amount", "orders.status", "orders.day"}
    assert reached(graph, "orders.amount", ["field"]) == {"data.amount", "data.total"}
    assert reached(graph, "orders.note", ["field", "chart"]) == {"data.spare"}
    assert reached(graph, "data.total") == {"C"}


def test_a_dataset_brings_its_filters_and_the_datasets_in_its_sql():
    inner = BiDataset("i", "inner", Sql("select customer_id, amount from s.orders where day > 0"))
    people = BiDataset("p", "people", Table("customers"))
    source = Sql("select sum(amount) as total from x", datasets={"x": "i"})
    graph = shown_in(chart_on(source, "total", others=[inner, people]))
    assert reads(graph, "C") == {"orders.amount", "orders.day", "orders.customer_id~"}
    joined = Content(
        "c",
        [BiDataset("d", "data", TABLE, filters=[Ref("d", "customer_id"), Ref("p", "id")]), people],
        [Chart("k", "C", [Ref("d")])],
    )
    assert reads(shown_in(joined), "C") == {"orders.customer_id", "customers.id"}


@pytest.mark.parametrize(
    "content",
    [
        chart_on(TABLE, "amount", doubt="it is odd"),
        replace(chart_on(TABLE, "amount"), datasets=[BiDataset("d", "data", TABLE, doubt="it is odd")]),
        chart_on(TABLE, "f", fields=[BiField("f", "amount", doubt="it is odd")]),
    ],
)
def test_a_doubt_covers_the_other_columns_of_its_tables_only(content):
    assert reads(shown_in(content), "C") == ANY_ORDERS - {"orders.amount?"} | {"orders.amount"}


def test_datasets_in_a_circle_end_in_a_doubt():
    source = Sql("select a.amount from a join s.orders o on o.id = a.id", datasets={"a": "d"})
    graph = shown_in(chart_on(source, ALL))
    assert reads(graph, "C") == {"orders.id"}
    assert all(node.details["doubt"] for node in graph.nodes.values() if node.kind == "chart")


def test_nothing_of_the_sql_is_kept():
    sql = "select * from s.orders, elsewhere where note = 'hunter2' and"
    contents = [chart_on(Sql(text), ALL) for text in (sql, f"{sql} true")]
    displays = [resolve("t", one, TableMatcher(shop().build(), HOME)).displays for one in contents]
    assert all(one[0].doubt for one in displays)
    assert "hunter2" not in repr(displays)


@pytest.mark.parametrize(
    ("url", "kept"),
    [
        ("https://ann:secret@bi.example/d/a b", "https://bi.example/d/a%20b"),
        ("/d/1", "https://base.example/d/1"),
        ("javascript:alert(1)", None),
        ("//bi.example/d", None),
    ],
)
def test_a_link_is_a_web_address_without_a_password(url, kept):
    content = replace(chart_on(TABLE, "amount"), dashboards=[Dashboard("b", "B", ["k"], url=url)])
    displays = resolve("t", content, TableMatcher(shop().build(), HOME), "https://base.example/").displays
    assert [one.url for one in displays if one.kind == "dashboard"] == [kept]
