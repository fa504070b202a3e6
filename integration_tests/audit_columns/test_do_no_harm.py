"""Two copies of a project see the same changing sources. One has the package off, on, on and off.

Each construct here is one that columns added behind a model's back would change or break.
"""

from collections import Counter

import pytest

from integration_tests.audit_columns.conftest import RAW_DATA, SECOND_DAY, warnings_in

ORDERS = "select id, customer_id, amount, day from {{ source('till', 'orders') }}"
NEW_ORDERS = ORDERS + " {% if is_incremental() %} where day > (select max(day) from {{ this }}) {% endif %}"
MODELS = {
    "tabled": "{{ config(materialized='table') }}" + ORDERS,
    "viewed": ORDERS,
    "inlined": "{{ config(materialized='ephemeral') }} select * from {{ ref('tabled') }}",
    "stored_view": "{{ config(materialized='materialized_view' if target.type == 'postgres' else 'table') }}"
    + ORDERS,
    "appended": "{{ config(materialized='incremental') }}" + NEW_ORDERS,
    "merged": "{{ config(materialized='incremental', unique_key='id', incremental_strategy='merge') }}"
    + NEW_ORDERS,
    "replaced": "{{ config(materialized='incremental', unique_key='id', on_schema_change='fail') }}"
    + NEW_ORDERS,
    "reshaped": """
        {{ config(materialized='incremental', on_schema_change='sync_all_columns') }}
        select id, amount as amount_{{ env_var('DAY') }} from {{ ref('tabled') }}""",
    "timed": """
        {{ config(materialized='table', event_time='at_time') }}
        select id, amount, timestamp '2024-03-01 12:00:00' + (id % 2) * interval '1 day' as at_time
        from {{ ref('tabled') }}""",
    "batched": """
        {{ config(materialized='incremental', incremental_strategy='microbatch', event_time='at_time',
                  begin='2024-03-01', batch_size='day',
                  unique_key='id' if target.type == 'postgres' else none) }}
        select * from {{ ref('timed') }}""",
    "deduplicated": """
        {{ config(materialized='table') }}
        select distinct * from (
            select * from {{ ref('appended') }} union all select * from {{ ref('inlined') }}) as t""",
    "unioned": "select * from {{ ref('merged') }} union select * from {{ ref('viewed') }}",
    "subtracted": "select * from {{ ref('appended') }} except select * from {{ ref('replaced') }}",
    "naturally": "select * from {{ ref('merged') }} natural join {{ ref('tabled') }}",
    "side_by_side": "select a.*, b.* from {{ ref('tabled') }} as a cross join {{ ref('regions') }} as b",
    "contracted": "select * from {{ ref('merged') }}",
}
FILES = {f"models/{name}.sql": sql for name, sql in MODELS.items()} | {
    "seeds/regions.csv": "region\nnorth\nsouth\n",
    "models/contracts.yml": """
        models:
          - name: contracted
            config: {materialized: table, contract: {enforced: true}}
            columns:
              - {name: id, data_type: int}
              - {name: customer_id, data_type: int}
              - {name: amount, data_type: int}
              - {name: day, data_type: int}
    """,
    "snapshots/history.sql": """
        {% snapshot history %}
        {{ config(unique_key='id', strategy='check', check_cols='all') }} select * from {{ ref('tabled') }}
        {% endsnapshot %}
    """,
}
DATASETS = [name for name in MODELS if name != "inlined"] + ["regions", "history"]
BATCHES = ["--event-time-start", "2024-03-01", "--event-time-end", "2024-03-03"]
DAYS = [
    (False, RAW_DATA),
    (True, SECOND_DAY),
    (True, "update raw.orders set amount = 11, day = 3 where id = 1"),
    (False, "insert into raw.orders (id, customer_id, amount, day) values (4, 2, null, 4)"),
]


def install(project, is_on):
    project.write(
        {"packages.yml": "packages: [{local: dbt_packages/provenance}]" if is_on else "packages: []"}
    )
    project.configure(**{"packages-install-path": "dbt_packages" if is_on else "no_packages"})
    project.settings(audit=True, fingerprint=True, measure="columns", warnings=False)


def business_data(warehouse, name):
    """Rows with their column names in order. Of a snapshot's own clock, only whether it is set."""
    return Counter(
        tuple(
            (column, value is None if column.startswith("dbt_") else value) for column, value in row.items()
        )
        for row in warehouse.query(f"select * from analytics.{name}")
    )


@pytest.mark.slow
def test_no_business_row_or_column_changes(make_shop):
    control, treated = make_shop(FILES), make_shop(FILES)
    install(control, is_on=False)
    for day, (is_on, change) in enumerate(DAYS, start=1):
        if day == len(DAYS):
            treated.dbt("run-operation", "provenance.drop_audited_views", env={"DAY": "0"})
        install(treated, is_on)
        for project in (control, treated):
            project.warehouse.query(change)
            assert not warnings_in(project.dbt("build", *BATCHES, env={"DAY": str(day)}), "")

        for name in DATASETS:
            expected = business_data(control.warehouse, name)
            assert business_data(treated.warehouse, name) == expected, f"{name} on day {day}"
            if is_on:
                stamped = treated.warehouse.value(f"select count(_run_id) from analytics.{name}__audited")
                assert stamped == expected.total()
