"""One word for how each dataset stands, with the reason and, where it is another's fault, whose."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal, get_args

from dbt_provenance.graph.graph import CONSUMER_KINDS, Graph, Place
from dbt_provenance.graph.incidents import Incident
from dbt_provenance.graph.runs import REPORTED_CHECK
from dbt_provenance.graph.walks import walk_down
from dbt_provenance.iterables import grouped
from dbt_provenance.store.anomalies import Warned, read_anomalies
from dbt_provenance.store.incidents import read_incidents
from dbt_provenance.store.standing import Latest, described_since
from dbt_provenance.store.store import Store
from dbt_provenance.store.unfinished import read_unknown_builds
from dbt_provenance.store.warehouse import Row

State = Literal["blocked", "failed", "unusual", "unfinished", "skipped", "warning", "suspect", "healthy"]
BY_SEVERITY: Sequence[State] = get_args(State)
_SPREADING: Sequence[tuple[State, ...]] = (("blocked", "failed"), ("unusual",), ("unfinished",), ("skipped",))
"""A warning is the user's own word that what lies downstream may go on."""


@dataclass(frozen=True, slots=True)
class Health:
    state: State
    reason: str | None = None
    column: str | None = None
    """The column that the reason is about."""
    origin: str | None = None
    """The node upstream whose trouble this is."""
    rows: int | None = None
    built_at: datetime | None = None

    @property
    def is_own_trouble(self) -> bool:
        return self.state != "healthy" and self.origin is None


_HEALTHY = Health("healthy")
_OF_BUILD_STATUS = {
    "error": Health("failed", "Its last build failed."),
    "blocked": Health("blocked", "A policy blocked its last build."),
    "skipped": Health("skipped", "It was skipped, and has not been built since."),
}


def read_health(store: Store, graph: Graph, until: datetime | None = None) -> dict[str, Health]:
    """Of each node that has been built, read or checked, and of what reads those."""
    latest = Latest(store, until=until)
    built, read = latest.builds("success"), latest.source_reads()
    incidents = [one for one in read_incidents(store, closed_too=bool(until)) if _is_open(one, until)]
    unknown = read_unknown_builds(store, until)
    anomalies = [one for one in read_anomalies(store, until=until) if one.node_id not in unknown]
    known = [
        *(
            (node, Health("unfinished", f"Its build is unknown: {run.doubt}."))
            for node, run in unknown.items()
        ),
        *((one.node_id or "", Health("failed", one.reason, one.column_name)) for one in incidents),
        *((row["node_id"], _OF_BUILD_STATUS.get(row["status"], _HEALTHY)) for row in latest.builds()),
        *map(_of_check, _in_force(store, graph, latest.checks(), until)),
        *_of_anomalies(graph, anomalies),
        *((row["node_id"], _HEALTHY) for row in read),
    ]
    rows = {row["node_id"]: row["row_count"] for row in (*read, *built) if row["node_id"] not in unknown}
    times = {row["node_id"]: row["execution_ts"] for row in built if row["node_id"] not in unknown}
    return {
        node: replace(health, rows=rows.get(node), built_at=times.get(node))
        for node, health in judge(graph, known).items()
    }


def judge(graph: Graph, known: Iterable[tuple[str, Health]]) -> dict[str, Health]:
    """For each node, the most severe of what is known of it, or else of what reaches it from upstream."""
    own: dict[str, Health] = {}
    for node, health in sorted(known, key=lambda pair: BY_SEVERITY.index(pair[1].state)):
        if node in graph.nodes:
            own.setdefault(node, health)
    found = dict(own)
    for states in _SPREADING:
        origins = [node for node, health in found.items() if health.state in states and health.origin is None]
        for node, origin in _below(graph, origins, own):
            health = found.get(node, _HEALTHY)
            if health.origin is None and health.state in ("healthy", "skipped"):
                state: State = "skipped" if health.state == "skipped" else "suspect"
                reason = f"Downstream of {graph.label(Place(origin))}: {own[origin].reason}"
                found[node] = Health(state, reason, origin=origin)
    consumers = (node.id for node in graph.nodes.values() if node.kind in CONSUMER_KINDS - {"test"})
    for node in graph.in_build_order(consumers):
        if (parents := graph.parents(node)) and all(parent in found for parent in parents):
            found.setdefault(node, _HEALTHY)
    return found


def start_of(node: str, state: State, column: str | None) -> Place:
    """Unusual values reach what is computed from them. A failure holds up all that is downstream."""
    return Place(node, column if state == "unusual" else None)


def _below(graph: Graph, origins: Sequence[str], own: Mapping[str, Health]) -> Iterator[tuple[str, str]]:
    """Each node downstream of some, with the nearest of those. A chain of skips begins at its top."""

    def follows_a_skip(node: str) -> bool:
        above = (own[parent].state for parent in graph.parents(node) if parent in own)
        return own[node].state == "skipped" and "skipped" in above

    starts = (
        start_of(node, own[node].state, own[node].column) for node in origins if not follows_a_skip(node)
    )
    for place, arrival in walk_down(graph, starts).arrivals.items():
        if graph.nodes[place.node].kind != "test" and (path := arrival.path)[-1].effect != "named":
            yield place.node, path[0].parent.node


def _of_anomalies(graph: Graph, anomalies: Sequence[Warned]) -> Iterator[tuple[str, Health]]:
    """What runs warned of, and is not over. One that outlasts its origin's is the dataset's own."""
    ongoing = (one for one in anomalies if one.ended_at is None and one.node_id in graph.nodes)
    by_node = grouped(ongoing, lambda one: one.node_id)
    for node, own in by_node.items():
        columns, origins = {one.column for one in own}, [one.origin for one in own]
        reason = "; ".join(dict.fromkeys(one.text for one in own)) + "."
        is_inherited = all(origin in by_node and origin != node for origin in origins)
        column = columns.pop() if len(columns) == 1 else None
        origin = origins[0] if is_inherited else None
        lead = f"Downstream of {graph.label(Place(origin))}: " if origin else "A run warned: "
        yield node, Health("unusual", lead + reason, column, origin)


def _is_open(incident: Incident, moment: datetime | None) -> bool:
    if moment is None:
        return True
    return incident.opened_at <= moment and (incident.closed_at is None or incident.closed_at > moment)


def _in_force(store: Store, graph: Graph, checks: Sequence[Row], until: datetime | None) -> list[Row]:
    """Policies speak through incidents, and a check that has left the project says nothing.

    Store format 1 does not say which sources have a freshness check, so only a later description counts.
    """
    found = [
        row
        for row in checks
        if row["check_type"] != "policy"
        and (row["check_id"] in graph.nodes or row["check_id"].startswith(REPORTED_CHECK))
    ]
    undeclared = {
        row["check_id"]: row["run_id"]
        for row in found
        if row["check_type"] == "freshness"
        and row["status"] != "pass"
        and not graph.nodes[row["check_id"]].details.get("freshness")
    }
    removed = described_since(store, undeclared, until) if undeclared else ()
    return [row for row in found if row["check_id"] not in removed]


def _of_check(check: Row) -> tuple[str, Health]:
    """A test that reads no dataset stands for itself."""
    node = check["node_id"] or check["check_id"]
    if check["status"] == "pass":
        return node, _HEALTHY
    what = "Its freshness check" if check["check_type"] == "freshness" else f"The test {check['check_name']}"
    outcome = {"warn": "warned", "error": "could not run"}.get(check["status"], "failed")
    state: State = "warning" if check["status"] == "warn" else "failed"
    return node, Health(state, f"{what} {outcome}.", check["column_name"])
