"""Rows that never came, and rows that a join drops, through real dbt with no settings."""

import pytest

from integration_tests.graph.shop import ask

pytestmark = pytest.mark.slow

TABLE = "{{ config(materialized='table') }} "
FILES = {
    "models/sources.yml": "sources: [{name: raw, tables: [{name: sales}, {name: visits}, {name: stores}]}]",
    "models/stg_sales.sql": "select * from {{ source('raw', 'sales') }}",
    "models/store_sales.sql": TABLE
    + """select sales.id, sales.amount, stores.town from {{ ref('stg_sales') }} as sales
        join {{ source('raw', 'stores') }} as stores on stores.id = sales.store_id""",
    "models/traffic.sql": TABLE
    + "select count(id) as visits, sum(amount) as amount from {{ source('raw', 'visits') }}",
}
LOAD = """
    insert into raw.{table} select id, {store}, channel, 10 + id * 7 % 90 from (
      select id, case id % 4 when 0 then 'web' when 1 then 'app' else 'till' end as channel
      from generate_series({first}, {first} + 299) as numbers (id)
    ) as loaded where {kept}
    """
STORE = "1 + id % 30"


@pytest.fixture(scope="module")
def shop(make_project, warehouse_name):
    """After two good loads, web visits stop arriving, and the app's sales name stores that do not exist."""
    project = make_project(warehouse_name)
    project.write(FILES)
    project.warehouse.query("""
        create schema raw;
        create table raw.stores as select id, 'town ' || id % 3 as town from generate_series(1, 30) as n (id);
        create table raw.sales (id int, store_id int, channel text, amount int);
        create table raw.visits (id int, store_id int, channel text, amount int)
        """)
    for first in (1, 301, 601):
        store = f"case when channel = 'app' and id > 600 then 1000 else {STORE} end"
        project.warehouse.query(LOAD.format(table="sales", first=first, store=store, kept="true"))
        kept = "channel <> 'web' or id <= 600"
        project.warehouse.query(LOAD.format(table="visits", first=first, store=STORE, kept=kept))
        project.printed = project.dbt("run").output
    return project


def test_gaps_in_a_key_show_a_segment_that_stopped_arriving(shop):
    [cause] = ask(shop, "why", "traffic.amount")["causes"]
    assert (cause["node"], cause["kind"]) == ("source.shop.raw.visits", "volume")
    assert cause["segment"] == {"column": "channel", "values": ["web"]}
    assert "raw.visits: new rows seem to be missing, since its key skipped 25% of 299 numbers" in shop.printed


def test_keys_that_stop_matching_are_traced_to_their_source(shop):
    [cause] = ask(shop, "why", "store_sales.amount")["causes"]
    assert (cause["node"], cause["column"], cause["confidence"]) == (
        "source.shop.raw.sales",
        "store_id",
        "high",
    )
    assert "has no match in a join in 25% of 300 new rows (usually 0%)" in cause["evidence"]
    assert cause["segment"] == {"column": "channel", "values": ["app"]}
    assert [row[1] for row in shop.warehouse.rows(cause["query"])] == [1000] * 75


def test_from_the_record_alone_that_is_a_guess(shop):
    [cause] = ask(shop, "why", "store_sales.amount", "--record-only")["causes"]
    assert (cause["column"], cause["confidence"], cause["query"]) == ("store_id", "low", None)
