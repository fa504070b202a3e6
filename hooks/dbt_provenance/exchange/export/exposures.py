"""Ingested dashboards as dbt exposures, which dbt docs shows, and which travel with the project's code."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import yaml

from dbt_provenance.exchange.export.inventory import Inventory
from dbt_provenance.graph.consumers import own_meta, readings_of
from dbt_provenance.graph.dashboards import behind, charts_among, link
from dbt_provenance.graph.graph import Graph
from dbt_provenance.graph.lineage import STAR
from dbt_provenance.graph.project import BUILT_KINDS, Node

_HEADER = "# Written by `dbt-provenance export --format exposures`. Export again to update it.\n"


def as_exposures(inventory: Inventory) -> str:
    """Each dashboard, and each chart that is on none. One that has a handwritten exposure is left out."""
    graph = inventory.graph
    shown = [
        node
        for node in graph.nodes.values()
        if node.kind == "dashboard" or (node.kind == "chart" and not node.details["dashboards"])
        if not node.details.get("is_typed")
    ]
    names = Counter([*map(_name, shown), *_handwritten_names(graph)])
    exposures = [_exposure(graph, node, is_unique=names[_name(node)] == 1) for node in shown]
    listed = sorted((one for one in exposures if one["depends_on"]), key=lambda one: one["name"])
    return _HEADER + yaml.safe_dump({"version": 2, "exposures": listed}, sort_keys=False, allow_unicode=True)


def _handwritten_names(graph: Graph) -> Iterator[str]:
    """Of the exposures that people wrote, including those that were merged into a dashboard."""
    for node in graph.nodes.values():
        if node.kind == "exposure" and "exported_from" not in own_meta(node):
            yield node.name
        if node.details.get("is_typed"):
            yield from (exposure_id.split(".", 2)[-1] for exposure_id in node.details["exposures"])


def _exposure(graph: Graph, node: Node, is_unique: bool) -> dict[str, Any]:
    parts = [graph.nodes[one] for one in behind(graph.nodes, node.id)]
    columns: dict[str, set[str]] = defaultdict(set)
    for part in (one for one in parts if "reads" in one.details):
        for parent in (graph.nodes[one] for one in part.parents):
            if parent.kind in (*BUILT_KINDS, "source") and not parent.project:
                columns[parent.id].update(one.column for one in readings_of(part, parent) or () if one.column)
    datasets = [graph.nodes[one] for one in sorted(columns)]
    listed = {
        one.name: sorted(map(_inert, columns[one.id])) for one in datasets if STAR not in columns[one.id]
    }
    charts = [
        f"- {_inert(one.name)}" for one in charts_among(graph, (one.id for one in parts)) if one is not node
    ]
    emails = [owner for owner in node.owners if re.fullmatch(r"\S+@\S+", owner)]
    people = ", ".join(owner for owner in node.owners if owner not in emails[:1])
    owner = {"name": _inert(people), "email": _inert("".join(emails[:1]))}
    id_without_name = ".".join(node.id.split(".")[:3])
    entry = {
        "name": _name(node) if is_unique else f"{_name(node)}_{node.id.split('.')[2]}",
        "label": _inert(node.name),
        "type": "dashboard" if node.kind == "dashboard" else "analysis",
        "url": _inert(link(node) or ""),
        "description": "\n".join(charts),
        "owner": {key: value for key, value in owner.items() if value} or {"name": "Unknown"},
        "config": {"meta": {"provenance": {"exported_from": id_without_name, "columns": listed}}},
    }
    return {
        **{key: value for key, value in entry.items() if value},
        "depends_on": list(map(_reference, datasets)),
    }


def _name(node: Node) -> str:
    """dbt takes only letters, digits and underscores."""
    return re.sub(r"[^a-z0-9]+", "_", node.name.lower()).strip("_") or node.kind


def _reference(node: Node) -> str:
    _, package, name = node.id.split(".", 2)
    if node.kind == "source":
        source, _, table = name.partition(".")
        return f"source({source!r}, {table!r})"
    if "version" in node.details:
        return f"ref({package!r}, {name.partition('.')[0]!r}, v={node.details['version']!r})"
    return f"ref({package!r}, {node.name!r})"


def _inert(text: str) -> str:
    """dbt renders YAML as Jinja, and a title is anyone's text."""
    return re.sub(r"\{(?=[{%#])", "{ ", text)
