"""`with` clauses. Each CTE is traced once, in order, so that a long chain does not deepen the stack."""

from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter

from sqlglot import exp

from dbt_provenance.tracing.relations import RowSet, untraceable
from dbt_provenance.tracing.scopes import Cte, Scope
from dbt_provenance.tracing.sources import as_table
from dbt_provenance.tracing.steps import Block

MAX_ROUNDS = 200
"""A recursive CTE needs one round for each column that a value moves through."""


def with_ctes(node: exp.Expr, outer: Scope) -> Scope:
    """The scope in which the node's own CTEs can be named."""
    clause = node.args.get("with_")
    if not clause:
        return outer
    scope = outer.inner()
    scope.ctes = dict(outer.ctes)
    is_recursive = bool(clause.args.get("recursive"))
    for definition in _dependencies_first(clause.expressions) if is_recursive else clause.expressions:
        may_recurse = is_recursive or not scope.rules.recursion_needs_keyword
        if may_recurse and isinstance(definition.this.unnest(), exp.Union):
            cte = _define_recursively(definition, scope)
            if clause.args.get("search") or clause.args.get("cycle"):
                added = untraceable("search and cycle clauses are not supported")
                cte.relation = cte.relation.with_fields([*cte.relation.fields, added])
        else:
            _define(definition, _body(definition, scope), scope)
    return scope


def _body(definition: exp.CTE, scope: Scope) -> RowSet:
    return scope.query_in(Block(definition.alias), definition.this)


def _define(definition: exp.CTE, relation: RowSet, scope: Scope) -> Cte:
    alias = definition.args["alias"]
    name = scope.rules.name(alias)
    cte = scope.ctes[name.key] = Cte(name, as_table(relation, alias, scope))
    return cte


def _define_recursively(definition: exp.CTE, scope: Scope) -> Cte:
    """Start from the first branch, and go round until no column gains an input."""
    union = anchor = definition.this.unnest()
    while isinstance(anchor, exp.SetOperation):
        anchor = anchor.this
    cte = _define(definition, with_ctes(union, scope).query_in(Block(definition.alias, 1), anchor), scope)
    for _ in range(MAX_ROUNDS):
        before, cte = cte, _define(definition, _body(definition, scope), scope)
        if not before.is_used or _inputs(before.relation) == _inputs(cte.relation):
            return cte
    reason = f"the recursive CTE {cte.name.text} moves values through more than {MAX_ROUNDS} columns"
    cte.relation = RowSet.opaque(reason, cte.relation.rows)
    return cte


def _inputs(relation: RowSet) -> list[object]:
    return [(value.edges, bool(value.doubt)) for value in relation.values]


def _dependencies_first(definitions: Sequence[exp.CTE]) -> Sequence[exp.CTE]:
    """Under `with recursive`, a CTE may read one that is defined after it."""
    positions = {definition.alias.lower(): position for position, definition in enumerate(definitions)}
    needs = {
        position: {positions.get(table.name.lower(), position) for table in tables if not table.db}
        - {position}
        for position, tables in enumerate(definition.find_all(exp.Table) for definition in definitions)
    }
    try:
        return [definitions[position] for position in TopologicalSorter(needs).static_order()]
    except CycleError:
        return definitions
