"""A query cut into stages: CTEs whose rows are numbered and hold the numbers of the rows that they read.

A stage has the columns `id` and `c1` to `cN`, then its links. Each is computed once, so ties in a
window or the order of a sum cannot differ between finding a row and finding its inputs.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from importlib.resources import files
from itertools import count

from sqlglot import Dialect, exp

PREFIX = "_provenance_"
Describe = Callable[[str], Sequence[str]]
"""The names of a query's columns, from the warehouse, which does not run it. Raises `WarehouseError`."""
TableName = tuple[str, ...]


@dataclass(frozen=True)
class JoinSide:
    """A side of a join that may find no match."""

    name: str
    join: str
    condition: str


@dataclass(frozen=True)
class Link:
    """A column of row numbers of `upstream`: one number, or an array if `many`. Null is no match."""

    column: str
    upstream: "Stage"
    many: bool = False
    side: JoinSide | None = None


@dataclass(eq=False)
class Stage:
    name: str
    columns: tuple[str, ...]
    sql: str
    links: tuple[Link, ...] = ()
    partitions: tuple[str, ...] = ()
    """Columns that number each window's partitions."""
    filtered: bool = False
    """Only rows with `kept` go on. The rest stay because they are in the same windows."""
    literals: dict[int, str] = field(default_factory=dict)
    """Untyped constants by position. A union must see them as written to give them a type."""
    table: TableName | None = None
    """Set where the stage reads a stored dataset."""

    @property
    def rows(self) -> str:
        """What follows FROM to read the stage's result."""
        return f"{self.name} where kept" if self.filtered else self.name

    @property
    def upstream(self) -> list["Stage"]:
        return [link.upstream for link in self.links]

    def tables(self) -> list["Stage"]:
        return [stage for stage in in_order([self]) if stage.table]


class Stages:
    """Makes the stages of one statement, and gives them names that no model uses."""

    def __init__(self, dialect: str, describe: Describe) -> None:
        self.dialect = dialect
        self._describe = describe
        self._numbers = count(1)
        self._tables: dict[TableName, Stage] = {}

    def new_name(self, kind: str) -> str:
        return f"{PREFIX}{kind}_{next(self._numbers)}"

    def sql(self, node: exp.Expr) -> str:
        return node.sql(self.dialect, comments=False)

    def describe(self, sql: str, upstream: Iterable[Stage] = ()) -> tuple[str, ...]:
        ctes = [(stage.name, stage.sql) for stage in in_order(upstream)]
        return tuple(self._describe(with_ctes(ctes, f"select * from ({sql}) as described")))

    def numbered(self, sql: str, aliases: Sequence[str]) -> str:
        return f"select row_number() over () as id, * from ({sql}) as staged({', '.join(aliases)})"

    def table(self, name: TableName, sql: str) -> Stage:
        """The one stage of a stored dataset, however many models read it."""
        if name not in self._tables:
            query = f"select * from {sql}"
            columns = self.describe(query)
            numbered = self.numbered(query, positions(columns))
            self._tables[name] = Stage(self.new_name("table"), columns, numbered, table=name)
        return self._tables[name]

    def distinct(self, stage: Stage) -> Stage:
        columns = positions(stage.columns)
        listed = ", ".join(columns)
        sql = f"select {listed}, array_agg(id) from {stage.rows} group by {listed}"
        return Stage(
            self.new_name("distinct"),
            stage.columns,
            self.numbered(sql, [*columns, "merged"]),
            links=(Link("merged", stage, many=True),),
            literals=stage.literals,
        )

    def union_all(self, left: Stage, right: Stage, by_name: bool) -> Stage:
        # The links come first because BY NAME appends the columns that only the right has.
        no_row = "cast(null as bigint)"
        arm = f"select {{}} as {PREFIX}left, {{}} as {PREFIX}right, {{}} from {{}}".format
        sql = (" union all by name " if by_name else " union all ").join(
            [
                arm("id", no_row, self.named(left, literals=True), left.rows),
                arm(no_row, "id", self.named(right, literals=True), right.rows),
            ]
        )
        columns = self.describe(sql, [left, right])[2:] if by_name else left.columns
        return Stage(
            self.new_name("union"),
            columns,
            self.numbered(sql, ["from_left", "from_right", *positions(columns)]),
            links=(Link("from_left", left), Link("from_right", right)),
        )

    def named(self, stage: Stage, literals: bool = False, names: Sequence[str] | None = None) -> str:
        """A select list that gives a stage's columns their names back."""
        constants = stage.literals if literals else {}
        return ", ".join(
            f"{constants.get(index, f'c{index + 1}')} as {self.sql(exp.to_identifier(name, quoted=True))}"
            for index, name in enumerate(names or stage.columns)
        )


def table_name(table: exp.Table, dialect: str) -> TableName:
    """A table's name as the warehouse resolves it. A call such as `read_csv(...)` is named by its text."""
    rules = Dialect.get_or_raise(dialect)
    return tuple(
        rules.normalize_identifier(part.copy()).name
        if isinstance(part, exp.Identifier)
        else part.sql(dialect)
        for part in table.parts
    )


def positions(columns: Sequence[str]) -> list[str]:
    return [f"c{number}" for number in range(1, len(columns) + 1)]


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


def with_ctes(ctes: Sequence[tuple[str, str]], sql: str) -> str:
    if not ctes:
        return sql
    return "with " + ",\n".join(f"{name} as materialized ({body})" for name, body in ctes) + f"\n{sql}"


def template(name: str, **parts: object) -> str:
    return files(__package__).joinpath("sql").joinpath(f"{name}.sql").read_text("utf-8").format(**parts)
