"""Three runs: a good one, one that edits the graph, and one whose payments lose their amounts."""

MARKUP = "</script><img src=x onerror=\"document.title='broken'\"><!-- <b>bold</b>"
TOKENS = {"read": "r" * 20, "sensitive": "s" * 20, "write": "w" * 20}

FILES = {
    "models/schema.yml": f"""
        sources:
          - name: raw
            tables:
              - name: payments
              - name: people
                columns: [{{name: email, tags: [pii]}}]
        models:
          - name: stg_payments
            config:
              meta:
                lineage_policy: {{threshold: null_rate > 0.1, columns: [amount]}}
          - name: revenue
            description: |-
              {MARKUP}
            config:
              tags: [finance]
              meta: {{owner: Finance}}
          - name: stg_people
            columns: [{{name: contact, data_tests: [not_null]}}]
          - name: forecast
            columns:
              - name: expected
                meta:
                  lineage: {{source: revenue.total}}
        exposures:
          - name: board
            type: dashboard
            url: "javascript:document.title='broken'"
            owner: {{name: Finance}}
            depends_on: ["ref('revenue')"]
    """,
    "models/staging/stg_payments.sql": """
        select id, person_id, status, cents / 100.0 as amount from {{ source('raw', 'payments') }}
    """,
    "models/staging/stg_people.sql": """
        select id, country, lower(email) as contact from {{ source('raw', 'people') }}
    """,
    "models/marts/revenue.sql": """
        {{ config(materialized='table') }}
        select people.country, sum(payments.amount) as total
        from {{ ref('stg_payments') }} as payments
        join {{ ref('stg_people') }} as people on people.id = payments.person_id
        where payments.status = 'paid' and people.contact <> 'nobody'
        group by people.country
    """,
    "models/marts/forecast.py": """
        def model(dbt, session):
            return dbt.ref("revenue").project("country, total * 2 as expected")
    """,
    "models/marts/leftover.sql": "select id from {{ ref('stg_people') }}",
    "tokens.yml": "tokens:\n"
    + "".join(
        f"  - {{name: {role}-client, role: {role}, token: {token}}}\n" for role, token in TOKENS.items()
    ),
}
EDITS = {
    "models/marts/revenue.sql": FILES["models/marts/revenue.sql"].replace(
        "as total", "as total, count(*) as sales"
    ),
    "models/marts/leftover.sql": None,
    "models/marts/countries.sql": "select distinct country from {{ ref('stg_people') }}",
}
RAW = [
    "create schema raw",
    """create table raw.people as select n as id, 'c' || n % 3 as country, 'P' || n || '@example.com' as email
       from generate_series(1, 20) as numbers (n)""",
    """create table raw.payments as select n as id, 1 + n % 20 as person_id, 'paid' as status,
       100 + n as cents
       from generate_series(1, 200) as numbers (n)""",
]


def build_history(project):
    """It leaves the three runs' ids in `project.runs`."""
    project.write(FILES)
    project.settings(measure="columns")
    for statement in RAW:
        project.warehouse.query(statement)
    project.runs = [_build(project)]
    project.write(EDITS)
    project.runs.append(_build(project))
    project.warehouse.query("update raw.payments set cents = null where id > 100")
    project.runs.append(_build(project))
    return project


def _build(project):
    project.dbt("build")
    return project.last_run_id
