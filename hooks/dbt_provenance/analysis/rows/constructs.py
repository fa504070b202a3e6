"""What row tracing declines, and what else it must know of a model's SQL before rewriting it."""

import re
from collections.abc import Iterator

from sqlglot import exp

from dbt_provenance.analysis.parsing import parse_statement
from dbt_provenance.analysis.volatile import is_random, is_volatile
from dbt_provenance.errors import ProvenanceError
from dbt_provenance.graph.placeholders import PLACEHOLDER
from dbt_provenance.graph.project import AUDIT_COLUMNS
from dbt_provenance.tracing.parsing import DeclinedError
from dbt_provenance.warehouses import verbatim

STAGED = "staged"
"""Marks, in a node's `meta`, the select through which a FROM item reads its stage."""

_DECLINED_CLAUSES = {
    "limit": "LIMIT",
    "offset": "OFFSET",
    "sample": "SAMPLE",
    "pivots": "PIVOT or UNPIVOT",
    "into": "SELECT INTO",
    "locks": "FOR UPDATE",
    "match": "MATCH_RECOGNIZE",
    "connect": "CONNECT BY",
}
# Jinja writes the run's time and id into the SQL as text.
_RUN_LITERAL = re.compile(r"\d{4}-\d\d-\d\d|[0-9a-f]{8}-[0-9a-f]{4}-")


class UntraceableError(ProvenanceError):
    """The SQL uses something that rows cannot be traced through with certainty."""

    def __init__(self, construct: str) -> None:
        self.construct = construct
        super().__init__(f"Rows cannot be traced through {construct}.")


def parse_model(sql: str, dialect: str) -> exp.Expr:
    try:
        return parse_statement(sql, dialect)
    except DeclinedError as error:
        raise UntraceableError(f"SQL that cannot be read ({error})") from error


def parse_table(sql: str, dialect: str) -> exp.Table:
    """A relation as dbt writes it, which may be a call that reads files."""
    table: exp.Table = parse_model(exp.select("*").from_(verbatim(sql)).sql(), dialect).args["from_"].this
    return table


def parse_condition(text: str, dialect: str) -> exp.Expr:
    """The user's `--where`. It is written out again from its tree, so it stays one expression."""
    advice = '--where takes one condition, such as "customer_id = 7".'
    try:
        condition = parse_statement(text, dialect)
    except DeclinedError as error:
        raise ProvenanceError(f"{advice} This is not a valid condition: {error}.") from error
    if not isinstance(condition, exp.Condition):
        raise ProvenanceError(advice)
    for node in condition.walk():
        if isinstance(node, (exp.DML, exp.Into, exp.Lock)) or _uses_sequence(node):
            raise ProvenanceError(f"--where may only read, and this writes: {node.sql(dialect)}")
    return condition


def decline_clauses(node: exp.Expr) -> None:
    for clause, name in _DECLINED_CLAUSES.items():
        if node.args.get(clause):
            raise UntraceableError(name)


def decline_expressions(select: exp.Select) -> None:
    """Call this once the FROM items are replaced, so that any table left is read by an expression."""
    for node in own_nodes(select):
        if _is_expression_query(node) and reads_tables(node):
            raise UntraceableError(_subquery_name(node))
        if isinstance(node, exp.PositionalColumn):
            raise UntraceableError("a positional column (#n)")
        if _uses_sequence(node):
            raise UntraceableError(f"{node.name.lower()}()")
        if is_random(*_call_of(node)) and _clause_of(node, select) not in ("expressions", "order"):
            raise UntraceableError("a random value in a filter, join or grouping")


def own_nodes(select: exp.Select) -> Iterator[exp.Expr]:
    """The nodes of a select, down to the queries nested in it but not inside them."""
    for node in select.walk(prune=lambda node: node is not select and isinstance(node, exp.Select)):
        if node is not select:
            yield node


def reads_tables(node: exp.Expr) -> bool:
    return any(not is_generated(table) for table in node.find_all(exp.Table))


def is_generated(table: exp.Table) -> bool:
    """Whether a table function makes its rows from its arguments, unlike `read_csv`."""
    call = table.this
    if isinstance(call, exp.Identifier):
        return False
    return isinstance(call, exp.GenerateSeries) or any(
        not _is_option_name(column) for column in table.find_all(exp.Column)
    )


def unstable_columns(query: exp.Expr) -> frozenset[str]:
    """The lower-case names of columns whose values need not come out the same a second time."""
    names = set(AUDIT_COLUMNS)
    aliases = list(query.find_all(exp.Alias))
    while found := {
        alias.alias.lower()
        for alias in aliases
        if alias.alias.lower() not in names and any(_is_unstable(node, names) for node in alias.walk())
    }:
        names |= found
    return frozenset(names)


def is_unrepeatable(query: exp.Expr, written: str) -> bool:
    """Whether it writes, draws lots, or holds a run's time or id, which the `written` code does not."""

    def is_of_its_run(node: exp.Expr) -> bool:
        alias = node.find_ancestor(exp.Alias)
        is_stamp = alias and alias.alias.lower() in AUDIT_COLUMNS
        return bool(_RUN_LITERAL.match(node.name)) and node.name not in written and not is_stamp

    return not isinstance(query, exp.Query) or any(
        isinstance(node, exp.DML | exp.Into | exp.TableSample)
        or is_random(*_call_of(node))
        or (node.is_string and is_of_its_run(node))
        for node in query.walk()
    )


def filters_by_clock(query: exp.Expr) -> bool:
    return any(is_volatile(*_call_of(node)) for where in query.find_all(exp.Where) for node in where.walk())


def _is_expression_query(node: exp.Expr) -> bool:
    return isinstance(node, exp.Select) and not node.meta.get(STAGED)


def _is_unstable(node: exp.Expr, names: set[str]) -> bool:
    if isinstance(node, exp.Column):
        return node.name.lower() in names
    if node.is_string:
        return bool(_RUN_LITERAL.match(node.name) or PLACEHOLDER.search(node.name))
    if isinstance(node, (exp.ArrayAgg, exp.GroupConcat, exp.JSONArrayAgg)):
        return node.find(exp.Order) is None
    return is_volatile(*_call_of(node))


def _is_option_name(column: exp.Column) -> bool:
    return isinstance(column.parent, (exp.EQ, exp.PropertyEQ, exp.Kwarg)) and column.arg_key == "this"


def _call_of(node: exp.Expr) -> tuple[str, bool]:
    """The function that a node calls, if any, in lower case, and whether it is given arguments."""
    if not isinstance(node, exp.Func):
        return "", False
    name = node.name if isinstance(node, exp.Anonymous) else node.sql_name()
    return name.lower(), bool(list(node.iter_expressions()))


def _uses_sequence(node: exp.Expr) -> bool:
    return isinstance(node, exp.Anonymous) and node.name.lower() in ("nextval", "setval")


def _clause_of(node: exp.Expr, select: exp.Select) -> str | None:
    while node.parent is not None and node.parent is not select:
        node = node.parent
    return node.arg_key


def _subquery_name(query: exp.Expr) -> str:
    user = query.parent
    while isinstance(user, exp.Query) and not isinstance(user, exp.Select):
        user = user.parent
    if isinstance(user, exp.Exists):
        return "an EXISTS subquery"
    if isinstance(user, exp.In):
        return "an IN subquery"
    return "a subquery in an expression"
