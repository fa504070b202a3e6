"""What the cache holds, as bytes. It is JSON, not pickle, because a target folder may come from anyone."""

import json
import zlib
from typing import Any

from dbt_provenance.graph.lineage import DerivationStep, Input, Lineage, TracedColumn
from dbt_provenance.tracing.project.jinja.rendered import Rendered

DAMAGE = (zlib.error, ValueError, TypeError, IndexError)
"""What `decode` raises for bytes that `encode` did not write. zlib's checksum notices a changed byte."""


def encode(lineage: Lineage) -> bytes:
    numbers: dict[DerivationStep, int] = {}

    def numbered(steps: tuple[DerivationStep, ...]) -> list[int]:
        return [numbers.setdefault(step, len(numbers)) for step in steps]

    columns = [
        (each.name, each.status, each.inputs, each.expression, each.reason, each.logic, numbered(each.steps))
        for each in lineage.columns
    ]
    names = (lineage.tables, lineage.reads, lineage.missing, lineage.unbound)
    writing = (lineage.target, lineage.action, lineage.dropped, lineage.unknown_functions)
    rows = (lineage.rows, lineage.distinct, lineage.row_logic)
    fields = (
        lineage.status,
        lineage.reason,
        columns,
        numbered(lineage.steps),
        list(numbers),
        *rows,
        writing,
        *names,
    )
    return zlib.compress(json.dumps(fields).encode(), level=1)


def decode(encoded: bytes) -> Lineage:
    fields = json.loads(zlib.decompress(encoded))
    status, reason, columns, own, listed, rows, distinct, row_logic, writing, *names = fields
    target, action, dropped, unknown_functions = writing
    steps = list(map(DerivationStep._make, listed))
    tables, reads, missing, unbound = names
    return Lineage(
        status,
        reason,
        columns=tuple([_column(steps, each) for each in columns]),
        rows=tuple(map(Input._make, rows)),
        distinct=tuple(map(Input._make, distinct)),
        tables=tuple(tables),
        row_logic=row_logic,
        reads=tuple(map(tuple, reads)),
        missing=tuple(map(tuple, missing)),
        unbound=tuple(unbound),
        target=target,
        action=action,
        dropped=tuple(dropped),
        unknown_functions=tuple(unknown_functions),
        steps=tuple(steps[number] for number in own),
    )


def _column(steps: list[DerivationStep], fields: list[Any]) -> TracedColumn:
    name, status, inputs, expression, reason, logic, numbers = fields
    own = tuple(map(steps.__getitem__, numbers))
    return TracedColumn(name, status, tuple(map(Input._make, inputs)), expression, reason, logic, own)


def encode_rendering(rendered: Rendered) -> bytes:
    return zlib.compress(json.dumps(rendered).encode(), level=1)


def decode_rendering(encoded: bytes) -> Rendered:
    text, sent, skipped = json.loads(zlib.decompress(encoded))
    return Rendered(text, tuple(sent), tuple(skipped))
