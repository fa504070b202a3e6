import json
from pathlib import Path

import pytest

from dbt_provenance import trace_sql
from tests.tracing.casebook import all_cases

# Model-labelled statements, many of a kind that users have reported against other tools.
REPORTED = [
    json.loads(line) for line in Path(__file__).with_name("reported_cases.jsonl").read_text().splitlines()
]


@pytest.mark.parametrize("case", all_cases(), ids=str)
def test_each_construct_in_each_dialect(case):
    assert case.faults() == [], case.sql


@pytest.mark.parametrize("case", REPORTED, ids=lambda case: case["id"])
def test_reported_cases_are_exact(case):
    lineage = trace_sql(case["sql"], case["dialect"], case["tables"])

    assert (lineage.status, lineage.reason) == ("resolved", None)
    assert [(column.name.lower(), _names(column.inputs)) for column in lineage.columns] == [
        (name.lower(), set(inputs)) for name, inputs in case["columns"].items()
    ]
    assert _names(lineage.rows) == {*case["rows"], *case.get("rows_implicit", ())}


def _names(inputs):
    return {f"{source.table}.{source.column}" for source in inputs}
