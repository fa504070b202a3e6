"""Writes down who asked: a line on standard output at once, and a row of `access_log` soon after."""

import logging
from collections import deque
from contextlib import suppress
from dataclasses import asdict
from queue import Full, Queue
from threading import Event, Thread

from dbt_provenance.errors import ProvenanceError
from dbt_provenance.store.access_log import Access
from dbt_provenance.web.documents import to_json
from dbt_provenance.web.feed import Feed

_BATCH_SECONDS = 2.0
_MOST_WAITING = 50_000
_STANDARD_OUTPUT = 1


class AccessLog:
    """No request waits for the warehouse. While that refuses the rows, many are kept to try again."""

    def __init__(self, feed: Feed) -> None:
        self._feed = feed
        self._waiting: deque[Access] = deque(maxlen=_MOST_WAITING)
        self._has_warned = False
        self._closing = Event()
        self._writer = Thread(target=self._keep_writing, name="access log", daemon=True)
        self._writer.start()
        # A pipe that nobody reads blocks whoever prints to it.
        self._unprinted: Queue[Access] = Queue(_MOST_WAITING)
        Thread(target=self._keep_printing, name="access lines", daemon=True).start()

    def add(self, access: Access) -> None:
        self._waiting.append(access)
        with suppress(Full):
            self._unprinted.put_nowait(access)

    def close(self) -> None:
        self._closing.set()
        self._writer.join()

    def _keep_printing(self) -> None:
        with suppress(OSError), open(_STANDARD_OUTPUT, "wb", buffering=0, closefd=False) as output:
            while True:
                output.write(f"{to_json(asdict(self._unprinted.get()))}\n".encode())

    def _keep_writing(self) -> None:
        while not self._closing.wait(_BATCH_SECONDS):
            self._write()
        self._write()

    def _write(self) -> None:
        batch = [self._waiting.popleft() for _ in range(len(self._waiting))]
        if not batch:
            return
        try:
            self._feed.append({"access_log": [access.to_row(self._feed.environment) for access in batch]})
            self._has_warned = False
        except ProvenanceError as error:
            self._waiting.extendleft(reversed(batch))
            if not self._has_warned:
                logging.getLogger("dbt_provenance").warning(
                    "Warning: access_log cannot be written: %s", error
                )
            self._has_warned = True
