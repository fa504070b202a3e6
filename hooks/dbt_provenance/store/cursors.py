"""A `Warehouse` on a driver's cursors: those of dbt's adapter, or of a connection of our own."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any, NoReturn

from dbt_provenance.errors import WarehouseError
from dbt_provenance.graph.project import Relation, Schema
from dbt_provenance.store.live_columns import columns_from_catalog
from dbt_provenance.store.warehouse import Row
from dbt_provenance.warehouses import engine_for


class CursorWarehouse(ABC):
    """`quoting` is the project's: whether dbt quotes a `database`, a `schema` and an `identifier`."""

    def __init__(self, adapter_type: str, quoting: Mapping[str, bool]) -> None:
        self.adapter_type = adapter_type
        self.engine = engine_for(adapter_type)
        self._quoting = quoting

    @abstractmethod
    def run(self, sql: str) -> Any: ...

    @abstractmethod
    def fetch_all(self, cursor: Any, sql: str) -> list[tuple[Any, ...]]: ...

    @abstractmethod
    def run_aside(self, sql: str, open_cursor: Callable[[Any], Any]) -> Any | None: ...

    @abstractmethod
    def _refusals(self) -> AbstractContextManager[None]:
        """Turns the driver's errors into WarehouseError."""

    def query(self, sql: str) -> list[Row]:
        with self._refusals():
            cursor = self.run(sql)
            return _named(cursor, self.fetch_all(cursor, sql))

    def describe(self, sql: str) -> list[str]:
        with self._refusals():
            cursor = self.run(sql)
            self.fetch_all(cursor, sql)
            return [column[0] for column in cursor.description]

    def stream(self, sql: str) -> Iterator[tuple[Any, ...]]:
        """Other statements may run while the rows are being read."""
        with self._refusals():
            for _, rows in self.engine.batches(self, sql):
                yield from rows

    def records(self, sql: str) -> Iterator[Row]:
        with self._refusals():
            for cursor, rows in self.engine.batches(self, sql):
                yield from _named(cursor, rows)

    def quote(self, identifier: str) -> str:
        return self.engine.quote(identifier)

    def held_name(self, name: str, part: str) -> str:
        is_folded = self.engine.declared["upper_case_names"] and not self._quoting.get(part)
        return name.upper() if is_folded else name

    def render(self, relation: Relation) -> str:
        parts = zip(("database", "schema", "identifier"), relation, strict=True)
        return ".".join(
            self.quote(name) if self._quoting.get(part) or not name.isidentifier() else name
            for part, name in parts
            if name
        )

    def columns(self, relations: Iterable[Relation]) -> dict[str, Schema]:
        if not (wanted := set(relations)):
            return {}
        if (queries := self.engine.columns_queries(wanted, self.held_name)) is None:
            return self._columns_without_catalog(wanted)
        return columns_from_catalog(lambda query: self.query(self.engine.sql(query)), queries, wanted)

    def _columns_without_catalog(self, relations: set[Relation]) -> dict[str, Schema]:
        return {}


class DirectWarehouse(CursorWarehouse):
    """A connection without dbt, and so without macros. `explain` words an error of the driver."""

    is_sole_writer = False

    def __init__(self, adapter_type: str, quoting: Mapping[str, bool], explain: Callable[[str], str]) -> None:
        super().__init__(adapter_type, quoting)
        self.handle: Any = None
        """The driver's connection, on which a statement outside a transaction commits."""
        self._explain = explain
        self._depth = 0

    def run(self, sql: str) -> Any:
        return self.engine.send(self.handle, sql)

    def fetch_all(self, cursor: Any, sql: str) -> list[tuple[Any, ...]]:
        return list(cursor.fetchall())

    def run_aside(self, sql: str, open_cursor: Callable[[Any], Any]) -> Any | None:
        return None if self._depth else self.engine.send(open_cursor(self.handle), sql)

    def execute(self, sql: str) -> None:
        with self._refusals():
            self.run(sql)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        if not self._depth:
            self.execute("begin")
        self._depth += 1
        try:
            yield
            if self._depth == 1:
                self.execute("commit")
        except BaseException:
            self._roll_back()
            raise
        finally:
            self._depth -= 1

    def call_macro(self, name: str, /, **arguments: Any) -> NoReturn:
        raise WarehouseError(f"The macro {name} cannot run without dbt.")

    def close(self) -> None:
        if self.handle is not None:
            self.handle.close()
            self.handle = None

    def _roll_back(self) -> None:
        # On a lost connection this fails too, and the first error says more.
        with suppress(self.engine.driver_error()):
            self.run("rollback")

    @contextmanager
    def _refusals(self) -> Iterator[None]:
        try:
            yield
        except self.engine.driver_error() as error:
            raise WarehouseError(self._explain(str(error).strip())) from error


def _named(cursor: Any, rows: Iterable[Any]) -> list[Row]:
    names = [column[0].lower() for column in cursor.description]
    return [dict(zip(names, row, strict=True)) for row in rows]
