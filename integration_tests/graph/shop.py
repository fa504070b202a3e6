"""A small project with each kind of step that a walk can take."""

RAW = [
    "create schema raw",
    "create table raw.customers (id int, name text, email text, country text)",
    "insert into raw.customers values (1, 'Ann', 'ann@example.com', 'NL')",
    "create table raw.orders (id int, customer_id int, amount int, status text, note text)",
    "insert into raw.orders values (1, 1, 10, 'paid', 'x'), (2, 1, 20, 'open', 'y'), (3, 1, 30, 'paid', 'z')",
    "create table raw.rates as select 2 as rate",
]

MODELS = {
    "models/stg_customers.sql": """
        select id as customer_id, name, email, country from {{ source('raw', 'customers') }}
    """,
    "models/stg_orders.sql": """
        {{ config(materialized='table') }}
        select id as order_id, customer_id, amount, status, note from {{ source('raw', 'orders') }}
    """,
    "models/paid.sql": """
        {{ config(materialized='ephemeral') }}
        select order_id, customer_id, amount from {{ ref('stg_orders') }} where status = 'paid'
    """,
    "models/marts/revenue.sql": """
        {{ config(materialized='table') }}
        select customer_id, sum(amount) as total from {{ ref('paid') }} group by customer_id
    """,
    "models/marts/customers.sql": """
        {{ config(materialized='table') }}
        select c.customer_id, upper(c.email) as email, md5(c.email) as email_hash,
          split_part(c.email, '@', 2) as domain, r.total as lifetime_value
        from {{ ref('stg_customers') }} as c
        left join {{ ref('revenue') }} as r on r.customer_id = c.customer_id
    """,
    "models/reach.sql": """
        select domain, count(email) as addresses, min(email_hash) as first_hash
        from {{ ref('customers') }} where email like '%@%' group by domain
    """,
    "models/order_ids.sql": "select order_id, 1 as one from {{ ref('stg_orders') }}",
    "models/converted.sql": """
        select total * rate as converted from {{ ref('revenue') }} cross join {{ target.database }}.raw.rates
    """,
    "models/schema.yml": """
        sources:
          - name: raw
            schema: raw
            tables:
              - name: orders
              - name: customers
                columns:
                  - {name: EMAIL, config: {tags: [pii]}}
                  - {name: phone, config: {tags: [pii]}}
        models:
          - name: revenue
            description: What each customer paid.
            config: {meta: {owner: finance@example.com}}
            columns:
              - name: total
                description: In cents.
                data_tests: [not_null]
                config: {meta: {business_term: Net Revenue}}
          - name: customers
            columns:
              - name: customer_id
                data_tests: [unique]
              - name: domain
                config: {meta: {provenance: {clear_tags: {pii: A domain names no person.}}}}
        exposures:
          - name: board_report
            type: dashboard
            maturity: high
            owner: {name: Board}
            depends_on: [ref('customers')]
    """,
}


def set_up(project, **files):
    for statement in RAW:
        project.warehouse.query(statement)
    project.write({**MODELS, **files})
    return project


def ask(project, *args, code=0):
    return project.provenance(*args, "--format", "json", code=code).json


def reached(answer, *kinds):
    """The nodes of an `upstream` or `impact` answer by name, each with its columns."""
    kinds = kinds or ("model", "source", "external")
    return {one["name"]: sorted(one["columns"]) for one in answer["nodes"] if one["kind"] in kinds}
