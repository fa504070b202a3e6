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

from sqlglot import exp

from dbt_provenance.iterables import grouped
from dbt_provenance.store.pages import pages
from dbt_provenance.store.store import Store
from dbt_provenance.store.warehouse import Row
from dbt_provenance.warehouses import union_all

_MEMBER_HASH_LENGTH = 32
_MOST_SUBJECTS = 5000
_encode = json.JSONEncoder(sort_keys=True, separators=(",", ":"), default=str).encode


class SealedTable(NamedTuple):
    name: str
    key: str
    time: str | None
    """None for the content of graph versions, which belongs to the run of its version."""
    subject: str = "run_id"
    only: str = "1 = 1"


_IS_NO_BARE_INTERRUPTION = (
    "not (coalesce(event, '') = 'interrupted' and coalesce(status, project, target, command, command_line, "
    "build_mode, actor, warehouse_user, git_commit, dbt_version, package_version, adapter) is null)"
)

ACTIONS = SealedTable("actions", "action_id", "occurred_at", subject="action_id")
RUN_TABLES = (
    # Another run writes `interrupted`. The view `runs` would believe whatever else such a row said.
    SealedTable("run_events", "run_id", "occurred_at", only=_IS_NO_BARE_INTERRUPTION),
    SealedTable("provenance_log", "node_id", "execution_ts"),
    SealedTable("pipeline_audit", "node_id", "execution_ts"),
    SealedTable("source_reads", "node_id", "execution_ts"),
    SealedTable("measurements", "node_id", "execution_ts"),
    SealedTable("anomalies", "node_id", "execution_ts"),
    SealedTable("expected_ranges", "node_id", "execution_ts"),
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
    for content in ("edge", "node", "column", "column_tag", "trace", "column_trace", "column_edge", "step")
)

Members = dict[str, str]
"""Each member's hash, with its key."""


def members_by_subject(store: Store, table: SealedTable) -> Iterator[tuple[str, Members]]:
    """A table's members for each run or action in turn."""
    return ((subject, _members(rows, table.key)) for subject, rows in _by_subject(store, table))


def rows_by_subject(store: Store, table: SealedTable) -> Iterator[tuple[str, dict[str, list[Row]]]]:
    """As `members_by_subject`, with each member's rows by its key."""
    for subject, rows in _by_subject(store, table):
        yield subject, grouped(rows, itemgetter(table.key))


def members_queries(
    store: Store, tables: Sequence[SealedTable], subject: str, since: datetime
) -> list[exp.Select]:
    """One subject's rows in each table. They are no older than `since`."""
    queries = []
    for table in tables:
        rows, owner, time = _source(store, table)
        wanted = store.tree(
            ":owner = :subject and :moment >= :since", owner=owner, subject=subject, moment=time, since=since
        )
        queries.append(_sealed_rows(rows, owner).where(wanted))
    return queries


def members_of(
    store: Store, tables: Sequence[SealedTable], subject: str, since: datetime
) -> dict[str, Members]:
    """By table, of those that have any."""
    queries = members_queries(store, tables, subject, since)
    found = {
        table.name: _members(store.records(query), table.key)
        for table, query in zip(tables, queries, strict=True)
    }
    return {name: members for name, members in found.items() if members}


def rows_of_no_environment(store: Store) -> list[Row]:
    """The `name` of each table with rows that no environment's chain would look at, and their `total`."""
    counts = [
        store.query_of(
            "select :name as name, count(*) as total from :entries as entry "
            "left join (select distinct environment as known "
            "from run_events) as recorded on known = environment "
            "where known is null",
            name=table.name,
            entries=store.relation(table.name),
        )
        for table in (*RUN_TABLES, *VERSION_TABLES)
    ]
    return [row for row in store.select(union_all(counts)) if row["total"]]


def member_hash(rows: Iterable[Row]) -> str:
    return digest(map(hash_of, rows))[:_MEMBER_HASH_LENGTH]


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


def _by_subject(store: Store, table: SealedTable) -> Iterator[tuple[str, Iterator[Row]]]:
    rows, owner, time = _source(store, table)
    subject = store.tree("coalesce(:owner, '')", owner=owner)
    totals = store.query_of(
        "select :subject as subject, count(*) as total, count(:moment) as dated, "
        "min(:moment) as first_at, max(:moment) as last_at",
        subject=subject,
        moment=time,
    )
    subjects = store.select(
        rows.select(*totals.selects).group_by(subject).order_by(store.engine.ascending("first_at"))
    )
    for page in pages(subjects, _MOST_SUBJECTS):
        query = _sealed_rows(rows, owner).where(_on_page(store, page, owner, time))
        yield from groupby(
            store.records(query.order_by(store.engine.ascending("sealed_under"))), itemgetter("sealed_under")
        )


def _source(store: Store, table: SealedTable) -> tuple[exp.Select, exp.Column, exp.Column]:
    """A query of the sealed rows that selects nothing yet, the subject of each, and its time."""
    parts = {"entries": store.relation(table.name), "wanted": store.tree(table.only)}
    if table.time:
        rows = store.query_of(
            "select 1 from :entries as entry where environment = :environment and :wanted", **parts
        )
        owner, time = exp.column(table.subject), exp.column(table.time)
    else:
        rows = store.query_of(
            "select 1 from :entries as entry left join ("
            "select version_id as started_id, run_id as started_by, valid_from as started_at "
            "from graph_versions where environment = :environment"
            ") as started on started_id = version_id where environment = :environment and :wanted",
            **parts,
        )
        owner, time = exp.column("started_by"), exp.column("started_at")
    rows.set("expressions", [])
    return rows, owner, time


def _sealed_rows(rows: exp.Select, owner: exp.Column) -> exp.Select:
    subject = exp.Coalesce(this=owner.copy(), expressions=[exp.Literal.string("")])
    return rows.select(
        subject.as_("sealed_under"), exp.Column(this=exp.Star(), table=exp.to_identifier("entry"))
    )


def _on_page(store: Store, page: Sequence[Row], owner: exp.Column, time: exp.Column) -> exp.Expr:
    """The bounds on time let the warehouse skip blocks. They must hide no row, however it was edited."""
    subjects = [one["subject"] for one in page]
    parts = {"owner": owner, "subjects": subjects}
    times = [one[end] for one in page for end in ("first_at", "last_at")]
    # The drivers give an infinite time as the first or last that Python has.
    are_finite = all(isinstance(one, datetime) and MINYEAR < one.year < MAXYEAR for one in times)
    if "" in subjects or not are_finite or any(one["dated"] < one["total"] for one in page):
        return store.tree("coalesce(:owner, '') in (:subjects)", **parts)
    bounds = {"moment": time, "since": min(times), "until": max(times)}
    return store.tree(":owner in (:subjects) and :moment between :since and :until", **parts, **bounds)


def _members(rows: Iterable[Row], key: str) -> Members:
    row_hashes = defaultdict(list)
    for row in rows:
        row_hashes[row[key]].append(hash_of(row))
    return {digest(hashes)[:_MEMBER_HASH_LENGTH]: name for name, hashes in row_hashes.items()}
