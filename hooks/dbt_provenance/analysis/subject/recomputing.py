"""A model's SQL as it would run for a full build, with or without some of its inputs' rows."""

from collections.abc import Mapping

from sqlglot import exp

from dbt_provenance.analysis.rows.constructs import parse_model, parse_table
from dbt_provenance.analysis.rows.full_build import drop_incremental_filters
from dbt_provenance.analysis.rows.stages import table_name
from dbt_provenance.graph.graph import Graph
from dbt_provenance.warehouses import Engine
from dbt_provenance.warehouses.templates import verbatim_source


def without_rows(
    engine: Engine, graph: Graph, node_id: str, sql: str, conditions: Mapping[str, exp.Expr]
) -> exp.Expr:
    """It reads only those rows of some parents that do not meet a condition. Raises `UntraceableError`."""
    query = parse_model(sql, engine.name)
    own = parse_table(graph.nodes[node_id].quoted or "unnamed", engine.name)
    drop_incremental_filters(query, table_name(own, engine), engine, graph.steps_of(node_id))
    fqns = {f".{graph.nodes[parent].fqn}".lower(): condition for parent, condition in conditions.items()}
    for table in [one for one in query.find_all(exp.Table) if one.db]:
        written = "".join(f".{part.name}" for part in table.parts).lower()
        if fqn := next((one for one in fqns if one.endswith(written)), None):
            bare = exp.Table(**{part: table.args.get(part) for part in ("this", "db", "catalog")})
            rest = engine.tree(
                "select * from :bare where not coalesce(:picked, false)", bare=bare, picked=fqns[fqn]
            )
            alias = table.args.get("alias") or exp.TableAlias(this=table.this.copy())
            table.replace(exp.Subquery(this=rest, alias=alias, joins=table.args.get("joins")))
    # As text, so that two versions in one statement each keep their own CTEs.
    return verbatim_source(engine.sql(query))
