import gzip
import json
from dataclasses import replace

import pytest

from dbt_provenance.errors import ProjectError
from tests.ingest.bench import HOME, Taken
from tests.ingest.events import LAKE, as_lines, dataset, event

EVENTS = [event(job, outputs=[dataset(LAKE, job)]) for job in ("a", "é", "c")]
LINES = "".join(f"{json.dumps(one, ensure_ascii=False)}\n" for one in EVENTS)
GOOD = json.dumps(EVENTS[0])


@pytest.mark.parametrize(
    "content",
    [
        LINES,
        LINES.rstrip(),
        "\n\n" + LINES.replace("\n", "\r\n\r\n"),
        LINES.encode("utf-8-sig"),
        LINES.encode("utf-16"),
        gzip.compress(LINES.encode("utf-8-sig")),
        json.dumps(EVENTS),
        json.dumps(EVENTS, indent=2),
        json.dumps(EVENTS, indent=0),
        "[" + ",\n".join(map(json.dumps, EVENTS)) + "]",
        "\n".join(json.dumps(one, indent=2) for one in EVENTS),
        "".join(map(json.dumps, EVENTS)),
    ],
    ids=range(12),
)
def test_every_way_to_save_events_reads_alike(content):
    taken = Taken(content)
    assert (taken.column("reports", "job_name"), taken.refusals) == (["a", "é", "c"], [])


@pytest.mark.parametrize(
    ("bad", "said"),
    [
        (GOOD[:40], "not valid JSON"),
        ('{"job":', "not valid JSON: it ends too soon"),
        ("hello", "not valid JSON: expecting value at column 1"),
        ("7", "an event must be a JSON object"),
        ("[" * 50_000, "the JSON is nested deeper than the limit of 100"),
        ('{"a":' * 101 + "1" + "}" * 101, "the JSON is nested deeper than the limit of 100"),
        (json.dumps(EVENTS[0] | {"pad": "x" * 17_000_000}), "the event is larger than the limit of 16 MB"),
        (json.dumps(EVENTS[0] | {"job": None}), "job is missing"),
        (json.dumps(EVENTS[0] | {"run": {}}), "run.runId is missing"),
        (json.dumps(EVENTS[0] | {"eventTime": 17}), "eventTime must be a time"),
        (json.dumps(EVENTS[0] | {"eventType": "DONE"}), "eventType must be 'START'"),
        (json.dumps(EVENTS[0] | {"inputs": {}}), "inputs must be a list"),
        (
            json.dumps(EVENTS[0] | {"job": {"namespace": "n", "name": "\udc80"}}),
            "job.name is not valid UTF-8",
        ),
    ],
    ids=range(13),
)
@pytest.mark.parametrize("before", [0, 1])
def test_a_bad_line_costs_only_itself(bad, said, before):
    taken = Taken(as_lines(*EVENTS[:before]) + f"{bad}\n" + as_lines(*EVENTS[before:]))
    assert taken.tally.accepted == 3
    [refusal] = taken.refusals
    assert refusal.startswith(f"line {before + 1}: {said}")


def test_a_bad_event_in_an_array_has_its_line():
    text = json.dumps([EVENTS[0], {"eventTime": "2025-03-01T06:00:00Z"}, EVENTS[1]], indent=2)
    line = text.splitlines().index('    "eventTime": "2025-03-01T06:00:00Z"')
    taken = Taken(text)
    assert (taken.tally.accepted, taken.refusals) == (2, [f"line {line}: job is missing"])


def test_what_comes_before_a_cut_is_kept():
    many = as_lines(*(event(f"job {number}") for number in range(500)))
    taken = Taken(gzip.compress(many.encode())[:-2000])
    assert taken.tally.accepted > 100
    assert taken.refusals == [f"line {taken.tally.accepted + 1}: the gzip data is damaged or cut short"]
    assert "not closed" in Taken(json.dumps(EVENTS)[:-1]).refusals[0]


@pytest.mark.parametrize(
    ("namespace", "name", "fqn"),
    [
        ("postgres://db:5432", "db.raw.a", "db.raw.a"),
        ("jdbc:postgresql://me:secret@DB/db?ssl=1", '"raw"."a"', "db.raw.a"),
        ("postgres://other", "db.raw.a", "postgres://other:5432/db.raw.a"),
        ("postgres://pool-7:6432", "raw.a", "db.raw.a"),
        ("hive://metastore:9083", "raw.a", "lake.raw.a"),
        ("s3a://key:secret@bucket/", "/In/a", "s3://bucket/In/a"),
        ("abfss://box@account", "a", "abfss://box@account/a"),
        ("file", "/data/a.csv", "/data/a.csv"),
    ],
)
def test_names(namespace, name, fqn):
    written = {
        "postgres://pool-*": "warehouse",
        "hive://metastore:9083": {"namespace": "warehouse", "database": "lake"},
    }
    assert replace(HOME, written=written).dataset(namespace, name).fqn == fqn


def test_an_unusable_mapping_is_named():
    with pytest.raises(ProjectError, match="'kafka' must map to"):
        replace(HOME, written={"kafka": ["a"]}).dataset("a", "b")


def test_a_symlink_names_the_table_behind_files():
    table = {"namespace": HOME.namespace, "name": "public.orders", "type": "TABLE"}
    files = dataset(LAKE, "warehouse/orders", symlinks={"identifiers": [table]})
    output = dataset(LAKE, "out", lineage={"a": [(files, "id")]})
    assert Taken(as_lines(event("j", inputs=[files], outputs=[output]))).edges == {
        "orders.id > s3://lake/out.a"
    }


@pytest.mark.parametrize(
    ("sql", "edges"),
    [
        ("insert into archive (key) select id from orders", {"orders > archive", "orders.id > archive.key"}),
        ("insert into archive (key) select id from unlisted", set()),
    ],
)
def test_an_events_sql_is_traced_among_its_own_tables(sql, edges):
    source, target = (dataset(HOME.namespace, f"db.public.{name}") for name in ("orders", "archive"))
    sent = event("j", inputs=[source], outputs=[target], job_facets={"sql": {"query": sql}})
    assert Taken(as_lines(sent)).edges == edges


def test_an_error_is_kept_without_its_values():
    error = {"errorMessage": {"message": "can't add Key (email)=(ann@x.org) 'Ann Lee'\n  at Main.java"}}
    taken = Taken(as_lines(event("j", "FAIL", run_facets=error)))
    assert taken.column("reports", "error_message") == ["can't add Key [redacted] [redacted]"]
