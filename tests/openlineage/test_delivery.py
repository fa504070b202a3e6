"""Couriers and senders against receivers on loopback."""

import json
import random
import socket
import time
from pathlib import Path

import pytest
import yaml

from dbt_provenance.exchange.delivery.config import find_routes
from dbt_provenance.exchange.delivery.courier import Courier
from dbt_provenance.exchange.delivery.drain import Drain, Limits, drain_all
from dbt_provenance.exchange.delivery.messages import to_message
from dbt_provenance.exchange.delivery.queue import MemoryQueue
from dbt_provenance.exchange.delivery.routes import SendOptions
from dbt_provenance.exchange.openlineage import facets
from dbt_provenance.exchange.openlineage.events import run_event
from dbt_provenance.exchange.openlineage.jobs import Ancestry, JobRun
from integration_tests.harness.collector import Collector
from integration_tests.harness.kafka import KafkaCluster
from integration_tests.harness.received import histories
from integration_tests.manual.examples import steps_of
from tests.openlineage.records import RUN, START

PATIENT = Limits(patience=20)
HASTY = Limits(patience=0.5)
TOP = JobRun("dbt", "top", RUN.id)


def make_events(jobs=3, runs=1, sql="select 1"):
    return [
        run_event(
            kind,
            START,
            JobRun("dbt", f"job{job}", f"{job:08}-0000-4000-8000-{run:012}"),
            facets.provenance(RUN) | facets.parent(Ancestry(TOP, TOP)),
            facets.sql(sql, "duckdb"),
        )
        for run in range(runs)
        for job in range(jobs)
        for kind in ("START", "COMPLETE")
    ]


def deliver(transport, events, limits=PATIENT, **options):
    Path("openlineage.yml").write_text(yaml.safe_dump({"transport": transport}))
    settings = SendOptions(**options)
    drains = [
        Drain(name, MemoryQueue(map(to_message, events)), Courier(sender, shrink), settings.flush_size)
        for name, sender, _, shrink in find_routes(Path.cwd(), settings).destinations
    ]
    drain_all(drains, limits)
    return [drain.report for drain in drains]


def http(collector, **more):
    return {"type": "http", "url": collector.url, **more}


def kafka(address, **more):
    return {"type": "kafka", "topic": "events", "config": {"bootstrap.servers": address}, **more}


@pytest.fixture
def dead_address():
    """A port that is ours, and on which nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{reserved.getsockname()[1]}"


def test_a_flaky_receiver_gets_each_event_once_and_in_order_within_its_job(collector):
    chance = random.Random(7)
    collector.answer = lambda event, size: chance.choice([None] * 30 + [500, 503, 429])
    events = make_events(jobs=20, runs=4)
    [report] = deliver(http(collector), events, flush_size=25)
    assert (report.delivered, report.waiting) == (160, 0)
    assert histories(collector.events) == histories(events)


def test_jobs_travel_concurrently_over_reused_connections(collector):
    collector.delay = 0.05
    deliver(http(collector), make_events(jobs=100))
    assert len(collector.events) == 200
    assert 4 <= len(collector.connections) <= 32


@pytest.mark.parametrize(("more", "options"), [({"compression": "gzip"}, {}), ({}, {"compress": True})])
def test_api_key_headers_and_gzip(collector, more, options):
    auth = {"type": "api_key", "apiKey": "k3y-k3y"}
    deliver(http(collector, auth=auth, custom_headers={"X-Team": "a"}, **more), make_events(1), **options)
    sent = {(h["Authorization"], h["X-Team"], h["Content-Encoding"]) for _, h in collector.requests}
    assert (sent, len(collector.events)) == ({("Bearer k3y-k3y", "a", "gzip")}, 2)


def test_netrc_does_not_replace_the_api_key(collector, monkeypatch):
    Path("netrc").write_text("default login ann password other")
    monkeypatch.setenv("NETRC", "netrc")
    deliver(http(collector, auth={"type": "api_key", "apiKey": "k3y-k3y"}), make_events(1))
    deliver(http(collector), make_events(1))
    sent = [headers["Authorization"] for _, headers in collector.requests]
    assert sent == ["Bearer k3y-k3y"] * 2 + ["Basic YW5uOm90aGVy"] * 2


def test_retry_after_is_respected(collector):
    answers = iter([(429, {"Retry-After": 1})])
    collector.answer = lambda event, size: next(answers, None)
    [report] = deliver(http(collector), make_events(1))
    (first, _), (second, _), _ = collector.requests
    assert second - first >= 1
    assert report.delivered == 2


def test_a_long_retry_after_leaves_the_events_waiting(collector):
    collector.answer = lambda event, size: (429, {"Retry-After": 3600})
    [report] = deliver(http(collector), make_events(50))
    assert (report.waiting, report.problem) == (100, "HTTP 429, retry after 3600 s")
    assert len(collector.requests) <= 2


def test_a_refused_event_is_set_aside_with_a_reason_that_holds_no_secret(collector):
    refusal = (422, {}, "bad\x1b[2J event\nfrom k3y-k3y")
    collector.answer = lambda event, size: (
        event["eventType"] == "START" and event["job"]["name"] == "job1" and refusal
    )
    [report] = deliver(http(collector, auth={"type": "api_key", "apiKey": "k3y-k3y"}), make_events())
    assert (report.delivered, report.refused, report.waiting) == (5, 1, 0)
    assert report.refusal == "HTTP 422 bad\N{REPLACEMENT CHARACTER}[2J event from *****"


def test_events_that_crash_the_receiver_hold_back_only_their_own_jobs(collector):
    collector.answer = lambda event, size: int(event["job"]["name"][3:]) < 10 and 500
    [report] = deliver(http(collector), make_events(30), Limits(patience=1.5))
    assert (report.delivered, report.waiting) == (40, 20)


@pytest.mark.parametrize("answer", [401, 403, 404, 503, (302, {"Location": "/login"})])
def test_a_fault_that_is_not_the_events_loses_nothing(collector, answer):
    collector.answer = lambda event, size: answer
    [report] = deliver(http(collector), make_events(), HASTY)
    assert (report.delivered, report.refused, report.waiting) == (0, 0, 6)


def test_a_hanging_receiver_is_left_after_two_requests(collector):
    collector.responsive.clear()
    [report] = deliver(http(collector), make_events(50), HASTY)
    assert (report.waiting, report.problem) == (100, "no confirmation in time")
    assert len(collector.requests) <= 2


def test_a_slow_receiver_is_left_at_the_limit_with_nothing_unaccounted_for(collector):
    collector.delay = 0.2
    [report] = deliver(http(collector), make_events(1, runs=50), Limits(patience=20, total=0.5))
    time.sleep(0.3)
    assert 0 < report.delivered == len(collector.events) == 100 - report.waiting < 100


def test_an_oversized_event_is_sent_without_its_largest_facet(collector):
    collector.answer = lambda event, size: size > 5000 and 413
    [report] = deliver(http(collector), make_events(1, sql="x" * 9000))
    assert (report.delivered, report.shrunk) == (2, 2)
    assert collector.events[0]["run"]["facets"]["dbt_provenance"]["droppedFacets"] == ["job.sql"]


def test_an_event_too_large_at_any_size_is_set_aside(collector):
    collector.answer = lambda event, size: 413
    [report] = deliver(http(collector), make_events(1))
    assert (report.refused, report.waiting) == (2, 0)


def test_kafka_gets_every_event_in_order_under_the_official_key():
    cluster = KafkaCluster()
    events = make_events(20, runs=2) + make_events(1, runs=3, sql="x" * 2_000_000)[-1:]
    [report] = deliver(kafka(cluster.address), events, compress=True, flush_size=7)
    keys, received = zip(*cluster.read("events"), strict=True)
    assert (report.delivered, report.shrunk, set(keys)) == (81, 1, {"run:dbt/top"})
    assert histories(received) == histories(events)


def test_kafka_without_a_broker_confirms_nothing_and_prints_nothing(dead_address, capfd):
    [report] = deliver(kafka(dead_address), make_events(), HASTY)
    assert (report.delivered, report.waiting) == (0, 6)
    assert capfd.readouterr() == ("", "")


def test_members_of_a_composite_are_independent(collector, dead_address, capsys):
    members = [
        {"type": "http", "url": f"http://user:pa55word@{dead_address}"},
        http(collector),
        {"type": "file", "log_file_path": "all.jsonl", "append": True},
        {"type": "file", "log_file_path": "each", "name": "files"},
        {"type": "console"},
    ]
    events = make_events()
    reports = deliver({"type": "composite", "transports": members}, events, Limits(patience=1.5))
    assert [(Path(r.destination).name, r.delivered, r.problem) for r in reports] == [
        ("http", 0, "could not connect"),
        ("http-2", 6, None),
        ("all.jsonl", 6, None),
        ("files", 6, None),
        ("console", 6, None),
    ]
    each = [file.read_text() for file in sorted(Path().glob("each*"))]
    for lines in (Path("all.jsonl").read_text().splitlines(), capsys.readouterr().out.splitlines(), each):
        assert histories(map(json.loads, lines)) == histories(events)


def test_failover_stops_at_the_first_receiver_that_confirms(collector, dead_address):
    with Collector() as spare:
        members = {
            "spare": http(spare),
            "down": {"type": "http", "url": f"http://{dead_address}", "priority": 2},
            "up": http(collector, priority=1),
        }
        composite = {"type": "composite", "transports": members, "sort_transports": True}
        deliver({**composite, "continue_on_success": False}, make_events())
    assert (len(collector.events), spare.events) == (6, [])


def test_a_transformer_changes_what_is_sent(collector):
    transform = {
        "type": "transform",
        "transformer_class": "openlineage.client.transport.transform.JobNamespaceReplaceTransformer",
        "transformer_properties": {"new_job_namespace": "new", "include_parent_facet": True},
        "transport": http(collector),
    }
    deliver(transform, make_events(1))
    seen = [
        (e["job"]["namespace"], e["run"]["facets"]["parent"]["job"]["namespace"]) for e in collector.events
    ]
    assert seen == [("new", "new")] * 2


def test_the_documented_configuration_reaches_both_receivers(collector):
    cluster = KafkaCluster()
    [example] = (step.code for step in steps_of("openlineage.md") if step.file == "openlineage.yml")
    ours = example.replace("http://localhost:5000", collector.url).replace("localhost:9092", cluster.address)
    assert "localhost" not in ours
    reports = deliver(yaml.safe_load(ours)["transport"], make_events())
    assert [(report.destination, report.delivered) for report in reports] == [("marquez", 6), ("stream", 6)]
    assert (len(collector.events), len(cluster.read("lineage"))) == (6, 6)
