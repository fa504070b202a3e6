"""`fingerprint: true`, over two builds on the same sources and a third with other sources and variables."""

import json
from hashlib import md5
from types import SimpleNamespace

import pytest

from integration_tests.audit_columns.conftest import RAW_DATA, SECOND_DAY, warnings_in
from integration_tests.audit_columns.test_row_hash import documented_hash

pytestmark = pytest.mark.slow

TABLE = "{{ config(materialized='table') }}"
ORDERS = "select id, amount from {{ source('till', 'orders') }}"
CUSTOMERS = " from {{ source('crm', 'customers') }}"
STAMPED = TABLE + "with final as (" + ORDERS + ") {{ provenance.with_audit_columns('final') }}"
MODELS = {
    "staged": ORDERS,
    "orders": TABLE + "select * from {{ ref('staged') }}",
    "reordered": TABLE + "select amount, cast(id as bigint) as id from {{ ref('orders') }} order by id desc",
    "tripled": TABLE + " union all ".join([ORDERS] * 3),
    "padded": TABLE + "select *, cast(null as int) as nothing from {{ ref('orders') }}",
    "stamped": STAMPED,
    "inherits": TABLE + "select * from {{ ref('stamped') }}",
    "reads_stamps": TABLE + "select _run_id as loaded_by from {{ ref('stamped') }}",
    "appended": "{{ config(materialized='incremental') }}" + ORDERS,
    "after_appended": TABLE + "select count(*) as n from {{ ref('appended') }}",
    "lucky": TABLE + "select id, random() as luck from {{ ref('staged') }}",
    "after_lucky": TABLE + "select * from {{ ref('lucky') }}",
    "dated": TABLE + "select '{{ run_started_at }}' as built_at",
    "scaled": TABLE + "select customer_id * {{ var('scale', 1) }} as n" + CUSTOMERS,
    "opted_out": TABLE + "{{ config(meta={'provenance': {'fingerprint': false}}) }} select random() as r",
    "after_opted_out": TABLE + "select * from {{ ref('opted_out') }}",
    "meddles": """
        {{ config(materialized='table', pre_hook="insert into raw.events values (2, 'x')") }}
        select count(*) as n from {{ source('till', 'events') }}""",
}
FILES = {f"models/{name}.sql": sql for name, sql in MODELS.items()} | {
    "seeds/regions.csv": "region\nnorth\n",
    "snapshots/history.sql": """
        {% snapshot history %}
        {{ config(unique_key='id', strategy='check', check_cols='all') }} select * from {{ ref('orders') }}
        {% endsnapshot %}
    """,
}


@pytest.fixture(scope="module")
def shop(make_shop):
    project = make_shop(FILES)
    if project.warehouse.name == "duckdb" and project.macros_only:
        project.write({"models/staged.sql": TABLE + ORDERS})
    project.settings(fingerprint=True, warnings=False)
    project.warehouse.query(RAW_DATA)
    runs = [run(project, "build"), run(project, "build")]
    project.warehouse.query(SECOND_DAY)
    runs.append(run(project, "run", "--select", "+lucky", "orders", "scaled", "--vars", "{scale: 2}"))
    return SimpleNamespace(project=project, runs=runs)


def run(project, *command):
    result = project.dbt(*command)
    rows = project.warehouse.query(
        f"select * from lineage.fingerprints where run_id = '{project.last_run_id}'"
    )
    by_role = {
        role: {row["dataset_fqn"].split(".")[-1]: row for row in rows if row["role"] == role}
        for role in ("built", "read")
    }
    return SimpleNamespace(id=project.last_run_id, warnings=warnings_in(result, ""), **by_role)


def test_all_that_was_built_and_every_source_read_has_one(shop):
    assert set(shop.runs[0].built) == {*MODELS, "regions", "history"} - {"opted_out"}
    assert set(shop.runs[0].read) == {"orders", "customers", "events"}


def test_both_warehouses_give_the_documented_hash(shop):
    assert shop.runs[0].built["orders"]["content_hash"] == fingerprint_of(
        [{"id": 1, "amount": 10}, {"id": 2, "amount": 20}]
    )


def fingerprint_of(rows):
    hashes = [documented_hash({name: str(value) for name, value in row.items()}) for row in rows]
    sums = [sum(int(digest[start : start + 15], 16) for digest in hashes) for start in (0, 15)]
    names = md5("".join(sorted(f'"{name}"="' for name in rows[0])).encode()).hexdigest()
    return md5(f"{len(rows)} {sums[0]} {sums[1]} {names}".encode()).hexdigest()


def test_only_content_decides_the_hash(shop):
    hashes = {name: row["content_hash"] for name, row in shop.runs[0].built.items()}
    assert hashes["orders"] == hashes["reordered"] == hashes["stamped"] == hashes["inherits"]
    changed = shop.runs[2].built["orders"]["content_hash"]
    assert len({hashes["orders"], hashes["tripled"], hashes["padded"], changed}) == 4


def test_the_exact_hash_covers_audit_columns(shop):
    first, second = (run.built["stamped"] for run in shop.runs[:2])
    assert first["content_hash"] == second["content_hash"]
    assert first["exact_hash"] != second["exact_hash"]


def test_a_build_records_its_inputs_and_logic(shop):
    first = shop.runs[0]
    logged = shop.project.warehouse.value(
        "select transformation_id from lineage.provenance_log "
        f"where run_id = '{first.id}' and table_name = 'stamped'"
    )
    source = first.read["orders"]
    assert first.built["stamped"]["transformation_id"] == logged
    assert json.loads(first.built["stamped"]["input_hashes"]) == {
        source["dataset_fqn"]: source["content_hash"]
    }


def test_an_incremental_table_is_one_of_its_own_inputs(shop):
    first, second = (run.built["appended"] for run in shop.runs[:2])
    assert first["dataset_fqn"] not in first["input_hashes"]
    assert json.loads(second["input_hashes"])[first["dataset_fqn"]] == first["content_hash"]


def test_only_the_model_at_fault_is_called_non_deterministic(shop):
    first, second, third = shop.runs
    differing = {name: row["differs_from_run_id"] for name, row in second.built.items()}
    assert {name: run_id for name, run_id in differing.items() if run_id} == {
        "lucky": first.id,
        "dated": first.id,
    }
    assert sorted(line.split("provenance: ")[1].split(":")[0] for line in second.warnings) == [
        "dated is non-deterministic",
        "lucky is non-deterministic",
    ]
    assert first.warnings == third.warnings == []


def test_a_source_that_changes_during_the_run_is_no_evidence(shop):
    first = shop.runs[0]
    assert (first.read["events"]["row_count"], first.read["events"]["changed_during_run"]) == (1, True)
    assert list(json.loads(first.built["meddles"]["input_hashes"]).values()) == [None]


@pytest.mark.parametrize("macros_only", [True, False])
def test_a_view_that_cannot_be_run_does_not_fail_the_run(make_project, macros_only):
    project = make_project("duckdb", macros_only)
    project.write(
        {
            "orders.csv": "id\nseven\n",
            "models/sources.yml": "sources: [{name: files, tables: [{name: orders, "
            "config: {meta: {external_location: orders.csv}}}]}]",
            "models/broken.sql": "{{ config(meta={'provenance': {'fingerprint': true}}) }}"
            "select cast(id as int) as id from {{ source('files', 'orders') }}",
        }
    )
    outcome = run(project, "run")
    assert not outcome.built
    assert list(outcome.read) == ([] if macros_only else ["orders"])
    assert len(outcome.warnings) == (0 if macros_only else 1)
    assert "seven" not in str(outcome.warnings)
