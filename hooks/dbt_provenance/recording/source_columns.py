"""Before anything builds: do the sources still have the columns that the selected models read?"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from sqlglot import exp

from dbt_provenance.analysis.drift.shapes import broken_reads
from dbt_provenance.graph.project import BUILT_KINDS, Node, Project
from dbt_provenance.iterables import reachable
from dbt_provenance.settings import Settings
from dbt_provenance.store.graph_reader import Versions
from dbt_provenance.store.store import Store
from dbt_provenance.words import listed

_MOST_WARNINGS = 10


class _Read(NamedTuple):
    """The columns of a source that a model read when it was last built, from this code."""

    model: Node
    transformation_id: str | None
    columns: list[str]


class SourceColumns:
    def __init__(self, store: Store, project: Project, selected: Iterable[str], settings: Settings) -> None:
        self._store = store
        self._project = project
        self._readers = _readers(project, selected)
        self._sources = {
            source.id: source
            for parents in self._readers.values()
            for source in parents
            if settings.for_node(source.name, source.meta).warnings
        }
        self._relations = [source.relation for source in self._sources.values() if source.relation]
        self._versions = Versions(store, node_ids=self._sources)

    def queries(self) -> list[exp.Query]:
        if not self._sources:
            return []
        stored = [*self._versions.schema_queries(), _traces_query(self._store, self._readers)]
        return [*stored, *self._store.columns_queries(self._relations)]

    def warnings(self) -> list[str]:
        store, sources = self._store, self._sources
        stored = self._versions.schemas() if sources else {}
        if not stored:
            return []
        live = store.columns(self._relations)
        reads = _reads(store, self._project, self._readers)

        warnings = []
        for source in (sources[node_id] for node_id in sorted(stored)):
            affected = defaultdict(list)
            now = live.get(source.fqn or "")
            for read in reads[source.id]:
                for column in read.columns:
                    changes = broken_reads([column], stored[source.id], now) if now else ["disappeared"]
                    if changes and _still_reads(store, read, column):
                        affected[changes[0]].append(read.model.name)
            warnings += [
                f"The source {source.name} has {change}, which is read by {listed(sorted(set(names)))}."
                for change, names in affected.items()
            ]
        if len(warnings) > _MOST_WARNINGS:
            warnings[_MOST_WARNINGS:] = [
                f"{len(warnings) - _MOST_WARNINGS:,} more source columns have changed."
            ]
        return warnings


def _readers(project: Project, selected: Iterable[str]) -> dict[str, list[Node]]:
    """The sources of each selected node, and of each view that one reads through."""

    def views_read_by(node_id: str) -> Iterator[str]:
        return (parent.id for parent in project.inputs_of(node_id) if parent.materialization == "view")

    built = (node_id for node_id in selected if node_id.partition(".")[0] in BUILT_KINDS)
    return {
        node_id: sources
        for node_id in reachable(built, views_read_by)
        if (sources := [parent for parent in project.inputs_of(node_id) if parent.kind == "source"])
    }


def _traces_query(store: Store, readers: Iterable[str]) -> exp.Select:
    return Versions(store, node_ids=readers).query("trace_versions", "node_id, transformation_id, details")


def _reads(store: Store, project: Project, readers: Mapping[str, list[Node]]) -> dict[str, list[_Read]]:
    """By source id."""
    found = defaultdict(list)
    for trace in store.select(_traces_query(store, readers)):
        named = json.loads(trace["details"])["reads"]
        for source in readers[trace["node_id"]]:
            columns = list(_columns_of(source, named))
            found[source.id].append(
                _Read(project.nodes[trace["node_id"]], trace["transformation_id"], columns)
            )
    return found


def _columns_of(source: Node, named: Iterable[tuple[str, str]]) -> Iterator[str]:
    return (column for table, column in named if table.lower() == (source.fqn or "").lower())


def _still_reads(store: Store, read: _Read, column: str) -> bool:
    """The model may have been mended since, in which case only its text can say."""
    if column.lower() in re.findall(r"\w+", read.model.code.lower()):
        return True
    current = store.warehouse.call_macro("transformation_id", node={"unique_id": read.model.id})
    return bool(current == read.transformation_id)
