"""`audit: true`, over two builds on changing sources and a third that switches it off."""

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

pytestmark = pytest.mark.slow

ORDERS = "select id, amount, day from {{ source('till', 'orders') }}"
MERGED = """
    {{ config(materialized='incremental', unique_key='id', on_schema_change='sync_all_columns') }}
    select id, amount, day {% if not is_incremental() %}, cast(null as int) as dropped {% endif %}
    from {{ source('till', 'orders') }} {% if is_incremental() %} where day = 2 {% endif %}
"""
FILES = {
    "models/orders.sql": "{{ config(materialized='table') }}" + ORDERS,
    "models/viewed.sql": "{{ config(alias='Odd Name') }}" + ORDERS,
    "models/merged.sql": MERGED,
    "models/stamped.sql": "with final as (" + ORDERS + ") {{ provenance.with_audit_columns('final') }}",
    "models/inherited.sql": "select * from {{ ref('stamped') }}",
    "models/own.sql": "select * from {{ source('till', 'events') }}",
    "models/opted_out.sql": "{{ config(meta={'provenance': {'audit': false}}) }}" + ORDERS,
    "models/taken.sql": ORDERS,
    "models/taken__audited.sql": "{{ config(meta={'provenance': {'audit': false}}) }} select 'mine' as whose",
    "models/breaks.sql": """
        {{ config(materialized='incremental', on_schema_change='sync_all_columns') }}
        select {{ 'missing' if is_incremental() else 1 }} as id""",
    "seeds/regions.csv": "id,region\n1,north\n",
    "snapshots/history.sql": """
        {% snapshot history %}
        {{ config(unique_key='id', strategy='check', check_cols='all') }} select * from {{ ref('orders') }}
        {% endsnapshot %}
    """,
}


@pytest.fixture(scope="module")
def shop(make_shop):
    project = make_shop(FILES)
    project.settings(audit=True, warnings=False)
    project.warehouse.query(RAW_DATA)
    project.dbt("build")
    first = project.last_run_id
    project.warehouse.query(SECOND_DAY)
    result = project.dbt("build", code=1)
    return SimpleNamespace(
        project=project, warehouse=project.warehouse, result=result, run_ids=(first, project.last_run_id)
    )


def audited_views(warehouse):
    names = warehouse.rows(
        "select table_name from information_schema.tables where table_name like '%audited'"
    )
    return {name.removesuffix("__audited") for (name,) in names}


def test_the_view_has_the_columns_and_the_table_does_not(shop):
    assert columns_of(shop.warehouse, "orders") == ["id", "amount", "day"]
    for view in ("orders__audited", '"Odd Name__audited"', "merged__audited", "stamped__audited"):
        assert columns_of(shop.warehouse, view) == ["id", "amount", "day", *AUDIT_COLUMNS]


def test_its_stamps_are_those_that_the_macro_writes(shop):
    macro = by_id(shop.warehouse, "stamped")[2]
    for view in ("orders__audited", "inherited__audited"):
        row = by_id(shop.warehouse, view)[2]
        assert list(row) == list(macro)
        assert [name for name in row if row[name] != macro[name]] == ["_transformation_id", "_created_by_job"]


@pytest.mark.parametrize("name", ["orders", "merged", "regions", "history", "inherited"])
def test_every_row_joins_to_the_log(shop, name):
    joined = shop.warehouse.value(f"""
        select count(*) from analytics.{name}__audited join lineage.provenance_log as log
        on log.run_id = _run_id and log.transformation_id = _transformation_id and log.table_name = '{name}'
    """)
    assert joined == shop.warehouse.value(f"select count(*) from analytics.{name}") > 0


def test_an_incremental_row_keeps_its_run_until_it_changes(shop):
    untouched, updated, added = (by_id(shop.warehouse, "merged__audited")[key] for key in (1, 2, 3))
    first, second = shop.run_ids
    assert [row["_run_id"] for row in (untouched, updated, added)] == [first, second, second]
    assert untouched["_created_at"] == updated["_created_at"] < added["_created_at"]


def test_closing_a_snapshot_row_is_an_update_of_it(shop):
    first, second = shop.run_ids
    assert shop.warehouse.rows("""
        select amount, _run_id, _created_at < _execution_ts from analytics.history__audited order by amount
    """) == [(10, first, False), (20, second, True), (25, second, False), (30, second, False)]


def test_a_failed_build_leaves_the_view_of_the_rows_that_stay(shop):
    assert shop.warehouse.rows("select id, _run_id from analytics.breaks__audited") == [(1, shop.run_ids[0])]


def test_what_is_the_users_own_is_kept_with_a_warning(shop):
    assert by_id(shop.warehouse, "own__audited")[1]["_created_at"] == "mine"
    assert shop.warehouse.value("select whose from analytics.taken__audited") == "mine"
    own, taken = sorted(warnings_in(shop.result, ""), key=lambda line: "taken" in line)
    assert "own has a column of its own named _created_at" in own
    assert "exists and is not ours" in taken


def test_switching_off_drops_the_views_of_what_is_rebuilt(shop):
    before = audited_views(shop.warehouse)
    assert "opted_out" not in before
    shop.project.settings(audit=True, enabled=False)
    shop.project.dbt("run", "--select", "merged", "taken")
    assert before - audited_views(shop.warehouse) == {"merged"}
    shop.project.dbt("run-operation", "provenance.drop_audited_views")
    assert audited_views(shop.warehouse) == {"taken"}
