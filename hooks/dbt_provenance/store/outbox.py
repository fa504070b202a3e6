"""Messages that wait in the warehouse for their receivers. See macros/store/tables.sql."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from datetime import datetime, timezone
from operator import itemgetter
from typing import Any, NamedTuple

from sqlglot import exp

from dbt_provenance.graph.messages import Message, Receipt
from dbt_provenance.store.locks import Lock
from dbt_provenance.store.store import Store


class Held(NamedTuple):
    """The messages that one destination has yet to get (`waiting`), or turned down for one reason."""

    destination: str
    status: str
    reason: str | None
    messages: int
    oldest: datetime


class Outbox:
    """The current environment's outbox. Send from it only between `try_lock` and `unlock`."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = Lock(store, "outbox")
        self._is_locked = False

    def to(self, destination: str) -> "OutboxQueue":
        return OutboxQueue(self._store, destination, self._lock)

    def transaction(self) -> AbstractContextManager[None]:
        return self._store.warehouse.transaction()

    def contents(self) -> list[Held]:
        """All that was not delivered. It reads every receipt, so it is for commands and not for runs."""
        rows = self._store.select(
            "select destination, status, reason, count(distinct message_id) as messages, "
            "min(queued_at) as oldest "
            "from outbox where environment = :environment "
            "group by destination, status, reason order by destination, status desc, reason"
        )
        return [Held(**row | {"messages": int(row["messages"])}) for row in rows]

    def try_lock(self) -> bool:
        """It outlasts transactions, since receipts are committed while it is held."""
        self._is_locked = self._is_locked or self._lock.try_acquire()
        return self._is_locked

    def unlock(self) -> None:
        if self._is_locked:
            self._is_locked = False
            self._lock.release()


class OutboxQueue:
    """The messages for one destination. A message's id names it for good: it is delivered once."""

    def __init__(self, store: Store, destination: str, lock: Lock) -> None:
        self._store = store
        self._lock = lock
        self._address = {"environment": store.environment, "destination": destination}
        self._ours = store.tree("environment = :environment and destination = :name", name=destination)

    def add(self, run_id: str, messages: Sequence[Message]) -> None:
        """Queue those of a run's messages that it has not queued before."""
        rows = self._select(
            "select message_id from outbox_messages where :ours and run_id = :run_id "
            # Without transactions, messages may be there whose batch was never opened.
            "and batch_id in (select batch_id from outbox_batches where :ours and run_id = :run_id)",
            run_id=run_id,
        )
        known = {row["message_id"] for row in rows}
        fresh = [message for message in messages if message.id not in known]
        if not fresh:
            return
        name = "\0".join([*self._address.values(), run_id, fresh[0].id])
        batch = {"batch_id": hashlib.sha256(name.encode()).hexdigest()[:32], "run_id": run_id}
        now = datetime.now(timezone.utc)
        contents = [
            dict(batch, message_id=id_, ordinal=ordinal, job=job, message_key=key, body=body, queued_at=now)
            for ordinal, (id_, job, key, body) in enumerate(fresh)
        ]
        with self._store.warehouse.transaction():
            self._append("outbox_messages", contents)
            self._append("outbox_batches", [dict(batch, event="queued", occurred_at=now)])

    def waiting(self, batch_size: int) -> Iterator[list[Message]]:
        """What has no receipt, oldest first, with what others queue in the meantime."""
        seen: set[str] = set()
        while batches := [batch for batch in self._open_batches() if batch not in seen]:
            seen.update(batches)
            for batch in batches:
                yield from self._pages(batch, "waiting", batch_size)

    def is_empty(self) -> bool:
        return not self._open_batches()

    def waiting_jobs(self) -> set[str]:
        batches = self._open_batches()
        query = "select distinct job from outbox where :ours and status = 'waiting' and batch_id in (:keys)"
        return {row["job"] for row in self._store.select_among(query, batches, ours=self._ours)}

    def settle(self, receipts: Sequence[Receipt]) -> None:
        self._lock.renew()
        now = datetime.now(timezone.utc)
        self._append("outbox_receipts", [dict(receipt._asdict(), settled_at=now) for receipt in receipts])

    def count_waiting(self) -> int:
        return sum(self._waiting_by_batch().values())

    def tidy(self) -> int:
        """Close the batches in which nothing waits. Gives the number of messages that still do."""
        waiting = self._waiting_by_batch()
        closing = {"event": "emptied", "occurred_at": datetime.now(timezone.utc)}
        self._append("outbox_batches", [dict(closing, batch_id=b) for b, left in waiting.items() if not left])
        return sum(waiting.values())

    def requeue_refused(self, batch_size: int) -> None:
        """Queue again what was set aside. A receipt is final, so each gets a new id in the outbox."""
        for batch in self._select(
            "select batch_id, run_id, min(queued_at) as first_at from outbox where :ours "
            "and status = 'refused' "
            "group by batch_id, run_id order by first_at"
        ):
            for page in self._pages(batch["batch_id"], "refused", batch_size):
                with self._store.warehouse.transaction():
                    self.add(batch["run_id"], [message._replace(id=f"{message.id}+") for message in page])
                    self.settle([Receipt(message.id, "requeued") for message in page])

    def open_batches_query(self) -> exp.Select:
        return self._store.query_of(
            "select batch_id, min(occurred_at) as queued_at from outbox_batches where :ours "
            "group by batch_id having min(event) = 'queued'",
            ours=self._ours,
        )

    def _open_batches(self) -> list[str]:
        rows = self._store.select(self.open_batches_query())
        return [row["batch_id"] for row in sorted(rows, key=itemgetter("queued_at", "batch_id"))]

    def _waiting_by_batch(self) -> dict[str, int]:
        batches = self._open_batches()
        rows = self._store.select_among(
            "select batch_id, count(distinct message_id) as messages from outbox "
            "where :ours and status = 'waiting' and batch_id in (:keys) group by batch_id",
            batches,
            ours=self._ours,
        )
        return dict.fromkeys(batches, 0) | {row["batch_id"]: int(row["messages"]) for row in rows}

    def _pages(self, batch: str, status: str, size: int) -> Iterator[list[Message]]:
        """By ranges of ordinals, so that a page costs the same however long its batch is."""
        [last] = self._select(
            "select max(ordinal) as highest from outbox_messages where :ours and batch_id = :batch",
            batch=batch,
        )
        for start in range(0, int(last["highest"] or 0) + 1, size):
            rows = self._select(
                "select message_id, job, message_key, body from outbox where :ours and batch_id = :batch "
                "and status = :status and ordinal between :lowest and :highest order by ordinal",
                batch=batch,
                status=status,
                lowest=start,
                highest=start + size - 1,
            )
            if rows:
                yield list(dict.fromkeys(Message(*row.values()) for row in rows))

    def _select(self, template: str, /, **parts: object) -> list[dict[str, Any]]:
        return self._store.select(template, ours=self._ours, **parts)

    def _append(self, table: str, rows: Sequence[dict[str, Any]]) -> None:
        self._store.append(table, [self._address | row for row in rows])
