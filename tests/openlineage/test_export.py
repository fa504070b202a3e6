"""Each export format, read back, holds the graph that it was made from."""

import csv
import io
import json
import re
from dataclasses import replace

import duckdb
import pytest
from prov import model as prov

from dbt_provenance.errors import ProvenanceError
from dbt_provenance.exchange.export.formats import DOCUMENTS, FOLDERS, write_export
from dbt_provenance.exchange.export.inventory import Inventory
from dbt_provenance.exchange.openlineage.events import RunEvents
from dbt_provenance.exchange.openlineage.jobs import Jobs
from dbt_provenance.exchange.openlineage.naming import Naming
from dbt_provenance.graph.graph import Graph
from dbt_provenance.graph.project import Relation
from integration_tests.harness.openlineage_spec import validate
from integration_tests.harness.received import marquez_edges
from tests.graph.builders import GraphBuilder
from tests.openlineage.records import AWKWARD, END, RUN, START, build

ODD = 'a "b"/c; 50%~ 数.'
EDGES = {("raw", "orders"), ("orders", "again"), ("again", "report"), ("report", "board")}
VALUES = {
    ("raw", "id", "orders", "id"),
    ("raw", "amount", "orders", ODD),
    ("raw", "unlisted", "orders", ODD),
    ("orders", "id", "again", "id"),
    ("orders", ODD, "again", ODD),
    ("again", "id", "report", "id"),
}


@pytest.fixture(scope="module")
def inventory():
    graph = (
        GraphBuilder()
        .source("raw", "id", "amount", "status", docs={"ID": {"tags": ("pii", "a;b")}})
        .node("inlined", "model", materialization="ephemeral", parents=("raw",))
        .add(
            "orders",
            {"id": "raw.id", ODD: "sum:raw.amount sum:raw.unlisted"},
            rows="where:raw.status",
            parents=["inlined"],
            description=AWKWARD,
            owners=("ann", "bo"),
        )
        .source("again", "id", ODD, relation=Relation("db", "s", "orders"))
        .add("report", {"id": "orders.id"}, status="partial", description=r"C:\users")
        .node("board", "exposure", parents=("report",))
        .build()
    )
    graph.nodes["report"] = replace(graph.nodes["report"], parents=("again",))
    edges = [edge._replace(parent="again") if edge.child == "report" else edge for edge in graph.edges]
    built = build(graph.nodes["orders"], read=[graph.nodes["raw"]], started_at=START, transformation_id="t1")
    return Inventory(
        replace(graph, edges=edges),
        END,
        RUN.environment,
        "postgres",
        "postgres://db:5432",
        builds={"orders": replace(built, row_count=7)},
        runs={RUN.id: replace(RUN, actor="ann@example.com")},
        sql={"orders": "select 1"},
    )


def test_the_lists_hold_proven_edges_and_both_ends_of_each(inventory):
    lists = json.loads(DOCUMENTS["json"](inventory))
    assert [row["node"] for row in lists["nodes"]] == ["again", "board", "orders", "raw", "report"]
    assert {(row["parent"], row["child"]) for row in lists["edges"]} == EDGES
    edges = {tuple(row.values())[:4] for row in lists["column_edges"]}
    assert edges == VALUES | {("raw", "status", "orders", None)}
    raw = [(row["name"], row["position"], row["tags"]) for row in lists["columns"] if row["node"] == "raw"]
    assert raw == [("id", 1, ["pii", "a;b"]), ("amount", 2, []), ("status", 3, []), ("unlisted", None, [])]


def test_events_replay_a_logged_build_and_describe_an_unlogged_one(inventory):
    events = [json.loads(line) for line in DOCUMENTS["openlineage"](inventory).splitlines()]
    for event in events:
        validate(event)
    assert [(event["job"]["name"], event.get("eventType")) for event in events] == [
        ("dbt-run-shop", "START"),
        ("orders", "START"),
        ("orders", "COMPLETE"),
        ("dbt-run-shop", "FAIL"),
        ("report", None),
    ]
    live = RunEvents(Jobs(RUN), Naming.of("x", {})).node_event(
        "START", inventory.graph.nodes["orders"], [], START
    )
    assert events[2]["run"]["runId"] == live["run"]["runId"]
    assert marquez_edges(events[4]) == {("db.s.orders", "id", "db.s.report", "id", "IDENTITY")}


@pytest.mark.parametrize(
    ("name", "notation"), [("prov", "json"), ("prov-n", "provn"), ("prov-jsonld", "jsonld")]
)
def test_prov_reads_back(inventory, name, notation):
    document = prov.ProvDocument.deserialize(content=DOCUMENTS[name](inventory), format=notation)
    entities = {one.identifier: one for one in document.get_records(prov.ProvEntity)}

    def place(identifier):
        return (*entities[identifier].get_attribute("dbt:node"), entities[identifier].label)

    derived = {
        (*place(one.args[1]), *place(one.args[0])) for one in document.get_records(prov.ProvDerivation)
    }
    assert derived == VALUES | {(e.parent, e.parent, e.child, e.child) for e in inventory.edges}
    [generation] = document.get_records(prov.ProvGeneration)
    orders, activity, at = generation.args
    assert (entities[orders].get_attribute("dbt:description"), at) == ({AWKWARD}, END)
    [(_, agent, plan)] = [
        one.args for one in document.get_records(prov.ProvAssociation) if one.args[0] == activity
    ]
    assert document.get_record(agent)[0].label == "ann@example.com"
    assert entities[plan].get_attribute("dbt:sql") == {"select 1"}


def test_parquet_has_the_same_types_with_and_without_rows(inventory, tmp_path):
    empty = Inventory(Graph({}, (), {}, {}), END, "e", "duckdb", "duckdb://x")
    files = [write_export(one, "parquet", tmp_path / one.adapter) for one in (inventory, empty)]
    for full, bare in zip(*files, strict=True):
        assert duckdb.read_parquet(str(full)).types == duckdb.read_parquet(str(bare)).types
    nodes = duckdb.read_parquet(str(files[0][0])).filter("node = 'orders'")
    assert nodes.select("description, owners, row_count, epoch(built_at)").fetchall() == [
        (AWKWARD, ["ann", "bo"], 7, END.timestamp())
    ]


def test_neo4j_relationships_join_ids_in_the_id_spaces_that_they_name(inventory):
    files = {name: content.decode() for name, content in FOLDERS["neo4j"](inventory).items()}
    listed = [line.rpartition("=")[2] for line in files["import.args"].splitlines() if line.endswith(".csv")]
    tables = {name: list(csv.DictReader(io.StringIO(files[name], newline=""))) for name in listed}
    nodes = {row["id:ID(Node)"]: row for row in tables["nodes.csv"]}
    columns = {
        row["id:ID(Column)"]: (row["node:string"], row["name:string"]) for row in tables["columns.csv"]
    }
    assert (nodes["orders"]["description:string"], nodes["orders"]["owners:string[]"]) == (
        AWKWARD,
        "ann\x1fbo",
    )
    edges = tables["column_edges.csv"]
    assert {(*columns[row[":START_ID(Column)"]], *columns[row[":END_ID(Column)"]]) for row in edges} == VALUES
    [decides] = tables["row_edges.csv"]
    assert (columns[decides[":START_ID(Column)"]], decides[":END_ID(Node)"]) == (("raw", "status"), "orders")
    assert {(row[":START_ID(Node)"], row[":END_ID(Node)"]) for row in tables["edges.csv"]} == EDGES
    owned = {row[":END_ID(Column)"]: row[":START_ID(Node)"] for row in tables["node_columns.csv"]}
    assert owned == {column_id: node for column_id, (node, _) in columns.items()}


def test_cypher_keeps_text_as_text(inventory):
    script = DOCUMENTS["cypher"](inventory)
    assert r'''description: "It's \"50%\" \\ {{ x }}\nnaïve 数"''' in script
    assert r'description: "C:\\" + "users"' in script


def test_atlas_gets_each_table_once_with_required_attributes_and_no_dangling_reference(inventory):
    listed = json.loads(DOCUMENTS["atlas"](inventory))["entities"]
    entities = {one["guid"]: one for one in listed}
    required = {
        "rdbms_instance": {"rdbms_type", "platform"},
        "rdbms_db": {"prodOrOther"},
        "rdbms_column": {"data_type"},
    }

    def named(reference):
        assert entities[reference["guid"]]["typeName"] == reference["typeName"]
        return entities[reference["guid"]]["attributes"]["qualifiedName"].removesuffix("@postgres://db:5432")

    tables = sorted(named(one) for one in listed if one["typeName"] == "rdbms_table")
    assert tables == ["db.s.orders", "db.s.raw", "db.s.report"]
    parents = {
        (key, named(reference))
        for one in listed
        for key, reference in one["relationshipAttributes"].items()
        if key in ("db", "instance")
    }
    assert parents == {("db", "db.s"), ("instance", "postgres")}

    flows = set()
    for entity in entities.values():
        assert {"name", "qualifiedName", *required.get(entity["typeName"], ())} <= set(entity["attributes"])
        related = entity["relationshipAttributes"]
        flows |= {(named(one), named(*related["outputs"])) for one in related.get("inputs", ())}
        if "table" in related:
            assert named(entity) == f"{named(related['table'])}.{entity['attributes']['name']}"
    assert flows == {
        ("db.s.raw", "db.s.orders"),
        ("db.s.orders", "db.s.report"),
        ("db.s.report", "board"),
        ("db.s.raw.id", "db.s.orders.id"),
        ("db.s.raw.amount", f"db.s.orders.{ODD}"),
        ("db.s.raw.unlisted", f"db.s.orders.{ODD}"),
        ("db.s.orders.id", "db.s.report.id"),
    }


def test_an_output_that_cannot_be_written_is_named(inventory, tmp_path):
    with pytest.raises(ProvenanceError, match=re.escape(f"{tmp_path} cannot be written: Is a directory")):
        write_export(inventory, "atlas", tmp_path)
