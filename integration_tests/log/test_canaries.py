"""Planted values reach nothing that we store, send or show, and a change of a variable is still noticed."""

import json
import shutil

import pytest

from dbt_provenance.graph.placeholders import filled, placeholder
from integration_tests.harness.alert_services import AlertServices
from integration_tests.harness.hosts import Local
from integration_tests.harness.server import Server
from integration_tests.log.canaries import ENVIRONMENT, VARS, leaks_in, plant, text_of
from integration_tests.log.shop import log_of, stored_rows

WAYS = {
    "python": {"warehouse_name": "duckdb"},
    "macros": {"warehouse_name": "postgres", "macros_only": True},
    "v2": {"warehouse_name": "duckdb", "dbt": "v2"},
}
POLICY = """
    models:
      - name: paid
        config:
          meta:
            lineage_policy: {threshold: null_rate > 0.05, columns: [pay]}
"""
# SQL from artifacts is safe even where the run's variables are not at hand.
ELSEWHERE = {name: "" for name in ENVIRONMENT if name not in ("PROVENANCE_PG_PASSWORD", "IN_YAML")}
EVERYTHING = """{
    datasets(limit: 10, offset: %d) {
        description sql
        columns { description expression reason steps { sql } inputs { expression } }
        builds { error } changes { diff }
    }
    incidents { reason }
}"""
MODELS = ["keys", "indirect", "top", "paid", "united", "unparsed", "raised", "miscast", "angry", "fetched"]


@pytest.fixture(scope="module")
def built(make_project):
    """Two runs of each way. The second has another `top`, another key, and another run id."""
    projects = {}

    def build(way):
        if way not in projects:
            project = make_project(**WAYS[way])
            channels = {"all": {"type": "webhook", "url": f"{services.url}/all"}}
            plant(project, alerts={"channels": channels, "default": "all"})
            project.write({"models/policy.yml": POLICY} if way == "python" else {})
            project.dbt("build", "--vars", VARS, code=1)
            project.first = log_of(project)
            project.env.update(ENCRYPTION_KEY="canary-key-next", DBT_CLOUD_RUN_ID="second-run")
            project.dbt("run", "--vars", VARS.replace("top: 2", "top: 4"), code=1)
            project.second = log_of(project)
            if way == "v2":
                project.host = Local()
                project.provenance("record", env=ELSEWHERE)
            project.services = services
            projects[way] = project
        return projects[way]

    with AlertServices() as services:
        yield build


@pytest.fixture(params=["python", *(pytest.param(way, marks=pytest.mark.slow) for way in ("macros", "v2"))])
def way(request):
    return request.param


def stored(project, build):
    [row] = project.warehouse.query(
        f"select * from lineage.transformations where transformation_id = '{build['transformation_id']}'"
    )
    return row


def test_no_table_holds_a_planted_value(built, way):
    project = built(way)
    assert leaks_in(repr(project.warehouse.rows("select * from analytics.keys")))
    tables = stored_rows(project)
    assert tables["transformation_log"] and tables["column_profiles"] and tables["pipeline_audit"]
    events = project.folder / "target/provenance/openlineage.jsonl"
    tables["events"] = "" if way == "macros" else events.read_text()
    assert {table: found for table, rows in tables.items() if (found := leaks_in(repr(rows)))} == {}


def test_no_file_event_alert_page_or_answer_holds_one(built, tmp_path):
    project = built("python")
    texts = {"alerts": repr(project.services.hooks)}
    assert "paid" in texts["alerts"]
    project.provenance("site", "--output", tmp_path / "site.html")
    project.provenance("report", "keys", "--output", tmp_path / "report.html", code=None)
    texts["extract"] = project.provenance("extract", "--format", "json", env=ELSEWHERE).output
    assert "written by hand" in texts["extract"]
    with Server(project) as server:
        for name in MODELS:
            for route in ("table", "columns", "upstream", "sql", "history", "why"):
                answer = server.client.get(f"/lineage/{route}/{name}")
                assert answer.status_code == 200, answer.text
                texts[f"{route}/{name}"] = answer.text
        texts["graphql"] = json.dumps([server.graphql(EVERYTHING % offset) for offset in (0, 10, 20)])
        assert "written by hand" in texts["graphql"] and "[redacted]" in texts["graphql"]
        texts["incidents"] = json.dumps(server.get("/lineage/incidents"))
    files = [*tmp_path.glob("*.html"), *(project.folder / "target/provenance").rglob("*")]
    assert {"site.html", "report.html", "openlineage.jsonl"} <= {file.name for file in files}
    texts.update({file.name: text_of(file) for file in files if file.is_file()})
    assert "written by hand" in texts["site.html"]
    assert {place: found for place, text in texts.items() if (found := leaks_in(text))} == {}


def test_a_placeholder_names_its_variable_and_the_rest_stays(built, way, monkeypatch):
    project = built(way)
    row = stored(project, project.first["keys"])
    variables = json.loads(row["variables"])
    assert variables["env_var:PII_SALT"] == placeholder("env_var:PII_SALT", "qzv")
    assert variables["var:keys"] == {"eu": [placeholder("var:keys", "canarylist")]}
    assert variables["env_var:DAY"] == "2024-03-04"
    if way == "v2":
        return
    assert f"email || '{placeholder('var:pepper', 'canarypepper')}' as peppered" in row["compiled_sql"]
    assert "'written by hand' as own" in row["compiled_sql"]
    assert "'2024-03-04' as date" in row["compiled_sql"]
    assert "'emea' as region" in stored(project, project.first["top"])["compiled_sql"]
    monkeypatch.setenv("PII_SALT", "qzv")
    monkeypatch.setenv("HASH_SALT", "changed since")
    sql, unfilled = filled(row["compiled_sql"], {"pepper": "canarypepper"})
    assert "md5(email || 'qzv')" in sql and "email || 'canarypepper'" in sql
    assert "env_var:HASH_SALT" in unfilled


def test_text_that_a_query_gave_is_a_placeholder(built, way):
    sql = stored(built(way), built(way).first["fetched"])["compiled_sql"]
    assert "'<query:result#" in sql and "'nobody'" in sql


def test_the_fetched_values_of_a_pivot_stay_since_they_name_its_columns(make_project):
    project = make_project("duckdb")
    sql = """
        {% set kind = run_query("select 'teap' || 'ot'").rows[0][0] if execute else 'none' %}
        select * from (select 'cup' as kind, 1 as n) pivot (sum(n) for kind in ('{{ kind }}'))
    """
    project.write({"models/pivoted.sql": sql})
    project.dbt("run")
    assert "in ('teapot')" in stored(project, log_of(project)["pivoted"])["compiled_sql"]
    assert "in ('teapot')" in (project.folder / "target/provenance/openlineage.jsonl").read_text()


def test_a_value_that_lacks_its_quotes_is_neither_stored_sent_nor_shown(make_project):
    project = make_project("duckdb")
    project.env.update(ENVIRONMENT)
    project.write(
        {
            "models/bare.sql": "select {{ var('pepper') }} as a, \"{{ env_var('IN_A_MACRO') }}\" as b",
            "models/changed.sql": "select {{ env_var('IN_A_MACRO') | upper }}x as a",
            "models/plain.sql": "select no_such_column",
        }
    )
    project.dbt("run", "--vars", VARS, code=1)
    events = (project.folder / "target/provenance/openlineage.jsonl").read_text()
    assert '"select no_such_column' in events
    project.dbt("compile", "--vars", VARS)
    extracted = project.provenance("extract", "--format", "json").output
    assert "var:pepper#" in extracted and "column no_such_column" in extracted
    assert leaks_in(events + extracted + repr(stored_rows(project))) == []


def test_saved_artifacts_do_not_differ_from_themselves(built, tmp_path):
    """They are outside the project, and lack the run's --vars."""
    project = built("python")
    shutil.copy(project.folder / "target/manifest.json", tmp_path)
    assert project.provenance("diff", "--state", tmp_path, "--format", "json").json["changes"] == []


def test_an_error_keeps_its_class_and_words(built, way):
    errors = {name: row["error_message"] for name, row in built(way).first.items()}
    assert "Error in model raised" in errors["raised"]
    assert "Table" not in errors["raised"] and "Value" not in errors["raised"]
    expected = "invalid input syntax for type date: " if way == "macros" else "Could not parse string "
    assert f"{expected}[redacted]" in errors["unparsed"]
    assert "No good: [redacted]" in errors["angry"]


def test_only_a_column_that_lineage_clears_has_a_range(built, way):
    ranged = built(way).warehouse.rows(
        "select distinct split_part(dataset_fqn, '.', 3), column_name from lineage.column_profiles "
        "where coalesce(cast(max_value as text), cast(max_time as text)) is not null "
        "and split_part(dataset_fqn, '.', 3) in ('people', 'paid', 'united')"
    )
    traced = {("paid", "id"), ("united", "id")} if way == "python" else set()
    assert set(ranged) == {("people", "id"), *traced}
    shifted = "select max_value from lineage.column_profiles where column_name = 'shifted'"
    assert set(built(way).warehouse.rows(shifted)) == {(None,)}


def test_a_build_points_to_the_values_that_built_it(built, way):
    project = built(way)
    first, second = project.first, project.second
    changed = {
        name for name in first if first[name]["transformation_id"] != second[name]["transformation_id"]
    }
    # dbt v2 does not show what a macro reads, so a model that calls one may read any of --vars.
    assert changed == {"top", "keys", "miscast", *(["indirect"] if way == "v2" else [])}
    before, after = (stored(project, run["top"]) for run in (first, second))
    assert [json.loads(row["variables"])["var:top"] for row in (before, after)] == [2, 4]
    assert after["compiled_sql"].endswith("id <= 4")
    assert way == "v2" or before["compiled_sql"].endswith("id <= 2")


def test_a_var_is_read_as_its_model_would_find_it_and_never_rendered(built, way):
    project = built(way)
    variables = json.loads(stored(project, project.first["untaken"])["variables"])
    assert variables.keys() == {"var:gone", "var:scoped"}
    assert variables["var:scoped"] == 2


def test_history_names_the_variable(built):
    project = built("python")
    history = json.loads(project.provenance("history", "top", "--format", "json").stdout)
    [change] = [change for change in history["changes"] if change["kind"] == "sql"]
    assert change["variables"] == ["var:top"]
    assert "-2\n+4" in change["diff"] and "where id <= 4" in change["diff"]
    assert "env_var:ENCRYPTION_KEY changed" in project.provenance("history", "keys").output


@pytest.mark.slow
def test_ids_are_equal_under_dbt_v2(built):
    old, new = (built(way).first for way in ("python", "v2"))
    for name in ("top", "paid", "miscast", "keys", "untaken", "stamped"):
        assert old[name]["transformation_id"] == new[name]["transformation_id"], name
