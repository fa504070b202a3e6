"""A column's path both ways: the values it is made from and into, and the filters and joins beside them."""

from collections.abc import Iterable, Iterator

from dbt_provenance.graph.graph import Place
from dbt_provenance.graph.steps import Step, steps_up
from dbt_provenance.graph.walks import Direction
from dbt_provenance.web.documents import Document
from dbt_provenance.web.documents.outline import is_drawn
from dbt_provenance.web.edition import Edition

MOST_DATASETS = 24
"""Each way, nearest first. More cannot be read at once, and a key column reaches thousands."""
_LONGEST_EXPRESSION = 2000


def trail(edition: Edition, start: Place) -> Document:
    """An offline file makes the same walk over `moves`, in explorer/src/data/offline.ts."""
    up, down = _Trail(edition, start, "upstream"), _Trail(edition, start, "downstream")
    return {"upstream": _listed(up.steps), "downstream": _listed(down.steps), "cut": up.is_cut or down.is_cut}


def moves(edition: Edition, node_id: str) -> Document:
    """One step each way from each column of a dataset, and the steps that decide its rows."""
    graph = edition.graph
    columns = {*graph.columns(node_id), *graph.mentioned_columns(node_id)}
    places = [Place(node_id, column) for column in sorted(columns)]
    return {
        "upstream": {place.column: _listed(_drawn(edition, steps_up(graph, place))) for place in places},
        "downstream": {place.column: _listed(_drawn(edition, edition.steps_down(place))) for place in places},
        "rows": _listed(step for step in steps_up(graph, Place(node_id), rows=True) if step.effect == "rows"),
    }


class _Trail:
    """Only values are followed. What lies beside them comes after, as far as there is room."""

    def __init__(self, edition: Edition, start: Place, direction: Direction) -> None:
        self.steps: dict[Step, None] = {}
        self.is_cut = False
        self._is_upstream = direction == "upstream"
        self._nodes = {start.node}
        places, seen, aside = [start], {start}, []
        for place in places:
            found = (
                steps_up(edition.graph, place, rows=True) if self._is_upstream else edition.steps_down(place)
            )
            for step in _drawn(edition, found):
                if step.effect != "value":
                    aside.append(step)
                elif self._take(step) and (far := self._far(step)) not in seen:
                    seen.add(far)
                    places.append(far)
        for step in aside:
            self._take(step)

    def _far(self, step: Step) -> Place:
        return step.parent if self._is_upstream else step.child

    def _take(self, step: Step) -> bool:
        node_id = self._far(step).node
        if node_id not in self._nodes and len(self._nodes) > MOST_DATASETS:
            self.is_cut = True
            return False
        self._nodes.add(node_id)
        self.steps[step] = None
        return True


def _drawn(edition: Edition, steps: Iterator[Step]) -> Iterator[Step]:
    nodes = edition.graph.nodes
    return (step for step in steps if step.effect != "named" and is_drawn(nodes[step.child.node]))


def _listed(steps: Iterable[Step]) -> list[Document]:
    """A plain copy needs no expression."""
    return [
        {**step.to_dict(), "expression": None if step.subtype == "IDENTITY" else shortened(step.expression)}
        for step in steps
    ]


def shortened(sql: str | None) -> str | None:
    return sql if sql is None or len(sql) <= _LONGEST_EXPRESSION else f"{sql[:_LONGEST_EXPRESSION]} …"
