"""`action: block`, from nothing but `meta`, and with no Python installed on one of the warehouses."""

import re
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import pytest

from integration_tests.harness.project import REPOSITORY

NULLS = "{'lineage_policy': {'threshold': 'null_rate > 5%', 'columns': ['email'], 'action': 'block'} }"
ORDERS = "select * from {{ source('raw', 'orders') }}"
GATED = {
    "as_table": "materialized='table'",
    "as_merged": "materialized='incremental', unique_key='id', incremental_strategy='merge'",
    "as_replaced": "materialized='incremental', unique_key='id', incremental_strategy='delete+insert'",
    "as_batches": "materialized='incremental', incremental_strategy='microbatch', unique_key=key, "
    "event_time='placed_at', begin='2024-01-01', batch_size='day'",
    "hooked_early": "materialized='table', pre_hook=before_begin('select 1')",
    "committing": "materialized='table', post_hook='commit; begin'",
}
KEY = "{% set key = 'id' if target.type == 'postgres' else none %}"
FILES = {
    **{
        f"models/{name}.sql": f"{KEY}{{{{ config({config}, meta={NULLS}) }}}} {ORDERS}"
        for name, config in GATED.items()
    },
    "models/child.sql": "{{ config(materialized='table') }} select * from {{ ref('as_table') }}",
    "models/batch_child.sql": "{{ config(materialized='table') }} select * from {{ ref('as_batches') }}",
    "models/cleaned.sql": f"""
        {{{{ config(materialized='table', meta={NULLS},
            post_hook='delete from {{{{ this }}}} where email is null') }}}}
        {ORDERS}
        """,
    "models/inlined.sql": "{{ config(materialized='ephemeral') }} select * from {{ source('raw', 'users') }}",
    "models/reader.sql": "{{ config(materialized='table') }} select * from {{ ref('inlined') }}",
    "models/direct.sql": "{{ config(materialized='table') }} select * from {{ source('raw', 'users') }}",
    "models/watcher.sql": "{{ config(materialized='table') }} " + ORDERS,
    "models/shrinking.sql": "{{ config(materialized='table') }} " + ORDERS + " where email is not null",
    "models/schema.yml": """
        sources:
          - name: raw
            tables:
              - {name: orders, config: {event_time: placed_at}}
              - name: users
                meta: {lineage_policy: {threshold: duplicate_rate > 0, columns: id, action: block}}
        models:
          - name: watcher
            meta: {lineage_policy: {source: raw.orders, threshold: null_rate > 0.05, action: block}}
          - name: shrinking
            config:
              meta:
                provenance: {measure: columns}
                lineage_policy: {threshold: [row_count < 1, row_count_change > 0.2], action: block}
        """,
}
RUN = ("run", "--event-time-start", "2024-01-01", "--event-time-end", "2024-01-04")
TABLES = [*GATED, "child", "reader", "watcher", "shrinking"]


@pytest.fixture(scope="module")
def story(make_project, warehouse_name, run_and_look):
    project = make_project(warehouse_name, macros_only=warehouse_name == "postgres")
    query = project.warehouse.query
    query("""
        create schema raw;
        create table raw.orders as
        select i as id, 'a@b' as email, timestamp '2024-01-01' + (i % 3) * interval '1 day' as placed_at
        from generate_series(1, 90) as numbers (i);
        create table raw.users as select i as id from generate_series(1, 10) as numbers (i)
        """)
    project.write(FILES)
    project.settings(measure="none")

    def look(*flags, code):
        seen = run_and_look(project, *RUN, *flags, code=code, tables=TABLES)
        seen.emails = {
            name: project.warehouse.value(f"select count(email) from analytics.{name}") for name in GATED
        }
        return seen

    good = look(code=0)
    query("update raw.orders set email = null where id % 3 = 1; insert into raw.users values (1)")
    bad = look(code=1)
    refreshed = look("--full-refresh", code=1)
    relations = project.warehouse.rows(
        "select table_name from information_schema.tables where table_schema = 'analytics'"
    )
    query("update raw.orders set email = 'a@b'; delete from raw.users; insert into raw.users values (1), (2)")
    return SimpleNamespace(
        project=project, good=good, bad=bad, refreshed=refreshed, relations=relations, mended=look(code=0)
    )


def test_healthy_data_passes_every_check(story):
    assert set(story.good.statuses.values()) == {"success"}
    assert [check["status"] for check in story.good.checks] == ["pass"] * 11
    assert story.good.incidents == []


@pytest.mark.parametrize("name", GATED)
@pytest.mark.parametrize("run", ["bad", "refreshed"])
def test_the_last_good_table_stays(story, run, name):
    seen = getattr(story, run)
    assert (seen.statuses[name], seen.counts[name], seen.emails[name]) == ("blocked", 90, 90)


def test_nothing_is_left_behind(story):
    assert {name for (name,) in story.relations} == {*TABLES, "batch_child", "cleaned", "direct"}
    nodes = story.project.artifact("manifest.json")["nodes"]
    assert nodes["model.shop.as_table"]["config"]["post-hook"] == []


def test_children_are_skipped(story):
    assert (story.bad.statuses["child"], story.bad.statuses["batch_child"]) == ("skipped", "skipped")


def test_the_gate_sees_what_the_models_own_hooks_leave(story):
    assert (story.bad.statuses["cleaned"], story.bad.builds["cleaned"]["row_count"]) == ("success", 60)


def test_the_rejected_build_is_logged_with_its_figures(story):
    assert story.bad.builds["shrinking"]["row_count"] == 60
    assert "null_rate of email is 33.3% (30 of 90 rows)" in story.bad.builds["as_table"]["error_message"]
    assert "in the batch of 2024-01-02" in story.bad.builds["as_batches"]["error_message"]
    [check] = [check for check in story.bad.checks if check["node_id"] == "model.shop.as_table"]
    assert (check["status"], check["column_name"], check["failures"]) == ("fail", "email", 30)
    assert {(row["row_count"], row["is_rejected"]) for row in story.bad.profiles} == {(60, True)}


def test_a_rejected_build_is_no_baseline(story):
    assert "from 90 to 60" in story.refreshed.builds["shrinking"]["error_message"]
    assert story.mended.statuses["shrinking"] == "success"


def test_a_blocked_source_stops_its_readers_with_one_incident(story):
    assert (story.bad.statuses["reader"], story.bad.statuses["direct"]) == ("blocked", "blocked")
    assert story.bad.counts["reader"] == 10
    assert "duplicate_rate of id" in story.bad.open["users"]["reason"]
    assert not {"reader", "direct"} & set(story.bad.open)


def test_a_watcher_is_stopped_and_the_incident_is_on_what_it_watches(story):
    assert story.bad.statuses["watcher"] == "blocked"
    assert "orders" in story.bad.open and "watcher" not in story.bad.open


def test_an_incident_lasts_until_recovery(story):
    ids = [
        [incident["incident_id"] for incident in sorted(run.incidents, key=lambda row: row["dataset_fqn"])]
        for run in (story.bad, story.refreshed, story.mended)
    ]
    assert ids[0] == ids[1] == ids[2]
    assert {incident["status"] for incident in story.refreshed.incidents} == {"open"}
    assert {incident["status"] for incident in story.mended.incidents} == {"closed"}
    assert f"the incident on {story.project.fqn('users', 'raw')} is closed" in story.mended.output


def test_downstream_is_suspect_until_then(story):
    reader = story.bad.trust["reader"]
    assert (reader["status"], reader["depth"]) == ("suspect", 1)
    assert reader["reason"].startswith(f"Downstream of {story.project.fqn('users', 'raw')}: duplicate_rate")
    assert {row["status"] for row in story.mended.trust.values()} == {"trusted"}


def test_only_apply_grants_shadows_one_of_dbts_macros():
    """While a microbatch model is gated, dbt dispatches to this package first."""

    def dispatched(*folders):
        code = "".join(file.read_text() for folder in folders for file in Path(folder).rglob("*.sql"))
        return set(re.findall(r"macro\s+[a-z]+__(\w+)", code))

    theirs = dispatched(*find_spec("dbt.include").submodule_search_locations)
    assert dispatched(REPOSITORY / "macros") & theirs == {"apply_grants"}
