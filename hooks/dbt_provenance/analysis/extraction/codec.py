"""What the cache holds, as bytes. It is JSON, not pickle, because a target folder may come from anyone."""

import dataclasses
import json
import zlib
from typing import Any

from dbt_provenance.graph.lineage import DerivationStep, Input, Lineage, TracedColumn
from dbt_provenance.tracing.project.jinja.rendered import Rendered

DAMAGE = (zlib.error, ValueError, TypeError, LookupError, AttributeError)
"""What `decode` raises for bytes that `encode` did not write. zlib's checksum notices a changed byte."""


def encode(lineage: Lineage) -> bytes:
    """Columns share most of their steps, so each is listed once and referred to by its number."""
    numbers: dict[DerivationStep, int] = {}

    def numbered(steps: tuple[DerivationStep, ...]) -> list[int]:
        return [numbers.setdefault(step, len(numbers)) for step in steps]

    fields = {field.name: getattr(lineage, field.name) for field in dataclasses.fields(lineage)}
    fields["steps"] = numbered(lineage.steps)
    fields["columns"] = [
        (each.name, each.status, each.inputs, each.expression, each.reason, each.logic, numbered(each.steps))
        for each in lineage.columns
    ]
    return _packed([fields, list(numbers)])


def decode(encoded: bytes) -> Lineage:
    written, listed = _unpacked(encoded)
    steps = list(map(DerivationStep._make, listed))

    def column(parts: list[Any]) -> TracedColumn:
        name, status, inputs, expression, reason, logic, numbers = parts
        own = tuple(map(steps.__getitem__, numbers))
        return TracedColumn(name, status, tuple(map(Input._make, inputs)), expression, reason, logic, own)

    item_readers: dict[str, Any] = {
        "columns": column,
        "steps": steps.__getitem__,
        **dict.fromkeys(("rows", "distinct"), Input._make),
        **dict.fromkeys(("reads", "missing"), tuple),
    }
    fields: dict[str, Any] = {
        name: tuple(map(item_readers.get(name, str), value)) if isinstance(value, list) else value
        for name, value in written.items()
    }
    return Lineage(**fields)


def encode_rendering(rendered: Rendered) -> bytes:
    return _packed(rendered)


def decode_rendering(encoded: bytes) -> Rendered:
    return Rendered(*_unpacked(encoded))


def _packed(value: object) -> bytes:
    return zlib.compress(json.dumps(value, check_circular=False).encode(), level=1)


def _unpacked(encoded: bytes) -> Any:
    return json.loads(zlib.decompress(encoded))
