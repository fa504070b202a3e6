"""Worker processes for large batches.

They are new interpreters that run our own entry point. `multiprocessing` is unsafe here: a fork copies
locks that dbt's threads hold, and a spawn runs the caller's script again if it has no main guard.
Most commands start none, so what that takes is imported when it is needed.
"""

import os
import pickle
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from queue import Empty, SimpleQueue
from typing import IO, cast

from dbt_provenance.analysis.extraction.worker import READY
from dbt_provenance.tracing.project.statement import Statement

MAX_WORKERS = 8
CHARACTERS_PER_WORKER = 150_000
"""Starting a worker costs about as much as tracing this much SQL."""
_SHARES_PER_WORKER = 16
"""With more, a worker waits for each. With fewer, one is left to finish alone."""

_BOOT = (
    "import sys; sys.path[:] = sys.argv[1:]; "
    "from dbt_provenance.analysis.extraction.worker import serve; serve()"
)


class _CannotStart(Exception):
    pass


class _Worker:
    def __init__(self) -> None:
        import subprocess

        try:
            self._process = subprocess.Popen(
                [sys.executable, "-c", _BOOT, *sys.path],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
        except (OSError, TypeError) as error:
            raise _CannotStart from error
        self._requests = cast(IO[bytes], self._process.stdin)
        self._answers = cast(IO[bytes], self._process.stdout)
        self._is_ready = False

    def wait_until_ready(self) -> None:
        if not self._is_ready and self._answers.read(len(READY)) != READY:
            self.stop()
            raise _CannotStart
        self._is_ready = True

    def trace(self, statements: Sequence[Statement]) -> Iterator[bytes]:
        """It stops short at a statement that ends the process."""
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            pickle.dump([pickle.dumps(replace(one, hide_names=None)) for one in statements], self._requests)
            self._requests.flush()
            for _ in statements:
                yield pickle.load(self._answers)

    def stop(self) -> None:
        self._process.kill()
        with suppress(OSError):
            self._requests.close()
        self._answers.close()
        self._process.wait()


class Workers:
    """Started when a batch first pays for them, and kept for later batches."""

    def __init__(self) -> None:
        self._idle: SimpleQueue[_Worker] = SimpleQueue()
        self._can_start = True

    def start(self, characters: int) -> None:
        """Start those that so much SQL will need, and let them load while the caller prepares it."""
        with suppress(_CannotStart):
            for _ in range(_worthwhile(characters // CHARACTERS_PER_WORKER)):
                self._idle.put(_Worker())

    def trace(self, statements: Mapping[str, Statement]) -> Iterator[tuple[str, bytes | None]]:
        """Each key with its encoded lineage (None if it ended its worker). Keys left out are untraced."""
        size = sum(len(statement.sql) for statement in statements.values())
        wanted = max(size // CHARACTERS_PER_WORKER, self._idle.qsize())
        if not (count := _worthwhile(min(wanted, len(statements)))):
            return
        from concurrent.futures import ThreadPoolExecutor, as_completed

        largest_first = sorted(statements.items(), key=lambda item: -len(item[1].sql))
        shares = min(count * _SHARES_PER_WORKER, len(statements))
        threads = ThreadPoolExecutor(count, thread_name_prefix="provenance-tracer")
        try:
            futures = [threads.submit(self._trace, largest_first[first::shares]) for first in range(shares)]
            for future in as_completed(futures):
                yield from future.result()
        finally:
            threads.shutdown(cancel_futures=True)

    def close(self) -> None:
        while not self._idle.empty():
            self._idle.get().stop()

    def _trace(self, share: Sequence[tuple[str, Statement]]) -> list[tuple[str, bytes | None]]:
        keys, statements = zip(*share, strict=True)
        answers: list[bytes | None] = []
        with suppress(_CannotStart):
            while len(answers) < len(share):
                worker = self._take()
                answers += worker.trace(statements[len(answers) :])
                if len(answers) == len(share):
                    self._idle.put(worker)
                else:
                    worker.stop()
                    answers.append(None)
        return list(zip(keys, answers, strict=False))

    def _take(self) -> _Worker:
        try:
            worker = self._idle_or_new()
            worker.wait_until_ready()
        except _CannotStart:
            self._can_start = False
            raise
        return worker

    def _idle_or_new(self) -> _Worker:
        with suppress(Empty):
            return self._idle.get_nowait()
        if not self._can_start:
            raise _CannotStart
        return _Worker()


def _worthwhile(wanted: int) -> int:
    """One worker alone would be no faster than this process."""
    count = min(wanted, _cores(), MAX_WORKERS)
    return count if count > 1 else 0


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
