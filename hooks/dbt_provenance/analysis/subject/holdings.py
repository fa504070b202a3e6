"""From the keys that a search found to the rows that they pick, and the places that they do not reach."""

from collections.abc import Iterable, Iterator, Mapping

from dbt_provenance.analysis.rows.reading import cause_of
from dbt_provenance.analysis.subject.answer import Gap, Holding, Site
from dbt_provenance.analysis.subject.keys import SAME_ROWS, Key
from dbt_provenance.analysis.subject.probes import Probes
from dbt_provenance.analysis.subject.search import Search
from dbt_provenance.errors import WarehouseError
from dbt_provenance.graph.graph import Graph, Place, spelling
from dbt_provenance.graph.project import Schema
from dbt_provenance.graph.steps import gap_between, steps_up
from dbt_provenance.store.kept_builds import KeptBuild
from dbt_provenance.words import listed


class Holdings:
    def __init__(self, graph: Graph, probes: Probes, search: Search, limit: int) -> None:
        self.found: list[Holding] = []
        """Sources first, in the order that they were reached, and then the rest in build order."""
        self.clear: list[Site] = []
        self.gaps: list[Gap] = []
        self._graph = graph
        self._probes = probes
        self._search = search
        self._limit = limit

    def collect(self, kept_builds: Iterable[KeptBuild]) -> None:
        graph = self._graph
        roots = [node_id for node_id in self._search.keys if not graph.parents(node_id)]
        affected: set[str] = set()
        for node_id in dict.fromkeys([*roots, *graph.in_build_order(graph.nodes)]):
            parents = [parent for parent in graph.parents(node_id) if parent in affected]
            if graph.builder_of(node_id):
                affected.update([node_id] if parents else [])
            elif self._visit(node_id, parents):
                affected.add(node_id)
        for kept in kept_builds:
            self._visit_copy(kept, affected)
        if self.found:
            self.gaps += self._namesakes()

    def _visit(self, node_id: str, parents: list[str]) -> bool:
        """Whether the person's data is, or may be, in a node. `parents` are those of which that is true."""
        node = self._graph.nodes[node_id]
        if node.is_ephemeral or (node.relation is None and node.kind not in ("exposure", "external")):
            return False
        site, keys = self._site(node_id), self._search.best_keys(node_id)
        reasons = [doubt for place, doubt in self._search.doubts.items() if place.node == node_id]
        if node.kind == "exposure":
            reasons += [f"it shows {self._names(parents)} outside the warehouse"] if parents else []
        elif unknown := next(filter(None, (gap_between(self._graph, one, node_id) for one in parents)), None):
            reasons.insert(0, f"it reads {self._names(parents)}, and {unknown}")
        elif parents and not reasons and not any(key.is_strong for key in keys.values()):
            reasons.append(self._why_keyless(node_id, parents))
        needed = {column: key for column, key in keys.items() if key.how != SAME_ROWS} or keys
        has_rows = bool(keys) and self._look(site, self._probes.schema(node_id), needed)
        if reasons and (parents or not self._graph.parents(node_id) or not keys):
            self.gaps.append(Gap(site, "; ".join(dict.fromkeys(reasons))))
        return has_rows or bool(reasons and parents)

    def _visit_copy(self, kept: KeptBuild, affected: set[str]) -> None:
        build = kept.build
        node = self._graph.nodes.get(build.node_id)
        name = f"{node.name if node else build.fqn} as built by run {build.run_id[:8]}"
        site = Site(
            build.node_id,
            name,
            "kept build",
            kept.copy.fqn,
            self._probes.warehouse.render(kept.copy),
            build.run_id,
        )
        schema, own_keys = self._probes.schema_of(kept.copy), self._search.best_keys(build.node_id)
        keys = {column: key for name, key in own_keys.items() if (column := spelling(name, schema))}
        if keys and self._look(site, schema, keys):
            return
        if node is None:
            self.gaps.append(Gap(site, "its model has left the project, so it has no lineage"))
        elif (own_keys or node.id in affected) and not any(key.is_strong for key in keys.values()):
            self.gaps.append(Gap(site, "it has no key to find the rows by"))

    def _look(self, site: Site, schema: Schema, keys: Mapping[str, Key]) -> bool:
        """Whether a dataset has rows that the keys pick. One that cannot be read may have."""
        condition = self._probes.condition(schema, keys)
        try:
            total, rows = self._probes.rows(site.quoted or site.name, condition, self._limit)
        except WarehouseError as error:
            self.gaps.append(Gap(site, f"it could not be read: {cause_of(error)}"))
            return True
        is_certain = all(key.is_strong for key in keys.values())
        if total:
            found_by = {column: key.how for column, key in keys.items()}
            self.found.append(Holding(site, found_by, is_certain, condition, total, rows))
        elif is_certain:
            self.clear.append(site)
        return total > 0

    def _why_keyless(self, node_id: str, parents: list[str]) -> str:
        steps = (
            step
            for column in self._graph.columns(node_id)
            for step in steps_up(self._graph, Place(node_id, column))
        )
        carried = {
            step.child.column or "": None
            for step in steps
            if step.parent.node in parents and step.type == "DIRECT" and step.subtype != "AGGREGATION"
        }
        if not carried:
            return f"it aggregates or filters by {self._names(parents)}, and keeps no key"
        taken = f"{listed(list(carried))} from {self._names(parents)}"
        return f"it takes {taken}, but no key that tells whose they are"

    def _namesakes(self) -> Iterator[Gap]:
        """Sources that nothing links to a key, though a column's name suggests it."""
        keys = self._search.keys
        names = {name.lower() for one in keys.values() for name, key in one.items() if key.is_strong}
        names -= {"id", "uuid"}
        reported = {gap.site.node for gap in self.gaps}
        for node in self._graph.nodes.values():
            if not node.relation or self._graph.parents(node.id) or keys.get(node.id) or node.id in reported:
                continue
            if alike := [name for name in self._graph.columns(node.id) if name.lower() in names]:
                yield Gap(
                    self._site(node.id), f"no join or test links its {listed(alike)} to the key so named"
                )

    def _site(self, node_id: str) -> Site:
        node = self._graph.nodes[node_id]
        kind = node.materialization if node.kind == "model" and node.materialization else node.kind
        return Site(node_id, self._graph.label(Place(node_id)), kind, node.fqn, self._probes.quoted(node_id))

    def _names(self, node_ids: list[str]) -> str:
        return listed([self._graph.label(Place(node_id)) for node_id in node_ids])
