"""Which relationships a query passes through. A filter flows from the one side to the many side."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from dbt_provenance.exchange.bi.content import Ref
from dbt_provenance.exchange.bi.documents import Json, text
from dbt_provenance.graph.unique import unique
from dbt_provenance.iterables import reachable

_Onward = dict[str, list[tuple[Ref, Ref]]]
"""For each table, the pairs of keys by which a filter leaves it."""


class Relationships:
    def __init__(self, written: list[Json]) -> None:
        self._flows: list[tuple[Ref, Ref, bool]] = []
        for each in written:
            many = Ref(text(each.get("fromTable")), text(each.get("fromColumn")))
            one = Ref(text(each.get("toTable")), text(each.get("toColumn")))
            is_active = str(each.get("isActive")).lower() != "false"
            self._flows.append((one, many, is_active))
            if each.get("crossFilteringBehavior") == "bothDirections" or each.get("fromCardinality") == "one":
                self._flows.append((many, one, is_active))

    def keys(self, starts: Collection[str], ends: Collection[str], named: Collection[Ref]) -> Sequence[Ref]:
        """The columns on the way from any of `starts` to any of `ends`.

        A relationship whose two columns are `named` counts in both directions, as USERELATIONSHIP and
        CROSSFILTER can make it.
        """
        onward = self._onward(named)
        return unique(key for start in starts for key in _keys_from(start, ends, named, onward))

    def filtered_by(self, table: str) -> list[str]:
        """The table, and those that a filter on it reaches."""
        onward = self._onward(())
        return reachable([table], lambda each: (to.dataset for _, to in onward[each]))

    def _onward(self, named: Collection[Ref]) -> _Onward:
        onward = defaultdict(list)
        for origin, to, is_active in self._flows:
            if origin in named and to in named:
                onward[to.dataset].append((to, origin))
            if is_active or (origin in named and to in named):
                onward[origin.dataset].append((origin, to))
        return onward


def _keys_from(start: str, ends: Collection[str], named: Collection[Ref], onward: _Onward) -> Iterator[Ref]:
    """On the shortest ways, and on those that are named."""
    came_by: dict[str, list[tuple[Ref, Ref]]] = {}
    steps = {start: 0}
    for table in reachable([start], lambda table: (to.dataset for _, to in onward[table])):
        for origin, to in onward[table]:
            if steps.setdefault(to.dataset, steps[table] + 1) > steps[table] or to in named:
                came_by.setdefault(to.dataset, []).append((origin, to))
    came_by[start] = []
    reached = [end for end in ends if end in came_by]
    for table in reachable(reached, lambda table: (origin.dataset for origin, _ in came_by[table])):
        yield from (ref for pair in came_by[table] for ref in pair)
