"""Runs the steps of a trace so that each is computed once: as CTEs if the warehouse can, else as tables."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from typing import NamedTuple
from uuid import uuid4

from sqlglot import exp

from dbt_provenance.analysis.rows.reading import as_json, from_json, read, read_only, read_values
from dbt_provenance.errors import WarehouseError
from dbt_provenance.store.warehouse import Row, Warehouse
from dbt_provenance.warehouses import union_all, verbatim
from dbt_provenance.warehouses.templates import verbatim_source

PREFIX = "_provenance_"
Reports = dict[tuple[str, str], list[Row]]
"""The rows of each report, by its stage's name and its own."""

_names_in = re.compile(rf"\b{PREFIX}[a-z]+_\d+\b").findall
_SCRATCH = re.compile(r"scratch_(\d{14})_[0-9a-f]{8}_\d+")


class WorkspaceStep(NamedTuple):
    name: str
    sql: str
    is_cheap: bool = False
    """Whether it may be computed again by each step that reads it, which spares a table."""


class Workspace:
    def __init__(self, warehouse: Warehouse, model: exp.Table) -> None:
        """Any tables are made beside the `model`."""
        self._warehouse = warehouse
        self._engine = warehouse.engine
        self._model = model
        self._tables: dict[str, str] = {}
        self._stem = ""

    def describe(self, steps: Sequence[WorkspaceStep], query: exp.Expr) -> list[str]:
        """The names of a query's columns. The warehouse reads no row for them."""
        empty = self._engine.tree("select * from :query as described limit 0", query=query)
        with read_only(self._warehouse):
            return self._warehouse.describe(self._engine.sql(self._with(steps, empty)))

    def run(self, steps: Sequence[WorkspaceStep], reports: Mapping[tuple[str, str], exp.Expr]) -> Reports:
        """A step's table is used again by a later call."""
        found: Reports = defaultdict(list)
        if not self._engine.create_scratch:
            keys = list(reports)
            arms = [
                as_json(self._engine, reports[key]).select(f"{n} as report") for n, key in enumerate(keys)
            ]
            for row in read(self._warehouse, self._with(steps, union_all(arms), materialized=True)):
                found[keys[row["report"]]].append(from_json(row["body"]))
            return found
        for step in steps:
            if not step.is_cheap and step.name not in self._tables:
                self._create(step, steps)
        for key, report in reports.items():
            found[key] = read_values(self._warehouse, self._with(steps, report))
        return found

    def close(self) -> None:
        for table in self._tables.values():
            self._drop(table)

    def _with(
        self, steps: Sequence[WorkspaceStep], query: exp.Expr, materialized: bool | None = None
    ) -> exp.Expr:
        """The query with a CTE for each step that it needs."""
        needed, ctes = set(_names_in(self._engine.sql(query))), []
        for name, sql, _ in reversed(steps):
            if name in needed:
                table = self._tables.get(name)
                body = exp.select("*").from_(verbatim(table) if table else verbatim_source(sql))
                needed.update(() if table else _names_in(sql))
                alias = exp.TableAlias(this=exp.to_identifier(name))
                ctes.append(exp.CTE(this=body, alias=alias, materialized=materialized))
        query = query.copy()
        query.set("with_", exp.With(expressions=ctes[::-1]) if ctes else None)
        return query

    def _create(self, step: WorkspaceStep, steps: Sequence[WorkspaceStep]) -> None:
        self._stem = self._stem or self._new_stem()
        sql = self._engine.sql(self._with(steps, exp.select("*").from_(verbatim_source(step.sql))))
        # Noted first, since an interrupted statement may yet finish.
        table = self._tables[step.name] = f"{self._stem}{uuid4().int % 10**8}"
        try:
            self._warehouse.execute(self._engine.create_scratch.format(table=table, query=sql))
        except WarehouseError:
            self._drop(self._tables.pop(step.name))
            raise

    def _new_stem(self) -> str:
        now, model = datetime.now(timezone.utc), self._model
        name = f"scratch_{now:%Y%m%d%H%M%S}_{uuid4().hex[:8]}_"
        schema = ".".join(self._engine.sql(part) for part in model.parts[:-1])
        kept = ""
        if "{kept}" in self._engine.scratch_name:
            place = self._warehouse.call_macro(
                "scratch_schema", database=model.catalog or None, schema=model.db
            )
            kept = place["name"]
            # What a command that was killed has left.
            for old in filter(None, map(_SCRATCH.fullmatch, place["tables"])):
                if old[1] < f"{now - timedelta(days=1):%Y%m%d%H%M%S}":
                    self._drop(f"{kept}.{old[0]}")
        return self._engine.scratch_name.format(schema=schema, kept=kept, name=name)

    def _drop(self, table: str) -> None:
        with suppress(WarehouseError):
            self._warehouse.execute(
                self._engine.sql("drop table if exists :scratch", scratch=verbatim(table))
            )
