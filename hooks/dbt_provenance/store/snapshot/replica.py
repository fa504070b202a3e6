"""A store in memory, loaded from the snapshot, which also holds what still waits in the spool."""

import json
import tempfile
from contextlib import suppress
from pathlib import Path

from sqlglot import exp

from dbt_provenance.errors import StoreError, WarehouseError
from dbt_provenance.files import writing
from dbt_provenance.store.direct import DirectWarehouse
from dbt_provenance.store.snapshot.folder import Contents, SnapshotFolder
from dbt_provenance.store.snapshot.spool import Batch, arrived, put
from dbt_provenance.store.store import Store
from dbt_provenance.warehouses import embedded, verbatim


class Replica:
    """A `StoreLink` to a database file that is never opened."""

    def __init__(self, folder: SnapshotFolder, environment: str, database: str, schema: str) -> None:
        self.environment = environment
        self._folder = folder
        self._overflow = tempfile.TemporaryDirectory(prefix="dbt-provenance-")
        self._warehouse = MemoryWarehouse(self._overflow.name)
        self._store = Store(self._warehouse, environment, database, schema)
        self._loaded = Contents({}, {})
        self._overlaid: dict[str, list[str]] = {}
        """The spooled batches that were appended here, each with its tables."""
        self._store.execute(embedded.attach_memory(database))
        place = exp.Table(
            db=exp.to_identifier(schema, quoted=True), catalog=exp.to_identifier(database, quoted=True)
        )
        self._store.execute(exp.Create(kind="SCHEMA", this=place, exists=True))

    def store(self) -> Store:
        """The store as the last run left it."""
        try:
            self._catch_up()
        except WarehouseError:
            # A run may have replaced a file between our reading the index and our reading the file.
            self._catch_up()
        return self._store

    def append(self, batch: Batch) -> None:
        with writing(self._folder.spool, WarehouseError):
            put(self._folder, batch)

    def close(self) -> None:
        self._warehouse.close()
        self._overflow.cleanup()

    def _catch_up(self) -> None:
        # A batch leaves the spool only once the snapshot has it, so in this order none is missed.
        waiting = [*self._folder.spooled(), *self._folder.starts()]
        contents = self._folder.read()
        if contents is None:
            # That is how a run knows to write one.
            with suppress(OSError):
                self._folder.create()
        if contents is None or not self._folder.database_file.exists():
            raise StoreError(
                f"There is no snapshot of {self._folder.database_file.name} yet. Run dbt first (`dbt run`) "
                "or let it end. If dbt runs without the Python package, run `dbt-provenance record`."
            )
        if contents != self._loaded:
            self._load(contents)
        self._overlay([file for file in waiting if file.stem not in self._overlaid])

    def _load(self, contents: Contents) -> None:
        store, warehouse = self._store, self._warehouse
        tainted = {table for tables in self._overlaid.values() for table in tables}
        with warehouse.transaction():
            for name, copy in contents.tables.items():
                if name in tainted or copy != self._loaded.tables.get(name):
                    rows = embedded.read_parquet([str(self._folder.path / one) for one in copy.files])
                    store.execute(
                        exp.Create(kind="TABLE", this=store.relation(name), expression=rows, replace=True)
                    )
        for name, sql in contents.views.items() if contents.views != self._loaded.views else ():
            # Some views read tables that the snapshot leaves out.
            with suppress(WarehouseError):
                store.execute(
                    exp.Create(kind="VIEW", this=store.relation(name), expression=verbatim(sql), replace=True)
                )
        store.format_version()  # It refuses the store of a newer release.
        self._loaded, self._overlaid = contents, {}

    def _overlay(self, files: list[Path]) -> None:
        if not files:
            return
        store = self._store
        self._overlaid.update({batch_id: [] for batch_id in arrived(store, files)})
        for file in (one for one in files if one.stem not in self._overlaid):
            self._overlaid[file.stem] = []
            # It may have been taken in meanwhile, or be one that will be refused.
            with suppress(OSError, ValueError, WarehouseError), self._warehouse.transaction():
                for table, rows in json.loads(file.read_bytes()).items():
                    if table in self._loaded.tables:
                        self._overlaid[file.stem].append(table)
                        store.append(table, rows)


class MemoryWarehouse(DirectWarehouse):
    """The `Warehouse` behind a replica. It has none of the user's tables."""

    is_sole_writer = True

    def __init__(self, overflow_folder: str) -> None:
        quoting = {"database": True, "schema": True, "identifier": True}
        super().__init__(embedded.ADAPTER, quoting, "The snapshot cannot be read: {}".format)
        self.handle = embedded.connect_to_memory(overflow_folder)
