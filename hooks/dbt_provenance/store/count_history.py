"""Reads what a run is compared with: earlier row counts, and each node's last good build."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta
from importlib.resources import files
from typing import NamedTuple

from dbt_provenance.graph.runs import Build
from dbt_provenance.store.run_reader import build_from_row
from dbt_provenance.store.store import Store, as_utc


class Counted(NamedTuple):
    run_id: str
    at: datetime
    rows: int


def read_counts(
    store: Store, node_ids: Iterable[str], until: datetime, latest: int, days: int = 0
) -> dict[str, list[Counted]]:
    """By node id, oldest first: the `latest` counts, and the last one of each of some `days` before."""
    literal = store.warehouse.literal
    sql = files(__package__).joinpath("sql/counts.sql").read_text("utf-8")
    sql = sql.format(
        log=store.table("provenance_log"),
        source_reads=store.table("source_reads"),
        wanted=f"{store.in_environment} and {store.is_among('node_id', node_ids)}",
        until=literal(until),
        latest=latest,
        since=literal(until - timedelta(days=days)),
    )
    found = defaultdict(list)
    for node_id, run_id, at, rows in store.warehouse.stream(sql):
        found[node_id].append(Counted(run_id, as_utc(at), rows))
    return dict(found)


def read_previous_builds(store: Store, node_ids: Iterable[str], before: datetime) -> dict[str, Build]:
    """Each node's last good build before a time."""
    where = (
        f"{store.in_environment} and {store.is_among('node_id', node_ids)} and status = 'success' "
        f"and build_mode = 'full' and execution_ts < {store.warehouse.literal(before)}"
    )
    rows = store.query(
        "select * from (select entry.*, "
        "row_number() over (partition by node_id order by execution_ts desc) as age "
        f"from {store.table('provenance_log')} as entry where {where}) as ranked where age = 1"
    )
    return {row["node_id"]: build_from_row(row) for row in rows}
