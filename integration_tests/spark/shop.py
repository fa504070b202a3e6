"""A small project that uses each kind of node that Spark can build on Parquet."""

# Spark would join the halves of a doubled quote, end a text row at a line break, and fill in the variable.
AWKWARD = 'it\'s "quoted", C:\\new, 100% ${env:HOME} ü'

FILES = {
    "seeds/raw_orders.csv": """
        id,customer,amount,ordered_on
        1,ada,10,2025-01-01
        2,ada,20,2025-01-02
        3,bo,5,2025-01-02
    """,
    "models/sources.yml": """
        sources:
          - name: crm
            schema: analytics
            tables: [{name: people}]
    """,
    "models/stg_orders.sql": f"""
        {{# {AWKWARD} #}}
        select id, customer, amount, ordered_on from {{{{ ref('raw_orders') }}}}
        where id <= {{{{ var('orders', 3) }}}}
    """,
    "models/orders.sql": """
        {{ config(materialized='table') }}
        with final as (
            select id, customer, cast(amount as decimal(10, 2)) as amount, ordered_on, amount > 15 as is_large
            from {{ ref('stg_orders') }}
        )
        {{ provenance.with_audit_columns('final') }}
    """,
    "models/customers.sql": """
        {{ config(materialized='table', file_format='parquet') }}
        select people.email, sum(orders.amount) as total
        from {{ ref('orders') }} as orders
        join {{ source('crm', 'people') }} as people on people.name = orders.customer
        group by people.email
    """,
    "models/order_log.sql": """
        {{ config(materialized='incremental', file_format='parquet') }}
        select id, amount from {{ ref('stg_orders') }}
        {% if is_incremental() %} where id > (select max(id) from {{ this }}) {% endif %}
    """,
    # `distinct` makes it fail before the write, where only some tasks' errors would hold the value.
    "models/broken.sql": """
        {{ config(materialized='table', enabled=var('orders', 3) == 3) }}
        select distinct cast(raise_error(email) as string) as never from {{ source('crm', 'people') }}
    """,
    "models/kept.sql": """
        {{ config(materialized='table', enabled=var('orders', 3) == 3, meta={'provenance': {'keep': 2}}) }}
        select 1 as id
    """,
    "models/models.yml": """
        models:
          - name: orders
            config:
              meta:
                provenance: {fingerprint: true, measure: columns}
                lineage_policy: {threshold: "row_count > 2", action: block}
            columns:
              - {name: id, data_tests: [unique]}
          - name: order_log
            config: {meta: {provenance: {audit: true}}}
    """,
    "macros/load_people.sql": """
        {% macro load_people() %}
          {% do run_query('create schema analytics') %}
          {% do run_query("create table analytics.people using parquet as select * from
            values ('ada', 'ada@example.com'), ('bo', 'bo@example.com') as people (name, email)") %}
        {% endmacro %}
    """,
}
