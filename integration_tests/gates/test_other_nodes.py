"""Policies beyond plain models and plain runs."""

import pytest

pytestmark = pytest.mark.slow

TABLE = "{{ config(materialized='table') }} "


def test_seeds_snapshots_views_and_files_are_gated(duckdb_project, run_and_look):
    project = duckdb_project
    project.write(
        {
            "people.csv": "id,email\n1,a\n2,b\n",
            "seeds/codes.csv": "code\n1\n2\n",
            "models/viewed.sql": "select * from {{ source('files', 'people') }}",
            "models/behind_view.sql": TABLE + "select * from {{ ref('viewed') }}",
            "models/numbers.sql": TABLE + "select * from range({{ var('rows', 10) }}) as numbers (id)",
            "models/as_view.sql": "select * from range({{ var('rows', 10) }}) as numbers (id)",
            "snapshots/history.sql": """
                {% snapshot history %}
                {{ config(unique_key='id', strategy='check', check_cols='all', schema=none) }}
                select * from range({{ 12 - var('rows', 10) }}) as numbers (id)
                {% endsnapshot %}
                """,
        }
    )
    location = """{external_location: "read_csv('people.csv') as people"}"""
    files = "sources: [{name: files, meta: " + location + ", tables: [{name: people, %s}]}]\n"
    project.write({"models/schema.yml": files % "meta: {}"})
    project.dbt("build")

    def blocking(threshold):
        return f"config: {{meta: {{lineage_policy: {{threshold: {threshold}, action: block}}}}}}"

    schema = [
        files % blocking("null_rate > 0"),
        f"seeds: [{{name: codes, {blocking('duplicate_rate > 0')}}}]\n",
        f"snapshots: [{{name: history, {blocking('row_count > 5')}}}]\n",
        f"models: [{{name: numbers, {blocking('row_count_change > 0.1')}}},\n",
        f"  {{name: as_view, {blocking('null_rate(gone) > 0')}}}]\n",
    ]
    project.write(
        {
            "models/schema.yml": "".join(schema),
            "people.csv": "id,email\n1,\n",
            "seeds/codes.csv": "code\n1\n1\n1\n",
        }
    )
    counts = {"codes": 2, "history": 2, "numbers": 10, "as_view": 10, "behind_view": 2}
    seen = run_and_look(project, "build", "--exclude", "viewed", "--vars", "rows: 3", code=1, tables=counts)

    assert seen.statuses == dict.fromkeys(counts, "blocked")
    assert seen.counts == counts
    assert "from 10 to 3" in seen.builds["numbers"]["error_message"]
    assert "it has no column 'gone'" in seen.builds["as_view"]["error_message"]

    assert run_and_look(project, "run", "--empty", "-s", "numbers").checks == []


def test_a_retry_is_gated_too_and_batches_keep_their_grants(postgres_project, run_and_look):
    project = postgres_project
    project.macros_only = True
    project.warehouse.query("""
        create schema raw;
        create table raw.events as
        select i as id, nullif(i, 1) as amount, date '2024-01-01' + i as day from generate_series(0, 2) as i
        """)
    project.write(
        {
            "models/schema.yml": """
                sources:
                  - name: raw
                    tables:
                      - name: events
                        config:
                          event_time: day
                          loaded_at_field: day::timestamp
                          freshness: {warn_after: {count: 2, period: day}}
                        meta: {lineage_policy: {threshold: freshness > 1w}}
                """,
            "models/daily.sql": """
                {{ config(
                    materialized='incremental', incremental_strategy='microbatch', unique_key='id',
                    event_time='day', begin='2024-01-01', batch_size='day', grants={'select': ['public']},
                    meta={'lineage_policy': {'threshold': ['null_rate > 0', 'row_count < 3'],
                        'action': 'block'}}
                ) }}
                select * from {{ source('raw', 'events') }}
                """,
        }
    )
    window = ("--event-time-start", "2024-01-01", "--event-time-end", "2024-01-04")
    blocked = run_and_look(project, "--warn-error", "run", *window, code=1, tables=["daily"])
    assert (blocked.statuses, blocked.counts) == ({"daily": "blocked"}, {"daily": 1})

    assert run_and_look(project, "retry", code=1, tables=["daily"]).counts == {"daily": 1}

    project.warehouse.query("update raw.events set amount = 1")
    retried = run_and_look(project, "retry", tables=["daily"])
    assert (retried.counts, list(retried.open)) == ({"daily": 3}, ["events"])
    assert project.warehouse.value("select has_table_privilege('public', 'analytics.daily', 'select')")

    project.warehouse.query("update raw.events set day = current_date")
    assert "the incident on " + project.fqn("events", "raw") in project.dbt("source", "freshness").output
