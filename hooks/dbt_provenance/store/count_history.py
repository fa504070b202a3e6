"""Reads what a run is compared with: earlier row counts, and each node's last good build."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta
from operator import attrgetter
from typing import NamedTuple

from dbt_provenance.graph.project import Node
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
    store: Store, nodes: Iterable[Node], until: datetime, latest: int, days: int = 0
) -> dict[str, list[Counted]]:
    """By node id, oldest first: the `latest` counts, and the last one of each of some `days` before."""
    literal = store.warehouse.literal
    nodes = list(nodes)
    is_counted = (
        f"{store.in_environment} and execution_ts <= {literal(until)} "
        "and row_count is not null and not row_count_is_estimate"
    )
    queries = []
    for table, wanted, its_nodes in (
        ("source_reads", is_counted, [node for node in nodes if node.kind == "source"]),
        ("provenance_log", f"{is_counted} and {_IS_GOOD}", [node for node in nodes if node.kind != "source"]),
    ):
        if its_nodes:
            queries.append(_latest_rows(store, table, _COUNT_COLUMNS, wanted, its_nodes, latest))
        if its_nodes and days:
            wanted += f" and {store.is_among('dataset_fqn', (node.fqn for node in its_nodes))}"
            since = literal(until - timedelta(days=days))
            queries.append(filled("daily_counts", table=store.table(table), wanted=wanted, since=since))

    found = defaultdict(set)
    for node_id, run_id, at, rows in store.warehouse.stream("\nunion all\n".join(queries)) if queries else ():
        found[node_id].add(Counted(run_id, as_utc(at), rows))
    return {node_id: sorted(counts, key=attrgetter("at")) for node_id, counts in found.items()}


def read_previous_builds(store: Store, nodes: Iterable[Node], before: datetime) -> dict[str, Build]:
    """Each node's last good build before a time."""
    wanted = f"{store.in_environment} and {_IS_GOOD} and execution_ts < {store.warehouse.literal(before)}"
    rows = store.query(_latest_rows(store, "provenance_log", "*", wanted, list(nodes), 1))
    return {row["node_id"]: build_from_row(row) for row in rows}


def _latest_rows(store: Store, table: str, columns: str, where: str, nodes: list[Node], count: int) -> str:
    keys = {"dataset_fqn": [node.fqn for node in nodes], "node_id": [node.id for node in nodes]}
    arguments = {"table": table, "columns": columns, "where": where, "keys": keys, "count": count}
    return str(store.warehouse.call_macro("latest_rows", **arguments))
