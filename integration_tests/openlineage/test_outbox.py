"""Real dbt runs and `flush`, against receivers on loopback that fail in each way."""

import json
import os
import shutil
import signal
from contextlib import closing, contextmanager

import pytest

from integration_tests.harness.kafka import KafkaCluster
from integration_tests.harness.openlineage_spec import validate
from integration_tests.harness.received import histories
from integration_tests.harness.waiting import wait_for
from integration_tests.openlineage.shop import (
    FILES,
    ONE_MODEL,
    ending,
    events_in_target,
    http,
    outbox,
    send_to,
)

pytestmark = pytest.mark.slow


def queued(project):
    return [json.loads(row["body"]) for row in outbox(project)]


def warnings(result):
    return [line for line in result.output.splitlines() if "OpenLineage" in line]


@contextmanager
def run_held_at_a_gate(project, collector):
    """A dbt run whose one model waits for a lock until the block ends, and whose START has arrived."""
    project.warehouse.query("create table public.gate (id int)")
    project.write({"models/held.sql": "{{ config(materialized='table') }} select * from public.gate"})
    with closing(project.warehouse.connect()) as holder:
        holder.cursor().execute("begin; lock table public.gate")
        run = project.start("dbt", "run", env={"OPENLINEAGE_URL": collector.url})
        wait_for(lambda: "model.shop.held" in histories(list(collector.events)))
        wait_for(lambda: project.warehouse.rows("select 1 from pg_locks where not granted"))
        yield run


def test_events_outlive_an_outage_and_the_machine_and_then_arrive_once_in_order(project, collector):
    project.write(ONE_MODEL)
    send_to(project, http(collector, auth={"type": "api_key", "apiKey": "sesame-key"}))
    collector.answer = lambda event, size: (503, {}, "down, sesame-key")
    result = project.dbt("run")
    [warning] = warnings(result)
    assert "4 OpenLineage events wait for http (HTTP 503 down" in warning
    assert "sesame" not in result.output + str(outbox(project))
    first = queued(project)
    shutil.rmtree(project.folder / "target")

    collector.answer = lambda event, size: None
    assert warnings(project.dbt("run")) == []
    for job, seen in histories(collector.events).items():
        assert seen[:2] == histories(first)[job]
        assert [kind for _, kind in seen] == ["START", "COMPLETE"] * 2
    assert all(event in collector.events for event in first)
    assert outbox(project) == []

    assert project.provenance("flush", "--format", "json").json["delivered"] == 0
    assert len(collector.events) == 8


def test_flush_sends_what_a_hanging_receiver_left_and_two_at_once_repeat_nothing(postgres_project, collector):
    project = postgres_project
    project.write(FILES)
    send_to(project, http(collector))
    collector.responsive.clear()
    assert "10 OpenLineage events wait" in project.dbt("build").output
    waiting = queued(project)
    assert project.provenance("flush", "--timeout", "1", "--format", "json", code=1).json["waiting"] == 10

    collector.delay = 0.3
    collector.responsive.set()
    flushes = [project.start("dbt-provenance", "flush", "--format", "json") for _ in range(2)]
    assert sum(flush.wait().json["delivered"] for flush in flushes) == 10
    assert histories(collector.events) == histories(waiting)


def test_a_refusal_a_size_limit_and_a_rate_limit_hold_back_nothing_else(duckdb_project, collector):
    project = duckdb_project
    project.write(FILES | {"models/long.sql": f"select 1 as id -- {'long ' * 5000}\n"})
    send_to(project, http(collector))
    limits = iter([(429, {"Retry-After": 1}, "")])

    def answer(event, size):
        if (event["job"]["name"], event["eventType"]) == ("model.shop.best", "START"):
            return 400, {}, "no such thing"
        return 413 if size > 20_000 else next(limits, None)

    collector.answer = answer
    [warning] = warnings(project.dbt("build"))
    assert "refused 1 OpenLineage event" in warning and "without the largest facets" in warning
    assert len(collector.events) == 11
    shrunk = ending(collector.events, "model.shop.long")
    validate(shrunk)
    assert shrunk["run"]["facets"]["dbt_provenance"]["droppedFacets"] == ["job.sql"]
    assert [(row["status"], row["reason"]) for row in outbox(project)] == [
        ("refused", "HTTP 400 no such thing")
    ]

    collector.answer = lambda event, size: (500, {}, "it crashed")
    assert "it crashed" in project.provenance("flush", "--retry-refused", "--set-aside-failing").stdout
    collector.answer = lambda event, size: None
    assert project.provenance("flush", "--format", "json").json["refused"] == 1
    project.provenance("flush", "--retry-refused")
    assert (len(collector.events), outbox(project)) == (12, [])


def test_a_composite_reaches_kafka_and_http_compressed(duckdb_project, collector):
    project, kafka = duckdb_project, KafkaCluster()
    project.write(FILES)
    project.configure(vars={"openlineage_compression": "gzip", "openlineage_flush_size": 3})
    to_kafka = {"type": "kafka", "topic": "events", "config": {"bootstrap.servers": kafka.address}}
    send_to(project, {"type": "composite", "transports": [to_kafka, http(collector)]})
    project.dbt("build")
    project.provenance("flush")
    assert len(collector.events) == 10
    assert histories(event for _, event in kafka.read("events")) == histories(collector.events)
    assert {headers["Content-Encoding"] for _, headers in collector.requests} == {"gzip"}


def test_a_start_arrives_while_its_model_is_still_building(postgres_project, collector):
    with run_held_at_a_gate(postgres_project, collector) as run:
        assert len(collector.events) <= 2
    assert (run.wait().code, len(collector.events)) == (0, 4)


def test_a_broken_configuration_is_a_warning_and_the_events_are_kept(duckdb_project):
    project = duckdb_project
    project.write(ONE_MODEL)
    send_to(project, {"type": "htp"})
    [warning] = warnings(project.dbt("run"))
    assert "Did you mean http" in warning
    assert len(events_in_target(project)) == 4
    assert "Did you mean http" in project.provenance("flush", code=2).stderr


def test_an_interrupted_run_ends_what_it_started(postgres_project, collector):
    with run_held_at_a_gate(postgres_project, collector) as run:
        os.kill(run.pid, signal.SIGINT)
        run.wait()
    assert ending(collector.events, "dbt-run-shop")["eventType"] == "ABORT"
    # dbt may or may not report the cancelled query as the model's error before it exits.
    assert ending(collector.events, "model.shop.held")["eventType"] in ("FAIL", "ABORT")


def test_events_that_no_outbox_can_hold_go_to_the_file_and_record_sends_them(postgres_project, collector):
    project = postgres_project
    project.write(ONE_MODEL)
    project.dbt("run", env={"OPENLINEAGE_DISABLED": "true"})
    project.warehouse.query("alter table lineage.outbox_messages add constraint is_full check (false)")
    send_to(project, http(collector))
    collector.answer = lambda event, size: 503
    assert "is_full" in project.dbt("run").output
    project.warehouse.query("alter table lineage.outbox_messages drop constraint is_full")
    collector.answer = lambda event, size: None
    project.provenance("record")
    assert len(collector.events) == 4
    assert histories(collector.events) == histories(events_in_target(project))


def test_a_flush_that_is_killed_loses_nothing(postgres_project, collector):
    project = postgres_project
    project.write(FILES)
    send_to(project, http(collector))
    collector.answer = lambda event, size: 503
    project.dbt("build")
    waiting = queued(project)
    collector.answer = lambda event, size: 503 if len(collector.events) >= 3 else None
    flush = project.start("dbt-provenance", "flush", "--timeout", "120")
    wait_for(lambda: len(collector.events) >= 3)
    os.kill(flush.pid, signal.SIGKILL)
    flush.wait()
    collector.answer = lambda event, size: None
    project.provenance("flush")
    assert all(event in collector.events for event in waiting)
    assert outbox(project) == []
