"""A lasting link to a project's store, for the server. It holds no lock and no transaction between calls."""

from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Protocol

from dbt_provenance.dbt_host.location import Location
from dbt_provenance.dbt_host.session import Session, is_duckdb_file, open_session, require_dbt
from dbt_provenance.errors import ProjectError, StoreError, WarehouseError
from dbt_provenance.store.snapshot.folder import SnapshotFolder
from dbt_provenance.store.snapshot.spool import Batch
from dbt_provenance.store.store import Store


class StoreLink(Protocol):
    """For one thread only."""

    environment: str

    def store(self) -> Store:
        """The store, for reading. It raises `StoreError` until a run has been recorded."""

    def append(self, batch: Batch) -> None:
        """Write rows, which the next `store()` includes. For a DuckDB file they go to the spool."""

    def close(self) -> None: ...


def open_link(location: Location) -> StoreLink:
    require_dbt()
    from dbt_provenance.dbt_host.configuration import environment_of, load_config, settings_of

    config = load_config(location)
    settings, environment = settings_of(config), environment_of(config)
    if config.credentials.type != "duckdb":
        return SessionLink(location, environment)
    database = settings.database or config.credentials.database
    path = _path_of(config.credentials, database)
    if path in ("", ":memory:"):
        raise ProjectError("The target is a DuckDB in memory, so its lineage is gone when each run ends.")
    if not is_duckdb_file(path):
        return SessionLink(location, environment)

    from dbt_provenance.store.snapshot.replica import Replica

    file = Path(path) if Path(path).exists() else Path(config.project_root, path)
    return Replica(SnapshotFolder(file, settings.schema), environment, database, settings.schema)


class SessionLink:
    """A warehouse that admits many connections. One that is lost is made again."""

    def __init__(self, location: Location, environment: str) -> None:
        self.environment = environment
        self._location = location
        self._resources = ExitStack()
        self._session: Session | None = None

    def store(self) -> Store:
        return self._connected().store

    def append(self, batch: Batch) -> None:
        """Events may arrive before dbt has run, and then the store is created for them."""
        session = self._connected()
        try:
            store = session.store
        except StoreError:
            store = session.create_store()
        store.append_together(batch)

    def _connected(self) -> Session:
        if self._session:
            try:
                self._session.warehouse.query("select 1 as one")
            except Exception:  # Each driver has its own errors for a lost connection.
                self.close()
        self._session = self._session or self._resources.enter_context(open_session(self._location))
        return self._session

    def close(self) -> None:
        self._session = None
        with suppress(WarehouseError):
            self._resources.close()


def _path_of(credentials: Any, database: str) -> str:
    """The store may be in an attached database."""
    for attached in credentials.attach or ():
        if (attached.alias or Path(attached.path).stem) == database:
            return str(attached.path)
    return str(credentials.path)
