"""The tracer's front door."""

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import TypeVar

from sqlglot import exp

from dbt_provenance.graph.lineage import Function, Lineage
from dbt_provenance.tracing import writes
from dbt_provenance.tracing.catalog import Catalog, Tables
from dbt_provenance.tracing.definitions import FunctionDefinitions
from dbt_provenance.tracing.dialects import dialect_named
from dbt_provenance.tracing.expressions import value_of
from dbt_provenance.tracing.parsing import DeclinedError, is_tracing, parse
from dbt_provenance.tracing.queries import relation_of
from dbt_provenance.tracing.relations import RowSet
from dbt_provenance.tracing.results import lineage_of
from dbt_provenance.tracing.scopes import Context, Scope
from dbt_provenance.tracing.scripts import moves_no_data
from dbt_provenance.tracing.stack import with_deep_stack
from dbt_provenance.tracing.structure import Structure
from dbt_provenance.tracing.survey import Survey

_QUERIES = (exp.Query, exp.Values, exp.Pivot)

_NO_QUERY = "the statement is not a query, and does not write one to a table"

T = TypeVar("T")


def trace_sql(
    sql: str,
    dialect: str = "duckdb",
    tables: Tables | None = None,
    *,
    default_database: str | None = None,
    default_schema: str | None = None,
    open_tables: Collection[str] = (),
    functions: Collection[Function] = (),
) -> Lineage:
    """The column lineage of one statement. What cannot be proven is reported in it, and never raised.

    `tables` maps each `database.schema.table` to its columns and their types, in order. Those named in
    `open_tables` may have more columns than are listed. The defaults complete a shorter name in the SQL.
    A call of one of `functions` is followed into its body.

    >>> lineage = trace_sql("select sum(amount) as total from t", "duckdb", {"t": {"amount": "int"}})
    >>> [(column.name, column.inputs[0].column, column.inputs[0].subtype) for column in lineage.columns]
    [('total', 'amount', 'AGGREGATION')]
    """

    def trace(statement: exp.Expr, context: Context) -> Lineage:
        scope = Scope(context)
        target = writes.target_of(statement, scope)
        lineage = lineage_of(_relation(statement, target, scope), context)
        action = writes.action_of(statement)
        if action == "query":
            return lineage
        return replace(lineage, target=target, action=action, dropped=writes.dropped_by(statement))

    defaults = (default_database, default_schema)
    try:
        lineage = _read(trace, sql, dialect, tables, open_tables, defaults, functions)
    except DeclinedError as error:
        lineage = Lineage("unresolved", str(error))
    is_doubtful = not lineage.columns or (lineage.action != "query" and lineage.status == "unresolved")
    if is_doubtful and moves_no_data(sql, dialect):
        return Lineage("unresolved", _NO_QUERY, action="none")
    return lineage


def describe_sql(
    sql: str,
    dialect: str = "duckdb",
    tables: Tables | None = None,
    *,
    default_database: str | None = None,
    default_schema: str | None = None,
    open_tables: Collection[str] = (),
    functions: Collection[Function] = (),
) -> Structure | None:
    """How one statement combines its tables, or None if it cannot be read. The arguments are `trace_sql`'s.

    >>> structure = describe_sql("select k, sum(x) from t left join u using (k) where t.a > 0 group by k")
    >>> structure.grain, structure.uses["u"].optional, structure.predicates["t"]
    (('k',), True, ('a > 0',))
    """

    def describe(statement: exp.Expr, context: Context) -> Structure:
        survey = Survey(context)
        scope = Scope(survey.context)
        return survey.structure(statement, _relation(statement, writes.target_of(statement, scope), scope))

    defaults = (default_database, default_schema)
    try:
        return _read(describe, sql, dialect, tables, open_tables, defaults, functions)
    except DeclinedError:
        return None


def _read(
    answer: Callable[[exp.Expr, Context], T],
    sql: str,
    dialect: str,
    tables: Tables | None,
    open_tables: Collection[str],
    defaults: tuple[str | None, str | None],
    functions: Collection[Function],
) -> T:
    """Raises only `DeclinedError`."""
    try:
        parser, rules = dialect_named(dialect)
    except ValueError:
        raise DeclinedError(f"the SQL dialect {dialect} is not supported") from None

    own = frozenset(function.name.rpartition(".")[2].upper() for function in functions)

    def tree_of(text: str) -> exp.Expr:
        return parse(text, parser, rules.family, own)

    def attempt() -> T:
        catalog = Catalog(tables or {}, open_tables, defaults, parser)
        token = is_tracing.set(True)
        try:
            definitions = FunctionDefinitions(functions, tree_of)
            return answer(tree_of(sql), Context(parser, rules, catalog, relation_of, value_of, definitions))
        finally:
            is_tracing.reset(token)

    try:
        return with_deep_stack(attempt)
    except DeclinedError:
        raise
    except RecursionError:
        raise DeclinedError("the statement is nested too deeply") from None
    except Exception as error:  # One model's odd syntax tree must not cost the others their lineage.
        raise DeclinedError(f"the tracer failed on this statement: {type(error).__name__}") from error


def _relation(statement: exp.Expr, target: str | None, scope: Scope) -> RowSet:
    if isinstance(statement, writes.WRITES):
        return writes.written_by(statement, target, scope)
    if isinstance(statement, exp.MultitableInserts):
        raise DeclinedError("an insert into several tables is not supported")
    if not isinstance(statement, _QUERIES):
        raise DeclinedError(_NO_QUERY)
    relation = scope.query(statement)
    if not relation.fields:
        raise DeclinedError("the query gives no columns")
    return relation
