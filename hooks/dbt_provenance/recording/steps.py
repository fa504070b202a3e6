"""The steps that follow a run, in order. One that fails is a warning, and the others go on.

Until the run is sealed, `record` repeats them all, so each adds only what is missing.
"""

from dbt_provenance.recording.alerts import tell
from dbt_provenance.recording.drift import warn_of_drift
from dbt_provenance.recording.expectations import store_expectations
from dbt_provenance.recording.graph_changes import store_graph_changes
from dbt_provenance.recording.measurements import store_measurements
from dbt_provenance.recording.questions import usual_queries
from dbt_provenance.recording.recording import Recording
from dbt_provenance.recording.summary import lineage_phrase, log_phrase
from dbt_provenance.recording.tracing import add_lineage
from dbt_provenance.store.seals.chain import seal_actions, seal_run
from dbt_provenance.store.snapshot.writer import publish


def record_run(recording: Recording) -> None:
    store = recording.store
    recording.phrases.append(log_phrase(recording.record, store))
    if store:
        with recording.attempt("read the store"):
            store.read_ahead(usual_queries(recording, store))
    with recording.attempt("trace column lineage"):
        add_lineage(recording)
        recording.phrases.extend(lineage_phrase(recording.record))
    if store:
        with recording.attempt("store the graph"):
            store_graph_changes(recording, store)
        with recording.attempt("store the measurements"):
            store_measurements(recording, store)
        with recording.attempt("look for unusual changes"):
            warn_of_drift(recording, store)
        with recording.attempt("store what policies expect"):
            store_expectations(recording, store)
        with recording.attempt("send alerts"):
            tell(recording, store)
    with recording.attempt("emit OpenLineage events"):
        _emit(recording)
    if store and not recording.has_failed:
        with recording.attempt("seal the run"):
            seal_actions(store, recording.settings.retention_days)
            seal_run(store, recording.record.run)
    if store and recording.has_failed:
        recording.warnings[-1] += "\nRun `dbt-provenance record` to complete this run's record."
    if store and (warning := publish(store)):
        recording.warnings.append(warning)


def _emit(recording: Recording) -> None:
    emitted = recording.emitter.finish(recording.record, recording.store, recording.masked)
    recording.warnings.extend(emitted.warnings)
    if not emitted.are_safe:
        recording.has_failed = True
    if emitted.summary:
        recording.phrases.append(emitted.summary)
