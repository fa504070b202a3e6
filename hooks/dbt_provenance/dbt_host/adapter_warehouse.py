"""The `Warehouse` that dbt's own adapter provides, so that every profile that dbt can use works for us."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from decimal import Decimal
from typing import Any

from dbt.adapters.exceptions import ApproximateMatchError
from dbt_common.exceptions import DbtBaseException, DbtRuntimeError

from dbt_provenance.dbt_host.macros import Macros
from dbt_provenance.dbt_host.secrets import Secrets
from dbt_provenance.errors import WarehouseError
from dbt_provenance.graph.project import Relation, Schema
from dbt_provenance.store.warehouse import Warehouse


class AdapterWarehouse(Warehouse):
    """It uses the connection that the calling thread has acquired from the adapter."""

    def __init__(self, adapter: Any, macros: Macros, secrets: Secrets) -> None:
        super().__init__(adapter.type(), adapter.config.quoting)
        self.adapter = adapter
        self.macros = macros
        self.secrets = secrets

    @classmethod
    def of_running_dbt(cls, adapter: Any, secrets: Secrets) -> "AdapterWarehouse":
        return cls(adapter, Macros(adapter, adapter.get_macro_resolver), secrets)

    @property
    def is_sole_writer(self) -> bool:
        return self.engine.admits_one_process(self._connection.credentials)

    def execute(self, sql: str) -> None:
        with nullcontext() if self._autocommits else self.transaction(), self._refusals():
            self.run(sql, fetch=False)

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
            self._begin()
            return self.macros.call(name, **arguments)

    def quote(self, identifier: str) -> str:
        if self.engine.is_known:
            return self.engine.quote(identifier)
        opening, closing = self.adapter.quote("x").split("x")
        return str(opening + identifier.replace(closing, closing * 2) + closing)

    def _columns_without_catalog(self, relations: set[Relation]) -> dict[str, Schema]:
        self.macros.load()
        with self._refusals():
            found = {relation.fqn: self._columns_from_adapter(relation) for relation in relations}
        return {fqn: schema for fqn, schema in found.items() if schema}

    def _columns_from_adapter(self, relation: Relation) -> Schema:
        """What any adapter can do, at a query for each relation."""
        try:
            existing = self.adapter.get_relation(*relation)
        except ApproximateMatchError as error:
            existing = error.relation
        columns = self.adapter.get_columns_in_relation(existing) if existing else ()
        return {column.name: column.data_type for column in columns}

    @property
    def _connection(self) -> Any:
        return self.adapter.connections.get_thread_connection()

    def run(self, sql: str, fetch: bool = True) -> Any:
        self._begin()
        sql = self.engine.preamble + sql
        if not self._connection.transaction_open:
            sql = self._opened(sql)
        if not self.engine.has_cursors:
            return _Answer(self.adapter.execute(sql, fetch=fetch)[1])
        return self.adapter.connections.add_query(sql, auto_begin=False, abridge_sql_log=True)[1]

    def fetch_all(self, cursor: Any, sql: str) -> list[tuple[Any, ...]]:
        """Some drivers run a query only now, and may fail."""
        with self.adapter.connections.exception_handler(sql):
            return [tuple(row) for row in cursor.fetchall()]

    def run_aside(self, sql: str, open_cursor: Callable[[Any], Any]) -> Any | None:
        if self._connection.transaction_open:
            return None
        cursor = open_cursor(self._connection.handle)
        with self.adapter.connections.exception_handler(sql):
            cursor.execute(sql)
        return cursor

    def _begin(self) -> None:
        """Begin a transaction with its first statement, so that one with nothing to write costs nothing."""
        has_transactions = self.engine.declared["transactional_ddl"] or not self._autocommits
        if self._depth and has_transactions and not self._connection.transaction_open:
            self.adapter.connections.begin()
            if self.engine.begin_statement:
                self.adapter.connections.add_query(
                    self._opened(self.engine.begin_statement), auto_begin=False
                )

    def _opened(self, sql: str) -> str:
        return ";\n".join([*self.engine.opening(self._connection.handle), sql])

    @property
    def _autocommits(self) -> bool:
        return self.engine.autocommits(self._connection.credentials)

    def _cancel(self) -> None:
        """As dbt does on Ctrl-C."""
        with self.adapter.connection_named("provenance_cancel"):
            self.adapter.cancel_open_connections()

    def _roll_back(self) -> None:
        # On a lost connection this fails too, and the first error says more.
        with suppress(Exception):
            self._end_by_hand("rollback")
            self.adapter.connections.rollback_if_open()

    def _end_by_hand(self, ending: str) -> None:
        if self.engine.ends_transactions_by_hand(self._connection.credentials):
            self.adapter.connections.add_query(ending, auto_begin=False)

    @contextmanager
    def _refusals(self) -> Iterator[None]:
        try:
            yield
        except DbtBaseException as error:
            self._roll_back()
            raise WarehouseError(self.secrets.mask(message_of(error))) from error


class _Answer:
    """An agate table as a cursor, for an adapter that hands out none."""

    def __init__(self, table: Any) -> None:
        self.description = [(name,) for name in table.column_names]
        self._rows = table.rows

    def fetchall(self) -> list[tuple[Any, ...]]:
        # agate turns a float into a Decimal.
        return [tuple(float(one) if isinstance(one, Decimal) else one for one in row) for row in self._rows]


def message_of(error: BaseException) -> str:
    """An error's own words, without the heading and the stack of macros that dbt puts around them."""
    if isinstance(error, DbtRuntimeError):
        # Some adapters wrap dbt's errors in one more, and Java's come with their stack.
        if isinstance(inner := error.__context__, DbtRuntimeError) and error.msg == str(inner):
            return message_of(inner)
        return str(error.msg).partition("\n\tat ")[0].strip()
    return str(error) if isinstance(error, DbtBaseException) else f"{type(error).__name__}: {error}"
