"""Reads the chain, and adds a run or an action to it."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from datetime import datetime, timedelta, timezone

from dbt_provenance.graph.runs import Run
from dbt_provenance.store.seals.contents import (
    ACTIONS,
    RUN_TABLES,
    VERSION_TABLES,
    Members,
    digest,
    hash_of,
    listing,
    members_of,
)
from dbt_provenance.store.seals.keys import Keys
from dbt_provenance.store.store import Store, as_utc
from dbt_provenance.store.warehouse import Row

# A bound on time lets the warehouse skip old blocks. It is wide, for runs that are recorded from artifacts.
_SLACK = timedelta(days=1)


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
    seal_hash: str = ""
    signature: str | None = None

    def computed_hash(self) -> str:
        return hash_of({**asdict(self), "seal_hash": None, "signature": None})

    @property
    def label(self) -> str:
        return f"{self.action} {self.subject_id}"


def read_chain(store: Store) -> list[Seal]:
    return _seals(store, "order by ordinal, sealed_at")


def read_listings(store: Store, table: str, subjects: Iterable[str]) -> Iterator[tuple[str, list[str]]]:
    """The member hashes that were sealed, by subject."""
    rows = store.warehouse.stream(
        f"select subject_id, members from {store.table('seal_contents')} where {store.in_environment} "
        f"and {store.equals('table_name', table)} and {store.is_among('subject_id', subjects)}"
    )
    return ((subject, (members or "").split()) for subject, members in rows)


def seal_run(store: Store, run: Run) -> None:
    """Mark a run as recorded and seal it, both or neither. A run that is marked already is left alone."""
    since = run.started_at - _SLACK
    with _extending(store) as chain:
        this_run = f"{store.equals('run_id', run.id)} and occurred_at >= {store.warehouse.literal(since)}"
        if store.query(
            f"select 1 as found from {store.table('run_events')} where {this_run} and event = 'recorded'"
        ):
            return
        marker = {"event": "recorded", "occurred_at": datetime.now(timezone.utc)}
        store.append("run_events", [{"run_id": run.id, "environment": run.environment, **marker}])
        contents = members_of(store, RUN_TABLES, run.id, since)
        if "graph_versions" in contents:
            contents |= members_of(store, VERSION_TABLES, run.id, since)
        chain.add("run", run.id, run.actor, run.ended_at or run.started_at, contents)


def seal_actions(store: Store, retention_days: int, witnessed: Iterable[str] = ()) -> int:
    """Seal the actions that wait for it, and count them.

    A prune excuses missing rows. So that nobody can slip one in for us to sign, it is sealed only if this
    process made it (its id is among `witnessed`) or if it keeps what `retention_days` asks for.
    """
    ours = set(witnessed)

    def waiting() -> list[Row]:
        actions = unsealed_actions(store)
        return [one for one in actions if one["action_id"] in ours or is_plausible(one, retention_days)]

    if not waiting():
        return 0
    with _extending(store) as chain:
        actions = waiting()
        for action in actions:
            action_id, occurred_at = action["action_id"], action["occurred_at"]
            contents = members_of(store, [ACTIONS], action_id, occurred_at)
            chain.add(action["action"], action_id, action["actor"], occurred_at, contents)
    return len(actions)


def unsealed_actions(store: Store) -> list[Row]:
    return store.query(
        f"select * from {store.table('actions')} as entry where {store.in_environment} and not exists ("
        f"select 1 from {store.table('seals')} as seal where seal.subject_id = entry.action_id"
        ") order by occurred_at"
    )


def read_prunes(store: Store) -> list[Row]:
    return store.query(
        f"select * from {store.table('actions')} where {store.in_environment} and action = 'prune'"
    )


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


class _Extension:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._keys = Keys.from_environment()
        self._head = next(iter(_seals(store, "order by ordinal desc limit 1")), None)

    def add(
        self,
        action: str,
        subject: str,
        actor: str | None,
        occurred_at: datetime,
        contents: Mapping[str, Members],
    ) -> None:
        store, head = self._store, self._head
        seal = Seal(
            environment=store.environment,
            ordinal=head.ordinal + 1 if head else 1,
            action=action,
            subject_id=subject,
            actor=actor,
            occurred_at=occurred_at,
            sealed_at=datetime.now(timezone.utc),
            digests=json.dumps({table: digest(members) for table, members in contents.items()}),
            previous_hash=head.seal_hash if head else None,
        )
        seal_hash = seal.computed_hash()
        self._head = replace(seal, seal_hash=seal_hash, signature=self._keys.sign(seal_hash))
        store.append("seals", [asdict(self._head)])
        key = {"environment": store.environment, "subject_id": subject}
        listings = ({**key, "table_name": table, "members": listing(one)} for table, one in contents.items())
        store.append("seal_contents", listings)


@contextmanager
def _extending(store: Store) -> Iterator[_Extension]:
    """Overlapping runs take turns here, or two would follow the same head."""
    with store.lock(f"provenance: seals of {store.environment}"):
        yield _Extension(store)


def _seals(store: Store, order: str) -> list[Seal]:
    rows = store.query(f"select * from {store.table('seals')} where {store.in_environment} {order}")
    return [Seal(**row) for row in rows]
