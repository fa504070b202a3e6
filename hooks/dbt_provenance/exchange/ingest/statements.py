"""SQL that ran outside dbt, as mentions of datasets. Only names come out of it, never an expression."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from dbt_provenance import tracing
from dbt_provenance.exchange.ingest.namespaces import Home
from dbt_provenance.exchange.ingest.script import TokenizedStatement, statements_in
from dbt_provenance.exchange.ingest.search_path import SearchPath
from dbt_provenance.graph.lineage import Lineage
from dbt_provenance.graph.project import Relation, Schema, relation_named
from dbt_provenance.graph.reports import Mention, ReportedEdge, in_order
from dbt_provenance.warehouses import engine_for

ColumnsOf = Callable[[list[Relation]], Mapping[str, Schema]]

_MOST_REMEMBERED = 10_000


class Statements:
    """Traces statements against the warehouse's real columns, which it asks for once a table."""

    def __init__(self, home: Home, columns_of: ColumnsOf) -> None:
        self.default_path = SearchPath(
            home.adapter, home.database, (engine_for(home.adapter).usual_schema or home.schema,)
        )
        self._home = home
        self._columns_of = columns_of
        self._schemas: dict[str, Schema] = {}
        self._remembered: dict[tuple[object, ...], Lineage] = {}

    def columns(self, tables: Iterable[str]) -> dict[str, Schema]:
        """A table that does not exist has none."""
        tables = list(tables)
        unknown = [one for table in tables if table not in self._schemas and (one := relation_named(table))]
        found = self._columns_of(unknown) if unknown else {}
        return {table: self._schemas.setdefault(table, found.get(table, {})) for table in tables}

    def learn(self, table: str, columns: Iterable[str]) -> None:
        """A table that a statement created need not exist any more."""
        schema = dict.fromkeys(columns, "")
        if schema and list(schema) != list(self._schemas.get(table, ())):
            self._schemas[table] = schema
            self._remembered.clear()

    def forget(self, table: str) -> None:
        """Once a table is dropped or altered, the warehouse is asked for the columns of that name again."""
        if self._schemas.pop(table, None):
            self._remembered.clear()

    def is_system_table(self, table: str) -> bool:
        """A bare `pg_class` is given the default schema, where a user's own `pg_orders` has columns."""
        *_, schema, name = f".{table.lower()}".split(".")
        if schema in ("pg_catalog", "information_schema"):
            return True
        return name.startswith("pg_") and not self.columns([table])[table]

    def trace(self, statement: TokenizedStatement, path: SearchPath, expected: Sequence[str] = ()) -> Lineage:
        """A name that is not written in full means one of `expected`, if any fits."""
        # Most of a log is a few statements over and over, with other values.
        key = (statement.shape, path, *expected)
        if key not in self._remembered:
            if len(self._remembered) >= _MOST_REMEMBERED:
                self._remembered.clear()
            self._remembered[key] = self._trace(statement, path, expected)
        return self._remembered[key]

    def written_by(self, lineage: Lineage, target: str) -> Mention:
        def fqn(table: str) -> str:
            return self._home.dataset_at(table).fqn

        named = [(one.name, one.inputs) for one in lineage.columns if one.status != "unresolved"]
        # Some engines name a column that has no alias after its expression, literals and all.
        kept = [(name, inputs) for name, inputs in named if name and "'" not in name and "(" not in name]
        edges = [
            *(ReportedEdge(fqn(table)) for table in lineage.tables),
            *(ReportedEdge(None, column=name) for name, inputs in kept if not inputs),
            *(
                ReportedEdge(fqn(one.table), one.column, name, one.type, one.subtype, one.masking)
                for name, inputs in (*kept, (None, lineage.rows))
                for one in inputs
            ),
        ]
        dataset = self._home.dataset_at(target)
        others = in_order(edge for edge in edges if edge.parent != dataset.fqn)
        is_complete = lineage.status == "resolved" and len(kept) == len(named)
        return Mention(dataset, "output", edges=others, is_complete=is_complete)

    def with_lineage(
        self, mentions: Sequence[Mention], sql: str, dialect: str, is_tracked: bool
    ) -> list[Mention]:
        """An event's datasets, with the column lineage that its SQL proves.

        Another system's SQL may have run anywhere, so it counts only for tables that its event names.
        """
        tables = [one.dataset.fqn for one in mentions if one.dataset.namespace is None]
        if not is_tracked and (len(tables) < len(mentions) or not tables):
            return list(mentions)
        outputs = {one.dataset.fqn: one for one in mentions if one.role == "output"}
        only = next(iter(outputs)) if len(outputs) == 1 else None
        path = self.default_path._replace(dialect=dialect or self.default_path.dialect)
        traced = [self.trace(one, path, tables) for one in statements_in(sql, path.dialect) if one.is_whole]
        for lineage in traced:
            target = lineage.target or (only if len(traced) == 1 else None)
            is_named = target in outputs and {*lineage.tables} <= {*tables}
            if target and lineage.tables and (is_tracked or is_named):
                written = self.written_by(lineage, target)
                before = outputs.get(target, replace(written, edges=()))
                edges = in_order([*before.edges, *written.edges])
                outputs[target] = replace(
                    before, edges=edges, is_complete=before.is_complete and written.is_complete
                )
        inputs = [one for one in mentions if one.role == "input"]
        is_many = len(outputs) > 1
        return inputs + [
            replace(one, names_parents=True) if is_many and one.edges else one for one in outputs.values()
        ]

    def _trace(self, statement: TokenizedStatement, path: SearchPath, expected: Sequence[str]) -> Lineage:
        sql = statement.sql
        if expected:
            lineage = _traced(sql, path, self.columns(expected))
            if {*_tables_in(lineage)} <= {*expected}:
                return lineage
        if len(path.schemas) != 1:
            return self._trace_along_path(sql, path, statement.words[0] in ("create", "select"))
        # The first pass only finds out which tables there are.
        outline = _traced(sql, path, {}, path.schemas[0])
        schemas = self.columns(_tables_in(outline))
        return _traced(sql, path, schemas, path.schemas[0]) if any(schemas.values()) else outline

    def _trace_along_path(self, sql: str, path: SearchPath, creates: bool) -> Lineage:
        """A table is created in the first schema. One that no schema has now could have been in any."""
        outline = _traced(sql, path, {})
        tables = []
        for name in _tables_in(outline):
            places = (
                [name] if "." in name else [Relation(path.database, one, name).fqn for one in path.schemas]
            )
            if "." not in name and not (name == outline.target and creates):
                places = [place for place, columns in self.columns(places).items() if columns]
            if not places and not self.is_system_table(name):
                return Lineage("unresolved", f"no schema on the search path has the table {name}")
            tables += places[:1]
        return _traced(sql, path, self.columns(tables))


def _traced(sql: str, path: SearchPath, tables: Mapping[str, Schema], schema: str | None = None) -> Lineage:
    return tracing.trace_sql(sql, path.dialect, tables, default_database=path.database, default_schema=schema)


def _tables_in(lineage: Lineage) -> list[str]:
    return [*lineage.tables, *filter(None, [lineage.target])]
