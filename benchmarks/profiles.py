"""What `measure: rows`, `measure: columns` and a gate add to building one large table.

    python -m benchmarks.profiles [--rows 10000000] [--warehouse duckdb]

The times are dbt's own, for the model and for the end hook. Memory is the dbt process's peak, beside that
for a hundredth of the rows. DuckDB runs inside that process, so only Postgres shows Python's share.
"""

import argparse
import json
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from benchmarks.measure import measure, print_table
from integration_tests.harness.postgres import PostgresServer, find_binaries
from integration_tests.harness.project import DbtProject
from integration_tests.harness.warehouses import DuckDB, Postgres

_DBT = Path(sys.executable).with_name("dbt")
_SOURCE = """
create schema if not exists raw;
drop table if exists raw.orders cascade;
create table raw.orders as
select
  i as id, i % 100000 as customer_id, cast(i % 9973 as double precision) / 100 as amount,
  'status ' || i % 5 as status,
  case when i % 100 > 0 then 'user' || i % 100000 || '@example.com' end as email,
  timestamp '2024-01-01' + (i % 525600) * interval '1 minute' as placed_at
from generate_series(1, {rows}) as numbers (i)
"""
_FILES = {
    "models/sources.yml": """
        sources:
          - {name: raw, meta: {provenance: {measure: none}}, tables: [{name: orders}]}
        """,
    "models/orders.sql": """
        {{ config(materialized='table', meta=var('meta')) }}
        select * from {{ source('raw', 'orders') }}
        """,
}
_GATE = {"threshold": ["null_rate > 5%", "row_count_change > 20%"], "action": "warn"}
_CONTENDERS = {
    "measure: none": {"provenance": {"measure": "none"}},
    "measure: rows": {"provenance": {"measure": "rows"}},
    "a policy on nulls and row count": {"provenance": {"measure": "none"}, "lineage_policy": _GATE},
    "measure: columns": {"provenance": {"measure": "columns"}},
}


class Run(NamedTuple):
    build: float
    end_hook: float
    megabytes: float


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--warehouse", choices=["duckdb", "postgres"], action="append")
    options = parser.parse_args()
    table = []
    for warehouse in options.warehouse or ["duckdb", "postgres"]:
        with _project(warehouse) as project:
            project.warehouse.query(_SOURCE.format(rows=options.rows // 100))
            small = _run(project, _CONTENDERS["measure: columns"])
            project.warehouse.query(_SOURCE.format(rows=options.rows))
            runs = {name: _run(project, meta) for name, meta in _CONTENDERS.items()}
        build = min(run.build for run in runs.values())
        bare = runs["measure: none"].end_hook
        for name, run in runs.items():
            added = max(run.end_hook - bare, 0)
            table.append(
                (
                    warehouse,
                    name,
                    f"{build:.1f}",
                    f"{added:.2f}",
                    f"{added / build:.2f}",
                    f"{run.megabytes:.0f}",
                )
            )
        table.append((warehouse, "measure: columns, 1% of the rows", "", "", "", f"{small.megabytes:.0f}"))
    print_table(("Warehouse", "Setting", "Build s", "Added s", "Ratio", "Peak MB"), table)


@contextmanager
def _project(warehouse: str) -> Iterator[DbtProject]:
    server = PostgresServer(find_binaries()) if warehouse == "postgres" else None
    with tempfile.TemporaryDirectory() as name:
        try:
            if server:
                server.start()
            project = DbtProject(Path(name), Postgres(server.port) if server else DuckDB(Path(name)))
            project.write(_FILES)
            os.environ.update(project.env)
            yield project
        finally:
            if server:
                server.remove()


def _run(project: DbtProject, meta: object) -> Run:
    cost = measure(_DBT, "run", "--project-dir", project.folder, "--vars", json.dumps({"meta": meta}))
    seconds = {}
    for result in project.artifact("run_results.json")["results"]:
        started, ended = result["timing"][0]["started_at"], result["timing"][-1]["completed_at"]
        span = datetime.fromisoformat(ended.rstrip("Z")) - datetime.fromisoformat(started.rstrip("Z"))
        seconds[result["unique_id"].rpartition(".")[2]] = span.total_seconds()
    return Run(seconds["orders"], seconds["provenance-on-run-end-0"], cost.megabytes)


if __name__ == "__main__":
    main()
