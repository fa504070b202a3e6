"""Checks lineage against what a database really does, with no part of the tracer involved.

The same tables exist in several schemas, each with one column changed. A column whose change shows in a
query's result must be in that query's lineage.
"""

import random
from collections import Counter

from tests.tracing.casebook import tables_for

_ROWS = 12


class Oracle:
    """`execute` runs a statement, and gives its column names and rows."""

    def __init__(self, execute, dialect):
        self._execute = execute
        self._tables = {name.rpartition(".")[2]: columns for name, columns in tables_for(dialect).items()}
        self._is_postgres = dialect == "postgres"
        self._variants = [(table, column) for table, columns in self._tables.items() for column in columns]
        self._create("raw", None)
        for table, column in self._variants:
            self._create(f"{table}_{column}", (table, column))

    def _create(self, schema, changed):
        self._execute(f"create schema {schema}")
        for table, columns in self._tables.items():
            if changed and changed[0] != table:
                continue
            values = [
                self._column(kind, random.Random(f"{table} {column} {changed == (table, column)}"))
                for column, kind in columns.items()
            ]
            definitions = ", ".join(f"{column} {kind}" for column, kind in columns.items())
            rows = ", ".join(f"({', '.join(row)})" for row in zip(*values, strict=True))
            self._execute(f"create table {schema}.{table} ({definitions})")
            self._execute(f"insert into {schema}.{table} values {rows}")

    def _column(self, kind, draw):
        def value():
            one, two = draw.randint(1, 4), draw.randint(1, 9)
            struct = f"row({one}, {two})"
            if kind == "int":
                return draw.choice([str(one)] * 9 + ["null"])
            if kind.endswith("[]"):
                return f"array[{f'{one}, {two}' if kind.startswith('int') else struct}]::{kind}"
            if kind == "jsonb":
                return f"""'[{{"sku": {one}}}]'"""
            if kind == "json":
                return f"""'{{"a": {one}}}'"""
            return f"map([{one}], [{two}])" if kind.startswith("map") else struct

        return [value() for _ in range(_ROWS)]

    def run(self, sql, schema="raw"):
        self._execute(
            f"select set_config('search_path', '{schema},raw', false)"
            if self._is_postgres
            else f"set search_path = '{schema},raw'"
        )
        return self._execute(sql)

    def effects(self, sql):
        """The output's names, and for each base column the positions of the outputs that it changes."""
        names, rows = self.run(sql)
        before = _by_column(names, rows)
        effects = {}
        for table, column in self._variants:
            if table in sql.replace(",", " ").replace(")", " ").split():
                after = _by_column(*self.run(sql, f"{table}_{column}"))
                effects[f"db.raw.{table}", column] = {n for n, values in before.items() if after[n] != values}
        return names, effects


def _by_column(names, rows):
    return {position: Counter(repr(row[position]) for row in rows) for position in range(len(names))}


def unexplained(lineage, effects):
    """Each (base column, output) where the one changes the other, and the lineage does not say so."""
    deciding = {source[:2] for source in lineage.rows}
    return [
        (source, lineage.columns[position].name)
        for source, positions in effects.items()
        for position in positions
        if source not in deciding and source not in {each[:2] for each in lineage.columns[position].inputs}
    ]


def faults_in(case, lineage, oracle):
    """Where a case's lineage contradicts the database: in its columns' names, or by a missing edge."""
    names, effects = oracle.effects(case.sql)
    traced = [column.name for column in lineage.columns]
    return unexplained(lineage, effects) if traced == names else [f"named {traced}, not {names}"]


def can_run(case, lineage):
    """Writes, and queries over tables that do not exist, are only read."""
    exists = all(table in tables_for(case.dialect) for table in lineage.tables)
    # `json_table` came with Postgres 17.
    is_available = not any(function in case.sql for function in ("my_function", "json_table"))
    return exists and is_available and lineage.status == "resolved" and not lineage.target
