"""Follows one dbt invocation from inside dbt's process, and records it when it ends."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timezone
from typing import Any

import click
from dbt_common.invocation import get_invocation_id

from dbt_provenance.bundle import PACKAGE
from dbt_provenance.dbt_host.adapter_warehouse import AdapterWarehouse
from dbt_provenance.dbt_host.artifacts import read_sources
from dbt_provenance.dbt_host.bridge import Bridge
from dbt_provenance.dbt_host.configuration import store_of, target_dir_of
from dbt_provenance.dbt_host.connection import files_of
from dbt_provenance.dbt_host.console import say, warn
from dbt_provenance.dbt_host.emitting import make_emitter
from dbt_provenance.dbt_host.live_manifest import live_manifest
from dbt_provenance.dbt_host.macros import Macros
from dbt_provenance.dbt_host.manifest import project_from_manifest
from dbt_provenance.dbt_host.results import Result, results_from_artifact, results_from_events
from dbt_provenance.dbt_host.secrets import Secrets
from dbt_provenance.errors import ArtifactError, ProjectError, WarehouseError
from dbt_provenance.exchange.openlineage.emitter import Emitter
from dbt_provenance.graph.project import BUILT_KINDS, Project
from dbt_provenance.graph.runs import Run, RunRecord
from dbt_provenance.recording.recording import Recording
from dbt_provenance.recording.source_columns import SourceColumns
from dbt_provenance.recording.steps import record_run
from dbt_provenance.settings import Settings
from dbt_provenance.store.run_reader import build_from_row, check_from_row, run_from_row
from dbt_provenance.store.snapshot.folder import SnapshotFolder
from dbt_provenance.store.store import FORMAT_VERSION, Store
from dbt_provenance.warehouses import engine_for

_KNOWN_AT_START = (
    "run_id",
    "environment",
    "project",
    "target",
    "command",
    "command_line",
    "actor",
    "git_commit",
)


class LiveRun:
    def __init__(self, adapter: Any, settings: Settings) -> None:
        self._settings = settings
        self.secrets = Secrets(adapter.config)
        self._adapter = adapter
        self._config = adapter.config
        self._macros = Macros(adapter, adapter.get_macro_resolver)
        self._macros.load()
        self._emitter: Emitter | None = None
        self._project_at_start: Project | None = None
        self._finished: list[Any] = []
        self._fault_in_announcing: Exception | None = None
        self._kept_connection: Any = None
        # Under `retry`, dbt's flags are those of the command that is being retried.
        context = click.get_current_context(silent=True)
        facts = {"command": "retry"} if context and context.command.name == "retry" else {}
        Bridge(adapter, self.secrets, facts, self._run_started).attach()

    def node_started(self, node_id: str) -> None:
        """dbt calls this and `node_finished` on its worker threads."""
        emitter, project = self._emitter, self._project_at_start
        if emitter and project and node_id.partition(".")[0] in BUILT_KINDS and node_id in project.nodes:
            with self._announcing():
                now = datetime.now(timezone.utc)
                emitter.node_started(project.nodes[node_id], project.inputs_of(node_id), now)

    def node_finished(self, event: Any) -> None:
        self._finished.append(event)

    def hook_skipped(self, name: str) -> None:
        """After a hook fails dbt skips the others, but still builds the models, which need their gates."""
        if name.startswith(f"{PACKAGE}.on-run-start."):
            self._warehouse().call_macro("on_run_start")

    def last_hook_ended(self, name: str) -> None:
        """dbt is about to close the hooks' connection. Leave it an unopened one, and keep this one."""
        if (
            name.startswith(f"{PACKAGE}.on-run-end.")
            and engine_for(self._adapter.type()).connecting_costs_a_query
        ):
            connections = self._adapter.connections
            connection = connections.get_thread_connection()
            if not connection.transaction_open:
                self._kept_connection = connection
                connections.clear_thread_connection()
                connections.set_connection_name(connection.name)

    def finish(self, has_failed: bool) -> bool:
        """Record the run, and say whether all of it was. `has_failed` is dbt's verdict on the command."""
        if self._kept_connection:
            self._adapter.connections.release()
            self._adapter.connections.clear_thread_connection()
            self._adapter.connections.set_thread_connection(self._kept_connection)
        with self._adapter.connection_named("provenance"):
            warehouse = self._warehouse()
            if "log" not in self._state:
                self._log_for_macros(warehouse, has_failed)
            recording = self._recording(warehouse)
            if fault := self._fault_in_announcing:
                recording.warnings.append(self.secrets.mask(f"Could not announce the run: {fault}"))
            record_run(recording)
        for warning in recording.warnings:
            warn(warning)
        say(recording.summary)
        return recording.is_whole

    def _recording(self, warehouse: AdapterWarehouse) -> Recording:
        """From what the macros hold in memory, whether or not they could write it."""
        state, run = self._state, self._run()
        log, database = state["log"], self._config.credentials.database
        record = RunRecord(
            run,
            project_from_manifest(self._manifest()),
            builds=tuple(map(build_from_row, log["provenance_log"])),
            checks=tuple(map(check_from_row, log["pipeline_audit"])),
            interrupted=tuple(
                row["run_id"] for row in log.get("run_events", ()) if row["event"] == "interrupted"
            ),
        )
        return Recording(
            record,
            warehouse,
            store_of(self._config, self._settings, warehouse) if state.get("is_logged") else None,
            self._settings,
            target_dir_of(self._config),
            self._emitter or make_emitter(run, self._config, self._settings),
            self.secrets.mask,
            state.get("figures", {}),
            columns=[
                {**row, "database_name": database, "table_name": row["relation_name"]}
                for row in state.get("columns", ())
            ],
        )

    def _run_started(self, selected: list[str]) -> None:
        """The macros call this from on-run-start."""
        with self._announcing():
            self._announce(selected)

    @contextmanager
    def _announcing(self) -> Iterator[None]:
        """A fault here must not cost the run its record. It may recur, so `finish` tells of it once."""
        try:
            yield
        except Exception as error:
            self._fault_in_announcing = error

    def _announce(self, selected: list[str]) -> None:
        self._project_at_start = project_from_manifest(self._manifest())
        self._emitter = make_emitter(self._run(), self._config, self._settings)
        store = store_of(self._config, self._settings, self._warehouse())
        if not self._state.get("is_started"):
            self._emitter.run_started()
            return
        self._note_start(store)
        project = self._project_at_start
        sources = SourceColumns(store, project, selected, self._settings)
        store.read_ahead([*self._emitter.queries(store), *sources.queries()])
        self._emitter.run_started(store)
        for warning in sources.warnings():
            warn(warning)

    def _note_start(self, store: Store) -> None:
        if file := files_of(self._config).get(store.database or ""):
            row = self._state["run"]
            event = {key: row[key] for key in _KNOWN_AT_START}
            event.update(event="started", occurred_at=row["started_at"], details=self._state["may_build"])
            with suppress(OSError):
                SnapshotFolder(file, store.schema).note_start(event)

    def _log_for_macros(self, warehouse: AdapterWarehouse, has_failed: bool) -> None:
        """dbt skips our end hook after Ctrl-C or another hook's failure.

        It runs no hook at all for a clone, for an empty selection, or for freshness in 1.9. Nor does it if
        it fails before them, as in creating a schema, and then no result tells of the failure.
        """
        status = None
        if has_failed or "run" in self._state:
            status = "interrupted" if is_interrupted() else "error"
        warehouse.call_macro("finish_run", results=self._results(), status=status)
        # After Ctrl-C the user should not wait for copies of tables.
        if status == "error":
            try:
                warehouse.call_macro("keep_builds")
            except WarehouseError as error:
                warn(f"Could not keep copies of the builds: {error}")

    def _results(self) -> list[Result]:
        manifest = self._manifest()
        # Only the file says when each source was last loaded.
        with suppress(ArtifactError):
            freshness = read_sources(target_dir_of(self._config))
            if freshness and freshness["metadata"].get("invocation_id") == get_invocation_id():
                return results_from_artifact(freshness, manifest)
        return results_from_events(self._finished, manifest)

    def _run(self) -> Run:
        row = self._state["run"]
        if row.get("format_version") != FORMAT_VERSION:
            raise ProjectError(
                f"the project has version {row['package_version']} of the dbt package, whose tables differ "
                "from this Python package's: run `dbt-provenance init` and `dbt deps`"
            )
        return run_from_row(row)

    @property
    def _state(self) -> dict[str, Any]:
        """A manifest that `dbtRunner` reuses still holds the state of the invocation before."""
        state = self._macros.state
        return state if state.get("run_id") == get_invocation_id() else {}

    def _manifest(self) -> dict[str, Any]:
        return live_manifest(self._macros.manifest, self._config)

    def _warehouse(self) -> AdapterWarehouse:
        return AdapterWarehouse(self._adapter, self._macros, self.secrets)


def is_interrupted() -> bool:
    """dbt announces its end from a `finally`, while the exception that ends it is on its way out."""
    error = sys.exc_info()[1]
    while error and not isinstance(error, (KeyboardInterrupt, SystemExit)):
        error = error.__context__
    return error is not None
