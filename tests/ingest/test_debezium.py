"""Debezium's configurations."""

import json

import pytest

from tests.ingest.bench import Taken

CONNECTOR = {
    "connector.class": "io.debezium.connector.postgresql.PostgresConnector",
    "database.hostname": "crm",
    "database.port": 5432,
    "database.password": "hunter2",
    "database.dbname": "app",
    "topic.prefix": "cdc",
    "table.include.list": "public.users",
}
USERS = "postgres://crm:5432/app.public.users"


def connector(changes):
    return Taken(json.dumps({"name": "crm", "config": CONNECTOR | changes}, indent=2), brokers="broker:9092")


@pytest.mark.parametrize(
    ("changes", "edge"),
    [
        ({}, f"{USERS} > kafka://broker:9092/cdc.public.users"),
        ({"database.port": None}, f"{USERS} > kafka://broker:9092/cdc.public.users"),
        (
            {"table.include.list": "public.café"},
            "postgres://crm:5432/app.public.café > kafka://broker:9092/cdc.public.caf_",
        ),
        (
            {
                "connector.class": "io.debezium.connector.mysql.MySqlConnector",
                "table.include.list": r"app\.users",
            },
            "mysql://crm:5432/app.users > kafka://broker:9092/cdc.app.users",
        ),
        (
            {
                "transforms": "short",
                "transforms.short.type": "org.apache.kafka.connect.transforms.RegexRouter",
                "transforms.short.regex": r"([^.]+)\.([^.]+)\.([^.]+)",
                "transforms.short.replacement": "$3",
            },
            f"{USERS} > kafka://broker:9092/users",
        ),
    ],
)
def test_a_table_leads_to_its_topic(changes, edge):
    taken = connector(changes)
    assert taken.edges == {edge}
    assert "hunter2" not in repr(taken.rows)


def test_the_warehouses_tables_are_followed_by_column():
    ours = {"database.hostname": "db", "database.dbname": "db", "table.include.list": "public.orders"}
    hidden = {
        "column.exclude.list": r".*\.amount",
        "column.mask.hash.SHA-256.with.salt.x": "public.orders.email",
        "column.truncate.to.3.chars": "public.orders.id",
    }
    edges = connector(ours | hidden).rows["report_edges"]
    assert {(one["column_name"], one["subtype"], one["masking"]) for one in edges} == {
        (None, None, False),
        ("id", "TRANSFORMATION", False),
        ("email", "TRANSFORMATION", True),
    }


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        (
            {"transforms": "box", "transforms.box.type": "io.debezium.transforms.outbox.EventRouter"},
            "transforms.box picks topics by each record",
        ),
        (
            {
                "transforms": "flat",
                "transforms.flat.type": "io.debezium.transforms.ExtractNewRecordState",
                "transforms.flat.route.by.field": "destination",
            },
            "transforms.flat picks topics by each record",
        ),
        ({"topic.naming.strategy": "com.example.Naming"}, "topic.naming.strategy names topics in a way"),
        ({"sink.type": "kinesis"}, "sink.type must be kafka"),
        ({"database.hostname": "${file:/etc/db:host}"}, "database.hostname holds a placeholder"),
        ({"topic.prefix": ""}, "topic.prefix is missing"),
    ],
)
def test_what_a_connector_does_not_tell_is_not_guessed(changes, said):
    taken = connector(changes)
    assert taken.rows == {}
    assert taken.refusals[0].startswith(f"line 1: {said}")


def test_a_pattern_that_fits_no_known_table_is_a_warning():
    taken = connector({"table.include.list": "public.user_.*"})
    assert taken.edges == set()
    assert "no known table fits the pattern public.user_.*" in taken.tally.warnings[0]


def test_a_properties_file():
    text = "# CRM\n" + "".join(f"debezium.source.{key} = {value}\n" for key, value in CONNECTOR.items())
    assert Taken(text, "properties").edges == {f"{USERS} > kafka/cdc.public.users"}
    text += "debezium.sink.kafka.producer.bootstrap.servers=broker\\:9093\n"
    assert Taken(text, "properties").edges == {f"{USERS} > kafka://broker:9093/cdc.public.users"}
