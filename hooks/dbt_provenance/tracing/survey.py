"""Gathers a statement's `Structure` from the steps that its rows went through."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from sqlglot import exp

from dbt_provenance.graph.unique import unique
from dbt_provenance.iterables import grouped
from dbt_provenance.tracing import conditions
from dbt_provenance.tracing.functions import is_aggregate
from dbt_provenance.tracing.grain import Grain, Grains
from dbt_provenance.tracing.relations import RowSet
from dbt_provenance.tracing.results import sql_writer
from dbt_provenance.tracing.scopes import Clause, Context, Scope
from dbt_provenance.tracing.steps import written
from dbt_provenance.tracing.structure import Join, Structure, Use
from dbt_provenance.tracing.values import Kept, Rows, Value

_KEEP_THE_VALUE = (exp.Cast, exp.Lower, exp.Upper, exp.Trim, exp.Nullif, exp.Min, exp.Max, exp.AnyValue)
_COLLAPSING = frozenset({"aggregate", "distinct", "distinct on", "limit", "qualify", "set operation"})
_CONFINED: dict[type[exp.Expr], str] = {
    exp.Where: "FILTER",
    exp.Having: "FILTER",
    exp.Qualify: "FILTER",
    exp.Group: "GROUP_BY",
    exp.Join: "JOIN",
}


class Survey:
    """Trace a statement in its `context`, which notes more of each value, and then ask for the structure."""

    def __init__(self, context: Context) -> None:
        self.context = replace(context, trace_value=self._value, keeps_clauses=True)
        self._plain_value = context.trace_value
        self._numbered: dict[str, frozenset[str]] = {}

    def _value(self, node: exp.Expr, scope: Scope) -> Value:
        value, node = self._plain_value(node, scope), _bare(node)
        if isinstance(node, exp.Window) and isinstance(node.this, exp.RowNumber) and not node.alias:
            keys = node.args.get("partition_by") or ()
            self._numbered[value.logic] = frozenset(scope.value(key).logic for key in keys)
        is_wrapper = isinstance(node, (*_KEEP_THE_VALUE, exp.Coalesce, exp.Null))
        return value._replace(kept=_kept(node, scope)) if is_wrapper else value

    def structure(self, statement: exp.Expr, result: RowSet) -> Structure:
        uses: dict[str, Use] = {}
        clauses: dict[int, Clause] = {}
        for rows, use in self._uses(result):
            if rows.table:
                uses[rows.table] = _both(uses.get(rows.table, use), use)
            elif rows.clause:
                clauses.setdefault(id(rows.clause.node), rows.clause)
        in_order = [clauses[id(node)] for node in statement.dfs() if id(node) in clauses]
        equalities = [conditions.equalities(clause) for clause in in_order]
        grain = Grains(self._numbered).of(result.rows)
        summarises = any(is_aggregate(node) or isinstance(node, exp.Window) for node in statement.walk())
        sql_of = sql_writer(self.context)
        return Structure(
            origins={
                each.name.text: conditions.origins_of(each.value) for each in result.fields if not each.gap
            },
            uses=uses,
            joins=tuple(
                Join(_kind(clause.node), written(clause.text, sql_of), tuple(found))
                for clause, found in zip(in_order, equalities, strict=True)
                if isinstance(clause.node, exp.Join)
            ),
            equalities=tuple(each for found in equalities for each in found),
            predicates=_predicates(in_order),
            grain=_columns_for(grain, result),
            grain_table=grain if isinstance(grain, str) else None,
            summarises=summarises,
        )

    def _uses(self, result: RowSet) -> Iterator[tuple[Rows, Use]]:
        """Each step, once for each way in which the result depends on it."""
        aside = Use(collapsed=True, leads=False)
        pending = [*((value.rows, aside) for value in result.values if value.rows), (result.rows, Use())]
        seen = set(pending)
        while pending:
            yield (visit := pending.pop())
            for earlier in self._before(*visit):
                if earlier not in seen:
                    seen.add(earlier)
                    pending.append(earlier)

    def _before(self, rows: Rows, use: Use) -> Iterator[tuple[Rows, Use]]:
        node = rows.clause.node if rows.clause else None
        if use.optional and node and type(node) in _CONFINED and rows.step != "cross join":
            use = use._replace(confined=use.confined | {_CONFINED[type(node)]})
        aside = use._replace(collapsed=True, leads=False)
        yield from ((value.rows, aside) for value in rows.inputs if value.rows)
        if rows.step in _COLLAPSING or isinstance(node, exp.Group) or self._tests_a_row_number(rows.clause):
            use = use._replace(collapsed=True)
        kind = _kind(node) if isinstance(node, exp.Join) and rows.step != "cross join" else None
        sides = rows.before[0] if kind else rows
        if sides.step == "cross":
            left, right = sides.before
            yield left, use._replace(optional=use.optional or kind == "right")
            yield right, use._replace(optional=use.optional or kind == "left", leads=False)
        else:
            yield from ((earlier, use) for earlier in rows.before)

    def _tests_a_row_number(self, clause: Clause | None) -> bool:
        condition = conditions.condition_of(clause) if clause and self._numbered else None
        inside = condition.walk(prune=lambda node: isinstance(node, exp.Query)) if condition else ()
        return clause is not None and any(
            conditions.value_in(clause, node).logic in self._numbered
            for node in inside
            if isinstance(node, exp.Column)
        )


def _columns_for(grain: Grain, result: RowSet) -> tuple[str, ...] | None:
    """The output columns that hold a grain's values, if all of those are selected."""
    names = {field.value.logic: field.name.text for field in reversed(result.fields) if not field.gap}
    if not isinstance(grain, frozenset) or not grain <= names.keys():
        return None
    keys = {names[logic] for logic in grain}
    return tuple(field.name.text for field in result.fields if field.name.text in keys)


def _predicates(clauses: Sequence[Clause]) -> dict[str, tuple[str, ...]]:
    found = unique(*map(conditions.predicates, clauses))
    by_table = grouped(found, lambda predicate: predicate[0])
    return {table: tuple(sql for _, sql in own) for table, own in by_table.items()}


def _bare(node: exp.Expr) -> exp.Expr:
    while isinstance(node, (exp.Paren, exp.Alias)):
        node = node.this
    return node


def _kept(node: exp.Expr, scope: Scope) -> Kept:
    """A default that is a literal makes a value no less its column's."""
    normalizations: set[str] = set()
    while isinstance(node, _KEEP_THE_VALUE):
        if isinstance(node, exp.Cast) and node.to.is_type(*exp.DataType.INTEGER_TYPES):
            normalizations.add("integer")
        elif isinstance(node, (exp.Lower, exp.Upper)):
            normalizations.add(node.key)
        node = _bare(node.this)
    if isinstance(node, exp.Coalesce):
        choices = [each for each in (node.this, *node.expressions) if not isinstance(each, exp.Literal)]
    else:
        choices = [] if isinstance(node, exp.Null) else [node]
    return frozenset(normalizations).union(*(scope.value(each).kept for each in choices))


def _kind(join: exp.Join) -> str:
    if join.kind in ("SEMI", "ANTI"):
        return join.kind.lower()
    has_condition = join.method or any(map(join.args.get, ("on", "using")))
    return join.side.lower() or ("inner" if has_condition else "cross")


def _both(one: Use, other: Use) -> Use:
    """A table that is read twice matters in the ways of each."""
    return Use(
        one.optional and other.optional,
        one.collapsed or other.collapsed,
        one.confined | other.confined,
        one.leads or other.leads,
    )
