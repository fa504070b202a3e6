"""The tracer's front door."""

from collections.abc import Collection

from sqlglot import exp

from dbt_provenance.graph.lineage import Lineage
from dbt_provenance.tracing import writes
from dbt_provenance.tracing.catalog import Catalog, Tables
from dbt_provenance.tracing.dialects import dialect_named
from dbt_provenance.tracing.expressions import value_of
from dbt_provenance.tracing.parsing import DeclinedError, is_tracing, parse
from dbt_provenance.tracing.queries import relation_of
from dbt_provenance.tracing.results import lineage_of
from dbt_provenance.tracing.scopes import Context, Scope
from dbt_provenance.tracing.stack import with_room

_QUERIES = (exp.Query, exp.Values, exp.Pivot)


def trace_sql(
    sql: str,
    dialect: str = "duckdb",
    tables: Tables | None = None,
    *,
    default_database: str | None = None,
    default_schema: str | None = None,
    open_tables: Collection[str] = (),
) -> Lineage:
    """The column lineage of one statement. What cannot be proven is reported in it, and never raised.

    `tables` maps each `database.schema.table` to its columns and their types, in order. Those named in
    `open_tables` may have more columns than are listed. The defaults complete a shorter name in the SQL.

    >>> lineage = trace_sql("select sum(amount) as total from t", "duckdb", {"t": {"amount": "int"}})
    >>> [(column.name, column.inputs[0].column, column.inputs[0].subtype) for column in lineage.columns]
    [('total', 'amount', 'AGGREGATION')]
    """
    try:
        parser, rules = dialect_named(dialect)
    except ValueError:
        return Lineage("unresolved", f"the SQL dialect {dialect} is not supported")

    def attempt() -> Lineage:
        catalog = Catalog(tables or {}, open_tables, (default_database, default_schema), parser)
        token = is_tracing.set(True)
        try:
            return _trace(
                parse(sql, parser, rules.family), Context(parser, rules, catalog, relation_of, value_of)
            )
        finally:
            is_tracing.reset(token)

    try:
        return with_room(attempt)
    except DeclinedError as error:
        return Lineage("unresolved", str(error))
    except RecursionError:
        return Lineage("unresolved", "the statement is nested too deeply")
    except Exception as error:  # One model's odd syntax tree must not cost the others their lineage.
        return Lineage("unresolved", f"the tracer failed on this statement: {type(error).__name__}")


def _trace(statement: exp.Expr, context: Context) -> Lineage:
    scope = Scope(context)
    target = writes.target_of(statement, scope)
    if isinstance(statement, writes.WRITES):
        return lineage_of(writes.written_by(statement, target, scope), target, context)
    if not isinstance(statement, _QUERIES):
        raise DeclinedError("the statement is not a query, and does not write one to a table")
    relation = scope.query(statement)
    if not relation.fields:
        raise DeclinedError("the query gives no columns")
    return lineage_of(relation, target, context)
