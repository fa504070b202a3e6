"""The base tables: which one a name means, and a record of what the statement read from each."""

from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache

from sqlglot import Dialect

from dbt_provenance.tracing.relations import Field, Name, RowSet, UnknownColumns
from dbt_provenance.tracing.shapes import Declared
from dbt_provenance.tracing.values import Role, Rows, Value

Tables = Mapping[str, Mapping[str, str]]


class Catalog:
    def __init__(
        self,
        tables: Tables,
        open_tables: Collection[str],
        defaults: tuple[str | None, str | None],
        dialect: Dialect,
    ) -> None:
        self._tables = tables
        self._open = open_tables
        self._database, self._schema = defaults
        self._dialect = dialect
        self._by_last_part: dict[str, list[str]] = {}
        for table in tables:
            self._by_last_part.setdefault(_last_part(table), []).append(table)
        self.opened: dict[str, RowSet] = {}
        self.reads: set[tuple[str, str]] = set()
        self.missing: set[tuple[str, str]] = set()
        self.unbound: set[str] = set()

    def candidates(self, path: Sequence[Name]) -> list[str]:
        """The tables that a name could mean. One that is not listed is spelled out in full."""
        written = ".".join([part.text for part in path])
        listed = self._by_last_part.get(_last_part(written), [])
        if listed == [written]:
            return [written]
        missing_parts = [self._database, self._schema][: max(0, 3 - len(path))]
        # A default database is of no use without the schema that follows it.
        defaults = [part for part in missing_parts if part] if all(missing_parts[-1:]) else []
        full = ".".join([*defaults, written])
        if not listed:
            return [full]
        found = (
            [table for table in listed if table.lower() == full.lower()]
            or [table for table in listed if _ends_with(table, full)]
            # DuckDB reads `a.b` as database and table, if there is no such schema.
            or [table for table in listed if table.lower() == written.lower().replace(".", ".main.", 1)]
            or [table for table in listed if _ends_with(full, table)]
        )
        return [table for table in found if f".{table}".endswith(f".{written}")] or found or [full]

    def lists(self, path: Sequence[Name]) -> bool:
        return self.candidates(path)[0] in self._tables

    def columns(self, table: str) -> list[str] | None:
        """A table's column names, if all of them are known."""
        return None if table in self._open else list(self._tables.get(table) or ()) or None

    def open(self, table: str) -> RowSet:
        if table not in self.opened:
            self.opened[table] = self._relation(table)
        return self.opened[table]

    def _relation(self, table: str) -> RowSet:
        # Digests leave out the database and schema, so that one model compares equal across environments.
        label = _last_part(table)
        rows = Rows(label)
        rows.table = table
        schema = self._tables.get(table) or {}
        listed = _listed(table, tuple(schema.items()), self._dialect)
        if schema and table not in self._open:
            return listed.with_rows(rows)
        found: dict[tuple[str, str | None], Field] = {}

        def column(name: Name) -> Field:
            key = name.folded, name.exact
            return found.get(key) or found.setdefault(key, _field(table, name.text, "", self._dialect))

        reason = f"the columns of {table} are not {'all ' if schema else ''}known"
        return RowSet([*listed.fields, UnknownColumns(reason, column).as_field()], rows)


@lru_cache(maxsize=256)
def _listed(table: str, schema: tuple[tuple[str, str], ...], dialect: Dialect) -> RowSet:
    """Most tables are read by several statements."""
    types = dict(schema)
    fields = [
        _field(table, column, data_type or "", dialect)
        for column, data_type in schema
        # BigQuery's catalog lists a struct's fields beside it, as `device.os`.
        if "." not in column or not _is_nested(types.get(column.partition(".")[0]) or "")
    ]
    relation = RowSet(fields, Rows(table), starred=[table])
    # Worked out here, both serve every statement.
    _ = relation.by_name(), relation.logics
    return relation


def _field(table: str, column: str, data_type: str, dialect: Dialect) -> Field:
    name = Name.loose(column)
    edges = frozenset([(table, column, Role.IDENTITY, False)])
    value = Value(edges, f"{_last_part(table)}.{name.folded}", None, None, None, column, 0, 0, edges)
    if _is_nested(data_type):
        value = value._replace(shape=Declared(data_type, value, dialect))
    return Field(name, value, (table, column))


@lru_cache(maxsize=1024)
def _is_nested(data_type: str) -> bool:
    return data_type.endswith((">", "]")) or data_type[:6].lower().startswith(
        ("array", "map", "row", "struct")
    )


@lru_cache(maxsize=1024)
def _last_part(table: str) -> str:
    return table.rpartition(".")[2].lower()


def _ends_with(longer: str, shorter: str) -> bool:
    return longer.lower().endswith(f".{shorter.lower()}")
