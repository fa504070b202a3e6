"""A connection to a warehouse, on a driver's cursors: those of dbt's adapter, or our own."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from threading import Timer
from typing import Any

from dbt_provenance.errors import WarehouseError
from dbt_provenance.graph.project import Relation, Schema
from dbt_provenance.store.live_columns import columns_from_catalog
from dbt_provenance.warehouses import engine_for

Row = dict[str, Any]


class Warehouse(ABC):
    """One connection, for the thread that opened it. A refused statement raises `WarehouseError`."""

    def __init__(self, adapter_type: str, quoting: Mapping[str, bool]) -> None:
        """`quoting` is the project's: whether dbt quotes a `database`, a `schema` and an `identifier`."""
        self.adapter_type = adapter_type
        self.engine = engine_for(adapter_type)
        self._quoting = quoting
        self._depth = 0
        self._timed_out: WarehouseError | None = None

    @property
    @abstractmethod
    def is_sole_writer(self) -> bool:
        """Whether no other process can write while this connection is open."""

    @abstractmethod
    def execute(self, sql: str) -> None:
        """Run a statement, and commit it unless `transaction` is open."""

    @abstractmethod
    def call_macro(self, name: str, /, **arguments: Any) -> Any:
        """Call one of this package's macros."""

    @abstractmethod
    def run(self, sql: str) -> Any: ...

    @abstractmethod
    def fetch_all(self, cursor: Any, sql: str) -> list[tuple[Any, ...]]: ...

    @abstractmethod
    def run_aside(self, sql: str, open_cursor: Callable[[Any], Any]) -> Any | None: ...

    @abstractmethod
    def _refusals(self) -> AbstractContextManager[None]:
        """Turns the driver's errors into WarehouseError."""

    @abstractmethod
    def transaction(self) -> AbstractContextManager[None]:
        """Commit all the statements inside, or none. It may be nested."""

    @abstractmethod
    def _cancel(self) -> None:
        """From another thread, stop the statement that is running. That may end the connection."""

    @contextmanager
    def time_limit(self, seconds: int) -> Iterator[None]:
        """Past it, the running query is cancelled and every later one refused."""

        def stop() -> None:
            self._timed_out = WarehouseError(f"the time limit of {seconds} s was reached")
            # Then the query runs on, and is the last.
            with suppress(Exception):
                self._cancel()

        timer = Timer(seconds, stop)
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()

    def query(self, sql: str) -> list[Row]:
        """The rows of a query, by lower-case column name."""
        if self._timed_out:
            raise self._timed_out
        try:
            with self._refusals():
                cursor = self.run(sql)
                return _named(cursor, self.fetch_all(cursor, sql))
        except WarehouseError as error:
            if self._timed_out:
                raise self._timed_out from error
            raise

    def describe(self, sql: str) -> list[str]:
        """The names of a query's columns, in their own case."""
        with self._refusals():
            cursor = self.run(sql)
            self.fetch_all(cursor, sql)
            return [column[0] for column in cursor.description]

    def stream(self, sql: str) -> Iterator[tuple[Any, ...]]:
        """The rows of a query that may be large, in bounded memory. Other statements may run meanwhile."""
        with self._refusals():
            for _, rows in self.engine.batches(self, sql):
                yield from rows

    def records(self, sql: str) -> Iterator[Row]:
        """As `stream`, by column name."""
        with self._refusals():
            for cursor, rows in self.engine.batches(self, sql):
                yield from _named(cursor, rows)

    def quote(self, identifier: str) -> str:
        return self.engine.quote(identifier)

    def held_name(self, name: str, part: str) -> str:
        """A `database`, `schema` or `identifier` in the case that it has when dbt writes it."""
        is_folded = self.engine.declared["upper_case_names"] and not self._quoting.get(part)
        return name.upper() if is_folded else name

    def render(self, relation: Relation) -> str:
        """A relation's name as SQL."""
        parts = zip(("database", "schema", "identifier"), relation, strict=True)
        return ".".join(
            self.quote(name) if self._quoting.get(part) or not name.isidentifier() else name
            for part, name in parts
            if name
        )

    def columns(self, relations: Iterable[Relation]) -> dict[str, Schema]:
        """The real columns of those of the relations that exist, by fqn."""
        if not (wanted := set(relations)):
            return {}
        if (queries := self.engine.columns_queries(wanted, self.held_name)) is None:
            return self._columns_without_catalog(wanted)
        return columns_from_catalog(lambda query: self.query(self.engine.sql(query)), queries, wanted)

    def _columns_without_catalog(self, relations: set[Relation]) -> dict[str, Schema]:
        return {}


def _named(cursor: Any, rows: Iterable[Any]) -> list[Row]:
    names = [column[0].lower() for column in cursor.description]
    return [dict(zip(names, row, strict=True)) for row in rows]
