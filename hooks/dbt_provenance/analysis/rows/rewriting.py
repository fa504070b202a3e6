"""Turns a model's SQL into stages: resolves its CTEs and FROM items, and hands each select to `selects`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from sqlglot import exp

from dbt_provenance.analysis.rows.constructs import (
    UntraceableError,
    decline_clauses,
    is_generated,
    reads_tables,
)
from dbt_provenance.analysis.rows.full_build import drop_incremental_filters
from dbt_provenance.analysis.rows.inputs import FromItem
from dbt_provenance.analysis.rows.selects import SelectRewriter
from dbt_provenance.analysis.rows.stages import Stage, Stages
from dbt_provenance.analysis.rows.tables import TableName, table_name
from dbt_provenance.graph.lineage import DerivationStep
from dbt_provenance.warehouses.templates import verbatim_source


@dataclass(eq=False)
class LazyCte:
    """Rewritten on first use, so that an unused CTE cannot get a model declined."""

    definition: exp.CTE
    visible: Mapping[str, "LazyCte"]
    stage: Stage | None = None
    entered: bool = False


Ctes = Mapping[str, LazyCte]


class ModelRewriter:
    """Rewrites one model as a full build: an incremental model's reads of itself, `own`, find nothing."""

    def __init__(self, stages: Stages, own: TableName) -> None:
        self._stages = stages
        self._own = own

    def rewrite(self, query: exp.Expr, steps: Sequence[DerivationStep]) -> Stage:
        query = query.copy()
        drop_incremental_filters(query, self._own, self._stages.engine, steps)
        return self._query(query, {})

    def _query(self, query: exp.Expr, ctes: Ctes) -> Stage:
        decline_clauses(query)
        ctes = self._with(query, ctes)
        if isinstance(query, exp.Subquery):
            return self._query(query.this, ctes)
        if isinstance(query, exp.Union):
            return self._union(query, ctes)
        if isinstance(query, exp.Values):
            query = exp.select("*").from_(query)
        if isinstance(query, exp.Select):
            return self._select(query, ctes)
        raise UntraceableError("UNPIVOT" if query.args.get("unpivot") else query.key.upper())

    def _with(self, query: exp.Expr, ctes: Ctes) -> Ctes:
        clause = query.args.get("with_")
        if clause is None:
            return ctes
        clause.pop()
        visible = dict(ctes)
        for definition in clause.expressions:
            cte = LazyCte(definition, visible if clause.recursive else dict(visible))
            visible[self._normal(definition.args["alias"].this)] = cte
        return visible

    def _cte(self, cte: LazyCte) -> Stage:
        if cte.stage is None:
            if cte.entered:
                raise UntraceableError("a recursive CTE")
            cte.entered = True
            cte.stage = self._query(cte.definition.this, cte.visible)
        return cte.stage

    def _union(self, union: exp.Union, ctes: Ctes) -> Stage:
        # Hundreds of arms make a tree too deep to recurse into.
        chain = [union]
        while isinstance(left := chain[-1].this, exp.Union):
            decline_clauses(left)
            chain.append(left)
        stage = self._query(chain[-1].this, ctes)
        for step in reversed(chain):
            right = self._query(step.expression, ctes)
            stage = self._stages.union_all(stage, right, by_name=bool(step.args.get("by_name")))
            if step.args.get("distinct"):
                stage = self._stages.distinct(stage)
        return stage

    def _select(self, select: exp.Select, ctes: Ctes) -> Stage:
        sources = [self._source(item, ctes) for item in list(_from_items(select))]
        return SelectRewriter(self._stages, select, sources).rewrite()

    def _source(self, item: exp.Expr, ctes: Ctes) -> FromItem:
        decline_clauses(item)
        if isinstance(item, exp.Table) and not is_generated(item):
            stage, columns = self._table(item, ctes)
        elif isinstance(item, exp.Subquery) and reads_tables(item):
            stage = self._query(item.this, ctes)
            columns = stage.columns
        elif not isinstance(item, exp.Table) and reads_tables(item):
            raise UntraceableError("a LATERAL subquery")
        else:
            return FromItem(item)
        return FromItem(item, stage, self._renamed(columns, item))

    def _table(self, table: exp.Table, ctes: Ctes) -> tuple[Stage, tuple[str, ...]]:
        name = table_name(table, self._stages.engine)
        if len(name) == 1 and name[0] in ctes:
            stage = self._cte(ctes[name[0]])
            return stage, self._renamed(stage.columns, ctes[name[0]].definition)
        bare = table.copy()
        bare.set("alias", None)
        bare.set("joins", None)
        stage = self._stages.table(name, self._stages.engine.sql(bare))
        if name == self._own:
            empty = self._stages.engine.sql("select * from :own where 1 = 0", own=verbatim_source(stage.sql))
            stage = replace(stage, name=self._stages.new_name("own"), sql=empty, table=None)
        return stage, stage.columns

    def _renamed(self, columns: tuple[str, ...], aliased: exp.Expr) -> tuple[str, ...]:
        alias = aliased.args.get("alias")
        names = [self._normal(column) for column in alias.columns] if alias else []
        return (*names, *columns[len(names) :])

    def _normal(self, identifier: exp.Expr) -> str:
        return self._stages.engine.dialect.normalize_identifier(identifier.copy()).name


def _from_items(select: exp.Select) -> Iterator[exp.Expr]:
    """What a select reads, left to right, looking inside parenthesised joins."""
    first = [select.args["from_"].this] if select.args.get("from_") else []
    pending = [*first, *(join.this for join in select.args.get("joins") or [])][::-1]
    while pending:
        item = pending.pop()
        pending.extend(join.this for join in reversed(item.args.get("joins") or []))
        if isinstance(item, exp.Subquery) and _is_join(item.this):
            if item.alias:
                raise UntraceableError("a parenthesised join with an alias")
            pending.append(item.this)
        else:
            yield item


def _is_join(node: exp.Expr) -> bool:
    if isinstance(node, exp.Subquery):
        return bool(node.args.get("joins")) or _is_join(node.this)
    return isinstance(node, exp.Table)
