"""Follows a model's Power Query from each table back to a database. It runs nothing."""

import re
from collections import ChainMap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

from dbt_provenance.exchange.bi.content import BiDataset, Ref, Sql, Table
from dbt_provenance.exchange.bi.documents import text
from dbt_provenance.exchange.bi.power_bi import m_tables
from dbt_provenance.exchange.bi.power_bi.m_syntax import MToken, bindings, chains, split, tokens_of
from dbt_provenance.exchange.bi.power_bi.m_tables import MTable, combined, opaque

_UNKNOWN = "\0"
_DATABASE = re.compile(
    r"(?!AnalysisServices|Access)(\w+)\.(Databases?|Catalogs|DataSource|(?:(?<=Odbc\.)|(?<=OleDb\.))Query)"
)
_LOCAL = re.compile(
    r"#\w+|(?:Table|List|Record|Text|Number|Date\w*|Time|Duration|Binary|Json|Csv|Excel|Xml|Html|Pdf|Parquet|File"
    r"|Folder|Web|SharePoint|GoogleSheets|Lines|Splitter|Combiner|Value|Type|Int\d+|Logical|Uri|Character)\.\w+"
)
_WHOLE_ROW = re.compile(r"Record\.(?:Field\w*|ToList|ToTable)|Table\.(?:Column\w*|To\w+)")
_MOST_STEPS = 200_000

_Scope = ChainMap[str, Callable[[], Any]]


@dataclass(frozen=True)
class _Place:
    """Somewhere in a database's tree. `names` are the database, the schema and the table so far."""

    dialect: str | None
    names: tuple[str | None, ...] = ()
    is_table: bool = False


@dataclass(frozen=True)
class _Function:
    parameters: list[str]
    body: Sequence[MToken]
    scope: _Scope


class PowerQuery:
    def __init__(self, queries: Mapping[str, str]) -> None:
        """`queries` has the model's tables, parameters and functions, which know each other by name."""
        self.sources: dict[tuple[object, ...], BiDataset] = {}
        self._steps = 0
        self._scope: _Scope = ChainMap()
        for name, source in queries.items():
            self._scope[name] = cache(partial(self._evaluated, source))

    def table(self, source: str) -> MTable:
        self._steps = 0
        try:
            return self._as_table(self._evaluated(source))
        except ValueError:
            return MTable(doubt="its Power Query is not valid")
        except RecursionError:
            return MTable(doubt="its Power Query refers to itself, or is too long to follow")

    def entity(self, connection: str, schema: str | None, name: str) -> MTable:
        """A Direct Lake table, which names its table under a shared connection."""
        try:
            place = self._scope.get(connection, lambda: None)()
        except (ValueError, RecursionError):
            place = None
        if not isinstance(place, _Place):
            return MTable(doubt="its source is not a database that can be followed")
        return self.source(Table(name, schema, next(iter(place.names), None)), place.dialect)

    def source(self, source: Table | Sql, dialect: str | None, doubt: str | None = None) -> MTable:
        identity = (dialect, *(source if isinstance(source, Table) else (source.text, source.database)))
        name = ".".join(filter(None, reversed(source))) if isinstance(source, Table) else "SQL query"
        dataset = BiDataset(f"source {len(self.sources) + 1}", name, source, dialect=dialect, doubt=doubt)
        key = self.sources.setdefault(identity, dataset).key
        return MTable(lambda column: [Ref(key, column)], (Ref(key),))

    def _evaluated(self, source: str) -> Any:
        return self._value(tokens_of(source), self._scope)

    def _as_table(self, value: object) -> MTable:
        if isinstance(value, MTable):
            return value
        if not isinstance(value, _Place):
            return MTable()
        if not (value.is_table or len(value.names) > 1) or not value.names[-1]:
            return MTable(doubt="its table is chosen when it runs")
        return self.source(Table(*reversed(value.names[-3:])), value.dialect)  # type: ignore[arg-type]

    def _value(self, tokens: Sequence[MToken], scope: _Scope) -> Any:
        """A text, a list, a record, a function, a place or a table. Anything else is None."""
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise RecursionError
        if not tokens:
            return None
        first, arrow = tokens[0], MToken("mark", "=>")
        if first.kind == "let":
            inner = scope.new_child()
            for name, step in bindings(first.items).items():
                inner[name] = cache(partial(self._value, step, inner))
            # From the top down, so that a long chain of steps needs no deep recursion.
            for step_value in inner.maps[0].values():
                step_value()
            return self._value(tokens[1:], inner)
        if first == MToken("name", "each"):
            return _Function(["_"], tokens[1:], scope)
        if first.kind == "(" and arrow in tokens[:5]:
            parameters = list(map(_parameter_name, split(first.items)))
            return _Function(parameters, tokens[tokens.index(arrow) + 1 :], scope)
        if len(tokens) > 2 and tokens[-2] == MToken("name", "meta"):
            return self._value(tokens[:-2], scope)
        if all(token.kind in ("(", "{", "field") or token.value == "?" for token in tokens[1:]):
            return self._chain(first, tokens[1:], scope)
        if first.value not in ("if", "try") and len(parts := split(tokens, "&")) > 1:
            return self._concatenated([self._value(part, scope) for part in parts])
        return self._computed(tokens, scope)

    def _computed(self, tokens: Sequence[MToken], scope: _Scope) -> MTable | None:
        read = self._reads(_Function([], tokens, scope), MTable())
        return (
            opaque([read], "its Power Query computes what it reads") if read.filters or read.doubt else None
        )

    def _concatenated(self, values: list[Any]) -> Any:
        if any(isinstance(value, str) for value in values):
            return "".join(value if isinstance(value, str) else _UNKNOWN for value in values)
        if all(isinstance(value, list) for value in values):
            return [item for value in values for item in value]
        return combined([self._as_table(value) for value in values])

    def _chain(self, first: MToken, rest: Sequence[MToken], scope: _Scope) -> Any:
        """A value, and the calls and look-ups that follow it."""
        value: Any = None
        if first.kind == "name" and first.value in scope:
            value = scope[first.value]()
        elif first.kind == "name" and rest and rest[0].kind == "(":
            value, rest = self._call(first.value, self._list(rest[0], scope)), rest[1:]
        elif first.kind == "text":
            value = first.value
        elif first.kind == "{":
            value = self._list(first, scope)
        elif first.kind == "[":
            value = {name: self._value(item, scope) for name, item in bindings(first.items).items()}
        elif first.kind == "(":
            value = self._value(first.items, scope)
        for token in rest:
            if isinstance(value, _Function) and token.kind == "(":
                given = zip(value.parameters, self._list(token, scope), strict=False)
                inner = value.scope.new_child({name: partial(lambda one: one, each) for name, each in given})
                value = self._value(value.body, inner)
            elif isinstance(value, dict) and token.kind == "field":
                value = value.get(token.value)
            elif isinstance(value, _Place) and token.kind == "{":
                value = _navigated(value, self._value(token.items, scope))
            elif isinstance(value, _Place) and token.value in ("Data", "?"):
                pass
            elif isinstance(value, (_Place, MTable)):
                table = self._as_table(value)
                value = table.only(token.value) if token.kind == "field" else table
            else:
                value = None
        return value

    def _list(self, token: MToken, scope: _Scope) -> list[Any]:
        return [self._value(part, scope) for part in split(token.items)]

    def _call(self, function: str, arguments: list[Any]) -> Any:
        first, second, *_ = [*arguments, None, None]
        if found := _DATABASE.fullmatch(function):
            dialect = {"Odbc": None, "OleDb": None, "Sql": "sqlserver"}.get(found[1], found[1])
            place = _Place(
                dialect, (_known(second),) if found[2] == "Database" and isinstance(second, str) else ()
            )
            options = next((each for each in arguments if isinstance(each, dict)), {})
            if found[2] == "Query":
                return self._native(place, second)
            return self._native(place, options["Query"]) if "Query" in options else place
        if function == "AzureStorage.DataLake" and "//onelake." in text(first):
            return _Place("fabric")
        if function == "Value.NativeQuery" and isinstance(first, _Place):
            return self._native(first, second)
        if function == "Table.Combine" and isinstance(first, list):
            return combined([self._as_table(each) for each in first])
        if function.startswith("Table.") and isinstance(first, (_Place, MTable)):
            given = [self._as_table(each) if isinstance(each, _Place) else each for each in arguments[1:]]
            if table := m_tables.apply(
                function.removeprefix("Table."), self._as_table(first), given, self._reads
            ):
                return table
        read = self._reads(arguments, MTable())
        doubt = f"its Power Query calls {function[:60]}, which is not followed"
        return (
            opaque([read], doubt) if _LOCAL.fullmatch(function) else replace(read, doubt=read.doubt or doubt)
        )

    def _native(self, place: _Place, sql: object) -> MTable:
        if not isinstance(sql, str):
            return MTable(doubt="its SQL is put together when it runs")
        sql = re.sub(r"'[^']*'", lambda found: found[0].replace(_UNKNOWN, "1"), sql)
        doubt = "part of its SQL is only known when it runs" if _UNKNOWN in sql else None
        database, schema, *_ = *place.names, None, None
        return self.source(Sql(sql.replace(_UNKNOWN, "1"), schema, database), place.dialect, doubt)

    def _reads(self, value: object, row: MTable) -> MTable:
        if isinstance(value, (list, dict)):
            return combined(
                [self._reads(each, row) for each in (value.values() if isinstance(value, dict) else value)]
            )
        if not isinstance(value, _Function):
            return self._as_table(value)
        reads = []
        for first, rest in chains(value.body):
            is_row = first.kind == "name" and first.value in value.parameters
            if first.kind == "field" or (is_row and rest and rest[0].kind == "field"):
                reads.append(MTable(filters=(*row.column(rest[0].value if is_row else first.value),)))
            elif first.kind != "name" or is_row:
                pass
            elif _WHOLE_ROW.fullmatch(first.value) and row.filters:
                reads.append(MTable(doubt="its Power Query reads whole rows"))
            elif first.value in value.scope or _DATABASE.fullmatch(first.value):
                if isinstance(called := value.scope.get(first.value, lambda: None)(), _Function):
                    reads.append(self._reads(called, row))
                read = self._as_table(self._chain(first, rest, value.scope))
                reads.append(
                    read if read.is_one_column else opaque([read], "its Power Query looks into another table")
                )
        return combined(reads)


def _navigated(place: _Place, key: object) -> _Place:
    key = key if isinstance(key, dict) else {}
    if "Item" in key:
        database = _known(key["Catalog"]) if "Catalog" in key else next(iter(place.names), None)
        return _Place(
            place.dialect, (database, _known(key.get("Schema")), _known(key["Item"])), is_table=True
        )
    name, kind = _known(key.get("Name")), text(key.get("Kind"))
    names = {"Database": (), "Schema": (*place.names, None)[:1]}.get(kind, place.names)
    if kind not in ("Database", "Schema") and len(names) == 1 and name and "." in name:
        return _Place(place.dialect, (*names, *name.split(".", 1)), is_table=True)
    is_table = kind in ("Table", "View")
    # Where a database has no schemas, what is called the database stands in a schema's place.
    return _Place(place.dialect, (*names, name), is_table)


def _parameter_name(written: Sequence[MToken]) -> str:
    is_optional = written[0].value == "optional" and len(written) > 1
    return written[1].value if is_optional else written[0].value


def _known(value: object) -> str | None:
    return value if isinstance(value, str) and _UNKNOWN not in value else None
