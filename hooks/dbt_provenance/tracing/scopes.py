"""What is in view at one place in a statement."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sqlglot import Dialect, exp

from dbt_provenance.graph.lineage import StepKind
from dbt_provenance.tracing.catalog import Catalog
from dbt_provenance.tracing.definitions import FunctionDefinitions
from dbt_provenance.tracing.dialects import Aliases, Rules
from dbt_provenance.tracing.relations import Field, Name, RowSet, Source
from dbt_provenance.tracing.shapes import record_of
from dbt_provenance.tracing.steps import Block, StepLog, Text
from dbt_provenance.tracing.values import ONE_ROW, Rows, Value, constant


@dataclass(frozen=True)
class Context:
    """What all of a statement's scopes share."""

    dialect: Dialect
    rules: Rules
    catalog: Catalog
    trace_query: Callable[[exp.Expr, Scope], RowSet]
    trace_value: Callable[[exp.Expr, Scope], Value]
    """Queries and expressions hold each other. Passing these two around keeps imports one way."""
    definitions: FunctionDefinitions
    steps: StepLog = field(default_factory=StepLog)
    doubts: list[str] = field(default_factory=list)
    """What is not traced of the statement, though no column or row of its result depends on it."""
    keeps_clauses: bool = False
    """Whether rows keep their `Clause`. That ties scopes into cycles, which only the collector frees."""


class Clause(NamedTuple):
    """The SQL behind a step of `Rows`, with what is needed to read it again."""

    node: exp.Expr
    text: Text
    values: Sequence[Value]
    scope: Scope
    alias_rule: Aliases


class Frame(NamedTuple):
    """A `from` clause, or the part of it that has been read so far."""

    relation: RowSet
    """What `*` gives, and where a name without a qualifier is looked for."""
    sources: Mapping[str, Sequence[Source]]
    """By the folded last part of their path."""

    @staticmethod
    def of(relation: RowSet, path: Sequence[Name] = (), element: Value | None = None) -> Frame:
        return Frame(relation, {path[-1].folded: [Source(path, relation, element)]} if path else {})

    def sources_named(self, qualifier: Sequence[Name]) -> list[Source]:
        namesakes = self.sources.get(qualifier[-1].folded)
        return [each for each in namesakes if each.answers_to(qualifier)] if namesakes else []


NO_TABLES = Frame.of(RowSet([], ONE_ROW))


@dataclass
class Cte:
    name: Name
    relation: RowSet
    is_used: bool = False


class Scope:
    """One level of names. A name that it lacks is looked for in the scope around it."""

    def __init__(self, context: Context, frame: Frame = NO_TABLES, outer: Scope | None = None) -> None:
        self.context = context
        self.rules = context.rules
        self.frame = frame
        self.outer = outer
        self.ctes: dict[str, Cte] = outer.ctes if outer else {}
        self.block: Block | None = outer.block if outer else Block()
        """None inside an expression, whose own SQL already shows its subqueries."""
        self.parameters: Sequence[Field] = outer.parameters if outer else ()
        """Those of the function whose body this is."""
        self.aggregates = False
        """Whether an aggregate that is no window function has been read."""
        self.is_last_resort = False
        """Set where a subquery can see its neighbours without `lateral`, and so seldom means to."""
        self.aliases: dict[str, Field] = {}
        self.alias_rule = Aliases.HIDDEN
        self.grouped: set[str] = set()
        """The logic of each `group by` key."""
        self.windows: dict[str, exp.Expr] = {}
        self.unnested: list[Value] = []
        """The arrays that multiply this query's rows."""
        self.starred: list[str] = []
        """The base tables whose columns the select list passes on by star."""
        self.matched: Sequence[Field] | None = None
        """What `columns(...)` matched in the expression that was last read."""
        self.current_match: Field | None = None

    def inner(self, frame: Frame = NO_TABLES) -> Scope:
        return Scope(self.context, frame, self)

    def beside(self, frame: Frame) -> Scope:
        """The same level, with other tables in view."""
        scope = Scope(self.context, frame, self.outer)
        scope.ctes, scope.unnested, scope.block = self.ctes, self.unnested, self.block
        scope.parameters = self.parameters
        return scope

    def query_in(self, block: Block | None, node: exp.Expr) -> RowSet:
        """A query whose steps are told under another name."""
        own, self.block = self.block, self.block and block
        relation = self.query(node)
        self.block = own
        return relation

    def named(self, name: Name, value: Value, node: exp.Expr) -> Field:
        """The column that an expression gives, which is a step of its derivation."""
        if not self.block:
            return Field(name, value)
        step = self.context.steps.add(
            "value", node, [node.unnest() if type(node) is exp.Paren else node], self.block, name.text
        )
        return Field(name, value.with_step(step))

    def recorded(
        self,
        rows: Rows,
        kind: StepKind,
        node: exp.Expr,
        values: Sequence[Value] = (),
        text: Text = (),
        before: int | None = None,
        compared: Sequence[Value] = (),
    ) -> Rows:
        """Records the clause that made new `rows`. It reads `values`, or `compared` as whole rows."""
        text = text or [node]
        if self.context.keeps_clauses:
            rows.clause = Clause(node, text, values or compared, self, self.alias_rule)
        if self.block:
            rows.clauses |= self.context.steps.add(kind, node, text, self.block, before=before)
        for value in values:
            rows.clauses |= value.steps | value.clauses
        return rows

    def outwards(self) -> Iterator[Scope]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.outer

    def query(self, node: exp.Expr) -> RowSet:
        return self.context.trace_query(node, self)

    def value(self, node: exp.Expr) -> Value:
        return self.context.trace_value(node, self)

    def read(self, field: Field) -> Value:
        """The value of a column that the SQL names."""
        if field.base:
            self.context.catalog.reads.add(field.base)
        return field.value

    def record(self, members: RowSet) -> Value:
        """A struct, or a whole row."""
        return record_of(members, by_position=self.rules.structs_by_position)

    def unnest(self, array: exp.Expr) -> Value:
        """The value of an array that multiplies this query's rows."""
        value = self.value(array)
        self.unnested.append(
            value if (size := _written_size(array)) is None else constant(f"{size} elements")
        )
        return value

    def sql(self, node: exp.Expr) -> str:
        return node.sql(self.context.dialect, comments=False, normalize_functions="lower")


def _written_size(array: exp.Expr) -> int | None:
    """`[a, b]` has two elements whatever `a` and `b` hold, so they are no row inputs."""
    while isinstance(array, (exp.Cast, exp.Paren)):
        array = array.this
    if isinstance(array, exp.VarMap):
        array = array.args["keys"]
    if not isinstance(array, exp.Array) or array.find(exp.Query, exp.Comprehension, exp.Star, exp.Columns):
        return None
    return len(array.expressions)


Readers = Mapping[str, Callable[[Any, Scope], Value | None]]
"""For nodes that are more than the sum of their arguments, by `function_name`. None has the node walked."""
