"""Calls of functions that users define. A body is traced like a subquery, with its parameters in view."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from sqlglot import exp

from dbt_provenance.graph.lineage import Function
from dbt_provenance.tracing.definitions import NotFollowedError
from dbt_provenance.tracing.known_functions import may_read_tables
from dbt_provenance.tracing.relations import Field, Name, RowSet
from dbt_provenance.tracing.scopes import Cte, Frame, Scope
from dbt_provenance.tracing.shapes import either
from dbt_provenance.tracing.steps import Block
from dbt_provenance.tracing.values import ONE_ROW, Value, constant, derived, unknown

_NAMED_ARGUMENTS = (exp.Kwarg, exp.PropertyEQ)


def name_of(call: exp.Anonymous, qualifier: Sequence[Name] = ()) -> list[str]:
    """In lower case. BigQuery may quote a whole path as one name."""
    return ".".join([*(part.folded for part in qualifier), call.name.lower()]).split(".")


def is_users(path: Sequence[str], scope: Scope) -> bool:
    context = scope.context
    return bool(context.definitions.named(path, 0)) or may_read_tables(
        path, scope.rules.family, context.dialect
    )


def called(
    call: exp.Anonymous, path: Sequence[str], scope: Scope, first: Sequence[Value] = ()
) -> Value | None:
    """None for a function of the warehouse's own. `first` holds the receiver of a chained call."""
    context = scope.context
    functions = context.definitions.named(path, len(first) + len(call.expressions))
    if not functions and not may_read_tables(path, scope.rules.family, context.dialect):
        return None
    arguments = [*((None, value) for value in first), *(_argument(each, scope) for each in call.expressions)]
    if not functions:
        context.definitions.unknown.add(name := ".".join(path))
        reason = f"the function {name} is not known, and may read a table"
    else:
        try:
            return either([_result(function, call, arguments, scope) for function in functions])
        except NotFollowedError as error:
            reason = str(error)
    return derived(".".join(path[-1:]), [*(value for _, value in arguments), unknown(reason)])


def rows_of(call: exp.Anonymous, path: Sequence[str], scope: Scope) -> RowSet | None:
    """What a user's function gives in a `from` clause. None if it is not among the definitions."""
    functions = scope.context.definitions.named(path, len(call.expressions))
    if not functions:
        return None
    function = functions[0]
    arguments = [_argument(each, scope) for each in call.expressions]
    try:
        if len(functions) > 1:
            raise NotFollowedError(f"cannot tell which function {function.name} is called")
        with _inside(function, arguments, scope) as (body, inner):
            for parameter, argument in zip(function.parameters, call.expressions, strict=False):
                if isinstance(argument, exp.Query):
                    name = Name.loose(parameter)
                    inner.ctes[name.key] = Cte(name, scope.query_in(None, argument))
            if not isinstance(body, exp.Query):
                return RowSet([Field(Name.loose(path[-1]), inner.value(body))], ONE_ROW)
            relation = inner.query_in(Block(function.name.rpartition(".")[2]), body)
    except NotFollowedError as error:
        scope.unnested.extend(value for _, value in arguments)
        return RowSet.opaque(str(error))
    return relation.renamed([Name.loose(column) for column in function.columns])


_Argument = tuple[str | None, Value]
"""Its name, unless it goes by position."""


def _argument(node: exp.Expr, scope: Scope) -> _Argument:
    if isinstance(node, _NAMED_ARGUMENTS):
        return node.this.name.lower(), scope.value(node.expression)
    return None, scope.value(node)


def _result(function: Function, call: exp.Expr, arguments: Sequence[_Argument], scope: Scope) -> Value:
    with _inside(function, arguments, scope) as (body, inner):
        value = inner.value(body)
    if inner.aggregates:
        scope.aggregates = True
        scope.context.definitions.aggregating.add(id(call))
    signature = f"{function.name.rpartition('.')[2]}({', '.join(function.parameters)})"
    return scope.named(Name.loose(signature), value, body).value


@contextmanager
def _inside(
    function: Function, arguments: Sequence[_Argument], caller: Scope
) -> Iterator[tuple[exp.Expr, Scope]]:
    """The body, and a scope that has only its parameters. One that is left out has a constant default."""
    by_name = {name: value for name, value in arguments if name}
    in_order = [value for name, value in arguments if not name]
    fields = []
    for position, parameter in enumerate(function.parameters):
        given = in_order[position] if position < len(in_order) else by_name.get(parameter.lower())
        fields.append(Field(Name.loose(parameter), given or constant("default")))
    own_name = Name.loose(function.name.rpartition(".")[2])
    scope = Scope(caller.context, Frame.of(RowSet(fields, ONE_ROW), [own_name]))
    scope.block, scope.parameters = caller.block, fields
    if caller.rules.family == "duckdb":
        # A macro is expanded in place, so it sees its caller's CTEs.
        scope.ctes = dict(caller.ctes)
    with caller.context.definitions.entered(function) as body:
        yield body, scope
    caller.unnested.extend(scope.unnested)
