"""The default measuring, through real dbt: what is scanned, what is kept, and what a run warns of."""

import json
import re
from datetime import datetime, timezone
from types import SimpleNamespace

import pytest

from dbt_provenance.graph.measurements import sketch_of

pytestmark = pytest.mark.slow

TABLE = "{{ config(materialized='table') }} "
PRICES = "select id, price {} as price from {{{{ source('raw', 'prices') }}}}"
FILES = {
    "models/sources.yml": """
        sources:
          - name: raw
            tables:
              - {name: payments, columns: [{name: salary, config: {tags: [pii]}}]}
              - {name: prices}
              - {name: single}
              - {name: large}
              - {name: remote}
        """,
    "seeds/regions.csv": "code,size\n" + "".join(f"r{number},{number}\n" for number in range(1, 41)),
    "models/stg_payments.sql": """
        with source as (select * from {{ source('raw', 'payments') }})
        select id, amount, provider, salary as pay from source
        """,
    "models/payments.sql": TABLE + "select * from {{ ref('stg_payments') }}",
    "models/takings.sql": TABLE + "select id, amount * 2 as takings from {{ ref('payments') }}",
    "models/stg_prices.sql": PRICES.format(""),
    "models/price_list.sql": TABLE + "select * from {{ ref('stg_prices') }}",
    "models/price_copy.sql": TABLE + "select * from {{ ref('price_list') }}",
    "models/dated.sql": TABLE + "select id, current_date as today from {{ source('raw', 'prices') }}",
    "models/by_region.sql": TABLE + "select * from {{ ref('regions') }}",
    "models/guarded.sql": """
        {{ config(materialized='table', meta={'lineage_policy': {
            'threshold': ['null_rate is unusual', 'row_count is unusual'], 'action': 'block'}}) }}
        select id, case when id > {{ var('blank', 0) }} then price end as price
        from {{ source('raw', 'prices') }} where id > {{ var('lost', 0) }}
        """,
    "models/one_row.sql": TABLE + "select * from {{ source('raw', 'single') }}",
    "models/of_large.sql": "select id from {{ source('raw', 'large') }}",
    "models/of_remote.sql": "select id from {{ source('raw', 'remote') }}",
}
PAYMENTS = """
    insert into raw.payments
    select i, {amount}, case i % 3 when 0 then 'acme' when 1 then 'bank' else 'card' end, 5000 + i % 7, 'x'
    from generate_series({first}, {first} + 299) as numbers (i)
    """
AMOUNT = "10 + i * 7 % 90"


@pytest.fixture(scope="module")
def story(make_project, warehouse_name):
    project = make_project(warehouse_name)
    query = project.warehouse.query
    query("""
        create schema raw;
        create table raw.payments (id int, amount numeric(9, 2), provider text, salary int, unread text);
        create table raw.prices as
        select i as id, 100 + i % 50 as price from generate_series(1, 300) as n (i);
        create table raw.single as select 731942 as lone, 'Zebedee' as name, date '1971-02-03' as day,
            cast('NaN' as double precision) as odd, cast(null as int) as blank, true as flag, -0.5 as debt;
        create table raw.large as select i as id from generate_series(1, 500000) as n (i);
        create view raw.remote as select 1 as id;
        analyze
        """)
    query(PAYMENTS.format(amount=AMOUNT, first=1))
    project.write(FILES)
    project.settings(measure_budget=4_000_000)

    def run(*arguments, code=0):
        output = project.dbt(*arguments, code=code).output
        rows = query(f"select * from lineage.measurements where run_id = '{project.last_run_id}'")
        for row in rows:
            row["columns"] = json.loads(row["sketches"] or "{}")
        return SimpleNamespace(
            output=output,
            warnings=re.findall(r"^  (\S+: .*)", output, re.MULTILINE),
            measured={row["node_id"].split(".", 2)[2]: row for row in rows},
            events=query(f"select * from lineage.anomalies where run_id = '{project.last_run_id}'"),
        )

    first = run("build")
    query(PAYMENTS.format(amount=AMOUNT, first=301))
    healthy = run("run")
    query(PAYMENTS.format(amount=f"case when i % 3 > 0 then {AMOUNT} end", first=601))
    query("update analytics.regions set size = null where size > 20")
    project.write({"models/stg_prices.sql": PRICES.format("/ 100.0")})
    faulty = run("run")
    query(PAYMENTS.format(amount=AMOUNT, first=901))
    later = run("run", "--select", "payments", "guarded", "--vars", "{lost: 150, blank: 200}", code=1)
    return SimpleNamespace(project=project, first=first, healthy=healthy, faulty=faulty, later=later)


def test_a_bad_column_is_told_once_where_it_began(story):
    assert "WARNING" not in story.first.output + story.healthy.output
    assert "unusual change" not in story.later.output
    assert sorted(story.faulty.warnings) == [
        "raw.payments: amount is null in 33% of 300 new rows (usually 0%); payments and takings followed",
        "regions: size is null in 50% of 40 rows (usually 0%); by_region followed",
        "stg_prices: its SQL changed, and in price_list the typical price fell from 120 to 1.2 in 300 rows; "
        "price_copy followed",
    ]


def test_an_anomaly_stands_until_its_dataset_is_ordinary_again(story):
    opened = {row["node_id"].split(".", 2)[2]: row["origin_node_id"] for row in story.faulty.events}
    assert opened["raw.payments"] is None and opened["takings"].endswith("raw.payments")
    ended = {(row["node_id"].split(".", 2)[2], row["event"]) for row in story.later.events}
    assert ended == {("raw.payments", "ended"), ("payments", "ended")}


def test_a_policy_blocks_what_the_detector_did_not_expect(story):
    assert re.search(
        r"row_count is 150, where at least 2\d\d and at most \d+ was expected", story.later.output
    )
    assert re.search(
        r"price is 33.3% \(50 of 150 rows\), where at most \d\.\d% was expected", story.later.output
    )
    rejected = story.later.measured["guarded"]
    assert (rejected["is_rejected"], rejected["columns"]["price"]["values"]) == (True, 100)
    assert story.project.warehouse.value("select count(*) from analytics.guarded") == 300


def test_only_what_changed_is_scanned(story):
    coverage = {name: row["coverage"] for name, row in story.healthy.measured.items()}
    unchanged = {name for name in coverage if coverage[name] == "unchanged"}
    assert unchanged - {"guarded"} == {"price_list", "price_copy", "by_region", "one_row"}
    assert coverage["dated"] == coverage["takings"] == "whole"
    assert story.healthy.measured["price_copy"]["sketches"] == story.first.measured["price_copy"]["sketches"]


def test_only_the_columns_that_are_read_are_scanned_also_through_a_view(story):
    assert list(story.later.measured["raw.payments"]["columns"]) == ["id", "amount", "provider", "salary"]


def test_what_was_not_scanned_whole_says_why(story):
    large, remote = (story.healthy.measured[name] for name in ("raw.large", "raw.remote"))
    assert (large["coverage"], large["row_count"]) == ("sample", 500_000)
    assert 0 < large["sampled_rows"] == large["columns"]["id"]["values"] < 100_000
    assert "past measure_budget" in large["gap"]
    assert (remote["coverage"], remote["sketches"]) == ("none", None) and "not a table" in remote["gap"]


def test_no_value_is_kept_even_of_a_single_row(story):
    kept = str(
        [row["sketches"] for row in story.project.warehouse.query("select * from lineage.measurements")]
    )
    assert not [value for value in ("731942", "Zebedee", "1971-", "acme") if value in kept]
    columns = story.first.measured["one_row"]["columns"]
    assert columns["lone"]["total"] == pytest.approx(731942, rel=0.052)
    assert columns["debt"]["total"] == pytest.approx(sketch_of([-0.5], datetime.now(timezone.utc)).total)
    assert (columns["odd"]["total"], columns["blank"]["values"], columns["flag"]["zeros"]) == (0, 0, 0)


def test_a_personal_column_is_only_counted_also_downstream(story):
    for name, column in (("raw.payments", "salary"), ("payments", "pay")):
        assert story.first.measured[name]["columns"][column] == {
            "kind": "number",
            "values": 300,
            "distinct": 7,
        }
    assert "total" in story.first.measured["payments"]["columns"]["amount"]


def test_a_loaders_time_that_cannot_be_read_costs_no_other_figures(make_project):
    project = make_project("duckdb")
    project.write({
        "models/sources.yml": "sources: [{name: raw, tables: [{name: prices}]}]",
        "models/price_list.sql": PRICES.format(""),
    })  # fmt: skip
    # Its values can be computed only in the session that loads them.
    project.warehouse.query("""
        create schema raw;
        set variable loaded = '2025-01-01';
        create table raw.prices (
          id int, price int,
          synced_at timestamp as (cast(coalesce(getvariable('loaded'), 'x') as timestamp)));
        insert into raw.prices values (1, 2);
        reset variable loaded
        """)
    assert "WARNING" not in project.dbt("run").output
    sketches = project.warehouse.value("select sketches from lineage.measurements")
    assert list(json.loads(sketches)) == ["id", "price"]
