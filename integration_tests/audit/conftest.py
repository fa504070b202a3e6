import shutil
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from integration_tests.log.shop import open_shop

STAMPED = """
    {{ config(materialized='table') }}
    with final as (select id, cents from {{ ref('orders') }})
    {{ provenance.with_audit_columns('final') }}
"""


@pytest.fixture(scope="module")
def history(make_project, warehouse_name):
    """Three signed runs with fingerprints: everything, everything with one model changed, and one model."""
    project = open_shop(make_project(warehouse_name))
    project.env["DBT_PROVENANCE_KEY"] = "correct horse"
    project.settings(fingerprint=True)
    project.write(
        {
            "models/stamped.sql": STAMPED,
            "models/stamped.yml": """
                models: [{name: stamped, columns: [{name: id, data_tests: [unique, not_null]}]}]
            """,
            "models/apart.sql": "{{ config(materialized='table') }} select 1 as id",
        }
    )
    runs = []
    for select in ("fqn:*", "fqn:*", "apart"):
        project.dbt("build", "--select", select)
        runs.append(project.last_run_id)
        project.write({"models/apart.sql": "{{ config(materialized='table') }} select 1 as id, 2 as more"})
    return SimpleNamespace(project=project, runs=runs)


@pytest.fixture
def project(history):
    """The project of `history`, whose warehouse is put back after the test."""
    with _restored(history.project.warehouse):
        yield history.project


@contextmanager
def _restored(warehouse):
    if warehouse.name == "duckdb":
        saved = shutil.copy(warehouse.path, warehouse.path.with_suffix(".saved"))
        yield
        shutil.move(saved, warehouse.path)
        return
    name = warehouse.database
    admin = warehouse.connect("postgres")
    admin.cursor().execute(f"create database {name}_saved template {name}")
    yield
    admin.cursor().execute(f"drop database {name} with (force)")
    admin.cursor().execute(f"alter database {name}_saved rename to {name}")
    admin.close()
