"""A small project, and what the tests of events ask of it."""

import json

import yaml

from integration_tests.harness.openlineage_spec import validate

FILES = {
    "seeds/payments.csv": "id,customer,amount\n1,7,10\n2,7,5\n3,8,20\n",
    "models/paid.sql": """
        {{ config(materialized='ephemeral') }}
        select * from {{ ref('payments') }} where amount > 0
    """,
    "models/revenue.sql": """
        {{ config(materialized='table', alias='Revenue_By_Customer') }}
        select customer, sum(amount) as total from {{ ref('paid') }} group by customer
    """,
    "models/best.sql": "select customer from {{ ref('revenue') }} where total > 15",
    "models/schema.yml": """
        models:
          - name: revenue
            description: It's "50%" naïve \\ 数
            config:
              tags: [daily]
              meta:
                owner: finance
                openlineage: {dataset_facets: {costs: {centre: 42, key: "{{ env_var('SHOP_API_KEY', '') }}"}}}
            columns:
              - name: total
                data_tests: [not_null]
    """,
}
ONE_MODEL = {"models/one.sql": "select 1 as id"}


def send_to(project, transport):
    project.write({"openlineage.yml": yaml.safe_dump({"transport": transport})})


def http(collector, **more):
    return {"type": "http", "url": collector.url, **more}


def valid_events(lines):
    events = [json.loads(line) for line in lines.splitlines()]
    for event in events:
        validate(event)
    return events


def events_in_target(project):
    return valid_events((project.folder / "target/provenance/openlineage.jsonl").read_text())


def outbox(project):
    table = f"{project.warehouse.database}.lineage.outbox"
    return project.warehouse.query(f"select * from {table} order by queued_at, ordinal")


def ending(events, job):
    [event] = [one for one in events if one["job"]["name"] == job and one["eventType"] != "START"]
    return event
