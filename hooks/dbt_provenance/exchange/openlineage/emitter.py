"""What the plugin and `record` call to emit the events of one dbt invocation."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timezone
from itertools import chain
from pathlib import Path
from typing import Any

from sqlglot import exp

from dbt_provenance.errors import ProvenanceError
from dbt_provenance.exchange.delivery.config import find_routes
from dbt_provenance.exchange.delivery.dispatch import Dispatch
from dbt_provenance.exchange.delivery.drain import DeliveryReport, Limits
from dbt_provenance.exchange.delivery.messages import event_id, to_message
from dbt_provenance.exchange.delivery.routes import Destination, Routes, SendOptions
from dbt_provenance.exchange.delivery.senders.local import FileSender
from dbt_provenance.exchange.openlineage.abandoned import StartedNodes, endings
from dbt_provenance.exchange.openlineage.events import Event, RunEvents
from dbt_provenance.exchange.openlineage.jobs import Ancestry, JobNames, Jobs
from dbt_provenance.exchange.openlineage.naming import Naming
from dbt_provenance.exchange.openlineage.parents import find_orchestrator, implied_parent
from dbt_provenance.graph.messages import Message
from dbt_provenance.graph.project import BUILT_KINDS, Node
from dbt_provenance.graph.runs import Run, RunRecord
from dbt_provenance.iterables import LazyMapping
from dbt_provenance.settings import Settings
from dbt_provenance.store.outbox import Outbox
from dbt_provenance.store.run_reader import read_runs
from dbt_provenance.store.store import Store
from dbt_provenance.store.unfinished import read_unfinished_runs
from dbt_provenance.words import count

EVENTS_FILE = Path("provenance", "openlineage.jsonl")
"""Where events go, under dbt's target folder, when no transport is configured."""

_ROTATE_AT_BYTES = 32 * 2**20
# With the time to start the client and fill the outbox, a dead receiver costs dbt under five seconds.
_LIMITS = Limits(patience=2.25, total=120.0)


@dataclass
class Emitted:
    """What became of a run's events."""

    reports: list[DeliveryReport] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    are_safe: bool = True
    """Whether each that a configured transport should get was delivered or is in the outbox."""

    @property
    def summary(self) -> str | None:
        """Words for the hook's one line, such as `12 events to http`."""
        return ", ".join(f"{count(r.delivered, 'event')} to {r.destination}" for r in self.reports) or None


class Emitter:
    """Faults in configuration or delivery are never raised: `finish` returns them as warnings."""

    def __init__(
        self,
        run: Run,
        adapter: str,
        connection: Mapping[str, Any],
        project_dir: Path,
        target_dir: Path,
        settings: Settings,
    ) -> None:
        """`connection` is the profile's target, of which only the address is read."""
        self._run = run
        self._warnings: list[str] = []
        self._file = target_dir / EVENTS_FILE
        self._target_dir = target_dir
        self._started = StartedNodes(target_dir, run.id)
        style = settings.openlineage_job_names
        self._jobs = Jobs.configured(run, style, self._find_orchestrator(style))
        self._naming = Naming.of(adapter, connection, style)
        self._events = RunEvents(self._jobs, self._naming)
        options = SendOptions.of(settings, run.id)
        self._has_transport = False
        self._routes = self._find_routes(project_dir, options)
        self._dispatch = Dispatch(self._routes.destinations, options.flush_size)
        self._announced: dict[str, Message] = {}
        self._unfinished: dict[str, tuple[Node, list[str]]] = {}

    def queries(self, store: Store) -> list[exp.Query]:
        """What `run_started` and `finish` ask first."""
        return self._dispatch.backlog_queries(Outbox(store))

    def run_started(self, store: Store | None = None) -> None:
        """Send the invocation's START. Given the store, no event overtakes an older one of its job."""
        if store:
            # On a first run there is no outbox yet, and so no backlog.
            with suppress(ProvenanceError):
                self._dispatch.note_backlog(Outbox(store))
        self._started.add()
        self._announce(self._events.invocation_started())

    def node_started(self, node: Node, inputs: Iterable[Node], at: datetime) -> None:
        """Queue a node's START and return at once. Any thread may call this."""
        if node.kind not in BUILT_KINDS or node.is_ephemeral or node.id in self._unfinished:
            return
        # Which relation --defer picks is not known yet. The event that ends the run names it.
        read = [source.fqn for source in inputs if source.fqn and not source.deferred]
        self._unfinished[node.id] = (node, read)
        self._started.add(node.id)
        self._announce(self._events.node_event("START", node, read, at))

    def finish(self, record: RunRecord, store: Store | None, masked: Callable[[Node], Node]) -> Emitted:
        """End every run, send any START not yet sent, and deliver what earlier runs left waiting."""
        self._started.remove()
        if not self._routes.destinations:
            return Emitted()
        # Only the nodes that events name are masked.
        nodes = LazyMapping(record.project.nodes, lambda node_id: masked(record.project.nodes[node_id]))
        try:
            messages = self._messages(replace(record, project=replace(record.project, nodes=nodes)), store)
            reports = self._dispatch.finish(self._run.id, messages, Outbox(store) if store else None, _LIMITS)
        except ProvenanceError as error:
            return Emitted([], [*self._warnings, f"The OpenLineage outbox could not be used: {error}"], False)
        finally:
            self._dispatch.close()
        warnings = [*self._warnings, *self._meta_warning(), *self._delivery_warning(reports)]
        # Nobody asked for the default file, so a target folder that cannot take it must not cost the seal.
        return Emitted(reports, warnings, are_safe=not (self._has_transport and self._dispatch.unkept))

    def _announce(self, event: Event) -> None:
        if self._routes.destinations and (prepared := self._routes.prepare(event)):
            message = to_message(prepared)
            self._announced[message.id] = message
            self._dispatch.send_now(message)

    def _messages(self, record: RunRecord, store: Store | None) -> list[Message]:
        messages = dict(self._announced)
        for event in chain(self._abandoned(record, store), self._all_events(record)):
            if event_id(event) not in messages and (prepared := self._routes.prepare(event)):
                messages[event_id(event)] = to_message(prepared)
        return list(messages.values())

    def _abandoned(self, record: RunRecord, store: Store | None) -> Iterator[Event]:
        """One that was killed after its log is left to `record`, which has its true endings."""
        if not (store and record.interrupted):
            return
        runs = {run.id: run for run in read_runs(store, record.interrupted)}
        for left in read_unfinished_runs(store):
            if run := runs.get(left.id):
                started = StartedNodes(self._target_dir, run.id)
                events = RunEvents(replace(self._jobs, run=run), self._naming)
                yield from endings(events, run, left, started.read(), record.project, self._run.started_at)
                started.remove()

    def _all_events(self, record: RunRecord) -> Iterator[Event]:
        ended_at = record.run.ended_at or datetime.now(timezone.utc)
        yield self._events.invocation_started()
        yield from self._events.of_nodes(record)
        built = {build.node_id for build in record.builds}
        for node, read in list(self._unfinished.values()):
            if node.id not in built:
                yield self._events.node_event("ABORT", node, read, ended_at)
        yield self._events.invocation_ended(record, ended_at)

    def _find_orchestrator(self, style: JobNames) -> Ancestry | None:
        try:
            named = find_orchestrator(os.environ)
            # Consumers name a job by its parents too, and dbt-ol's had none that no variable named.
            return named if named or style == "dbt-ol" else implied_parent(self._run.scheduled, os.environ)
        except ProvenanceError as error:
            self._warnings.append(f"{error} OpenLineage events name no orchestrator's run.")
            return None

    def _find_routes(self, project_dir: Path, options: SendOptions) -> Routes:
        try:
            routes = find_routes(project_dir, options)
        except ProvenanceError as error:
            self._warnings.append(f"{str(error).rstrip('.')}. OpenLineage events go to {self._file} instead.")
            routes = Routes()
        if routes is None:
            return Routes()
        self._has_transport = bool(routes.destinations)
        default = Destination(_shown(self._file), self._file_sender(), uses_outbox=False)
        return Routes(routes.destinations or [default], routes.prepare)

    def _file_sender(self) -> FileSender:
        return FileSender(self._file, self._run.id, _ROTATE_AT_BYTES)

    def _meta_warning(self) -> list[str]:
        problems = list(self._events.problems.values())
        others = f", as are those of {len(problems) - 1} more nodes" if len(problems) > 1 else ""
        return [f"{problems[0]} Its custom facets are left out{others}."] if problems else []

    def _delivery_warning(self, reports: list[DeliveryReport]) -> list[str]:
        """One warning, however many events and destinations it is about."""
        sentences = [sentence for report in reports for sentence in report.troubles()]
        if unkept := list(self._dispatch.unkept.values()):
            if self._file_sender().send(unkept)[0].verdict == "delivered":
                cause = f" ({problem})" if (problem := self._dispatch.outbox_problem) else ""
                sentences.append(f"No outbox holds them{cause}, so they are in {_shown(self._file)}.")
            else:
                sentences.append("They could not be kept.")
        elif any(report.waiting for report in reports):
            sentences.append("The next run or `dbt-provenance flush` sends them.")
        return [" ".join(sentences)] if sentences else []


def _shown(file: Path) -> str:
    here = Path.cwd()
    return str(file.relative_to(here) if file.is_relative_to(here) else file)
