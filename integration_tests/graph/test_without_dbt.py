"""Questions and completion on a profile that needs no dbt."""

import subprocess
import sys

import pytest

from integration_tests.graph.shop import set_up

QUESTIONS = [
    "impact stg_orders.amount",
    "upstream revenue.total",
    "history revenue",
    "tagged pii",
    "why revenue",
]
WITHOUT_DBT = "import sys; sys.modules['dbt'] = None; from dbt_provenance.cli.main import run; run()"


@pytest.fixture(scope="module")
def shop(make_project, warehouse_name):
    project = set_up(make_project(warehouse_name))
    project.dbt("run")
    return project


def without_dbt(project, *words, **env):
    command = [sys.executable, "-c", WITHOUT_DBT, *words]
    done = subprocess.run(command, cwd=project.folder, env=project.env | env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("question", QUESTIONS)
def test_a_question_needs_no_dbt_and_gets_the_answer_that_dbts_connection_gives(shop, question):
    only_dbt_renders = "{provenance: {enabled: '{{ target.name is defined }}'}}"
    through_dbt = shop.provenance(*question.split(), "--vars", only_dbt_renders).stdout
    assert without_dbt(shop, *question.split()) == through_dbt


@pytest.mark.parametrize("source", ["store", "target folder"])
def test_a_shell_completes_datasets_and_columns(shop, source, tmp_path):
    def completed(typed):
        flags = f"--profiles-dir {tmp_path}" if source == "target folder" else ""
        words = f"dbt-provenance impact {flags} {typed}".split()
        shell = {"COMP_WORDS": " ".join(words), "COMP_CWORD": str(len(words) - 1)}
        lines = without_dbt(shop, _DBT_PROVENANCE_COMPLETE="bash_complete", **shell).split()
        return [line.removeprefix("plain,") for line in lines]

    assert completed("rev") == ["revenue"]
    assert completed("revenue.t") == ["revenue.total"]
    assert completed("nothing.") == []


@pytest.mark.parametrize("lacking", ["nothing", "project", "profile", "file"])
def test_diff_does_not_start_dbt_to_look_for_charts(shop, warehouse_name, lacking, tmp_path):
    if lacking == "file" and warehouse_name != "duckdb":
        pytest.skip("only DuckDB has a file")
    flags = {"project": ["--project-dir", tmp_path], "profile": ["--profiles-dir", tmp_path]}.get(lacking, [])
    env = {"PROVENANCE_DUCKDB_PATH": str(tmp_path / "none.duckdb")} if lacking == "file" else {}
    target = shop.folder / "target"
    words = ["diff", "--state", target, "--target-path", target, *flags]
    command = [sys.executable, "-X", "importtime", "-m", "dbt_provenance", *words]
    done = subprocess.run(command, cwd=shop.folder, env=shop.env | env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in imported and "dbt" not in imported
