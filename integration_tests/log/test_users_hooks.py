"""dbt skips our hooks when one of the user's own fails before them."""

import json

import pytest

from integration_tests.log.shop import log_of

GATED = """
    {{ config(materialized='table',
              meta={'lineage_policy': {'threshold': 'row_count < 2', 'action': 'block'}}) }}
    select 1 as id
"""


@pytest.mark.parametrize("hook", ["select no_such_column", "{{ 1 / 0 if execute }}"])
def test_a_failed_end_hook_is_an_error_and_loses_no_build(duckdb_project, hook):
    project = duckdb_project
    project.write({"models/one.sql": "select 1 as id"})
    project.configure(**{"on-run-end": hook})
    assert project.dbt("run", code=None).code
    assert project.warehouse.rows("select status, is_recorded from lineage.runs") == [("error", True)]
    assert project.warehouse.rows("select table_name, status from lineage.provenance_log") == [
        ("one", "success")
    ]


def test_gates_hold_after_a_failed_start_hook(project):
    project.write({"models/one.sql": GATED})
    project.configure(
        **{"on-run-start": "select no_such_column"}, flags={"skip_nodes_if_on_run_start_fails": False}
    )
    project.dbt("run", code=1)
    assert log_of(project)["one"]["status"] == "blocked"
    assert project.warehouse.rows("select status, is_recorded from lineage.runs") == [("error", True)]


def test_a_run_that_fails_before_our_start_hook_is_an_error(duckdb_project):
    project = duckdb_project
    project.write({"models/one.sql": "select 1 as id"})
    project.configure(**{"on-run-start": "{{ 1 / 0 if execute }}"})
    project.dbt("run", code=2)
    project.configure(**{"on-run-start": []})
    project.dbt("run", "--selector", "no_such_selector", code=2)
    project.write({"models/one.sql": "{{ config(database='no_such_database') }} select 1 as id"})
    project.dbt("run", code=2)
    project.dbt("run", "--select", "no_such_model")
    runs = project.warehouse.rows("select status, is_recorded from lineage.runs order by started_at")
    assert runs == [("error", True)] * 3 + [("success", True)]


def test_a_build_is_kept_after_a_failed_end_hook(project):
    project.write({"models/one.sql": "{{ config(materialized='table') }} select 1 as id"})
    project.settings(keep=2)
    project.configure(**{"on-run-end": "select no_such_column"})
    assert "[WARNING] provenance" not in project.dbt("run", code=1).output
    kept = json.loads(project.provenance("restore", "one", "--list", "--format", "json").stdout)
    assert [build["run_id"] for build in kept["builds"]] == [project.last_run_id]
