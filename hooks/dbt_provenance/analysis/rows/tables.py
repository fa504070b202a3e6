"""The tables that a model's SQL names, and how to make it read something else in their place."""

from sqlglot import exp

from dbt_provenance.analysis.rows.constructs import parse_table
from dbt_provenance.warehouses import Engine

TableName = tuple[str, ...]


def table_name(table: exp.Table | str, engine: Engine) -> TableName:
    """A table's name as the warehouse resolves it. A call such as `read_csv(...)` is named by its text."""
    parsed = parse_table(table, engine.name) if isinstance(table, str) else table
    return tuple(
        engine.dialect.normalize_identifier(part.copy()).name
        if isinstance(part, exp.Identifier)
        else engine.sql(part)
        for part in parsed.parts
    )


def replace_table(table: exp.Table, source: exp.Expr) -> None:
    """Read `source` instead, by the name that the query knows the table by."""
    shorten_references(table)
    if not table.alias and isinstance(table.this, exp.Identifier):
        table.set("alias", exp.TableAlias(this=table.this.copy()))
    table.set("this", source)
    table.set("db", None)
    table.set("catalog", None)


def shorten_references(table: exp.Table) -> None:
    """`schema.table.column` must become `table.column` once the table is only an alias."""
    if table.db and (select := table.parent_select):
        for column in select.find_all(exp.Column):
            if (column.db.lower(), column.table.lower()) == (table.db.lower(), table.name.lower()):
                column.set("db", None)
                column.set("catalog", None)
