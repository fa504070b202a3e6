"""Gives one summary of what moved in a run though nobody wrote a policy for it. It opens no incident."""

from collections.abc import Collection
from datetime import timedelta
from functools import cached_property

from sqlglot import exp

from dbt_provenance.analysis.detection import Anomaly, detect
from dbt_provenance.analysis.detection.detector import is_worth_a_look
from dbt_provenance.analysis.detection.scan import SETTLED
from dbt_provenance.analysis.drift.notices import Notice, summary, without_heirs
from dbt_provenance.analysis.drift.origins import Origins
from dbt_provenance.graph.graph import Graph, Place
from dbt_provenance.graph.measurements import Histories
from dbt_provenance.recording.recording import Recording
from dbt_provenance.recording.unedited_changes import changed_nodes_query, unedited_changes
from dbt_provenance.store.anomalies import Warned, anomalies_query, read_anomalies, store_anomalies
from dbt_provenance.store.graph_reader import StoredLineage, Versions
from dbt_provenance.store.graph_slices import load_ancestry
from dbt_provenance.store.last_rows import last_measurements_query
from dbt_provenance.store.measurements import histories_from, read_measurements
from dbt_provenance.store.store import Store
from dbt_provenance.store.unfinished import read_unknown_builds

FALSE_ALARMS = 0.02
"""To expect of one healthy run, however much it measured."""
_LATEST = 30
_POLICY_METRICS = {
    "rows": "row_count",
    "nulls": "null_rate",
    "repeats": "duplicate_rate",
    "stale": "freshness",
}


def queries(recording: Recording, store: Store) -> list[exp.Query]:
    return _Drift(recording, store).queries()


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
        self._run_id = recording.record.run.id
        self._nodes = recording.record.project.nodes
        self._ended_at = self._record.run.ended_at or self._record.run.started_at
        self._started = [one for one in self._record.builds if one.mode == "full" and one.status != "skipped"]
        self._built = {one.node_id: one for one in self._started if one.status == "success"}

    @property
    def is_wanted(self) -> bool:
        """A first run has nothing to be compared with."""
        is_on = self._recording.settings.warnings or any(map(self._is_heard, self._read_and_built()))
        return bool(self._started and self._recording.versions and is_on)

    def queries(self) -> list[exp.Query]:
        if not self._started:
            return []
        return [
            self._last_two(),
            anomalies_query(self._store),
            changed_nodes_query(self._store, self._run_id),
        ]

    def notices(self) -> list[Notice]:
        moves = self._moves()
        reshapings = unedited_changes(self._recording, self._store, self._read_and_built())
        heard = [notice for notice in (*moves, *reshapings) if self._is_heard(notice.node_id)]
        return without_heirs(
            heard, lambda node_id: [one.id for one in self._record.project.inputs_of(node_id)]
        )

    def _is_heard(self, node_id: str) -> bool:
        node = self._nodes.get(node_id)
        return bool(node and self._recording.settings.for_node(node.name, node.meta).warnings)

    def _read_and_built(self) -> list[str]:
        read = (one.node_id for build in self._started for one in build.inputs)
        return [*dict.fromkeys(node_id for node_id in read if node_id.startswith("source.")), *self._built]

    @cached_property
    def _inputs(self) -> dict[str, list[str]]:
        """What each build read, looking through the views that were not counted."""
        counted = {node_id for node_id, build in self._built.items() if build.row_count is not None}
        found: dict[str, list[str]] = {}
        for build in self._started:
            found[build.node_id], seen = [], set()
            pending = self._record.project.inputs_of(build.node_id)
            for node in pending:
                if node.id not in seen and node.materialization == "view" and node.id not in counted:
                    pending.extend(self._record.project.inputs_of(node.id))
                elif node.id not in seen:
                    found[build.node_id].append(node.id)
                seen.add(node.id)
        return found

    def _last_two(self) -> exp.Query:
        node_ids = {*self._built, *(parent for parents in self._inputs.values() for parent in parents)}
        nodes = [self._nodes[node_id] for node_id in node_ids]
        counted = {
            one.id for one in nodes if self._recording.settings.for_node(one.name, one.meta).measure == "rows"
        }
        return last_measurements_query(self._store, node_ids - counted, counted, self._ended_at)

    def _moves(self) -> list[Notice]:
        store = self._store
        last_two = histories_from(store.select(self._last_two()))
        measured = {node_id for node_id, history in last_two.items() if history[-1].run_id == self._run_id}
        stored = read_anomalies(store)
        standing = [
            one for one in stored if not one.ended_at and one.node_id in measured and one.at < self._ended_at
        ]
        moved = {node_id for node_id in measured if is_worth_a_look(last_two[node_id])}
        if not moved and not standing:
            return []

        wanted = moved | {one.node_id for one in standing}
        wanted |= {parent for node_id in wanted for parent in self._inputs.get(node_id, ())}
        histories = read_measurements(store, wanted, self._ended_at, _LATEST)
        # The last count of a dataset whose build is unknown gives no ratio.
        for node_id in read_unknown_builds(store).keys() & (histories.keys() - measured):
            del histories[node_id]
        found = detect(histories, false_alarms=FALSE_ALARMS, inputs=self._inputs).anomalies
        found = [one for one in found if one.since.run_id == self._run_id and not one.since.is_rejected]

        traced, notices = [], []
        if found:
            graph = load_ancestry(store, {one.node_id for one in found})
            origins = Origins(graph, histories, self._inputs, self._edits(graph))
            traced = [one for one in origins.trace(found) if self._is_heard(one.origin)]
            traced = [one for one in traced if self._is_heard(one.anomaly.node_id)]
            told = {
                origin for one, origin in traced if one.node_id == origin and self._breached_a_policy(one)
            }
            notices = origins.notices([one for one in traced if one.origin not in told])
        if not any(one.run_id == self._run_id for one in stored):
            known = {(one.node_id, one.column, one.kind) for one in standing}
            opened = [
                Warned(
                    one.node_id,
                    one.column,
                    one.kind,
                    one.text,
                    self._run_id,
                    self._ended_at,
                    None,
                    origin if origin != one.node_id else None,
                )
                for one, origin in traced
                if one.since.run_id == self._run_id or (one.node_id, one.column, one.kind) not in known
            ]
            store_anomalies(store, self._run_id, self._ended_at, opened, self._ended(standing, histories))
        return notices

    def _ended(self, standing: Collection[Warned], histories: Histories) -> list[Warned]:
        theirs = {one.node_id for one in standing}
        theirs |= {parent for node_id in theirs for parent in self._inputs.get(node_id, ())}
        histories = {node_id: histories[node_id] for node_id in theirs if node_id in histories}
        found = detect(histories, false_alarms=1, lookback=SETTLED + 1, inputs=self._inputs).anomalies
        lasting = {(one.node_id, one.column, one.kind) for one in found if not one.until}
        return [one for one in standing if (one.node_id, one.column, one.kind) not in lasting]

    def _edits(self, graph: Graph) -> set[Place]:
        changed = {
            row["node_id"] for row in self._store.select(changed_nodes_query(self._store, self._run_id))
        }
        if not changed:
            return set()
        earlier = StoredLineage(Versions(self._store, self._ended_at - timedelta(microseconds=1), changed))
        edits = set()
        for node_id in changed:
            if (old := earlier.get(node_id)) and (new := graph.lineage.get(node_id)):
                logic = {one.name: one.logic for one in old.columns}
                edits |= {Place(node_id, one.name) for one in new.columns if logic.get(one.name) != one.logic}
                edits |= {Place(node_id)} if old.row_logic != new.row_logic else set()
        return edits

    def _breached_a_policy(self, anomaly: Anomaly) -> bool:
        """Then it was told already."""
        metric = _POLICY_METRICS.get(anomaly.kind)
        return any(
            check.kind == "policy"
            and check.status != "pass"
            and check.node_id == anomaly.node_id
            and metric
            and check.name.lower().startswith(metric)
            for check in self._record.checks
        )
