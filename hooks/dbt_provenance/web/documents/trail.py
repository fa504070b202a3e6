"""What `upstream` and `impact` give for a column, without the paths that the page can draw from the steps."""

from collections.abc import Iterable

from dbt_provenance.analysis.reach import Reach, impact, upstream
from dbt_provenance.graph.graph import Graph, Place
from dbt_provenance.graph.project import Node
from dbt_provenance.graph.steps import Step, steps_up
from dbt_provenance.web.documents import Document
from dbt_provenance.web.edition import Edition

_LONGEST_EXPRESSION = 2000


def trail(edition: Edition, start: Place) -> Document:
    """An offline file makes the same walks over `moves`, in explorer/src/data/walks.ts."""
    graph = edition.graph
    up = upstream(graph, start)
    on_the_way = [*(one.node.id for one in up.nodes if one.columns), start.node]
    return {
        "upstream": _reach(up),
        "downstream": _reach(impact(graph, start)),
        "indirect": [step for node_id in on_the_way for step in _indirect_steps(graph, node_id)],
        "derivations": [
            {**place._asdict(), "steps": [step._asdict() for step in traced.steps]}
            for place, traced in up.derivations
        ],
    }


def moves(edition: Edition, node_id: str) -> Document:
    """One step each way from a dataset and from each of its columns."""
    graph, whole = edition.graph, Place(node_id)
    columns = {*graph.columns(node_id), *graph.mentioned_columns(node_id), *_elements(edition, node_id)}
    places = [whole, *(Place(node_id, column) for column in sorted(columns))]
    tests = (child for child in graph.children(node_id) if graph.nodes[child].kind == "test")
    return {
        "nodes": {one: {**_about(graph.nodes[one]), "level": graph.levels[one]} for one in (node_id, *tests)},
        "places": [
            {
                "column": place.column,
                "upstream": _listed(steps_up(graph, place)),
                "downstream": _listed(edition.steps_down(place)),
                "steps": [step._asdict() for step in traced.steps] if (traced := graph.traced(place)) else [],
            }
            for place in places
        ],
        "indirect": _indirect_steps(graph, node_id),
    }


def _elements(edition: Edition, node_id: str) -> set[str]:
    """A semantic model's measures and dimensions are no columns, yet steps lead to them."""
    graph = edition.graph
    if graph.nodes[node_id].kind != "semantic_model":
        return set()
    places = (Place(parent, column) for parent in graph.parents(node_id) for column in graph.columns(parent))
    ends = (step.child for place in places for step in edition.steps_down(place))
    return {end.column for end in ends if end.node == node_id and end.column}


def _reach(reach: Reach) -> Document:
    nodes = [
        {
            **_about(one.node),
            "columns": one.columns,
            "whole": one.whole,
            "certain": one.certain,
            "depth": one.arrival.depth,
        }
        for one in reach.nodes
    ]
    return {"nodes": nodes, "steps": _listed(reach.walk.steps)}


def _about(node: Node) -> Document:
    return {"node": node.id, "name": node.name, "kind": node.kind, "owners": node.owners}


def _indirect_steps(graph: Graph, node_id: str) -> list[Document]:
    return _listed(step for step in steps_up(graph, Place(node_id), rows=True) if step.effect == "rows")


def _listed(steps: Iterable[Step]) -> list[Document]:
    """A plain copy needs no expression."""
    return [
        {**step.to_dict(), "expression": None if step.subtype == "IDENTITY" else shortened(step.expression)}
        for step in steps
    ]


def shortened(sql: str | None) -> str | None:
    return sql if sql is None or len(sql) <= _LONGEST_EXPRESSION else f"{sql[:_LONGEST_EXPRESSION]} …"
