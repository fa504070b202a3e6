"""Each metric, each way of undoing a build, and `count_limit`, in a project and a store of their own."""

import pytest

pytestmark = [
    pytest.mark.slow,
    pytest.mark.only_on("duckdb", "snowflake", "bigquery", "redshift", "clickhouse"),
]

EVENTS = """
    {{ config(materialized='table', event_time='seen_at') }}
    {% for id, year in [(1, 2024), (2, 2024), (3, 2024), (4, 2099)] %}
    select {{ id }} as id,
        cast(nullif({{ 0 if bad and id == 2 else 7 + bad }}, 0) as {{ whole }}) as amount,
        cast('{{ year }}-01-0{{ id }} 12:00:00' as {{ time }}) as seen_at
    {{ 'union all' if not loop.last }}
    {% endfor %}
"""
TYPES = """
    {% set bad = var('bad', 0) %}
    {% set whole = provenance.column_types()['integer'] %}
    {% set time = 'datetime' if target.type == 'clickhouse' else dbt.type_timestamp() %}
"""
GATED = {
    "as_table": ("materialized='table'", ["null_rate(amount) > 0", "row_count_change > 20%"]),
    "as_view": ("materialized='view'", ["null_rate > 0"]),
    "appended": ("materialized='incremental'", ["duplicate_rate(id) > 0"]),
    "stale": ("materialized='table'", ["freshness > 1d"]),
    "batched": (
        "materialized='incremental', incremental_strategy='microbatch', event_time='seen_at', "
        "begin='2024-01-01', batch_size='day', concurrent_batches=false",
        ["null_rate(amount) > 40%", "duplicate_rate(id) > 0"],
    ),
}
# The others' microbatch strategies need more than a time column, or more than their stand-ins have.
WITH_BATCHES = ("duckdb", "snowflake")
WINDOW = ("--event-time-start", "2024-01-01", "--event-time-end", "2024-01-04")


@pytest.fixture(scope="module")
def gated(shop):
    project = shop.project_apart("gated")
    project.write({"models/events.sql": TYPES + EVENTS})
    for name, limit in {"small": 4, "large": 3}.items():
        settings = {"provenance": {"measure": "columns", "count_limit": limit}}
        config = f"{{{{ config(materialized='view', meta={settings}) }}}}"
        project.write({f"models/{name}.sql": config + " select * from {{ ref('events') }}"})
    for name, (config, conditions) in GATED.items():
        if name != "batched" or shop.warehouse.name in WITH_BATCHES:
            policy = {"lineage_policy": {"threshold": conditions, "action": "block"}}
            sql = f"{{{{ config({config}, meta={policy}) }}}} select * from {{{{ ref('events') }}}}"
            project.write({f"models/{name}.sql": sql})

    project.outputs = [project.dbt("run", *WINDOW, code=1).output]
    project.first_id = project.last_run_id
    project.outputs.append(project.dbt("run", *WINDOW, "--vars", "{bad: 1}", code=1).output)
    return project


def logged(project, run_id, name, columns="status, error_message"):
    where = f"run_id = '{run_id}' and node_id = 'model.shop.{name}'"
    [row] = project.warehouse.rows(f"select {columns} from gated_lineage.provenance_log where {where}")
    return row


def test_nothing_goes_wrong_in_recording(gated):
    assert "Could not" not in "".join(gated.outputs)


@pytest.mark.parametrize(
    ("name", "breach"),
    [
        ("as_table", "null_rate of amount is 25% (1 of 4 rows)"),
        ("as_view", "null_rate of amount is 25% (1 of 4 rows)"),
        ("appended", "duplicate_rate of id is 50% (4 of 8 rows)"),
    ],
)
def test_good_rows_pass_and_bad_ones_are_blocked(gated, name, breach):
    assert logged(gated, gated.first_id, name) == ("success", None)
    status, message = logged(gated, gated.last_run_id, name)
    assert status == "blocked"
    assert breach.lower() in message.lower()


@pytest.mark.parametrize("name", ["as_table", "appended"])
def test_readers_keep_the_last_good_rows(gated, name):
    assert gated.warehouse.rows(f"select amount from gated.{name}") == [(7,)] * 4


def test_a_first_build_that_is_blocked_leaves_no_table(gated):
    status, message = logged(gated, gated.first_id, "stale")
    assert (status, "days old" in message) == ("blocked", True)
    with pytest.raises(Exception, match=r"(?i)stale"):
        gated.warehouse.rows("select id from gated.stale")


@pytest.mark.only_on(*WITH_BATCHES)
def test_only_the_batches_before_the_bad_one_stay(gated):
    assert gated.warehouse.rows("select amount from gated.batched order by id") == [(8,), (7,), (7,)]
    assert "That of 2024-01-02 00:00 and those after" in logged(gated, gated.last_run_id, "batched")[1]


def test_a_profile_reads_no_more_than_the_limit(gated):
    profiled = "select distinct node_id, row_count from gated_lineage.column_profiles"
    assert gated.warehouse.rows(profiled) == [("model.shop.small", 4)]


def test_each_block_is_one_incident(gated):
    incidents = gated.warehouse.rows("select node_id, breach_count from gated_lineage.incidents")
    assert {("model.shop.stale", 2), ("model.shop.as_table", 1), ("model.shop.as_view", 1)} <= set(incidents)
