"""Completes a run's record with the warehouse's real schemas, column lineage and SQL."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

from sqlglot import exp

from dbt_provenance.errors import WarehouseError
from dbt_provenance.graph.lineage import Lineage
from dbt_provenance.graph.placeholders import filled
from dbt_provenance.graph.project import Node, Relation, Schema
from dbt_provenance.graph.runs import Build, RunRecord
from dbt_provenance.recording.recording import Recording
from dbt_provenance.store.graph_reader import StoredLineage, Versions
from dbt_provenance.store.live_columns import schemas_in
from dbt_provenance.store.store import Store
from dbt_provenance.store.warehouse import Row
from dbt_provenance.tracing.project.compiled import is_read_from_file
from dbt_provenance.tracing.project.declared import has_declarations
from dbt_provenance.tracing.project.edits import with_steps_replaced
from dbt_provenance.warehouses import verbatim

_MOST_WARNINGS = 5


def queries(recording: Recording, store: Store) -> Iterator[exp.Query]:
    yield from store.columns_queries(_relations(_involved(recording.record)))
    if incremental := _incremental(_built(recording.record)):
        yield from Versions(store, node_ids=incremental).lineage_queries()


def add_lineage(recording: Recording) -> None:
    record = recording.record
    nodes = record.project.nodes
    statuses = {one.node_id: one.status for one in record.builds}
    sql = {
        node_id: recording.mask(node.compiled)
        for node_id, status in (statuses | {one.check_id: one.status for one in record.checks}).items()
        if (node := nodes.get(node_id))
        and node.compiled
        and not (node.hide_names and status in ("error", "skipped"))
    }
    recording.record = record = replace(record, sql=sql)

    schemas = _LiveSchemas((recording.store or recording.warehouse).columns, recording.columns)
    involved = list(_involved(record))
    schemas(_relations(involved))
    recording.record = record = replace(record, schemas=schemas.found)

    built = _built(record)
    declaring = [node.id for node in involved if node.kind == "source" and has_declarations(node)]
    if not built:
        return
    from dbt_provenance.analysis.extraction import CACHE_FOLDER, trace_project

    trace = partial(
        trace_project,
        record.project,
        cache_dir=recording.target_dir / CACHE_FOLDER,
        previous=_previous(recording, built),
    )
    lineage = trace([*(build.node_id for build in built), *declaring], schemas)
    # Files may be far away, so only those that a trace turned out to need are opened.
    doubtful = [node_id for node_id, found in lineage.items() if found.status != "resolved"]
    if files := _file_schemas(recording, doubtful):
        lineage.update(trace(doubtful, lambda relations: {**schemas(relations), **files}))
    masked = {node_id: _masked(found, recording) for node_id, found in lineage.items()}
    recording.record = replace(record, lineage=masked)
    recording.warnings.extend(_declaration_warnings(recording.record))


class _LiveSchemas:
    """Asks the warehouse for each relation once."""

    def __init__(
        self, columns: Callable[[Iterable[Relation]], Mapping[str, Schema]], known: Sequence[Row]
    ) -> None:
        self.found: dict[str, Schema] = {}
        self._columns = columns
        self._known = known
        self._asked: set[Relation] = set()

    def __call__(self, relations: Iterable[Relation]) -> Mapping[str, Schema]:
        new = set(relations) - self._asked
        self._asked |= new
        if new and self._known:
            self.found.update(schemas_in(self._known, new))
        self.found.update(self._columns({one for one in new if one.fqn not in self.found}))
        return self.found


def _file_schemas(recording: Recording, node_ids: Iterable[str]) -> dict[str, Schema]:
    """The columns of these nodes' sources with an `external_location`, which no catalog lists."""
    project = recording.record.project
    readers = (node_id for node_id in node_ids if project.nodes[node_id].language == "sql")
    inputs = (parent for node_id in readers for parent in project.inputs_of(node_id))
    files = {source.fqn: source.quoted for source in inputs if source.fqn and is_read_from_file(source)}
    given = project.definitions.command_line
    schemas: dict[str, Schema] = {}
    for fqn, location in files.items():
        # If the file is gone by now, its readers stay unresolved and say why.
        with suppress(WarehouseError):
            described = recording.warehouse.query(
                recording.warehouse.engine.sql(
                    "describe select * from :source", source=verbatim(filled(location or "", given)[0])
                )
            )
            schemas[fqn] = {row["column_name"]: row["column_type"] for row in described}
    return schemas


def _involved(record: RunRecord) -> Iterator[Node]:
    """What the run built or tried to, and what that read."""
    project = record.project
    started = [build.node_id for build in record.builds if build.status != "skipped"]
    read = (parent.id for node_id in started for parent in project.inputs_of(node_id))
    return (project.nodes[node_id] for node_id in dict.fromkeys([*started, *read]))


def _relations(nodes: Iterable[Node]) -> list[Relation]:
    return [place for node in nodes for place in (node.relation, node.deferred) if place]


def _built(record: RunRecord) -> list[Build]:
    return [build for build in record.builds if build.status == "success" and build.mode != "clone"]


def _incremental(built: Iterable[Build]) -> dict[str, str | None]:
    return {one.node_id: one.transformation_id for one in built if one.materialization == "incremental"}


def _previous(recording: Recording, built: Iterable[Build]) -> dict[str, Lineage]:
    """The stored lineage of the incremental models whose code has not changed."""
    incremental = _incremental(built)
    if not incremental or recording.store is None:
        return {}
    stored = StoredLineage(Versions(recording.store, node_ids=incremental))
    return {one: stored[one] for one in stored if stored.transformation_id(one) == incremental[one]}


def _masked(lineage: Lineage, recording: Recording) -> Lineage:
    mask = cache(recording.mask)
    lineage = with_steps_replaced(lineage, lambda step: step._replace(sql=mask(step.sql)))
    columns = (
        column
        if (mask(column.expression), mask(column.reason)) == (column.expression, column.reason)
        else replace(column, expression=mask(column.expression), reason=mask(column.reason))
        for column in lineage.columns
    )
    writes = tuple(_masked(write, recording) for write in lineage.writes)
    return replace(lineage, reason=mask(lineage.reason), columns=tuple(columns), writes=writes)


def _declaration_warnings(record: RunRecord) -> list[str]:
    nodes = record.project.nodes
    found = [
        f"{nodes[one].name}: {text}" for one, lineage in record.lineage.items() for text in lineage.warnings
    ]
    if len(found) > _MOST_WARNINGS:
        found[_MOST_WARNINGS:] = [
            f"`dbt-provenance extract` lists {len(found) - _MOST_WARNINGS:,} more such."
        ]
    return found
