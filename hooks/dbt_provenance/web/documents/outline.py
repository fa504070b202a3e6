"""The whole graph in brief: all that the page needs to search it and to draw it."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from dbt_provenance.graph.dashboards import behind
from dbt_provenance.graph.graph import CONSUMER_KINDS, Graph, Place
from dbt_provenance.graph.lineage import TracedColumn
from dbt_provenance.graph.project import Node
from dbt_provenance.graph.stages import model_stage
from dbt_provenance.web.documents import Document
from dbt_provenance.web.edition import Edition


def outline(edition: Edition) -> Document:
    graph = edition.graph
    nodes = sorted(drawn_nodes(graph), key=lambda node: (node.name, node.id))
    positions = {node.id: position for position, node in enumerate(nodes)}
    charts = (node.id for node in nodes if node.kind == "chart")
    in_charts = {part for chart in charts for part in behind(graph.nodes, chart)}
    return {
        "nodes": [_node(edition, node, node.kind == "field" and node.id not in in_charts) for node in nodes],
        "tags": edition.tag_names,
        "edges": [
            (positions[parent], positions[node.id], origin)
            for node in nodes
            for parent, origin in graph.parents(node.id).items()
            if parent in positions
        ],
    }


def drawn_nodes(graph: Graph) -> Iterator[Node]:
    """Tests are listed on their dataset, and an ephemeral model is part of each model that inlines it."""
    return (node for node in graph.nodes.values() if node.kind != "test" and not node.is_ephemeral)


def stage_of(node: Node) -> str:
    """A model's stage follows dbt's conventions for folders and names."""
    if node.kind != "model":
        return "consumer" if node.kind in CONSUMER_KINDS else node.kind
    return model_stage(node)


def _node(edition: Edition, node: Node, is_idle: bool) -> Document:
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
        **({"idle": True} if is_idle else {}),
        **({"on": [one["name"] for one in boards]} if (boards := node.details.get("dashboards")) else {}),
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
