"""Plays a world's days on DuckDB as dbt would, with the product's own sketch macros and tracer."""

import json
import re
from collections import defaultdict
from copy import copy, deepcopy
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cache, partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import duckdb
import jinja2

from benchmarks.why.faults import Fault
from benchmarks.why.worlds import START, World
from dbt_provenance.errors import WarehouseError
from dbt_provenance.graph.figures import Logic, Past, Reading
from dbt_provenance.graph.graph import Edge, Graph
from dbt_provenance.graph.lineage import Lineage
from dbt_provenance.graph.project import Node, Relation
from dbt_provenance.graph.runs import Run, Transformation
from dbt_provenance.store.measurements import histories_from
from dbt_provenance.tracing.trace import trace_sql
from dbt_provenance.warehouses import engine_for

ENGINE = engine_for("duckdb")
_MOMENT = re.compile(r"\b\d{10}\b")


class _ReturnError(Exception):
    """How dbt's `return` leaves a macro."""


class SketchMacros:
    """Those of macros/measure, with stand-ins for the few that ask dbt something."""

    def __init__(self) -> None:
        self.warehouse = lambda: ENGINE.declared
        self.column_types = lambda: {"text": "text", "number": "double", "integer": "bigint"}
        self.columns_without_values = lambda node: []
        self.kept_for_run = lambda name, value: value
        self.quote = ENGINE.quote
        self.comparable = lambda column, data_type: column
        self.spelled = lambda key, sql: ENGINE.declared[key].replace("{}", sql)
        self.now = 0
        self.seconds_at = lambda: self.now
        folder = Path(__file__).parents[2] / "macros" / "measure"
        names = {"provenance": self, "return": self._leave, "zip": zip, "modules": SimpleNamespace(re=re)}
        environment = jinja2.Environment(extensions=["jinja2.ext.do"])
        for file in ("sketches.sql", "keys.sql", "loads.sql", "types.sql"):
            text = (folder / file).read_text(encoding="utf-8")
            module = environment.from_string(
                text, {**names, "fromjson": json.loads, "tojson": json.dumps}
            ).module
            for name, macro in vars(module).items():
                vars(self).setdefault(name, partial(self._call, macro))

    def __getattr__(self, name: str) -> Any:
        raise NotImplementedError(f"The sketch macros now call {name}, which needs a stand-in here.")

    @staticmethod
    def _leave(value: object) -> None:
        raise _ReturnError(value)

    @staticmethod
    def _call(macro: Any, *arguments: object) -> Any:
        try:
            return macro(*arguments)
        except _ReturnError as returned:
            return returned.args[0]


_macros = cache(SketchMacros)


class Simulation:
    """It also serves as the `Warehouse` that segments are sought in."""

    engine = ENGINE

    def __init__(self, world: World, sees_gaps: bool = True) -> None:
        self.world, self._sees_gaps = world, sees_gaps
        self.database = duckdb.connect(config={"threads": 1})
        self.day = 0
        self._prepared: dict[str, str] = {}
        self._scans: dict[object, str] = {}
        self.runs: list[Run] = []
        self._readings, self._measurements, self._logic = (defaultdict(list) for _ in range(3))
        self._code, self._schemas, self._lineage, self._stored, self._compiled = ({} for _ in range(5))
        self.database.execute(";".join(world.creation()))

    def branch(self) -> "Simulation":
        """A copy that goes its own way until `database.rollback()`."""
        other = copy(self)
        other.world, other.runs = deepcopy(self.world), list(self.runs)
        for name in ("_readings", "_measurements", "_logic"):
            setattr(
                other, name, defaultdict(list, {key: list(one) for key, one in getattr(self, name).items()})
            )
        for name in ("_code", "_schemas", "_lineage", "_stored", "_compiled"):
            setattr(other, name, dict(getattr(self, name)))
        self.database.begin()
        return other

    def load(self, fault: Fault | None = None) -> None:
        for fact in self.world.facts:
            kept = fault.load if fault and fault.origin == fact.name else "select * from loaded"
            for statement in self.world.rewrites(fact, self.day) if "where false" not in kept else ():
                self.database.execute(statement)
            self.database.execute(
                f"insert into {fact.name} with loaded as ({self.world.load(fact, self.day)}) {kept}"
            )
        for statement in self.world.additions(self.day):
            self.database.execute(statement)
        self.day += 1

    def edit(self, name: str, old: str, new: str) -> None:
        self.world.models[name].sql = self.world.models[name].sql.replace(old, new, 1)

    def run(self, hours: float = 0) -> None:
        """`hours` after the day's usual time."""
        world, turn = self.world, len(self.runs)
        at = START + timedelta(days=self.day - 1 + world.seed % 7, hours=hours)
        self.runs.append(Run(f"run{turn}", "prod", "shop", "run", "prod", at, at))
        for name in [*world.lookups, *(one.name for one in world.facts)]:
            self._schemas[name] = self._schemas.get(name) or self._describe(name)
            self._readings[name].append(Reading(turn, rows=self._measure(name, at)))
        for name, model in world.models.items():
            sql = model.sql.format(**{one: f"memory.main.{one}" for one in model.parents}, **world.variables)
            is_new = self._compiled.get(name) != sql
            if model.materialization == "incremental" and turn:
                self.database.execute(
                    f"insert into {name} from ({sql}) where loaded_at > (select max(loaded_at) from {name})"
                )
            elif is_new:
                kind = "view" if model.materialization == "view" else "table"
                self.database.execute(f"create or replace {kind} {name} as {sql}")
            elif model.materialization == "table":
                self.database.execute(f"truncate {name}; insert into {name} {sql}")
            if is_new:
                self._trace(name, sql, turn)
            rows = self._measure(name, at) if model.materialization != "view" else None
            self._readings[name].append(Reading(turn, "success", rows, sql))

    def graph(self) -> Graph:
        models = self.world.models
        nodes = {
            name: Node(name, "source", name, "shop", Relation("memory", "main", name), f"memory.main.{name}")
            for name in self._schemas
        }
        for name, model in models.items():
            nodes[name] = replace(
                nodes[name], kind="model", materialization=model.materialization, parents=model.parents
            )
        edges = [Edge(parent, name) for name, model in models.items() for parent in model.parents]
        return Graph(nodes, edges, self._schemas, self._lineage)

    def past(self) -> Past:
        return Past(
            self.runs,
            dict(self._readings),
            dict(self._measurements),
            logic=dict(self._logic),
            code=self._code,
            dialect="duckdb",
        )

    def query(self, sql: str) -> list[dict[str, Any]]:
        try:
            cursor = self.database.execute(sql)
        except duckdb.BinderException as error:
            raise WarehouseError(str(error)) from error
        return [
            dict(zip([one[0] for one in cursor.description], row, strict=True)) for row in cursor.fetchall()
        ]

    def _describe(self, name: str) -> dict[str, str]:
        return {row["column_name"]: row["column_type"] for row in self.query(f"describe {name}")}

    def _trace(self, name: str, sql: str, turn: int) -> None:
        model = self.world.models[name]
        tables = {f"memory.main.{one}": self._schemas[one] for one in model.parents}
        lineage: Lineage = trace_sql(sql, "duckdb", tables)
        variables = {f"var:{key}": value for key, value in self.world.variables.items() if key in model.sql}
        self._code[sql] = Transformation(sql, name, model.sql, sql, variables=variables)
        self._compiled[name], self._lineage[name], self._schemas[name] = sql, lineage, self._describe(name)
        digests = {None: lineage.row_logic} | {one.name: one.logic for one in lineage.columns}
        self._logic[name].append(Logic(turn, digests))

    def _sketch(self, item: dict[str, Any], name: str) -> None:
        _macros().read_sketches(item, self._scan(name, _macros().sketch_query(item, 0)))

    def _scan(self, name: str, sql: str) -> str:
        """Planning costs more than scanning, and most tables are the same in every branch."""
        moments, sql = _MOMENT.findall(sql), _MOMENT.sub("?", sql)
        if sql not in self._prepared:
            self._prepared[sql] = f"scan_{len(self._prepared)}"
            self.database.execute(f"prepare {self._prepared[sql]} as {sql}")
        statement = f"execute {self._prepared[sql]}" + (f"({', '.join(moments)})" if moments else "")
        key = statement, self.database.execute(f"select sum(hash(*columns(*))) from {name}").fetchone()
        if key not in self._scans:
            self._scans[key] = self.query(statement)[0]["figure_1"]
        return self._scans[key]

    def _measure(self, name: str, at: datetime) -> int:
        macros = _macros()
        macros.now, is_source = int(at.timestamp()), name not in self.world.models
        item = {
            "node": {"resource_type": "source" if is_source else "model"},
            "settings": {"measure": "sketches"},
            "row": {},
            "table": {},
            "types": self._schemas[name],
            "from": name,
            "last": self._stored.get(name, {}),
        }
        self._sketch(item, name)
        for load in macros.loads_to_scan([item]):
            load["from"] = f"{name} where {load['where']}"
            self._sketch(load, name)
            macros.keep_loads([load])
        rows = item["row"]["row_count"]
        self._stored[name] = {"sketches": item["stored"], "row_count": rows}
        if not self._sees_gaps:
            item["stored"] = re.sub(r', "skipped": \d+', "", item["stored"])
        item["row"] |= {
            "run_id": self.runs[-1].id,
            "environment": "prod",
            "node_id": name,
            "dataset_fqn": name,
            "execution_ts": at,
        }
        self._measurements[name] += histories_from(macros.measurement_rows([item])["measurements"])[name]
        return rows
