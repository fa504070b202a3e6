"""Whether the keys that were found are sure to pick all of the person's rows in a dataset.

Keys are worked out from today's inputs. A table may hold values that those no longer give: a hash with
another salt, an address that has changed, or the key of a row that was erased upstream. Nobody can say
whose those are, so a dataset is clear only if it has none, or has a key that never changes.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence

from sqlglot import exp

from dbt_provenance.analysis.rows.built_sql import unknown_values
from dbt_provenance.analysis.rows.constructs import UntraceableError
from dbt_provenance.analysis.rows.reading import cause_of
from dbt_provenance.analysis.subject.keys import is_bookkeeping, is_own_key
from dbt_provenance.analysis.subject.links import Links
from dbt_provenance.analysis.subject.probes import ProbedTable, Probes
from dbt_provenance.analysis.subject.recomputing import without_rows
from dbt_provenance.analysis.subject.search import Search
from dbt_provenance.errors import WarehouseError
from dbt_provenance.graph.graph import CONSUMER_KINDS, Graph, Place
from dbt_provenance.graph.runs import UnfinishedRun
from dbt_provenance.graph.steps import StepsDown
from dbt_provenance.iterables import grouped
from dbt_provenance.words import count


class KeyCoverage:
    def __init__(
        self,
        graph: Graph,
        probes: Probes,
        links: Links,
        search: Search,
        unfinished: Mapping[str, UnfinishedRun],
    ) -> None:
        self._graph = graph
        self._probes = probes
        self._links = links
        self._search = search
        self._parents: dict[Place, list[Place]] = {}
        """Each column that has, or is made from, a key's values, with those of its inputs that do."""
        self._joined_to: dict[Place, Place] = {}
        """Each column that refers to a key whose value for the person is not known."""
        self._doubts: dict[str, str] = {}
        self._follow_keys()
        self._columns = grouped(self._parents, lambda place: place.node)
        for node_id in graph.in_build_order(self._columns):
            if not links.is_root(node_id) and (run := unfinished.get(node_id)):
                self._doubts[node_id] = f"its lineage may be out of date: {run.doubt}"
            elif doubt := self._doubt(self._columns[node_id], self._doubt_of_column):
                self._doubts[node_id] = doubt

    def doubt(self, node_id: str) -> str | None:
        return self._doubts.get(node_id)

    def doubt_of_copy(self, table: ProbedTable, originals: Mapping[str, Place]) -> str | None:
        """The same for a table whose columns were copied from these at some earlier time."""
        columns = {place: column for column, place in originals.items() if place in self._parents}

        def doubt_of(place: Place) -> str | None:
            if place.node in self._doubts:
                return self._inherited(columns[place], place)
            unknown = self._count_unknown(table, columns[place], place, [self._values(place)])
            return _unexplained(
                unknown, columns[place], f"{self._graph.label(Place(place.node))} no longer has"
            )

        return self._doubt(list(columns), doubt_of)

    def _follow_keys(self) -> None:
        graph, steps_down = self._graph, StepsDown(self._graph)
        pending = list(self._root_keys())
        self._parents = {place: [] for place in pending}
        for place in pending:
            for step in steps_down(place):
                child, node = step.child, graph.nodes[step.child.node]
                if step.effect != "value" and not self._search.key(place):
                    self._follow_joins(place, child.node)
                elif step.type != "DIRECT" or node.kind in CONSUMER_KINDS or child.node == place.node:
                    continue
                elif not is_bookkeeping(node, child.column or "") and (
                    step.subtype != "AGGREGATION" or place in self._links.origins(child)
                ):
                    if child not in self._parents:
                        pending.append(child)
                    self._parents.setdefault(child, []).append(place)
        for place in self._joined_to:
            self._parents.setdefault(place, [])

    def _root_keys(self) -> Iterator[Place]:
        """A searched source's own key counts even where the person has no row, as after an erasure."""
        for node_id in filter(self._links.is_root, list(self._search.keys)):
            strong = [column for column, key in self._search.keys[node_id].items() if key.is_strong]
            for column in self._probes.table(node_id).schema if strong else ():
                if column in strong or is_own_key(self._graph, Place(node_id, column)):
                    yield Place(node_id, column)

    def _follow_joins(self, near: Place, reader: str) -> None:
        for equality in self._links.equalities(reader):
            if equality.near == {near} and equality.is_alone:
                self._joined_to.update(dict.fromkeys(filter(None, equality.far - equality.near), near))

    def _doubt(self, places: Sequence[Place], doubt_of: Callable[[Place], str | None]) -> str | None:
        """One copied key whose values are all accounted for settles it. A computed value may be anyone's."""
        if any((key := self._search.key(place)) and key.is_stable for place in places):
            return None
        doubts = []
        for place in sorted(places, key=lambda one: None in self._links.origins(one)):
            try:
                doubt = doubt_of(place)
            except WarehouseError as error:
                doubt = f"its {place.column} could not be checked: {cause_of(error)}"
            except UntraceableError as error:
                doubt = f"its {place.column} could not be checked: it has {error.construct}"
            if doubt:
                doubts.append(doubt)
            elif None not in self._links.origins(place) and (self._parents[place] or self._search.key(place)):
                return None
        return next(iter(doubts), None)

    def _doubt_of_column(self, place: Place) -> str | None:
        graph, table, column = self._graph, self._probes.table(place.node), place.column or ""
        if parent := next((one for one in self._parents[place] if one.node in self._doubts), None):
            return self._inherited(column, parent)
        if not self._parents[place]:
            near = self._joined_to.get(place)
            unknown = self._count_unknown(table, column, place, [self._values(near)]) if near else 0
            return _unexplained(unknown, column, f"{graph.label(near or place)} does not have")
        origins = self._links.origins(place)
        if None not in origins:
            if graph.nodes[place.node].materialization == "view" or graph.builder_of(place.node):
                return None
            if not self._search.reused.isdisjoint(self._links.roots(place)):
                return f"it may hold an earlier {column} of this person, which others have too"
            inputs = [self._values(one, self._links.normalizations(place)) for one in origins if one]
            return _unexplained(
                self._count_unknown(table, column, place, inputs), column, "its inputs no longer have"
            )
        if (built := self._links.sql(place.node)) is None:
            raise UntraceableError("no SQL")
        model = without_rows(self._probes, graph, place.node, built.text, {})
        unknown = self._count_unknown(table, column, place, [self._probes.digests(model, column)])
        if unknown and built.unknown:
            return f"its {column} cannot be computed again: it was built with {unknown_values(built.unknown)}"
        return _unexplained(unknown, column, "its SQL does not give from today's inputs")

    def _values(self, place: Place, normalizations: frozenset[str] = frozenset()) -> exp.Expr:
        return self._probes.digests(self._probes.table(place.node), place.column or "", normalizations)

    def _count_unknown(
        self, table: ProbedTable, column: str, place: Place, sources: Sequence[exp.Expr]
    ) -> int:
        """How many of a column's values are neither in a source nor known to be the person's."""
        key = self._search.key(place)
        return self._probes.count_only_in(
            self._probes.digests(table, column), sources, key.digests if key else ()
        )

    def _inherited(self, column: str, parent: Place) -> str:
        return f"its {column} comes from {self._graph.label(Place(parent.node))}, which cannot be followed"


def _unexplained(unknown: int, column: str, where_not: str) -> str | None:
    if not unknown:
        return None
    return f"it holds {count(unknown, 'value')} of {column} that {where_not}, which may be this person's"
