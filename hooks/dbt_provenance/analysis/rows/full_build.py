"""Takes out of a model's SQL what only its incremental runs need, leaving the logic of a full build.

The SQL on record is that of the code's first build, which after an edit is an incremental run.
"""

import re
from collections.abc import Iterator, Sequence

from sqlglot import exp

from dbt_provenance.analysis.parsing import parsed
from dbt_provenance.analysis.rows.tables import TableName, table_name
from dbt_provenance.graph.lineage import DerivationStep
from dbt_provenance.tracing.project.incremental import FIRST_RUN, LATER_RUNS
from dbt_provenance.tracing.project.jinja.holes import VARIES
from dbt_provenance.warehouses import Engine

_ANY = "9081726354"
"""Stands for a value that varies, so that its SQL can be parsed."""


def drop_incremental_filters(
    query: exp.Expr, own: TableName, engine: Engine, steps: Sequence[DerivationStep]
) -> None:
    """Drop each condition that reads the model's own table, or that by its `steps` only later runs have."""
    first = {_outline(one) for one in _recorded(steps, engine, "", FIRST_RUN)}
    later = {_outline(one) for one in _recorded(steps, engine, LATER_RUNS)} - first
    pattern = "|".join(re.sub(f"'?{_ANY}'?", ".*", re.escape(one)) for one in later)
    for term in list(_terms(query)):
        is_later = later and not _is_in_a_column(term) and re.fullmatch(pattern, text := _outline(term))
        if (is_later and text not in first) or any(
            table_name(one, engine) == own for one in term.find_all(exp.Table)
        ):
            term.replace(exp.true())


def is_full_build_known(steps: Sequence[DerivationStep], engine: Engine) -> bool:
    """From any run's SQL, and of any version. Not if later runs lack a condition, or have one that varies."""
    later = {_outline(one) for one in _recorded(steps, engine, LATER_RUNS)}
    is_fixed = not any(_ANY in one for one in later)
    return is_fixed and later.issuperset(map(_outline, _recorded(steps, engine, FIRST_RUN)))


def _recorded(steps: Sequence[DerivationStep], engine: Engine, *phases: str) -> Iterator[exp.Expr]:
    for step in steps if any(one.phase for one in steps) else ():
        if step.kind == "filter" and step.phase in phases:
            clause = parsed(f"select 1 {step.sql.replace(VARIES, _ANY)}", engine.name)
            yield from _terms(clause) if clause else ()


def _terms(query: exp.Expr) -> Iterator[exp.Expr]:
    for clause in query.find_all(exp.Where, exp.Having, exp.Qualify):
        condition = clause.this.unnest()
        yield from condition.flatten() if isinstance(condition, exp.And) else [condition]


def _is_in_a_column(node: exp.Expr) -> bool:
    while node.parent and not (node.arg_key == "expressions" and isinstance(node.parent, exp.Select)):
        node = node.parent
    return bool(node.parent)


def _outline(term: exp.Expr) -> str:
    """A step names a table by its model."""

    def plain(node: exp.Expr) -> exp.Expr:
        if isinstance(node, exp.Column):
            return exp.column(node.name)
        return exp.Placeholder() if isinstance(node, exp.Table) else node

    return exp.paren(term.unnest()).transform(plain).sql(comments=False).lower()
