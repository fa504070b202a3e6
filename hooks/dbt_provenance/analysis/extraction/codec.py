"""A traced `Lineage` as bytes. It is JSON, not pickle, because a target folder may come from anyone."""

import json
import zlib
from typing import Any

from dbt_provenance.graph.lineage import Input, Lineage, TracedColumn

DAMAGE = (zlib.error, ValueError, TypeError, IndexError)
"""What `decode` raises for bytes that `encode` did not write. zlib's checksum notices a changed byte."""


def encode(lineage: Lineage) -> bytes:
    columns = [
        (each.name, each.status, each.inputs, each.expression, each.reason, each.logic)
        for each in lineage.columns
    ]
    names = (lineage.tables, lineage.reads, lineage.missing, lineage.unbound)
    rows = (lineage.rows, lineage.distinct, lineage.row_logic)
    fields = (lineage.status, lineage.reason, columns, *rows, *names)
    return zlib.compress(json.dumps(fields).encode(), level=1)


def decode(encoded: bytes) -> Lineage:
    status, reason, columns, rows, distinct, row_logic, *names = json.loads(zlib.decompress(encoded))
    tables, reads, missing, unbound = names
    return Lineage(
        status,
        reason,
        columns=tuple(_column(*fields) for fields in columns),
        rows=tuple(map(Input._make, rows)),
        distinct=tuple(map(Input._make, distinct)),
        tables=tuple(tables),
        row_logic=row_logic,
        reads=tuple(map(tuple, reads)),
        missing=tuple(map(tuple, missing)),
        unbound=tuple(unbound),
    )


def _column(name: str, status: Any, inputs: list[Any], *described: str | None) -> TracedColumn:
    return TracedColumn(name, status, tuple(map(Input._make, inputs)), *described)
