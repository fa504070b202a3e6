"""What differs between two versions of one node's code or of its schema."""

import json
from difflib import unified_diff
from typing import NamedTuple

from dbt_provenance.graph.project import Schema
from dbt_provenance.graph.runs import Transformation

CONFIG = "config"


class SchemaDiff(NamedTuple):
    added: tuple[str, ...]
    removed: tuple[str, ...]
    retyped: tuple[str, ...]


def schema_diff(before: Schema, after: Schema) -> SchemaDiff:
    return SchemaDiff(
        added=tuple(name for name in after if name not in before),
        removed=tuple(name for name in before if name not in after),
        retyped=tuple(name for name in after if name in before and before[name] != after[name]),
    )


def code_diff(before: Transformation, after: Transformation) -> str:
    """A unified diff of a node's file, its config and the macros and ephemeral models that it uses.

    Where those are equal, as when a variable changed, it is of the compiled SQL.
    """
    old, new = code_parts(before), code_parts(after)
    lines = [
        line for name in {**new, **old} for line in diff_lines(name, old.get(name, ""), new.get(name, ""))
    ]
    if not lines and before.sql and after.sql:
        lines = diff_lines("compiled SQL", before.sql, after.sql)
    return "\n".join(lines)


def code_parts(code: Transformation) -> dict[str, str]:
    """Each text by the unique id of its node or macro, and the config under `CONFIG`."""
    config = "\n".join(
        f"{key}: {json.dumps(value, sort_keys=True)}" for key, value in sorted(code.config.items())
    )
    return {code.node_id: code.code, CONFIG: config, **code.uses}


def diff_lines(name: str, before: str, after: str, context: int = 3) -> list[str]:
    """A unified diff. Its first two lines are the heading."""
    return list(unified_diff(before.splitlines(), after.splitlines(), name, name, n=context, lineterm=""))
