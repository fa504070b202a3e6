from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dbt_provenance.warehouses.default import ROWS_A_FETCH, Driver, Engine, NativeLock

if TYPE_CHECKING:
    from sqlglot import exp

# information_schema leaves out materialized views, and what the role may not read.
_COLUMNS = """
    select
      cast(current_database() as text) as database_name, cast(nspname as text) as schema_name,
      cast(relname as text) as table_name, cast(attname as text) as column_name,
      format_type(atttypid, atttypmod) as data_type, attnum as ordinal
    from pg_catalog.pg_class as relation
    join pg_catalog.pg_namespace as namespace on namespace.oid = relation.relnamespace
    join pg_catalog.pg_attribute as attribute on attribute.attrelid = relation.oid
    where nspname in (:schemas) and relname in (:tables)
      and relkind in ('r', 'p', 'v', 'm', 'f') and attnum > 0 and not attisdropped
"""
_ALIASES = {"dbname": "database", "pass": "password"}
_NEEDED_KEYS = {"host", "port", "user", "password", "database", "schema"}
_LIBPQ_KEYS = (
    *("host", "port", "user", "password", "database", "connect_timeout", "keepalives_idle"),
    *("sslmode", "sslcert", "sslkey", "sslrootcert", "application_name"),
)
_DBT_KEYS = ("type", "schema", "threads", "retries", "autocommit", "role", "search_path")
_cursor_numbers = itertools.count()


class Postgres(Engine):
    catalog = _COLUMNS
    # With no statistics on CTEs it picks nested loops that take hours, and compiling so many expressions
    # takes longer than running them.
    read_only_statement = "set transaction read only; set local enable_nestloop = off; set local jit = off"
    row_as_json = "cast(to_json({}) as text)"
    usual_schema = "public"
    is_remote = False
    has_cursors = True
    has_column_grants = True
    begin_statement = "begin"
    snapshot_statement = "set transaction isolation level repeatable read"

    def autocommits(self, credentials: Any) -> bool:
        return True

    def opening(self, handle: Any) -> list[str]:
        """psycopg2 begins a transaction when it believes in none, and does not notice a `commit` in SQL."""
        from psycopg2.extensions import STATUS_READY, TRANSACTION_STATUS_IDLE

        will_begin = handle.status == STATUS_READY and not handle.autocommit
        return ["commit"] if will_begin or handle.info.transaction_status != TRANSACTION_STATUS_IDLE else []

    def ends_transactions_by_hand(self, credentials: Any) -> bool:
        return bool(getattr(credentials, "autocommit", False))

    def plain_credentials(self, target: Mapping[str, Any]) -> dict[str, Any] | None:
        named = {_ALIASES.get(key, key): value for key, value in target.items()}
        return named if _NEEDED_KEYS <= set(named) <= {*_LIBPQ_KEYS, *_DBT_KEYS} else None

    def connect(self, credentials: Any, files: Mapping[str, Path]) -> Any:
        import psycopg2

        target = vars(credentials)
        options = {key: target[key] for key in _LIBPQ_KEYS if target.get(key)}
        handle = psycopg2.connect(**{"connect_timeout": 10, "application_name": "dbt", **options})
        handle.autocommit = True
        # dbt gives these to the server as they are written.
        for key in filter(target.get, ("role", "search_path")):
            self.send(handle, " ".join(["set", key, "to", target[key]]))
        return handle

    def driver_error(self) -> type[Exception]:
        import psycopg2

        error: type[Exception] = psycopg2.Error
        return error

    def native_lock(self, name: str) -> NativeLock:
        wait = self.sql("select pg_advisory_xact_lock(hashtext(:name))", name=name)
        return NativeLock(
            self.tree("select pg_try_advisory_lock(hashtext(:name)) as done", name=name),
            self.tree("select pg_advisory_unlock(hashtext(:name)) as done", name=name),
            ";\n".join(["set local lock_timeout = '30s'", wait]),
        )

    def batches(self, driver: Driver, sql: str) -> Iterator[tuple[Any, list[tuple[Any, ...]]]]:
        """psycopg2 would hold the whole result in memory. sqlglot has no trees for cursors."""
        name = f"provenance_{next(_cursor_numbers)}"
        fetch = f"fetch {ROWS_A_FETCH} from {name}"
        cursor = driver.run(f"declare {name} no scroll cursor with hold for {sql}\n; {fetch}")
        while len(rows := cursor.fetchall()) == ROWS_A_FETCH:
            yield cursor, rows
            cursor = driver.run(fetch)
        driver.run(f"close {name}")
        yield cursor, rows

    def among_many(self, condition: exp.Expr) -> exp.Expr:
        """The planner expects few rows, and would loop over them all for each. This makes it hash them."""
        return self.tree("(:condition) is true", condition=condition)


ENGINE = Postgres
