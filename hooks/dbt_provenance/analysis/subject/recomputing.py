"""A model's SQL as it would run for a full build, with or without some of its inputs' rows."""

from collections.abc import Mapping

from sqlglot import exp

from dbt_provenance.analysis.rows.constructs import UntraceableError, parse_model
from dbt_provenance.analysis.rows.full_build import drop_incremental_filters
from dbt_provenance.analysis.rows.tables import TableName, replace_table, table_name
from dbt_provenance.analysis.subject.keys import PersonKey
from dbt_provenance.analysis.subject.probes import ProbedTable, Probes
from dbt_provenance.graph.graph import Graph, Place
from dbt_provenance.warehouses.templates import verbatim, verbatim_source


def without_rows(
    probes: Probes, graph: Graph, node_id: str, sql: str, keys: Mapping[str, Mapping[str, PersonKey]]
) -> ProbedTable:
    """It reads none of the rows that `keys`, by parent and column, pick. Raises `UntraceableError`."""
    engine = probes.engine
    query = parse_model(sql, engine.name)
    own = table_name(probes.relation(node_id), engine)
    drop_incremental_filters(query, own, engine, graph.steps_of(node_id))
    written = [(table, table_name(table, engine)) for table in query.find_all(exp.Table)]
    for parent, picking in keys.items():
        source, whole = probes.table(parent), table_name(probes.relation(parent), engine)
        reads = [table for table, name in written if _refers_to(name, whole)]
        if not reads and parent != node_id:
            # No value would vanish, which would pass for proof that the person has none.
            raise UntraceableError(f"another name for {graph.label(Place(parent))}")
        rest = engine.sql(
            "select * from :source where not coalesce(:picked, false)",
            source=source.source,
            picked=probes.condition(source, picking),
        )
        for table in reads:
            replace_table(table, verbatim(f"({rest})"))
    # As text, so that two versions in one statement each keep their own CTEs.
    return ProbedTable(verbatim_source(engine.sql(query)), probes.table(node_id).schema)


def _refers_to(name: TableName, whole: TableName) -> bool:
    """The database may be left out. A bare name may be a CTE's."""
    return name in (whole, whole[-2:])
