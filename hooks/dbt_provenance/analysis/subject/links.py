"""Which columns hold the same values: by lineage, by a model's SQL, or by a `relationships` test."""

from dbt_provenance.analysis.rows.constructs import UntraceableError
from dbt_provenance.analysis.subject.model_sql import Equality, ModelSql, Origins
from dbt_provenance.graph.graph import Graph, Place, spelling
from dbt_provenance.graph.steps import steps_up
from dbt_provenance.store.held_builds import read_held_builds
from dbt_provenance.store.store import Store


class Links:
    """A model's SQL is fetched and parsed only if its lineage does not answer the question."""

    def __init__(self, store: Store, graph: Graph) -> None:
        self.unreadable: dict[str, str] = {}
        """What each model that could not be read has instead of usable SQL."""
        self._store = store
        self._graph = graph
        self._models: dict[str, ModelSql | None] = {}

    def is_root(self, node_id: str) -> bool:
        return not self._graph.parents(node_id)

    def is_generated(self, place: Place) -> bool:
        """A surrogate key such as `row_number()`, which takes no input's value."""
        traced = self._graph.traced(place)
        return (
            traced is not None
            and traced.status == "resolved"
            and all(one.type != "DIRECT" for one in traced.inputs)
        )

    def origins(self, place: Place) -> Origins:
        steps = [
            one
            for one in steps_up(self._graph, place)
            if one.type == "DIRECT" and one.parent.node != place.node
        ]
        if all(step.subtype == "IDENTITY" for step in steps):
            return frozenset(step.parent for step in steps)
        model = self.model(place.node)
        return model.origins_of(place.column or "") if model else frozenset([None])

    def tidyings(self, place: Place) -> list[str]:
        traced = self._graph.traced(place)
        is_copy = traced is None or all(one.subtype == "IDENTITY" for one in traced.inputs)
        model = None if is_copy else self.model(place.node)
        return model.tidyings_of(place.column or "") if model else []

    def equalities(self, reader: str) -> list[Equality]:
        node = self._graph.nodes[reader]
        if node.details.get("test") == "relationships":
            return self._declared_equalities(reader)
        model = self.model(reader) if node.kind in ("model", "snapshot") else None
        return model.equalities if model else []

    def joins_to_itself(self, parent: str, reader: str) -> bool:
        """Whether a reader compares two different columns of one parent."""
        return any(
            near and far and near != far and near.node == far.node == parent
            for equality in self.equalities(reader)
            for near in equality.near
            for far in equality.far
        )

    def _declared_equalities(self, test_id: str) -> list[Equality]:
        details, graph = self._graph.nodes[test_id].details, self._graph
        child = details.get("attached_node", "")
        parent = next((one for one in graph.parents(test_id) if one != child), child)
        if child not in graph.parents(test_id):
            return []
        named = ((child, details.get("column")), (parent, details.get("arguments", {}).get("field")))
        one, other = (
            frozenset([Place(node, spelling(str(name), graph.columns(node)) or name)]) for node, name in named
        )
        return [Equality(one, other, is_alone=True), Equality(other, one, is_alone=True)]

    def model(self, node_id: str) -> ModelSql | None:
        if node_id not in self._models:
            self._models[node_id] = None
            held = read_held_builds(self._store, [node_id]).get(node_id)
            try:
                if held is None or held.sql is None or self._graph.nodes[node_id].language != "sql":
                    raise UntraceableError("no SQL")
                self._models[node_id] = ModelSql(
                    self._graph, node_id, held.sql, self._store.warehouse.adapter_type
                )
            except UntraceableError as error:
                self.unreadable[node_id] = error.construct
        return self._models[node_id]
