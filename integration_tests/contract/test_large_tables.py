"""A table past its share of the budget is measured by its newest day, so one bad load still shows."""

import pytest

pytestmark = pytest.mark.slow

DIGITS = " union all ".join(f"select {digit} as n" for digit in range(10))
LOADS = """
    {{ config(materialized='table') }}
    with digits as (DIGITS)
    {% for day in range(1, var('days') + 1) %}
    select
      a.n * 10 + b.n + {{ day * 100 }} as id,
      case when b.n >= {{ 3 if day == 8 else 0 }} then 100 + a.n end as amount,
      cast('{{ modules.datetime.date.today() - modules.datetime.timedelta(days=10 - day) }} 01:00:00'
        as {{ dbt.type_timestamp() }}) as loaded_at
    from digits as a cross join digits as b
    {{ 'union all' if not loop.last }}
    {% endfor %}
    """.replace("DIGITS", DIGITS)


def test_one_bad_load_shows_in_the_newest_day(shop):
    if not shop.engine.declared["day_before"]:
        pytest.skip("a filter does not cut what a scan is billed")
    project = shop.project_apart("large", measure_budget=12_000)
    project.write({"models/loads.sql": LOADS})
    # Where the catalog gives no size, the first run finds it out.
    *healthy, faulty = (project.dbt("run", "--vars", f"{{days: {days}}}").output for days in (6, 7, 8))

    gaps = [
        gap.lower() for [gap] in shop.rows("select gap from large_lineage.measurements order by execution_ts")
    ][1:]
    assert (
        gaps
        == ["it is past measure_budget, so only the 100 rows of its newest day by loaded_at could be read"]
        * 2
    )
    assert "[WARNING] provenance" not in "".join(healthy)
    assert "amount is null in 30% of 100 new rows (usually 0%)" in faulty.lower()
