"""What the tracer knows of a value, and of the rows that it sits in."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

if TYPE_CHECKING:
    from sqlglot import exp


class Role(IntEnum):
    """OpenLineage's subtypes. The first three are direct, and the rest indirect."""

    IDENTITY = 0
    TRANSFORMATION = 1
    AGGREGATION = 2
    CONDITIONAL = 3
    WINDOW = 4
    SORT = 5
    JOIN = 6
    FILTER = 7
    GROUP_BY = 8
    DISTINCT = 9
    """Reported as `GROUP_BY`, since OpenLineage has no subtype for it."""


DIRECT = frozenset({Role.IDENTITY, Role.TRANSFORMATION, Role.AGGREGATION})

_FIRST_INDIRECT = Role.CONDITIONAL

Edge = tuple[str, str, Role, bool]
"""A base table, its column, the role that it plays, and whether it is masked on the way."""


Kept = frozenset[Edge | str]
"""The base columns whose value is kept, each normalization on the way, and `computed` for any other value."""
COMPUTED: Kept = frozenset(["computed"])


_new = tuple.__new__
"""A named tuple's own constructor takes twice as long."""


def chained(outer: Role, inner: Role) -> Role:
    """The role of two steps together: the outermost that is indirect, or else the stronger change."""
    return inner if inner > outer < _FIRST_INDIRECT else outer


class Shape(Protocol):
    """Shapes are worked out on demand: few are ever looked into, and nested ones can be very large."""

    @property
    def depth(self) -> int:
        """How many arrays are wrapped around the innermost value."""

    @property
    def members(self) -> Any:
        """The fields of the innermost value as a `RowSet`, if that is a struct. Else None."""

    @property
    def is_map(self) -> bool: ...

    @property
    def by_position(self) -> bool:
        """Whether its fields are paired with another struct's by position, whatever their names."""


class Value(NamedTuple):
    """An expression, reduced to the base columns behind it."""

    edges: frozenset[Edge]
    logic: str
    """Equal for two values that are computed alike."""
    doubt: str | None = None
    """Why some edges may be missing."""
    rows: Rows | None = None
    """The row inputs of its subqueries. They count only if the value is used."""
    shape: Shape | None = None
    sql: exp.Expr | str | None = None
    """The last expression that did more than pass the value on."""
    steps: int = 0
    """The expressions on its path, as bits of the statement's `StepLog`."""
    clauses: int = 0
    """The steps that bear on it besides those of its rows, as when it comes through a left join."""
    kept: Kept = COMPUTED

    def with_step(self, step: int = 0, clauses: int = 0) -> Value:
        edges, logic, doubt, rows, shape, sql, steps, own, kept = self
        return _new(Value, (edges, logic, doubt, rows, shape, sql, steps | step, own | clauses, kept))

    def with_logic(self, logic: str) -> Value:
        return _new(Value, (self.edges, logic, *self[2:]))

    def with_sql(self, sql: exp.Expr | str) -> Value:
        edges, logic, doubt, rows, shape, _, steps, clauses, kept = self
        return _new(Value, (edges, logic, doubt, rows, shape, sql, steps, clauses, kept))


Operand = tuple[Value, Role, bool]
"""A value, the role that it plays in something larger, and whether that masks it."""


_HASHER = hashlib.blake2b(digest_size=8)
"""A copy is made sooner than a new one."""


def digest(parts: Iterable[str]) -> str:
    hasher = _HASHER.copy()
    hasher.update("\0".join(parts).encode(errors="replace"))
    return hasher.hexdigest()


def constant(logic: str) -> Value:
    return Value(frozenset(), logic, sql=logic)


def unknown(reason: str) -> Value:
    return Value(frozenset(), "?", doubt=reason)


def combine(
    uses: Sequence[Operand], logic: str, shape: Shape | None = None, sql: exp.Expr | str | None = None
) -> Value:
    """The value that is computed from others."""
    edges: set[Edge] = set()
    doubt = None
    subqueries = []
    steps = clauses = 0
    for value, role, masks in uses:
        steps |= value.steps
        clauses |= value.clauses
        if role or masks:
            for table, column, inner, masked in value.edges:
                edges.add((table, column, inner if inner > role < _FIRST_INDIRECT else role, masks or masked))
        else:
            edges |= value.edges
        doubt = doubt or value.doubt
        if value.rows:
            subqueries.append(value.rows)
    rows = Rows.of(subqueries) if subqueries else None
    return _new(Value, (frozenset(edges), logic, doubt, rows, shape, sql, steps, clauses, COMPUTED))


def derived(
    step: str, values: Sequence[Value], role: Role = Role.TRANSFORMATION, shape: Shape | None = None
) -> Value:
    """The result of a named step, in which each of `values` plays the same role."""
    parts, uses = [step], []
    for value in values:
        parts.append(value.logic)
        uses.append((value, role, False))
    return combine(uses, digest(parts), shape, values[0].sql if values else None)


class Rows:
    """What filters, joins and groups a relation: one step with its inputs, and the steps before it.

    Steps link to each other and are gathered once at the end, so a long chain of CTEs copies nothing.
    """

    __slots__ = ("before", "clause", "clauses", "inputs", "logic", "outer_joins", "step", "table")

    def __init__(
        self, step: str, before: Sequence[Rows] = (), inputs: Sequence[Value] = (), logic: str | None = None
    ) -> None:
        self.step = step
        self.before = before
        self.inputs = inputs
        self.table: str | None = None
        """Set for the rows of a base table."""
        self.clause: Any = None
        """The `Clause` behind this step, where a survey keeps it."""
        self.clauses = 0
        """The steps that bear on every column."""
        self.outer_joins = 0
        """The joins that only repeat these rows, and so bear on nothing until rows are aggregated."""
        parts = [step]
        for rows in before:
            self.clauses |= rows.clauses
            self.outer_joins |= rows.outer_joins
            parts.append(rows.logic)
        for value in inputs:
            parts.append(value.logic)
        self.logic: str = logic or digest(parts)

    @staticmethod
    def of(several: Sequence[Rows]) -> Rows | None:
        if len(several) > 1:
            return Rows("all", several)
        return several[0] if several else None

    def then(self, step: str, values: Sequence[Value] = (), role: Role = Role.FILTER) -> Rows:
        """These rows after a further step, whose inputs are `values`."""
        return Rows(step, [self], [derived(step, values, role)] if values else ())

    def marked(self, step: str) -> Rows:
        """The same rows and logic, as a step of their own."""
        return Rows(step, [self], logic=self.logic)

    def with_unknown_input(self, reason: str) -> Rows:
        return self.then("unknown", [unknown(reason)])

    def all_inputs(self) -> list[Value]:
        found: list[Value] = []
        seen, pending = {self}, [self]
        while pending:
            rows = pending.pop()
            before = rows.before
            if inputs := rows.inputs:
                found += inputs
                before = [*before, *[value.rows for value in inputs if value.rows]]
            for earlier in before:
                if earlier not in seen:
                    seen.add(earlier)
                    pending.append(earlier)
        return found


ONE_ROW = Rows("one row")
