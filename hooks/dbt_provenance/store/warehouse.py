"""What the store needs of a warehouse connection. `dbt_host` provides it through dbt's adapter."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from typing import Any, Protocol

from dbt_provenance.graph.project import Relation, Schema
from dbt_provenance.warehouses import Engine

Row = dict[str, Any]


class Warehouse(Protocol):
    """One connection, for the thread that opened it. A refused statement raises `WarehouseError`."""

    @property
    def adapter_type(self) -> str:
        """dbt's name for the warehouse."""

    @property
    def engine(self) -> Engine: ...

    @property
    def is_sole_writer(self) -> bool:
        """Whether no other process can write while this connection is open."""

    def query(self, sql: str) -> list[Row]:
        """The rows of a query, by lower-case column name."""

    def describe(self, sql: str) -> list[str]:
        """The names of a query's columns, in their own case."""

    def stream(self, sql: str) -> Iterator[tuple[Any, ...]]:
        """The rows of a query that may be large, as tuples, in bounded memory."""

    def records(self, sql: str) -> Iterator[Row]:
        """As `stream`, by column name."""

    def execute(self, sql: str) -> None:
        """Run a statement, and commit it unless `transaction` is open."""

    def transaction(self) -> AbstractContextManager[None]:
        """Commit all the statements inside, or none. It may be nested."""

    def call_macro(self, name: str, /, **arguments: Any) -> Any:
        """Call one of this package's macros."""

    def quote(self, identifier: str) -> str: ...

    def held_name(self, name: str, part: str) -> str:
        """A `database`, `schema` or `identifier` in the case that it has when dbt writes it."""

    def render(self, relation: Relation) -> str:
        """A relation's name as SQL."""

    def columns(self, relations: Iterable[Relation]) -> dict[str, Schema]:
        """The real columns of those of the relations that exist, by fqn."""
