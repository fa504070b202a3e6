"""Which columns may hold personal data. Where lineage cannot say, a column may."""

from collections.abc import Mapping
from typing import Any

from dbt_provenance.graph.graph import Graph, Place
from dbt_provenance.graph.lineage import TracedColumn
from dbt_provenance.graph.placeholders import PLACEHOLDER, is_secret_name
from dbt_provenance.graph.project import Node
from dbt_provenance.graph.steps import steps_up
from dbt_provenance.graph.tags import Tags, is_personal, tags_on
from dbt_provenance.iterables import reachable

VALUE_FIELDS = ("min_value", "max_value", "mean_value", "min_time", "max_time", "mean_time")
"""The columns of a profile that hold values of the data."""


class PersonalColumns:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        tags = Tags(graph)
        spreads = (tags.spread(tag) for tag in tags.names if is_personal(tag))
        self._tagged = {_folded(column.place) for spread in spreads for column in spread.columns}
        self._below_a_tag: dict[str, bool] = {}

    def may_hold(self, place: Place) -> bool:
        """It has a personal tag or a secret, or comes from a tagged dataset or through a gap below a tag."""
        return _folded(place) in self._tagged or any(map(self._is_suspect, reachable([place], self._inputs)))

    def is_below_a_tag(self, node_id: str) -> bool:
        """Whether anything upstream of a dataset has a personal tag."""
        graph = self._graph
        if node_id not in self._below_a_tag:
            ancestors = reachable([node_id], lambda one: [*graph.parents(one), *graph.declared_parents(one)])
            self._below_a_tag[node_id] = any(_has_personal_data(graph.nodes[one]) for one in ancestors[1:])
        return self._below_a_tag[node_id]

    def _inputs(self, place: Place) -> list[Place]:
        return [step.parent for step in steps_up(self._graph, place) if step.effect == "value"]

    def _is_suspect(self, place: Place) -> bool:
        """Whether personal values may enter here, other than by a tag that spreads."""
        node, traced = self._graph.nodes[place.node], self._graph.traced(place)
        if _is_personal_as_a_whole(node) or _is_hinted_at(node, place.column):
            return True
        if traced and _has_secret(traced):
            return True
        is_traced = traced is not None and traced.status == "resolved"
        return not is_traced and not self._graph.builder_of(node.id) and self.is_below_a_tag(node.id)


def _is_personal_as_a_whole(node: Node) -> bool:
    return any(map(is_personal, [*node.tags, *_flags(node.meta)]))


def _has_personal_data(node: Node) -> bool:
    words = (word for column in node.columns.values() for word in (*tags_on(column), *_flags(column.meta)))
    return _is_personal_as_a_whole(node) or any(map(is_personal, words))


def _is_hinted_at(node: Node, column: str | None) -> bool:
    """A `meta` key such as `pii_level` makes no tag, and is reason enough to keep no value."""
    docs = (
        doc for name, doc in node.columns.items() if name.strip('"`').casefold() == (column or "").casefold()
    )
    return any(
        any(map(is_personal, _flags(doc.meta))) and not any(map(is_personal, tags_on(doc))) for doc in docs
    )


def _has_secret(column: TracedColumn) -> bool:
    """The range of `id + salt` gives the salt away, and so does that of what is computed from it."""
    steps = [step for step in column.steps if step.kind == "value"]
    if column.status != "resolved" and any("hook" in step.phase for step in steps):
        # A hook's variables from the environment are not rendered, so their names are not known.
        return True
    sql = " ".join([column.expression or "", *(step.sql for step in steps)])
    return any(is_secret_name(found["names"]) for found in PLACEHOLDER.finditer(sql))


def _flags(meta: Mapping[str, Any]) -> list[str]:
    return [str(key) for key, value in meta.items() if value]


def _folded(place: Place) -> Place:
    return Place(place.node, (place.column or "").casefold())
