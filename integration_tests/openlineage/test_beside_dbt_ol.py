"""Whoever switches from the real dbt-ol keeps their dataset names and, with a setting, their job names."""

import subprocess
import sys
from pathlib import Path

import pytest

from integration_tests.harness.openlineage_spec import validate
from integration_tests.openlineage.shop import FILES, ending, http, send_to

pytestmark = pytest.mark.slow

MORE = {
    "models/imported.sql": "select id from {{ source('erp', 'accounts') }}",
    "models/priced_v2.sql": "select * from {{ ref('imported') }}",
    "models/more.yml": """
        sources:
          - {name: erp, schema: raw, tables: [{name: accounts, identifier: erp_accounts}]}
        models:
          - {name: priced, latest_version: 2, versions: [{v: 2}]}
    """,
    "snapshots/history.sql": """
        {% snapshot history %}
        {{ config(unique_key='id', strategy='check', check_cols='all') }}
        select * from {{ ref('payments') }}
        {% endsnapshot %}
    """,
}


def names(events):
    datasets = {(one["namespace"], one["name"]) for e in events for one in (*e["inputs"], *e["outputs"])}
    return datasets, {(event["job"]["namespace"], event["job"]["name"]) for event in events}


def test_names_are_the_same(project, collector):
    project.warehouse.query("create schema raw; create table raw.erp_accounts (id int)")
    project.write(FILES | MORE)
    send_to(project, http(collector))
    project.settings(enabled=False)
    programs = Path(sys.executable).parent
    env = project.env | {"PATH": f"{programs}:{project.env['PATH']}", "OPENLINEAGE_NAMESPACE": "prod"}
    subprocess.run([programs / "dbt-ol", "build"], cwd=project.folder, env=env, check=True)
    their_datasets, their_jobs = names(collector.events)
    collector.events.clear()

    project.settings(openlineage_job_names="dbt-ol")
    project.dbt("build", env=env)
    our_datasets, our_jobs = names(collector.events)
    # dbt-ol takes an ephemeral model for a table, ignores a source's identifier, and leaves seeds out.
    by_yaml_name, real_name = project.fqn("accounts", "raw"), project.fqn("erp_accounts", "raw")
    assert {name for _, name in their_datasets - our_datasets} == {project.fqn("paid"), by_yaml_name}
    assert {name for _, name in our_datasets - their_datasets} == {project.fqn("payments"), real_name}
    [source] = ending(collector.events, project.fqn("shop.imported.build.run"))["inputs"]
    assert [one["name"] for one in source["facets"]["symlinks"]["identifiers"]] == [by_yaml_name]
    for event in collector.events:
        validate(event)
    assert [name for _, name in their_jobs ^ our_jobs] == [project.fqn("shop.payments.build.run")]
    assert len(our_datasets) == 7
