"""What `with_audit_columns` means, without the SQL by which it gets there.

Its hash inspects every column's type, and on later runs it joins the model's own table to keep
`_created_at`. Traced as written, these would show stamps as inputs and keys as row inputs, and row
tracing would decline them. The patterns follow the layout of macros/audit_columns/, and an integration
test holds the two together.
"""

import re
from dataclasses import replace

from dbt_provenance.graph.lineage import Input, Lineage, Status, TracedColumn
from dbt_provenance.graph.project import AUDIT_COLUMNS
from dbt_provenance.graph.unique import unique

_RESERVED = frozenset({*AUDIT_COLUMNS, "_source_file", "_source_batch", "_source_loaded_at"})
_PLACEHOLDER = "'a hash of the business columns'"

_PREVIOUS_ROWS = re.compile(
    r"\nleft join \(\n  select \* from \(\n    select [^\n]* as _previous_key_1,"
    r".*?\n\) as previous on [^\n]*",
    re.S,
)
_KEPT_VALUE = re.compile(r"coalesce\(previous\._previous_created_\w+, (?P<new>cast\(.* as \w+\))\)")
_RUN_VALUE = re.compile(
    r"^  cast\(E?'.*' as (?P<type>\w+)\) "
    r"as (?P<name>_run_id|_transformation_id|_execution_ts|_created_at|_created_by_job)\b",
    re.M,
)
_IS_STAMPED = re.compile(r"cast\('[0-9a-f]{32}' as \w+\)(?: as _transformation_id|,\n    '_)")
_RESTAMPED = re.compile(
    r"select \(restamped\.fields\)\.\*\nfrom \(\n  select \* from (?P<rows>[^\n]*) natural left join .*?"
    r"jsonb_build_object\(\n    '(?P<stamps>.*?)\n  \)\)\n\) as restamped",
    re.S,
)
_NEXT_STAMP = re.compile(r",\n    '(?=_\w+', )")
_HASH = re.compile(r"^  cast\(.*(?:\n(?:   |  \)).*)* as _row_hash\b", re.M)
_READS_HASH = re.compile(r"(?<!as )(?<!')\b_row_hash\b")


def runnable(sql: str) -> str:
    """For row tracing: SQL that gives the same rows and business columns, and reads no whole row."""
    if not _is_stamped(sql):
        return sql
    # The parent's stamps stand in for the new ones, as two columns of one name could not be read.
    sql = _RESTAMPED.sub(r"select * from \g<rows>", _as_on_a_first_build(sql))
    return sql if _READS_HASH.search(sql) else _HASH.sub(f"  {_PLACEHOLDER} as _row_hash", sql)


def simplified(sql: str) -> str:
    """For column lineage: SQL that is the same on every run. `completed` then gives the hash its inputs."""
    if not _is_stamped(sql):
        return sql
    sql = _RESTAMPED.sub(_as_select, _as_on_a_first_build(sql))
    # A new run id is no change of logic.
    sql = _RUN_VALUE.sub(r"  cast('set by the run' as \g<type>) as \g<name>", sql)
    for found in _HASH.finditer(sql):
        rest = sql[found.end() :]
        # Only in the closing select are the business columns the model's own. In a CTE the hash is traced.
        if rest.count("(") == rest.count(")"):
            return f"{sql[: found.start()]}  {_PLACEHOLDER} as _row_hash{rest}"
    return sql


def _is_stamped(sql: str) -> bool:
    """The SQL is the test, not the model's code: a project's own macro or an ephemeral model may stamp."""
    return "_transformation_id" in sql and bool(_IS_STAMPED.search(sql))


def _as_on_a_first_build(sql: str) -> str:
    return _KEPT_VALUE.sub(r"\g<new>", _PREVIOUS_ROWS.sub("", sql))


def _as_select(restamped: re.Match[str]) -> str:
    """Postgres overwrites a parent's stamps through JSON. Here the new ones simply come later."""
    stamps = (stamp.split("', ", 1) for stamp in _NEXT_STAMP.split(restamped["stamps"]))
    listed = ",\n".join(f"  {value} as {name}" for name, value in stamps)
    return f"select *,\n{listed}\nfrom {restamped['rows']}"


def completed(lineage: Lineage) -> Lineage:
    """Give the hash its inputs, and let each new stamp replace the parent's."""
    if not any(column.expression == _PLACEHOLDER for column in lineage.columns):
        return lineage
    business = [column for column in lineage.columns if column.name.lower() not in _RESERVED]
    columns: dict[object, TracedColumn] = {}
    for position, column in enumerate(lineage.columns):
        key = column.name.lower() if column.name.lower() in _RESERVED else position
        columns[key] = _hash_of(business, column) if column.expression == _PLACEHOLDER else column
    return replace(lineage, columns=tuple(columns.values()))


def _hash_of(business: list[TracedColumn], column: TracedColumn) -> TracedColumn:
    inputs = unique(_hashed(source) for each in business for source in each.inputs)
    doubt = next((each.reason for each in business if each.status != "resolved"), None)
    status: Status = "resolved" if doubt is None else "partial" if inputs else "unresolved"
    return replace(column, status=status, inputs=inputs, expression=_PLACEHOLDER.strip("'"), reason=doubt)


def _hashed(source: Input) -> Input:
    return source._replace(
        subtype="TRANSFORMATION" if source.subtype == "IDENTITY" else source.subtype, masking=True
    )
