"""`--as-of` and `history`, over two runs with a change between them."""

import subprocess

import pytest

from integration_tests.graph.shop import RAW, ask, reached

BEFORE = {
    "models/sources.yml": "sources: [{name: raw, schema: raw, tables: [{name: orders}, {name: rates}]}]",
    "macros/cents.sql": "{% macro cents(column) %}{{ column }} * 100{% endmacro %}",
    "models/retired.sql": "select note from {{ source('raw', 'orders') }}",
    "models/orders.sql": """
        {{ config(materialized='table') }}
        select id, note, {{ cents('amount') }} as cents
        from {{ source('raw', 'orders') }}
    """,
}
AFTER = {
    "macros/cents.sql": "{% macro cents(column) %}cast({{ column }} * 100 as bigint){% endmacro %}",
    "models/retired.sql": None,
    "models/orders.sql": """
        {{ config(materialized='table') }}
        select id, rate, {{ cents('amount') }} as cents
        from {{ source('raw', 'orders') }} cross join {{ source('raw', 'rates') }}
        where status = 'paid'
    """,
}


def commit(project):
    git = ["git", "-C", project.folder, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for command in (["init", "-q"], ["add", "models", "macros"], ["commit", "-qm", "Change"]):
        subprocess.run([*git, *command], check=True)
    return subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()


@pytest.fixture(scope="module", params=[pytest.param("duckdb", marks=pytest.mark.slow), "postgres"])
def shop(make_project, request):
    project = make_project(request.param)
    for statement in RAW:
        project.warehouse.query(statement)
    project.runs, project.commits = [], []
    for files in (BEFORE, AFTER):
        project.write(files)
        project.commits.append(commit(project))
        project.dbt("run")
        project.runs.append(project.last_run_id)
    return project


def test_as_of_gives_the_graph_as_it_was(shop):
    ended = shop.warehouse.value("select min(ended_at) from lineage.runs")

    assert reached(ask(shop, "impact", "raw.orders")).keys() == {"orders"}
    for moment in (shop.runs[0][:8], ended.isoformat()):
        then = ask(shop, "impact", "raw.orders.note", "--as-of", moment)
        assert reached(then) == {"orders": ["note"], "retired": ["note"]}


@pytest.mark.parametrize(
    ("moment", "words"), [("2001-01-01", "The graph begins at"), ("it's", "is not a date")]
)
def test_a_moment_without_a_graph_is_explained(shop, moment, words):
    assert words in shop.provenance("upstream", "orders", "--as-of", moment, code=2).stderr


def test_history_lists_builds_and_changes(shop):
    history = ask(shop, "history", "orders")

    builds = [(one["run_id"], one["row_count"], one["row_count_change"]) for one in history["builds"]]
    assert builds == [(shop.runs[1], 2, -1), (shop.runs[0], 3, None)]
    changes = {one["kind"]: one for one in history["changes"]}
    assert {(one["run_id"], one["git_commit"]) for one in history["changes"]} == {
        (shop.runs[1], shop.commits[1])
    }
    assert "+where status = 'paid'" in changes["sql"]["diff"].splitlines()
    assert "+{% macro cents(column) %}cast(" in changes["sql"]["diff"]
    assert [changes["schema"][key] for key in ("added", "removed", "retyped")] == [
        ["rate"],
        ["note"],
        ["cents"],
    ]
    orders = shop.fqn("orders", "raw")
    assert {shop.fqn("rates", "raw"), f"{orders}.status → rows (filter)"} < set(changes["edges"]["added"])
    assert changes["edges"]["removed"] == [f"{orders}.note → note (identity)"]


def test_history_of_a_column_for_a_person(shop):
    printed = shop.provenance("history", "orders.rate").stdout

    assert f"commit {shop.commits[1][:8]}" in printed
    assert "+ rate integer" in printed.lower()
    assert "- note" not in printed


def test_history_of_the_past_of_a_source_and_of_a_deleted_model(shop):
    then = ask(shop, "history", "raw.orders", "--as-of", shop.runs[0])

    assert [(one["status"], one["row_count"]) for one in then["builds"]] == [("read", 3)]
    assert [one["run_id"] for one in ask(shop, "history", "retired")["builds"]] == shop.runs[:1]
