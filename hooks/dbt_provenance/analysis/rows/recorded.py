"""Traces the rows of a model that is in the store, with the SQL that each build on the way ran."""

from collections.abc import Iterator
from dataclasses import replace

from dbt_provenance.analysis.rows.answer import FoundRows, RowsNotice, RowTrace, TracedDataset
from dbt_provenance.analysis.rows.built_sql import UnstoredValues, unknown_values
from dbt_provenance.analysis.rows.reading import quoted_name
from dbt_provenance.analysis.rows.tracer import trace_rows
from dbt_provenance.errors import ProvenanceError
from dbt_provenance.graph.graph import Graph, Place
from dbt_provenance.graph.placeholders import filled
from dbt_provenance.graph.project import Node
from dbt_provenance.graph.runs import Build
from dbt_provenance.graph.walks import walk_up
from dbt_provenance.store.held_builds import HeldBuild, read_held_builds
from dbt_provenance.store.store import Store
from dbt_provenance.store.unfinished import read_unknown_builds
from dbt_provenance.warehouses import union_all
from dbt_provenance.words import count, listed


def trace_recorded(
    store: Store,
    graph: Graph,
    unstored: UnstoredValues,
    node_id: str,
    where: str,
    steps: int | None,
    limit: int,
) -> RowTrace:
    """As `trace_rows`."""
    model = graph.builder_of(node_id) or node_id
    _require_model(graph, graph.nodes[model])
    models = _RecordedModels(store, graph, model, unstored)
    trace = trace_rows(store.warehouse, models.dataset(model), where, models.inputs_of, steps, limit)
    from_log = (*models.unknown_builds(trace), *models.changes_since_builds(trace))
    return replace(trace, notices=(*from_log, *map(models.explained, trace.notices)))


def _require_model(graph: Graph, node: Node) -> None:
    if node.materialization == "ephemeral":
        readers = listed([graph.label(Place(child)) for child in graph.children(node.id)])
        advice = f" Ask about a model that reads it: {readers}." if readers else ""
        raise ProvenanceError(f"{node.name} is ephemeral, so it holds no rows.{advice}")
    if node.kind not in ("model", "snapshot"):
        raise ProvenanceError(f"{node.name} is no model (its kind is {node.kind}), so it has no input rows.")


class _RecordedModels:
    def __init__(self, store: Store, graph: Graph, model: str, unstored: UnstoredValues) -> None:
        self._store = store
        self._graph = graph
        self._unstored = unstored
        self._held = read_held_builds(store, [model, *walk_up(graph, [Place(model)]).by_node])

    def dataset(self, node_id: str) -> TracedDataset:
        node = self._graph.nodes[node_id]
        held = self._held.get(node_id)
        built = self._unstored.sql_of(node, held) if node.kind == "model" else None
        return TracedDataset(
            node=node_id,
            name=self._graph.label(Place(node_id)),
            quoted=filled(quoted_name(self._store.warehouse, node) or node_id, {})[0],
            sql=built.text if built else None,
            schema=self._graph.schemas.get(node_id, {}),
            declined=_obstacle(node, held),
            incremental=node.materialization == "incremental",
            steps=self._graph.steps_of(node_id),
        )

    def inputs_of(self, dataset: TracedDataset) -> list[TracedDataset]:
        graph = self._graph
        return [self.dataset(graph.builder_of(parent) or parent) for parent in graph.parents(dataset.node)]

    def unknown_builds(self, trace: RowTrace) -> Iterator[RowsNotice]:
        unknown = read_unknown_builds(self._store)
        for model in (trace.output, *trace.inputs):
            if model.traced and (run := unknown.get(model.node)):
                yield RowsNotice(
                    "unknown_build", model.node, f"{model.name} may hold other SQL's rows: {run.doubt}."
                )

    def changes_since_builds(self, trace: RowTrace) -> Iterator[RowsNotice]:
        """What the log shows of changed inputs. Running the SQL again shows only those that alter rows."""
        found = {rows.node: rows for rows in trace.inputs}
        differing = {notice.node for notice in trace.notices if notice.means_change}
        for model in (trace.output, *trace.inputs):
            if not model.traced or self._graph.nodes[model.node].materialization == "view":
                continue
            build = self._held[model.node].build
            counts = self._input_counts(build)
            for read in build.inputs:
                if now := found.get(read.node_id):
                    held = self._held.get(read.node_id)
                    is_replaced = held is not None and read.run_id not in (None, held.build.run_id)
                    if change := _change(now, counts.get(read.fqn), is_replaced and model.node in differing):
                        message = f"An input has changed since {model.name} was built: {change}."
                        yield RowsNotice("inputs_changed", model.node, message)

    def explained(self, notice: RowsNotice) -> RowsNotice:
        """SQL that lacks a variable's value gives other rows, though no input has changed."""
        node = self._graph.nodes.get(notice.node)
        if node is None or not notice.means_change:
            return notice
        built = self._unstored.sql_of(node, self._held.get(node.id))
        if built is None or not built.unknown:
            return notice
        message = (
            f"{node.name} was built with {unknown_values(built.unknown)}, and its SQL gives other rows "
            "without it, so the inputs shown may be wrong."
        )
        return RowsNotice("not_reproduced", node.id, message)

    def _input_counts(self, build: Build) -> dict[str, int]:
        """The exact sizes that a build's inputs had, by fqn."""
        store = self._store
        reads = {(read.fqn, read.run_id or build.run_id) for read in build.inputs}
        counts = """
            select dataset_fqn, run_id, row_count from :counts
            where environment = :environment and run_id in (:runs) and dataset_fqn in (:fqns)
              and row_count is not null and not row_count_is_estimate
        """
        parts = {"runs": {run_id for _, run_id in reads}, "fqns": {fqn for fqn, _ in reads}}
        tables = map(store.relation, ("source_reads", "provenance_log"))
        rows = store.select(union_all([store.tree(counts, counts=table, **parts) for table in tables]))
        return {
            row["dataset_fqn"]: row["row_count"]
            for row in rows
            if (row["dataset_fqn"], row["run_id"]) in reads
        }


def _obstacle(node: Node, held: HeldBuild | None) -> str | None:
    if node.kind == "snapshot":
        return "a snapshot"
    if node.kind != "model":
        return None
    if node.language != "sql":
        return "a Python model"
    if held is None:
        return "a model of which no successful build is recorded"
    if held.build.mode == "clone":
        return "a clone"
    if held.sql is None:
        is_batched = node.materialization == "incremental" and held.build.mode == "full"
        return "a microbatch model" if is_batched else "a model of which no full build is recorded"
    return None


def _change(now: FoundRows, size_then: int | None, is_replaced: bool) -> str | None:
    if size_then not in (None, now.size):
        return f"{now.name} had {count(size_then or 0, 'row')} then, and has {now.size:,} now"
    return f"{now.name} holds another build now" if is_replaced else None
