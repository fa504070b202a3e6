"""The store for a question that only reads and calls no macro. Where it can, it does not start dbt."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from dbt_provenance.dbt_host.configuration import run_in_target, settings_of, store_of
from dbt_provenance.dbt_host.connection import Connection, files_of
from dbt_provenance.dbt_host.location import Location
from dbt_provenance.dbt_host.plain_config import PlainConfig, plain_config
from dbt_provenance.dbt_host.secrets import Secrets
from dbt_provenance.dbt_host.session import LOCK_WAIT_SECONDS, open_session, warn
from dbt_provenance.errors import ProjectError, WarehouseBusyError, WarehouseError
from dbt_provenance.settings import Settings
from dbt_provenance.store.direct import DirectWarehouse
from dbt_provenance.store.snapshot.folder import SnapshotFolder
from dbt_provenance.store.store import FORMAT_VERSION, Store
from dbt_provenance.store.unrecorded import outdated_lineage
from dbt_provenance.store.warehouse import Warehouse


class Question(NamedTuple):
    store: Store
    settings: Settings
    connection: Connection

    @property
    def warehouse(self) -> Warehouse:
        return self.store.warehouse


@contextmanager
def open_question(location: Location) -> Iterator[Question]:
    """Print the answer only once this has ended: then we know that dbt did not change what was read."""
    with open_directly(location, LOCK_WAIT_SECONDS) as question:
        if question:
            yield question
            return
    with open_session(location, read_only=True) as session:
        yield Question(session.store, session.settings, session.connection)


@contextmanager
def open_warehouse(location: Location) -> Iterator[Question]:
    """As `open_question`, for users' own tables: the store need not exist, and is not migrated."""
    with open_directly(location, LOCK_WAIT_SECONDS, needs_store=False) as question:
        if question:
            yield question
            return
    with open_session(location, read_only=True) as session:
        yield Question(session.unchecked_store, session.settings, session.connection)


@contextmanager
def open_directly(
    location: Location, lock_wait: float, needs_store: bool = True
) -> Iterator[Question | None]:
    """None if it takes dbt: to read the profile, to migrate the store, or to take in spooled rows."""
    config = plain_config(location)
    settings = config and _settings_of(config)
    if not (config and settings):
        yield None
        return
    mask = Secrets(config).mask
    warehouse = DirectWarehouse(config.credentials.type, config.quoting, mask)
    connection = Connection(
        _Opener(warehouse, config), config, lock_wait, lambda error: mask(str(error).strip())
    )
    store = store_of(config, settings, warehouse)
    with closing(warehouse), closing(connection), connection.reading():
        if not (_has_opened(connection) and (not needs_store or store.format_version() == FORMAT_VERSION)):
            yield None
            return
        for problem in settings.problems:
            warn(problem)
        if needs_store:
            warn(outdated_lineage(store, run_in_target(location, config, settings)))
        yield Question(store, settings, connection)


class _Opener:
    def __init__(self, warehouse: DirectWarehouse, config: PlainConfig) -> None:
        self._warehouse = warehouse
        self._credentials = config.credentials
        self.close = warehouse.close

    def open(self, files: dict[str, Path], read_only: bool) -> Exception | None:
        try:
            self._warehouse.handle = self._warehouse.engine.connect(self._credentials, files)
        except self._warehouse.engine.driver_error() as error:
            return error
        return None


def _settings_of(config: PlainConfig) -> Settings | None:
    try:
        settings = settings_of(config)
    except ProjectError:
        return None
    is_elsewhere = settings.database not in (None, config.credentials.database)
    folders = (SnapshotFolder(file, settings.schema) for file in files_of(config).values())
    return None if is_elsewhere or any(folder.spooled() for folder in folders) else settings


def _has_opened(connection: Connection) -> bool:
    """dbt tells best of a missing file or driver. A server that refuses is not tried twice."""
    try:
        connection.open(read_only=True)
    except ImportError:
        return False
    except WarehouseError as error:
        if isinstance(error, WarehouseBusyError) or not connection.files:
            raise
        return False
    return True
