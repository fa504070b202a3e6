"""Adds the fields, charts and dashboards of BI tools to a graph.

Each becomes a consumer, as a test or an exposure is, whose `details["reads"]` say how it reads each parent.
So every walk reaches them, and they fit any version of the project: stored, compiled or proposed.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from dbt_provenance.graph.consumers import ChartRead, own_meta
from dbt_provenance.graph.graph import Edge, Graph
from dbt_provenance.graph.lineage import STAR
from dbt_provenance.graph.project import DISPLAY_KINDS, Node
from dbt_provenance.graph.reports import Display
from dbt_provenance.iterables import reachable
from dbt_provenance.words import listed

_ONLY_IN_YAML = "only its exposure names this dataset, and not all of its charts are traced"


def with_dashboards(graph: Graph, displays: Sequence[Display]) -> Graph:
    """An exposure gives way to the dashboard that it describes."""
    if not displays:
        return graph
    nodes = {one.id: _node(graph, one) for one in displays}
    kept = connected({node.id: node.parents for node in nodes.values()}, graph.nodes, _doubted(displays))
    nodes = {key: _with_parents(node, kept, graph) for key, node in nodes.items() if key in kept}
    merged = _same_dashboards(graph, [one for one in displays if one.id in kept])
    for exposure, node_id in merged.items():
        nodes[node_id] = _merged(graph, nodes, node_id, graph.nodes[exposure])
    boards = defaultdict(list)
    for board in (node for node in nodes.values() if node.kind == "dashboard"):
        for parent in board.parents:
            boards[parent].append(board)
    nodes |= {key: _placed(node, boards[key]) for key, node in nodes.items() if node.kind == "chart"}
    return replace(
        graph,
        nodes={**{key: node for key, node in graph.nodes.items() if key not in merged}, **nodes},
        edges=[
            *(edge for edge in graph.edges if edge.child not in merged),
            *(Edge(parent, node.id, "reported") for node in nodes.values() for parent in node.parents),
        ],
    )


def connected(
    parents: Mapping[str, Iterable[str]], roots: Iterable[str], also: Iterable[str] = ()
) -> set[str]:
    """Those of `parents` that descend from one of `roots`, or that are or descend from one of `also`."""
    children = defaultdict(list)
    for child, its_parents in parents.items():
        for parent in its_parents:
            children[parent].append(child)
    below_roots = (child for root in roots for child in children.get(root, ()))
    return set(reachable([*also, *below_roots], lambda node_id: children.get(node_id, ())))


def behind(nodes: Mapping[str, Node], node_id: str) -> list[str]:
    """A dashboard or a chart, its charts and fields, and the datasets that any of them reads."""

    def parents_of(one: str) -> Sequence[str]:
        return nodes[one].parents if one in nodes and nodes[one].kind in DISPLAY_KINDS else ()

    return reachable([node_id], parents_of)


def caption(node: Node) -> str:
    """A node's name, and for a chart where to find it: `Revenue on Finance`."""
    boards = [board["name"] for board in node.details.get("dashboards", ())]
    return f"{node.name} on {listed(boards)}" if boards else node.name


def link(node: Node) -> str | None:
    """The web address of a chart, a dashboard or an exposure. It is safe to follow: http or https."""
    url = node.details.get("url")
    return url if isinstance(url, str) and re.fullmatch(r"(?i)https?://[^\s<>\"`]+", url) else None


def shown(node: Node) -> dict[str, Any]:
    """How every answer in JSON names a chart or a dashboard."""
    return {
        "node": node.id,
        "name": node.name,
        "kind": node.kind,
        "tool": node.details.get("tool"),
        "dashboards": node.details.get("dashboards", []),
        "owners": list(node.owners),
        "url": node.details.get("url"),
    }


def charts_among(graph: Graph, node_ids: Iterable[str]) -> list[Node]:
    """The charts, by dashboard and name."""
    charts = (node for node_id in set(node_ids) if (node := graph.nodes[node_id]).kind == "chart")
    return sorted(
        charts, key=lambda one: ([board["name"] for board in one.details["dashboards"]], one.name, one.id)
    )


def _doubted(displays: Iterable[Display]) -> list[str]:
    return [one.id for one in displays if one.doubt and one.kind == "chart"]


def _node(graph: Graph, display: Display) -> Node:
    """Another target's tables have other names, so there a dataset is found by its node's id."""
    reads: dict[str, list[ChartRead]] = defaultdict(list)
    for node_id, fqn, readings in display.inputs:
        is_unmoved = node_id in graph.nodes and graph.nodes[node_id].fqn == fqn
        reads[node_id if is_unmoved or not fqn else graph.node_of(fqn) or node_id] += readings
    details = {"tool": display.tool, "url": display.url, "doubt": display.doubt, "jobs": [display.job]}
    return Node(
        display.id,
        display.kind,
        display.name,
        display.tool,
        parents=tuple(reads),
        owners=display.owners,
        details={**details, "reads": reads},
    )


def _with_parents(node: Node, kept: set[str], graph: Graph) -> Node:
    if all(key in kept or key in graph.nodes for key in node.parents):
        return node
    reads = {key: one for key, one in node.details["reads"].items() if key in kept or key in graph.nodes}
    return replace(node, parents=tuple(reads), details={**node.details, "reads": reads})


def _placed(chart: Node, boards: Sequence[Node]) -> Node:
    """A chart with no owner or link of its own has its dashboard's."""
    listing = [
        {"node": one.id, "name": one.name, "owners": list(one.owners), "url": one.details["url"]}
        for one in sorted(boards, key=lambda one: (one.name, one.id))
    ]
    urls = [*map(link, [chart, *boards]), *(one.details["url"] for one in (chart, *boards))]
    url = next(filter(None, urls), None)
    owners = chart.owners or tuple(dict.fromkeys(owner for one in boards for owner in one.owners))
    return replace(chart, owners=owners, details={**chart.details, "dashboards": listing, "url": url})


def _same_dashboards(graph: Graph, displays: Sequence[Display]) -> dict[str, str]:
    """By exposure, the one dashboard or chart that has its address, or that `export` made it from."""
    at = defaultdict(set)
    for display in displays:
        for url in filter(None, (display.url, *display.other_urls)):
            at[_address(url)].add(display.id)
    kinds = {one.id: one.kind for one in displays}
    marked = {".".join(one.id.split(".")[:3]): one.id for one in displays}
    same = {}
    for node in graph.nodes.values():
        if node.kind != "exposure":
            continue
        addresses = _addresses_within(str(node.details.get("url", "")))
        found = next((at[one] for one in addresses if one in at), set())
        found = {one for one in found if kinds[one] == "dashboard"} or found
        if exported := marked.get(str(own_meta(node).get("exported_from"))):
            same[node.id] = exported
        elif len(found) == 1:
            [same[node.id]] = found
    return same


def _address(url: str) -> str:
    """Without what does not tell one page from another. A page's address may be in its fragment."""
    try:
        parts = urlsplit(url.strip().replace("/#/", "/"))
    except ValueError:
        return url
    host = parts.netloc.lower().removesuffix(":443").removesuffix(":80")
    return f"{host}{parts.path.rstrip('/')}{parts.query and '?'}{parts.query}"


def _addresses_within(url: str) -> list[str]:
    """The address, then with less of its end: filters, a tab or a title. A tool's files may name no host."""
    address = _address(url)
    forms = [address, address := address.partition("?")[0]]
    while address.count("/") > 1:
        forms += [re.sub(r"(?<=/)(\d+)-[^/]*$", r"\1", address), address := address.rpartition("/")[0]]
    paths = (form[form.index("/") :] for form in forms if "/" in form)
    return [form for form in (*forms, *paths) if form]


def _merged(graph: Graph, nodes: Mapping[str, Node], node_id: str, exposure: Node) -> Node:
    """The charts know best what is read. The exposure's list counts only where they leave a doubt."""
    node = nodes[node_id]
    parts = behind(nodes, node_id)
    is_exported = "exported_from" in own_meta(exposure)
    has_gaps = not is_exported and any(nodes[one].details["doubt"] for one in parts if one in nodes)
    more = [parent for parent in graph.parents(exposure.id) if parent not in parts] if has_gaps else []
    details = {
        **exposure.details,
        **node.details,
        "url": link(node) or exposure.details.get("url") or node.details["url"],
        "reads": {**node.details["reads"], **{one: [ChartRead(STAR, doubt=_ONLY_IN_YAML)] for one in more}},
        "exposures": [*node.details.get("exposures", ()), exposure.id],
    }
    if is_exported:
        return replace(node, details=details)
    return replace(
        node,
        parents=(*node.parents, *more),
        description=exposure.description,
        owners=tuple(dict.fromkeys([*node.owners, *exposure.owners])),
        tags=exposure.tags,
        meta=exposure.meta,
        path=exposure.path,
        details={**details, "is_typed": True},
    )
