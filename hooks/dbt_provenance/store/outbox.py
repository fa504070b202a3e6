"""Messages that wait in the warehouse for their receivers. See macros/store/outbox_tables.sql."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from datetime import datetime, timezone
from typing import Any, NamedTuple

from dbt_provenance.graph.messages import Message, Receipt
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

    def to(self, destination: str) -> "OutboxQueue":
        return OutboxQueue(self._store, destination)

    def transaction(self) -> AbstractContextManager[None]:
        return self._store.warehouse.transaction()

    def contents(self) -> list[Held]:
        """All that was not delivered. It reads every receipt, so it is for commands and not for runs."""
        rows = self._store.query(
            "select destination, status, reason, count(distinct message_id) as messages, "
            f"min(queued_at) as oldest from {self._store.table('outbox')} "
            f"where {self._store.in_environment} "
            "group by destination, status, reason order by destination, status desc, reason"
        )
        return [Held(**row | {"messages": int(row["messages"])}) for row in rows]

    def try_lock(self) -> bool:
        return self._advisory("pg_try_advisory_lock")

    def unlock(self) -> None:
        self._advisory("pg_advisory_unlock")

    def _advisory(self, function: str) -> bool:
        """The lock is the session's: receipts are committed while it is held, and a crash frees it."""
        warehouse = self._store.warehouse
        if warehouse.adapter_type != "postgres":
            # DuckDB admits one process at a time, and other warehouses have no such lock.
            return True
        key = warehouse.literal(f"{self._store.table('outbox')} {self._store.environment}")
        return bool(warehouse.query(f"select {function}(hashtext({key})) as done")[0]["done"])


class OutboxQueue:
    """The messages for one destination. A message's id names it for good: it is delivered once."""

    def __init__(self, store: Store, destination: str) -> None:
        self._store = store
        self._address = {"environment": store.environment, "destination": destination}
        self._ours = f"{store.in_environment} and {store.equals('destination', destination)}"

    def add(self, run_id: str, messages: Sequence[Message]) -> None:
        """Queue those of a run's messages that it has not queued before."""
        rows = self._select("message_id", "outbox_messages", self._store.equals("run_id", run_id))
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

    def waiting_jobs(self) -> set[str]:
        batches = self._open_batches()
        rows = self._select("distinct job", "outbox", self._waiting_in(batches)) if batches else []
        return {row["job"] for row in rows}

    def settle(self, receipts: Sequence[Receipt]) -> None:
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
        columns = "batch_id, run_id, min(queued_at) as queued_at"
        order = "group by batch_id, run_id order by queued_at"
        for batch in self._select(columns, "outbox", "status = 'refused'", order):
            for page in self._pages(batch["batch_id"], "refused", batch_size):
                with self._store.warehouse.transaction():
                    self.add(batch["run_id"], [message._replace(id=f"{message.id}+") for message in page])
                    self.settle([Receipt(message.id, "requeued") for message in page])

    def _open_batches(self) -> list[str]:
        # After `having`, Spark can order only by what is selected.
        columns = "batch_id, min(occurred_at) as queued_at"
        still_open = "group by batch_id having min(event) = 'queued' order by queued_at, batch_id"
        return [row["batch_id"] for row in self._select(columns, "outbox_batches", "true", still_open)]

    def _waiting_by_batch(self) -> dict[str, int]:
        batches = self._open_batches()
        columns = "batch_id, count(distinct message_id) as messages"
        rows = self._select(columns, "outbox", self._waiting_in(batches), "group by 1") if batches else []
        return dict.fromkeys(batches, 0) | {row["batch_id"]: int(row["messages"]) for row in rows}

    def _waiting_in(self, batches: Sequence[str]) -> str:
        return f"status = 'waiting' and {self._store.is_among('batch_id', batches)}"

    def _pages(self, batch: str, status: str, size: int) -> Iterator[list[Message]]:
        """By ranges of ordinals, so that a page costs the same however long its batch is."""
        in_batch = self._store.equals("batch_id", batch)
        [last] = self._select("max(ordinal) as ordinal", "outbox_messages", in_batch)
        for start in range(0, int(last["ordinal"] or 0) + 1, size):
            page = f"{in_batch} and status = '{status}' and ordinal between {start} and {start + size - 1}"
            if rows := self._select("message_id, job, message_key, body", "outbox", page, "order by ordinal"):
                yield [Message(*row.values()) for row in rows]

    def _select(self, columns: str, table: str, condition: str, tail: str = "") -> list[dict[str, Any]]:
        source = self._store.table(table)
        return self._store.query(f"select {columns} from {source} where {self._ours} and {condition} {tail}")

    def _append(self, table: str, rows: Sequence[dict[str, Any]]) -> None:
        self._store.append(table, [self._address | row for row in rows])
