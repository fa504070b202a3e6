"""From the name that a person types to the node or column that they mean."""

from collections import defaultdict
from collections.abc import Iterator

from dbt_provenance.errors import AmbiguousNameError, ProvenanceError, UnknownNameError
from dbt_provenance.graph.graph import CONSUMER_KINDS, Graph, Place
from dbt_provenance.graph.project import BUILT_KINDS, DISPLAY_KINDS, Node

MAX_NAME_LENGTH = 2000
_UNQUOTE = str.maketrans("", "", '"`')


class Names:
    """An index of every name of every node. Keep one to resolve many names on one graph."""

    def __init__(self, graph: Graph, only: str | None = None) -> None:
        """An index that serves `only` one name is built sooner."""
        self._graph = graph
        typed = None if only is None else f"{only} {only.translate(_UNQUOTE)}".casefold()
        self._nodes: dict[str, list[tuple[int, str, str]]] = defaultdict(list)
        for node in graph.nodes.values():
            for rank, name in _names_of(node):
                if typed is None or name.casefold() in typed:
                    # A name means this project's own node before another's.
                    self._nodes[name.casefold()].append((rank + (10 if node.project else 0), name, node.id))

    def place(self, name: str) -> Place:
        """A node's name, unique id or fqn, optionally with `.column`. Case matters only to break a tie."""
        if len(name) > MAX_NAME_LENGTH:
            raise ProvenanceError(f"A name can have at most {MAX_NAME_LENGTH} characters.")
        name = name.strip()
        places = self._places(name) or self._places(name.translate(_UNQUOTE))
        places = places or self._unrecorded_columns(name)
        if len(places) > 1:
            raise AmbiguousNameError(name, [_unique_name(place) for place in places])
        if not places:
            raise self._unknown(name.translate(_UNQUOTE))
        return places[0]

    def node(self, name: str) -> str:
        """The id of a node, for a question that makes no sense of a column."""
        place = self.place(name)
        if place.column is not None:
            whole = self._graph.label(Place(place.node))
            raise ProvenanceError(f"'{name}' is a column. Name a whole dataset here, such as {whole}.")
        return place.node

    def readings(self, name: str) -> list[Place]:
        """All that a name could mean, before it is known which columns exist."""
        name = name[:MAX_NAME_LENGTH].strip()
        return [
            Place(node_id, column)
            for spelled in {name, name.translate(_UNQUOTE)}
            for dataset, column in [(spelled, None), *_splits(spelled)]
            for node_id in self._matching(dataset)
        ]

    def _places(self, name: str) -> list[Place]:
        places = [Place(node_id) for node_id in self._matching(name)]
        if name in self._graph.nodes:
            return places
        for dataset, column in _splits(name):
            for node_id in self._matching(dataset):
                places.extend(Place(node_id, one) for one in self._matching_columns(node_id, column))
        # A BI tool's field is often named just as the column that it shows.
        return [one for one in places if self._graph.nodes[one.node].kind not in DISPLAY_KINDS] or places

    def _unrecorded_columns(self, name: str) -> list[Place]:
        """An ephemeral model's columns are not recorded, so any name may be one of them."""
        dataset, _, column = name.rpartition(".")
        found = (self._graph.nodes[node_id] for node_id in self._matching(dataset))
        return [Place(node.id, column) for node in found if node.is_ephemeral and column]

    def _matching(self, name: str) -> list[str]:
        """The nodes with the best claim to a name."""
        claims = {
            (rank, spelled != name, node_id)
            for rank, spelled, node_id in self._nodes.get(name.casefold(), ())
        }
        best = min((claim[:2] for claim in claims), default=None)
        found = sorted(claim[2] for claim in claims if claim[:2] == best)
        return [node_id for node_id in found if self._graph.builder_of(node_id) not in found]

    def _matching_columns(self, node_id: str, column: str) -> list[str]:
        for columns_of in (self._graph.columns, self._graph.mentioned_columns):
            known = columns_of(node_id)
            if column in known:
                return [column]
            if matches := [one for one in known if one.casefold() == column.casefold()]:
                return matches
        return []

    def _unknown(self, name: str) -> UnknownNameError:
        graph = self._graph
        for dataset, column in _splits(name):
            if found := self._matching(dataset):
                columns = [one for node_id in found for one in graph.columns(node_id)]
                return UnknownNameError(f"column of {dataset}", column, columns)
        known = {graph.label(Place(node.id)) for node in graph.nodes.values() if node.kind != "test"}
        if name.count(".") > 1:
            known.update(one for node in graph.nodes.values() for one in (node.id, node.fqn) if one)
        error = UnknownNameError("dataset", name, sorted(known))
        if "." in name and not any("." in suggestion for suggestion in error.suggestions):
            return UnknownNameError("dataset", name.rpartition(".")[0], sorted(known))
        return error


def resolve(graph: Graph, name: str) -> Place:
    """The one place that a name means. Raises `UnknownNameError` or `AmbiguousNameError`."""
    return Names(graph, name).place(name)


def resolve_node(graph: Graph, name: str) -> str:
    """As `resolve`, where only a whole node will do."""
    return Names(graph, name).node(name)


def _names_of(node: Node) -> Iterator[tuple[int, str]]:
    """Each name with its rank. A model named `orders` beats a metric or a source's table of that name."""
    yield 0, node.id
    if node.kind in DISPLAY_KINDS:
        yield 7 if node.kind == "dashboard" else 8, node.name
        yield from ((8, f"{board['name']}.{node.name}") for board in node.details.get("dashboards", ()))
        for exposure in node.details.get("exposures", ()):
            yield from ((0, exposure), (4, exposure.split(".", 2)[-1]))
        return
    if node.kind in CONSUMER_KINDS:
        yield 4, node.name
        return
    yield 1, node.name
    if node.relation:
        yield 1, node.relation.fqn
        yield 2, f"{node.relation.schema}.{node.relation.name}"
        yield 3, node.relation.name
    if node.details.get("namespace"):
        yield 5, node.details["name"]
    if node.kind in BUILT_KINDS and node.path:
        yield 2, node.path
    if node.project:
        yield 2, f"{node.project}.{node.name}"
    if node.package:
        yield 2, f"{node.package}.{node.name}"
    if node.kind == "model" and "version" in node.details:
        versioned = node.id.split(".", 2)[-1]
        yield 1, versioned
        yield (
            1 if node.details["version"] == node.details.get("latest_version") else 2,
            versioned.split(".")[0],
        )


def _splits(name: str) -> Iterator[tuple[str, str]]:
    """Each way to read a name as dataset and column, the longest dataset first. A column may hold dots."""
    for index in range(len(name) - 2, 0, -1):
        if name[index] == ".":
            yield name[:index], name[index + 1 :]


def _unique_name(place: Place) -> str:
    return place.node if place.column is None else f"{place.node}.{place.column}"
