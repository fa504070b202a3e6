from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from dbt_provenance.warehouses.default import ROWS_A_FETCH, Driver, Engine

if TYPE_CHECKING:
    from sqlglot import exp

_COLUMNS = """
    select database_name, schema_name, table_name, column_name, data_type, column_index as ordinal
    from duckdb_columns() where lower(schema_name) in (:schemas) and lower(table_name) in (:tables)
"""
_PLAIN_KEYS = frozenset({"type", "path", "database", "schema", "threads", "extensions", "settings"})
_SCHEME = "duckdb://"
_MEMORY = ":memory:"
_is_no_file = re.compile(r"$|:|\w\w+:").match
"""Memory, or a service such as `md:`."""


class DuckDB(Engine):
    catalog = _COLUMNS
    row_as_json = "cast(to_json({}) as text)"
    star_excludes = True
    is_remote = False
    usual_schema = "main"
    reads_files_by_name = True
    has_cursors = True

    def admits_one_process(self, credentials: Any) -> bool:
        """A file does, but not a service such as `md:`."""
        return not re.match(r"\w\w+:", credentials.path)

    def batches(self, driver: Driver, sql: str) -> Iterator[tuple[Any, list[tuple[Any, ...]]]]:
        """The adapter has one cursor, and its next statement would cut this result short."""
        if (cursor := driver.run_aside(sql, lambda handle: handle.cursor().cursor())) is None:
            yield from super().batches(driver, sql)
            return
        with closing(cursor):
            while rows := cursor.fetchmany(ROWS_A_FETCH):
                yield cursor, rows

    def attach_read_only(self, file: Path, database: str) -> str:
        return " ".join(["attach", self.literal(str(file)), "as", self.quote(database), "(read_only)"])

    def file_query(self, database: str) -> exp.Query:
        query = "select path from duckdb_databases() where lower(database_name) = :name and type = 'duckdb'"
        return cast("exp.Query", self.tree(query, name=database.lower()))

    def namespace(self, target: Mapping[str, Any]) -> str:
        """A MotherDuck path carries its token after the question mark."""
        return _SCHEME + str(target.get("path") or _MEMORY).partition("?")[0]

    def same_namespace(self, namespace: str, project_dir: Path) -> str | None:
        if not namespace.startswith(_SCHEME):
            return None
        path = namespace.removeprefix(_SCHEME).partition("?")[0]
        return _SCHEME + (
            path if _is_no_file(path) else os.path.realpath(project_dir / Path(path).expanduser())
        )

    def plain_credentials(self, target: Mapping[str, Any]) -> dict[str, Any] | None:
        path, extensions = target.get("path", ""), target.get("extensions") or []
        is_plain = _PLAIN_KEYS.issuperset(target) and all(isinstance(one, str) for one in extensions)
        name = Path(path).stem
        if not is_plain or _is_no_file(path) or "." in name or target.get("database", name) != name:
            return None
        return {
            "schema": "main",
            "settings": None,
            **target,
            "extensions": extensions,
            "database": name,
            "attach": None,
        }

    def connect(self, credentials: Any, files: Mapping[str, Path]) -> Any:
        import duckdb

        handle = duckdb.connect(files[credentials.database], read_only=True)
        with ExitStack() as on_error:
            on_error.callback(handle.close)
            for extension in credentials.extensions:
                handle.load_extension(extension)
            # Under `python -c` it would draw a progress bar in the answer.
            for name, value in {**(credentials.settings or {}), "enable_progress_bar": False}.items():
                handle.execute(" ".join(["set", self.quote(name), "=", self.literal(str(value))]))
            on_error.pop_all()
        return handle

    def driver_error(self) -> type[Exception]:
        import duckdb

        return duckdb.Error

    def send(self, handle: Any, sql: str) -> Any:
        """Each of its cursors would be another connection."""
        return handle.execute(sql)

    def cancel(self, handle: Any) -> None:
        handle.interrupt()

    def files(self, credentials: Any) -> dict[str, str]:
        return {name: path for name, path in _databases(credentials).items() if not _is_no_file(path)}

    def is_in_memory(self, credentials: Any, database: str | None) -> bool:
        return _databases(credentials).get(database or "", credentials.path) in ("", _MEMORY)

    @contextmanager
    def opening_files(self, credentials: Any, files: Mapping[str, Path], read_only: bool) -> Iterator[None]:
        as_written = credentials.path, credentials.attach, credentials.config_options
        if _name_of_main(credentials) in files:
            credentials.path = str(files[_name_of_main(credentials)])
            if read_only:
                credentials.config_options = {
                    **(credentials.config_options or {}),
                    "access_mode": "read_only",
                }
        credentials.attach = [
            replace(one, path=str(file), read_only=read_only or one.read_only)
            if (file := files.get(_name_of(one)))
            else one
            for one in credentials.attach or ()
        ]
        try:
            yield
        finally:
            credentials.path, credentials.attach, credentials.config_options = as_written

    def is_locked(self, error: Exception) -> bool:
        return bool(
            re.search(r"Could not set lock|being used by another process|already open in", str(error))
        )

    def close_files(self, connections: Any) -> None:
        """The adapter would keep them until the process ends, and before 1.12 it only lets go of them."""
        environment = connections._ENV
        connections.close_all_connections()
        if getattr(environment, "handle_count", None) == 0:
            environment.close()


def _databases(credentials: Any) -> dict[str, str]:
    """By name, the paths of the target's own database and of the DuckDB databases that it attaches."""
    attached = (one for one in credentials.attach or () if str(one.type or "duckdb").lower() == "duckdb")
    return {_name_of_main(credentials): credentials.path, **{_name_of(one): one.path for one in attached}}


def _name_of_main(credentials: Any) -> str:
    """The profile's `database` may name an attached one."""
    attached = map(_name_of, credentials.attach or ())
    return Path(credentials.path).stem if credentials.database in attached else str(credentials.database)


def _name_of(attachment: Any) -> str:
    return str(attachment.alias or Path(attachment.path).stem)


ENGINE = DuckDB
