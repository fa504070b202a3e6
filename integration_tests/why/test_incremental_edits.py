"""An edited incremental model is first built by an incremental run, so that run's SQL is on record."""

import pytest

from integration_tests.rows.shop import answer

pytestmark = pytest.mark.slow

SALES = """
    {{ config(materialized='incremental', unique_key='id') }}
    select id, sold, price + freight as amount from {{ ref('raw_sales') }}
    {% if is_incremental() %} where sold >= current_date - 3 {% endif %}"""
TABLE = "{{ config(materialized='table') }} "
FILES = {
    "models/raw_sales.sql": TABLE
    + "select n as id, current_date - n::int % 50 as sold, 80 as price, 20 as freight from range(500) t(n)",
    "models/sales.sql": SALES,
    "models/takings.sql": TABLE + "select sum(amount) as amount from {{ ref('sales') }}",
}


def test_its_time_window_is_no_part_of_a_full_build(duckdb_project):
    project = duckdb_project
    project.write(FILES)
    project.dbt("run")
    project.write({"models/sales.sql": SALES.replace("price + freight", "freight + price")})
    project.dbt("run")
    assert answer(project, "why", "takings.amount")["causes"] == []
    [found] = answer(project, "rows", "sales", "--where", "id = 40")["inputs"]
    assert [row["id"] for row in found["rows"]] == [40]

    project.write({"models/sales.sql": SALES.replace("price + freight", "price")})
    project.dbt("run")
    evidence = answer(project, "why", "takings.amount")["causes"][0]["evidence"]
    assert "in a full refresh" in evidence and "lowers its amount by 20%" in evidence


def test_a_filter_of_its_later_runs_leaves_a_left_joined_table_to_its_own_columns(duckdb_project):
    project = duckdb_project
    daily = """
        {{ config(materialized='incremental', unique_key='day') }}
        with spent as (
          select day, sum(cost) as cost from {{ ref('costs') }}
          {% if is_incremental() %} where day > (select max(day) from {{ this }}) {% endif %} group by 1
        )
        select earned.day, earned.revenue, spent.cost
        from {{ ref('earned') }} as earned left join spent on spent.day = earned.day"""
    costs = TABLE + "select n % 50 as day, 5 as cost from range(500) t(n)"
    earned = TABLE + "select n as day, 9 as revenue from range(50) t(n)"
    project.write({"models/daily.sql": daily, "models/costs.sql": costs, "models/earned.sql": earned})
    project.dbt("run")
    project.write({"models/costs.sql": costs + " where n % 50 > 9"})
    project.dbt("run")
    cost, revenue = (answer(project, "why", f"daily.{one}", "--record-only") for one in ("cost", "revenue"))
    assert ([one["node"] for one in cost["causes"]], revenue["causes"]) == (["model.shop.costs"], [])
