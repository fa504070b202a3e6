"""Everything upstream or downstream of some places, with the steps that lead there. Cycles end."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Literal, NamedTuple

from dbt_provenance.graph.graph import Graph, Place
from dbt_provenance.graph.steps import Step, StepsDown, steps_up

Direction = Literal["upstream", "downstream"]


class Arrival(NamedTuple):
    """The shortest way to a place. A proven way is preferred to one that crosses unresolved lineage."""

    place: Place
    depth: int = 0
    certain: bool = True
    step: Step | None = None
    previous: "Arrival | None" = None

    @property
    def path(self) -> list[Step]:
        """The steps from the start, in the order walked."""
        steps = []
        arrival: Arrival | None = self
        while arrival and arrival.step:
            steps.append(arrival.step)
            arrival = arrival.previous
        return steps[::-1]


@dataclass(frozen=True)
class Walk:
    """`arrivals` holds each place reached, the starts apart. `steps` holds every edge crossed, once."""

    direction: Direction
    starts: tuple[Place, ...]
    arrivals: Mapping[Place, Arrival]
    steps: tuple[Step, ...]

    def near(self, step: Step) -> Place:
        return step.parent if self.direction == "downstream" else step.child

    def far(self, step: Step) -> Place:
        return step.child if self.direction == "downstream" else step.parent

    @cached_property
    def by_node(self) -> Mapping[str, list[Arrival]]:
        found = defaultdict(list)
        for arrival in self.arrivals.values():
            found[arrival.place.node].append(arrival)
        return dict(found)


def walk_down(
    graph: Graph, starts: Iterable[Place], depth: int | None = None, steps: StepsDown | None = None
) -> Walk:
    """What the places feed. A column leads to columns, and to whole nodes that filter, join or group on it.

    A whole node leads to whole nodes only, which loads no column lineage. Many walks of one graph
    may share `steps`, and its index.
    """
    return _walk("downstream", starts, steps or StepsDown(graph), depth)


def walk_up(graph: Graph, starts: Iterable[Place], depth: int | None = None, rows: bool = False) -> Walk:
    """What feeds the places. With `rows`, also the indirect dependencies of each node on the way."""
    return _walk("upstream", starts, partial(steps_up, graph, rows=rows), depth)


def _walk(
    direction: Direction,
    starts: Iterable[Place],
    steps_from: Callable[[Place], Iterable[Step]],
    depth: int | None,
) -> Walk:
    origins = {place: Arrival(place) for place in starts}
    best = dict(origins)
    # A step that only names a column is a dead end, so it must not stand in for a step that goes on.
    dead_ends: dict[Place, Arrival] = {}
    steps: dict[Step, None] = {}
    pending = deque(origins.values())
    while pending:
        here = pending.popleft()
        if depth is not None and here.depth >= depth:
            break
        for step in steps_from(here.place):
            steps[step] = None
            place = step.child if direction == "downstream" else step.parent
            certain = here.certain and step.effect != "unresolved"
            found = dead_ends if step.effect == "named" else best
            if _improves(found.get(place), certain):
                found[place] = Arrival(place, here.depth + 1, certain, step, here)
                if found is best:
                    pending.append(found[place])
    best.update({place: end for place, end in dead_ends.items() if place not in best})
    arrivals = {place: arrival for place, arrival in best.items() if place not in origins}
    return Walk(direction, tuple(origins), arrivals, tuple(steps))


def _improves(known: Arrival | None, certain: bool) -> bool:
    return known is None or (certain and not known.certain)
