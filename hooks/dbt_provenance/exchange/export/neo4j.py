"""For Neo4j: a Cypher script for a database in use, or CSV files for `neo4j-admin` to fill a new one."""

import json
import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

from dbt_provenance.exchange.export.inventory import ColumnRow, Inventory, NodeRow, column_id
from dbt_provenance.iterables import batched

Properties = dict[str, Any]

_ROWS_IN_A_STATEMENT = 500
_LIST_SEPARATOR = "\x1f"
_CSV_TYPES = {
    "owners": "string[]",
    "tags": "string[]",
    "built_at": "datetime",
    "row_count": "long",
    "position": "long",
    "masking": "boolean",
}
_HOW = ("type", "subtype", "masking", "origin")


class _Nodes(NamedTuple):
    file: str
    label: str
    fields: tuple[str, ...]
    rows: list[Properties]
    """Each with an `id`."""


class _Relationships(NamedTuple):
    file: str
    start: str
    type: str
    end: str
    fields: tuple[str, ...]
    rows: list[Properties]
    """Each with the ids of its `source` and `target`."""


def as_cypher(inventory: Inventory) -> str:
    statements = []
    for _, label, _, rows in _nodes(inventory):
        statements.append(
            f"CREATE CONSTRAINT dbt_provenance_{label.lower()} IF NOT EXISTS "
            f"FOR (n:{label}) REQUIRE n.id IS UNIQUE"
        )
        statements += _for_each(rows, f"MERGE (n:{label} {{id: row.id}}) SET n += row")
    for _, start, kind, end, fields, rows in _relationships(inventory):
        identity = ", ".join(f"{field}: row.{field}" for field in fields)
        statements += _for_each(
            rows,
            f"MATCH (a:{start} {{id: row.source}}) MATCH (b:{end} {{id: row.target}})\n"
            f"MERGE (a)-[:{kind} {{{identity}}}]->(b)",
        )
    return "".join(f"{statement};\n" for statement in statements)


def as_import_files(inventory: Inventory) -> dict[str, bytes]:
    files = {"graph.cypher": as_cypher(inventory)}
    arguments = ["--multiline-fields=true", "--array-delimiter=U+001F"]
    for file, label, fields, rows in _nodes(inventory):
        files[file] = _csv({"id": f"id:ID({label})"}, fields, rows)
        arguments.append(f"--nodes={label}={file}")
    for file, start, kind, end, fields, rows in _relationships(inventory):
        files[file] = _csv({"source": f":START_ID({start})", "target": f":END_ID({end})"}, fields, rows)
        arguments.append(f"--relationships={kind}={file}")
    files["import.args"] = "".join(f"{argument}\n" for argument in arguments)
    return {name: text.encode() for name, text in files.items()}


def _nodes(inventory: Inventory) -> list[_Nodes]:
    nodes = [{"id": row.node, **row._asdict()} for row in inventory.nodes]
    columns = [{"id": column_id(row.node, row.name), **row._asdict()} for row in inventory.columns]
    return [
        _Nodes("nodes.csv", "Node", NodeRow._fields, nodes),
        _Nodes("columns.csv", "Column", ColumnRow._fields, columns),
    ]


def _relationships(inventory: Inventory) -> list[_Relationships]:
    columns = [{"source": row.node, "target": column_id(row.node, row.name)} for row in inventory.columns]
    edges = [{"source": one.parent, "target": one.child, "origin": one.origin} for one in inventory.edges]
    to_columns, to_nodes = [], []
    for edge in inventory.column_edges:
        # MERGE refuses a null property.
        how = {key: "" if (value := getattr(edge, key)) is None else value for key in _HOW}
        found = {"source": column_id(edge.parent, edge.parent_column), **how}
        if edge.child_column is None:
            to_nodes.append(found | {"target": edge.child})
        else:
            to_columns.append(found | {"target": column_id(edge.child, edge.child_column)})
    return [
        _Relationships("node_columns.csv", "Node", "HAS_COLUMN", "Column", (), columns),
        _Relationships("edges.csv", "Node", "FEEDS", "Node", ("origin",), edges),
        _Relationships("column_edges.csv", "Column", "FEEDS", "Column", _HOW, to_columns),
        _Relationships("row_edges.csv", "Column", "DECIDES_ROWS_OF", "Node", _HOW, to_nodes),
    ]


def _for_each(rows: list[Properties], action: str) -> Iterator[str]:
    for batch in batched(rows, _ROWS_IN_A_STATEMENT):
        listed = ",\n".join(f"  {_literal(row)}" for row in batch)
        yield f"UNWIND [\n{listed}\n] AS row\n{action}"


def _literal(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{{', '.join(f'{key}: {_literal(one)}' for key, one in value.items())}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    if isinstance(value, datetime):
        return f"datetime({_literal(value.isoformat())})"
    if isinstance(value, str):
        # Neo4j expands \uXXXX before it reads a string, even after an escaped backslash.
        return " + ".join(json.dumps(part, ensure_ascii=False) for part in re.split(r"(?<=\\)(?=u)", value))
    return json.dumps(value)


def _csv(keys: dict[str, str], fields: tuple[str, ...], rows: list[Properties]) -> str:
    header = [*keys.values(), *(f"{field}:{_CSV_TYPES.get(field, 'string')}" for field in fields)]
    lines = [header, *([_cell(row[key]) for key in (*keys, *fields)] for row in rows)]
    return "".join(f"{','.join(line)}\n" for line in lines)


def _cell(value: Any) -> str:
    """To the importer a bare empty cell is no value, and a quoted one is empty text."""
    if value is None or value == []:
        return ""
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, int):
        return json.dumps(value)
    text = _LIST_SEPARATOR.join(value) if isinstance(value, list) else str(value)
    return '"' + text.replace('"', '""') + '"'
