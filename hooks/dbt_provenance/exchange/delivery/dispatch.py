"""Takes one run's messages to every destination, through the outbox where there is one."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from sqlglot import exp

from dbt_provenance.errors import ProvenanceError
from dbt_provenance.exchange.delivery.courier import Courier
from dbt_provenance.exchange.delivery.drain import DeliveryReport, Drain, Limits, drain_all
from dbt_provenance.exchange.delivery.queue import MemoryQueue, Queue
from dbt_provenance.exchange.delivery.routes import Destination
from dbt_provenance.graph.messages import Message
from dbt_provenance.store.outbox import Outbox

_LIVE_SECONDS = 1.0
_MOST_SENT_FIRST = 200
_LOCK_POLL_SECONDS = 0.2
_LEAST_PATIENCE = 1.0


class Dispatch:
    """`send_now` may be called from any thread, and the rest from the one that owns the outbox."""

    def __init__(self, destinations: Sequence[Destination], batch_size: int) -> None:
        self.unkept: dict[str, Message] = {}
        """What a destination did not get and no outbox holds."""
        self.outbox_problem: str | None = None
        self._couriers = {
            destination: Courier(destination.sender, destination.shrink) for destination in destinations
        }
        self._remote = [destination for destination in destinations if destination.uses_outbox]
        self._batch_size = batch_size
        self._backlog: dict[Destination, set[str]] = {}

    def backlog_queries(self, outbox: Outbox) -> list[exp.Query]:
        return [outbox.to(destination.name).open_batches_query() for destination in self._remote]

    def note_backlog(self, outbox: Outbox) -> None:
        """Hold back from `send_now` the jobs that have older messages waiting, to keep their order."""
        self._backlog = {
            destination: outbox.to(destination.name).waiting_jobs() for destination in self._remote
        }

    def send_now(self, message: Message) -> None:
        for destination, courier in self._couriers.items():
            if message.job not in self._backlog.get(destination, ()):
                courier.submit([message])

    def finish(
        self, run_id: str, messages: Sequence[Message], outbox: Outbox | None, limits: Limits
    ) -> list[DeliveryReport]:
        """Deliver a run's messages, those given to `send_now` among them, and whatever else waits."""
        for courier in self._couriers.values():
            courier.hurry()
        if outbox is None or not self._remote:
            return self._send_from_memory(messages, list(self._couriers), limits)
        files = [destination for destination in self._couriers if not destination.uses_outbox]
        drains = self._outbox_drains(outbox)
        try:
            try:
                is_delivered = self._send_first(messages, outbox)
                self._enqueue(run_id, () if is_delivered else messages, outbox, drains, limits)
            except ProvenanceError as error:
                # The messages can still go out.
                self.outbox_problem = str(error)
                return self._send_from_memory(messages, list(self._couriers), limits)
            reports = self._send_from_memory(messages, files, limits)
            return reports + (
                [one.report for one in drains] if is_delivered else _drain_outbox(outbox, drains, limits)
            )
        finally:
            with suppress(ProvenanceError):
                outbox.unlock()

    def flush(self, outbox: Outbox, limits: Limits) -> list[DeliveryReport]:
        """Deliver what waits in the outbox."""
        return _drain_outbox(outbox, self._outbox_drains(outbox), limits)

    def close(self) -> None:
        for courier in self._couriers.values():
            courier.close()

    def _send_first(self, messages: Sequence[Message], outbox: Outbox) -> bool:
        """Whether all were delivered within a moment. That spares the outbox a dozen statements.

        It is tried only with a small run, which this process began, and if nothing older waits.
        """
        couriers = [self._couriers[destination] for destination in self._remote]
        has_no_backlog = bool(self._backlog) and all(outbox.to(one.name).is_empty() for one in self._remote)
        is_tried = has_no_backlog and len(messages) <= _MOST_SENT_FIRST
        end = time.monotonic() + _LIVE_SECONDS
        for courier in couriers if is_tried else ():
            courier.submit(messages)
        for courier in couriers:
            courier.wait_until_idle(end - time.monotonic())
        return is_tried and all(courier.has_delivered_all for courier in couriers)

    def _enqueue(
        self,
        run_id: str,
        messages: Sequence[Message],
        outbox: Outbox,
        drains: Sequence[Drain],
        limits: Limits,
    ) -> None:
        """Store the receipts so far and then the messages, or another process might repeat those."""
        if not messages:
            for drain in drains:
                drain.save_receipts()
            return
        if not outbox.try_lock():
            # Whoever has the lock will find the messages, so none may still be on its way from here.
            for destination in self._remote:
                self._couriers[destination].withdraw(limits.patience)
        with outbox.transaction():
            for drain in drains:
                drain.save_receipts()
            for destination in self._remote:
                outbox.to(destination.name).add(run_id, messages)

    def _send_from_memory(
        self, messages: Sequence[Message], destinations: Sequence[Destination], limits: Limits
    ) -> list[DeliveryReport]:
        queues = {destination: MemoryQueue(messages) for destination in destinations}
        drains = [self._drain(destination, queue) for destination, queue in queues.items()]
        drain_all(drains, limits)
        for queue in queues.values():
            self.unkept.update(queue.messages)
        return [drain.report for drain in drains]

    def _outbox_drains(self, outbox: Outbox) -> list[Drain]:
        return [self._drain(destination, outbox.to(destination.name)) for destination in self._remote]

    def _drain(self, destination: Destination, queue: Queue) -> Drain:
        return Drain(destination.name, queue, self._couriers[destination], self._batch_size)


def _drain_outbox(outbox: Outbox, drains: Sequence[Drain], limits: Limits) -> list[DeliveryReport]:
    try:
        with _outbox_lock(outbox, drains, limits.patience) as patience:
            if patience:
                drain_all(drains, limits._replace(patience=patience))
            else:
                for drain in drains:
                    drain.stop("another process is sending them")
    except KeyboardInterrupt:
        # Without their receipts, the messages just delivered would be sent again.
        for drain in drains:
            drain.stop("interrupted")
        raise
    return [drain.report for drain in drains]


@contextmanager
def _outbox_lock(outbox: Outbox, drains: Sequence[Drain], patience: float) -> Iterator[float]:
    """Be the only process that sends. Gives the patience that is left, which is 0 without the lock.

    The wait goes on for as long as the other process is getting messages through.
    """
    before = None
    give_up_at = time.monotonic() + patience
    while not outbox.try_lock():
        waiting = sum(outbox.to(drain.report.destination).count_waiting() for drain in drains)
        if before is not None and waiting < before:
            give_up_at = time.monotonic() + patience
        before = waiting
        if not waiting or time.monotonic() >= give_up_at:
            yield 0.0
            return
        time.sleep(_LOCK_POLL_SECONDS)
    try:
        yield max(give_up_at - time.monotonic(), _LEAST_PATIENCE)
    finally:
        outbox.unlock()
