"""One small project for `rows` and `subject`: three sources and the usual kinds of model."""

import json

from click.testing import CliRunner

from dbt_provenance.cli.main import main

RAW = """
create schema raw;
create table raw.customers (id int, email text, name text, country text, referred_by int);
insert into raw.customers values
    (1, 'Ada@example.com', 'Ada', 'IS', null), (2, 'alan@example.com', 'Alan', 'FR', 1),
    (3, 'cy@example.com', 'Cy', 'DE', null);
create table raw.orders (id int, user_id text, amount int, day date);
insert into raw.orders values
    (10, '1', 5, '2025-01-01'), (11, '001', 7, '2025-01-02'),
    (12, '2', 9, '2025-01-01'), (13, '2', 1, '2025-01-02');
create table raw.payments (id int, order_id int, cents int);
insert into raw.payments values (1, 12, 900), (2, 10, 500), (3, 11, 700);
create table raw.countries (code text, name text);
insert into raw.countries values ('IS', 'Iceland'), ('FR', 'France'), ('DE', 'Germany');
create table raw.suppliers (id int);
insert into raw.suppliers values (1), (9)
"""
FILES = {
    "models/sources.yml": """
        sources:
          - name: raw
            tables:
              [{name: customers}, {name: orders}, {name: payments}, {name: countries}, {name: suppliers}]
    """,
    "models/stg_customers.sql": """
        select id as customer_id, lower(email) as email, country, referred_by
        from {{ source('raw', 'customers') }}
    """,
    "models/stg_orders.sql": """
        {{ config(materialized='ephemeral') }}
        select id as order_id, cast(user_id as int) as customer_id, amount, day
        from {{ source('raw', 'orders') }}
    """,
    "models/orders.sql": """
        {{ config(materialized='incremental') }}
        select * from {{ ref('stg_orders') }}
        {% if is_incremental() %} where order_id > (select max(order_id) from {{ this }}) {% endif %}
    """,
    "models/customers.sql": """
        {{ config(materialized='table', meta={'provenance': {'keep': 2}}) }}
        select c.customer_id, c.email, sum(o.amount) as spent
        from {{ ref('stg_customers') }} as c
        left join {{ ref('orders') }} as o
          on o.customer_id = c.customer_id and o.amount > {{ var('least', 0) }}
        group by 1, 2
    """,
    "snapshots/customer_history.sql": """
        {% snapshot customer_history %}
        {{ config(unique_key='id', strategy='check', check_cols='all') }}
        select * from {{ source('raw', 'customers') }}
        {% endsnapshot %}
    """,
    "models/versions.sql": "select id, count(*) as versions from {{ ref('customer_history') }} group by id",
}


def load(project):
    for statement in RAW.split(";"):
        project.warehouse.query(statement)
    project.write(FILES)


def run(project, *args, code=0, stdin=None):
    """Run a command in this process, which spares starting Python and dbt again."""
    arguments = [*args, "--project-dir", str(project.folder)]
    result = CliRunner().invoke(main, arguments, input=stdin, env=project.env, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.output


def answer(project, *args):
    return json.loads(run(project, *args, "--format", "json"))
