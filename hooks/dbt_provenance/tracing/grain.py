"""Which values tell a relation's rows apart. Nothing is assumed of a base table's keys."""

from collections.abc import Callable, Mapping
from functools import cache

from sqlglot import exp

from dbt_provenance.tracing import conditions
from dbt_provenance.tracing.joins import repeated_logic
from dbt_provenance.tracing.scopes import Clause
from dbt_provenance.tracing.values import Rows, Value

Grain = frozenset[str] | str | None
"""The logic of values that no two rows share, or the table with a row for each. None if not proven."""

_KEEP_THE_GRAIN = frozenset({"where", "prewhere", "having", "qualify", "order by", "limit", "cross join"})
_SET_THE_GRAIN = frozenset({"group by", "distinct", "distinct on"})


class Grains:
    """`numbered` has the keys of each `row_number()`'s partition, by its logic."""

    def __init__(self, numbered: Mapping[str, frozenset[str]]) -> None:
        self._numbered = numbered
        self.of: Callable[[Rows], Grain] = cache(self._find)

    def _find(self, rows: Rows) -> Grain:
        clause = rows.clause
        if rows.table:
            return rows.table
        if rows.step in ("aggregate", "one row"):
            return frozenset()
        if clause and rows.step in _SET_THE_GRAIN:
            return None if any(value.doubt for value in clause.values) else _logic_of(*clause.values)
        if rows.step in _KEEP_THE_GRAIN:
            first = self._first_of_each(clause) if clause else None
            return self.of(rows.before[0]) if first is None else first
        if rows.step == "cross":
            return self.of(rows.before[0]) if self.of(rows.before[1]) == frozenset() else None
        return self._of_join(rows, clause) if clause and isinstance(clause.node, exp.Join) else None

    def _first_of_each(self, clause: Clause) -> Grain:
        """The partition's keys, where a filter keeps one row number."""
        for part in conditions.conjuncts(clause):
            if isinstance(part, exp.EQ) and part.expression.is_int:
                keys = self._numbered.get(conditions.value_in(clause, part.this).logic)
                if keys is not None:
                    return keys
        return None

    def _of_join(self, rows: Rows, clause: Clause) -> Grain:
        """A join on all the keys of its right side repeats no row of its left."""
        if len(sides := rows.before[0].before) != 2 or clause.node.text("side").upper() in ("RIGHT", "FULL"):
            return None
        left, right = map(self.of, sides)
        if clause.node.text("kind").upper() in ("SEMI", "ANTI"):
            return left
        if not isinstance(right, frozenset):
            return None
        pairs = conditions.using_keys(clause) + [
            (conditions.value_in(clause, part.this), conditions.value_in(clause, part.expression))
            for part in conditions.conjuncts(clause)
            if isinstance(part, (exp.EQ, exp.NullSafeEQ)) and not _is_within_one_table(part)
        ]
        keys = {value.logic for pair in pairs for value in pair}
        in_view = keys | _logic_of(*clause.scope.frame.relation.values)
        repeats = {logic: repeated_logic(logic, clause.node.index or 0) for logic in right}
        return left if all((new if new in in_view else old) in keys for old, new in repeats.items()) else None


def _is_within_one_table(test: exp.Expr) -> bool:
    tables = [column.table.lower() for column in test.find_all(exp.Column)]
    return len(tables) > 1 and len(set(tables)) == 1 and all(tables)


def _logic_of(*values: Value) -> frozenset[str]:
    return frozenset(value.logic for value in values)
