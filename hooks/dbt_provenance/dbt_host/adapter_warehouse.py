"""The `Warehouse` that dbt's own adapter provides, so that every profile that dbt can use works for us."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from decimal import Decimal
from typing import Any

from dbt_common.exceptions import DbtBaseException, DbtRuntimeError

from dbt_provenance.dbt_host.live_columns import CATALOG_ADAPTERS, columns_from_adapter, columns_from_catalog
from dbt_provenance.dbt_host.macros import Macros
from dbt_provenance.dbt_host.secrets import Secrets
from dbt_provenance.errors import WarehouseError
from dbt_provenance.graph.project import Relation, Schema
from dbt_provenance.store.literals import literal_writer
from dbt_provenance.store.warehouse import Row

_ROWS_A_FETCH = 20_000
_cursor_numbers = itertools.count()


class AdapterWarehouse:
    """It uses the connection that the calling thread has acquired from the adapter."""

    def __init__(self, adapter: Any, macros: Macros, secrets: Secrets) -> None:
        self.adapter = adapter
        self.macros = macros
        self.adapter_type: str = adapter.type()
        self.literal: Callable[[object], str] = literal_writer(self.adapter_type)
        self.secrets = secrets
        self._depth = 0
        self._autocommits = False

    @classmethod
    def of_running_dbt(cls, adapter: Any, secrets: Secrets) -> "AdapterWarehouse":
        return cls(adapter, Macros(adapter, adapter.get_macro_resolver), secrets)

    def query(self, sql: str) -> list[Row]:
        with self._refusals():
            cursor = self._run(sql)
            return _named(cursor, self._fetch_all(cursor, sql))

    def stream(self, sql: str) -> Iterator[tuple[Any, ...]]:
        """Other statements may run while the rows are being read."""
        with self._refusals():
            for _, rows in self._batches(sql):
                yield from rows

    def records(self, sql: str) -> Iterator[Row]:
        with self._refusals():
            for cursor, rows in self._batches(sql):
                yield from _named(cursor, rows)

    def execute(self, sql: str) -> None:
        with self._refusals():
            self._run(sql)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self._depth += 1
        try:
            yield
            if self._depth == 1 and self._connection.transaction_open:
                with self._refusals():
                    self._end_by_hand("commit")
                    self.adapter.connections.commit()
        except BaseException:
            self._roll_back()
            raise
        finally:
            self._depth -= 1

    def call_macro(self, name: str, /, **arguments: Any) -> Any:
        with self._refusals():
            self._prepare()
            return self.macros.call(name, **arguments)

    def quote(self, identifier: str) -> str:
        mark = self.adapter.quote("x")[-1]
        return str(self.adapter.quote(identifier.replace(mark, mark * 2)))

    def render(self, relation: Relation) -> str:
        quoting = self.adapter.config.quoting
        parts = zip(("database", "schema", "identifier"), relation, strict=True)
        return ".".join(
            self.quote(name) if quoting.get(part) or not name.isidentifier() else name
            for part, name in parts
            if name
        )

    def columns(self, relations: Iterable[Relation]) -> dict[str, Schema]:
        if not (wanted := set(relations)):
            return {}
        if self.adapter_type in CATALOG_ADAPTERS:
            return columns_from_catalog(self, wanted)
        self.macros.load()
        with self._refusals():
            return columns_from_adapter(self.adapter, wanted)

    @property
    def _connection(self) -> Any:
        return self.adapter.connections.get_thread_connection()

    def _run(self, sql: str) -> Any:
        self._prepare()
        if not hasattr(self.adapter.connections, "add_query"):
            return _Answer(self.adapter.execute(sql, fetch=True)[1])
        return self.adapter.connections.add_query(sql, auto_begin=False, abridge_sql_log=True)[1]

    def _fetch_all(self, cursor: Any, sql: str) -> Any:
        """Spark runs a query only now, and may fail."""
        with self.adapter.connections.exception_handler(sql):
            return cursor.fetchall()

    def _prepare(self) -> None:
        """Begin a transaction with its first statement, so that one with nothing to write costs nothing."""
        if self._connection.transaction_open:
            return
        if self._depth:
            self.adapter.connections.begin()
            if self.adapter_type == "postgres":
                # dbt-postgres leaves that to psycopg2, which begins only a connection's first transaction.
                self._run("begin")
        elif not self._autocommits:
            # psycopg2 opens a transaction that dbt does not know of, until dbt has committed once.
            self.adapter.connections.clear_transaction()
            self._autocommits = True

    def _batches(self, sql: str) -> Iterator[tuple[Any, list[Any]]]:
        """Each batch of rows, with the cursor that describes them."""
        if self.adapter_type == "postgres":
            # psycopg2 would hold the whole result in memory.
            name = f"provenance_{next(_cursor_numbers)}"
            fetch = f"fetch {_ROWS_A_FETCH} from {name}"
            cursor = self._run(f"declare {name} no scroll cursor with hold for {sql}\n; {fetch}")
            while len(rows := cursor.fetchall()) == _ROWS_A_FETCH:
                yield cursor, rows
                cursor = self._run(fetch)
            self._run(f"close {name}")
            yield cursor, rows
        elif self.adapter_type == "duckdb" and not self._connection.transaction_open:
            # The adapter has one cursor, and its next statement would cut this result short.
            with closing(self._connection.handle.cursor().cursor()) as cursor:
                with self.adapter.connections.exception_handler(sql):
                    cursor.execute(sql)
                while rows := cursor.fetchmany(_ROWS_A_FETCH):
                    yield cursor, rows
        else:
            cursor = self._run(sql)
            yield cursor, [tuple(row) for row in self._fetch_all(cursor, sql)]

    def _roll_back(self) -> None:
        self._autocommits = False
        # On a lost connection this fails too, and the first error says more.
        with suppress(Exception):
            self._end_by_hand("rollback")
            self.adapter.connections.rollback_if_open()

    def _end_by_hand(self, ending: str) -> None:
        """Under a Postgres profile's `autocommit`, dbt may not end the transaction that we began."""
        if self.adapter_type == "postgres" and getattr(self._connection.credentials, "autocommit", False):
            self.adapter.connections.add_query(ending, auto_begin=False)

    @contextmanager
    def _refusals(self) -> Iterator[None]:
        try:
            yield
        except DbtBaseException as error:
            self._roll_back()
            raise WarehouseError(self.secrets.mask(message_of(error))) from error


class _Answer:
    """An agate table as a cursor, for an adapter such as BigQuery's that hands out none."""

    def __init__(self, table: Any) -> None:
        self.description = [(name,) for name in table.column_names]
        self._rows = table.rows

    def fetchall(self) -> list[tuple[Any, ...]]:
        # agate turns a float into a Decimal.
        return [tuple(float(one) if isinstance(one, Decimal) else one for one in row) for row in self._rows]


def _named(cursor: Any, rows: Iterable[Any]) -> list[Row]:
    names = [column[0].lower() for column in cursor.description]
    return [dict(zip(names, row, strict=True)) for row in rows]


def message_of(error: BaseException) -> str:
    """An error's own words, without the heading and the stack of macros that dbt puts around them."""
    if isinstance(error, DbtRuntimeError):
        # dbt-spark wraps dbt's errors in one more, and Java's come with their stack.
        if isinstance(inner := error.__context__, DbtRuntimeError) and error.msg == str(inner):
            return message_of(inner)
        return str(error.msg).partition("\n\tat ")[0].strip()
    return str(error) if isinstance(error, DbtBaseException) else f"{type(error).__name__}: {error}"
