"""What a seal covers, and how its rows are hashed.

The rows of a table that share a key form a member, which `prune` removes whole or not at all. A seal
holds a digest of each table's members. Stored seals depend on every detail here: change none.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import MAXYEAR, MINYEAR, datetime
from hashlib import sha256
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from dbt_provenance.store.pages import pages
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
    source, owner, time = _source(store, table)
    subjects = store.query(
        f"select coalesce({owner}, '') as subject, count(*) as total, count({time}) as dated, "
        f"min({time}) as first_at, max({time}) as last_at from {source} "
        f"group by coalesce({owner}, '') order by first_at"
    )
    for page in pages(subjects):
        rows = store.warehouse.records(
            f"{_select(store, table, _on_page(store, page, owner, time))} order by 1"
        )
        for subject, its_rows in groupby(rows, itemgetter("sealed_under")):
            yield subject, _members(its_rows, table.key)


def members_of(
    store: Store, tables: Sequence[SealedTable], subject: str, since: datetime
) -> dict[str, Members]:
    """One subject's members by table. Its rows are no older than `since`."""
    selects = {table: _select(store, table, _of_subject(store, table, subject, since)) for table in tables}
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


def _source(store: Store, table: SealedTable) -> tuple[str, str, str]:
    """As SQL: the sealed rows (what follows `from`), the subject of each, and its time."""
    here = f"where entry.{store.in_environment} and {table.only}"
    if table.time:
        return f"{store.table(table.name)} as entry {here}", f"entry.{table.subject}", f"entry.{table.time}"
    joined = (
        f"{store.table(table.name)} as entry left join {store.table('graph_versions')} as version"
        " on version.version_id = entry.version_id and version.environment = entry.environment"
    )
    return f"{joined} {here}", "version.run_id", "version.valid_from"


def _select(store: Store, table: SealedTable, condition: str) -> str:
    source, owner, _ = _source(store, table)
    return f"select coalesce({owner}, '') as sealed_under, entry.* from {source} and {condition}"


def _of_subject(store: Store, table: SealedTable, subject: str, since: datetime) -> str:
    _, owner, time = _source(store, table)
    return f"{store.equals(owner, subject)} and {time} >= {store.warehouse.literal(since)}"


def _on_page(store: Store, page: Sequence[Row], owner: str, time: str) -> str:
    """The bounds on time let the warehouse skip blocks. They must hide no row, however it was edited."""
    subjects = [one["subject"] for one in page]
    times = [one[end] for one in page for end in ("first_at", "last_at")]
    # The drivers give an infinite time as the first or last that Python has.
    are_finite = all(isinstance(one, datetime) and MINYEAR < one.year < MAXYEAR for one in times)
    if "" in subjects or not are_finite or any(one["dated"] < one["total"] for one in page):
        return store.is_among(f"coalesce({owner}, '')", subjects)
    first, last = map(store.warehouse.literal, (min(times), max(times)))
    return f"{store.is_among(owner, subjects)} and {time} between {first} and {last}"


def _members(rows: Iterable[Row], key: str) -> Members:
    row_hashes = defaultdict(list)
    for row in rows:
        row_hashes[row[key]].append(hash_of(row))
    return {digest(hashes)[:_MEMBER_HASH_LENGTH]: name for name, hashes in row_hashes.items()}
