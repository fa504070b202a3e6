"""Columns and edges that changed, in words."""

from collections.abc import Collection, Iterable, Sequence

from dbt_provenance.analysis.versions import schema_diff
from dbt_provenance.graph.lineage import Lineage
from dbt_provenance.graph.project import Schema
from dbt_provenance.words import listed


def schema_change(before: Schema, after: Schema) -> str:
    """Empty if the columns only changed places."""
    added, removed, retyped = schema_diff(before, after)
    retypings = [f"{name} from {before[name]} to {after[name]}" for name in retyped]
    return _joined(("lost column", removed), ("gained column", added), ("retyped", retypings))


def input_change(before: Collection[str], after: Collection[str]) -> str:
    return _joined(("now reads", _only_in(after, before)), ("no longer reads", _only_in(before, after)))


def column_edge_change(before: Lineage, after: Lineage, own_fqn: str | None) -> str:
    """The columns whose values now come from other columns, where both are known in full."""
    old, new = _value_edges(before, own_fqn), _value_edges(after, own_fqn)
    return _joined(("has new inputs for", [name for name in new if name in old and old[name] != new[name]]))


def _value_edges(lineage: Lineage, own_fqn: str | None) -> dict[str, set[tuple[str, str]]]:
    """An incremental model reads itself after its first run. --defer moves a table but keeps its name.

    A declared edge is the user's own edit to YAML, and so no surprise.
    """
    return {
        column.name: {
            (source.table.rpartition(".")[2], source.column)
            for source in column.inputs
            if source.type == "DIRECT" and source.origin == "parsed" and source.table != own_fqn
        }
        for column in lineage.columns
        if column.status == "resolved"
    }


def broken_reads(read: Iterable[str], before: Schema, now: Schema) -> list[str]:
    """What became of those columns of a source that it no longer has as it did."""
    old, new = ({name.lower(): data_type for name, data_type in one.items()} for one in (before, now))
    changes = []
    for name in read:
        was, found = old.get(name.lower()), new.get(name.lower())
        if found is None:
            changes.append(f"lost column {name}")
        elif was and was != found:
            changes.append(f"retyped column {name} from {was} to {found}")
    return changes


def _only_in(these: Iterable[str], those: Collection[str]) -> list[str]:
    return [name for name in these if name not in those]


def _joined(*parts: tuple[str, Sequence[str]]) -> str:
    return "; ".join(f"{words} {listed(names)}" for words, names in parts if names)
