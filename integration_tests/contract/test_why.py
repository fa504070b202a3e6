"""After one good run, a source with no unique column gets some rows twice, and two models are edited."""

import json

import pytest

from integration_tests.contract.test_large_tables import DIGITS

pytestmark = pytest.mark.slow

UNMEASURED = "{{ config(materialized='table', meta={'provenance': {'measure': 'none'} }) }}"
FILES = {
    "models/line_loader.sql": f"""{UNMEASURED}
        with digits as ({DIGITS})
        select a.n * 10 + b.n as basket, c.n as line
        from digits as a cross join digits as b cross join digits as c
        {{% if var('again', false) %}}
          union all select a.n * 10 + b.n as basket, 1 as line from digits as a cross join digits as b
        {{% endif %}}""",
    "models/price_loader.sql": f"""{UNMEASURED}
        with digits as ({DIGITS})
        select a.n * 10 + b.n as id, case when b.n < 2 then 'app' else 'web' end as channel,
          cast(100 as {{{{ dbt.type_float() }}}}) as price
        from digits as a cross join digits as b""",
    "models/sources.yml": """
        sources:
          - name: till
            schema: "{{ target.schema }}"
            tables: [{name: lines, identifier: line_loader}, {name: prices, identifier: price_loader}]
        """,
    "models/baskets.sql": "select basket, line from {{ source('till', 'lines') }}\n"
    "-- {{ ref('line_loader') }}",
    "models/prices.sql": """
        -- {{ ref('price_loader') }}
        with read_in as (select id, channel, price from {{ source('till', 'prices') }})
        select id, channel, price from read_in where id >= 0""",
    "models/halves.sql": "select id, price / 2 as price from {{ source('till', 'prices') }}\n"
    "-- {{ ref('price_loader') }}",
    "models/takings.sql": "select sum(price) as price from {{ ref('prices') }}",
}
ENDLESS = """
    select sum(a.id + 1) as pairs from {{ source('till', 'prices') }} as a
    {% for name in 'bcdefg' %} cross join {{ source('till', 'prices') }} as {{ name }} {% endfor %}
    where a.id + b.id + c.id + d.id + e.id + f.id + g.id > 0"""


@pytest.fixture(scope="module")
def project(shop):
    project = shop.project_apart("edits")
    project.write(FILES)
    project.dbt("run")
    edits = {"models/prices.sql": ("id >= 0", "channel <> 'app'"), "models/halves.sql": ("/ 2", "* 0.5")}
    project.write({path: FILES[path].replace(*edit) for path, edit in edits.items()})
    project.printed = project.dbt("run", "--vars", "{again: true}").output
    return project


def causes(project, name):
    return json.loads(project.provenance("why", name, "--format", "json").stdout)["causes"]


def test_copies_show_where_no_one_column_is_the_key(shop, project):
    if not shop.engine.declared["checksum"]:
        pytest.skip("It has no checksum of a row.")
    assert "till.lines: 9.1% of 1,100 rows are copies of others\n" in project.printed


def test_an_edit_is_tried_on_today_s_inputs(project):
    [cause] = causes(project, "takings.price")
    assert "lowers its price by 20%" in cause["evidence"].lower()
    assert (cause["segment"]["column"].lower(), cause["segment"]["values"]) == ("channel", ["app"])


def test_an_edit_that_changes_no_row_is_no_cause(project):
    assert causes(project, "halves.price") == []


@pytest.mark.only_on("duckdb", "postgres", "redshift", "trino")
def test_a_query_that_would_run_for_days_is_cancelled(project):
    """The other engines' stand-ins cannot cancel a query."""
    for sql in (ENDLESS, ENDLESS.replace("a.id + 1", "a.id + 2")):
        project.write({"models/endless.sql": sql})
        project.dbt("run", "--select", "endless")
    answer = json.loads(
        project.provenance("why", "endless.pairs", "--timeout", "3", "--format", "json").stdout
    )
    assert [cause["kind"] for cause in answer["causes"]] == ["code_change"]
    assert answer["notes"][0] == "The edit to endless was not tried on the data, so its effect is not known."
