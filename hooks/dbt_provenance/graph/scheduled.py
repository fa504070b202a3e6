"""The invocations that an orchestrator made for one scheduled run, as one run."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from dbt_provenance.graph.runs import Run, ScheduledRun

_WORST_FIRST = ("running", "interrupted", "error", "success")


def join_scheduled(invocations: Iterable[Run]) -> list[Run]:
    """Oldest first, as they are given. A run of several has the id of the one that ended last.

    A task that is run again after some other run has begun starts a new run. It may have been cleared days
    later, and what it builds must not seem older than what was built in between.
    """
    groups: list[list[Run]] = []
    latest: dict[ScheduledRun, tuple[list[Run], set[str]]] = {}
    previous = None
    for run in invocations:
        known = latest.get(run.scheduled) if run.scheduled else None
        if known is None or (run.command_line in known[1] and known[0][-1] is not previous):
            known = [], set()
            groups.append(known[0])
        known[0].append(run)
        known[1].add(run.command_line)
        if run.scheduled:
            latest[run.scheduled] = known
        previous = run
    return [_joined(parts) if len(parts) > 1 else parts[0] for parts in groups]


def _joined(parts: Sequence[Run]) -> Run:
    """The last try of a task gives its status. Two with variables may differ in values that we lack."""
    statuses = {
        part.id if "--vars" in part.command_line else part.command_line: part.status for part in parts
    }
    last = max(parts, key=lambda part: part.ended_at or part.started_at)
    status = next((one for one in _WORST_FIRST if one in statuses.values()), last.status)
    return replace(
        last,
        command=", ".join(dict.fromkeys(part.command for part in parts)),
        command_line="",
        started_at=parts[0].started_at,
        ended_at=None if status == "running" else last.ended_at,
        status=status,
        is_recorded=all(part.is_recorded for part in parts),
        parts=tuple(parts),
    )
