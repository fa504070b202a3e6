import json
import os
from unittest.mock import patch

import pytest
from click.testing import CliRunner

from dbt_provenance.cli.main import main

FILES = {
    "models/sources.yml": """
        sources:
          - name: raw
            tables:
              - name: customers
    """,
    "models/customers.sql": """
        {{ config(materialized='table') }}
        select id, lower(email) as email, city from {{ source('raw', 'customers') }}
    """,
    "models/cities.sql": "select city, count(*) as people from {{ ref('customers') }} group by city",
}


def build_shop(project):
    project.warehouse.query("create schema raw")
    project.warehouse.query("create table raw.customers (id int, email text, city text)")
    project.write(FILES)
    project.dbt("run")
    return project


def namespace_of(project):
    warehouse = project.warehouse
    return (
        f"duckdb://{warehouse.path}"
        if warehouse.name == "duckdb"
        else f"postgres://localhost:{warehouse.port}"
    )


def call(project, *args, code=0, stdin=None):
    """The command in the test's own process, which saves importing dbt again."""
    with patch.dict(os.environ, project.env | {"DBT_PROJECT_DIR": str(project.folder)}):
        result = CliRunner().invoke(main, list(map(str, args)), stdin, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def answer(project, *args, **options):
    return json.loads(call(project, *args, "--format", "json", **options).stdout)


def reached(project, command, name, *flags):
    return {one["node"]: one["columns"] for one in answer(project, command, name, *flags)["nodes"]}


@pytest.fixture(scope="module")
def shop(make_project, warehouse_name):
    return build_shop(make_project(warehouse_name))


@pytest.fixture(scope="module")
def duckdb_shop(make_project):
    return build_shop(make_project("duckdb"))
