"""From the keys that a search found to the rows that they pick, and the places that they do not reach."""

from collections.abc import Iterable, Iterator, Mapping

from dbt_provenance.analysis.rows.reading import cause_of
from dbt_provenance.analysis.subject.answer import CoverageGap, Holding, Site
from dbt_provenance.analysis.subject.copies import FAILURES, Copy
from dbt_provenance.analysis.subject.coverage import KeyCoverage
from dbt_provenance.analysis.subject.keys import SAME_ROWS, PersonKey
from dbt_provenance.analysis.subject.probes import ProbedTable, Probes
from dbt_provenance.analysis.subject.search import Search
from dbt_provenance.errors import WarehouseError
from dbt_provenance.graph.graph import Graph, Place, spelling
from dbt_provenance.graph.project import EXPOSED_KINDS
from dbt_provenance.graph.steps import gap_between, steps_up
from dbt_provenance.warehouses import all_of
from dbt_provenance.words import listed


class Holdings:
    def __init__(
        self, graph: Graph, probes: Probes, search: Search, coverage: KeyCoverage, limit: int
    ) -> None:
        self.found: list[Holding] = []
        """Sources first, in the order that they were reached, and then the rest in build order."""
        self.clear: list[Site] = []
        self.gaps: list[CoverageGap] = []
        self._graph = graph
        self._probes = probes
        self._search = search
        self._coverage = coverage
        self._limit = limit

    def collect(self, copies: Iterable[Copy]) -> None:
        graph = self._graph
        roots = [node_id for node_id in self._search.keys if not graph.parents(node_id)]
        affected: set[str] = set()
        for node_id in dict.fromkeys([*roots, *graph.in_build_order(graph.nodes)]):
            parents = [parent for parent in graph.parents(node_id) if parent in affected]
            # A source over one of dbt's own tables only passes that table's rows on.
            may_hold = bool(parents) if graph.builder_of(node_id) else self._visit(node_id, parents)
            if may_hold:
                affected.add(node_id)
        for copy in copies:
            self._visit_copy(copy, affected)
        if self.found:
            self.gaps += self._unlinked_sources()
        doubted = {gap.site for gap in self.gaps}
        self.clear = [site for site in self.clear if site not in doubted]

    def _visit(self, node_id: str, parents: list[str]) -> bool:
        """Whether the person's data is, or may be, in a node. `parents` are those of which that is true."""
        node = self._graph.nodes[node_id]
        if node.is_ephemeral or (
            node.relation is None and node.kind not in (*EXPOSED_KINDS, "field", "external")
        ):
            return False
        if node.kind == "field":
            return bool(parents)
        site, keys = self._site(node_id), self._search.best_keys(node_id)
        reasons = [doubt for place, doubt in self._search.doubts.items() if place.node == node_id]
        if node.kind in EXPOSED_KINDS:
            if parents:
                reasons.append(f"it shows {self._names(parents)} outside the warehouse")
        elif unknown := next(filter(None, (gap_between(self._graph, one, node_id) for one in parents)), None):
            reasons.insert(0, f"it reads {self._names(parents)}, and {unknown}")
        elif parents and not reasons and not any(key.is_strong for key in keys.values()):
            reasons.append(self._why_keyless(node_id, parents))
        needed = {column: key for column, key in keys.items() if key.how != SAME_ROWS} or keys
        has_rows = bool(keys) and self._look(site, self._probes.table(node_id), needed)
        # With nothing upstream, only a doubt about rows that the dataset has kept still stands.
        if keys and not parents and self._graph.parents(node_id):
            reasons = []
        doubt = self._coverage.doubt(node_id)
        if reasons := list(dict.fromkeys(filter(None, [doubt, *reasons]))):
            self.gaps.append(CoverageGap(site, "; ".join(reasons), has_unknown_keys=bool(doubt)))
        return has_rows or bool(doubt) or bool(reasons and parents)

    def _visit_copy(self, copy: Copy, affected: set[str]) -> None:
        table = self._probes.table_at(copy.relation)
        originals = {name: place for name in table.schema if (place := self._original(copy, name))}
        found = {name: key for name, place in originals.items() if (key := self._search.key(place))}
        strong = {name: key for name, key in found.items() if key.is_strong}
        if found and self._look(copy.site, table, strong or found):
            return
        reason = self._coverage.doubt_of_copy(table, originals)
        if not copy.datasets:
            maker = "test" if copy.site.kind == FAILURES else "model"
            reason = f"its {maker} has left the project, so it has no lineage"
        elif not strong and any(one in affected or self._search.best_keys(one) for one in copy.datasets):
            reason = reason or "it has no key to find the rows by"
        if reason and not self._is_empty(table):
            self.gaps.append(CoverageGap(copy.site, reason))

    def _original(self, copy: Copy, column: str) -> Place | None:
        renamed = copy.renamed.get(column.lower())
        for node_id, name in [renamed] if renamed else [Place(one, column) for one in copy.datasets]:
            if spelled := spelling(name or "", self._graph.columns(node_id)):
                return Place(node_id, spelled)
        return None

    def _is_empty(self, table: ProbedTable) -> bool:
        try:
            return not self._probes.rows(table, all_of(), 0)[0]
        except WarehouseError:
            return False

    def _look(self, site: Site, table: ProbedTable, keys: Mapping[str, PersonKey]) -> bool:
        """Whether a dataset has rows that the keys pick. One that cannot be read may have."""
        condition = self._probes.condition(table, keys)
        try:
            total, rows = self._probes.rows(table, condition, self._limit)
        except WarehouseError as error:
            self.gaps.append(CoverageGap(site, f"it could not be read: {cause_of(error)}"))
            return True
        is_certain = all(key.is_strong for key in keys.values())
        if total:
            found_by = {column: key.how for column, key in keys.items()}
            self.found.append(
                Holding(site, found_by, is_certain, self._probes.engine.sql(condition), total, rows)
            )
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

    def _unlinked_sources(self) -> Iterator[CoverageGap]:
        """Sources that nothing links to a key, though a column's name suggests it."""
        keys = self._search.keys
        names = {name.lower() for one in keys.values() for name, key in one.items() if key.is_strong}
        names -= {"id", "uuid"}
        reported = {gap.site.node for gap in self.gaps}
        for node in self._graph.nodes.values():
            if not node.relation or self._graph.parents(node.id) or keys.get(node.id) or node.id in reported:
                continue
            if alike := [name for name in self._graph.columns(node.id) if name.lower() in names]:
                yield CoverageGap(
                    self._site(node.id), f"no join or test links its {listed(alike)} to the key so named"
                )

    def _site(self, node_id: str) -> Site:
        node = self._graph.nodes[node_id]
        kind = node.materialization if node.kind == "model" and node.materialization else node.kind
        return Site(node_id, self._graph.label(Place(node_id)), kind, node.fqn, self._probes.quoted(node_id))

    def _names(self, node_ids: list[str]) -> str:
        return listed([self._graph.label(Place(node_id)) for node_id in node_ids])
