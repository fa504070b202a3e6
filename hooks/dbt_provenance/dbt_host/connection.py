"""A command's connection. Where a database is a file that admits one process, dbt comes first.

A command that reads holds no lock, and gives way if dbt writes meanwhile. For one that writes, dbt waits.
"""

import glob
import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Protocol

from dbt_provenance.dbt_host.machine import is_running
from dbt_provenance.errors import WarehouseBusyError, WarehouseError
from dbt_provenance.warehouses import engine_for

_POLL_SECONDS = 0.1
_DBT_WAITS_SECONDS = 300.0
_MARK = ".provenance-pid-"
"""Between a file's name and the id of the process that has it, in the name of an empty file beside it."""


def files_of(config: Any) -> dict[str, Path]:
    """By database. dbt takes a relative path from where it is run: nearly always the project's folder."""
    written = engine_for(config.credentials.type).files(config.credentials)
    paths = {name: Path(path).expanduser() for name, path in written.items()}
    return {
        name: (path if path.exists() else Path(config.project_root, path)).resolve()
        for name, path in paths.items()
    }


class Opener(Protocol):
    def open(self, files: dict[str, Path], read_only: bool) -> Exception | None:
        """Gives the error, if it fails."""

    def close(self) -> None: ...


class AdapterOpener:
    """Opens and closes the connection that the calling thread has acquired from the adapter."""

    def __init__(self, adapter: Any) -> None:
        self._adapter = adapter
        self._engine = engine_for(adapter.type())

    def open(self, files: dict[str, Path], read_only: bool) -> Exception | None:
        with self._engine.opening_files(self._adapter.config.credentials, files, read_only):
            return _try_to_open(self._adapter)

    def close(self) -> None:
        connections = self._adapter.connections
        connections.close(connections.get_thread_connection())
        self._engine.close_files(connections)


class Connection:
    def __init__(
        self, opener: Opener, config: Any, lock_wait: float, explain: Callable[[Exception], str]
    ) -> None:
        self.files = files_of(config)
        self._opener = opener
        self._engine = engine_for(config.credentials.type)
        self._lock_wait = lock_wait
        self._explain = explain
        self._unlocked: dict[Path, tuple[int, ...] | None] = {}

    @property
    def is_read_only(self) -> bool:
        return bool(self._unlocked)

    def open(self, read_only: bool) -> None:
        for file in self.files.values():
            _mark(file)
        if read_only and self.files:
            try:
                self._connect(read_only=True)
            except WarehouseBusyError:
                raise
            except WarehouseError:
                # A profile's plugin or attachment may have to write as it connects.
                self._opener.close()
            else:
                self._unlock()
                return
        self._connect(read_only=False)

    def also_read(self, database: str, file: Path, attach: Callable[[], None]) -> None:
        """Open one more file, which is then left free for dbt as the others are."""
        self.files[database] = file
        _mark(file)
        attach()
        self._unlocked[file] = _state_of(file)
        os.close(os.open(file, os.O_RDONLY))

    def allow_writing(self) -> None:
        """What was read so far still holds once this returns."""
        if self.is_read_only:
            self._opener.close()
            self._connect(read_only=False)
            self._require_unchanged()
            self._unlocked = {}

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Refuse what was read if dbt wrote meanwhile. A fault may be no more than the sign of that."""
        try:
            yield
        except Exception:
            self._require_unchanged()
            raise
        self._require_unchanged()

    def _require_unchanged(self) -> None:
        for file, state in self._unlocked.items():
            if _state_of(file) != state:
                raise WarehouseBusyError(
                    f"Another process, most likely dbt, wrote to {file.name} while this command read it. "
                    "The command gave way: try again when that has finished."
                )

    def close(self) -> None:
        if self.files:
            self._opener.close()
        for file in self.files.values():
            with suppress(OSError):
                _own_mark(file).unlink()

    def _unlock(self) -> None:
        """Under POSIX, closing any descriptor of a file ends all of the process's locks on it."""
        self._unlocked = {file: _state_of(file) for file in self.files.values()}
        for file in self._unlocked:
            os.close(os.open(file, os.O_RDONLY))

    def _connect(self, read_only: bool) -> None:
        give_up_at = time.monotonic() + self._lock_wait
        while error := self._opener.open(self.files, read_only):
            if not self._engine.is_locked(error):
                raise WarehouseError(f"Could not connect to the warehouse: {self._explain(error)}")
            if time.monotonic() >= give_up_at:
                names = " or ".join(file.name for file in self.files.values())
                raise WarehouseBusyError(
                    f"{names} is locked by another process, most likely a running dbt. "
                    f"{self._engine.title} admits one process at a time: try again when it has finished."
                )
            time.sleep(_POLL_SECONDS)


def wait_for_commands(adapter: Any, say: Callable[[str], None]) -> None:
    """Open dbt's files for it, which keeps them, once none of our commands has them.

    Any other fault is left for dbt to meet and report.
    """
    engine, files = engine_for(adapter.type()), files_of(adapter.config).values()
    if not files:
        return
    give_up_at, awaited = time.monotonic() + _DBT_WAITS_SECONDS, set[int]()
    with adapter.connection_named("provenance"):
        while time.monotonic() < give_up_at:
            # A command may begin or end while we try.
            before = _holders(files)
            error = _try_to_open(adapter)
            if not (error and engine.is_locked(error) and (holders := before | _holders(files))):
                return
            if not awaited:
                awaited = holders
                say(f"waiting for dbt-provenance (process {min(holders)}) to close the database file")
            time.sleep(_POLL_SECONDS)


def _try_to_open(adapter: Any) -> Exception | None:
    try:
        adapter.connections.open(adapter.connections.get_thread_connection())
    except Exception as error:  # Each driver has its own errors, and adapters let some through.
        return error
    return None


def _state_of(file: Path) -> tuple[int, ...] | None:
    """A writer's log beside the file is read on connecting only, so it is the file that must not change."""
    with suppress(OSError):
        found = file.stat()
        return found.st_ino, found.st_size, found.st_mtime_ns
    return None


def _own_mark(file: Path) -> Path:
    return file.with_name(f"{file.name}{_MARK}{os.getpid()}")


def _marks(file: Path) -> dict[int, Path]:
    found = file.parent.glob(f"{glob.escape(file.name)}{_MARK}*")
    return {int(number): mark for mark in found if (number := mark.name.rpartition("-")[2]).isdecimal()}


def _mark(file: Path) -> None:
    """It also clears the marks of commands that were killed. A folder that we may not write gets none."""
    with suppress(OSError):
        for process_id, mark in _marks(file).items():
            if not is_running(process_id):
                mark.unlink(missing_ok=True)
        _own_mark(file).touch()


def _holders(files: Iterable[Path]) -> set[int]:
    return {process_id for file in files for process_id in _marks(file) if is_running(process_id)}
