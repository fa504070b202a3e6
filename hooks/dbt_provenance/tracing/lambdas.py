"""Lambdas, list comprehensions and `with(...)`, whose variables hide columns of the same name."""

from collections.abc import Sequence

from sqlglot import exp

from dbt_provenance.tracing import names
from dbt_provenance.tracing.functions import function_name
from dbt_provenance.tracing.relations import Field, RowSet
from dbt_provenance.tracing.repairs import WITH_VARIABLES
from dbt_provenance.tracing.scopes import Frame, Readers, Scope
from dbt_provenance.tracing.values import ONE_ROW, Role, Value, combine, constant, derived, digest

_TAKE_LAMBDAS = ("list", "array", "transform", "apply", "filter", "reduce", "map")


def _with_variables(variables: Sequence[exp.Expr], scope: Scope) -> Scope:
    """The function's other arguments already stand for the elements that its variables take."""
    fields = [Field(scope.rules.name(each), constant(f"variable {n}")) for n, each in enumerate(variables)]
    return _seeing(fields, scope)


def _seeing(variables: Sequence[Field], scope: Scope) -> Scope:
    inner = scope.inner(Frame.of(RowSet(variables, ONE_ROW)))
    inner.windows = scope.windows
    return inner


def _lambda(node: exp.Lambda, scope: Scope) -> Value:
    if _is_json_arrow(node):
        document = names.resolve([scope.rules.name(node.expressions[0])], node, scope)
        return derived("->", [document.value, scope.value(node.this)])
    return _with_variables(node.expressions, scope).value(node.this)


def _is_json_arrow(node: exp.Lambda) -> bool:
    """The parser reads `f(payload -> 'a')` as a lambda."""
    if len(node.expressions) != 1 or node.args.get("colon") or not node.parent:
        return False
    call = node.parent
    is_chained = isinstance(call.parent, exp.Dot) and call.arg_key == "expression"
    is_first = node is next(call.iter_expressions()) and not is_chained
    if function_name(call).startswith(_TAKE_LAMBDAS) and not is_first:
        return False
    key = node.this
    while isinstance(key, (exp.Binary, exp.Cast, exp.In, exp.Not, exp.Between)):
        key = key.this
    variable = node.expressions[0].name
    is_used = any(each.name == variable for each in node.this.find_all(exp.Identifier))
    return isinstance(key, exp.Literal) and (key.is_string or not is_used)


def fields_named_by(call: exp.Expr) -> list[str]:
    """`a` for `filter(items, x -> x.a > 0)`. None are listed if the call reads whole elements."""
    function = call.expression
    if not isinstance(function, exp.Lambda):
        return []
    variables = {variable.name.lower() for variable in function.expressions}
    names = []
    for use in function.this.find_all(exp.Identifier):
        if use.name.lower() in variables:
            if not (isinstance(use.parent, exp.Dot) and isinstance(use.parent.expression, exp.Identifier)):
                return []
            names.append(use.parent.name)
    return names


def _comprehension(node: exp.Comprehension, scope: Scope) -> Value:
    variables = [each for each in (node.expression, node.args.get("position")) if each]
    inner = _with_variables(variables, scope)
    uses = [
        (inner.value(node.this), Role.TRANSFORMATION, False),
        (scope.value(node.args["iterator"]), Role.TRANSFORMATION, False),
    ]
    if condition := node.args.get("condition"):
        uses.append((inner.value(condition), Role.CONDITIONAL, False))
    return combine(uses, digest(value.logic for value, _, _ in uses))


def _with_expression(node: exp.Anonymous, scope: Scope) -> Value:
    """BigQuery's `with(a as x, b as a + 1, a * b)`."""
    *variables, result = node.expressions
    for variable in variables:
        scope = _seeing([Field(scope.rules.name(variable.this), scope.value(variable.expression))], scope)
    return scope.value(result)


READERS: Readers = {"lambda": _lambda, "comprehension": _comprehension}
CALL_READERS: Readers = {WITH_VARIABLES: _with_expression}
