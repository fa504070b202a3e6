"""A folder of Parquet files, one for each table. It gets its name only once every file is safely on disk."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime, timezone
from pathlib import Path

from dbt_provenance.errors import MissingExtraError, ProvenanceError
from dbt_provenance.iterables import batched
from dbt_provenance.store.warehouse import Row

_ROWS_A_GROUP = 20_000


class Archive:
    def __init__(self, parent: Path) -> None:
        self.folder = parent / f"pruned-{datetime.now(timezone.utc):%Y%m%dT%H%M%S.%fZ}"
        self._unfinished = parent / f".{self.folder.name}.unfinished"

    @contextmanager
    def writing(self) -> Iterator[None]:
        """If anything inside fails, no folder is left."""
        try:
            yield
            self._unfinished.rename(self.folder)
        except OSError as error:
            raise ProvenanceError(
                f"{self.folder.parent} cannot be written ({error.strerror or error}), so nothing was pruned."
            ) from error
        finally:
            shutil.rmtree(self._unfinished, ignore_errors=True)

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
        with (self._unfinished / f"{table}.parquet").open("wb") as file:
            with parquet.ParquetWriter(file, schema) as writer:
                for group in batched(rows, _ROWS_A_GROUP):
                    writer.write_table(pyarrow.Table.from_pylist(group, schema))
            file.flush()
            os.fsync(file.fileno())
