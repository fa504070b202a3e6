"""dbt's own flags and habits work as they do without us."""

import json

import pytest

from integration_tests.log.shop import log_of


@pytest.fixture(scope="module")
def shop(make_project):
    project = make_project("duckdb")
    project.write(
        {
            "models/one.sql": "select 1 as id",
            "models/broken.sql": "select no_such_column from {{ ref('one') }}",
            "models/below.sql": "select * from {{ ref('broken') }}",
            "tests/finds_a_row.sql": "{{ config(severity='warn') }} select id from {{ ref('one') }}",
        }
    )
    return project


def test_fail_fast_logs_every_model_and_json_output_stays_json(shop):
    output = shop.dbt("build", "--fail-fast", "--store-failures", "--log-format", "json", code=1).stdout
    messages = [json.loads(line)["info"]["msg"] for line in output.splitlines()]
    assert messages[-1].startswith("provenance: logged 3 builds and 1 check")
    statuses = {name: row["status"] for name, row in log_of(shop).items()}
    assert statuses == {"one": "success", "broken": "error", "below": "skipped"}
    assert shop.warehouse.rows("select status, failures from lineage.pipeline_audit") == [("warn", 1)]


def test_a_quiet_run_prints_nothing_and_parses_nothing_again(shop):
    shop.dbt("parse")
    assert shop.dbt("run", "--select", "one", "--quiet", "--log-path", "quiet").output.strip() == ""
    assert list(log_of(shop)) == ["one"]
    assert "no changes found, skipping parsing" in (shop.folder / "quiet" / "dbt.log").read_text("utf-8")
