"""How a node's description, schema and lineage are laid out in the version tables, and read back."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict
from functools import cache, partial
from operator import itemgetter
from typing import Any, NamedTuple

from dbt_provenance.graph.lineage import Input, Lineage, TracedColumn
from dbt_provenance.graph.project import ColumnDoc, Node, Relation, Schema
from dbt_provenance.graph.tags import clearings_on, tags_on
from dbt_provenance.store import derivations
from dbt_provenance.store.warehouse import Row

COLUMN_TRACE_FIELDS = "ordinal, column_name, status, expression, reason, logic"
COLUMN_EDGE_FIELDS = "column_name, parent_dataset, parent_column, type, subtype, masking, origin"

_VOLATILE = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\d{4}-\d\d-\d\d([ T][\d:.+-]+)?|\d{8,}")
_COMMENT = re.compile(r"--[^\n]*|/\*.*?\*/|\{#.*?#\}", re.DOTALL)
_VARIES = "<varies>"
_HAS_STEPS = "has_steps"
_json_fields_of = itemgetter("parents", "owners", "tags", "meta", "details", "column_docs")


class Facet(NamedTuple):
    """One version of one side of a node."""

    name: str
    node: Node
    digest: str
    rows: Mapping[str, Sequence[Row]]
    """Its content by table, without the columns that identify the version."""


def node_facet(node: Node) -> Facet:
    database, schema, table = node.relation or (None, None, None)
    row = {
        "kind": node.kind,
        "name": node.name,
        "package": node.package,
        "database_name": database,
        "schema_name": schema,
        "table_name": table,
        "quoted_name": node.quoted,
        "materialization": node.materialization,
        "code_language": node.language,
        "description": node.description,
        "path": node.path,
        "parents": node.parents,
        "owners": node.owners,
        "tags": node.tags,
        "meta": dict(node.meta),
        "column_docs": [asdict(column) for column in node.columns.values()],
        "details": dict(node.details),
    }
    return Facet("node", node, _digest(row), {"node_versions": [row], "column_tag_versions": _tag_rows(node)})


def _tag_rows(node: Node) -> list[Row]:
    """What the column docs say of tags, in a form that SQL can follow."""
    return [
        {"column_name": column.name.strip('"`'), "tag_name": tag, "cleared_reason": reason}
        for column in node.columns.values()
        for tag, reason in (*dict.fromkeys(tags_on(column)).items(), *clearings_on(column).items())
        if reason != ""
    ]


def node_from_row(row: Row) -> Node:
    # Every question reads every node, and one call of the decoder costs far less than six.
    parents, owners, tags, meta, details, listed = json.loads(f"[{','.join(_json_fields_of(row))}]")
    docs = (ColumnDoc(**{**doc, "tags": tuple(doc["tags"])}) for doc in listed)
    table = row["table_name"]
    return Node(
        id=row["node_id"],
        kind=row["kind"],
        name=row["name"],
        package=row["package"],
        relation=Relation(row["database_name"], row["schema_name"], table) if table else None,
        quoted=row["quoted_name"],
        materialization=row["materialization"],
        language=row["code_language"],
        parents=tuple(parents),
        description=row["description"],
        owners=tuple(owners),
        tags=tuple(tags),
        meta=meta,
        columns={doc.name: doc for doc in docs},
        path=row["path"],
        details=details,
    )


def schema_facet(node: Node, schema: Schema) -> Facet:
    rows = [
        {"model": node.name, "column_name": name, "data_type": data_type, "ordinal": ordinal}
        for ordinal, (name, data_type) in enumerate(schema.items(), start=1)
    ]
    return Facet("schema", node, _digest([node.fqn, rows]), {"column_versions": rows})


def lineage_facet(
    node: Node, lineage: Lineage, transformation_id: str | None, unknown_to_dbt: Iterable[str]
) -> Facet:
    """`unknown_to_dbt` are the tables that it reads without `ref` or `source`, which the macros miss."""
    lists = ("tables", "reads", "missing", "declared_tables", "warnings")
    details: dict[str, Any] = {**{name: getattr(lineage, name) for name in lists}, _HAS_STEPS: True}
    if lineage.writes:
        details["writes"] = list(map(derivations.write_as_json, lineage.writes))
    stable_sql = _stable_sql(lineage, node)
    steps = derivations.step_rows(lineage, stable_sql)
    trace = {"transformation_id": transformation_id, "status": lineage.status, "reason": lineage.reason}
    columns = [
        (ordinal, one.name, one.status, one.expression and stable_sql(one.expression), one.reason, one.logic)
        for ordinal, one in enumerate(lineage.columns, start=1)
    ]
    column_edges = _column_edges(lineage)
    table_edges: list[Row] = [
        {"parent_dataset": table, "origin": "declared" if table in lineage.declared_tables else "parsed"}
        for table in unknown_to_dbt
    ]
    steady = [(name, status, expression or "") for _, name, status, expression, _, _ in columns]
    digest = _digest([node.fqn, trace, details, steady, steps, sorted(map(repr, column_edges)), table_edges])
    rows: dict[str, list[Row]] = {
        "trace_versions": [{**trace, "row_logic": lineage.row_logic, "details": details}],
        "column_trace_versions": _named(COLUMN_TRACE_FIELDS, columns),
        "column_edge_versions": _named(COLUMN_EDGE_FIELDS, column_edges),
        "step_versions": _named(derivations.STEP_FIELDS, steps),
        "edge_versions": table_edges,
    }
    for write in lineage.writes:
        rows["column_edge_versions"] += _into(write, _named(COLUMN_EDGE_FIELDS, _column_edges(write)))
        parents = (table for table in write.tables if table != write.target)
        rows["edge_versions"] += _into(
            write, ({"parent_dataset": one, "origin": "parsed"} for one in parents)
        )
    return Facet("lineage", node, digest, rows)


def _column_edges(lineage: Lineage) -> list[tuple[Any, ...]]:
    fed = [*((column.name, column.inputs) for column in lineage.columns), (None, lineage.rows)]
    return [(name, *source) for name, sources in fed for source in sources]


def _into(write: Lineage, edges: Iterable[Row]) -> list[Row]:
    """Edges into a table that a hook writes, for the views. Python reads them from the trace's details.

    Walks in SQL take edges without a node to be complete, and those of a node without a trace to have gaps.
    """
    node_id = None if write.status == "resolved" else write.target
    return [{**edge, "node_id": node_id, "dataset_fqn": write.target} for edge in edges]


def _stable_sql(lineage: Lineage, node: Node) -> Callable[[str], str]:
    """Gives SQL without the ids, dates and times that Jinja put into it.

    They may be the run's own, or be worked out from it, and then differ in every run of the same project.
    Compiled SQL does not tell those from a variable's, so none starts a version, and none is stored.
    """
    # Here, so that a question, which only reads, does not wait for the tracer's Jinja sandbox.
    from dbt_provenance.tracing.project.code import hook_code

    @cache
    def fixed() -> set[str]:
        names = (source.column for column in lineage.columns for source in column.inputs)
        code = (_COMMENT.sub("", one) for one in (node.code, *hook_code(node)))
        written = [*code, *names, *(source.column for source in lineage.rows)]
        return {found[0] for found in _VOLATILE.finditer(" ".join(written))}

    return partial(_VOLATILE.sub, lambda found: found[0] if found[0] in fixed() else _VARIES)


def has_steps(details: str) -> bool:
    """By a trace's `details`. Format 1 stored none, and until a run migrates it has no table of them."""
    return f'"{_HAS_STEPS}": true' in details


def writes_from_row(trace: Row) -> tuple[Lineage, ...]:
    if '"writes":' not in trace["details"]:
        return ()
    return tuple(map(derivations.write_from_json, json.loads(trace["details"]).get("writes", ())))


def lineage_from_rows(
    trace: Row,
    columns: Iterable[Sequence[Any]],
    edges: Iterable[Sequence[Any]],
    steps: Iterable[Sequence[Any]],
) -> Lineage:
    """The last three hold the values of `COLUMN_TRACE_FIELDS`, `COLUMN_EDGE_FIELDS` and `STEP_FIELDS`."""
    steps_of = derivations.steps_from_rows(steps)
    inputs: dict[str | None, list[Input]] = defaultdict(list)
    for column_name, *source in edges:
        inputs[column_name].append(Input(*source))
    details = json.loads(trace["details"])
    return Lineage(
        status=trace["status"],
        reason=trace["reason"],
        columns=tuple(
            TracedColumn(
                name, status, tuple(sorted(inputs[name])), sql, reason, logic, steps_of.get(ordinal, ())
            )
            for ordinal, name, status, sql, reason, logic in sorted(columns, key=lambda column: column[0])
        ),
        rows=tuple(sorted(inputs[None])),
        tables=tuple(details["tables"]),
        row_logic=trace["row_logic"],
        reads=tuple(map(tuple, details["reads"])),
        missing=tuple(map(tuple, details["missing"])),
        declared_tables=tuple(details["declared_tables"]),
        warnings=tuple(details["warnings"]),
        steps=steps_of.get(derivations.EVERY_ROW, ()),
        writes=writes_from_row(trace),
        is_dated=not has_steps(trace["details"]),
    )


def _named(fields: str, rows: Iterable[Sequence[Any]]) -> list[Row]:
    names = fields.split(", ")
    return [dict(zip(names, row, strict=True)) for row in rows]


def _digest(content: object) -> str:
    return hashlib.md5(json.dumps(content, default=str).encode(), usedforsecurity=False).hexdigest()
