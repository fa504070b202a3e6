"""The steps that follow a run, in order. One that fails is a warning, and the others go on."""

from datetime import datetime, timezone

from dbt_provenance.recording.alerts import tell
from dbt_provenance.recording.graph_changes import store_graph_changes
from dbt_provenance.recording.recording import Recording
from dbt_provenance.recording.summary import lineage_phrase, log_phrase
from dbt_provenance.recording.tracing import add_lineage
from dbt_provenance.store.store import Store


def record_run(recording: Recording) -> None:
    store = recording.store
    recording.phrases.append(log_phrase(recording.record, store))
    with recording.attempt("trace column lineage"):
        add_lineage(recording)
        recording.phrases.extend(lineage_phrase(recording.record))
    if store:
        with recording.attempt("store the graph"):
            store_graph_changes(recording, store)
        with recording.attempt("send alerts"):
            tell(recording, store)
    with recording.attempt("emit OpenLineage events"):
        _emit(recording)
    if store and not recording.failed:
        with recording.attempt("mark the run as recorded"):
            _mark_recorded(recording, store)
    if store and recording.failed:
        recording.warnings[-1] += "\nRun `dbt-provenance record` to complete this run's record."


def _emit(recording: Recording) -> None:
    emitted = recording.emitter.finish(recording.record, recording.store, recording.masked)
    recording.warnings.extend(emitted.warnings)
    if not emitted.are_safe:
        recording.failed.append("keep OpenLineage events")
    if emitted.summary:
        recording.phrases.append(emitted.summary)


def _mark_recorded(recording: Recording, store: Store) -> None:
    """Until this row exists, `record` repeats the steps before it, which add only what is missing."""
    run = recording.record.run
    event = {"event": "recorded", "occurred_at": datetime.now(timezone.utc)}
    store.append("run_events", [{"run_id": run.id, "environment": run.environment, **event}])
