"""The steps that follow links upstream from the rows asked about, and the reports on what they find."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlglot import exp

from dbt_provenance.analysis.rows.comparing import comparable, over_alike
from dbt_provenance.analysis.rows.reading import positions
from dbt_provenance.analysis.rows.stages import NO_ROW, KeyLink, RowLink, Stage, Stages, in_order, steps_of
from dbt_provenance.analysis.rows.workspace import PREFIX, Reports, Workspace, WorkspaceStep
from dbt_provenance.graph.project import Schema
from dbt_provenance.warehouses import union_all

_NEEDED = """
    select * from (
      select staged.*, picked.direct as is_direct, :peers
      from :staged as staged
      left join (select id, max(direct) as direct from :picks as picks group by id) as picked
        on picked.id = staged.id
    ) as marked
    where :is_needed
"""
_ALIKE = """
    select id, direct, partners
    from (select id, :direct as direct, :partners as partners from :sides as sides) as alike
    where direct is not null
"""
_TOTAL = """
    select total_picked as picked, total_direct as direct, total_rows as size
    from (select count(*) as total_picked, coalesce(sum(is_direct), 0) as total_direct from :needed) as sums
    cross join (select count(*) as total_rows from :staged) as whole
"""
_COMPARISON = """
    select
      coalesce(sum(greatest(n_asked - n_computed, 0)), 0) as lost,
      coalesce(sum(case when n_asked > 0 then greatest(n_computed - n_asked, 0) end), 0) as alike,
      coalesce(sum(greatest(n_stored - n_computed, 0)), 0) as only_stored,
      coalesce(sum(greatest(n_computed - n_stored, 0)), 0) as only_computed
    from (
      select count(*) - count(id) as n_stored, count(id) as n_computed, count(direct) as n_asked
      from :sides group by :keys
    ) as counted
"""


@dataclass(frozen=True)
class Recomputed:
    """A stored dataset's model, run again. Stored rows find their own among its rows by value."""

    stage: Stage
    schema: Schema
    ignored: frozenset[str]
    """The lower-case names of columns to leave out of that comparison."""


class StagedStatement:
    """Its reports on each stage:

    | Report | Holds |
    |---|---|
    | `total` | how many of a dataset's rows are `picked`, how many of those are `direct`, and its `size` |
    | `row` | some of those rows, with `direct` 0 for one that only shares a window with a direct one |
    | `comparison` | how the stored rows differ from the recomputed ones |
    | `groups` | how many groups found none of their rows again, as `unmatched` |
    | a link's column | how many rows of that stage found no match there, as `unmatched` |
    """

    def __init__(self, stages: Stages, recomputed: Mapping[Stage, Recomputed], limit: int) -> None:
        self._stages = stages
        self._engine = stages.engine
        self._tree = stages.engine.tree
        self._recomputed = recomputed
        self._limit = limit
        self._steps: list[WorkspaceStep] = []
        self._picks: dict[Stage, list[exp.Expr]] = defaultdict(list)
        self._reports: dict[tuple[str, str], exp.Expr] = {}

    def pick(self, stage: Stage, alias: exp.Identifier, condition: exp.Expr) -> None:
        """Start from the rows of a stage that meet a condition."""
        number = f"{PREFIX}asked"
        source = stage.select(*stage.named(), exp.column("id").as_(number)).subquery(alias)
        picked = exp.select(exp.column(number).as_("id"), "1 as direct").from_(source).where(condition)
        self._picks[stage].append(picked)

    def run(self, workspace: Workspace) -> Reports:
        stages = in_order(self._picks, self._upstream)
        self._steps = steps_of(stages)
        for stage in reversed(stages):
            self._follow(stage)
        return workspace.run(self._steps, self._reports)

    def _upstream(self, stage: Stage) -> list[Stage]:
        return [self._recomputed[stage].stage] if stage in self._recomputed else stage.upstream

    def _follow(self, stage: Stage) -> None:
        needed, staged = self._add("needed", self._needed(stage)), exp.to_table(stage.name)
        for link in stage.links:
            if isinstance(link, RowLink):
                self._follow_number(stage, link, needed)
            else:
                self._follow_keys(stage, link, needed)
        if stage.table:
            self._reports[stage.name, "total"] = self._tree(_TOTAL, needed=needed, staged=staged)
            self._reports[stage.name, "row"] = self._tree(
                "select id, is_direct as direct, :cells from :needed order by is_direct desc, id limit :most",
                cells=_columns(positions(stage.columns)),
                needed=needed,
                most=self._limit,
            )
        if stage in self._recomputed:
            self._match(stage, self._recomputed[stage], needed)

    def _needed(self, stage: Stage) -> exp.Expr:
        """The rows that were picked, and with a null `is_direct` the others of their windows."""
        peers = [
            over_alike(self._engine, "max(picked.direct)", _columns(keys)).as_(f"peer_{number}")
            for number, keys in enumerate(stage.partitions)
        ]
        marks = _columns(["is_direct", *(peer.alias for peer in peers)])
        return self._tree(
            _NEEDED,
            peers=peers,
            staged=exp.to_table(stage.name),
            picks=union_all(self._picks[stage]),
            is_needed=exp.or_(*(mark.is_(exp.null()).not_() for mark in marks)),
        )

    def _follow_number(self, stage: Stage, link: RowLink, needed: exp.Table) -> None:
        parts = {"number": exp.column(link.column), "needed": needed}
        picks = (
            "select :number as id, coalesce(is_direct, 0) as direct from :needed where :number is not null"
        )
        self._picks[link.upstream].append(self._tree(picks, **parts))
        if link.side:
            unmatched = "select count(*) as unmatched from :needed where :number is null and is_direct = 1"
            self._reports[stage.name, link.column] = self._tree(unmatched, **parts)

    def _follow_keys(self, stage: Stage, link: KeyLink, needed: exp.Table) -> None:
        if not link.keys:
            picks = """
                select id, direct from :staged
                cross join (select max(coalesce(is_direct, 0)) as direct from :needed) as asked
                where direct is not null
            """
            self._picks[link.upstream].append(
                self._tree(picks, staged=exp.to_table(link.upstream.name), needed=needed)
            )
            return
        keys = _columns(link.keys)
        asked = exp.select(NO_ROW.as_("id"), "coalesce(is_direct, 0) as direct", *keys).from_(needed)
        sides = union_all([asked, link.upstream.select("id", NO_ROW.as_("direct"), *keys)])
        alike = self._pick_alike(link.upstream, sides, link.keys)
        if link.is_group:
            unmatched = "select count(*) as unmatched from :alike where partners = 0"
            self._reports[stage.name, "groups"] = self._tree(unmatched, alike=alike)

    def _pick_alike(self, stage: Stage, sides: exp.Expr, keys: Sequence[str]) -> exp.Table:
        """Of `sides`, pick each row with an `id` whose keys are those of a row with a `direct`."""
        direct, partners = (
            over_alike(self._engine, one, _columns(keys)) for one in ("max(direct)", "count(id)")
        )
        alike = self._add(
            "alike", self._tree(_ALIKE, direct=direct, partners=partners, sides=sides), is_cheap=True
        )
        self._picks[stage].append(
            self._tree("select id, direct from :alike where id is not null", alike=alike)
        )
        return alike

    def _match(self, stored: Stage, recomputed: Recomputed, needed: exp.Table) -> None:
        computed, engine = recomputed.stage, self._engine
        numbers = {self._folded(name): number for number, name in enumerate(computed.columns, start=1)}
        types = {self._folded(name): data_type for name, data_type in recomputed.schema.items()}
        then: list[exp.Expr] = [exp.Literal.number(0).as_("key_0")]
        now = then.copy()
        for number, name in enumerate(stored.columns, start=1):
            if (folded := self._folded(name)) in numbers and name.lower() not in recomputed.ignored:
                key, data_type = f"key_{number}", types.get(folded, "")
                then.append(exp.alias_(comparable(engine, exp.column(f"c{number}", "held"), data_type), key))
                now.append(exp.alias_(comparable(engine, exp.column(f"c{numbers[folded]}"), data_type), key))
        held = self._tree(
            "select :no_row as id, needed.is_direct as direct, :cells "
            "from :staged as held left join :needed as needed on needed.id = held.id",
            no_row=NO_ROW,
            cells=then,
            staged=exp.to_table(stored.name),
            needed=needed,
        )
        both = union_all([held, computed.select("id", NO_ROW.as_("direct"), *now)])
        sides, keys = self._add("sides", both, is_cheap=True), [one.alias for one in then]
        self._pick_alike(computed, sides, keys)
        self._reports[stored.name, "comparison"] = self._tree(_COMPARISON, sides=sides, keys=_columns(keys))

    def _folded(self, name: str) -> str:
        return self._engine.dialect.normalize_identifier(exp.to_identifier(name, quoted=True)).name

    def _add(self, kind: str, query: exp.Expr, is_cheap: bool = False) -> exp.Table:
        self._steps.append(WorkspaceStep(self._stages.new_name(kind), self._engine.sql(query), is_cheap))
        return exp.to_table(self._steps[-1].name)


def _columns(names: Sequence[str]) -> list[exp.Column]:
    return [exp.column(name) for name in names]
