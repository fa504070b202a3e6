"""The store's tables are described, and change only as docs/architecture.md allows."""

import json
import re
from pathlib import Path
from unittest.mock import patch

import pytest
import yaml

from dbt_provenance.store.seals.contents import VERSION_TABLES
from dbt_provenance.store.store import FORMAT_VERSION
from dbt_provenance.warehouses import known_engines
from integration_tests.harness.project import REPOSITORY


def test_every_table_is_described_for_dbt_docs(session):
    [source] = yaml.safe_load(Path(REPOSITORY, "models/lineage.yml").read_text())["sources"]
    call = session.warehouse.call_macro
    assert {table["name"] for table in source["tables"]} == {
        *call("table_definitions"),
        *call("view_definitions"),
    }
    store = session.create_store()
    for table in source["tables"]:
        described = ", ".join(column["name"] for column in table.get("columns", [])) or "*"
        store.select(f"select {described} from {table['name']}")


def test_the_content_of_every_graph_version_is_sealed(session):
    tables = session.warehouse.call_macro("table_definitions")
    with_versions = {name for name, table in tables.items() if "version_id" in table["columns"]}
    assert with_versions == {"graph_versions", *(table.name for table in VERSION_TABLES)}


def test_tables_change_only_by_growing_and_with_a_new_format(session):
    current = {
        name: list(map(list, one["columns"].items()))
        for name, one in session.warehouse.call_macro("table_definitions").items()
    }
    formats = {
        int(file.stem): json.loads(file.read_text())
        for file in Path(__file__).parent.glob("store_formats/*.json")
    }
    assert current == formats[FORMAT_VERSION]
    for layout in formats.values():
        assert {name: current[name][: len(columns)] for name, columns in layout.items()} == layout


@pytest.mark.parametrize("engine", known_engines(), ids=lambda engine: engine.name)
def test_each_view_comes_after_those_that_it_reads(session, engine):
    call = session.warehouse.call_macro
    made = set(call("table_definitions"))
    schema = re.escape(call("store_schema"))
    with patch.dict(call("run_state"), warehouse=engine.declared):
        for name, sql in call("view_definitions").items():
            assert set(re.findall(rf"{schema}\.(\w+)", sql)) <= made, name
            made.add(name)
