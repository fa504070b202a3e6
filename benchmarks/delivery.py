"""How fast events leave the outbox, and what a receiver in trouble adds to a run.

    python -m benchmarks.delivery kafka --events 50000 200000
    python -m benchmarks.delivery http --models 1000

The receivers are the tests' stand-ins on loopback, and share the machine with what is measured.
"""

import argparse
import json
import multiprocessing
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from benchmarks.generated import generate
from benchmarks.measure import PROVENANCE, Cost, measure, medians, print_table
from integration_tests.harness.collector import Collector
from integration_tests.harness.kafka import KafkaCluster
from integration_tests.harness.postgres import PostgresServer, find_binaries
from integration_tests.harness.project import REPOSITORY, DbtProject
from integration_tests.harness.warehouses import DuckDB, Postgres
from integration_tests.openlineage.shop import http, outbox, send_to

_DBT = Path(sys.executable).with_name("dbt")
_SAMPLE_MODELS = 50
_OFFICIAL_EVENTS = 10_000
_REFILL = Path(__file__).with_name("refill_outbox.sql")


def kafka(project: DbtProject, sizes: Sequence[int], rounds: int) -> None:
    """`flush` empties an outbox of copies of a real run's events. The official client sends the same."""
    generate(_SAMPLE_MODELS).write_files(project.folder)
    with Collector() as down:
        down.answer = lambda event, size: 503
        send_to(project, http(down, name="kafka"))
        _seconds_after_last_model("build")
    bodies = [row["body"] for row in outbox(project)]
    Path("sample.jsonl").write_text("\n".join(bodies))
    project.warehouse.query("create table sample as select * from lineage.outbox_messages")
    cluster = KafkaCluster()
    send_to(project, {"type": "kafka", "topic": "events", "config": {"bootstrap.servers": cluster.address}})

    def ours(events: int) -> Cost:
        # Elsewhere, because a child's peak memory starts from that of its parent.
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            pool.apply(project.warehouse.query, [_REFILL.read_text().format(events=events)])
        return measure(*PROVENANCE, "flush")

    def official(events: int) -> Cost:
        return measure(sys.executable, "-m", "benchmarks.official_kafka", "sample.jsonl", events)

    rows = []
    for name, send, tried in (("flush", ours, sizes), ("openlineage-python", official, [_OFFICIAL_EVENTS])):
        costs = medians({str(size): partial(send, size) for size in (1, *tried)}, rounds)
        start = costs["1"]
        for size in tried:
            cost = costs[str(size)]
            rates = (size / (cost.wall - start.wall), size / (cost.cpu - start.cpu))
            rows.append((name, f"{size:,}", *(f"{rate:,.0f}" for rate in rates), f"{cost.megabytes:.0f}"))
    print(f"An event is {sum(map(len, bodies)) // len(bodies):,} bytes on average. Start-up is subtracted.\n")
    print_table(("", "Events", "A second", "A CPU second", "Peak MB"), rows)


def receivers(project: DbtProject, models: int) -> None:
    # With views on views, dbt's own `drop ... cascade` deadlocks on Postgres.
    generate(models, layers=1).write_files(project.folder)
    # The first run stores the whole graph, which no later one does.
    _seconds_after_last_model("build")
    rows = []
    with Collector(delay=0.05) as healthy, Collector() as hanging, socket.socket() as closed:
        hanging.responsive.clear()
        closed.bind(("127.0.0.1", 0))
        urls = {
            "healthy, 50 ms a request": healthy.url,
            "down": f"http://127.0.0.1:{closed.getsockname()[1]}",
            "hanging": hanging.url,
        }
        to_file = _seconds_after_last_model("run")
        for name, url in urls.items():
            before = len(outbox(project))
            send_to(project, {"type": "http", "url": url})
            added = _seconds_after_last_model("run") - to_file
            rows.append((name, f"{added:.1f}", f"{len(outbox(project)) - before:,}"))
        print(f"With events to a file, dbt exits {to_file:.1f} s after its last model.")
        print(f"The healthy receiver got {len(healthy.events):,} events.\n")
    print_table(("Receiver", "Seconds added", "Events left waiting"), rows)


@contextmanager
def _empty_project(warehouse: str) -> Iterator[DbtProject]:
    """This process takes on the project's folder and variables, so that its children find it."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        if warehouse == "postgres":
            server = PostgresServer(find_binaries())
            server.start()
            stack.callback(server.remove)
            project = DbtProject(folder, Postgres(server.port))
        else:
            project = DbtProject(folder, DuckDB(folder))
        paths = filter(None, [str(REPOSITORY), project.env.get("PYTHONPATH")])
        os.environ.clear()
        os.environ.update(project.env, PYTHONPATH=os.pathsep.join(paths))
        os.chdir(folder)
        yield project


def _seconds_after_last_model(command: str) -> float:
    """All the waiting is after dbt's own summary, and timing only that leaves out the noise of the rest."""
    with subprocess.Popen([_DBT, command, "--log-format", "json"], stdout=subprocess.PIPE) as dbt:
        times = {json.loads(line)["info"]["name"]: time.perf_counter() for line in dbt.stdout or ()}
    if dbt.returncode:
        sys.exit(f"dbt {command} exited with {dbt.returncode}.")
    return time.perf_counter() - times["StatsLine"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("transport", choices=["kafka", "http"])
    parser.add_argument("--warehouse", choices=["postgres", "duckdb"], default="postgres")
    parser.add_argument("--events", type=int, nargs="+", default=[50_000, 200_000])
    parser.add_argument("--models", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with _empty_project(options.warehouse) as project:
        if options.transport == "kafka":
            kafka(project, options.events, options.rounds)
        else:
            receivers(project, options.models)


if __name__ == "__main__":
    main()
