"""`diff --data` after real builds: deferred, stale, sampled, empty, and in another file."""

import shutil

import pytest

from tests.review.builds import by_name, causes, rows

pytestmark = pytest.mark.slow

RAW = """
    create schema raw;
    create table raw.events as
    select n as id, timestamp '2025-01-01' + to_hours(n * 6) as seen_at, n * 100 as cents
    from range(20) as t (n)
"""
PRICED = "select id, seen_at, cents / {} as amount from {{{{ source('raw', 'events') }}}}"
FILES = {
    "models/sources.yml": "sources: [{name: raw, tables: [{name: events, config: {event_time: seen_at}}]}]",
    "models/priced.sql": PRICED.format(100),
    "models/rates.sql": "select 2 as rate",
    "models/total.sql": "select sum(amount * rate) as total from {{ ref('priced') }}, {{ ref('rates') }}",
    "models/latest.sql": """
        {{ config(materialized='incremental', unique_key='id') }}
        select id, amount from {{ ref('priced') }}
        {% if is_incremental() %} where id > (select max(id) from {{ this }}) {% endif %}
    """,
    "snapshots/kept.sql": """
        {% snapshot kept %}
        {{ config(unique_key='id', strategy='check', check_cols='all') }}
        select id, amount from {{ ref('priced') }} where id < 5 and amount >= 0
        {% endsnapshot %}
    """,
}


def test_each_kind_of_build_gets_a_true_answer_or_none(make_project):
    project = make_project("duckdb", macros_only=True)
    project.warehouse.query(RAW)
    project.write(FILES)
    project.configure(models={"shop": {"+materialized": "table"}})
    project.dbt("build")
    shutil.copytree(project.folder / "target", project.folder / "prod")
    project.env["PROVENANCE_SCHEMA"] = "branch"

    def compared(*command):
        project.dbt(*command, "--defer", "--state", "prod")
        answer = project.provenance("diff", "--state", "prod", "--data", "--format", "json").json
        return by_name(answer), {one["node"].split(".")[-1]: one["reason"] for one in answer["left_out"]}

    project.warehouse.query("insert into raw.events values (20, '2025-02-01', 1)")
    project.write({"models/priced.sql": PRICED.format(1)})
    data, left_out = compared("build", "-s", "state:modified+")
    assert (set(data), left_out) == ({"priced", "total", "latest", "kept"}, {})
    assert (rows(data["priced"]), data["priced"]["causes"]) == ((20, 21, 1, 0, 19), [])
    assert data["priced"]["other_causes"] == [
        {
            "kind": "sources_loaded",
            "text": "raw.events had 20 rows when the base was built, and 21 for the branch",
        }
    ]
    total = data["total"]["columns"]["total"]
    assert (causes(total), total["other_causes"]) == (["priced.amount"], data["priced"]["other_causes"])
    assert (rows(data["latest"]), rows(data["kept"])) == ((20, 21, 1, 0, 19), (5, 5, 0, 0, 4))

    window = "{'start': '2025-01-02', 'end': '2025-01-03'}"
    data, left_out = compared("run", "-s", "priced", "total", "--sample", window)
    assert rows(data["priced"]) == (4, 4, 0, 0, 4)
    assert "needs a --where" in left_out["total"]
    assert left_out["latest"] == "it has not been built since priced was"

    data, left_out = compared("run", "-s", "priced", "--empty")
    assert (data, left_out["priced"]) == ({}, "it was built with --empty")

    # The branch moves to a file of its own, beside the base's.
    branch_file = project.warehouse.path.with_name("branch_file.duckdb")
    project.env["PROVENANCE_DUCKDB_PATH"] = str(branch_file)
    project.write({"models/priced.sql": PRICED.format(100), "models/rates.sql": "select 3 as rate"})
    data, left_out = compared("run", "-s", "rates")
    assert (causes(data["rates"]), left_out) == ([], {"total": "it is not built in the branch's target"})
    assert causes(data["rates"]["columns"]["rate"]) == ["rates.rate"]

    project.write({"models/rates.sql": "select 4 as rate"})
    assert compared("compile", "-s", "rates")[1]["rates"] == "it has not been built since it was edited"
