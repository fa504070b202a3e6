"""The lineage schema, as one environment sees it."""

import random
import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from datetime import datetime, timezone
from itertools import chain, islice
from typing import Any, cast

from sqlglot import exp

from dbt_provenance.errors import StoreError, WarehouseError
from dbt_provenance.graph.project import Relation, Schema
from dbt_provenance.iterables import batched, batched_by_size
from dbt_provenance.store.live_columns import columns_from_catalog
from dbt_provenance.store.locks import Lock
from dbt_provenance.store.long_text import packed, unpacked
from dbt_provenance.store.read_ahead import ReadAhead
from dbt_provenance.store.warehouse import Row, Warehouse
from dbt_provenance.warehouses import verbatim
from dbt_provenance.warehouses.templates import fill

FORMAT_VERSION = 2
"""The same as the macro `store_format_version`."""

_MOST_ROWS = 1000
_MOST_KEYS = 2000
_MOST_BYTES = 1_000_000
_MOST_ATTEMPTS = 5
_BEYOND_MICROSECONDS = re.compile(r"(?<=\.\d{6})\d+")
"""dbt v2 writes nanoseconds, which Python 3.10 refuses."""


class Store:
    def __init__(self, warehouse: Warehouse, environment: str, database: str | None, schema: str) -> None:
        self.warehouse = warehouse
        self.engine = warehouse.engine
        self.environment = environment
        self.database = database
        self.schema = schema
        self._ahead = ReadAhead(warehouse)

    def in_environment(self, environment: str) -> "Store":
        return Store(self.warehouse, environment, self.database, self.schema)

    def relation(self, name: str) -> exp.Table:
        """One of the lineage schema's tables or views."""
        database, schema = (
            verbatim(self.warehouse.quote(part)) if part else None for part in (self.database, self.schema)
        )
        return exp.Table(this=exp.to_identifier(name), db=schema, catalog=database)

    def tree(self, template: str, /, **parts: Any) -> exp.Expr:
        """As `Engine.tree`. A table with no schema is one of ours, and `:environment` needs no part."""
        tree = self.engine.template(template)
        ctes = {cte.alias for cte in tree.find_all(exp.CTE)}
        for table in tree.find_all(exp.Table):
            if isinstance(table.this, exp.Identifier) and not table.db and table.name not in ctes:
                ours = self.relation(table.name)
                for part in ("db", "catalog"):
                    table.set(part, ours.args[part])
        return fill(tree, {"environment": self.environment, **parts}, self.engine.literal)

    def query_of(self, template: str, /, **parts: Any) -> exp.Select:
        """The `tree` of a select, which can be built on."""
        return cast(exp.Select, self.tree(template, **parts))

    def sql(self, statement: str | exp.Expr, /, **parts: Any) -> str:
        return self.engine.sql(self.tree(statement, **parts) if isinstance(statement, str) else statement)

    def select(self, query: str | exp.Expr, /, **parts: Any) -> list[Row]:
        """The rows of a tree, or of a template and its parts, with their times aware and in UTC."""
        rows = self._rows(self.sql(query, **parts), self.warehouse.query)
        return [
            {name: as_utc(one) if isinstance(one, datetime) else one for name, one in row.items()}
            for row in rows
        ]

    def select_among(self, template: str, keys: Iterable[str], /, **parts: Any) -> Iterator[Row]:
        """As `select`, with any number of `:keys`. They are asked for a few thousand at a time."""
        for batch in batched(dict.fromkeys(keys), _MOST_KEYS):
            yield from self.select(template, keys=batch, **parts)

    def stream(self, query: str | exp.Expr, /, **parts: Any) -> Iterator[tuple[Any, ...]]:
        """As `select`, for many rows: tuples, in bounded memory, with times as the driver gives them."""
        sql = self.sql(query, **parts)
        ahead = self._ahead.take(sql)
        rows = self.warehouse.stream(sql) if ahead is None else (tuple(row.values()) for row in ahead)
        return (tuple(map(unpacked, row)) for row in rows) if self.engine.longest_text else rows

    def records(self, query: str | exp.Expr, /, **parts: Any) -> Iterator[Row]:
        """As `stream`, by column name."""
        return self._rows(self.sql(query, **parts), self.warehouse.records)

    def execute(self, statement: str | exp.Expr, /, **parts: Any) -> None:
        self._ahead.forget()
        self._write(self.sql(statement, **parts))

    def read_ahead(self, queries: Iterable[exp.Query]) -> None:
        """Ask in one statement what is about to be selected. If that fails, each is asked in its turn."""
        queries = list(queries)
        try:
            self._ahead.ask(queries)
        except WarehouseError:
            # A catalog may be missing or in another region, run after run.
            ours = [one for one in queries if self.warehouse.quote(self.schema) + "." in self.sql(one)]
            with suppress(WarehouseError):
                self._ahead.ask(ours if len(ours) < len(queries) else [])

    def columns(self, relations: Iterable[Relation]) -> dict[str, Schema]:
        """As `Warehouse.columns`, for which `columns_queries` may have been read ahead."""
        wanted = set(relations)
        queries = self.columns_queries(wanted)
        return (
            columns_from_catalog(self.select, queries, wanted) if queries else self.warehouse.columns(wanted)
        )

    def columns_queries(self, relations: Iterable[Relation]) -> list[exp.Query]:
        """None unless the catalog can be read together with our tables."""
        wanted = set(relations)
        if not (wanted and self.engine.catalog_joins_tables):
            return []
        return self.engine.columns_queries(wanted, self.warehouse.held_name) or []

    def append(self, table: str, rows: Iterable[Mapping[str, Any]]) -> None:
        """Add rows, which have the same keys, in few statements. Where `is_atomic`, all of them or none."""
        statements = self._inserts(table, rows)
        if first := list(islice(statements, 2)):
            self._ahead.forget(table)
        with self.warehouse.transaction() if len(first) > 1 else nullcontext():
            for statement in chain(first, statements):
                self._write(statement)

    @property
    def is_atomic(self) -> bool:
        """Whether a transaction's statements take effect together. If not, they do in their order."""
        return bool(self.engine.declared["transactional_ddl"])

    def append_together(self, tables: Mapping[str, Iterable[Mapping[str, Any]]]) -> None:
        """Add rows to several tables in one transaction."""
        with self.warehouse.transaction():
            for table, rows in tables.items():
                self.append(table, rows)

    def lock(self, name: str) -> AbstractContextManager[None]:
        """A transaction during which no other run of the environment holds this lock."""
        return Lock(self, name).held()

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """See nothing that other runs commit meanwhile, where the warehouse can do that."""
        if not self.engine.snapshot_statement:
            yield
            return
        with self.warehouse.transaction():
            self.warehouse.execute(self.engine.snapshot_statement)
            yield

    def format_version(self) -> int | None:
        """None if the schema holds no store. One from a newer release is refused."""
        try:
            formats = self.select("select format_version, package_version from store_format")
        except WarehouseError:
            if self.warehouse.columns([Relation(self.database, self.schema, "store_format")]):
                raise
            return None
        latest = max(formats, key=lambda row: row["format_version"], default=None)
        if latest and latest["format_version"] > FORMAT_VERSION:
            raise StoreError(
                f"A newer dbt-provenance ({latest['package_version']}) wrote the schema '{self.schema}', in "
                f"format {latest['format_version']}. This one reads format {FORMAT_VERSION} and has changed "
                "nothing. Upgrade the package."
            )
        return int(latest["format_version"]) if latest else None

    def _rows(self, sql: str, read: Callable[[str], Iterable[Row]]) -> Iterator[Row]:
        ahead = self._ahead.take(sql)
        rows = iter(read(sql) if ahead is None else ahead)
        if self.engine.longest_text:
            return ({name: unpacked(value) for name, value in row.items()} for row in rows)
        return rows

    def _write(self, sql: str) -> None:
        """A write that lost to another run's has changed nothing, so it is sent again."""
        for attempt in range(1, _MOST_ATTEMPTS + 1):
            try:
                self.warehouse.execute(sql)
                return
            except WarehouseError as error:
                if attempt == _MOST_ATTEMPTS or self.is_atomic or not self.engine.is_conflict(str(error)):
                    raise
            time.sleep(random.random() * attempt)

    def _inserts(self, table: str, rows: Iterable[Mapping[str, Any]]) -> Iterator[str]:
        remaining = iter(rows)
        if (first := next(remaining, None)) is None:
            return
        columns = list(first)
        if self.engine.inserts_every_column:
            columns = list(self.warehouse.call_macro("table_definitions")[table]["columns"] | dict(first))
        literal, longest = self.engine.literal, self.engine.longest_text

        def as_sql(row: Mapping[str, Any]) -> str:
            values = map(row.get, columns)
            return ", ".join(map(literal, (packed(one, longest) for one in values) if longest else values))

        room = min(self.engine.declared["statement_bytes"], _MOST_BYTES) - 5000
        texts = map(as_sql, chain([first], remaining))
        for batch in batched_by_size(texts, lambda text: len(text.encode()) + 4, room, _MOST_ROWS):
            yield self._insert(table, columns, [exp.Tuple(expressions=[verbatim(text)]) for text in batch])

    def _insert(self, table: str, columns: list[str], rows: list[exp.Expr]) -> str:
        into = exp.Schema(
            this=self.relation(table), expressions=[exp.to_identifier(name) for name in columns]
        )
        return exp.Insert(this=into, expression=exp.Values(expressions=rows)).sql(
            self.engine.dialect, copy=False
        )


def as_utc(time: datetime | str) -> datetime:
    """A time from the store, the macros or dbt's artifacts. One without a zone is in UTC."""
    if isinstance(time, str):
        time = datetime.fromisoformat(_BEYOND_MICROSECONDS.sub("", time).replace("Z", "+00:00"))
    return time.astimezone(timezone.utc) if time.tzinfo else time.replace(tzinfo=timezone.utc)
