"""The files of a snapshot. They lie beside the database, since they belong to it and not to one target."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote

from dbt_provenance.files import replace_text
from dbt_provenance.store.warehouse import Row


@dataclass
class TableCopy:
    """A table as Parquet files, each holding the rows from the rowid `start` up to the next file's."""

    parts: list[Row] = field(default_factory=list)
    """Each has a `file`, a `start` and a number of `rows`."""
    last_rowid: int = -1
    last_hash: int | None = None

    @property
    def rows(self) -> int:
        return sum(part["rows"] for part in self.parts)

    @property
    def files(self) -> list[str]:
        return [part["file"] for part in self.parts]


@dataclass
class Contents:
    tables: dict[str, TableCopy]
    views: dict[str, str]
    """Each view's SQL, after those that it reads."""


class SnapshotFolder:
    def __init__(self, database_file: Path, schema: str) -> None:
        database_file = database_file.resolve()
        self.database_file = database_file
        self.path = database_file.with_name(f"{database_file.name}.provenance") / quote(schema, safe="")
        self.spool = self.path / "spool"
        self._index = self.path / "contents.json"

    def create(self) -> None:
        if not self.path.is_dir():
            self.path.mkdir(parents=True, exist_ok=True)
            (self.path.parent / ".gitignore").write_text("*\n", encoding="utf-8")

    def read(self) -> Contents | None:
        """None if there is no snapshot, or if its index is damaged."""
        try:
            index = json.loads(self._index.read_bytes())
            tables = {name: TableCopy(**table) for name, table in index["tables"].items()}
            return Contents(tables, index["views"])
        except (OSError, ValueError, KeyError, TypeError):
            return None

    def write(self, contents: Contents) -> None:
        """Put new contents in force, and remove the files that they no longer name."""
        write_json(self._index, asdict(contents))
        for name in self.files() - {file for table in contents.tables.values() for file in table.files}:
            (self.path / name).unlink(missing_ok=True)

    def note_start(self, event: Row) -> None:
        """A run's first row, for the server to show until the next snapshot. A killed run writes none."""
        if self._index.exists():
            write_json(self.path / f"{event['run_id']}.started", {"run_events": [event]})

    def spooled(self) -> list[Path]:
        """The batches that wait, oldest first."""
        return sorted(self.spool.glob("*.json"))

    def starts(self) -> list[Path]:
        return sorted(self.path.glob("*.started"))

    def files(self) -> set[str]:
        return {file.name for file in self.path.glob("*.parquet")}


def write_json(path: Path, value: Any) -> None:
    replace_text(path, json.dumps(value))
