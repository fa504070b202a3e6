"""Reads what a run is compared with: earlier row counts, and each node's last good build."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime, timedelta
from operator import attrgetter
from typing import NamedTuple

from dbt_provenance.graph.runs import Build
from dbt_provenance.store.run_reader import build_from_row
from dbt_provenance.store.sql import filled
from dbt_provenance.store.store import Store, as_utc

_COUNT_COLUMNS = "node_id, run_id, execution_ts, row_count"
_IS_GOOD = "status = 'success' and build_mode = 'full'"


class Counted(NamedTuple):
    run_id: str
    at: datetime
    rows: int


def read_counts(
    store: Store, node_ids: Collection[str], until: datetime, latest: int, days: int = 0
) -> dict[str, list[Counted]]:
    """By node id, oldest first: the `latest` counts, and the last one of each of some `days` before."""
    literal = store.warehouse.literal
    is_counted = (
        f"{store.in_environment} and execution_ts <= {literal(until)} "
        "and row_count is not null and not row_count_is_estimate"
    )
    sources = {node_id for node_id in node_ids if node_id.startswith("source.")}
    queries = []
    for table, wanted, ids in (
        ("source_reads", is_counted, sources),
        ("provenance_log", f"{is_counted} and {_IS_GOOD}", set(node_ids) - sources),
    ):
        if ids:
            queries.append(_latest_rows(store, table, _COUNT_COLUMNS, wanted, ids, latest))
        if ids and days:
            wanted += f" and {store.is_among('node_id', ids)}"
            since = literal(until - timedelta(days=days))
            queries.append(filled("daily_counts", table=store.table(table), wanted=wanted, since=since))

    found = defaultdict(set)
    for node_id, run_id, at, rows in store.warehouse.stream("\nunion all\n".join(queries)) if queries else ():
        found[node_id].add(Counted(run_id, as_utc(at), rows))
    return {node_id: sorted(counts, key=attrgetter("at")) for node_id, counts in found.items()}


def read_previous_builds(store: Store, node_ids: Iterable[str], before: datetime) -> dict[str, Build]:
    """Each node's last good build before a time."""
    wanted = f"{store.in_environment} and {_IS_GOOD} and execution_ts < {store.warehouse.literal(before)}"
    rows = store.query(_latest_rows(store, "provenance_log", "*", wanted, node_ids, 1))
    return {row["node_id"]: build_from_row(row) for row in rows}


def _latest_rows(store: Store, table: str, columns: str, where: str, ids: Iterable[str], count: int) -> str:
    """By node and not by dataset, whose name may change with an alias or with the day."""
    arguments = {"table": table, "columns": columns, "where": where, "count": count}
    return str(store.warehouse.call_macro("latest_rows", keys={"node_id": sorted(ids)}, **arguments))
