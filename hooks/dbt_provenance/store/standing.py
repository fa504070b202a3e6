"""How datasets stand and have stood: the latest few facts of each, picked out in the warehouse."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime

from dbt_provenance.store.neighbours import neighbours_of
from dbt_provenance.store.reports.reader import count_reported_changes
from dbt_provenance.store.store import Store
from dbt_provenance.store.warehouse import Row


class Latest:
    """Each method gives the last `count` rows of each node, oldest first, of all nodes or of some."""

    def __init__(
        self,
        store: Store,
        node_ids: Iterable[str] | None = None,
        until: datetime | None = None,
        count: int = 1,
    ) -> None:
        self._store = store
        self._count = count
        self._conditions = [
            store.in_environment,
            *([] if node_ids is None else [store.is_among("node_id", node_ids)]),
            *([] if until is None else [f"execution_ts <= {store.warehouse.literal(until)}"]),
        ]

    def builds(self, *statuses: str) -> list[Row]:
        fields = "status, row_count, row_count_is_estimate, build_mode, duration_seconds, transformation_id"
        wanted = [self._store.is_among("status", statuses)] if statuses else []
        return self._rows("provenance_log", f"{fields}, error_message", "node_id", *wanted)

    def source_reads(self) -> list[Row]:
        return self._rows("source_reads", "row_count", "node_id", "row_count is not null")

    def checks(self) -> list[Row]:
        """Of each test, freshness check and policy."""
        fields = "check_id, check_type, check_name, column_name, status"
        return self._rows("pipeline_audit", fields, "node_id, check_id", "status <> 'skipped'")

    def profiles(self) -> list[Row]:
        """Of each column."""
        fields = "column_name, row_count, null_count"
        return self._rows("column_profiles", fields, "node_id, column_name")

    def _rows(self, table: str, fields: str, each: str, *conditions: str) -> list[Row]:
        fields = f"node_id, run_id, execution_ts, {fields}"
        recency = f"row_number() over (partition by {each} order by execution_ts desc) as recency"
        where = " and ".join([*self._conditions, *conditions])
        return self._store.query(
            f"select {fields} from (select {fields}, {recency} from {self._store.table(table)} where {where}"
            f") as ranked where recency <= {self._count:d} order by execution_ts"
        )


def count_builds(store: Store, run_ids: Iterable[str]) -> dict[str, dict[str, int]]:
    """For each run, how many of its builds ended in each status."""
    counts: dict[str, dict[str, int]] = {}
    for row in store.query(
        f"select run_id, status, count(*) as builds from {store.table('provenance_log')} "
        f"where {store.in_environment} and {store.is_among('run_id', run_ids)} group by run_id, status"
    ):
        counts.setdefault(row["run_id"], {})[row["status"]] = row["builds"]
    return counts


def count_graph_changes(store: Store) -> list[tuple[datetime, int]]:
    """Each moment at which the graph changed, oldest first, with how many versions began then."""
    stores = [store, *neighbours_of(store)]
    rows = store.query(
        f"select valid_from, count(*) as versions from {store.table('graph_versions')} "
        f"where {store.is_among('environment', (one.environment for one in stores))} group by valid_from"
    )
    changes = Counter({row["valid_from"]: row["versions"] for row in rows})
    for moment, mark in (change for one in stores for change in count_reported_changes(one)):
        changes[moment] += mark
    return sorted(changes.items())


def read_revision(store: Store) -> str:
    """Text that differs whenever something has been recorded or pruned. It reads only small tables."""
    # Other projects' graphs and reports are part of ours.
    scopes = {
        **dict.fromkeys(("run_events", "incident_events", "actions"), store.in_environment),
        **dict.fromkeys(("graph_versions", "reports"), "1 = 1"),
    }
    counts = (
        f"(select count(*) from {store.table(one)} where {scope}) as {one}" for one, scope in scopes.items()
    )
    latest = f"(select max(occurred_at) from {store.table('run_events')} where {store.in_environment}) as at_"
    return "/".join(map(str, store.query(f"select {', '.join(counts)}, {latest}")[0].values()))
