"""What `verify`, `report` and sealing cost as history grows, beside a command that only starts up.

    python -m benchmarks.audit [--models 1000] [--runs 90 900] [--warehouse postgres] [--keep FOLDER]

Each daily run builds and tests every model. Its rows are made up, and sealed under a key by the real code.
The report is on a model that descends from most of the project, over all of its history.
"""

import argparse
import os
import statistics
import tempfile
import time
import uuid
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from datetime import datetime, timedelta, timezone
from functools import partial
from pathlib import Path

from benchmarks.measure import PROVENANCE, measure, medians, print_costs
from benchmarks.stored import graph_with_summit, store_graph
from dbt_provenance.dbt_host.location import Location
from dbt_provenance.dbt_host.session import open_session
from dbt_provenance.graph.runs import Run
from dbt_provenance.store.seals.chain import seal_run
from dbt_provenance.store.store import Store
from integration_tests.harness.postgres import PostgresServer, find_binaries
from integration_tests.harness.project import REPOSITORY, DbtProject
from integration_tests.harness.warehouses import DuckDB, Postgres

_FIRST_DAY = datetime(2020, 1, 1, tzinfo=timezone.utc)
_SEALS_TIMED = 10
_START_UP = "start-up (`incidents`)"
_COMMANDS = {
    _START_UP: ("incidents",),
    "`verify --chain-only`": ("verify", "--chain-only", "--strict"),
    **{f"`report` as {one}": ("report", "summit", "--format", one) for one in ("html", "json", "csv")},
}
_TO_BUILD = """
    create temporary table to_build as select * from lineage.nodes left join (
        select node_id, max(parent_node_id) as parent_node_id, max(parent_dataset) as parent_dataset
        from lineage.lineage_edges group by node_id
    ) as parents using (node_id)
"""


def _run_on(store: Store, day: int) -> Run:
    at = _FIRST_DAY + timedelta(days=day)
    run_id = str(uuid.uuid5(uuid.NAMESPACE_OID, str(day)))
    return Run(run_id, store.environment, "", "build", "dev", at, at, actor="scheduler")


def _add_runs(folder: Path, models: int, days: range) -> float:
    """Gives the median of the seconds that the last few took to seal."""
    script = Path(__file__).with_name("audit_day.sql").read_text(encoding="utf-8")
    seconds = []
    with open_session(Location(folder, REPOSITORY / "profiles"), may_create=True) as session:
        store = session.create_store()
        if days.start == 0:
            store_graph(store, graph_with_summit(folder / "generated", models), _run_on(store, 0))
        store.warehouse.execute(_TO_BUILD)
        for day in days:
            run = _run_on(store, day)
            values = {"run_id": run.id, "environment": run.environment, "at": run.started_at, "day": day}
            literals = {name: store.warehouse.engine.literal(value) for name, value in values.items()}
            store.warehouse.execute(script.format(**literals))
            started = time.perf_counter()
            seal_run(store, run)
            seconds.append(time.perf_counter() - started)
        store.warehouse.execute("analyze")
    return statistics.median(seconds[-_SEALS_TIMED:])


def _measure(folder: Path, models: int, sizes: list[int], rounds: int) -> None:
    for done, runs in zip([0, *sizes], sizes, strict=False):
        # A child's peak memory counts from its parent's, so this process must stay small.
        with ProcessPoolExecutor(1) as other:
            sealing = other.submit(_add_runs, folder, models, range(done, runs)).result()
        print(f"\n{models:,} models, {runs:,} runs. Sealing one takes {sealing * 1000:.0f} ms.\n")
        contenders = {name: partial(measure, *PROVENANCE, *words) for name, words in _COMMANDS.items()}
        print_costs(medians(contenders, rounds), _START_UP)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=1000)
    parser.add_argument("--runs", type=int, nargs="+", default=[90, 900])
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--warehouse", choices=["duckdb", "postgres"], default="duckdb")
    parser.add_argument("--keep", type=Path, help="A new folder in which to leave the project.")
    options = parser.parse_args()
    with ExitStack() as cleanup:
        folder = options.keep or Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        folder.mkdir(exist_ok=True)
        warehouse = DuckDB(folder)
        if options.warehouse == "postgres":
            server = PostgresServer(find_binaries())
            server.start()
            cleanup.callback(server.remove)
            warehouse = Postgres(server.port)
        project = DbtProject(folder, warehouse)
        os.environ.update(project.env, DBT_PROJECT_DIR=str(folder), DBT_PROVENANCE_KEY="benchmark")
        _measure(folder, options.models, sorted(set(options.runs)), options.rounds)


if __name__ == "__main__":
    main()
