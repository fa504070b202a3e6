"""Endings for the STARTs of a run that was killed."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from dbt_provenance.exchange.openlineage.events import Event, RunEvents
from dbt_provenance.graph.project import BUILT_KINDS, Project
from dbt_provenance.graph.runs import Run, RunRecord, UnfinishedRun


class StartedNodes:
    """A file with the id of each node whose START a run has sent. A run can do without it."""

    def __init__(self, target_dir: Path, run_id: str) -> None:
        self._file = target_dir / "provenance" / "started" / Path(run_id).name

    def add(self, *node_ids: str) -> None:
        with suppress(OSError):
            self._file.parent.mkdir(parents=True, exist_ok=True)
            with self._file.open("a", encoding="utf-8") as file:
                file.writelines(f"{node_id}\n" for node_id in node_ids)

    def read(self) -> set[str] | None:
        try:
            return set(self._file.read_text(encoding="utf-8", errors="replace").splitlines())
        except OSError:
            return None

    def remove(self) -> None:
        with suppress(OSError):
            self._file.unlink()


def endings(
    events: RunEvents, run: Run, left: UnfinishedRun, started: set[str] | None, project: Project, at: datetime
) -> Iterator[Event]:
    """An ABORT for the run and for each node that it `started`, or if that is not known, may have."""
    nodes = project.nodes
    candidates = filter(left.may_have_built, nodes) if started is None else sorted(started)
    aborted = [
        events.node_event("ABORT", node, [], at)
        for node in map(nodes.get, candidates)
        if node and node.kind in BUILT_KINDS and not node.is_ephemeral
    ]
    for event in (*aborted, events.invocation_ended(RunRecord(run, project), at)):
        # The STARTs named the orchestrator's run of that time, which is not the present one.
        event["run"]["facets"].pop("parent", None)
        yield event
