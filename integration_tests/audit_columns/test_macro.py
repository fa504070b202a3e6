"""`with_audit_columns`, over a project that is compiled, built, and built again on changed sources."""

from datetime import datetime
from types import SimpleNamespace

import pytest

from integration_tests.audit_columns.conftest import (
    AUDIT_COLUMNS,
    RAW_DATA,
    SECOND_DAY,
    by_id,
    columns_of,
    warnings_in,
)

ORDERS = "select id, customer_id, amount, day from {{ source('till', 'orders') }}"
NEW_ORDERS = ORDERS + " {% if is_incremental() %} where day > (select max(day) from {{ this }}) {% endif %}"
ORIGIN = "origin={'file': 'file', 'batch': 'day', 'loaded_at': 'loaded'}"


def stamped(select, config="materialized='table'", arguments=""):
    return (
        f"{{{{ config({config}) }}}}\nwith final as ({select})\n"
        f"{{{{ provenance.with_audit_columns('final', {arguments}) }}}}"
    )


def incremental(strategy, more=""):
    return f"materialized='incremental', unique_key='id', incremental_strategy='{strategy}', {more}"


MODELS = {
    "orders": stamped(ORDERS),
    "customers": stamped("select * from {{ source('crm', 'customers') }}", "materialized='view'"),
    "customers_again": stamped("select * from {{ ref('customers') }}", "materialized='view'"),
    "joined": stamped(
        "select id, name from {{ ref('orders') }} join {{ ref('customers') }} using (customer_id)"
    ),
    "restamped": stamped("select * from {{ ref('orders') }}"),
    "widened": stamped("select *, amount * 2 as doubled from {{ ref('orders') }}", "materialized='view'"),
    "named": stamped(
        "select * from {{ ref('orders') }}", arguments="columns=['day', 'AMOUNT', 'id', 'customer_id']"
    ),
    "inlined": "{{ config(materialized='ephemeral') }} select * from {{ ref('orders') }}",
    "via_ephemeral": stamped("select * from {{ ref('inlined') }}"),
    "via_macro": stamped("select {{ every_column() }} from {{ ref('orders') }}"),
    "joined_by_macro": stamped("select * from {{ ref('orders') }} {{ 'cross join (select 1 as one) as t' }}"),
    "wrapped": "with final as (" + ORDERS + ") {{ closing_select() }}",
    "on_wrapped": stamped("select * from {{ ref('wrapped') }}"),
    "landed": stamped("select * from {{ source('till', 'orders') }}", arguments=ORIGIN),
    "carried": stamped("select * from {{ ref('landed') }}"),
    "carried_named": stamped("select * from {{ ref('landed') }}", arguments="columns=['id'], origin=true"),
    "merged": stamped(NEW_ORDERS, incremental("merge")),
    "replaced": stamped(NEW_ORDERS, incremental("delete+insert")),
    "merged_restamped": stamped(
        "select * from {{ ref('orders') }} {% if is_incremental() %} where day = 2 {% endif %}",
        incremental("merge"),
    ),
    "appended": stamped(NEW_ORDERS, "materialized='incremental'"),
    "partly_merged": stamped(NEW_ORDERS, incremental("merge", "merge_update_columns=['amount']")),
    "adopted": "{{ config(materialized='incremental') }}" + NEW_ORDERS,
    "own_defined": stamped("select id, 'mine' as _created_at from {{ ref('orders') }}"),
    "own_in_source": stamped("select * from {{ source('till', 'events') }}"),
    "deduplicated": "select distinct * from {{ ref('inlined') }}",
    "unioned": "select * from {{ ref('orders') }} union select * from {{ ref('merged') }}",
    "naturally": "select id from {{ ref('orders') }} natural join {{ ref('merged') }}",
    "safely": """
        with a as ({{ provenance.without_audit_columns(ref('orders')) }}),
             b as ({{ provenance.without_audit_columns(ref('merged')) }})
        select * from a union select * from b""",
    "contracted": stamped("select id from {{ ref('orders') }}"),
    "stamped_inline": stamped(ORDERS, "materialized='ephemeral'"),
    "on_stamped_inline": stamped("select * from {{ ref('stamped_inline') }}"),
    "of_two": stamped(
        "select * from {{ ref('orders') }} union all select * from {{ ref('restamped') }} where false"
    ),
    "by_name": "select distinct id from {{ ref('orders') }} union select id from {{ ref('merged') }}",
}
OTHER_FILES = {
    "macros/helpers.sql": """
        {% macro every_column() %} * {% endmacro %}
        {% macro closing_select() %} {{ provenance.with_audit_columns('final') }} {% endmacro %}
    """,
    "snapshots/history.sql": """
        {% snapshot history %}
        {{ config(unique_key='id', strategy='check', check_cols='all') }} select * from {{ ref('orders') }}
        {% endsnapshot %}
    """,
    "snapshots/stamped_history.sql": """
        {% snapshot stamped_history %}
        {{ config(unique_key='id', strategy='check', check_cols='all') }}
        with final as (select id from {{ ref('orders') }}) {{ provenance.with_audit_columns('final') }}
        {% endsnapshot %}
    """,
    "models/contracts.yml": """
        models:
          - name: contracted
            config: {contract: {enforced: true}}
            columns:
              - {name: id, data_type: int}
              - {name: _run_id, data_type: text}
              - {name: _transformation_id, data_type: text}
              - {name: _execution_ts, data_type: timestamp}
              - {name: _source_system, data_type: text}
              - {name: _row_hash, data_type: text}
              - {name: _created_at, data_type: timestamp}
              - {name: _created_by_job, data_type: text}
    """,
    "models/unit_tests.yml": """
        unit_tests:
          - name: doubles
            model: widened
            given: [{input: ref('orders'), rows: [{id: 1, amount: 4}]}]
            expect: {rows: [{id: 1, doubled: 8}]}
          - name: passes_orders_on
            model: merged
            overrides: {macros: {is_incremental: false}}
            given: [{input: "source('till', 'orders')", rows: [{id: 1, amount: 4}]}]
            expect: {rows: [{id: 1, amount: 4}]}
          - name: sets_stamps_aside
            model: safely
            given:
              - {input: ref('orders'), rows: [{id: 1, _run_id: a}]}
              - {input: ref('merged'), rows: [{id: 1, _run_id: b}]}
            expect: {rows: [{id: 1}]}
    """,
}


@pytest.fixture(scope="module")
def shop(make_shop):
    project = make_shop({f"models/{name}.sql": sql for name, sql in MODELS.items()} | OTHER_FILES)
    project.settings(warnings=False)
    warehouse = project.warehouse
    project.dbt("compile")
    warehouse.query(RAW_DATA)
    first = project.dbt("build", env={"DBT_PROVENANCE_JOB": "monday"})
    first_id, before = project.last_run_id, by_id(warehouse, "orders")
    warehouse.query(SECOND_DAY)
    project.write({"models/adopted.sql": stamped(NEW_ORDERS, "materialized='incremental'")})
    second = project.dbt(
        "run", env={"DBT_PROVENANCE_JOB": "tuesday", "PGTZ": "Asia/Tokyo", "TZ": "Asia/Tokyo"}
    )
    return SimpleNamespace(
        project=project,
        warehouse=warehouse,
        first=first,
        second=second,
        run_ids=(first_id, project.last_run_id),
        before=before,
    )


@pytest.fixture(scope="module")
def traces(shop):
    shop.project.dbt("docs", "generate")
    return shop.project.provenance("extract", "--format", "json").json["models"]


@pytest.mark.parametrize("model", ["orders", "restamped"])
def test_the_columns_follow_the_business_columns(shop, model):
    assert columns_of(shop.warehouse, model) == ["id", "customer_id", "amount", "day", *AUDIT_COLUMNS]


def test_run_and_transformation_join_to_the_log(shop):
    assert shop.warehouse.rows("""
        select log.run_id, count(*) from analytics.orders join lineage.provenance_log as log
        on log.run_id = _run_id and log.transformation_id = _transformation_id and log.table_name = 'orders'
        group by 1""") == [(shop.run_ids[1], 3)]


def test_a_unit_test_is_logged_on_its_model_and_not_on_its_inputs(shop):
    logged = "select distinct node_id from lineage.pipeline_audit where check_name = 'doubles'"
    assert shop.warehouse.rows(logged) == [("model.shop.widened",)]


def test_the_time_is_the_start_of_the_run_in_utc(shop):
    started = shop.warehouse.value(f"select started_at from lineage.runs where run_id = '{shop.run_ids[1]}'")
    assert by_id(shop.warehouse, "orders")[1]["_execution_ts"] == started


def test_source_system_names_every_source_upstream(shop):
    assert by_id(shop.warehouse, "orders")[1]["_source_system"] == "till"
    assert by_id(shop.warehouse, "joined")[1]["_source_system"] == "crm,till"


def test_the_hash_changes_only_with_the_business_columns(shop):
    after = by_id(shop.warehouse, "orders")
    assert after[1]["_row_hash"] == shop.before[1]["_row_hash"]
    assert after[2]["_row_hash"] != shop.before[2]["_row_hash"]


@pytest.mark.parametrize(
    "model", ["restamped", "named", "via_ephemeral", "via_macro", "on_wrapped", "on_stamped_inline", "of_two"]
)
def test_stamping_a_stamped_parent_gives_one_set(shop, model):
    parent, child = by_id(shop.warehouse, "orders")[1], by_id(shop.warehouse, model)[1]
    assert sorted(columns_of(shop.warehouse, model)) == sorted(parent)
    assert [name for name in parent if parent[name] != child[name]] == ["_transformation_id"]


def test_columns_that_jinja_adds_to_a_star_are_kept(shop):
    assert set(columns_of(shop.warehouse, "joined_by_macro")) == {*shop.before[1], "one"}


@pytest.mark.slow
@pytest.mark.parametrize(
    "model",
    [
        "orders",
        "wrapped",
        "on_stamped_inline",
        "restamped",
        "widened",
        "named",
        "via_ephemeral",
        "via_macro",
        "merged_restamped",
        "of_two",
    ],
)
def test_business_columns_keep_their_exact_lineage(shop, traces, model):
    inputs = {
        column["name"]: {(source["column"], source["subtype"]) for source in column["inputs"]}
        for column in traces[f"model.shop.{model}"]["columns"]
    }
    assert {column for column, _ in inputs["_row_hash"]} == {"id", "customer_id", "amount", "day"}
    assert list(inputs) == columns_of(shop.warehouse, model)
    for name in ("id", "customer_id", "amount", "day"):
        assert inputs[name] == {(name, "IDENTITY")}
    assert not inputs["_run_id"]


@pytest.mark.slow
def test_every_stamped_model_is_resolved(traces):
    doubted = {node: trace["reason"] for node, trace in traces.items() if trace["status"] != "resolved"}
    assert "which the relation lacks" in doubted.pop("model.shop.adopted")
    assert not doubted, "\n".join(map(str, doubted.items()))


def test_new_stamps_are_no_change_of_lineage(shop):
    if shop.project.macros_only:
        pytest.skip("Python stores column lineage.")
    changed = shop.warehouse.rows(f"""
        select node_id from lineage.graph_versions
        where facet = 'lineage' and run_id = '{shop.run_ids[1]}'""")
    assert changed == [("model.shop.adopted",)]


@pytest.mark.parametrize("model", ["landed", "carried", "carried_named"])
def test_a_rows_origin_travels_with_it(shop, model):
    row = by_id(shop.warehouse, model)[3]
    assert (row["_source_file"], row["_source_batch"]) == ("b.csv", "2")
    assert row["_source_loaded_at"] == datetime(2024, 3, 2, 10)


@pytest.mark.parametrize("model", ["merged", "replaced", "merged_restamped"])
def test_an_update_keeps_when_the_row_was_created(shop, model):
    untouched, updated, added = (by_id(shop.warehouse, model)[key] for key in (1, 2, 3))
    first, second = shop.run_ids
    assert [row["_run_id"] for row in (untouched, updated, added)] == [first, second, second]
    assert [row["_created_by_job"] for row in (untouched, updated, added)] == ["monday", "monday", "tuesday"]
    assert (
        untouched["_created_at"] == updated["_created_at"] < updated["_execution_ts"] == added["_created_at"]
    )
    assert updated["_row_hash"] == by_id(shop.warehouse, "orders")[2]["_row_hash"]


def test_appended_rows_keep_the_run_that_wrote_them(shop):
    first, second = shop.run_ids
    rows = shop.warehouse.rows("select id, _run_id from analytics.appended order by day, id")
    assert rows == [(1, first), (2, first), (2, second), (3, second)]


@pytest.mark.parametrize("model", ["own_defined", "own_in_source"])
def test_a_users_own_column_is_kept(shop, model):
    assert by_id(shop.warehouse, model)[1]["_created_at"] == "mine"
    assert sorted(columns_of(shop.warehouse, model)) == sorted(["id", *AUDIT_COLUMNS])


def test_each_hazard_is_warned_of_once_and_nothing_else_is(shop):
    expected = {
        "adopted": "the existing table lacks the audit columns",
        "partly_merged": "Add them to merge_update_columns",
        "own_defined": "of its own named _created_at",
        "own_in_source": "of its own named _created_at",
        "deduplicated": "`select distinct *`",
        "unioned": "`union`",
        "naturally": "`natural join`",
    }
    assert len(warnings_in(shop.second, "")) == len(expected), shop.second.output
    for model, words in expected.items():
        assert words in warnings_in(shop.second, model)[0]
    assert "check_cols='all'" in warnings_in(shop.first, "history")[0]
    assert "check_cols=['_row_hash']" in warnings_in(shop.first, "stamped_history")[0]


def test_without_audit_columns_restores_a_union(shop):
    assert columns_of(shop.warehouse, "safely") == ["id", "customer_id", "amount", "day"]
    assert shop.warehouse.value("select count(*) from analytics.safely") == 3
    assert shop.warehouse.value("select count(*) from analytics.unioned") == 6


@pytest.mark.parametrize("view", ["customers", "customers_again"])
def test_a_lookup_through_a_stamped_view_uses_the_index(shop, view):
    if shop.warehouse.name != "postgres":
        pytest.skip("DuckDB scans.")
    plan = shop.warehouse.rows(
        f"set enable_seqscan = off; explain select * from analytics.{view} where customer_id = 1"
    )
    assert "Index Cond: (customer_id = 1)" in str(plan)


@pytest.mark.slow
def test_an_empty_run_builds_the_same_columns(shop):
    shop.project.dbt("run", "--empty", env={"PROVENANCE_SCHEMA": "hollow"})
    for model in ("orders", "restamped", "via_ephemeral", "merged_restamped", "safely"):
        hollow = shop.warehouse.query(
            f"select t.* from (select 1) as one left join hollow.{model} as t on true"
        )
        assert hollow == [dict.fromkeys(columns_of(shop.warehouse, model))]


@pytest.mark.slow
def test_two_sets_under_one_star_are_merged_or_warned_of(shop):
    both = "select * from {{ ref('orders') }} join {{ ref('customers') }} using (customer_id)"
    shop.project.write({"models/both.sql": stamped(both)})
    result = shop.project.dbt("run", "--select", "both", code=None)
    if shop.warehouse.name == "duckdb":
        business = ["id", "customer_id", "amount", "day", "name"]
        assert columns_of(shop.warehouse, '"both"') == [*business, *AUDIT_COLUMNS]
    else:
        assert "orders and customers reach one `*`" in warnings_in(result, "both")[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("columns='id'", "columns must be a list"),
        ("origin={'path': 'file'}", "any of file, batch, loaded_at"),
    ],
)
def test_a_bad_argument_names_the_model_and_the_fix(duckdb_project, arguments, complaint):
    duckdb_project.write({"models/careless.sql": stamped("select 1 as id", arguments=arguments)})
    output = duckdb_project.dbt("parse", code=2).output
    assert "with_audit_columns in careless" in output
    assert complaint in output
