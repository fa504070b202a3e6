"""Lineage follows the code, however dbt was called."""

import os
import shutil

import pytest

from dbt_provenance.analysis.extraction.workers import CHARACTERS_PER_WORKER
from integration_tests.extraction.answers import extract, places

pytestmark = pytest.mark.slow

FILES = {
    "seeds/events.csv": "\ufeffid;kind;seen_at\r\n1;a;2024-03-01 10:00:00\r\n",
    "models/schema.yml": """
        seeds:
          - {name: events, config: {delimiter: ";"}}
        models:
          - {name: kinds, latest_version: 1, versions: [{v: 1}, {v: 2}]}
    """,
    "models/stg.sql": "{{ config(event_time='seen_at') }} select * from {{ ref('events') }}",
    "models/kinds_v1.sql": "select id, kind from {{ ref('stg') }}",
    "models/kinds_v2.sql": "select id, upper(kind) as kind from {{ ref('stg') }}",
    "models/both.sql": "select * from {{ ref('kinds') }} union all select * from {{ ref('kinds', v=2) }}",
    "models/batched.sql": """
        {{ config(materialized='incremental', incremental_strategy='microbatch', event_time='seen_at',
                  batch_size='year', begin='2024-01-01') }}
        select id, seen_at from {{ ref('stg') }}
    """,
}


@pytest.fixture(scope="module")
def deployed(make_project):
    project = make_project("duckdb")
    project.write(FILES)
    project.dbt("build")
    built = extract(project)
    shutil.copytree(project.folder / "target", project.folder / "state")
    return project, built


def test_a_microbatch_models_rows_are_decided_by_its_parents_event_time(deployed):
    project, built = deployed
    recorded = (
        "select parent_column, column_name from lineage.column_lineage where dataset_fqn like '%.batched'"
    )
    assert set(project.warehouse.rows(recorded)) == {("id", "id"), ("seen_at", "seen_at"), ("seen_at", None)}
    assert {model["status"] for model in built.values()} == {"resolved"}
    assert places(built["batched"]["rows"]) == {"stg.seen_at"}


@pytest.mark.parametrize("command", ["compile", "run --empty", "parse"])
def test_another_command_is_no_change(deployed, command):
    project, built = deployed
    project.dbt(*command.split())
    assert project.provenance("diff", "--state=state", "--format=json").json["changes"] == []
    if command != "parse":
        assert extract(project) == built


def test_a_deferred_run_in_another_schema_shows_only_the_edit(deployed):
    project, _ = deployed
    project.write({"models/kinds_v2.sql": "select id, lower(kind) as kind from {{ ref('stg') }}"})
    project.write({"macros/schema.sql": "{% macro generate_schema_name(name, node) %}pr{% endmacro %}"})
    project.dbt("run", "--select=state:modified.body+", "--defer", "--state=state")
    [change] = project.provenance("diff", "--state=state", "--format=json").json["changes"]
    assert (change["node"], change["column"]) == ("model.shop.kinds.v2", "kind")
    assert change["impact"] == ["model.shop.both"]


@pytest.mark.skipif(os.cpu_count() < 2, reason="one core starts no worker")
def test_a_run_large_enough_for_workers_records_its_lineage(duckdb_project):
    padding = f"/* {'x' * CHARACTERS_PER_WORKER} */"
    duckdb_project.write(
        {
            "models/base.sql": "select 1 as id",
            **{
                f"models/m{n}.sql": f"select id + {n} as id from {{{{ ref('base') }}}} {padding}"
                for n in range(4)
            },
        }
    )
    duckdb_project.dbt("run", "--threads=4")
    assert duckdb_project.warehouse.value("select count(*) from lineage.column_lineage") == 4
