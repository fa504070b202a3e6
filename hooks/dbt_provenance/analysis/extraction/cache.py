"""Traced statements and rendered Jinja in one SQLite file. If damaged it is rebuilt, if unusable skipped."""

import sqlite3
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import TypeVar

from dbt_provenance.analysis.extraction.codec import DAMAGE, decode, decode_rendering, encode_rendering
from dbt_provenance.graph.lineage import Lineage
from dbt_provenance.tracing import TRACER_VERSION
from dbt_provenance.tracing.project.jinja.rendered import Rendered
from dbt_provenance.version import __version__

FILE_NAME = "lineage_cache.sqlite"
ENTRIES_PER_NODE = 16
"""Enough for both runs of an incremental model, and its hooks, on a few branches."""
_WAIT_SECONDS = 2

_CREATE = """
    pragma synchronous = off;
    create table if not exists traced (key text primary key, node_id text, lineage blob);
    create index if not exists traced_by_node on traced (node_id);
"""
_EVICT = f"""
    delete from traced where rowid in
    (select rowid from traced where node_id = ? order by rowid desc limit -1 offset {ENTRIES_PER_NODE})
"""

T = TypeVar("T")


class Cache:
    def __init__(self, folder: Path) -> None:
        self._path = folder / FILE_NAME
        self._version = f"{__version__} {TRACER_VERSION} {_parser_release()} "
        self._connection: sqlite3.Connection | None = None
        self._attempts_left = 2
        self._unwritten: list[tuple[str, str, bytes]] = []

    def get(self, key: str) -> Lineage | None:
        return self._get(key, decode)

    def rendering(self, key: str) -> Rendered | None:
        return self._get(key, decode_rendering)

    def put(self, key: str, node_id: str, encoded: bytes) -> None:
        """All entries are written on closing."""
        self._unwritten.append((self._version + key, node_id, encoded))

    def put_rendering(self, key: str, node_id: str, rendered: Rendered) -> None:
        """It is counted apart from the node's statements, and so evicts none."""
        self.put(key, f"{node_id} rendered", encode_rendering(rendered))

    def close(self) -> None:
        rows, self._unwritten = self._unwritten, []
        with self._tolerating_faults():
            if rows and (connection := self._open()):
                with connection:
                    connection.executemany("insert or replace into traced values (?, ?, ?)", rows)
                    connection.executemany(_EVICT, {(node_id,) for _, node_id, _ in rows})
        self._disconnect()

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _get(self, key: str, decoder: Callable[[bytes], T]) -> T | None:
        with self._tolerating_faults():
            if connection := self._open():
                query = "select lineage from traced where key = ?"
                for (encoded,) in connection.execute(query, [self._version + key]).fetchall():
                    with suppress(*DAMAGE):
                        return decoder(encoded)
        return None

    def _open(self) -> sqlite3.Connection | None:
        if self._connection is None and self._attempts_left:
            self._attempts_left -= 1
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._connection = sqlite3.connect(self._path, timeout=_WAIT_SECONDS)
            self._connection.executescript(_CREATE)
        return self._connection

    @contextmanager
    def _tolerating_faults(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            self._disconnect()
            # A file that is only locked by another run is sound, and is left alone.
            if isinstance(error, sqlite3.Error) and "locked" not in str(error):
                with suppress(OSError):
                    self._path.unlink()


def _parser_release() -> int:
    """A run that traces nothing is spared importing sqlglot, or `importlib.metadata`, which is slow too."""
    spec = find_spec("sqlglot")
    assert spec and spec.origin
    return zlib.crc32(Path(spec.origin).with_name("_version.py").read_bytes())
