"""The one statement that follows row numbers upstream from the rows asked about, and reports on them."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from dbt_provenance.analysis.rows.comparing import comparable
from dbt_provenance.analysis.rows.stages import PREFIX, Link, Stage, Stages, in_order, template, with_ctes
from dbt_provenance.graph.project import Schema


@dataclass(frozen=True)
class Recomputed:
    """A stored dataset's model, run again. Stored rows find their own among its rows by value."""

    stage: Stage
    schema: Schema
    ignored: frozenset[str]
    """The lower-case names of columns to leave out of that comparison."""


class Statement:
    """Returns rows of (`stage`, `report`, `body`), where the body is a JSON object.

    | `report` | The body holds |
    |---|---|
    | `total` | how many of a dataset's rows are `picked`, how many of those are `direct`, and its `size` |
    | `row` | one of those rows, with `direct` 0 if it only shares a window with a direct one |
    | `comparison` | how the stored rows differ from the recomputed ones |
    | a link's column | how many rows of that stage found no match there, as `unmatched` |
    """

    def __init__(self, stages: Stages, recomputed: Mapping[Stage, Recomputed], limit: int) -> None:
        self._stages = stages
        self._recomputed = recomputed
        self._limit = limit
        self._ctes: list[tuple[str, str]] = []
        self._picks: dict[Stage, list[str]] = defaultdict(list)
        self._reports: list[str] = []

    def pick(self, stage: Stage, alias: str, condition: str) -> None:
        """Start from the rows of a stage that meet a condition."""
        parts = {"columns": self._stages.named(stage), "rows": stage.rows, "number": f"{PREFIX}asked"}
        self._picks[stage].append(template("asked", alias=alias, condition=condition, **parts))

    def sql(self) -> str:
        stages = in_order(self._picks, self._upstream)
        self._ctes = [(stage.name, stage.sql) for stage in stages]
        for stage in reversed(stages):
            self._follow(stage)
        return with_ctes(self._ctes, "\nunion all ".join(self._reports))

    def _upstream(self, stage: Stage) -> list[Stage]:
        return [self._recomputed[stage].stage] if stage in self._recomputed else stage.upstream

    def _follow(self, stage: Stage) -> None:
        picks = " union all ".join(self._picks[stage])
        merged = f"select id, max(direct) as direct from ({picks}) as picks where id is not null group by id"
        picked = self._add("picked", merged)
        needed = self._add("needed", self._needed(stage, picked))
        for link in stage.links:
            self._follow_link(stage, link, needed)
        if stage.table:
            size = f"(select count(*) from {stage.name}) as size"
            counts = f"count(*) as picked, coalesce(sum(direct), 0) as direct, {size}"
            self._report(stage, "total", f"select {counts} from {picked}")
            self._report(stage, "row", f"select * from {needed} order by direct desc, id limit {self._limit}")
        if stage in self._recomputed:
            self._match(stage, self._recomputed[stage], picked)

    def _needed(self, stage: Stage, picked: str) -> str:
        peers = "".join(
            f" or {column} in (select {column} from {stage.name} join {picked} using (id))"
            for column in stage.partitions
        )
        return template("needed", stage=stage.name, picked=picked, in_same_partitions=peers)

    def _follow_link(self, stage: Stage, link: Link, needed: str) -> None:
        numbers = (
            f"select {f'unnest({link.column})' if link.many else link.column} as id, direct from {needed}"
        )
        self._picks[link.upstream].append(numbers)
        if link.side:
            unmatched = (
                f"select count(*) as unmatched from ({numbers}) as links where id is null and direct = 1"
            )
            self._report(stage, link.column, unmatched)

    def _match(self, stored: Stage, recomputed: Recomputed, picked: str) -> None:
        computed = recomputed.stage
        stored_values, computed_values = ["0"], ["0"]
        # DuckDB keeps the case of a name but ignores it.
        fold = str.lower if self._stages.dialect == "duckdb" else str
        numbers = {fold(name): number for number, name in enumerate(computed.columns, start=1)}
        for number, name in enumerate(stored.columns, start=1):
            if fold(name) in numbers and name.lower() not in recomputed.ignored:
                kind = (recomputed.schema.get(name, ""), self._stages.dialect)
                stored_values.append(comparable(f"c{number}", *kind))
                computed_values.append(comparable(f"c{numbers[fold(name)]}", *kind))
        sql = template(
            "matched",
            stored=stored.name,
            picked=picked,
            computed=computed.rows,
            stored_values=", ".join(stored_values),
            computed_values=", ".join(computed_values),
            keys=", ".join(f"key_{index}" for index in range(len(stored_values))),
        )
        matched = self._add("matched", sql)
        self._picks[computed].append(
            f"select unnest(computed_ids) as id, direct from {matched} where asked > 0"
        )
        self._report(stored, "comparison", template("comparison", matched=matched))

    def _add(self, kind: str, sql: str) -> str:
        self._ctes.append((self._stages.new_name(kind), sql))
        return self._ctes[-1][0]

    def _report(self, stage: Stage, report: str, sql: str) -> None:
        columns = f"'{stage.name}' as stage, '{report}' as report, cast(to_json(reported) as text) as body"
        self._reports.append(f"select {columns} from ({sql}) as reported")
