"""Reads the chain, and adds a run or an action to it.

A seal follows every seal that nothing follows yet. Runs that overlap may follow the same ones, and the next
seal follows them all. So sealing takes one insert, and needs neither a lock nor a transaction.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, fields, replace
from datetime import datetime, timedelta, timezone

from sqlglot import exp

from dbt_provenance.graph.runs import Run
from dbt_provenance.iterables import batched
from dbt_provenance.store.seals.contents import (
    ACTIONS,
    RUN_TABLES,
    VERSION_TABLES,
    digest,
    hash_of,
    listing,
    members_of,
    members_queries,
)
from dbt_provenance.store.seals.keys import Keys
from dbt_provenance.store.store import Store, as_utc
from dbt_provenance.store.warehouse import Row

# A bound on time lets the warehouse skip old blocks. It is wide, for runs that are recorded from artifacts.
_SLACK = timedelta(days=1)
_NEWEST_READ = 200
_MEMBERS_A_ROW = 900
"""As many as fit the shortest text column of any warehouse."""
_MOST_VERSIONS_AHEAD = 200

AMENDMENTS = "amendments"
"""In place of a table's name, for members that are each `<hash before>:<hash after>`."""


@dataclass(frozen=True, slots=True)
class Seal:
    """A row of `lineage.seals`."""

    environment: str
    ordinal: int
    action: str
    """`run`, or an action such as `restore`."""
    subject_id: str
    actor: str | None
    occurred_at: datetime
    sealed_at: datetime
    digests: str
    """JSON: for each table that the subject has rows in, their digest."""
    previous_hash: str | None
    """With spaces between them, if there are several."""
    seal_hash: str = ""
    signature: str | None = None

    def computed_hash(self) -> str:
        return hash_of({**asdict(self), "seal_hash": None, "signature": None})

    @property
    def parents(self) -> list[str]:
        return (self.previous_hash or "").split()

    @property
    def label(self) -> str:
        return f"{self.action} {self.subject_id}"


def read_chain(store: Store) -> list[Seal]:
    """A seal comes after all that it follows."""
    rows = store.select(
        "select :selected from seals where environment = :environment order by ordinal, sealed_at",
        selected=[exp.column(field.name) for field in fields(Seal)],
    )
    return [Seal(**row) for row in rows]


def newest_of(chain: Sequence[Seal]) -> list[Seal]:
    """The seals that none follows."""
    followed = {parent for seal in chain for parent in seal.parents}
    return [seal for seal in chain if seal.seal_hash not in followed]


def read_listings(store: Store, table: str, subjects: Collection[str]) -> dict[str, set[str]]:
    """The member hashes that were sealed, by subject. A seal's own row holds them unless they are many."""
    found: dict[str, set[str]] = defaultdict(set)
    for row in store.select_among(
        "select subject_id, members from seal_contents "
        "where environment = :environment and table_name = :name and subject_id in (:keys)",
        subjects,
        name=table,
    ):
        found[row["subject_id"]].update((row["members"] or "").split())
    for row in store.select_among(
        "select subject_id, members from seals where environment = :environment and subject_id in (:keys)",
        subjects,
    ):
        # What is missing or damaged fails on its digest.
        with suppress(AttributeError, KeyError, TypeError, ValueError):
            listed = json.loads(row["members"])[table].split()
            found[row["subject_id"]].update(listed)
    return dict(found)


def sealing_queries(store: Store, run: Run) -> list[exp.Select]:
    """What `seal_actions` and `seal_run` ask, if the run has not changed the graph."""
    return [_unsealed_actions_query(store), *_run_queries(store, run)]


def seal_run(store: Store, run: Run) -> None:
    """The seal is also what marks a run as recorded. One that has a seal is left alone."""
    since = run.started_at - _SLACK
    queries = _run_queries(store, run)
    store.read_ahead(queries)
    if store.select(queries[0]):
        return
    contents = members_of(store, RUN_TABLES, run.id, since)
    if versions := contents.get("graph_versions"):
        if len(versions) <= _MOST_VERSIONS_AHEAD:
            store.read_ahead(members_queries(store, VERSION_TABLES, run.id, since))
        contents |= members_of(store, VERSION_TABLES, run.id, since)
    _add(store, "run", run.id, run.actor, run.ended_at or run.started_at, contents)


def seal_actions(store: Store, retention_days: int, witnessed: Iterable[str] = ()) -> int:
    """Seal the actions that wait for it, and count them.

    A prune excuses missing rows. So that nobody can slip one in for us to sign, it is sealed only if this
    process made it (its id is among `witnessed`) or if it keeps what `retention_days` asks for.
    """
    ours = set(witnessed)
    actions = [
        one
        for one in unsealed_actions(store)
        if one["action_id"] in ours or is_plausible(one, retention_days)
    ]
    for action in actions:
        seal_action(store, action, {})
    return len(actions)


def seal_action(store: Store, action: Row, more: Mapping[str, Collection[str]]) -> None:
    action_id, occurred_at = action["action_id"], action["occurred_at"]
    contents = members_of(store, [ACTIONS], action_id, occurred_at)
    _add(store, action["action"], action_id, action["actor"], occurred_at, {**contents, **more})


def unsealed_actions(store: Store) -> list[Row]:
    return sorted(store.select(_unsealed_actions_query(store)), key=lambda row: str(row["occurred_at"]))


def read_prunes(store: Store) -> list[Row]:
    return store.select("select * from actions where environment = :environment and action = 'prune'")


def pruned_before(action: Row) -> datetime | None:
    """The cutoff, if the action is a prune."""
    try:
        return as_utc(json.loads(action["details"])["cutoff"]) if action["action"] == "prune" else None
    except (AttributeError, KeyError, TypeError, ValueError):
        return None


def is_plausible(action: Row, retention_days: int) -> bool:
    """False of a prune that removed what the project's settings would have kept."""
    cutoff = pruned_before(action)
    return cutoff is None or (datetime.now(timezone.utc) - cutoff).days >= retention_days


def _add(
    store: Store,
    action: str,
    subject: str,
    actor: str | None,
    occurred_at: datetime,
    contents: Mapping[str, Collection[str]],
) -> None:
    newest = store.select(_newest_query(store))
    followed = {parent for row in newest for parent in (row["previous_hash"] or "").split()}
    seal = Seal(
        environment=store.environment,
        ordinal=max((row["ordinal"] or 0 for row in newest), default=0) + 1,
        action=action,
        subject_id=subject,
        actor=actor,
        occurred_at=occurred_at,
        sealed_at=datetime.now(timezone.utc),
        digests=json.dumps({table: digest(members) for table, members in contents.items()}),
        previous_hash=listing({row["seal_hash"] for row in newest if row["seal_hash"]} - followed) or None,
    )
    seal_hash = seal.computed_hash()
    row = asdict(replace(seal, seal_hash=seal_hash, signature=Keys.from_environment().sign(seal_hash)))
    if sum(map(len, contents.values())) <= _MEMBERS_A_ROW:
        row["members"] = json.dumps({table: listing(members) for table, members in contents.items()})
    else:
        key = {"environment": store.environment, "subject_id": subject}
        store.append("seal_contents", ({**key, **part} for part in _in_parts(contents)))
    store.append("seals", [row])


def _in_parts(contents: Mapping[str, Collection[str]]) -> Iterable[Row]:
    for table, members in contents.items():
        for hashes in batched(sorted(members), _MEMBERS_A_ROW):
            yield {"table_name": table, "members": listing(hashes)}


def _run_queries(store: Store, run: Run) -> list[exp.Select]:
    """The first finds the run's seal."""
    return [
        store.query_of(
            "select ordinal from seals where environment = :environment and subject_id = :run_id",
            run_id=run.id,
        ),
        _newest_query(store),
        *members_queries(store, RUN_TABLES, run.id, run.started_at - _SLACK),
    ]


def _newest_query(store: Store) -> exp.Select:
    """A seal's ordinal is above those that it follows, so whatever follows one of these is among them."""
    return store.query_of(
        "select ordinal, seal_hash, previous_hash from seals where environment = :environment "
        "order by ordinal desc limit :most",
        most=_NEWEST_READ,
    )


def _unsealed_actions_query(store: Store) -> exp.Select:
    return store.query_of(
        "select entry.* from actions as entry "
        "left join (select subject_id as sealed_id from seals) as seal on sealed_id = action_id "
        "where environment = :environment and sealed_id is null"
    )
