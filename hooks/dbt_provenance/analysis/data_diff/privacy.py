"""Which columns' figures and values may be shown. One that is personal in either version has none."""

from collections.abc import Collection
from functools import cached_property

from dbt_provenance.analysis.data_diff.answer import DatasetDiff
from dbt_provenance.analysis.review.sides import Sides
from dbt_provenance.analysis.segments import candidate_columns
from dbt_provenance.graph.graph import Graph, Place
from dbt_provenance.graph.personal import looks_like
from dbt_provenance.graph.personal_values import PersonalColumns
from dbt_provenance.graph.placeholders import is_secret_name
from dbt_provenance.graph.project import Schema
from dbt_provenance.graph.steps import steps_up
from dbt_provenance.graph.tags import carries
from dbt_provenance.iterables import reachable


class Privacy:
    """It traces only what is upstream of `node_ids`, and only once it is asked."""

    def __init__(self, sides: Sides, node_ids: Collection[str]) -> None:
        self._sides, self._node_ids = sides, node_ids

    def hide_personal_sums(self, diff: DatasetDiff) -> None:
        for column in diff.columns:
            column.is_personal = self._is_personal(diff.node, (column.former_name, column.name))
            if column.is_personal:
                column.before = column.before._replace(total=None)
                column.after = column.after._replace(total=None)

    def _is_personal(self, node_id: str, names: tuple[str, str]) -> bool:
        """`names` are the column's in each version."""
        return any(
            personal.may_hold(Place(node_id, name)) or _looks_personal(graph, Place(node_id, name))
            for (graph, personal), name in zip(self._versions, names, strict=True)
        )

    def labels(self, node_id: str, schema: Schema) -> Schema:
        """The columns that may name a segment."""
        found = candidate_columns(self._versions[1][0], node_id, schema)
        return {name: kind for name, kind in found.items() if not self._is_personal(node_id, (name, name))}

    @cached_property
    def _versions(self) -> list[tuple[Graph, PersonalColumns]]:
        graphs = [_above(side.graph, self._node_ids) for side in (self._sides.before, self._sides.after)]
        return [(graph, PersonalColumns(graph)) for graph in graphs]


def _above(graph: Graph, node_ids: Collection[str]) -> Graph:
    starts = (one for one in node_ids if one in graph.nodes)
    kept = reachable(starts, lambda one: [*graph.parents(one), *graph.declared_parents(one)])
    return Graph({one: graph.nodes[one] for one in kept}, graph.edges, graph.schemas, graph.lineage)


def _looks_personal(graph: Graph, place: Place) -> bool:
    """By its name or that of a column whose values it carries, for few projects tag them all."""
    above = reachable(
        [place], lambda here: (one.parent for one in steps_up(graph, here) if carries(graph, one))
    )
    names = ((one.column or "", graph.nodes[one.node].name) for one in above)
    return any(is_secret_name(name) or looks_like(name, "", dataset) for name, dataset in names)
