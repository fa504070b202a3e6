"""Worker processes give the answers that this process would, and their failures stay small."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from dbt_provenance.analysis.extraction import batches, workers
from dbt_provenance.analysis.extraction.worker import trace
from dbt_provenance.dbt_host.target_folder import CACHE_FOLDER, workers_ahead
from dbt_provenance.tracing.project.statement import Statement

TABLES = {"db.raw.t": {"a": "int", "é": "text"}}
SQL = [
    "select a + 1 as b, é from db.raw.t where a > 0",
    "select gone from db.raw.t",
    "select )",
    "select 1 as n",
]
STATEMENTS = [Statement(f"model.{number}", sql, "duckdb", TABLES) for number, sql in enumerate(SQL)]


@pytest.fixture
def started(monkeypatch):
    """Makes any batch worth two workers, and lists the processes that are started."""
    processes, start = [], subprocess.Popen

    def record(*arguments, **options):
        processes.append(process := start(*arguments, **options))
        return process

    monkeypatch.setattr(workers, "CHARACTERS_PER_WORKER", 1)
    monkeypatch.setattr(workers, "_cores", lambda: 2)
    monkeypatch.setattr(subprocess, "Popen", record)
    return processes


def traced(statements, cache_dir=None):
    with closing(batches.BatchTracer(cache_dir)) as tracer:
        return tracer.trace_many(statements)


def test_threads_may_each_use_workers_and_one_cache_and_none_is_left_running(started, tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "trace", lambda statement: pytest.fail("traced in this process"))
    with ThreadPoolExecutor(2) as threads:
        answers = list(threads.map(traced, [STATEMENTS] * 2, [tmp_path] * 2))
    assert answers == [list(map(trace, STATEMENTS))] * 2
    assert len(started) >= 2
    assert all(process.poll() is not None for process in started)


def test_a_small_batch_starts_no_process(started, monkeypatch):
    monkeypatch.setattr(workers, "CHARACTERS_PER_WORKER", 1_000)
    assert (traced(STATEMENTS), started) == (list(map(trace, STATEMENTS)), [])


@pytest.mark.parametrize("executable", ["/no/such/python", "false", None])
def test_where_no_worker_can_start_the_work_stays_here(started, monkeypatch, executable):
    monkeypatch.setattr(sys, "executable", executable)
    assert traced(STATEMENTS) == list(map(trace, STATEMENTS))


def test_workers_that_start_ahead_do_the_work_and_are_stopped(started, tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "trace", lambda statement: pytest.fail("traced in this process"))
    (tmp_path / "manifest.json").write_text(" " * 100)
    with workers_ahead(tmp_path, use_cache=True) as ahead:
        assert len(started) == 2
        assert batches.BatchTracer(None, ahead).trace_many(STATEMENTS) == list(map(trace, STATEMENTS))
    assert [process.poll() is not None for process in started] == [True, True]


def test_no_worker_starts_ahead_of_a_cache(started, tmp_path):
    (tmp_path / "manifest.json").write_text(" " * 100)
    traced(STATEMENTS[:1], tmp_path / CACHE_FOLDER)
    with workers_ahead(tmp_path, use_cache=True):
        assert started == []


class Fatal:
    """Ends the worker that unpickles it, as a crash in the compiled parser would."""

    def __reduce__(self):
        return sys.exit, (1,)

    def keys(self):
        return []


def test_a_statement_that_ends_its_worker_costs_only_its_own_lineage(started):
    fatal, *others = traced([Statement("model.fatal", "select 2", "duckdb", Fatal()), *STATEMENTS])
    assert (fatal.status, fatal.reason) == ("unresolved", "the process that was tracing it ended abruptly")
    assert others == list(map(trace, STATEMENTS))
