"""A connection to a project's warehouse, for commands that run outside dbt."""

import logging
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dbt_provenance.dbt_host.location import Location
from dbt_provenance.errors import MissingExtraError, StoreError, WarehouseBusyError, WarehouseError
from dbt_provenance.settings import Settings
from dbt_provenance.store.snapshot.writer import has_spooled_rows, publish
from dbt_provenance.store.store import FORMAT_VERSION, Store

if TYPE_CHECKING:
    from dbt_provenance.dbt_host.adapter_warehouse import AdapterWarehouse

_LOCK_WAIT_SECONDS = 5.0
_LOCK_POLL_SECONDS = 0.1
_is_lock_conflict = re.compile(r"Could not set lock|being used by another process|already open in").search
_RUN_DBT_FIRST = "Run dbt first (`dbt run`)."


@dataclass
class Session:
    location: Location
    config: Any
    """dbt's RuntimeConfig."""
    settings: Settings
    warehouse: "AdapterWarehouse"
    unchecked_store: Store
    """The store, whether or not it exists."""

    @cached_property
    def store(self) -> Store:
        """The store, which must exist. One in an older format is migrated."""
        found = self.unchecked_store.format_version()
        if found is None and getattr(self.config.credentials, "path", None) == ":memory:":
            raise StoreError(
                "This target's DuckDB is in memory, so its lineage ends with each dbt command. To keep it, "
                "attach a file in the profile, name it in vars.provenance.database, and run dbt."
            )
        if found is None:
            raise StoreError(
                f"There is no lineage in the schema '{self.settings.schema}' yet. {_RUN_DBT_FIRST}"
            )
        return self.unchecked_store if found == FORMAT_VERSION else self.create_store()

    def create_store(self) -> Store:
        """The store, created or migrated if need be."""
        if self.unchecked_store.format_version() != FORMAT_VERSION:
            if not self.warehouse.call_macro("store_is_ready"):
                problem = self.warehouse.macros.state["store_problem"]
                raise StoreError(f"The schema '{self.settings.schema}' cannot be set up: {problem}")
            if self.unchecked_store.format_version() != FORMAT_VERSION:
                raise StoreError(
                    "The project's dbt package `provenance` is older than this dbt-provenance. "
                    "Run `dbt-provenance init` and `dbt deps`."
                )
        return self.unchecked_store


@contextmanager
def open_session(
    location: Location, *, may_create: bool = False, lock_wait: float = _LOCK_WAIT_SECONDS
) -> Iterator[Session]:
    """Connect as dbt would. Only with `may_create` is a DuckDB file that does not exist yet created.

    dbt cannot open a DuckDB file while a session has it, so keep sessions short.
    """
    require_dbt()
    from dbt_provenance.dbt_host.adapter_warehouse import AdapterWarehouse
    from dbt_provenance.dbt_host.bridge import Bridge
    from dbt_provenance.dbt_host.configuration import load_config, settings_of, store_of
    from dbt_provenance.dbt_host.macros import Macros, parse_macros
    from dbt_provenance.dbt_host.secrets import Secrets

    config = load_config(location)
    settings = settings_of(config)
    for problem in settings.problems:
        logging.getLogger("dbt_provenance").warning("Warning: %s", problem)
    secrets = Secrets(config)
    with _adapter_for(config) as adapter, adapter.connection_named("provenance"):
        try:
            with _duckdb_file_found(config, may_create):
                _connect(adapter, lock_wait)
        except WarehouseError as error:
            raise type(error)(secrets.mask(str(error))) from None
        Bridge(adapter, secrets).attach()
        warehouse = AdapterWarehouse(adapter, Macros(adapter, lambda: parse_macros(config)), secrets)
        store = store_of(config, settings, warehouse)
        # Events that the server or `track` has left must be in the command's answer.
        if has_spooled_rows(store):
            _publish(store)
        yield Session(location, config, settings, warehouse, store)
        if warehouse.adapter_type == "duckdb":
            _publish(store)


def require_dbt() -> None:
    if find_spec("dbt") is None or find_spec("dbt.cli") is None:
        raise MissingExtraError("Reaching the warehouse needs dbt and its adapter, so this", "duckdb")


def is_duckdb_file(path: str) -> bool:
    """False for memory, and for a service such as `md:`."""
    return not re.match(r":|\w\w+:", path)


def _publish(store: Store) -> None:
    """What a command has written reaches the server as what a run writes does."""
    with suppress(StoreError, WarehouseError):
        if store.format_version() == FORMAT_VERSION and (warning := publish(store)):
            logging.getLogger("dbt_provenance").warning("Warning: %s", warning)


@contextmanager
def _adapter_for(config: Any) -> Iterator[Any]:
    from dbt.adapters.factory import adapter_management, get_adapter, register_adapter
    from dbt.context.providers import generate_runtime_macro_context
    from dbt.mp_context import get_mp_context

    with adapter_management():
        register_adapter(config, get_mp_context())
        adapter = get_adapter(config)
        adapter.set_macro_context_generator(generate_runtime_macro_context)
        try:
            yield adapter
        finally:
            if adapter.type() == "duckdb":
                # It would keep the file locked until the process ends.
                adapter.connections.close_all_connections()


@contextmanager
def _duckdb_file_found(config: Any, may_create: bool) -> Iterator[None]:
    """dbt takes a relative path from where it is run, and that is nearly always the project's folder."""
    credentials = config.credentials
    path = credentials.path if credentials.type == "duckdb" else None
    if path is None or not is_duckdb_file(path) or Path(path).exists():
        yield
        return
    beside_project = Path(config.project_root, path)
    if not beside_project.exists() and not may_create:
        raise StoreError(f"There is no DuckDB file at {beside_project} yet. {_RUN_DBT_FIRST}")
    credentials.path = str(beside_project)
    try:
        yield
    finally:
        # OpenLineage names datasets by the path as it is written.
        credentials.path = path


def _connect(adapter: Any, lock_wait: float) -> None:
    from dbt_provenance.dbt_host.adapter_warehouse import message_of

    give_up_at = time.monotonic() + lock_wait
    while True:
        try:
            adapter.connections.open(adapter.connections.get_thread_connection())
            return
        except Exception as error:  # Each driver has its own errors, and adapters let some through.
            if not _is_lock_conflict(str(error)):
                raise WarehouseError(f"Could not connect to the warehouse: {message_of(error)}") from error
            if time.monotonic() >= give_up_at:
                raise WarehouseBusyError(
                    f"{adapter.config.credentials.path} is locked by another process, most likely a running "
                    "dbt. DuckDB admits one process at a time: try again when it has finished."
                ) from error
        time.sleep(_LOCK_POLL_SECONDS)
