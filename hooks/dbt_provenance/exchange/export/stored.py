"""Reads an inventory from the store."""

from datetime import datetime, timezone

from dbt_provenance.exchange.export.inventory import Inventory
from dbt_provenance.settings import Settings
from dbt_provenance.store.build_summaries import latest_builds
from dbt_provenance.store.graph_reader import load_graph
from dbt_provenance.store.run_reader import read_runs, read_transformations
from dbt_provenance.store.store import Store


def stored_inventory(store: Store, settings: Settings, namespace: str, as_of: datetime | None) -> Inventory:
    """It asks nothing more of the store, so it outlives the connection."""
    graph = load_graph(store, as_of)
    latest = latest_builds(store, successful=True, until=as_of)
    builds = {node: latest[node] for node in sorted(latest) if node in graph.nodes}
    ids = {node: build.transformation_id for node, build in builds.items() if build.transformation_id}
    code = read_transformations(store, ids.values())
    return Inventory(
        graph,
        at=as_of or datetime.now(timezone.utc),
        environment=store.environment,
        adapter=store.warehouse.adapter_type,
        namespace=namespace,
        job_names=settings.openlineage_job_names,
        builds=builds,
        runs={run.id: run for run in read_runs(store, (build.run_id for build in builds.values()))},
        sql={node: sql for node, key in ids.items() if key in code and (sql := code[key].sql)},
    )
