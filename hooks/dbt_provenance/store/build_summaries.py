"""The log summed up by node, in the warehouse."""

from collections.abc import Iterable
from datetime import datetime, timedelta, timezone

from dbt_provenance.graph.runs import Build, BuildTime
from dbt_provenance.store.run_reader import build_from_row
from dbt_provenance.store.standing import Latest
from dbt_provenance.store.store import Store


def build_times(store: Store, days: int, until: datetime | None = None) -> dict[str, BuildTime]:
    """The time that each node's successful full builds took in the last days."""
    end = until or datetime.now(timezone.utc)
    rows = store.select(
        "select node_id, count(*) as builds, sum(duration_seconds) as seconds from provenance_log "
        "where environment = :environment and status = 'success' and build_mode = 'full' "
        "and duration_seconds is not null and execution_ts between :since and :until group by node_id",
        since=end - timedelta(days=days),
        until=end,
    )
    return {row["node_id"]: BuildTime(int(row["builds"]), float(row["seconds"])) for row in rows}


def latest_builds(
    store: Store,
    successful: bool = False,
    until: datetime | None = None,
    node_ids: Iterable[str] | None = None,
) -> dict[str, Build]:
    """Each node's last build that was not skipped, or its last successful one."""
    statuses = ["success"] if successful else ["success", "error", "blocked"]
    rows = Latest(store, node_ids, until).whole_builds(*statuses)
    return {row["node_id"]: build_from_row(row) for row in rows}
