"""Finds the schemas and edges that a run changed though no code did."""

from collections.abc import Collection, Sequence
from datetime import timedelta

from sqlglot import exp

from dbt_provenance.analysis.drift.notices import Notice
from dbt_provenance.analysis.drift.shapes import column_edge_change, input_change, schema_change
from dbt_provenance.analysis.versions import changed_variables, has_same_code
from dbt_provenance.graph.project import Node
from dbt_provenance.graph.runs import Build, RunRecord
from dbt_provenance.recording.recording import Recording
from dbt_provenance.store.graph_reader import StoredLineage, Versions
from dbt_provenance.store.last_rows import read_previous_builds
from dbt_provenance.store.run_reader import read_transformations
from dbt_provenance.store.store import Store, as_utc
from dbt_provenance.words import listed


def unedited_changes(recording: Recording, store: Store, node_ids: Collection[str]) -> list[Notice]:
    """Among these models and sources."""
    record = recording.record
    versions = store.select(changed_nodes_query(store, record.run.id))
    changed = {row["node_id"] for row in versions}.intersection(node_ids)
    changed = {node_id for node_id in changed if (node_id, "schema") in recording.versions}
    return _Comparison(record, store, changed).notices() if changed else []


def changed_nodes_query(store: Store, run_id: str) -> exp.Select:
    return store.query_of(
        "select distinct node_id from graph_versions "
        "where environment = :environment and run_id = :run_id and facet in ('schema', 'lineage', 'edges')",
        run_id=run_id,
    )


class _Comparison:
    def __init__(self, record: RunRecord, store: Store, changed: Collection[str]) -> None:
        self._record = record
        self._nodes = [record.project.nodes[node_id] for node_id in sorted(changed)]
        self._builds = {build.node_id: build for build in record.builds}
        self._previous = read_previous_builds(store, changed, record.run.started_at)
        compared = [*self._previous.values(), *(self._builds[one] for one in changed if one in self._builds)]
        self._code = read_transformations(store, filter(None, (one.transformation_id for one in compared)))
        just_before = (record.run.ended_at or record.run.started_at) - timedelta(microseconds=1)
        before = Versions(store, just_before, changed)
        self._schemas, self._lineage = before.schemas(), StoredLineage(before)

        parents = {parent.id for node_id in changed for parent in record.project.inputs_of(node_id)}
        latest = Versions(store, node_ids=parents)
        latest.narrow("graph_versions", "facet = 'schema'")
        self._reshaped = {row["node_id"]: row for row in latest.rows("graph_versions")}

    def notices(self) -> list[Notice]:
        """A lost column is told before the changes in the data, and anything else after them."""
        changes = ((node, self._change(node), self._has_lost(node)) for node in self._nodes)
        return [
            Notice(node.id, node.name, change, has_lost, has_lost_column=has_lost)
            for node, change, has_lost in changes
            if change
        ]

    def _has_lost(self, node: Node) -> bool:
        before, after = self._schemas.get(node.id), self._record.schemas.get(node.fqn or "")
        return bool(before and after and before.keys() - after.keys())

    def _change(self, node: Node) -> str:
        if node.kind == "source":
            return (change := self._schema_change(node)) and f"its schema changed: {change}"
        build, last = self._builds[node.id], self._previous.get(node.id)
        if last is None or (variables := self._variables_changed(build, last)) is None:
            return ""
        change = input_change(_input_names(last), _input_names(build))
        if not change and not self._follows_a_parent(build, last):
            change = "; ".join(filter(None, [self._schema_change(node), self._edge_change(node)]))
        cause = f"; {listed([one.replace(':', ' ', 1) for one in variables])} changed" if variables else ""
        return change and f"its schema or edges changed with no code change: {change}{cause}"

    def _variables_changed(self, build: Build, last: Build) -> Sequence[str] | None:
        """None after an edit. Another value of a variable gives a build another id, but is no edit."""
        if build.transformation_id == last.transformation_id:
            return ()
        before, after = (self._code.get(one.transformation_id or "") for one in (last, build))
        return changed_variables(before, after) if before and after and has_same_code(before, after) else None

    def _schema_change(self, node: Node) -> str:
        before, after = self._schemas.get(node.id), self._record.schemas.get(node.fqn or "")
        return schema_change(before, after) if before and after else ""

    def _edge_change(self, node: Node) -> str:
        before, after = self._lineage.get(node.id), self._record.lineage.get(node.id)
        return column_edge_change(before, after, node.fqn) if before and after and not before.is_dated else ""

    def _follows_a_parent(self, build: Build, last: Build) -> bool:
        """Whether a parent's columns changed since the last build. That was an edit, or had a notice."""
        versions = filter(None, (self._reshaped.get(parent.node_id) for parent in build.inputs))
        return any(
            one["run_id"] != last.run_id and as_utc(one["valid_from"]) > last.executed_at for one in versions
        )


def _input_names(build: Build) -> list[str]:
    """By node, since --defer moves a relation and changes no edge."""
    return [parent.node_id.split(".", 2)[2] for parent in build.inputs]
