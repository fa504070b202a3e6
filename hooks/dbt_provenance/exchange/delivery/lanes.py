"""Which message may go next: the oldest of each job, unless it is on its way or waiting to be retried."""

import heapq
import itertools
from collections import deque

from dbt_provenance.graph.messages import Message


class Lanes:
    """A queue for each job. Times are `time.monotonic()`'s. Not safe across threads."""

    def __init__(self) -> None:
        self._queues: dict[str, deque[tuple[int, Message]]] = {}
        self._ready: list[tuple[float, int, str]] = []
        self._arrivals = itertools.count()
        self._size = 0

    def __len__(self) -> int:
        return self._size

    @property
    def next_due(self) -> float | None:
        """When `take` will next give something. None if all that could go is already on its way."""
        return self._ready[0][0] if self._ready else None

    def add(self, message: Message) -> None:
        queue = self._queues.setdefault(message.job, deque())
        queue.append((next(self._arrivals), message))
        self._size += 1
        if len(queue) == 1:
            self._offer(message.job)

    def take(self, limit: int, now: float) -> list[Message]:
        """Messages of different jobs. Each job is held until `remove` or `retry`."""
        taken: list[Message] = []
        while self._ready and self._ready[0][0] <= now and len(taken) < limit:
            _, _, job = heapq.heappop(self._ready)
            taken.append(self._queues[job][0][1])
        return taken

    def remove(self, message: Message) -> None:
        queue = self._queues[message.job]
        queue.popleft()
        self._size -= 1
        if queue:
            self._offer(message.job)
        else:
            del self._queues[message.job]

    def retry(self, message: Message, due: float) -> None:
        """Offer it again at `due`, behind all that has not been tried."""
        self._offer(message.job, due)

    def _offer(self, job: str, due: float = 0.0) -> None:
        heapq.heappush(self._ready, (due, self._queues[job][0][0], job))
