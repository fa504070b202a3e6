"""What Python needs to know of a warehouse, and what it takes an unknown one to do."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, cast

from dbt_provenance.warehouses.declarations import declaration_of
from dbt_provenance.warehouses.literals import literal_writer
from dbt_provenance.warehouses.other_systems import namespace_of, table_name_in
from dbt_provenance.warehouses.templates import fill, or_any, parsed, verbatim

if TYPE_CHECKING:
    from sqlglot import Dialect, exp

ROWS_A_FETCH = 20_000
_MOST_NAMED = 1000

Relations = Collection[tuple[str | None, str, str]]
HeldName = Callable[[str, str], str]
"""See `Warehouse.held_name`."""


class Driver(Protocol):
    """A connection at the level of its cursors."""

    def run(self, sql: str) -> Any:
        """Send a statement, and give its cursor."""

    def fetch_all(self, cursor: Any, sql: str) -> list[tuple[Any, ...]]: ...

    def run_aside(self, sql: str, open_cursor: Callable[[Any], Any]) -> Any | None:
        """As `run`, on a cursor that is opened from the connection's handle. None inside a transaction."""


class NativeLock(NamedTuple):
    """`attempt`, which gives `done`, and `release` are for a session. `wait` is for a transaction."""

    attempt: exp.Expr
    release: exp.Expr
    wait: str


class Engine:
    """A subclass overrides what its declaration cannot say."""

    name_quote = '"'
    is_remote = True
    """Whether each statement takes about a second, so that many small ones are to be avoided."""
    connecting_costs_a_query = False
    """Whether the adapter sends one on each new connection, so that it pays to keep that of the hooks."""
    has_cursors = False
    """Whether the adapter's `add_query` gives one. If not, rows come whole, through `adapter.execute`."""
    catalog = ""
    """A query for the columns of `:schemas` and `:tables`, as `columns_queries` describes.

    One that reads `:listing` is asked of each database's `information_schema.columns`.
    """
    catalog_joins_tables = True
    """Whether `columns_queries` can be one side of a union with our tables."""
    conflict = ""
    """A pattern for the error of a write that lost to another and has changed nothing."""
    has_column_grants = False
    inserts_every_column = False
    """Whether an insert that leaves out a column is refused."""
    preamble = ""
    """What goes before the text of each request."""
    begin_statement = ""
    """What begins a transaction, if the adapter sends nothing."""
    snapshot_statement = ""
    """What makes a transaction blind to what others commit meanwhile."""
    read_only_statement = ""
    """What keeps a transaction from writing, and suits it to the queries of `rows`."""
    row_as_json = ""
    """The row of the alias `{}` as JSON text. With it and `as materialized`, `rows` needs no tables."""
    create_scratch = ""
    """Otherwise, the statement that stores a `{query}` in a `{table}` while `rows` runs."""
    scratch_name = "{kept}.{name}"
    """That table's place. `{schema}` is the model's schema, and `{kept}` that of its kept builds."""
    row_id = "row_number() over ()"
    """A number that differs in each row."""
    ignores_trailing_blanks = False
    """Whether `'a ' = 'a'`."""
    star_excludes = False
    """Whether a star can leave out columns, even as an argument."""
    usual_schema = ""
    """Where a session finds a table that has a bare name, if that is the same for every user."""
    use_names_a_database = False
    """Whether `use x` chooses a database, and not a schema."""
    reads_files_by_name = False
    """Whether `from 'orders.csv'` reads a file."""

    def __init__(self, name: str) -> None:
        self.name = name
        """dbt's name for the adapter."""
        self.declared = declaration_of(name)
        self.title: str = self.declared["title"] or name
        self.is_known = bool(self.declared["title"])
        self.literal = literal_writer(self.declared)

    @property
    def longest_text(self) -> int:
        """In bytes, the longest text that is stored as it is, or 0 for any."""
        return (
            int(self.declared["text_bytes"] or self.declared["statement_bytes"] // 4) if self.is_remote else 0
        )

    @cached_property
    def dialect(self) -> Dialect:
        from sqlglot import Dialect

        return (Dialect.get(self.name) or Dialect.get(self.declared["like"]) or Dialect)()

    def tree(self, template: str, /, **parts: Any) -> exp.Expr:
        """A template with each `:name` filled in.

        A part that is a tree stays SQL, and may stand for a table. Any other is a value. A collection gives
        its items with commas between, and `x in (:items)` is also valid for none. No name may be a keyword.

        >>> Engine("other").sql("select a from t where b in (:names) and c < :most", names=["it's"], most=2)
        "SELECT a FROM t WHERE b IN ('it''s') AND c < 2"
        """
        return fill(self.template(template), parts, self.literal)

    def template(self, template: str) -> exp.Expr:
        """A template's tree, unfilled. Nulls sort where this warehouse puts them, as in its indexes."""
        from sqlglot import exp

        tree = parsed(template).copy()
        nulls = self.dialect.NULL_ORDERING
        for key in tree.find_all(exp.Ordered):
            key.set(
                "nulls_first", nulls == ("nulls_are_large" if key.args.get("desc") else "nulls_are_small")
            )
        return tree

    def sql(self, statement: str | exp.Expr, /, **parts: Any) -> str:
        """A tree, or a template and its parts, in this warehouse's dialect."""
        tree = self.tree(statement, **parts) if isinstance(statement, str) else statement.copy()
        return tree.sql(self.dialect, copy=False, comments=False, normalize_functions=False)

    def ascending(self, column: str) -> exp.Ordered:
        from sqlglot import exp

        return exp.Ordered(
            this=exp.column(column), nulls_first=self.dialect.NULL_ORDERING == "nulls_are_small"
        )

    def spelled(self, key: str, part: str | exp.Expr) -> exp.Expr:
        """A declared piece of SQL, with a tree or finished SQL in place of its `{}`."""
        return verbatim(self.declared[key].replace("{}", part if isinstance(part, str) else self.sql(part)))

    def quote(self, identifier: str) -> str:
        mark = self.name_quote
        escaped = self.declared.get("quote_in_name", "{}{}").replace("{}", mark)
        return mark + identifier.replace(mark, escaped) + mark

    def autocommits(self, credentials: Any) -> bool:
        """Whether a statement that is sent outside a transaction commits, under this profile."""
        return self.declared["autocommits"] and getattr(credentials, "autocommit", True) is not False

    def admits_one_process(self, credentials: Any) -> bool:
        return False

    def native_lock(self, name: str) -> NativeLock | None:
        return None

    def is_conflict(self, error: str) -> bool:
        return bool(self.conflict and re.search(self.conflict, error))

    def opening(self, handle: Any) -> list[str]:
        """What must go before a statement, in its request, if it is to run outside a transaction."""
        return []

    def ends_transactions_by_hand(self, credentials: Any) -> bool:
        """Whether the adapter may send no `commit` or `rollback` when it is asked to."""
        return False

    def batches(self, driver: Driver, sql: str) -> Iterator[tuple[Any, list[tuple[Any, ...]]]]:
        """A large result in parts, each with the cursor that describes it. Others may run between them."""
        cursor = driver.run(sql)
        yield cursor, driver.fetch_all(cursor, sql)

    def columns_queries(self, relations: Relations, held_name: HeldName) -> list[exp.Query] | None:
        """Queries of the catalog for the columns of these relations at least, or None to ask the adapter.

        Each gives `database_name`, `schema_name`, `table_name`, `column_name`, `data_type` and `ordinal`.
        """
        if ":listing" not in self.catalog:
            return [self._catalog_query(relations)] if self.catalog else None
        return [
            self._catalog_query(
                [relation for relation in relations if relation[0] == database],
                listing=verbatim(self.quote(held_name(database, "database")) + ".information_schema.columns"),
            )
            for database in sorted({database for database, _, _ in relations if database})
        ]

    def update(self, table: exp.Table, assignments: list[exp.EQ], where: exp.Expr) -> exp.Expr:
        from sqlglot import exp

        return exp.Update(this=table, expressions=assignments, where=exp.Where(this=where))

    @property
    def reads_rows(self) -> bool:
        """Whether `rows`, `subject` and `history --rows` work."""
        return bool(self.row_as_json or self.create_scratch)

    def as_text(self, value: exp.Expr, data_type: str) -> exp.Expr:
        """A value of any type as text, or null. The type may be unknown, and then is empty."""
        plain = (
            sql for pattern, sql in self.declared["plain_values"] if re.match(pattern, data_type.lower())
        )
        template = "cast({} as text)".format(next(plain, "{}"))
        return self.tree(template.replace("{}", ":value"), value=value)

    def all_rows(self, relation: str, config: Mapping[str, Any]) -> str:
        """What follows `from` to read every row of a model's relation, as the macro of this name gives it."""
        return relation

    def partition_key(self, value: exp.Expr) -> exp.Expr:
        """Any value that can be grouped by, in a form that a window can be partitioned by."""
        return value

    def among_many(self, condition: exp.Expr) -> exp.Expr:
        """An `in (select ...)` whose subquery gives many rows, in the form that is planned best."""
        return condition

    def namespace(self, target: Mapping[str, Any]) -> str:
        """OpenLineage's namespace for the datasets of a profile's target, by its naming conventions."""
        return namespace_of(self.name, target)

    def dbt_ol_namespace(self, target: Mapping[str, Any]) -> str:
        return self.namespace(target)

    def dataset_name(self, fqn: str) -> str:
        """OpenLineage's name for a table."""
        return fqn.upper() if self.declared["upper_case_names"] else table_name_in(self.name, fqn)

    def same_namespace(self, namespace: str, project_dir: Path) -> str | None:
        """The one spelling of a namespace of this kind of warehouse, if it is more than a host and port."""
        return None

    def plain_credentials(self, target: Mapping[str, Any]) -> dict[str, Any] | None:
        """A profile's target under the names of dbt's credentials, if `connect` honours all of it."""
        return None

    def connect(self, credentials: Any, files: Mapping[str, Path]) -> Any:
        """The driver's connection for a question, on which a statement outside a transaction commits."""
        raise NotImplementedError

    def driver_error(self) -> type[Exception]:
        return Exception

    def send(self, handle: Any, sql: str) -> Any:
        """Run a statement on such a connection, and give its cursor."""
        cursor = handle.cursor()
        cursor.execute(sql)
        return cursor

    def cancel(self, handle: Any) -> None:
        """From another thread, stop the statement that is running on such a connection."""
        handle.cancel()

    def files(self, credentials: Any) -> dict[str, str]:
        """The path of each database of a target that is a local file, which admits one process at a time."""
        return {}

    def attach_read_only(self, file: Path, database: str) -> str:
        """The statement that opens one more such file."""
        raise NotImplementedError

    def file_query(self, database: str) -> exp.Query | None:
        """A query for the `path` of an open database, if it may be one of those files."""
        return None

    def is_in_memory(self, credentials: Any, database: str | None) -> bool:
        return False

    def opening_files(
        self, credentials: Any, files: Mapping[str, Path], read_only: bool
    ) -> AbstractContextManager[None]:
        """While this lasts, the adapter finds each of `files` there, and opens them as asked."""
        return nullcontext()

    def is_locked(self, error: Exception) -> bool:
        """Whether connecting failed because another process has one of the files."""
        return False

    def close_files(self, connections: Any) -> None:
        """Make the adapter's connection manager let go of them."""

    def _catalog_query(self, relations: Relations, **parts: Any) -> exp.Query:
        """The `catalog`, which looks for names in each case that they may be held in."""
        tables = _spellings(name for _, _, name in relations) if len(relations) <= _MOST_NAMED else None
        schemas = _spellings(schema for _, schema, _ in relations)
        return cast("exp.Query", self.tree(self.catalog, schemas=schemas, tables=or_any(tables), **parts))


def _spellings(names: Iterable[str]) -> list[str]:
    return sorted({form for name in names for form in (name, name.lower(), name.upper())})
