"""Lineage from a target folder alone. It needs no project, no warehouse and no dbt."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from dbt_provenance.analysis.extraction import CACHE_FOLDER, Evidence, cache, project_tracer
from dbt_provenance.analysis.extraction.linking import linked
from dbt_provenance.analysis.extraction.workers import Workers
from dbt_provenance.dbt_host.artifacts import read_manifest
from dbt_provenance.dbt_host.catalog import CatalogFile
from dbt_provenance.dbt_host.manifest import project_from_manifest
from dbt_provenance.dbt_host.microbatch import with_batch_sql
from dbt_provenance.errors import ArtifactError
from dbt_provenance.graph.graph import Graph
from dbt_provenance.graph.hook_writes import with_hook_writes
from dbt_provenance.graph.lineage import Lineage
from dbt_provenance.graph.project import BUILT_KINDS, Node, Project, relation_named
from dbt_provenance.tracing.project.datasets import deferred_reads
from dbt_provenance.tracing.project.declared import has_declarations

_MANIFEST_BYTES_PER_CHARACTER = 10
"""A manifest is about this many times the size of its compiled SQL."""


class TargetFolder:
    def __init__(self, path: Path, *, use_cache: bool = True, later: "TargetFolder | None" = None) -> None:
        """`later` is the version that it will be compared with, so that the same text is hidden in both."""
        self.path = path
        self.manifest = with_batch_sql(read_manifest(path), path)
        self.project: Project = project_from_manifest(
            {**self.manifest, "later": later and later.project.definitions}
        )
        self.catalog = CatalogFile(path, self.manifest, self.project)
        self.cache_dir = path / CACHE_FOLDER if use_cache else None

    def models(self) -> list[Node]:
        """The models and snapshots that build a relation."""
        nodes = self.project.nodes
        found = (nodes[node_id] for node_id in nodes if node_id.startswith(("model.", "snapshot.")))
        return [node for node in found if node.relation]

    def uncompiled(self) -> list[Node]:
        return [node for node in self.models() if node.language == "sql" and not node.compiled]

    def require_sql(self) -> None:
        """Refuse a manifest in which nothing is compiled."""
        uncompiled = self.uncompiled()
        if uncompiled and not any(node.compiled for node in self.models()):
            raise ArtifactError(
                f"{self.path / 'manifest.json'} has no compiled SQL, as after `dbt parse`. "
                "Run `dbt docs generate` or `dbt compile` to write one that has."
            )

    def extract(self, workers: Workers | None = None) -> dict[str, Lineage]:
        """Each model's lineage. Its columns are checked against the catalog, unless that is out of date."""
        is_current = self.catalog.is_current
        evidence = Evidence(self.catalog, is_current, prefers_code=not is_current)
        with project_tracer(self.project, evidence, self.cache_dir, workers) as tracer:
            return tracer.trace(node.id for node in self.models())

    def columns(self, node: Node) -> list[str]:
        """Those that its code, the catalog or its YAML tell of."""
        evidence = Evidence(self.catalog, self.catalog.is_current, prefers_code=True)
        with project_tracer(self.project, evidence, self.cache_dir) as tracer:
            return list(tracer.schema(node) or node.columns)

    def graph(self) -> Graph:
        """The project as its code defines it, whether or not that code has been run."""
        nodes = dict(self.project.nodes)
        traced = [node.id for node in nodes.values() if node.kind in BUILT_KINDS or has_declarations(node)]
        evidence = Evidence(self.catalog, self.catalog.is_current, prefers_code=True)
        with project_tracer(self.project, evidence, self.cache_dir) as tracer:
            lineage = tracer.trace(traced)
            schemas = {n.id: schema for n in nodes.values() if n.relation and (schema := tracer.schema(n))}
        for node_id, found in lineage.items():
            for table, parent in deferred_reads(self.project, nodes[node_id], found.tables).items():
                nodes[parent.id] = replace(parent, deferred=relation_named(table))
        graph = linked(nodes, self.project, schemas, lineage, traced=lineage)
        return with_hook_writes(graph, (write for found in lineage.values() for write in found.writes))


@contextmanager
def workers_ahead(path: Path, *, use_cache: bool) -> Iterator[Workers]:
    """If everything in a target folder must be traced, its workers load while the manifest is read."""
    with closing(Workers()) as workers:
        # Reading the manifest will say what is wrong with a folder.
        with suppress(OSError):
            if not use_cache or not (path / CACHE_FOLDER / cache.FILE_NAME).exists():
                workers.start((path / "manifest.json").stat().st_size // _MANIFEST_BYTES_PER_CHARACTER)
        yield workers
