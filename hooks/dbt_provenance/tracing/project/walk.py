"""Traces nodes upstream first, so that a schema that nobody has recorded can be inferred from the SQL."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from graphlib import CycleError, TopologicalSorter

from dbt_provenance.errors import ArtifactError
from dbt_provenance.graph.lineage import STAR, Lineage, TracedColumn
from dbt_provenance.graph.project import Node, Project, Schema
from dbt_provenance.graph.unique import unique
from dbt_provenance.tracing.project import incremental, outputs
from dbt_provenance.tracing.project.code import POST_HOOK, ProjectCode
from dbt_provenance.tracing.project.datasets import Datasets, KnownColumns, SchemaLookup
from dbt_provenance.tracing.project.declared import with_declarations
from dbt_provenance.tracing.project.jinja.renderings import RenderingCache
from dbt_provenance.tracing.project.query import ModelQuery, dialect_of
from dbt_provenance.tracing.project.statement import TraceMany, TraceTask, run_together

NOT_COMPILED = "the manifest has no compiled SQL for it: run `dbt compile`"
_MOST_NESTED_TRACES = 25


@dataclass(frozen=True)
class Evidence:
    """What is known of the warehouse, and how far it is trusted."""

    schemas: SchemaLookup
    is_current: bool = True
    """Whether the schemas were read after the code last changed."""
    prefers_code: bool = False
    """Where a node's SQL and its schema disagree, believe the SQL instead of reporting the difference."""
    settled: Container[str] = ()
    """The nodes whose schemas their readers may rely on even so, which spares tracing them."""
    previous: Mapping[str, Lineage] = field(default_factory=dict)
    """The last lineage of incremental models whose code has not changed since."""


class ProjectTracer:
    def __init__(
        self, project: Project, evidence: Evidence, trace_many: TraceMany, cache: RenderingCache | None = None
    ) -> None:
        self._project = project
        self._evidence = evidence
        self._trace_many = trace_many
        self._datasets = Datasets(project, evidence.schemas)
        self._code = ProjectCode(self._datasets, dialect_of(project.adapter), cache)
        self._traced: dict[str, Lineage] = {}
        self._in_progress: list[str] = []

    def trace(self, node_ids: Iterable[str]) -> dict[str, Lineage]:
        """The lineage of those of the nodes that are datasets."""
        nodes = self._project.nodes
        wanted = [nodes[each] for each in node_ids if each in nodes and nodes[each].relation]
        waves = list(_waves(self._prerequisites([node for node in wanted if node.id not in self._traced])))
        if len(waves) > 1:
            self._trace_ahead(nodes[node_id] for wave in waves for node_id in wave)
        for wave in waves:
            work = {node_id: self._task(nodes[node_id]) for node_id in wave}
            self._traced.update(run_together(work, self._trace_many))
        return {node.id: self._traced[node.id] for node in wanted}

    def schema(self, node: Node) -> Schema | None:
        """All of a dataset's columns, if all are known."""
        columns = self._columns(node)
        return columns.schema if columns.is_complete else None

    def _columns(self, node: Node) -> KnownColumns:
        """A table named without `ref` is found in mid-trace, so its own turn may not have come yet."""
        can_nest = node.id not in self._in_progress and len(self._in_progress) < _MOST_NESTED_TRACES
        if can_nest and self._is_pending(node):
            self._in_progress.append(node.id)
            self.trace([node.id])
            self._in_progress.pop()
        return self._datasets.columns(node)

    def _prerequisites(self, wanted: Sequence[Node]) -> dict[str, list[str]]:
        """Each node to trace, with those whose columns must be inferred before it."""
        before: dict[str, list[str]] = {}
        while wanted:
            inputs = {node.id: self._project.inputs_of(node.id) for node in wanted}
            involved = [*wanted, *(parent for parents in inputs.values() for parent in parents)]
            self._datasets.fetch(place for node in involved for place in (node.relation, node.deferred))
            for node_id, parents in inputs.items():
                before[node_id] = [parent.id for parent in parents if self._is_pending(parent)]
            unseen = {parent for node_id in inputs for parent in before[node_id] if parent not in before}
            wanted = [self._project.nodes[node_id] for node_id in sorted(unseen)]
        return before

    def _is_pending(self, node: Node) -> bool:
        return node.id not in self._traced and self._needs_inferring(node)

    def _needs_inferring(self, node: Node) -> bool:
        is_doubted = self._evidence.prefers_code and node.id not in self._evidence.settled
        return (_has_sql(node) or _is_python(node)) and (is_doubted or not self._datasets.real(node.relation))

    def _trace_ahead(self, nodes: Iterable[Node]) -> None:
        """Most recorded schemas turn out right, and one large batch keeps workers busier than many waves."""
        ready = (
            node
            for node in nodes
            if _has_sql(node) and all(map(self._datasets.has_all_columns, self._project.inputs_of(node.id)))
        )
        queries = (ModelQuery(node, self._datasets, self._code, None, self._columns) for node in ready)
        self._trace_many([next(query.trace()) for query in queries])

    def _task(self, node: Node) -> TraceTask:
        if _has_sql(node) or _is_python(node) or (node.kind == "seed" and self._code.hooks(node, POST_HOOK)):
            lineage = yield from self._from_sql(node)
        else:
            lineage = self._without_sql(node)
        return with_declarations(lineage, node, self._datasets, is_traced=_has_sql(node))

    def _from_sql(self, node: Node) -> TraceTask:
        real = self._datasets.real(node.relation)
        query = ModelQuery(
            node, self._datasets, self._code, real if self._evidence.is_current else None, self._columns
        )
        lineage = yield from query.trace()
        tables = {table: columns.schema for table, columns in query.tables.items()}
        is_listed = outputs.lists_every_column(lineage)
        if real:
            lineage = outputs.with_real_names(lineage, real, node.compiled or "")
        if real and not (is_listed and self._evidence.prefers_code):
            lineage = outputs.fitted(lineage, self._with_new_columns(real, lineage))
        if self._needs_inferring(node) and lineage.columns:
            self._datasets.infer(node, lineage, tables, is_complete=is_listed or bool(real))
        previous = self._evidence.previous.get(node.id)
        if node.materialization == "incremental" and previous and not previous.is_dated:
            lineage = incremental.with_previous(lineage, previous, tables)
        return self._with_parents(lineage, node) if lineage.status == "unresolved" else lineage

    def _with_new_columns(self, real: Schema, lineage: Lineage) -> Schema:
        if not self._evidence.prefers_code:
            return real
        named = (column.name for column in lineage.columns if column.name != STAR)
        return {**real, **{name: "" for name in named if name not in real}}

    def _without_sql(self, node: Node) -> Lineage:
        schema = self.schema(node) or {}
        if node.kind in ("seed", "source"):
            return Lineage("resolved", columns=tuple(TracedColumn(name, "resolved") for name in schema))
        columns = tuple(TracedColumn(name, "unresolved", reason=NOT_COMPILED) for name in schema)
        return self._with_parents(Lineage("unresolved", NOT_COMPILED, columns), node)

    def _with_parents(self, lineage: Lineage, node: Node) -> Lineage:
        """Where the SQL cannot say what it reads, dbt's own dependencies still do."""
        if lineage.tables:
            return lineage
        parents = self._project.inputs_of(node.id)
        return replace(lineage, tables=unique(each.fqn for each in parents if each.fqn))


def _has_sql(node: Node) -> bool:
    return node.kind in ("model", "snapshot") and node.language == "sql" and bool(node.compiled)


def _is_python(node: Node) -> bool:
    return node.kind == "model" and node.language == "python"


def _waves(before: Mapping[str, Sequence[str]]) -> Iterator[Sequence[str]]:
    order = TopologicalSorter(before)
    try:
        order.prepare()
    except CycleError as error:
        raise ArtifactError(f"The manifest has a cycle: {' -> '.join(error.args[1])}.") from error
    while order.is_active():
        wave = order.get_ready()
        yield wave
        order.done(*wave)
