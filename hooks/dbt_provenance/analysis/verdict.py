"""The project's health in a sentence: what is broken, where it began, what it reaches and whom to tell."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import pairwise

from dbt_provenance.analysis.health import BY_SEVERITY, Health, State, start_of
from dbt_provenance.analysis.owners import by_owner
from dbt_provenance.graph.graph import CONSUMER_KINDS, Graph, Place
from dbt_provenance.graph.project import EXPOSED_KINDS, Node
from dbt_provenance.graph.runs import Run
from dbt_provenance.graph.walks import walk_down
from dbt_provenance.words import count, listed

Part = str | Place
_MOST_NAMED = 2
_RUNS_FOR_A_SCHEDULE, _DAYS_FOR_A_SCHEDULE = 30, 2
_PREDICATES: Mapping[State, tuple[str, str]] = {
    "failed": ("is failing", "are failing"),
    "unusual": ("has unusual data", "have unusual data"),
    "skipped": ("was skipped and is out of date", "were skipped and are out of date"),
    "unfinished": ("may be half built", "may be half built"),
    "warning": ("has a warning", "have warnings"),
}


@dataclass(frozen=True)
class Verdict:
    state: State
    sentence: Sequence[Part]
    dashboards: Sequence[str] = ()
    owners: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Whom to tell, with what each owns of the trouble and of all that it reaches."""


def troubles(graph: Graph, health: Mapping[str, Health]) -> list[str]:
    """The nodes whose trouble is their own: the most severe first, and of those the furthest upstream."""
    own = graph.in_build_order(node for node, one in health.items() if one.is_own_trouble)
    return sorted(own, key=lambda node: BY_SEVERITY.index(_blocked_as_failed(health[node].state)))


def verdict(
    graph: Graph, health: Mapping[str, Health], last_run: Run, has_results: bool, began: Place | None = None
) -> Verdict:
    """It reports the most severe kind of trouble. `began` is where `why` traces the first of those to."""
    found = troubles(graph, health)
    lead = _about_run(last_run, has_results, is_explained=bool(found))
    if not found:
        state: State = "unfinished" if last_run.status == "running" else "failed" if lead else "healthy"
        return Verdict(state, [lead or _all_clear(graph, health)])
    state = _blocked_as_failed(health[found[0]].state)
    broken = [node for node in found if _blocked_as_failed(health[node].state) == state]
    walk = walk_down(graph, (start_of(node, state, health[node].column) for node in broken))
    used = (one for one in walk.arrivals.values() if one.step and one.step.effect != "named")
    reached = graph.in_build_order({one.place.node for one in used})
    dashboards = [node for node in reached if _is_dashboard(graph.nodes[node])]
    concerned = [*([began.node] if began else []), *broken, *dashboards, *reached]
    owners = by_owner(graph.nodes[node] for node in concerned if graph.nodes[node].kind != "test")
    sentence: list[Part] = [f"{lead} "] if lead else []
    sentence += [*_named(broken, "dataset"), f" {_PREDICATES[state][len(broken) > 1]}"]
    if began is None or began == Place(broken[0]):
        sentence.append(", which reaches ")
    elif len(broken) == 1:
        sentence += ["; it began in ", began, " and reaches "]
    else:
        sentence += ["; the first began in ", began, ", and they reach "]
    sentence += [*_named(dashboards, "dashboard")] or ["no known dashboard"]
    sentence.append(f", so tell {listed(list(owners))}." if owners else ", and no owner is named.")
    return Verdict("failed" if lead and last_run.status == "error" else state, sentence, dashboards, owners)


def overdue_at(runs: Sequence[Run]) -> datetime | None:
    """When the wait for a run is 1.5 times the longest recent one. None if the runs show no schedule yet."""
    starts = sorted(run.started_at for run in runs)
    if not starts:
        return None
    # Many runs a day would otherwise hide the night and the weekend.
    week = sum(start > starts[-1] - timedelta(days=8) for start in starts)
    starts = starts[-max(_RUNS_FOR_A_SCHEDULE, week) :]
    if len(starts) < 3 or starts[-1] - starts[0] < timedelta(days=_DAYS_FOR_A_SCHEDULE):
        return None
    return starts[-1] + 1.5 * max(later - earlier for earlier, later in pairwise(starts))


def _is_dashboard(node: Node) -> bool:
    """A chart counts only if it is on none."""
    return node.kind in EXPOSED_KINDS and not node.details.get("dashboards")


def _blocked_as_failed(state: State) -> State:
    return "failed" if state == "blocked" else state


def _about_run(run: Run, has_results: bool, *, is_explained: bool) -> str | None:
    subject = f"The last dbt {run.command}"
    if run.status == "running":
        return f"{subject} has not finished: it is still going, or was killed."
    if run.status == "interrupted":
        return f"{subject} was interrupted."
    if run.status == "error" and not has_results:
        return f"{subject} failed before it ran anything, as when the project does not parse."
    return f"{subject} failed." if run.status == "error" and not is_explained else None


def _all_clear(graph: Graph, health: Mapping[str, Health]) -> str:
    datasets = [
        one.id for one in graph.nodes.values() if one.kind not in CONSUMER_KINDS and not one.is_ephemeral
    ]
    seen = sum(node in health for node in datasets)
    rest = f" Of {count(len(datasets) - seen, 'other')} there is no record." if seen < len(datasets) else ""
    return f"Nothing failed or warned in the latest builds and checks of {count(seen, 'dataset')}.{rest}"


def _named(nodes: Sequence[str], noun: str) -> Iterator[Part]:
    rest = len(nodes) - _MOST_NAMED
    for index, node in enumerate(nodes[:_MOST_NAMED]):
        if index:
            yield ", " if rest > 0 else " and "
        yield Place(node)
    if rest > 0:
        yield f" and {count(rest, f'more {noun}')}"
