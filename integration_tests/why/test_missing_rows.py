"""Rows that never came, and rows that a join drops, through real dbt with no settings."""

import pytest

from integration_tests.graph.shop import ask

pytestmark = pytest.mark.slow

TABLE = "{{ config(materialized='table') }} "
FILES = {
    "models/sources.yml": """
        sources: [{name: raw, tables: [{name: sales}, {name: visits}, {name: stores}, {name: refunds}]}]""",
    "models/stg_sales.sql": "select * from {{ source('raw', 'sales') }}",
    "models/store_sales.sql": TABLE
    + """select sales.id, sales.amount, stores.town from {{ ref('stg_sales') }} as sales
        join {{ source('raw', 'stores') }} as stores on stores.id = sales.store_id""",
    "models/refunded.sql": TABLE
    + "select count(distinct receipt) as receipts from {{ source('raw', 'refunds') }}",
    "models/traffic.sql": TABLE
    + "select count(id) as visits, sum(amount) as amount from {{ source('raw', 'visits') }}",
}
LOAD = """
    insert into raw.{table} select id, {store}, channel, 10 + id * 7 % 90 from (
      select id, case id % 4 when 0 then 'web' when 1 then 'app' else 'till' end as channel
      from generate_series({first}, {first} + 299) as numbers (id)
    ) as loaded where {kept}
    """
STORE = "1 + id % 60"


@pytest.fixture(scope="module")
def shop(make_project, warehouse_name):
    """In the third load of four, web visits are missing, the app's sales name no store, and the web's
    receipts are in capitals.
    """
    project = make_project(warehouse_name)
    project.write(FILES)
    project.warehouse.query("""
        create schema raw;
        create table raw.stores as select id, 'town ' || id % 3 as town from generate_series(1, 60) as n (id);
        create table raw.sales (id int, store_id int, channel text, amount int);
        create table raw.visits (id int, store_id int, channel text, amount int);
        create table raw.refunds (id int, receipt text, channel text, amount int)
        """)
    project.printed = []
    for first in (1, 301, 601, 901):
        is_bad = "channel = '{}' and id between 601 and 900".format
        loads = {
            "sales": (f"case when {is_bad('app')} then 1000 else {STORE} end", "true"),
            "visits": (STORE, f"not ({is_bad('web')})"),
            "refunds": (f"case when {is_bad('web')} then 'R' else 'r' end || (10000 + id)", "true"),
        }
        for table, (store, kept) in loads.items():
            project.warehouse.query(LOAD.format(table=table, first=first, store=store, kept=kept))
        project.printed.append(project.dbt("run").output)
    return project


def test_gaps_in_a_key_show_a_segment_that_stopped_arriving(shop):
    [cause] = ask(shop, "why", "traffic.amount")["causes"]
    assert (cause["node"], cause["kind"]) == ("source.shop.raw.visits", "volume")
    assert cause["segment"] == {"column": "channel", "values": ["web"]}
    assert (
        "raw.visits: new rows seem to be missing, since its key skipped at least 25% of its numbers"
        in shop.printed[2]
    )


def test_keys_that_stop_matching_are_traced_to_their_source(shop):
    [cause] = ask(shop, "why", "store_sales.amount")["causes"]
    assert (cause["node"], cause["column"], cause["confidence"]) == (
        "source.shop.raw.sales",
        "store_id",
        "high",
    )
    assert "has no match in a join in 12% of 600 new rows (usually 0%)" in cause["evidence"]
    assert cause["segment"] == {"column": "channel", "values": ["app"]}
    assert [row[1] for row in shop.warehouse.rows(cause["query"])] == [1000] * 75


def test_from_the_record_alone_that_is_a_guess(shop):
    [cause] = ask(shop, "why", "store_sales.amount", "--record-only")["causes"]
    assert (cause["column"], cause["confidence"], cause["query"]) == ("store_id", "low", None)


def test_a_code_that_changes_its_case(shop):
    assert "raw.refunds: receipt has another length or case in 25% of 300 new rows" in shop.printed[2]
    [cause] = ask(shop, "why", "refunded.receipts")["causes"]
    assert cause["segment"] == {"column": "channel", "values": ["web"]}
    assert [row[1][0] for row in shop.warehouse.rows(cause["query"])] == ["R"] * 75


def test_only_the_bad_load_is_warned_of(shop):
    assert ["unusual change" in printed for printed in shop.printed] == [False, False, True, False]
