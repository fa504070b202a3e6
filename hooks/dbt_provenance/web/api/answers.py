"""The API's answers, from the functions that the commands call."""

from collections.abc import Callable, Collection, Sequence
from typing import Any, Literal, NamedTuple, TypeVar

from dbt_provenance.analysis.reach import Reach, Reached, impact, table_reach, upstream
from dbt_provenance.errors import ProvenanceError
from dbt_provenance.graph.graph import Graph, Place
from dbt_provenance.graph.project import Node
from dbt_provenance.graph.walks import Direction
from dbt_provenance.web.documents import Document
from dbt_provenance.web.documents.outline import stage_of
from dbt_provenance.web.edition import Edition

T = TypeVar("T")

DEFAULT_LIMIT = 200
MOST_IN_A_PAGE = 5000
MOST_DEPTH = 10_000
Sides = Literal["upstream", "downstream", "both"]


class Page(NamedTuple):
    limit: int
    offset: int

    def of(self, items: Sequence[T]) -> Sequence[T]:
        if not (1 <= self.limit <= MOST_IN_A_PAGE and self.offset >= 0):
            raise ProvenanceError(f"limit must be from 1 to {MOST_IN_A_PAGE}, and offset at least 0.")
        return items[self.offset : self.offset + self.limit]

    def listing(self, describe: Callable[[T], Any], **lists: Sequence[T]) -> Document:
        """This page of each list, with their full lengths and where the next page begins."""
        end = self.offset + self.limit
        return {
            **{name: [describe(item) for item in self.of(items)] for name, items in lists.items()},
            "page": {
                **self._asdict(),
                "totals": {name: len(items) for name, items in lists.items()},
                "next_offset": end if any(len(items) > end for items in lists.values()) else None,
            },
        }


def reach(graph: Graph, place: Place, direction: Direction, depth: int | None) -> Reach:
    """From a dataset, table by table. From a column, column by column."""
    if depth is not None and not 1 <= depth <= MOST_DEPTH:
        raise ProvenanceError(f"depth must be from 1 to {MOST_DEPTH}.")
    if place.column is None:
        return table_reach(graph, place.node, direction, depth)
    return (upstream if direction == "upstream" else impact)(graph, place, depth)


def of_kinds(found: Reach, kinds: Collection[str] | None) -> Sequence[Reached]:
    return [one for one in found.nodes if not kinds or one.node.kind in kinds]


def describe_node(node: Node) -> Document:
    return {
        "node": node.id,
        "name": node.name,
        "kind": node.kind,
        "stage": stage_of(node),
        "fqn": node.fqn,
        "package": node.project or node.package,
        "materialization": node.materialization,
        "description": node.description,
        "owners": list(node.owners),
        "tags": list(node.tags),
    }


def column_named(edition: Edition, name: str) -> Place:
    place = edition.names.place(name)
    if place.column is None:
        raise ProvenanceError(f"'{name}' is a dataset. Name one of its columns, as {name}.COLUMN.")
    return place
