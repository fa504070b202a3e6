"""Gives one summary of what moved in a run though nobody wrote a policy for it. It opens no incident."""

from dbt_provenance.analysis.drift.notices import Notice, summary
from dbt_provenance.analysis.drift.volumes import Volumes, counted_inputs, worth_a_look
from dbt_provenance.recording.recording import Recording
from dbt_provenance.recording.unedited_changes import unedited_changes
from dbt_provenance.store.count_history import read_counts
from dbt_provenance.store.store import Store

_COUNTS_READ = 31
_DAYS_READ = 36
"""Five of each weekday."""


def warn_of_drift(recording: Recording, store: Store) -> None:
    """It compares the stored graph before and after the run, so it follows `store_graph_changes`."""
    drift = _Drift(recording, store)
    if drift.is_wanted and (notices := drift.notices()):
        recording.warnings.append(summary(notices))


class _Drift:
    def __init__(self, recording: Recording, store: Store) -> None:
        self._recording = recording
        self._store = store
        self._record = recording.record
        self._nodes = recording.record.project.nodes
        self._ended_at = self._record.run.ended_at or self._record.run.started_at
        self._started = [one for one in self._record.builds if one.mode == "full" and one.status != "skipped"]
        self._built = {one.node_id: one for one in self._started if one.status == "success"}

    @property
    def is_wanted(self) -> bool:
        """A first run has nothing to be compared with."""
        is_on = self._recording.settings.warnings or any(map(self._is_heard, self._read_and_built()))
        return bool(self._started and self._recording.versions and is_on)

    def notices(self) -> list[Notice]:
        breaches = (
            check for check in self._record.checks if check.kind == "policy" and check.status != "pass"
        )
        told = {check.node_id for check in breaches if check.name.lower().startswith("row_count")}
        moves = [notice for notice in self._volumes() if notice.node_id not in told]
        reshapings = unedited_changes(self._recording, self._store, self._read_and_built())
        return [notice for notice in (*moves, *reshapings) if self._is_heard(notice.node_id)]

    def _is_heard(self, node_id: str) -> bool:
        node = self._nodes[node_id]
        return self._recording.settings.for_node(node.name, node.meta).warnings

    def _read_and_built(self) -> list[str]:
        read = (one.node_id for build in self._started for one in build.inputs)
        return [*dict.fromkeys(node_id for node_id in read if node_id.startswith("source.")), *self._built]

    def _volumes(self) -> list[Notice]:
        project, store = self._record.project, self._store
        counted = {node_id for node_id, build in self._built.items() if build.row_count is not None}
        inputs = {
            node_id: counted_inputs(project, node_id, counted)
            for node_id in self._read_and_built()
            if node_id in counted or node_id not in self._built
        }
        involved = {*inputs, *(parent for parents in inputs.values() for parent in parents)}
        if not (wanted := worth_a_look(inputs, read_counts(store, involved, self._ended_at, 2))):
            return []
        histories = read_counts(store, wanted, self._ended_at, _COUNTS_READ, _DAYS_READ)
        return Volumes(project, self._record.run.id, inputs, histories).notices()
