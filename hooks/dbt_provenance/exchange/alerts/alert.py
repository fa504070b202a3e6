"""What an alert says. It waits in the outbox in this form, which is also what a webhook receives."""

import json
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timezone
from typing import Any

from dbt_provenance.graph.dashboards import caption, charts_among, link, shown
from dbt_provenance.graph.graph import Graph, Place
from dbt_provenance.graph.incidents import Incident, Notice
from dbt_provenance.graph.messages import Message
from dbt_provenance.graph.project import DISPLAY_KINDS, Node
from dbt_provenance.graph.walks import walk_down
from dbt_provenance.words import count, listed

Alert = dict[str, Any]
_MOST_NAMED = 10
_MOST_CHARTS = 5
_MOST_LISTED = 200


def affected_by(graph: Graph, incident: Incident) -> list[Node]:
    """The incident's own node, then all downstream but tests, nearest first."""
    node_id = incident.node_id if incident.node_id in graph.nodes else graph.node_of(incident.dataset_fqn)
    if node_id is None:
        return []
    reached = dict.fromkeys([node_id, *walk_down(graph, [Place(node_id)]).by_node])
    return [graph.nodes[one] for one in reached if graph.nodes[one].kind != "test"]


def owners_of(affected: Sequence[Node]) -> list[str]:
    return list(dict.fromkeys(owner for node in affected for owner in node.owners))


def make_alert(
    graph: Graph, incident: Incident, notice: Notice, environment: str, cause: Mapping[str, Any] | None
) -> Alert:
    """`cause` is the first of what `why` gives in JSON."""
    affected = affected_by(graph, incident)
    name = graph.label(Place(affected[0].id)) if affected else incident.dataset_fqn
    title = _title(incident, notice, name)
    lines = list(_recovery(incident) if notice == "closed" else _details(graph, incident, affected, cause))
    lines.append(f"Incident {incident.incident_id} in {environment}.")
    if notice != "closed":
        lines[-1] += f" To acknowledge it: dbt-provenance incidents ack {incident.incident_id}"
    downstream = [{"node": one.id, "kind": one.kind, "owners": list(one.owners)} for one in affected[1:]]
    return {
        "id": f"{incident.incident_id}:{notice}",
        "event": notice,
        "title": title,
        "text": "\n".join([title, *lines]),
        "lines": lines,
        "environment": environment,
        "incident": incident.to_dict(),
        "cause": cause,
        "owners": owners_of(affected),
        "affected": downstream[:_MOST_LISTED],
        "affected_count": len(downstream),
        "charts": list(map(shown, charts_among(graph, (node.id for node in affected))[:_MOST_NAMED])),
    }


def to_message(alert: Alert) -> Message:
    incident_id = alert["incident"]["id"]
    return Message(alert["id"], incident_id, incident_id, json.dumps(alert, default=datetime.isoformat))


def _title(incident: Incident, notice: Notice, name: str) -> str:
    if notice == "closed":
        return f"{'Recovered' if 'recovered' in (incident.resolution or 'recovered') else 'Closed'}: {name}"
    if notice == "acknowledged":
        return f"Acknowledged: {name}"
    if notice == "escalated":
        waited = _duration(incident.opened_at, datetime.now(timezone.utc))
        return f"Escalated: {name}, unacknowledged for {waited}"
    return f"Blocked: {name}" if incident.action == "block" else f"Data incident: {name}"


def _details(
    graph: Graph, incident: Incident, affected: Sequence[Node], cause: Mapping[str, Any] | None
) -> Iterator[str]:
    yield f"{incident.dataset_fqn}: {(incident.reason or 'a policy is breached').rstrip('.')}."
    if cause:
        yield f"Likely cause: {cause['evidence']}."
        yield f"Path: {' -> '.join(graph.label(Place(node_id)) for node_id in cause['path'])}"
    exposures = [node for node in affected[1:] if node.kind == "exposure"]
    others = [node for node in affected[1:] if node.kind not in ("exposure", *DISPLAY_KINDS)]
    boards = [node for node in affected[1:] if node.kind == "dashboard"]
    for heading, nodes in (("Downstream", others), ("Exposures", exposures), ("Dashboards", boards)):
        if nodes:
            yield f"{heading}: {listed([graph.label(Place(node.id)) for node in nodes], _MOST_NAMED)}"
    charts = charts_among(graph, (node.id for node in affected))
    for chart in charts[:_MOST_CHARTS]:
        owned_by = f" ({listed(chart.owners)})" if chart.owners else ""
        yield f"Chart: {caption(chart)}{owned_by} {link(chart) or ''}".rstrip()
    if len(charts) > _MOST_CHARTS:
        yield f"And {count(len(charts) - _MOST_CHARTS, 'more chart')}."
    if owners := owners_of(affected):
        yield f"Owners: {listed(owners, _MOST_NAMED)}"


def _recovery(incident: Incident) -> Iterator[str]:
    lasted = _duration(incident.opened_at, incident.closed_at or incident.opened_at)
    yield f"The incident on {incident.dataset_fqn} closed after {lasted}. {incident.resolution or ''}".strip()
    if incident.reason:
        yield f"It was: {incident.reason.rstrip('.')}."


def _duration(start: datetime, end: datetime) -> str:
    minutes = int((end - start).total_seconds() // 60)
    if minutes < 1:
        return "under a minute"
    return count(minutes, "minute") if minutes < 120 else count(minutes // 60, "hour")
