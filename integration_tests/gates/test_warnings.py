"""The warnings that need no policy, and the one about source columns, through real dbt."""

import re
from types import SimpleNamespace

import pytest

pytestmark = pytest.mark.slow

TABLE = "{{ config(materialized='table') }} "
FILES = {
    "models/schema.yml": """
        sources:
          - name: raw
            tables: [{name: orders}, {name: products}, {name: visits}, {name: wide}]
        models:
          - {name: muted, meta: {provenance: {warnings: false}}}
        """,
    "models/staged.sql": "select id, product_id from {{ source('raw', 'orders') }}",
    "models/lines.sql": TABLE
    + "select o.id from {{ ref('staged') }} as o "
    + "join {{ source('raw', 'products') }} as p on p.id = o.product_id",
    "models/report.sql": TABLE + "select id from {{ ref('lines') }}",
    "models/muted.sql": TABLE + "select id from {{ ref('lines') }} where id > {{ var('least', 0) }}",
    "models/moved.sql": "{{ config(materialized='table', alias='moved_' ~ var('least', 0)) }} "
    + "select id from {{ source('raw', 'orders') }} where id > {{ var('least', 0) }}",
    "models/growing.sql": TABLE + "select id from {{ source('raw', 'visits') }}",
    "models/by_var.sql": TABLE + "select 1 as {{ var('name', 'first_name') }}",
    "models/by_ref.sql": TABLE + "select max(id) as id from {{ ref(var('parent', 'lines')) }}",
    "models/edited.sql": TABLE + "select 1 as a",
    "models/after_edited.sql": TABLE + "select * from {{ ref('edited') }}",
    "models/narrow.sql": TABLE + "select id, price, note from {{ source('raw', 'wide') }}",
    "models/mended.sql": TABLE + "select note from {{ source('raw', 'wide') }}",
}


@pytest.fixture(scope="module")
def story(make_project):
    project = make_project("duckdb")
    query = project.warehouse.query
    query("""
        create schema raw;
        create table raw.orders as
        select i as id, i % 10 as product_id from generate_series(1, 1000) as numbers (i);
        create table raw.products as select i as id from generate_series(0, 9) as numbers (i);
        create table raw.visits as select i as id from generate_series(1, 1000) as numbers (i);
        create table raw.wide as select 1 as id, 2 as price, 3 as note, 4 as unread
        """)
    project.write(FILES)
    first = project.dbt("run").output

    query("insert into raw.visits select id + 1000 from raw.visits where id <= 100")
    project.write({"models/edited.sql": TABLE + "select 1 as a, 2 as b"})
    healthy = project.dbt("run").output

    query("""
        insert into raw.visits select id + 1100 from raw.visits where id <= 110;
        delete from raw.products where id < 3;
        alter table raw.wide rename column note to remark;
        alter table raw.wide alter column price type text;
        alter table raw.wide drop column unread
        """)
    project.write({"models/mended.sql": TABLE + "select remark from {{ source('raw', 'wide') }}"})
    faulty = project.dbt("run", "--vars", "{name: surname, parent: growing, least: 900}", code=1).output
    before, _, after = faulty.partition("START sql")
    summary = re.search(r"provenance: \d+ unusual changes.*(\n  .*)*", after).group()
    return SimpleNamespace(project=project, quiet=first + healthy, at_start=before, summary=summary)


def test_growth_and_edits_are_no_alarm(story):
    assert "[WARNING] provenance" not in story.quiet
    assert "growing:" not in story.summary


def test_lost_rows_are_told_once_where_they_were_lost(story):
    assert "raw.products: row count fell from 10 to 7 (-30%); lines and report followed" in story.summary
    assert (
        "the ratio of rows out to rows in went from 100% to 10% (100 of 1,000 in raw.orders)" in story.summary
    )
    assert "report:" not in story.summary


def test_a_model_keeps_its_history_under_a_new_alias(story):
    assert "moved: row count fell from 1,000 to 100" in story.summary


def test_schemas_and_edges_that_change_without_an_edit(story):
    changed = "its schema or edges changed with no code change"
    assert (
        f"by_var: {changed}: lost column first_name; gained column surname; var name changed" in story.summary
    )
    assert f"by_ref: {changed}: now reads growing; no longer reads lines" in story.summary
    assert "raw.wide: its schema changed: lost column note and unread" in story.summary


def test_they_can_be_muted_and_open_no_incident(story):
    assert "5 unusual changes" in story.summary
    assert "muted" not in story.summary
    assert story.project.warehouse.rows("select * from lineage.incidents") == []


def test_source_columns_that_are_read_are_checked_before_anything_builds(story):
    warnings = re.findall(r"provenance: (The source .*)", story.at_start)
    assert len(warnings) == 2
    assert "The source raw.wide has lost column note, which is read by narrow." in warnings
    assert re.search(r"(?i)retyped column price from integer to (text|varchar), .* narrow", story.at_start)


def test_a_lost_column_that_a_macro_fills_with_nulls_is_told_once(duckdb_project):
    project = duckdb_project
    filled = """
        {% set people = source('raw', 'people') %}
        {% set names = adapter.get_columns_in_relation(people) | map(attribute='name') | list %}
        select id, {{ 'age' if 'age' in names else 'null::bigint' }} as age from {{ people }}"""
    sources = "sources: [{name: raw, tables: [{name: people}]}]"
    project.write({"models/sources.yml": sources, "models/staged.sql": TABLE + filled})
    project.warehouse.query(
        "create schema raw; create table raw.people as select n as id, n % 70 as age from range(500) t(n)"
    )
    project.dbt("run")
    project.warehouse.query("alter table raw.people drop column age")
    output = project.dbt("run").output
    assert "1 unusual change." in output
    assert "raw.people: its schema changed: lost column age; staged followed\n" in output
