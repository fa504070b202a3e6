"""What stamping and fingerprinting a table cost, beside a plain build and a hand-written md5.

python -m benchmarks.audit_columns
"""

import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.measure import print_table
from integration_tests.harness.postgres import PostgresServer, find_binaries
from integration_tests.harness.project import DbtProject
from integration_tests.harness.warehouses import DuckDB, Postgres

ROUNDS = 3
ROWS = {"duckdb": 1_000_000, "postgres": 100_000}
COLUMNS = {
    "id": "n",
    "customer_id": "n % 1000",
    "status": "'status ' || n % 7",
    "note": "md5(cast(n as text))",
    "amount": "cast(n / 7.0 as decimal(12, 2))",
    "weight": "cast(n as float8) / 3",
    "is_paid": "n % 2 = 0",
    "ordered_at": "timestamp '2024-01-01' + n * interval '1 second'",
}
BY_HAND = " || '-' || ".join(f"coalesce(cast({name} as text), '')" for name in COLUMNS)
FINAL = "with final as (select * from {{ ref('orders') }}) "
MODELS = {
    "plain": FINAL + "select * from final",
    "md5_by_hand": FINAL + f"select *, md5({BY_HAND}) as row_hash from final",
    "stamped": FINAL + "{{ provenance.with_audit_columns('final') }}",
    "stamped_with_columns": FINAL + f"{{{{ provenance.with_audit_columns('final', {list(COLUMNS)}) }}}}",
    "stamped_again": "with final as (select * from {{ ref('stamped') }}) "
    "{{ provenance.with_audit_columns() }}",
    "stamped_again_widened": "with final as (select *, 1 as one from {{ ref('stamped') }}) "
    "{{ provenance.with_audit_columns() }}",
    "fingerprint": "{{ provenance.live_fingerprint_query(provenance.as_dataset("
    "graph.nodes['model.shop.orders'])) if execute }} -- {{ ref('orders') }}",
}


def seconds_by_model(project: DbtProject) -> dict[str, float]:
    """dbt builds each model once. Its SQL is then timed alone, in turns."""
    warehouse = project.warehouse
    values = ", ".join(f"{sql} as {name}" for name, sql in COLUMNS.items())
    orders = f"select {values} from generate_series(1, {ROWS[warehouse.name]}) as numbers (n)"
    project.write({f"models/{name}.sql": sql for name, sql in {**MODELS, "orders": orders}.items()})
    project.configure(models={"shop": {"+materialized": "table"}})
    project.dbt("run")

    times: dict[str, list[float]] = {name: [] for name in MODELS}
    for _ in range(ROUNDS):
        for name in MODELS:
            sql = (project.folder / f"target/compiled/shop/models/{name}.sql").read_text()
            started = time.perf_counter()
            warehouse.query(f"create temporary table timed as {sql}")
            times[name].append(time.perf_counter() - started)
    return {name: statistics.median(seconds) for name, seconds in times.items()}


def main() -> None:
    server = PostgresServer(find_binaries())
    server.start()
    try:
        with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
            results = [
                seconds_by_model(DbtProject(Path(first), DuckDB(Path(first)), macros_only=True)),
                seconds_by_model(DbtProject(Path(second), Postgres(server.port), macros_only=True)),
            ]
    finally:
        server.remove()
    print_table(
        ("", "DuckDB s (ratio)", "Postgres s (ratio)"),
        [
            (name, *(f"{each[name]:.2f} ({each[name] / each['md5_by_hand']:.1f})" for each in results))
            for name in MODELS
        ],
    )


if __name__ == "__main__":
    main()
