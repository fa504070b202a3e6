"""The column lineage of one statement or dataset."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from dbt_provenance.graph.unique import unique

Status = Literal["resolved", "partial", "unresolved"]
EdgeType = Literal["DIRECT", "INDIRECT"]
Subtype = Literal[
    "IDENTITY", "TRANSFORMATION", "AGGREGATION", "CONDITIONAL", "WINDOW", "SORT", "JOIN", "FILTER", "GROUP_BY"
]
Origin = Literal["parsed", "declared", "reported"]
StepKind = Literal["value", "operand", "join", "filter", "group", "distinct", "limit", "reshape", "omitted"]
Action = Literal["query", "create", "insert", "update", "merge", "delete", "alter", "none"]

STAR = "*"
"""The name of the entry that stands for columns which cannot be listed."""
WRITING_CTE = "a CTE that writes is not supported"
"""The reason given for a statement that writes other tables than its `target`."""


class Input(NamedTuple):
    """A base column that feeds a value, or filters, joins or groups rows, in OpenLineage's terms.

    `table` and `column` are spelled as the schema that the tracer was given spells them.
    """

    table: str
    column: str
    type: EdgeType
    subtype: Subtype
    masking: bool = False
    origin: Origin = "parsed"


class Function(NamedTuple):
    """A function or macro of the warehouse that a user has defined."""

    name: str
    """With as many of its qualifiers as are known."""
    parameters: tuple[str, ...]
    body: str | None
    """An expression or a query. None if it is not SQL."""
    columns: tuple[str, ...] = ()
    """The names in `returns table (...)`."""


class DerivationStep(NamedTuple):
    """One expression or clause of a column's derivation.

    A `value` is on the column's own path, and an `operand` is a value that only a clause reads.
    """

    kind: StepKind
    sql: str
    name: str | None = None
    """What a value or an operand is called in its query."""
    scope: str = ""
    """The CTE or subquery that it stands in. It is empty for the outermost query."""
    branch: int | None = None
    """Which branch of a set operation, counted from one."""
    phase: str = ""
    """When it runs, if not with the node's own SQL on every run: `post-hook`, `later runs` and the like."""


@dataclass(frozen=True, slots=True)
class TracedColumn:
    """One output column.

    `expression` is the SQL that computes it, for a person to read. `logic` is a digest of that
    computation followed through CTEs: formatting, comments, aliases and the column's own name
    leave it unchanged.
    """

    name: str
    status: Status
    inputs: tuple[Input, ...] = ()
    expression: str | None = None
    reason: str | None = None
    logic: str | None = None
    steps: tuple[DerivationStep, ...] = ()
    """From inputs to output, with the clauses that bear on this column."""


@dataclass(frozen=True, slots=True)
class Lineage:
    """Where each column of a result comes from, and what filters, joins or groups its rows.

    Every input listed is proven. A status other than `resolved` means that some may be missing,
    and `reason` says why.
    """

    status: Status
    reason: str | None = None
    columns: tuple[TracedColumn, ...] = ()
    rows: tuple[Input, ...] = ()
    distinct: tuple[Input, ...] = ()
    """Those of `rows` that are there only because a `select distinct` passes them on to the result."""
    tables: tuple[str, ...] = ()
    """Every relation or file that the statement reads, whether or not a column comes from it."""
    row_logic: str | None = None
    """A digest of the joins, filters and grouping, as `TracedColumn.logic` is of a value."""
    reads: tuple[tuple[str, str], ...] = ()
    """Each (table, column) that the SQL names, even where it reaches no output: removing one breaks it."""
    missing: tuple[tuple[str, str], ...] = ()
    """Each (table, column) that the SQL names and the table's known schema lacks."""
    unbound: tuple[str, ...] = ()
    """Each column name that nothing in its scope has, be that a table or a CTE."""
    declared_tables: tuple[str, ...] = ()
    """Those of `tables` that only `meta.lineage` names."""
    warnings: tuple[str, ...] = ()
    """Where `meta.lineage` is unusable, or contradicts the SQL."""
    target: str | None = None
    """The table that the statement writes, if it is no plain query. `columns` are then that table's."""
    action: Action = "query"
    """What it does to `target`. `none` is for a statement that moves no data, such as a grant."""
    dropped: tuple[str, ...] = ()
    """The columns that an `alter table` drops or renames. Those that it adds are among `columns`."""
    unknown_functions: tuple[str, ...] = ()
    """Those that it calls, and that are neither the warehouse's own nor among the definitions given."""
    steps: tuple[DerivationStep, ...] = ()
    """The filters, joins and groupings of the result as a whole."""
    writes: tuple["Lineage", ...] = ()
    """What a node's hooks put into other tables, each of which is a `target`."""
    is_dated: bool = False
    """Whether an earlier release stored it. It then has no steps, and its digests compare with no others."""

    def all_steps(self) -> tuple[DerivationStep, ...]:
        """Each once, though a clause is among the steps of every column that it bears on."""
        return unique(self.steps, *[column.steps for column in self.columns])

    def to_dict(self) -> dict[str, Any]:
        """`columns` holds only real columns, and `rows` is split in two."""
        listed = [each for each in self.columns if each.name != STAR or each.status == "resolved"]
        steps, distinct = {step: step._asdict() for step in self.all_steps()}, set(self.distinct)
        return {
            "status": self.status,
            "reason": self.reason,
            "columns": [
                {
                    "name": column.name,
                    "status": column.status,
                    "inputs": [source._asdict() for source in column.inputs],
                    "expression": column.expression,
                    "steps": list(map(steps.__getitem__, column.steps)),
                    "reason": column.reason,
                }
                for column in listed
            ],
            "rows": [source._asdict() for source in self.rows if source not in distinct],
            "distinct": [source._asdict() for source in self.distinct],
            "tables": list(self.tables),
            "declared_tables": list(self.declared_tables),
            "warnings": list(self.warnings),
        }
