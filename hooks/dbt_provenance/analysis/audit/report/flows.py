"""Where the data comes from, and where its tagged columns go."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from dbt_provenance.analysis.audit.report.scope import ReportScope
from dbt_provenance.graph.graph import Place
from dbt_provenance.graph.tags import Spread, Tags
from dbt_provenance.graph.walks import walk_down, walk_up
from dbt_provenance.store.warehouse import Row

_SOURCE_KINDS = ("source", "seed", "external")


class SourceEntry(NamedTuple):
    """The count and the fingerprint are the last in the period."""

    node: str
    name: str
    dataset: str | None
    kind: str
    owners: list[str]
    last_at: datetime | None
    row_count: int | None
    row_count_is_estimate: bool
    fingerprint: str | None
    ended_at: datetime | None
    """When it ceased to feed the dataset, if it did."""


class ColumnOrigin(NamedTuple):
    column: str
    data_type: str | None
    status: str
    expression: str | None
    sources: list[str]
    reason: str | None


class TagEntry(NamedTuple):
    tag: str
    node: str
    name: str
    column: str | None
    position: str
    """`upstream`, `here` or `downstream`."""
    how: str
    """`written`, `inherited`, `masked`, `cleared`, or `unresolved` where the tag may or may not arrive."""
    parent: str | None
    reason: str | None


def sources(scope: ReportScope) -> list[SourceEntry]:
    nodes = [node for node in scope.nodes.values() if node.kind in _SOURCE_KINDS]
    reader = scope.reader(node.id for node in nodes)
    counted = [
        *reader.groups("source_reads", "last"),
        *reader.groups("provenance_log", "last", only="status = 'success'"),
    ]
    counts: dict[str, Row] = {row["node_id"]: row for row in counted}
    hashes = {row["node_id"]: row["content_hash"] for row in reader.groups("fingerprints", "last")}
    found = []
    for node in nodes:
        last = counts.get(node.id, {})
        figures = (last.get("last_at"), last.get("row_count"), bool(last.get("row_count_is_estimate")))
        described = (node.id, scope.label(node.id), node.fqn, node.kind, list(node.owners))
        found.append(SourceEntry(*described, *figures, hashes.get(node.id), scope.former.get(node.id)))
    return found


def columns(scope: ReportScope) -> list[ColumnOrigin]:
    """The dataset's own, each with the source columns that its values are proven to come from."""
    graph, node_id = scope.graph, scope.node.id
    types = graph.schemas.get(node_id, {})
    found = []
    for name in graph.columns(node_id):
        traced = graph.traced(Place(node_id, name))
        arrivals = walk_up(graph, [Place(node_id, name)]).arrivals.values()
        roots = sorted(
            graph.label(one.place)
            for one in arrivals
            if one.certain and one.place.column and graph.nodes[one.place.node].kind in _SOURCE_KINDS
        )
        gaps = [one.step.reason for one in arrivals if one.step and one.step.effect == "unresolved"]
        if traced is None:
            status = "source" if scope.node.kind in _SOURCE_KINDS else "unresolved"
        else:
            status = "partial" if gaps and traced.status == "resolved" else traced.status
        reason = (traced.reason if traced else None) or next(filter(None, gaps), None)
        found.append(
            ColumnOrigin(name, types.get(name), status, traced.expression if traced else None, roots, reason)
        )
    return found


def tagged(scope: ReportScope) -> list[TagEntry]:
    """The tagged columns of the dataset, of all behind it and of all that it feeds."""
    positions = {
        **dict.fromkeys(walk_down(scope.graph, [Place(scope.node.id)]).by_node, "downstream"),
        **dict.fromkeys(scope.nodes, "upstream"),
        scope.node.id: "here",
    }
    tags = Tags(scope.graph)
    return [
        TagEntry(
            tag, place.node, scope.label(place.node), place.column, positions[place.node], how, parent, reason
        )
        for tag in tags.names
        for place, how, parent, reason in _places(scope, tags.spread(tag))
        if place.node in positions
    ]


def _places(scope: ReportScope, spread: Spread) -> Iterator[tuple[Place, str, str | None, str | None]]:
    """Each place that a tag reaches, with how, from which column, and any reason."""
    label = scope.graph.label
    for one in spread.columns:
        yield one.place, one.how, label(one.step.parent) if one.step else None, None
    for place, reason in spread.cleared:
        yield place, "cleared", None, reason
    for step in spread.untraced:
        yield step.child, "unresolved", label(step.parent), step.reason
