"""A project of two tables, and what must be true of its store after any fault."""

import uuid

from integration_tests.log.shop import column_edges, log_of

TABLE = "{{ config(materialized='table') }} "
FILES = {
    "models/one.sql": TABLE + "select 1 as id",
    "models/two.sql": TABLE + "select id from {{ ref('one') }}",
}


def open_shop(project):
    project.env["DBT_PROVENANCE_KEY"] = "correct horse"
    project.settings(fingerprint=True)
    project.write(FILES)
    return project


def new_role(project, schema):
    """The environment of a role that may build in a schema of its own."""
    role = f"{schema}_{uuid.uuid4().hex[:8]}"
    project.warehouse.query(f"create role {role} login; create schema {schema} authorization {role}")
    return {"PROVENANCE_PG_USER": role, "PROVENANCE_SCHEMA": schema}


def warnings(result):
    return [line for line in result.output.splitlines() if "[WARNING] provenance" in line]


def runs(project):
    return project.warehouse.rows("select status, is_recorded from lineage.runs order by started_at")


def assert_record_completes(project, schema="analytics"):
    env = {"PROVENANCE_SCHEMA": schema}
    project.provenance("record", env=env)
    assert runs(project)[-1] == ("success", True)
    assert {name: row["status"] for name, row in log_of(project).items()} == {
        "one": "success",
        "two": "success",
    }
    assert column_edges(project, "two", schema) == {("id", "one", "id", "IDENTITY")}
    project.provenance("verify", "--strict", env=env)
