"""Records a run from its artifact files, by the same macros and steps as the live hook."""

from dataclasses import replace
from typing import Any

import yaml

from dbt_provenance.bundle import PACKAGE
from dbt_provenance.dbt_host.bridge import Bridge
from dbt_provenance.dbt_host.configuration import target_dir_of
from dbt_provenance.dbt_host.emitting import make_emitter
from dbt_provenance.dbt_host.finished_run import FinishedRun
from dbt_provenance.dbt_host.location import Location
from dbt_provenance.dbt_host.manifest import project_from_manifest
from dbt_provenance.dbt_host.session import Session
from dbt_provenance.errors import ArtifactError, ProjectError, WarehouseError
from dbt_provenance.graph.runs import Run, RunRecord
from dbt_provenance.recording.compiled_sql import store_compiled_sql
from dbt_provenance.recording.recording import Recording
from dbt_provenance.recording.steps import record_run
from dbt_provenance.store.run_reader import read_builds, read_checks, read_runs
from dbt_provenance.store.seals.chain import seal_actions
from dbt_provenance.store.store import Store

_GRAPH_SECTIONS = ("nodes", "sources", "functions", "exposures", "metrics", "groups", "semantic_models")


def location_of(finished: FinishedRun, location: Location) -> Location:
    """Where the flags do not say otherwise, use the run's own target and variables.

    A run may have had recording switched off so that it could be recorded later.
    """
    theirs, ours = dict(finished.arguments.get("vars") or {}), location.variables()
    layers = [layer for layer in (theirs.get(PACKAGE), ours.get(PACKAGE)) if isinstance(layer, dict)]
    settings = {key: value for layer in layers for key, value in layer.items()}
    if theirs.get(PACKAGE) in layers and "enabled" not in (ours.get(PACKAGE) or {}):
        settings.pop("enabled", None)
    return replace(
        location,
        target=location.target or finished.arguments.get("target"),
        profile=location.profile or finished.arguments.get("profile"),
        vars=yaml.safe_dump({**theirs, **ours, PACKAGE: settings}),
    )


def replay(finished: FinishedRun, session: Session) -> Recording | None:
    """Add whatever the store lacks of the run. None if it lacks nothing."""
    _check_project(finished, session)
    store = session.create_store()
    run = _logged_run(finished, store)
    if run and run.is_recorded:
        seal_actions(store, session.settings.retention_days)
        return None
    if run is None or run.ended_at is None:
        _require_facts_for_log(finished, session, is_started=run is not None)
        _log(finished, session, is_started=run is not None)
        [run] = read_runs(store, [finished.id])
    record = RunRecord(
        run,
        project_from_manifest({**finished.manifest, "vars": session.config.cli_vars}),
        builds=tuple(read_builds(store, run_ids=[run.id])),
        checks=tuple(read_checks(store, run_ids=[run.id])),
    )
    recording = Recording(
        record,
        session.warehouse,
        store,
        session.settings,
        target_dir_of(session.config),
        make_emitter(run, session.config, session.settings),
        session.warehouse.secrets.mask,
    )
    with recording.attempt("store the compiled SQL"):
        store_compiled_sql(recording, store)
    record_run(recording)
    return recording


def _check_project(finished: FinishedRun, session: Session) -> None:
    config, metadata = session.config, finished.manifest["metadata"]
    for what, theirs, ours in [
        ("project", metadata.get("project_name"), config.project_name),
        ("adapter", metadata.get("adapter_type"), config.credentials.type),
    ]:
        if theirs != ours:
            raise ArtifactError(f"The artifacts are from the {what} '{theirs}', and this is '{ours}'.")
    if not session.settings.records(config.target_name):
        raise ProjectError(
            f"Recording is switched off for the target '{config.target_name}'. "
            "See `enabled` and `targets` under vars.provenance."
        )


def _logged_run(finished: FinishedRun, store: Store) -> Run | None:
    rows = store.select("select environment from runs where run_id = :run_id", run_id=finished.id)
    if rows and rows[0]["environment"] != store.environment:
        raise ArtifactError(
            f"That run was in {rows[0]['environment']}, and this target is {store.environment}. "
            "Pass the --target that it ran with."
        )
    return read_runs(store, [finished.id])[0] if rows else None


def _require_facts_for_log(finished: FinishedRun, session: Session, *, is_started: bool) -> None:
    """The artifacts of dbt v2 say less than those of 1.x."""
    if not finished.is_from_v2:
        return
    if finished.is_void:
        raise ArtifactError(
            "dbt stopped with an error before it wrote this run's results, so there are none to record. "
            "Fix that error, and run dbt again."
        )
    if not is_started and session.location.target is None:
        raise ArtifactError(
            f"The log of the target '{session.config.target_name}' lacks that run, and dbt v2 does not say "
            "where it ran. Pass the --target that it ran with, and its --vars if it had any."
        )


def _log(finished: FinishedRun, session: Session, *, is_started: bool) -> None:
    """Do what the macros would have done at the end of the run."""
    warehouse, store = session.warehouse, session.unchecked_store
    macros = warehouse.macros
    macros.manifest = _as_in_the_run(finished, macros.manifest)
    macros.assume(
        {
            "invocation_id": finished.id,
            "run_started_at": finished.started_at,
            "invocation_args_dict": finished.arguments,
            "dbt_version": finished.dbt_version,
            "selected_resources": [result["unique_id"] for result in finished.results],
        }
    )
    Bridge(warehouse.adapter, warehouse.secrets, {"host": None, "process_id": None}).attach()
    later = store.select(
        "select run_id from run_events "
        "where environment = :environment and event = 'finished' and occurred_at > :ended_at limit 1",
        ended_at=finished.ended_at,
    )
    state = warehouse.call_macro("run_state")
    state.update(is_started=is_started, is_superseded=bool(later))
    # A fault must stop us with its cause, where during a run it would be a warning.
    warehouse.call_macro("project_settings")["valid"]["strict"] = True
    if not warehouse.call_macro("finish_run", results=finished.results, ended_at=finished.ended_at):
        raise WarehouseError("The log could not be written.")


def _as_in_the_run(finished: FinishedRun, current: Any) -> Any:
    """A `transformation_id` covers the project's macros as they were in the run, not as they are now."""
    from dbt.contracts.graph.manifest import Manifest
    from dbt.contracts.graph.nodes import Macro

    macros = dict(current.macros)
    for macro_id, entry in (finished.manifest.get("macros") or {}).items():
        is_unchanged = macro_id in macros and macros[macro_id].macro_sql == entry["macro_sql"]
        if entry["package_name"] not in (PACKAGE, "dbt") and not is_unchanged:
            macros[macro_id] = Macro.from_dict(entry)
    graph = {name: finished.manifest.get(name) or {} for name in _GRAPH_SECTIONS}
    return Manifest(macros=macros, metadata=current.metadata, flat_graph=graph)
