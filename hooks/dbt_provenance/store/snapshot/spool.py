"""Rows that wait in files until someone who has the database file open appends them."""

import json
import time
import uuid
from collections.abc import Mapping, Sequence
from datetime import datetime, timezone
from pathlib import Path

from dbt_provenance.errors import WarehouseError
from dbt_provenance.store.snapshot.folder import SnapshotFolder, write_json
from dbt_provenance.store.store import Store
from dbt_provenance.store.warehouse import Row
from dbt_provenance.warehouses.literals import utc_text

Batch = Mapping[str, Sequence[Row]]
"""Rows by table. They arrive together or not at all."""


def put(folder: SnapshotFolder, batch: Batch) -> None:
    folder.create()
    folder.spool.mkdir(exist_ok=True)
    plain = {table: [_plain(row) for row in rows] for table, rows in batch.items()}
    write_json(folder.spool / f"{time.time_ns()}-{uuid.uuid4().hex}.json", plain)


def arrived(store: Store, files: Sequence[Path]) -> set[str]:
    """The ids of those of the batches that the store has taken in. A batch's id is its file's stem."""
    ids = [file.stem for file in files]
    rows = store.select_among("select batch_id from spool_batches where batch_id in (:keys)", ids)
    return {row["batch_id"] for row in rows}


def take_in(store: Store, files: Sequence[Path]) -> None:
    """Append each batch that has not arrived yet. If some are unusable, they are renamed `.refused`."""
    if not files:
        return
    known = arrived(store, files)
    fresh = [file for file in files if file.stem not in known]
    try:
        _append(store, fresh)
    except (WarehouseError, ValueError):
        # A store that takes no row at all is at fault itself, and then the files must stay.
        store.execute("delete from spool_batches where 1 = 0")
        for file in fresh:
            try:
                _append(store, [file])
            except (WarehouseError, ValueError):
                file.replace(file.with_suffix(".refused"))


def _append(store: Store, files: Sequence[Path]) -> None:
    """An idle server leaves many small batches, so rows of one shape share their statements."""
    shapes: dict[tuple[str, ...], list[Row]] = {}
    for file in files:
        receipt = {"batch_id": file.stem, "environment": store.environment}
        receipts = [{**receipt, "arrived_at": datetime.now(timezone.utc)}]
        for table, rows in {**json.loads(file.read_bytes()), "spool_batches": receipts}.items():
            for row in rows:
                shapes.setdefault((table, *row), []).append(row)
    with store.warehouse.transaction():
        for (table, *columns), rows in shapes.items():
            if not all(name.isidentifier() for name in (table, *columns)):
                raise ValueError(f"{table} is not one of our tables")
            store.append(table, rows)


def _plain(row: Row) -> Row:
    return {name: utc_text(value) if isinstance(value, datetime) else value for name, value in row.items()}
