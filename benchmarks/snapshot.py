"""What keeping DuckDB's snapshot adds to a run, as history grows.

    python -m benchmarks.snapshot

Each round logs 200 builds with their row counts, as a run does, and then times the update alone.
"""

import os
import statistics
import tempfile
import time
from datetime import datetime, timezone
from pathlib import Path

from benchmarks.generated import DATABASE
from benchmarks.impact import PROFILES, make_project
from benchmarks.measure import print_table
from dbt_provenance.dbt_host.location import Location
from dbt_provenance.dbt_host.session import open_session
from dbt_provenance.store.snapshot.writer import keep_snapshot, publish
from dbt_provenance.store.store import Store

ROUNDS = 20


def log_builds(store: Store, count: int) -> None:
    columns = "run_id, environment, node_id, status, build_mode, row_count, execution_ts"
    store.warehouse.execute(
        f"insert into {store.sql(store.relation('provenance_log'))} ({columns}) "
        f"select md5((n // 200)::text), {store.warehouse.engine.literal(store.environment)}, "
        f"'model.generated.m' || n % 200, 'success', 'full', n, now() from range({count}) as numbers (n)"
    )


def milliseconds_of_a_run(store: Store) -> float:
    log_builds(store, 200)
    store.append("run_events", [{"event": "finished", "occurred_at": datetime.now(timezone.utc)}])
    began = time.perf_counter()
    publish(store)
    return 1000 * (time.perf_counter() - began)


def main() -> None:
    with tempfile.TemporaryDirectory() as temporary:
        folder, rows = Path(temporary), []
        os.environ.update(DBT_PROJECT_DIR=temporary, PROVENANCE_DUCKDB_PATH=f"{temporary}/{DATABASE}.duckdb")
        make_project(folder, 200)
        with open_session(Location(folder, PROFILES)) as session:
            keep_snapshot(session.store)
            for history in (0, 1_000_000):
                log_builds(session.store, history)
                publish(session.store)
                times = [milliseconds_of_a_run(session.store) for _ in range(ROUNDS)]
                rows.append((f"{history:,}", f"{statistics.median(times):.0f}", f"{max(times):.0f}"))
    print_table(("Rows of history", "Median ms", "Longest ms"), rows)


if __name__ == "__main__":
    main()
