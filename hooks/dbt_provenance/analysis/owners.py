"""Whom to tell."""

from collections import defaultdict
from collections.abc import Iterable

from dbt_provenance.graph.project import Node


def by_owner(nodes: Iterable[Node]) -> dict[str, list[str]]:
    """The ids of each owner's nodes, each once and in the order given."""
    owned = defaultdict(list)
    for node in {node.id: node for node in nodes}.values():
        for owner in node.owners:
            owned[owner].append(node.id)
    return dict(owned)
