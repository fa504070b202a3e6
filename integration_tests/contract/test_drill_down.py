"""One shop's amounts double in a source's newest day, which its sketches do not show."""

import json

import pytest

from integration_tests.contract.test_large_tables import DIGITS

pytestmark = pytest.mark.slow

LOADER = """
    {{ config(materialized='table') }}
    with digits as (DIGITS), days as (
      {% for day in range(1, var('days') + 1) %}
      {% set date = modules.datetime.date.today() - modules.datetime.timedelta(days=20 - day) %}
      select {{ day }} as d, cast('{{ date }} 01:00:00' as {{ dbt.type_timestamp() }}) as created_at
      {{ 'union all' if not loop.last }}
      {% endfor %}
    )
    select days.d * 100 + a.n * 10 + b.n as id, a.n as shop_id, days.created_at,
      (100 + b.n * b.n) * case when days.d = 14 and a.n = 3 then 2 else 1 end as amount
    from days cross join digits as a cross join digits as b
    """.replace("DIGITS", DIGITS)
FILES = {
    "models/sources.yml": """
        sources:
          - {name: till, schema: "{{ target.schema }}", tables: [{name: sales}]}
        """,
    "models/by_day.sql": """
        {{ config(materialized='table') }}
        select created_at, sum(amount) as amount from {{ source('till', 'sales') }} group by created_at""",
}


@pytest.mark.parametrize("budget", [0, 12_000], ids=["measured whole", "by its newest day"])
def test_the_rows_show_the_segment(shop, budget):
    if budget and not shop.engine.declared["day_before"]:
        pytest.skip("a filter does not cut what a scan is billed")
    project = shop.project_apart(f"days_{budget}", **({"measure_budget": budget} if budget else {}))
    project.write(FILES)
    loader = shop.new_project(f"days_{budget}_loader", PROVENANCE_SCHEMA=f"days_{budget}")
    loader.write({"models/sales.sql": LOADER})
    # Where the catalog gives no size, the first run finds it out.
    for days in (12, 13, 14)[not budget :]:
        loader.dbt("run", "--vars", f"{{days: {days}}}")
        project.dbt("run")

    def causes(*options):
        return json.loads(project.provenance("why", "by_day.amount", "--format", "json", *options).stdout)[
            "causes"
        ]

    assert causes("--record-only") == []
    [cause] = causes()
    assert (cause["column"].lower(), cause["segment"]["column"].lower()) == ("amount", "shop_id")
    assert (cause["segment"]["values"], len(shop.rows(cause["query"]))) == ([3], 10)
