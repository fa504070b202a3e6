"""A `Warehouse` on a connection of our own."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, NoReturn

from dbt_provenance.errors import WarehouseError
from dbt_provenance.store.warehouse import Warehouse


class DirectWarehouse(Warehouse):
    """A connection without dbt, and so without macros. `explain` words an error of the driver."""

    is_sole_writer = False

    def __init__(self, adapter_type: str, quoting: Mapping[str, bool], explain: Callable[[str], str]) -> None:
        super().__init__(adapter_type, quoting)
        self.handle: Any = None
        """The driver's connection, on which a statement outside a transaction commits."""
        self._explain = explain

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

    def _cancel(self) -> None:
        self.engine.cancel(self.handle)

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
