"""Times `why` on a model that descends from most of a large project, beside a command that only starts up.

    python -m benchmarks.why.speed [--models 1000] [--runs 90] [--keep FOLDER]

The generated project is traced and written to the store as a run would write it. Its figures are made up.
"""

import argparse
import os
import tempfile
from concurrent.futures import ProcessPoolExecutor
from datetime import datetime, timezone
from functools import partial
from pathlib import Path

from benchmarks.measure import PROVENANCE, measure, medians, print_costs
from benchmarks.stored import graph_with_summit, store_graph
from dbt_provenance.dbt_host.location import Location
from dbt_provenance.dbt_host.session import open_session
from dbt_provenance.graph.graph import Graph
from dbt_provenance.graph.names import resolve
from dbt_provenance.graph.runs import Run
from dbt_provenance.store.store import Store
from integration_tests.harness.project import REPOSITORY, DbtProject
from integration_tests.harness.warehouses import DuckDB

_START_UP = "start-up (`incidents`)"


def _fill(store: Store, graph: Graph, runs: int) -> None:
    start = datetime(2025, 1, 1, tzinfo=timezone.utc)
    store_graph(store, graph, Run("run-0", store.environment, "", "build", "dev", start, start))
    # A model has the rows of the first dataset that it reads.
    faulty = [resolve(graph, "raw_0").node]
    for node_id in graph.in_build_order(graph.nodes):
        faulty += [node_id for first in graph.nodes[node_id].parents[:1] if first in faulty]
    history = Path(__file__).with_name("history.sql").read_text(encoding="utf-8")
    store.warehouse.execute(history.format(runs=runs, faulty=", ".join(map(repr, faulty))))


def _make_store(folder: Path, models: int, runs: int) -> None:
    with open_session(Location(folder, REPOSITORY / "profiles"), may_create=True) as session:
        _fill(session.create_store(), graph_with_summit(folder / "generated", models), runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=1000)
    parser.add_argument("--runs", type=int, default=90)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="A new folder in which to leave the project.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        project = DbtProject(folder, DuckDB(folder))
        os.environ.update(project.env, DBT_PROJECT_DIR=str(folder))
        # A child's peak memory counts from its parent's, so this process must stay small.
        with ProcessPoolExecutor(1) as other:
            other.submit(_make_store, folder, options.models, options.runs).result()
        contenders = {_START_UP: partial(measure, *PROVENANCE, "incidents")}
        for name in (f"m{options.models - 2}.c1", "summit.c1", "summit"):
            contenders[f"`why {name}`"] = partial(measure, *PROVENANCE, "why", name)
        print_costs(medians(contenders, options.rounds), _START_UP)


if __name__ == "__main__":
    main()
