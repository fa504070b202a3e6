"""How steps and the writes of hooks are laid out in the version tables."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from dbt_provenance.graph.lineage import DerivationStep, Input, Lineage, TracedColumn

STEP_FIELDS = "kind, step_sql, step_name, query_name, branch, phase, places"
"""Columns share most clauses, so each step has one row. Its `places` are `ordinal:position` pairs."""
EVERY_ROW = 0
"""The ordinal that stands for the node's own steps."""


def step_rows(lineage: Lineage, stable_sql: Callable[[str], str]) -> list[tuple[Any, ...]]:
    """The values of `STEP_FIELDS`. `stable_sql` gives the SQL to store for a step's."""
    places = defaultdict(list)
    for ordinal, steps in enumerate([lineage.steps, *(column.steps for column in lineage.columns)]):
        for position, step in enumerate(steps, start=1):
            places[step].append(f"{ordinal}:{position}")
    return [(*step._replace(sql=stable_sql(step.sql)), " ".join(found)) for step, found in places.items()]


def steps_from_rows(rows: Iterable[Sequence[Any]]) -> Mapping[int, tuple[DerivationStep, ...]]:
    """By column's ordinal."""
    found: dict[int, dict[int, DerivationStep]] = defaultdict(dict)
    for kind, sql, name, scope, branch, phase, places in rows:
        step = DerivationStep(kind, sql, name, scope or "", branch and int(branch), phase or "")
        for ordinal, position in (place.split(":") for place in places.split()):
            found[int(ordinal)][int(position)] = step
    return {ordinal: tuple(steps[one] for one in sorted(steps)) for ordinal, steps in found.items()}


def write_as_json(write: Lineage) -> list[Any]:
    """Of what a hook writes elsewhere, only the edges are kept."""
    columns = [(one.name, one.status, one.inputs, one.reason) for one in write.columns]
    return [write.target, write.status, write.reason, write.tables, write.rows, columns]


def write_from_json(fields: Sequence[Any]) -> Lineage:
    target, status, reason, tables, rows, listed = fields
    columns = tuple(
        TracedColumn(name, its_status, tuple(map(Input._make, inputs)), reason=its_reason)
        for name, its_status, inputs, its_reason in listed
    )
    return Lineage(
        status, reason, columns, tuple(map(Input._make, rows)), tables=tuple(tables), target=target
    )
