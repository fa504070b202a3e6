"""Brings the snapshot up to date. Tables only grow, so it copies just the rows that are new."""

import uuid
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from sqlglot import exp

from dbt_provenance.errors import WarehouseError
from dbt_provenance.store.snapshot.folder import Contents, SnapshotFolder, TableCopy
from dbt_provenance.store.snapshot.spool import take_in
from dbt_provenance.store.store import Store
from dbt_provenance.store.warehouse import Row
from dbt_provenance.warehouses import embedded, union_all

_LEFT_OUT = ("access_log", "audit_ledger", "outbox_", "seal_contents")
"""The beginnings of the names of large tables that the server does not read."""
_MOST_ROWS_TO_MERGE = 20_000
"""Small files are merged so that they stay few. This bounds what that can cost any one run."""


def publish(store: Store) -> str | None:
    """Take in the spool and update the snapshot, if one is kept. It returns a warning if that failed."""
    folder = None
    try:
        if (folder := _folder_of(store)) and folder.path.is_dir():
            waiting = folder.spooled()
            take_in(store, waiting)
            _update(store, folder)
            for file in (*waiting, *folder.starts()):
                file.unlink(missing_ok=True)
    except (OSError, WarehouseError) as error:
        if folder and folder.spool.is_dir():
            return f"Could not update the snapshot that `dbt-provenance serve` reads: {error}"
    return None


def keep_snapshot(store: Store) -> None:
    """Have each `publish` from now on write one, if the store is in a database file."""
    if folder := _folder_of(store):
        with suppress(OSError):
            folder.create()


def discard(store: Store) -> None:
    """Have the next `publish` copy everything, since rows were changed in place."""
    if (folder := _folder_of(store)) and folder.read():
        folder.write(_blank(store))


def has_spooled_rows(store: Store) -> bool:
    folder = _folder_of(store)
    return folder is not None and bool(folder.spooled())


def queries(store: Store) -> list[exp.Query]:
    """What finds the store's file, if it may have one."""
    query = store.engine.file_query(store.database) if store.database else None
    return [query] if query else []


def _folder_of(store: Store) -> SnapshotFolder | None:
    found = [row for query in queries(store) for row in store.select(query)]
    file = Path(found[0]["path"]) if found and found[0]["path"] else None
    return SnapshotFolder(file, store.schema) if file and file.is_file() else None


def _update(store: Store, folder: SnapshotFolder) -> None:
    contents = folder.read()
    states = _states(store, contents) if contents and _is_whole(folder, contents) else None
    # A migration adds a row to store_format, and may have changed any table or view.
    if not (contents and states) or _has_changed(contents.tables["store_format"], states["store_format"]):
        contents = _blank(store)
        states = _inspect(store, contents.tables)
    changed = {name: copy for name, copy in contents.tables.items() if _has_changed(copy, states[name])}
    if not changed:
        return
    copying = [_extend(store, folder, name, copy, states[name]) for name, copy in changed.items()]
    hashes = [
        store.query_of(
            "select :name as name, :hashed as last_hash", name=name, hashed=_last_hash(store, name, copy)
        )
        for name, copy in changed.items()
    ]
    for row in store.warehouse.query(";\n".join(map(store.sql, [*copying, union_all(hashes)]))):
        changed[row["name"]].last_hash = row["last_hash"]
    folder.write(contents)


def _is_whole(folder: SnapshotFolder, contents: Contents) -> bool:
    return folder.files() >= {file for copy in contents.tables.values() for file in copy.files}


def _states(store: Store, contents: Contents) -> dict[str, Row] | None:
    """None if the snapshot is of another database, which had other tables."""
    try:
        return _inspect(store, contents.tables)
    except WarehouseError:
        return None


def _blank(store: Store) -> Contents:
    """Only our own tables: the schema may also hold copies of users' rows."""
    tables = store.warehouse.call_macro("table_definitions")
    views = store.warehouse.call_macro("view_definitions")
    return Contents({name: TableCopy() for name in tables if not name.startswith(_LEFT_OUT)}, dict(views))


def _inspect(store: Store, copies: Mapping[str, TableCopy]) -> dict[str, Row]:
    """For each table: its size, what lies after the last row that was copied, and that row's hash."""
    selects = [
        store.query_of(
            "select :name as name, :hashed as last_hash, count(*) as total, "
            "count(*) filter (where rowid > :copied) as fresh, max(rowid) as last_rowid from :entries",
            name=name,
            hashed=_last_hash(store, name, copy),
            copied=copy.last_rowid,
            entries=store.relation(name),
        )
        for name, copy in copies.items()
    ]
    return {row["name"]: row for row in store.select(union_all(selects))}


def _last_hash(store: Store, name: str, copy: TableCopy) -> exp.Expr:
    query = "(select hash(entry) from :entries as entry where rowid = :copied)"
    return (
        store.tree(query, entries=store.relation(name), copied=copy.last_rowid)
        if copy.last_rowid >= 0
        else exp.Null()
    )


def _is_intact(copy: TableCopy, state: Row) -> bool:
    """False after `prune`, or when the warehouse has numbered the rows anew."""
    return bool(state["total"] - state["fresh"] == copy.rows and state["last_hash"] == copy.last_hash)


def _has_changed(copy: TableCopy, state: Row) -> bool:
    return not copy.parts or state["fresh"] > 0 or not _is_intact(copy, state)


def _extend(store: Store, folder: SnapshotFolder, name: str, copy: TableCopy, state: Row) -> exp.Expr:
    """Add a part to the copy, and give the statement that writes its file."""
    start, rows = copy.last_rowid + 1, state["fresh"]
    if not _is_intact(copy, state):
        copy.parts, start, rows = [], 0, state["total"]
    while copy.parts and copy.parts[-1]["rows"] <= min(2 * rows, _MOST_ROWS_TO_MERGE - rows):
        merged = copy.parts.pop()
        start, rows = merged["start"], rows + merged["rows"]
    file = f"{name}-{uuid.uuid4().hex}.parquet"
    copy.parts.append({"file": file, "start": start, "rows": rows})
    copy.last_rowid = state["last_rowid"] if state["total"] else -1
    fresh = store.tree(
        "select * from :entries where rowid >= :lowest", entries=store.relation(name), lowest=start
    )
    return embedded.write_parquet(fresh, str(folder.path / file))
