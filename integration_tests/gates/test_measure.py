"""`measure: columns`: what is kept of each column, and what never is."""

from datetime import datetime

import pytest

LIMITED = "{{ config(meta={'provenance': {'count_limit': 3} }) }}"
MODELS = {
    "models/sources.yml": """
        sources:
          - name: raw
            tables:
              - name: remote
              - {name: asked, config: {meta: {provenance: {measure: columns}}}}
              - name: people
                columns:
                  - {name: salary, tags: [pii]}
                  - {name: born, config: {meta: {contains_pii: true}}}
                  - {name: score, tags: [non_pii]}
        """,
    "models/renamed.sql": """
        select id, cast(salary as numeric(9, 2)) as pay, born, score as points, "Odd ""name" as odd
        from {{ source('raw', 'people') }}
        """,
    "models/copied.sql": "{{ config(materialized='table') }} select * from {{ ref('renamed') }}",
    "models/empty.sql": "{{ config(materialized='table') }} select id from {{ ref('renamed') }} where id < 0",
    "models/unmeasured.sql": "{{ config(meta={'provenance': {'measure': 'rows'} }) }} select 1 as id",
    "models/over_remote.sql": "select * from {{ source('raw', 'remote') }}",
    "models/over_asked.sql": "select * from {{ source('raw', 'asked') }}",
    "models/large.sql": LIMITED + "{{ config(materialized='table') }} select id from {{ ref('renamed') }}",
    "models/large_view.sql": LIMITED + "select * from generate_series(1, 4) as ids (id)",
    "models/broken.sql": "select cast(name as integer) as n from {{ source('raw', 'people') }}",
}


@pytest.fixture(scope="module")
def measured(make_project, warehouse_name):
    project = make_project(warehouse_name)
    project.warehouse.query("""
        create schema raw;
        create view raw.remote as select 1 as id;
        create view raw.asked as select 1 as id;
        create table raw.people (
            id integer, name text, salary integer, born date, score double precision, seen timestamp,
            ends timestamp, document json, list integer[], "Odd ""name" boolean);
        insert into raw.people values
            (1, 'Zebedee', 777001, '1971-02-03', 1.5, '2024-01-01 00:00:00.5', 'infinity',
                '{}', array[1], true),
            (2, 'Zebedee', 777002, '1972-02-03', 'NaN', '2024-01-03 00:00:00.5', '2024-01-01',
                '[]', array[1], null),
            (2, null, 777003, '1973-02-03', null, null, null, null, null, null),
            (7, 'Yolanda', null, null, 2.5, null, null, null, null, null)
        """)
    project.write(MODELS)
    project.settings(measure="columns")
    project.output = project.dbt("run").output
    return project


def profile(project, node, column):
    [row] = project.warehouse.query(
        f"select * from lineage.column_profiles where node_id like '%.{node}' and column_name = '{column}'"
    )
    return row


@pytest.mark.parametrize("node", ["people", "renamed", "copied"])
def test_sources_views_and_tables_are_profiled(measured, node):
    row = profile(measured, node, "id")
    figures = ["row_count", "null_count", "distinct_count", "min_value", "max_value", "mean_value"]
    assert [row[name] for name in figures] == [4, 0, 3, 1, 7, 3]


def test_times_have_a_range_and_a_mean(measured):
    row = profile(measured, "people", "seen")
    expected = [datetime(2024, 1, day, microsecond=500_000) for day in (1, 2, 3)]
    assert [row["min_time"], row["mean_time"], row["max_time"]] == expected


def test_values_that_are_not_finite_leave_a_gap(measured):
    score, ends = profile(measured, "people", "score"), profile(measured, "people", "ends")
    assert (score["min_value"], score["max_value"]) == (1.5, None)
    assert (ends["min_time"], ends["max_time"]) == (datetime(2024, 1, 1), None)


@pytest.mark.parametrize(
    ("column", "nulls", "distinct"), [("name", 1, 2), ("document", 2, 2), ("list", 2, 1), ('Odd "name', 3, 1)]
)
def test_other_types_are_only_counted(measured, column, nulls, distinct):
    row = profile(measured, "people", column)
    assert (row["null_count"], row["distinct_count"], row["min_value"]) == (nulls, distinct, None)


def test_no_text_or_personal_value_is_kept_even_downstream(measured):
    kept = str(measured.warehouse.rows("select * from lineage.column_profiles"))
    assert not [value for value in ["Zebedee", "Yolanda", "77700", "(1971,", "(1972,"] if value in kept]
    assert profile(measured, "copied", "pay")["null_count"] == 1
    assert profile(measured, "copied", "points")["min_value"] == 1.5


def test_the_scan_also_counts_views_and_empty_tables(measured):
    counts = dict(measured.warehouse.rows("select table_name, row_count from lineage.provenance_log"))
    expected = {"renamed": 4, "copied": 4, "empty": 0, "unmeasured": None, "broken": None}
    assert {name: counts[name] for name in expected} == expected
    reads = measured.warehouse.rows("select row_count from lineage.source_reads order by node_id")
    assert reads == [(1,), (4,), (None,)]


def test_nothing_over_the_limit_is_profiled_nor_what_may_be_federated_unless_it_asks(measured):
    nodes = measured.warehouse.rows("select distinct node_id from lineage.column_profiles")
    profiled = {node_id.rpartition(".")[2] for (node_id,) in nodes}
    assert profiled == {"people", "renamed", "copied", "empty", "asked", "over_asked"}


def test_a_view_that_cannot_be_read_is_a_warning_without_its_values(measured):
    assert f"Could not profile {measured.fqn('broken')}" in measured.output
    assert "Zebedee" not in measured.output


def test_incidents_and_trust_exist_without_any_policy(measured):
    assert measured.warehouse.rows("select * from lineage.incidents") == []
    assert measured.warehouse.rows("select status, count(*) from lineage.trust group by 1") == [
        ("trusted", 12)
    ]


SALTED_BY_A_MACRO = {
    "macros/salted.sql": "{% macro salted(id) %}{{ id }} + {{ env_var('ID_SALT') }}{% endmacro %}",
    "models/shifted.sql": "{{ config(materialized='table') }} select {{ salted(0) }} as moved",
}
SALTED_BY_A_HOOK = {
    "models/shifted.sql": "{{ config(materialized='table') }} select 0 as moved",
    "models/shifted.yml": """
        models:
          - name: shifted
            config: {post_hook: "update {{ this }} set moved = {{ env_var('ID_SALT') }}"}
        """,
}


@pytest.mark.parametrize("files", [SALTED_BY_A_MACRO, SALTED_BY_A_HOOK], ids=["macro", "hook"])
@pytest.mark.parametrize("macros_only", [False, True], ids=["with Python", "without"])
def test_no_figure_gives_away_a_secret_number(make_project, files, macros_only):
    project = make_project("duckdb", macros_only=macros_only)
    project.env["ID_SALT"] = "80417733"
    project.write(files)
    project.settings(measure="columns")
    project.dbt("run")
    assert project.warehouse.value("select min_value from lineage.column_profiles") is None
    assert "total" not in project.warehouse.value("select sketches from lineage.measurements")
