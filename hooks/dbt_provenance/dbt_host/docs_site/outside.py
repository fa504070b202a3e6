"""Joins upstreams that dbt does not know to the site's lineage graph.

The site draws `parent_map`. `--state` and `--defer` read neither that, nor a source that the project lacks.
"""

from dbt_provenance.analysis.notes import unknown_parents
from dbt_provenance.dbt_host.artifacts import Artifact
from dbt_provenance.dbt_host.manifest import OWN_SOURCES
from dbt_provenance.graph.graph import Graph
from dbt_provenance.graph.project import Node, Relation

_SOURCE_NAME = "outside_dbt"


def join_unknown_parents(manifest: Artifact, graph: Graph, node_id: str) -> None:
    for parent in (graph.nodes[one] for one in unknown_parents(graph, node_id)):
        parent_id = parent.id
        if parent.kind == "external":
            source = _as_source(parent)
            parent_id = source["unique_id"]
            manifest["sources"][parent_id] = source
            manifest["parent_map"][parent_id] = []
        # The site expects a graph without cycles.
        elif parent_id not in manifest["parent_map"] or graph.levels[parent_id] >= graph.levels[node_id]:
            continue
        manifest["parent_map"].setdefault(node_id, []).append(parent_id)
        manifest["child_map"].setdefault(parent_id, []).append(node_id)


def _as_source(dataset: Node) -> Artifact:
    relation = dataset.relation or Relation(None, "", dataset.name)
    return {
        "unique_id": f"{OWN_SOURCES}{_SOURCE_NAME}.{dataset.id}",
        "resource_type": "source",
        "package_name": "provenance",
        "source_name": _SOURCE_NAME,
        "name": dataset.name,
        "fqn": ["provenance", _SOURCE_NAME, dataset.name],
        "database": relation.database,
        "schema": relation.schema,
        "identifier": relation.name,
        "description": "dbt does not know this dataset. A model names it without `ref`, or declares it.",
        "source_description": "Upstreams that dbt-provenance found outside the project.",
        "loader": "",
        "path": "",
        "original_file_path": "",
        "columns": {},
        "meta": {},
        "tags": [],
        "config": {"enabled": True},
    }
