"""Runs two versions of some models' SQL on the same inputs, and compares the last model's rows."""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from sqlglot import exp

from dbt_provenance.analysis.rows.comparing import rounded
from dbt_provenance.analysis.rows.constructs import (
    UntraceableError,
    filters_by_clock,
    is_unrepeatable,
    parse_model,
)
from dbt_provenance.analysis.rows.full_build import drop_incremental_filters, is_full_build_known
from dbt_provenance.analysis.rows.reading import column_named
from dbt_provenance.analysis.rows.tables import TableName, replace_table, table_name
from dbt_provenance.graph.lineage import DerivationStep
from dbt_provenance.graph.placeholders import PLACEHOLDER
from dbt_provenance.graph.project import Schema
from dbt_provenance.graph.runs import Transformation
from dbt_provenance.tracing.project.audit import runnable
from dbt_provenance.warehouses import Engine
from dbt_provenance.warehouses.data_types import kind_of
from dbt_provenance.warehouses.templates import verbatim_source

_BILLED_BY_THE_CALL = re.compile(r"(?i)\b(ai_\w+\s*\(|(ai|ml|cortex)\.\w+\s*\()")
_COMPARED = """
    select :names, sum(provenance_side) as provenance_new, sum(1 - provenance_side) as provenance_old,
      sum(provenance_side * provenance_amount) as provenance_new_total,
      sum((1 - provenance_side) * provenance_amount) as provenance_old_total
    from (
      select :alike, provenance_side, cast(:amount as double) as provenance_amount from (
        select :read, 0 as provenance_side from provenance_0_last
        union all select :read, 1 as provenance_side from provenance_1_last
      ) as both_sides
    ) as compared group by :names
"""


class ModelVersions(NamedTuple):
    """A model's old and new code, and the steps of today's."""

    code: Sequence[Transformation]
    steps: Sequence[DerivationStep] = ()


def compared_rows(
    engine: Engine,
    models: Mapping[str, ModelVersions],
    columns: Schema,
    kept: Collection[str] = (),
    summed: str | None = None,
) -> exp.Expr:
    """Each combination of the `columns`, with its rows and its total of `summed` in each version.

    `models` is by relation, in build order. The columns that are `kept`
    hold their own values. Raises `UntraceableError`.
    """

    def alike(name: str) -> exp.Expr:
        """The union has given both sides one type, so a changed type alone is no difference."""
        value, data_type = column_named(name), columns[name]
        return (
            rounded(engine, value) if _has_fractions(engine, data_type) else engine.as_text(value, data_type)
        )

    values = [exp.alias_(alike(name), f"provenance_key_{n}") for n, name in enumerate(columns)]
    query = engine.tree(
        _COMPARED,
        names=[*map(column_named, kept), *(exp.column(one.alias) for one in values)],
        alike=[*map(column_named, kept), *values],
        amount=column_named(summed) if summed else 0,
        read=map(column_named, {**dict.fromkeys(kept), **columns}),
    )
    old, new = (list(_steps(engine, models, side)) for side in (0, 1))
    # Only what today's SQL reads and calls is known to be small and harmless.
    if _used(engine, old) - _used(engine, new):
        raise UntraceableError("a table or a function that is no longer used")
    # As text, so that each version keeps its own CTEs. For Spark they would all be moved to the top.
    for step in (*old, *new):
        step.set("this", exp.select("*").from_(verbatim_source(engine.sql(step.this))))
    query.set("with_", exp.With(expressions=[*old, *new]))
    return query


def _has_fractions(engine: Engine, data_type: str) -> bool:
    """A decimal with no places may be an id, of which every digit counts."""
    is_whole = data_type.replace(" ", "").endswith(",0)")
    return kind_of(data_type, engine) in ("decimal", "float", "double") and not is_whole


def _steps(engine: Engine, models: Mapping[str, ModelVersions], side: int) -> Iterator[exp.CTE]:
    names: dict[TableName, str] = {}
    for number, (relation, (versions, steps)) in enumerate(models.items(), start=1):
        query, own = _query(engine, versions[side]), table_name(relation, engine)
        drop_incremental_filters(query, own, engine, steps)
        is_incremental = any(one.phase for one in steps)
        if is_incremental and (filters_by_clock(query) or not is_full_build_known(steps, engine)):
            raise UntraceableError("an incremental filter that is not known")
        for table in list(query.find_all(exp.Table)):
            if table_name(table, engine) == own:
                raise UntraceableError("a model that reads itself")
            if step := names.get(table_name(table, engine)):
                replace_table(table, exp.to_identifier(step))
        name = f"provenance_{side}_{'last' if number == len(models) else number}"
        names[own] = name
        yield exp.CTE(this=query, alias=exp.TableAlias(this=exp.to_identifier(name)))


def _used(engine: Engine, steps: Sequence[exp.CTE]) -> set[object]:
    tables = (
        one for step in steps for one in step.find_all(exp.Table) if one.db or not one.name.isidentifier()
    )
    calls = (one.name.lower() for step in steps for one in step.find_all(exp.Anonymous))
    return {*(table_name(one, engine) for one in tables), *calls}


def _query(engine: Engine, code: Transformation) -> exp.Expr:
    sql = runnable(code.sql or "")
    query = parse_model(sql, engine.name)
    written = " ".join([code.code, *code.uses.values(), json.dumps(code.variables)])
    if PLACEHOLDER.search(sql) or _BILLED_BY_THE_CALL.search(sql) or is_unrepeatable(query, written):
        raise UntraceableError("SQL that cannot be run again as it was")
    return query
