"""A query cut into stages, whose rows are numbered and say which rows they read.

A stage has the columns `id` and `c1` to `cN`, then those of its links. Each is computed once, so ties in a
window or the order of a sum cannot differ between finding a row and finding its inputs.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from itertools import count

from sqlglot import exp

from dbt_provenance.analysis.rows.reading import positions
from dbt_provenance.analysis.rows.tables import TableName
from dbt_provenance.analysis.rows.workspace import PREFIX, Workspace, WorkspaceStep
from dbt_provenance.warehouses import Engine, union_all, verbatim

NO_ROW = exp.cast(exp.null(), "bigint")


@dataclass(frozen=True)
class JoinSide:
    """A side of a join that may find no match."""

    name: str
    join: str
    condition: str
    """With its keyword: `on ...` or `using (...)`. A natural join has none."""


@dataclass(frozen=True)
class RowLink:
    """A column that holds the number of a row of `upstream`. Null is no match."""

    column: str
    upstream: "Stage"
    side: JoinSide | None = None


@dataclass(frozen=True)
class KeyLink:
    """Leads to every row of `upstream` that has the same values in columns of the same names."""

    keys: tuple[str, ...]
    upstream: "Stage"
    is_group: bool = False
    """Whether every row must find one."""


@dataclass(eq=False)
class Stage:
    name: str
    columns: tuple[str, ...]
    sql: str
    links: tuple[RowLink | KeyLink, ...] = ()
    partitions: tuple[tuple[str, ...], ...] = ()
    """For each window, the columns that hold the keys of its partitions."""
    filtered: bool = False
    """Only rows with `kept` go on. The rest stay because they are in the same windows."""
    literals: Mapping[int, exp.Expr] = field(default_factory=dict)
    """Untyped constants by position. A union must see them as written to give them a type."""
    table: TableName | None = None
    """Set where the stage reads a stored dataset."""

    @property
    def upstream(self) -> list["Stage"]:
        return [link.upstream for link in self.links]

    def select(self, *values: exp.Expr | str) -> exp.Select:
        """A query of the stage's result."""
        query = exp.select(*values).from_(self.name)
        return query.where("kept") if self.filtered else query

    def named(self, names: Sequence[str] | None = None, literals: bool = False) -> list[exp.Expr]:
        """A select list that gives the columns their names back."""
        constants = {i: one for i, one in self.literals.items() if literals or isinstance(one, exp.Null)}
        return [
            exp.alias_(constants.get(index, exp.column(place)), name, quoted=True)
            for index, (place, name) in enumerate(
                zip(positions(self.columns), names or self.columns, strict=False)
            )
        ]

    def tables(self) -> list["Stage"]:
        return [stage for stage in in_order([self]) if stage.table]


class Stages:
    """Makes the stages of one trace, and gives them names that no model uses."""

    def __init__(self, engine: Engine, workspace: Workspace) -> None:
        self.engine = engine
        self._workspace = workspace
        self._numbers = count(1)
        self._tables: dict[TableName, Stage] = {}

    def new_name(self, kind: str) -> str:
        return f"{PREFIX}{kind}_{next(self._numbers)}"

    def describe(self, query: exp.Expr, upstream: Iterable[Stage] = ()) -> tuple[str, ...]:
        """Raises `WarehouseError`."""
        return tuple(self._workspace.describe(steps_of(in_order(upstream)), query))

    def numbered(self, query: exp.Expr, aliases: Sequence[str], nulls: Iterable[int] = ()) -> str:
        """A query with an `id`, and its columns renamed. A table cannot store those `nulls` with no type."""
        untyped = {f"c{index + 1}" for index in nulls}
        values = [NO_ROW.as_(name) if name in untyped else exp.column(name) for name in aliases]
        alias = exp.TableAlias(this=exp.to_identifier("staged"))
        if self.engine.dialect.generator().SUPPORTS_TABLE_ALIAS_COLUMNS:
            alias.set("columns", [exp.to_identifier(name) for name in aliases])
        else:
            # A union takes its names from its first arm, whose nulls take any type.
            empty = "select :names from (select 1 as one) as single where 1 = 0"
            names = self.engine.tree(empty, names=[exp.null().as_(name) for name in aliases])
            query = union_all([names, exp.Subquery(this=query.copy())])
        source = exp.Subquery(this=query.copy(), alias=alias)
        return self.engine.sql(
            exp.select(exp.alias_(verbatim(self.engine.row_id), "id"), *values).from_(source)
        )

    def table(self, name: TableName, sql: str) -> Stage:
        """The one stage of a stored dataset, however many models read it."""
        if name not in self._tables:
            query = exp.select("*").from_(verbatim(sql))
            columns = self.describe(query)
            numbered = self.numbered(query, positions(columns))
            self._tables[name] = Stage(self.new_name("table"), columns, numbered, table=name)
        return self._tables[name]

    def distinct(self, stage: Stage) -> Stage:
        columns = positions(stage.columns)
        return Stage(
            self.new_name("distinct"),
            stage.columns,
            self.numbered(stage.select(*columns).distinct(), columns),
            links=(KeyLink(tuple(columns), stage),),
            literals=stage.literals,
        )

    def union_all(self, left: Stage, right: Stage, by_name: bool) -> Stage:
        # The links come first because BY NAME appends the columns that only the right has.
        number = exp.column("id")
        arms = [
            stage.select(
                first.as_(f"{PREFIX}left"), second.as_(f"{PREFIX}right"), *stage.named(literals=True)
            )
            for stage, first, second in ((left, number, NO_ROW), (right, NO_ROW, number))
        ]
        query = exp.Union(this=arms[0], expression=arms[1], distinct=False, by_name=by_name)
        columns = self.describe(query, [left, right])[2:] if by_name else left.columns
        nulls = {} if by_name else {i: left.literals[i] for i in nulls_of(left) & nulls_of(right)}
        return Stage(
            self.new_name("union"),
            columns,
            self.numbered(query, ["from_left", "from_right", *positions(columns)], nulls),
            links=(RowLink("from_left", left), RowLink("from_right", right)),
            literals=nulls,
        )


def nulls_of(stage: Stage) -> set[int]:
    return {index for index, value in stage.literals.items() if isinstance(value, exp.Null)}


def in_order(
    stages: Iterable[Stage], upstream: Callable[[Stage], list[Stage]] = lambda stage: stage.upstream
) -> list[Stage]:
    """These stages and all that they read, upstream first."""
    edges: dict[Stage, list[Stage]] = {}
    pending = list(stages)
    while pending:
        stage = pending.pop()
        if stage not in edges:
            edges[stage] = upstream(stage)
            pending.extend(edges[stage])
    return list(TopologicalSorter(edges).static_order())


def steps_of(stages: Iterable[Stage]) -> list[WorkspaceStep]:
    return [WorkspaceStep(stage.name, stage.sql) for stage in stages]
