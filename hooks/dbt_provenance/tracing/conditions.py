"""Reads a clause's condition again, for the columns that it equates and the predicates on each table."""

from collections.abc import Iterator

from sqlglot import exp

from dbt_provenance.tracing.scopes import Clause
from dbt_provenance.tracing.structure import BaseColumns, Equality
from dbt_provenance.tracing.values import Role, Value


def origins_of(value: Value) -> BaseColumns:
    columns = frozenset(each[:2] for each in value.kept if isinstance(each, tuple))
    words = frozenset(each for each in value.kept if isinstance(each, str))
    return BaseColumns(columns, "computed" in words, words - {"computed"})


def condition_of(clause: Clause) -> exp.Expr | None:
    if isinstance(clause.node, (exp.Join, exp.Merge)):
        return clause.node.args.get("on")
    is_filter = isinstance(clause.node, (exp.Where, exp.PreWhere, exp.Having, exp.Qualify))
    return clause.node.this if is_filter else None


def value_in(clause: Clause, node: exp.Expr) -> Value:
    clause.scope.alias_rule = clause.alias_rule
    return clause.scope.value(node)


def conjuncts(clause: Clause) -> Iterator[exp.Expr]:
    """The parts that every row must meet."""
    pending = [condition] if (condition := condition_of(clause)) else []
    while pending:
        node = pending.pop()
        if isinstance(node, exp.And):
            pending += [node.expression, node.this]
        elif isinstance(node, exp.Paren):
            pending.append(node.this)
        else:
            yield node


def using_keys(clause: Clause) -> list[tuple[Value, Value]]:
    has_keys = clause.node.args.get("using_cond" if isinstance(clause.node, exp.Merge) else "using")
    if not has_keys and clause.node.text("method").upper() != "NATURAL":
        return []
    keys = [value for value in clause.values if not (value.doubt or "").startswith("natural join")]
    return list(zip(keys[::2], keys[1::2], strict=False))


def equalities(clause: Clause) -> list[Equality]:
    condition, is_join = condition_of(clause), isinstance(clause.node, (exp.Join, exp.Merge))
    nodes = condition.dfs(prune=lambda node: isinstance(node, exp.Query)) if condition else ()
    tests = [node for node in nodes if isinstance(node, (exp.EQ, exp.NullSafeEQ, exp.In))]
    keys = using_keys(clause)
    found = [Equality(origins_of(one), origins_of(other), len(keys) == 1, True) for one, other in keys]
    for test in tests:
        if far := test.args.get("query") or test.expression:
            is_alone = not is_join or len(tests) == 1 or test.find_ancestor(exp.And) is None
            left, right = (origins_of(value_in(clause, side)) for side in (test.this, far))
            found.append(Equality(left, right, is_alone, is_join))
    return found


def predicates(clause: Clause) -> Iterator[tuple[str, str]]:
    """Each table and a condition on its columns alone."""
    for part in conjuncts(clause):
        columns = list(part.find_all(exp.Column))
        if (
            part.find(exp.Query, exp.AggFunc, exp.Window)
            or len({each.table.lower() for each in columns} - {""}) > 1
        ):
            continue
        bases = [_base(value_in(clause, column)) for column in columns]
        if all(bases) and len({base[0] for base in bases if base}) == 1:
            whole = exp.Paren(this=part.copy())
            for column, base in zip(list(whole.find_all(exp.Column)), filter(None, bases), strict=True):
                column.replace(exp.column(base[1]))
            yield next(filter(None, bases))[0], clause.scope.sql(whole.this)


def _base(value: Value) -> tuple[str, str] | None:
    """The one base column that a value is, unchanged."""
    is_copy = len(value.edges) == 1 and value.kept == value.edges and not value.doubt
    return next((edge[:2] for edge in value.edges if is_copy and edge[2] is Role.IDENTITY), None)
