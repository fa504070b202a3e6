"""Where a loader rewrites old rows, a load is sketched by itself, by a time that no model need read."""

import json
from datetime import date, timedelta

import pytest

from integration_tests.contract.test_large_tables import DIGITS

pytestmark = pytest.mark.slow

# Each of three days rewrites a tenth of the rows, and the last does so badly.
FILES = {
    "models/loader.sql": """
        {{ config(materialized='table', meta={'provenance': {'measure': 'none'} }) }}
        with digits as (DIGITS)
        select
          a.n * 100 + b.n * 10 + c.n as id,
          case when a.n = 0 or a.n > {{ var('day') }} then 100 when a.n < 3 or b.n > 3 then 110 end as amount,
          cast(case {% for day in range(1, var('day') + 1) %}
            when a.n = {{ day }} then '{{ var('times')[day] }}' {% endfor %}
            else '{{ var('times')[0] }}' end as {{ dbt.type_timestamp() }}) as synced_at
        from digits as a cross join digits as b cross join digits as c
        """.replace("DIGITS", DIGITS),
    "models/sources.yml": """
        sources: [{name: crm, schema: "{{ target.schema }}", tables: [{name: deals, identifier: loader}]}]
        """,
    "models/amounts.sql": """
        -- {{ ref('loader') }}
        select id, amount from {{ source('crm', 'deals') }}
        """,
}


def test_one_bad_load_shows_among_rewritten_rows(shop):
    project = shop.project_apart("loads")
    project.write(FILES)
    times = [f"{date.today() - timedelta(days=4 - day)} 01:00:00" for day in range(4)]
    *healthy, faulty = (
        project.dbt("run", "--vars", json.dumps({"day": day, "times": times})).output for day in (1, 2, 3)
    )

    assert "[WARNING] provenance" not in "".join(healthy)
    assert "crm.deals: amount is null in 40% of 100 new or changed rows (usually 0%)" in faulty.lower()
    [cause, *_] = json.loads(project.provenance("why", "amounts.amount", "--format", "json").stdout)["causes"]
    assert len(shop.rows(cause["query"])) == 40
