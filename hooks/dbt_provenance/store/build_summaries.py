"""The log summed up by node, in the warehouse."""

from datetime import datetime, timedelta, timezone

from dbt_provenance.graph.runs import Build, BuildTime
from dbt_provenance.store.run_reader import build_from_row
from dbt_provenance.store.store import Store


def build_times(store: Store, days: int, until: datetime | None = None) -> dict[str, BuildTime]:
    """The time that each node's successful full builds took in the last days."""
    end = until or datetime.now(timezone.utc)
    period = " and ".join(map(store.warehouse.literal, (end - timedelta(days=days), end)))
    rows = store.query(
        "select node_id, count(*) as builds, sum(duration_seconds) as seconds "
        f"from {store.table('provenance_log')} where {store.in_environment} and status = 'success' "
        f"and build_mode = 'full' and duration_seconds is not null and execution_ts between {period} "
        "group by node_id"
    )
    return {row["node_id"]: BuildTime(int(row["builds"]), float(row["seconds"])) for row in rows}


def latest_builds(store: Store, successful: bool = False, until: datetime | None = None) -> dict[str, Build]:
    """Each node's last build that was not skipped, or its last successful one."""
    wanted = "status = 'success'" if successful else "status <> 'skipped'"
    if until:
        wanted += f" and execution_ts <= {store.warehouse.literal(until)}"
    rows = store.query(
        "select * from (select build.*, "
        "row_number() over (partition by node_id order by execution_ts desc) as recency "
        f"from {store.table('provenance_log')} as build where {store.in_environment} and {wanted}"
        ") as ranked where recency = 1"
    )
    return {row["node_id"]: build_from_row(row) for row in rows}
