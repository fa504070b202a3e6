"""The two versions as graphs whose lineage is traced on first use."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, cached_property
from typing import TypeVar

from dbt_provenance.analysis.extraction.linking import linked
from dbt_provenance.analysis.review.same_code import is_rewritten
from dbt_provenance.analysis.review.scope import Dependencies
from dbt_provenance.analysis.review.version import Version
from dbt_provenance.graph.dashboards import with_dashboards
from dbt_provenance.graph.graph import Graph
from dbt_provenance.graph.project import Node, Relation, Schema
from dbt_provenance.graph.steps import StepsDown
from dbt_provenance.iterables import reachable
from dbt_provenance.tracing.project.code import hook_code
from dbt_provenance.tracing.project.datasets import SchemaLookup
from dbt_provenance.tracing.project.statement import TraceMany
from dbt_provenance.tracing.project.walk import Evidence, ProjectTracer

Value = TypeVar("Value")


class Side:
    def __init__(self, version: Version, tracer: ProjectTracer, unconfirmed: Iterable[str]) -> None:
        self.version = version
        self.nodes = version.project.nodes
        self.tracer = tracer
        self._unconfirmed = unconfirmed

    @cached_property
    def graph(self) -> Graph:
        schemas = _OnDemand(self.nodes, self.tracer.schema)
        lineage = _OnDemand(self.nodes, lambda node: self.tracer.trace([node.id])[node.id])
        traced = self.tracer.trace(self._unconfirmed)
        graph = linked(self.nodes, self.version.project, schemas, lineage, traced=traced)
        return with_dashboards(graph, self.version.dashboards)

    @cached_property
    def steps_down(self) -> StepsDown:
        return StepsDown(self.graph)


class Sides:
    """`touched` holds the datasets that differ in themselves. Any other can only follow one of those."""

    def __init__(self, before: Version, after: Version, trace_many: TraceMany) -> None:
        old_time, new_time = before.catalog_time or "", after.catalog_time or ""
        self.has_newer_catalog = after.catalog_is_current or new_time > old_time
        self._versions = before, after
        self.touched = {
            node_id for node_id in {*before.project.nodes, *after.project.nodes} if self._differs(node_id)
        }
        dependencies = [Dependencies(version.project) for version in self._versions]
        self._reach = set(
            reachable(self.touched, lambda one: [r for d in dependencies for r in d.readers(one)])
        )
        self.before, self.after = (
            Side(
                version,
                ProjectTracer(version.project, self._evidence(version), trace_many),
                self._possible_readers(each),
            )
            for version, each in zip(self._versions, dependencies, strict=True)
        )

    @cached_property
    def levels(self) -> Mapping[str, int]:
        """Of the nodes of either version."""
        return {**self.before.graph.levels, **self.after.graph.levels}

    def in_build_order(self, node_ids: Iterable[str]) -> list[str]:
        return sorted(node_ids, key=lambda node_id: (self.levels[node_id], node_id))

    def _differs(self, node_id: str) -> bool:
        before, after = self._versions
        old, new = before.project.nodes.get(node_id), after.project.nodes.get(node_id)
        if not (old and old.relation and new and new.relation):
            return any(node and node.relation for node in (old, new))
        # An edit inside `is_incremental()` may not show in the SQL that dbt compiled.
        is_hidden = node_id in after.edited and new.materialization == "incremental"
        if is_hidden or is_rewritten(old, new, after) or _definition(before, old) != _definition(after, new):
            return True
        if new.kind == "source" and self.has_newer_catalog:
            schemas = [before.recorded(old), after.recorded(new)]
            return all(schemas) and schemas[0] != schemas[1]
        return False

    def _possible_readers(self, dependencies: Dependencies) -> list[str]:
        pairs = (
            (parent, reader)
            for parent, readers in dependencies.possible_readers.items()
            for reader in readers
        )
        return sorted({reader for parent, reader in pairs if self._reach & {parent, reader}})

    def _evidence(self, version: Version) -> Evidence:
        """Out of the change's reach both sides see one catalog, and a current one is believed."""
        before, after = self._versions
        nodes = version.project.nodes
        settled = nodes.keys() - self._reach if before.catalog_is_current or after.catalog_is_current else ()
        shared = (
            (after, before) if self.has_newer_catalog and not before.catalog_is_current else (before, after)
        )
        reached = {nodes[node_id].relation: nodes[node_id] for node_id in self._reach if node_id in nodes}

        def catalogs_for(relation: Relation) -> Iterable[Version]:
            if (node := reached.get(relation)) is None:
                return shared
            if node.kind == "seed" and node.id in after.edited:
                return [version]
            if version is before:
                return [before] if node.kind != "source" else [before, after]
            return [after, before] if self.has_newer_catalog or node.kind == "seed" else [before, after]

        return Evidence(
            _first_known(catalogs_for), version.catalog_is_current, prefers_code=True, settled=settled
        )


def _definition(version: Version, node: Node) -> tuple[object, ...]:
    types = (
        {name: column.data_type for name, column in node.columns.items()}
        if node.details.get("contract")
        else {}
    )
    return version.settings(node.id), node.config.get("column_types"), types, hook_code(node)


def _first_known(catalogs_for: Callable[[Relation], Iterable[Version]]) -> SchemaLookup:
    def lookup(relations: Iterable[Relation]) -> dict[str, Schema]:
        found: dict[str, Schema] = {}
        for relation in relations:
            answers = (version.schemas([relation]) for version in catalogs_for(relation))
            found.update(next(filter(None, answers), {}))
        return found

    return lookup


class _OnDemand(Mapping[str, Value]):
    """A value for each dataset that has one, worked out when it is first asked for."""

    def __init__(self, nodes: Mapping[str, Node], find: Callable[[Node], Value | None]) -> None:
        self._nodes = nodes
        self._find = cache(lambda node_id: find(nodes[node_id]) if nodes[node_id].relation else None)

    def __getitem__(self, node_id: str) -> Value:
        if (value := self._find(node_id)) is None:
            raise KeyError(node_id)
        return value

    def __iter__(self) -> Iterator[str]:
        return (node_id for node_id in self._nodes if node_id in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)
