"""A project that is run on three days, of which the last goes wrong in several ways that do not meet.

They share one series of runs, since a store and a run take a minute each on Spark.
"""

import json
from datetime import date, timedelta

BUDGET = 50_000
"""A table's share is 5,000 values, which `all_sales` and `events` are past."""
MACROS = """
    {% macro digits() %}
      {% for n in range(10) %} select {{ n }} as n {{ 'union all' if not loop.last }} {% endfor %}
    {% endmacro %}

    {# A hundred rows for each of some days. `d` is 3 on the last. #}
    {% macro days(count) %}
      with digits as ({{ digits() }}), days as (
        {% for d in range(4 - count, var('day', 1) + 1) %}
        {% set date = modules.datetime.date.today() - modules.datetime.timedelta(days=5 - d) %}
        select {{ d }} as d, cast('{{ date }} 01:00:00' as {{ dbt.type_timestamp() }}) as began
        {{ 'union all' if not loop.last }}
        {% endfor %}
      )
      select (d + 100) * 100 + a.n * 10 + b.n as id, {{ caller() }}
      from days cross join digits as a cross join digits as b
    {% endmacro %}"""
SALES = """
    {%% call days(%d) %%} a.n as shop_id, began as created_at,
      (100 + b.n * b.n) * case when d = 3 and a.n = 3 then 2 else 1 end as amount {%% endcall %%}"""
LOADER = {
    "macros/rows.sql": MACROS,
    # One shop's amounts double, which the sketches do not show.
    "models/sales.sql": SALES % 14,
    "models/all_sales.sql": SALES % 30,
    # Each day rewrites a tenth of the rows, and the last does so badly.
    "models/deals.sql": """
        with digits as ({{ digits() }})
        select
          a.n * 100 + b.n * 10 + c.n as id,
          case when a.n = 0 or a.n > {{ var('day') }} then 100 when a.n < 3 or b.n > 3 then 110 end as amount,
          cast(case {% for day in range(1, var('day') + 1) %}
            when a.n = {{ day }} then '{{ var('times')[day] }}' {% endfor %}
            else '{{ var('times')[0] }}' end as {{ dbt.type_timestamp() }}) as synced_at
        from digits as a cross join digits as b cross join digits as c""",
    # It has no unique column, and gets some rows twice.
    "models/lines.sql": """
        with digits as ({{ digits() }})
        select a.n * 10 + b.n as basket, c.n as line
        from digits as a cross join digits as b cross join digits as c
        {% if var('day') == 3 %}
          union all select a.n * 10 + b.n as basket, 1 as line from digits as a cross join digits as b
        {% endif %}""",
    "models/price_list.sql": """
        with digits as ({{ digits() }})
        select a.n * 10 + b.n as id, case when b.n < 2 then 'app' else 'web' end as channel,
          cast(100 as {{ dbt.type_float() }}) as price
        from digits as a cross join digits as b""",
}
BY_DAY = """
    {{ config(materialized='table') }}
    select created_at, sum(amount) as amount from {{ source('till', '%s') }} group by created_at"""
MODELS = {
    "macros/rows.sql": MACROS,
    "models/sources.yml": """
        sources:
          - name: till
            schema: "{{ target.schema }}"
            tables: [{name: sales}, {name: all_sales}, {name: deals}, {name: lines}, {name: price_list}]
        """,
    "models/sales_by_day.sql": BY_DAY % "sales",
    "models/all_sales_by_day.sql": BY_DAY % "all_sales",
    "models/amounts.sql": "select id, amount from {{ source('till', 'deals') }}",
    "models/events.sql": """
        {{ config(materialized='table') }}
        {% call days(20) %}
          case when d < 3 or b.n >= 3 then 100 + a.n end as amount, began as loaded_at
        {% endcall %}""",
}
LATER_MODELS = {
    "models/baskets.sql": "select basket, line from {{ source('till', 'lines') }}",
    "models/prices.sql": """
        with read_in as (select id, channel, price from {{ source('till', 'price_list') }})
        select id, channel, price from read_in where id >= 0""",
    "models/halves.sql": "select id, price / 2 as price from {{ source('till', 'price_list') }}",
    "models/takings.sql": "select sum(price) as price from {{ ref('prices') }}",
}
"""These have only one good run."""
EDITS = {"models/prices.sql": ("id >= 0", "channel <> 'app'"), "models/halves.sql": ("/ 2", "* 0.5")}


class ThreeDays:
    def __init__(self, shop):
        self.project = shop.project_apart("daily", measure_budget=BUDGET)
        loader = shop.new_project("daily_loader", PROVENANCE_SCHEMA="daily")
        loader.configure(models={"+materialized": "table"})
        loader.write(LOADER)
        times = [f"{date.today() - timedelta(days=4 - day)} 01:00:00" for day in range(4)]
        edited = {path: LATER_MODELS[path].replace(*edit) for path, edit in EDITS.items()}
        printed = []
        for day, files in enumerate((MODELS, LATER_MODELS, edited), start=1):
            loader.dbt("run", "--vars", json.dumps({"day": day, "times": times}))
            self.project.write(files)
            printed.append(self.project.dbt("run", "--vars", json.dumps({"day": day})).output)
        self.printed_when_healthy, self.printed = "".join(printed[:2]), printed[2].lower()

    def why(self, name, *options):
        return self.project.provenance("why", name, "--format", "json", *options).json
