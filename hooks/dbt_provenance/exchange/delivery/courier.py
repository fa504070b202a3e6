"""Sends messages from background threads: in order within each job, concurrently across jobs."""

import threading
import time
from collections.abc import Callable, Iterable

from dbt_provenance.exchange.delivery.lanes import Lanes
from dbt_provenance.exchange.delivery.sender import Outcome, Sender
from dbt_provenance.graph.messages import Message, Receipt

_FIRST_DELAY = 0.1
_LONGEST_DELAY = 30.0
_FIRST_WINDOW = 2


class Courier:
    """Retries a message until it is delivered or refused, or the courier is closed.

    It starts with two requests at a time and adds one with each success, so a receiver that is
    down or overloaded sees few. The threads are daemons: one that hangs cannot keep dbt from exiting.
    """

    def __init__(self, sender: Sender, shrink: Callable[[Message], Message | None]) -> None:
        self.problem: str | None = None
        """Why the latest attempt that failed did."""
        self._sender = sender
        self._shrink = shrink
        self._lanes = Lanes()
        self._held: set[str] = set()
        self._receipts: list[Receipt] = []
        self._failures: dict[str, int] = {}
        lock = threading.Lock()
        self._work = threading.Condition(lock)
        self._news = threading.Condition(lock)
        self._threads = 0
        self._in_flight = 0
        self._window = _FIRST_WINDOW
        self._outages = 0
        self._paused_at = self._paused_until = self._asked_to_wait_until = 0.0
        self._progress_at = time.monotonic()
        self._closed = False
        self._is_withdrawing = False

    @property
    def pending(self) -> int:
        return len(self._lanes)

    @property
    def uncollected(self) -> int:
        return len(self._receipts)

    @property
    def has_delivered_all(self) -> bool:
        """Of what was submitted since the receipts were last collected."""
        with self._work:
            return not self._lanes and all(receipt.status == "delivered" for receipt in self._receipts)

    def submit(self, messages: Iterable[Message]) -> None:
        """Queue messages and return at once. A repeat is skipped until its receipt has been collected."""
        with self._work:
            if not self._lanes:
                self._progress_at = time.monotonic()
            for message in messages:
                if message.id not in self._held:
                    self._held.add(message.id)
                    self._lanes.add(message)
            self._wake_a_worker()

    def collect(self) -> list[Receipt]:
        """The receipts since the last call."""
        with self._work:
            receipts, self._receipts = self._receipts, []
            self._held.difference_update(receipt.message_id for receipt in receipts)
            return receipts

    def hurry(self) -> None:
        """Start the clock that `wait` reads, and try again now unless the receiver asked for a pause."""
        with self._work:
            self._progress_at = time.monotonic()
            self._outages = 0
            self._paused_until = self._asked_to_wait_until
            self._wake_a_worker()

    def wait(self, done: Callable[[], bool], timeout: float, patience: float) -> bool:
        """Wait for `done()` or the timeout.

        False means that there is no point in waiting: nothing was or can be settled within `patience`.
        """
        end = time.monotonic() + timeout
        with self._news:
            while not done():
                now = time.monotonic()
                give_up_at = self._progress_at + patience
                next_attempt = now if self._in_flight else max(now, self._due() or now)
                if next_attempt >= give_up_at:
                    return False
                if now >= end:
                    break
                self._news.wait(min(end, give_up_at) - now)
            return True

    def wait_until_idle(self, timeout: float) -> None:
        with self._news:
            self._news.wait_for(lambda: not self._lanes, timeout)

    def withdraw(self, grace: float) -> None:
        """Forget what is not on its way, and wait for the rest. If that takes longer than `grace`, close."""
        with self._work:
            self._is_withdrawing = True
            if self._news.wait_for(lambda: not self._in_flight, grace):
                self._lanes = Lanes()
                self._held = {receipt.message_id for receipt in self._receipts}
                self._is_withdrawing = False
                return
        self.close()

    def close(self, grace: float = 0.0) -> None:
        """Start nothing more, and give what is on its way `grace` seconds to be confirmed."""
        with self._work:
            if self._closed:
                return
            self._closed = True
            self._work.notify_all()
            self._news.wait_for(lambda: not self._in_flight, grace)
        self._sender.close()

    def _due(self) -> float | None:
        due = None if self._is_withdrawing else self._lanes.next_due
        return None if due is None else max(due, self._paused_until)

    def _wake_a_worker(self) -> None:
        """Each worker that finds work wakes the next, so threads start only as they are needed."""
        if self._lanes.next_due is None or self._in_flight >= min(self._window, self._sender.concurrency):
            return
        if self._threads > self._in_flight:
            self._work.notify()
        else:
            self._threads += 1
            threading.Thread(target=self._serve, name="provenance-courier", daemon=True).start()

    def _serve(self) -> None:
        while batch := self._next_batch():
            sent_at = time.monotonic()
            outcomes = self._send(batch)
            with self._work:
                self._in_flight -= 1
                for message, outcome in zip(batch, outcomes, strict=True):
                    self._settle(message, outcome, sent_at)
                self._news.notify_all()

    def _next_batch(self) -> list[Message]:
        with self._work:
            while not self._closed:
                now = time.monotonic()
                due = self._due() if self._in_flight < self._window else None
                if due is not None and due <= now:
                    batch = self._lanes.take(self._sender.batch_size, now)
                    self._in_flight += 1
                    self._wake_a_worker()
                    return batch
                self._work.wait(None if due is None else min(due - now, _LONGEST_DELAY))
            return []

    def _send(self, batch: list[Message]) -> list[Outcome]:
        try:
            return [
                self._send_smaller(message, outcome) if outcome.verdict == "too_large" else outcome
                for message, outcome in zip(batch, self._sender.send(batch), strict=True)
            ]
        except Exception as error:
            # Only the type: the text of an error that no sender foresaw could hold a credential.
            return [Outcome("unavailable", f"sending raised {type(error).__name__}")] * len(batch)

    def _send_smaller(self, message: Message, outcome: Outcome) -> Outcome:
        while outcome.verdict == "too_large":
            smaller = self._shrink(message)
            if smaller is None:
                return Outcome("refused", f"too large even without optional facets ({outcome.reason})")
            message = smaller
            [outcome] = self._sender.send([message])
        if outcome.verdict == "delivered":
            return Outcome("delivered", "too large, so sent without its largest optional facets")
        return outcome

    def _settle(self, message: Message, outcome: Outcome, sent_at: float) -> None:
        now = time.monotonic()
        if outcome.verdict == "delivered" or outcome.verdict == "refused":
            self._lanes.remove(message)
            self._failures.pop(message.id, None)
            self._receipts.append(Receipt(message.id, outcome.verdict, outcome.reason))
            self._progress_at = now
            self._outages = 0
            self._window = min(self._window + 1, self._sender.concurrency)
            return
        self.problem = outcome.reason
        if outcome.verdict == "failed":
            failures = self._failures[message.id] = self._failures.get(message.id, 0) + 1
            self._lanes.retry(message, now + _delay(failures))
        else:
            self._lanes.retry(message, now)
            self._pause(now, sent_at, outcome.retry_after)

    def _pause(self, now: float, sent_at: float, retry_after: float) -> None:
        # Requests that were on their way together count as one outage.
        if sent_at >= self._paused_at:
            self._outages += 1
            self._paused_at = now
            self._window = max(self._window // 2, 1)
        if retry_after:
            self._asked_to_wait_until = max(self._asked_to_wait_until, now + retry_after)
        self._paused_until = max(self._paused_until, self._asked_to_wait_until, now + _delay(self._outages))


def _delay(failures: int) -> float:
    return float(min(_FIRST_DELAY * 2 ** min(failures - 1, 16), _LONGEST_DELAY))
