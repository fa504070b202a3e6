"""Senders with no receiver to wait for: a JSON Lines file, and standard output."""

import json
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from dbt_provenance.exchange.delivery.messages import event_id
from dbt_provenance.exchange.delivery.sender import DELIVERED, Outcome, Sender
from dbt_provenance.graph.messages import Message


class FileSender(Sender):
    """Appends a line for each event of one run that the file does not hold yet.

    A file that has reached `rotate_at` bytes when a new run begins replaces `<name>.1`.
    """

    batch_size = 1000

    def __init__(self, path: Path, run_id: str, rotate_at: int | None = None) -> None:
        self.path = path
        self._run_id = run_id
        self._rotate_at = rotate_at
        self._written: set[str] | None = None

    def send(self, messages: Sequence[Message]) -> list[Outcome]:
        try:
            if self._written is None:
                self._written = self._prepare()
            self._append("".join(f"{m.body}\n" for m in messages if m.id not in self._written).encode())
        except OSError as error:
            return [Outcome("unavailable", error.strerror)] * len(messages)
        self._written.update(message.id for message in messages)
        return [DELIVERED] * len(messages)

    def _prepare(self) -> set[str]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        if not self.path.is_file():
            return set()
        written = self._events_of_run()
        if not written and self._rotate_at and self.path.stat().st_size >= self._rotate_at:
            self.path.replace(f"{self.path}.1")
        return written

    def _events_of_run(self) -> set[str]:
        found = set()
        marker = self._run_id.encode()
        line = b"\n"
        with self.path.open("rb") as file:
            for line in file:
                if marker in line:
                    with suppress(ValueError, KeyError, TypeError):
                        found.add(event_id(json.loads(line)))
        if not line.endswith(b"\n"):
            # A crash cut the last line short. It must not swallow the next one.
            self._append(b"\n")
        return found

    def _append(self, lines: bytes) -> None:
        with self.path.open("ab") as file:
            file.write(lines)


class ConsoleSender(Sender):
    """The official transport logs at a level that dbt never shows, so this one prints."""

    batch_size = 1000

    def send(self, messages: Sequence[Message]) -> list[Outcome]:
        sys.stdout.write("".join(f"{message.body}\n" for message in messages))
        sys.stdout.flush()
        return [DELIVERED] * len(messages)
