"""One word for how each dataset stands, with the reason and, where it is another's fault, whose."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

from dbt_provenance.graph.graph import CONSUMER_KINDS, Graph, Place
from dbt_provenance.graph.incidents import Incident
from dbt_provenance.graph.runs import REPORTED_CHECK
from dbt_provenance.graph.walks import walk_down
from dbt_provenance.store.anomalies import Warned, read_anomalies
from dbt_provenance.store.incidents import read_incidents
from dbt_provenance.store.standing import Latest, described_since
from dbt_provenance.store.store import Store
from dbt_provenance.store.unfinished import read_unknown_builds
from dbt_provenance.store.warehouse import Row

State = Literal["blocked", "failed", "unusual", "warning", "skipped", "unfinished", "suspect", "healthy"]
GRAVEST_FIRST: Sequence[State] = (
    "blocked",
    "failed",
    "unusual",
    "unfinished",
    "skipped",
    "warning",
    "suspect",
    "healthy",
)
_SPREADING: Sequence[tuple[State, ...]] = (("blocked", "failed"), ("unusual",), ("unfinished",), ("skipped",))
"""A warning is the user's own word that what lies downstream may go on."""
_BUILD_SIGNS: Mapping[str, tuple[State, str]] = {
    "error": ("failed", "Its last build failed."),
    "blocked": ("blocked", "A policy blocked its last build."),
    "skipped": ("skipped", "It was skipped, and has not been built since."),
}


class Sign(NamedTuple):
    """One thing that is known of a dataset itself."""

    node: str
    state: State
    reason: str | None = None
    column: str | None = None
    origin: str | None = None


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


def read_health(store: Store, graph: Graph, until: datetime | None = None) -> dict[str, Health]:
    """Of each node that has been built, read or checked, and of what reads those."""
    latest = Latest(store, until=until)
    built, read = latest.builds("success"), latest.source_reads()
    incidents = [one for one in read_incidents(store, closed_too=bool(until)) if _is_open(one, until)]
    unknown = read_unknown_builds(store, until)
    signs = [
        *(Sign(node, "unfinished", f"Its build is unknown: {run.doubt}.") for node, run in unknown.items()),
        *(Sign(one.node_id or "", "failed", one.reason, one.column_name) for one in incidents),
        *(
            Sign(row["node_id"], *_BUILD_SIGNS.get(row["status"], ("healthy", None)))
            for row in latest.builds()
        ),
        *map(_check_sign, _in_force(store, graph, latest.checks(), until)),
        *_anomaly_signs(
            graph, [one for one in read_anomalies(store, until=until) if one.node_id not in unknown]
        ),
        *(Sign(row["node_id"], "healthy") for row in read),
    ]
    rows = {row["node_id"]: row["row_count"] for row in (*read, *built) if row["node_id"] not in unknown}
    times = {row["node_id"]: row["execution_ts"] for row in built if row["node_id"] not in unknown}
    return {
        node: Health(sign.state, sign.reason, sign.column, sign.origin, rows.get(node), times.get(node))
        for node, sign in judge(graph, signs).items()
    }


def judge(graph: Graph, signs: Iterable[Sign]) -> dict[str, Sign]:
    """The most severe sign of each node, be it its own or one from upstream."""
    own: dict[str, Sign] = {}
    for sign in sorted(signs, key=lambda one: GRAVEST_FIRST.index(one.state)):
        if sign.node in graph.nodes:
            own.setdefault(sign.node, sign)
    found = dict(own)
    for states in _SPREADING:
        starts = [sign for sign in found.values() if sign.state in states and sign.origin is None]
        for node, origin in _below(graph, starts, own):
            sign = found.get(node, Sign(node, "healthy"))
            if sign.origin is None and sign.state in ("healthy", "skipped"):
                reason = f"Downstream of {graph.label(Place(origin))}: {own[origin].reason}"
                found[node] = Sign(
                    node, "skipped" if sign.state == "skipped" else "suspect", reason, None, origin
                )
    consumers = (node.id for node in graph.nodes.values() if node.kind in CONSUMER_KINDS - {"test"})
    for node in graph.in_build_order(consumers):
        if (parents := graph.parents(node)) and all(parent in found for parent in parents):
            found.setdefault(node, Sign(node, "healthy"))
    return found


def start_of(node: str, state: State, column: str | None) -> Place:
    """Unusual values reach what is computed from them. A failure holds up all that is downstream."""
    return Place(node, column if state == "unusual" else None)


def _below(graph: Graph, signs: Sequence[Sign], own: Mapping[str, Sign]) -> Iterator[tuple[str, str]]:
    """Each node downstream of some, with the nearest of those. A chain of skips begins at its top."""

    def follows_a_skip(sign: Sign) -> bool:
        above = (own[parent].state for parent in graph.parents(sign.node) if parent in own)
        return sign.state == "skipped" and "skipped" in above

    starts = (start_of(sign.node, sign.state, sign.column) for sign in signs if not follows_a_skip(sign))
    for place, arrival in walk_down(graph, starts).arrivals.items():
        if graph.nodes[place.node].kind != "test" and (path := arrival.path)[-1].effect != "named":
            yield place.node, path[0].parent.node


def _anomaly_signs(graph: Graph, anomalies: Sequence[Warned]) -> Iterator[Sign]:
    """What runs warned of, and is not over. One that outlasts its origin's is the dataset's own."""
    standing = defaultdict(list)
    for one in anomalies:
        if one.ended_at is None and one.node_id in graph.nodes:
            standing[one.node_id].append(one)
    for node, own in standing.items():
        columns, origins = {one.column for one in own}, [one.origin for one in own]
        reason = "; ".join(dict.fromkeys(one.text for one in own)) + "."
        is_inherited = all(origin in standing and origin != node for origin in origins)
        column = columns.pop() if len(columns) == 1 else None
        origin = origins[0] if is_inherited else None
        lead = f"Downstream of {graph.label(Place(origin))}: " if origin else "A run warned: "
        yield Sign(node, "unusual", lead + reason, column, origin)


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


def _check_sign(check: Row) -> Sign:
    """A test that reads no dataset stands for itself."""
    node = check["node_id"] or check["check_id"]
    if check["status"] == "pass":
        return Sign(node, "healthy")
    what = "Its freshness check" if check["check_type"] == "freshness" else f"The test {check['check_name']}"
    outcome = {"warn": "warned", "error": "could not run"}.get(check["status"], "failed")
    return Sign(
        node, "warning" if outcome == "warned" else "failed", f"{what} {outcome}.", check["column_name"]
    )
