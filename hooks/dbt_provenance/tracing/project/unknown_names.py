"""Outside a string, a variable's value is taken for a name. One that names nothing may be a secret."""

from dataclasses import replace

from dbt_provenance.graph.lineage import Lineage
from dbt_provenance.graph.placeholders import words_of
from dbt_provenance.tracing.project.jinja.holes import NOT_RENDERED
from dbt_provenance.tracing.project.statement import Statement


def with_unknown_names_hidden(statement: Statement, lineage: Lineage) -> Statement | None:
    """The statement to trace instead, if its lineage complains of a name that is not in the node's code."""
    reasons = [lineage.reason, *(column.reason for column in lineage.columns), *lineage.unbound]
    if not (statement.hide_names and any(reasons)):
        return None
    real = [
        *(name for table, schema in statement.tables.items() for name in (table, *schema)),
        *(column for _, column in set(lineage.reads).difference(lineage.missing)),
        *lineage.tables,
        NOT_RENDERED,
    ]
    sql = statement.hide_names(statement.sql, words_of(" ".join(real)))
    hidden = words_of(statement.sql) - words_of(sql)
    is_shown = hidden & words_of(" ".join(filter(None, reasons)))
    return replace(statement, sql=sql, hide_names=None) if is_shown else None
