"""What a seal covers, and how its rows are hashed.

The rows of a table that share a key form a member, which `prune` removes whole or not at all. A seal
holds a digest of each table's members. Stored seals depend on every detail here: change none.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from hashlib import sha256
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from dbt_provenance.store.store import Store
from dbt_provenance.store.warehouse import Row

_MEMBER_HASH_LENGTH = 32
_encode = json.JSONEncoder(sort_keys=True, separators=(",", ":"), default=str).encode


class SealedTable(NamedTuple):
    name: str
    key: str
    time: str | None
    """None for the content of graph versions, which belongs to the run of its version."""
    subject: str = "run_id"
    only: str = "1 = 1"


_SAYS_NO_MORE = (
    "coalesce(status, project, target, command, command_line, build_mode, actor, warehouse_user, "
    "git_commit, dbt_version, package_version, adapter) is null"
)

ACTIONS = SealedTable("actions", "action_id", "occurred_at", subject="action_id")
RUN_TABLES = (
    # Another run writes `interrupted`. The view `runs` would believe whatever else such a row said.
    SealedTable(
        "run_events",
        "run_id",
        "occurred_at",
        only=f"not (coalesce(event, '') = 'interrupted' and {_SAYS_NO_MORE})",
    ),
    SealedTable("provenance_log", "node_id", "execution_ts"),
    SealedTable("pipeline_audit", "node_id", "execution_ts"),
    SealedTable("source_reads", "node_id", "execution_ts"),
    SealedTable("column_profiles", "node_id", "execution_ts"),
    SealedTable("fingerprints", "node_id", "taken_at"),
    SealedTable("transformation_log", "node_id", "recorded_at"),
    SealedTable(
        "incident_events", "incident_id", "occurred_at", only="event in ('opened', 'breached', 'closed')"
    ),
    SealedTable("graph_versions", "version_id", "valid_from"),
)
VERSION_TABLES = tuple(
    SealedTable(f"{content}_versions", "version_id", None)
    for content in ("edge", "node", "column", "column_tag", "trace", "column_trace", "column_edge")
)

Members = dict[str, str]
"""Each member's hash, with its key."""


def members_by_subject(store: Store, table: SealedTable) -> Iterator[tuple[str, Members]]:
    """A table's members for each run or action in turn."""
    rows = store.warehouse.records(f"{_select(store, table)} order by 1")
    for subject, its_rows in groupby(rows, itemgetter("sealed_under")):
        yield subject, _members(its_rows, table.key)


def members_of(
    store: Store, tables: Sequence[SealedTable], subject: str, since: datetime
) -> dict[str, Members]:
    """One subject's members by table. Its rows are no older than `since`."""
    selects = {table: _select(store, table, subject, since) for table in tables}
    # A run has rows in few of the tables, and each statement costs a round trip.
    probes = (
        f"select '{table.name}' as name from ({sql} limit 1) as found" for table, sql in selects.items()
    )
    filled = {row["name"] for row in store.warehouse.query(" union all ".join(probes))}
    return {
        table.name: _members(store.warehouse.records(sql), table.key)
        for table, sql in selects.items()
        if table.name in filled
    }


def rows_of_no_environment(store: Store) -> list[Row]:
    """The `name` of each table with rows that no environment's chain would look at, and their `total`."""
    known = f"select environment from {store.table('run_events')} where environment is not null"
    counts = (
        f"select '{table.name}' as name, count(*) as total from {store.table(table.name)} "
        f"where environment is null or environment not in ({known})"
        for table in (*RUN_TABLES, *VERSION_TABLES)
    )
    return [row for row in store.query(" union all ".join(counts)) if row["total"]]


def digest(member_hashes: Iterable[str]) -> str:
    return sha256(listing(member_hashes).encode()).hexdigest()


def listing(member_hashes: Iterable[str]) -> str:
    """The members as `seal_contents` holds them."""
    return " ".join(sorted(member_hashes))


def hash_of(values: Row) -> str:
    """Nulls are left out, so a column that a later release adds changes no old hash."""
    return sha256(
        _encode({name: value for name, value in values.items() if value is not None}).encode()
    ).hexdigest()


def _select(
    store: Store, table: SealedTable, subject: str | None = None, since: datetime | None = None
) -> str:
    source, owner, time = f"{store.table(table.name)} as entry", f"entry.{table.subject}", table.time
    if table.time is None:
        source += (
            f" left join {store.table('graph_versions')} as version"
            " on version.version_id = entry.version_id and version.environment = entry.environment"
        )
        owner, time = "version.run_id", "version.valid_from"
    conditions = [f"entry.{store.in_environment}", table.only]
    if subject is not None:
        conditions += [store.equals(owner, subject), f"{time} >= {store.warehouse.literal(since)}"]
    where = " and ".join(conditions)
    return f"select coalesce({owner}, '') as sealed_under, entry.* from {source} where {where}"


def _members(rows: Iterable[Row], key: str) -> Members:
    row_hashes = defaultdict(list)
    for row in rows:
        row_hashes[row[key]].append(hash_of(row))
    return {digest(hashes)[:_MEMBER_HASH_LENGTH]: name for name, hashes in row_hashes.items()}
