"""A small project with one of each thing that the log must handle."""

import json

HOSTILE = 'it\'s 100% "naïve" \\ back\\\\slash\n{{ not_jinja }} $$ ; -- 日本語'

FILES = {
    "seeds/countries.csv": "code,name\nNL,Netherlands\nFR,France\n",
    "macros/cents.sql": "{% macro cents(column) %}{{ column }} * 100{% endmacro %}",
    "models/sources.yml": """
        sources:
          - name: raw
            schema: raw
            tables:
              - name: orders
                config:
                  loaded_at_field: loaded_at
                  freshness: {error_after: {count: 1, period: day}}
    """,
    "models/schema.yml": """
        models:
          - name: orders
            description: <description>
            columns:
              - {name: id, data_tests: [unique]}
              - name: country
                data_tests: [{not_null: {config: {severity: warn}}}]
        exposures:
          - {name: board, type: dashboard, owner: {name: Finance}, depends_on: ["ref('orders')"]}
    """.replace("<description>", json.dumps(f"{{% raw %}}{HOSTILE}{{% endraw %}}")),
    "models/stg_orders.sql": "select id, country, amount from {{ source('raw', 'orders') }}",
    "models/paid.sql": """
        {{ config(materialized='ephemeral') }}
        select * from {{ ref('stg_orders') }} where amount > 0
    """,
    "models/orders.sql": """
        {{ config(materialized='table') }}
        select paid.id, countries.name as country, {{ cents('paid.amount') }} as cents,
            '{{ invocation_id }}' as run, '{{ run_started_at }}' as started
        from {{ ref('paid') }} as paid
        left join {{ ref('countries') }} as countries on countries.code = paid.country
    """,
    "models/ledger.sql": """
        {{ config(materialized='incremental') }}
        select id, cents from {{ ref('orders') }}
        {% if is_incremental() %} where id > (select max(id) from {{ this }}) {% endif %}
    """,
    "snapshots/history.sql": """
        {% snapshot history %}
        {{ config(unique_key='id', strategy='check', check_cols=['amount']) }}
        select id, amount from {{ ref('stg_orders') }}
        {% endsnapshot %}
    """,
}


def open_shop(project):
    project.warehouse.query("create schema raw")
    project.warehouse.query(
        "create table raw.orders (id integer, country text, amount integer, loaded_at timestamp)"
    )
    project.warehouse.query(
        "insert into raw.orders values (1, 'NL', 10, '2020-01-01'), (2, 'FR', 20, '2020-01-02'), "
        "(3, 'XX', 30, '2020-01-03'), (4, 'NL', 0, null)"
    )
    project.write(FILES)
    return project


def log_of(project, run_id=None):
    """A run's rows in provenance_log, by table name."""
    rows = project.warehouse.query(
        f"select * from lineage.provenance_log where run_id = '{run_id or project.last_run_id}'"
    )
    assert len({row["table_name"] for row in rows}) == len(rows)
    return {row["table_name"]: row for row in rows}


def table_edges(project):
    edges = project.warehouse.rows("select parent_dataset, dataset_fqn from lineage.lineage_edges")
    return sorted((parent.split(".", 1)[1], child.split(".", 1)[1]) for parent, child in edges)


def column_edges(project, table, schema="analytics"):
    return set(
        project.warehouse.rows(
            "select column_name, split_part(parent_dataset, '.', 3), parent_column, subtype "
            f"from lineage.column_lineage where dataset_fqn = '{project.fqn(table, schema)}'"
        )
    )


def row_counts(project):
    """How many rows each table of the lineage schema has."""
    tables = project.warehouse.rows(
        "select table_name from information_schema.tables "
        "where table_schema = 'lineage' and table_type = 'BASE TABLE'"
    )
    counts = " union all ".join(f"select '{table}', count(*) from lineage.{table}" for (table,) in tables)
    return dict(project.warehouse.rows(counts))


def stored_rows(project):
    return {table: project.warehouse.rows(f"select * from lineage.{table}") for table in row_counts(project)}


def everything_stored(project):
    events = project.folder / "target/provenance/openlineage.jsonl"
    return repr(stored_rows(project)) + (events.read_text() if events.exists() else "")


def has_store(project):
    return ("lineage",) in project.warehouse.rows("select schema_name from information_schema.schemata")
