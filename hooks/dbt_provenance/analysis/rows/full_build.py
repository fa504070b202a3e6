"""Takes out of a model's SQL what only its incremental runs need, leaving the logic of a full build.

The SQL on record is that of the code's first build, which after an edit is an incremental run.
"""

from collections.abc import Iterator, Sequence

from sqlglot import exp

from dbt_provenance.analysis.parsing import parsed
from dbt_provenance.analysis.rows.stages import TableName, table_name
from dbt_provenance.graph.lineage import DerivationStep
from dbt_provenance.tracing.project.incremental import FIRST_RUN, LATER_RUNS
from dbt_provenance.tracing.project.jinja.holes import VARIES
from dbt_provenance.warehouses import Engine


def drop_incremental_filters(
    query: exp.Expr, own: TableName, engine: Engine, steps: Sequence[DerivationStep]
) -> None:
    """Drop each condition that reads the model's own table, or that by its `steps` only later runs have."""
    first = {_outline(one) for one in _recorded(steps, engine, "", FIRST_RUN)}
    later = (one for one in _recorded(steps, engine, LATER_RUNS) if _outline(one) not in first)
    outlines = {_outline(one, exp.Literal) for one in later}
    for term in list(_terms(query)):
        is_later = outlines and _outline(term, exp.Literal) in outlines and _outline(term) not in first
        if is_later or any(table_name(table, engine) == own for table in term.find_all(exp.Table)):
            term.replace(exp.true())


def has_first_run_filter(steps: Sequence[DerivationStep], engine: Engine) -> bool:
    """Whether a full build has a condition that an incremental run's SQL lacks."""
    later = {_outline(one) for one in _recorded(steps, engine, LATER_RUNS)}
    return any(_outline(one) not in later for one in _recorded(steps, engine, FIRST_RUN))


def _recorded(steps: Sequence[DerivationStep], engine: Engine, *phases: str) -> Iterator[exp.Expr]:
    for step in steps if any(one.phase for one in steps) else ():
        if step.kind == "filter" and step.phase in phases:
            clause = parsed(f"select 1 {step.sql.replace(VARIES, '0')}", engine.name)
            yield from _terms(clause) if clause else ()


def _terms(query: exp.Expr) -> Iterator[exp.Expr]:
    for clause in query.find_all(exp.Where, exp.Having, exp.Qualify):
        condition = clause.this.unnest()
        yield from condition.flatten() if isinstance(condition, exp.And) else [condition]


def _outline(term: exp.Expr, *blanked: type[exp.Expr]) -> str:
    """A step names a table by its model, and a value that Jinja gave differs from run to run."""

    def plain(node: exp.Expr) -> exp.Expr:
        if isinstance(node, exp.Column):
            return exp.column(node.name)
        return exp.Placeholder() if isinstance(node, (exp.Table, *blanked)) else node

    return exp.paren(term.unnest()).transform(plain).sql(comments=False).lower()
