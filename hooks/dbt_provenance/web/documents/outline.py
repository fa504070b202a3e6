"""The whole graph in brief: all that the page needs to search it and to draw it."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from dbt_provenance.analysis.check.policy import Policy, matches
from dbt_provenance.graph.graph import CONSUMER_KINDS, Graph, Place
from dbt_provenance.graph.lineage import TracedColumn
from dbt_provenance.graph.project import Node
from dbt_provenance.web.documents import Document
from dbt_provenance.web.edition import Edition

_STAGE_PATTERNS = {
    "staging": ("*/staging/*", "*/stage/*", "*/base/*", "*/bronze/*", "stg_*", "*__stg_*", "base_*"),
    "intermediate": ("*/intermediate/*", "*/silver/*", "int_*", "*__int_*"),
    "mart": (*Policy().marts, "*/final/*", "*/gold/*", "mart_*", "fact_*"),
}


def outline(edition: Edition) -> Document:
    graph = edition.graph
    nodes = sorted(drawn_nodes(graph), key=lambda node: (node.name, node.id))
    positions = {node.id: position for position, node in enumerate(nodes)}
    return {
        "nodes": [_node(edition, node) for node in nodes],
        "edges": [
            (positions[parent], positions[node.id], origin)
            for node in nodes
            for parent, origin in graph.parents(node.id).items()
            if parent in positions
        ],
    }


def drawn_nodes(graph: Graph) -> Iterator[Node]:
    """Tests are listed on their dataset, and an ephemeral model is part of each model that inlines it."""
    return (node for node in graph.nodes.values() if is_drawn(node))


def is_drawn(node: Node) -> bool:
    return node.kind != "test" and not node.is_ephemeral


def stage_of(node: Node) -> str:
    """A model's stage follows dbt's conventions for folders and names."""
    if node.kind != "model":
        return "consumer" if node.kind in CONSUMER_KINDS else node.kind
    fitting = (
        stage for stage, patterns in _STAGE_PATTERNS.items() if matches(patterns, node.path, node.name)
    )
    return next(fitting, "model")


def _node(edition: Edition, node: Node) -> Document:
    lineage = edition.graph.lineage.get(node.id) if node.kind in ("model", "snapshot") else None
    return {
        "id": node.id,
        "name": node.name,
        "kind": node.kind,
        "stage": stage_of(node),
        "package": node.project or node.package,
        "folder": _folder(node),
        "materialization": node.materialization,
        "owners": node.owners,
        "tags": node.tags,
        "trace": lineage and lineage.status,
        "columns": list(_columns(edition, node)),
    }


def _folder(node: Node) -> str:
    if node.kind == "source":
        return f"sources/{node.name.partition('.')[0]}"
    if node.kind == "external":
        return "outside dbt"
    folder = "/".join(PurePosixPath(node.path).parent.parts)
    return folder if folder and node.kind not in CONSUMER_KINDS else f"{node.kind}s"


def _columns(edition: Edition, node: Node) -> Iterator[tuple[object, ...]]:
    graph = edition.graph
    types = graph.schemas.get(node.id, {})
    is_origin = node.kind not in ("model", "snapshot")
    for name in graph.columns(node.id) if node.relation or node.kind not in CONSUMER_KINDS else ():
        place = Place(node.id, name)
        traced = graph.traced(place)
        derivation = "" if is_origin and not (traced and traced.inputs) else _derivation(traced)
        tags = [[tagged.tag for tagged in edition.tags[place]]] if place in edition.tags else []
        yield (name, types.get(name, ""), derivation, *tags)


def _derivation(column: TracedColumn | None) -> str:
    if column is None or column.status != "resolved":
        return "unresolved"
    subtypes = {source.subtype for source in column.inputs}
    if any(source.origin != "parsed" for source in column.inputs):
        return "declared"
    if subtypes == {"IDENTITY"}:
        is_same = all(source.column.casefold() == column.name.casefold() for source in column.inputs)
        return "copy" if is_same else "rename"
    return "aggregate" if "AGGREGATION" in subtypes else "transform" if subtypes else "constant"
