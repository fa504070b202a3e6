"""A folder of Parquet files, one for each table. It gets its name only once every file is safely on disk."""

import os
import shutil
from collections.abc import Iterable, Mapping
from datetime import datetime, timezone
from itertools import islice
from pathlib import Path

from dbt_provenance.errors import MissingExtraError, ProvenanceError
from dbt_provenance.store.warehouse import Row

_ROWS_A_GROUP = 20_000


class Archive:
    def __init__(self, parent: Path) -> None:
        self.folder = parent / f"pruned-{datetime.now(timezone.utc):%Y%m%dT%H%M%S.%fZ}"
        self._unfinished = parent / f".{self.folder.name}.unfinished"

    def __enter__(self) -> "Archive":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error is None:
            self._unfinished.rename(self.folder)
            return
        shutil.rmtree(self._unfinished, ignore_errors=True)
        if isinstance(error, OSError):
            cause = error.strerror or error
            raise ProvenanceError(f"{self.folder.parent} cannot be written ({cause}), so nothing was pruned.")

    def add(self, table: str, columns: Mapping[str, str], rows: Iterable[Row]) -> None:
        """`columns` gives each column's type as the macros name it."""
        try:
            import pyarrow
            from pyarrow import parquet
        except ImportError as error:
            raise MissingExtraError("An archive", "export") from error
        types = {
            "text": pyarrow.string(),
            "integer": pyarrow.int64(),
            "number": pyarrow.float64(),
            "boolean": pyarrow.bool_(),
            "timestamp": pyarrow.timestamp("us", "UTC"),
        }
        schema = pyarrow.schema([(name, types[kind]) for name, kind in columns.items()])
        self._unfinished.mkdir(parents=True, exist_ok=True)
        remaining = iter(rows)
        with (self._unfinished / f"{table}.parquet").open("wb") as file:
            with parquet.ParquetWriter(file, schema) as writer:
                while group := list(islice(remaining, _ROWS_A_GROUP)):
                    writer.write_table(pyarrow.Table.from_pylist(group, schema))
            file.flush()
            os.fsync(file.fileno())
