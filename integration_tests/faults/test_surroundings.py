"""dbt leaves no files, may write none, keeps no database, or has changed."""

import os
import subprocess
import sys

import pytest
import yaml

from integration_tests.faults.shop import assert_record_completes, open_shop, runs, warnings
from integration_tests.harness.processes import Result
from integration_tests.log.shop import column_edges

DBT = "from dbt.cli.main import cli\n{}\ncli()"
# Root writes wherever it likes, unless it gives that up.
AS_ANY_USER = (
    ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.geteuid() == 0 else []
)
CHANGES_TO_DBT = {
    "the plugin class": "import dbt.plugins; del dbt.plugins.dbtPlugin",
    "the event bus": "import sys, dbt.task.run; sys.modules['dbt_common.events.event_manager_client'] = None",
    "the adapters": "import dbt.adapters.base as base; base.BaseAdapter.get_macro_resolver = None",
    "the last event": "import dbt.cli.requires as requires; requires.fire_event = lambda *a, **k: None",
}


@pytest.fixture
def shop(duckdb_project):
    return open_shop(duckdb_project)


def run_python(project, *arguments, prefix=(), code=0):
    command = [*prefix, sys.executable, *arguments]
    done = subprocess.run(command, cwd=project.folder, env=project.env, capture_output=True, text=True)
    result = Result(done.returncode, done.stdout, done.stderr)
    assert result.code == code, result.output
    return result


def test_without_json_artifacts_the_hook_records_it_all(shop):
    assert not warnings(shop.dbt("run", "--no-write-json"))
    assert not (shop.folder / "target/run_results.json").exists()
    assert runs(shop) == [("success", True)]
    assert column_edges(shop, "two") == {("id", "one", "id", "IDENTITY")}
    shop.provenance("verify", "--strict")


@pytest.mark.slow
def test_a_read_only_target_folder_costs_no_lineage(shop):
    """dbt cannot run without writing there, so the files that it writes exist, and stay writable."""
    shop.dbt("run", "--vars", "{provenance: {enabled: false}}")
    target = shop.folder / "target"
    target.chmod(0o555)
    run_python(shop, "-m", "dbt_provenance", "record", prefix=AS_ANY_USER)
    result = run_python(shop, "-c", DBT.format(""), "run", prefix=AS_ANY_USER)
    target.chmod(0o755)
    assert not (target / "provenance").exists()
    [warning] = warnings(result)
    assert "openlineage.jsonl (Permission denied)" in warning
    assert runs(shop) == [("success", True)] * 2
    assert_record_completes(shop)


@pytest.mark.slow
def test_duckdb_in_memory_records_for_as_long_as_it_lives(shop):
    result = shop.dbt("run", env={"PROVENANCE_DUCKDB_PATH": ":memory:"})
    assert (warnings(result), "traced 2 columns" in result.output) == ([], True)
    refusal = shop.provenance("verify", code=2, env={"PROVENANCE_DUCKDB_PATH": ":memory:"}).stderr
    assert "vars.provenance.database" in refusal


@pytest.mark.slow
def test_duckdb_in_memory_can_keep_its_lineage_in_an_attached_file(shop):
    output = {"type": "duckdb", "path": ":memory:", "attach": [{"path": str(shop.warehouse.path)}]}
    shop.write(
        {"profiles.yml": yaml.safe_dump({"provenance_tests": {"target": "a", "outputs": {"a": output}}})}
    )
    shop.env["DBT_PROFILES_DIR"] = str(shop.folder)
    shop.settings(database="shop")
    assert not warnings(shop.dbt("run"))
    assert runs(shop) == [("success", True)]
    assert "already recorded" in shop.provenance("record").stdout
    shop.provenance("verify", "--strict")


@pytest.mark.slow
@pytest.mark.parametrize("moved", CHANGES_TO_DBT)
def test_if_dbt_moves_something_the_run_goes_on_with_one_warning(shop, moved):
    [warning] = warnings(run_python(shop, "-c", DBT.format(CHANGES_TO_DBT[moved]), "run", "--warn-error"))
    assert "dbt-provenance record" in warning
    assert_record_completes(shop)


@pytest.mark.slow
def test_under_strict_a_hook_that_cannot_start_fails_the_run(shop):
    change = "import dbt.adapters.duckdb, dbt.adapters.exceptions as errors; del errors.ApproximateMatchError"
    shop.settings(strict=True)
    assert "`strict` is on" in warnings(run_python(shop, "-c", DBT.format(change), "run", code=1))[-1]


@pytest.mark.slow
def test_a_fault_in_announcing_a_node_costs_no_lineage(shop):
    fault = "from dbt_provenance.exchange.openlineage.emitter import Emitter; Emitter.node_started = None"
    [warning] = warnings(run_python(shop, "-c", DBT.format(fault), "run"))
    assert "Could not announce the run" in warning
    assert runs(shop) == [("success", True)]
    assert column_edges(shop, "two") == {("id", "one", "id", "IDENTITY")}


def test_a_database_file_may_be_named_from_the_home_folder(shop):
    shop.env |= {"HOME": str(shop.warehouse.path.parent), "PROVENANCE_DUCKDB_PATH": "~/shop.duckdb"}
    shop.dbt("run")
    assert "success" in shop.provenance("history", "two").stdout
    shop.provenance("verify", "--strict")
