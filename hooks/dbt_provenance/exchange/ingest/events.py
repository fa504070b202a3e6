"""An OpenLineage event as a report."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, cast, get_args

from dbt_provenance.exchange.ingest.assertions import suite_of, validated_table
from dbt_provenance.exchange.ingest.debezium_events import paired
from dbt_provenance.exchange.ingest.namespaces import TRACKED, Home
from dbt_provenance.exchange.ingest.refusals import BadEntryError, validated
from dbt_provenance.exchange.ingest.spec import (
    DatasetFacets,
    Event,
    EventDataset,
    EventRun,
    InputField,
    Named,
)
from dbt_provenance.exchange.ingest.statements import Statements
from dbt_provenance.exchange.openlineage.facets import PRODUCER
from dbt_provenance.exchange.openlineage.naming import without_password
from dbt_provenance.graph.error_text import first_line_without_values
from dbt_provenance.graph.lineage import EdgeType, Subtype
from dbt_provenance.graph.reports import (
    Dataset,
    DescribedColumn,
    Description,
    Job,
    Mention,
    Report,
    ReportedEdge,
    Role,
    State,
    digest,
    in_order,
)

_DIRECT_SUBTYPES = ("IDENTITY", "TRANSFORMATION", "AGGREGATION")
_is_built_node = re.compile(r"(model|seed|snapshot)\.\w+\..").match
_LONGEST_TEXT = 10_000
_UNNAMED = {"data_source", "data_quality_assertions"}
"""The facets that describe no dataset, and so are no part of a dataset event's job."""


def read_event(value: dict[str, Any], home: Home, statements: Statements) -> Report:
    """Raises `BadEntryError`, naming the field."""
    event = validated(Event, value)
    if event.job is None and (event.dataset is None or event.run):
        raise BadEntryError("is missing", "job")
    if event.job and event.event_type and event.run is None:
        raise BadEntryError("is missing, though the event has an eventType", "run")
    event_id = digest(event.model_dump_json(exclude_defaults=True))
    return _EventReader(event, home).report(event_id, statements)


class _EventReader:
    def __init__(self, event: Event, home: Home) -> None:
        self._event = event
        self._home = home
        self._outputs = event.outputs if event.job or event.dataset is None else [event.dataset]
        self._linked = {
            (one.namespace, one.name): table
            for one in (*event.inputs, *self._outputs)
            if (table := self._table_behind(one))
        }

    def report(self, event_id: str, statements: Statements) -> Report:
        event = self._event
        mentions = [
            *(self._mention(one, "input") for one in event.inputs),
            *(self._mention(one, "output") for one in self._outputs),
        ]
        report = Report(
            event_id, self._job(), event_id, event.event_time, producer=event.producer[:300] or None
        )
        if event.job is None:
            return replace(report, mentions=tuple(mentions))
        facets = event.job.facets
        if facets.sql and not any(mention.edges for mention in mentions):
            is_tracked = facets.job_type is not None and facets.job_type.integration == TRACKED
            mentions = statements.with_lineage(mentions, facets.sql.query, facets.sql.dialect, is_tracked)
        is_streaming = facets.job_type is not None and facets.job_type.processing_type.upper() == "STREAMING"
        report = replace(report, mentions=tuple(mentions), is_streaming=is_streaming)
        if event.run and (connector := event.run.facets.debezium):
            report = paired(report, connector.configs, self._home)
        return _of_run(report, event.run, event.event_type) if event.run else self._of_job(report)

    def _of_job(self, report: Report) -> Report:
        """A job event states all of a job's lineage, unless it only describes the job."""
        report = replace(report, is_whole=bool(self._outputs))
        name = report.job.name
        if self._event.producer.startswith(PRODUCER.partition("@")[0]) and _is_built_node(name):
            return replace(report, dbt_environment=name.split(".")[1], node_id=name)
        return report

    def _job(self) -> Job:
        if job := self._event.job:
            return Job(job.namespace, job.name)
        # A dataset event leaves the facets that it lacks as they were, so each set of them is one job.
        dataset = self._outputs[0]
        facets = ", ".join(sorted(name.rstrip("_") for name in dataset.facets.model_fields_set - _UNNAMED))
        return Job(without_password(dataset.namespace.partition("?")[0]), f"{dataset.name} ({facets})")

    def _table_behind(self, dataset: EventDataset) -> Dataset | None:
        """Some producers name a table by its files, and give the table's own name as a symlink."""
        if table := validated_table(dataset):
            return self._home.dataset(*table)
        links = dataset.facets.symlinks.identifiers if dataset.facets.symlinks else []
        names = (self._home.dataset(one.namespace, one.name) for one in (dataset, *links))
        return next((one for one in names if one.namespace is None), None)

    def _dataset(self, named: Named) -> Dataset:
        # Debezium writes these for a port or a broker that its configuration lacks.
        namespace = named.namespace.removesuffix(":null").removesuffix("://unknown:unknown")
        return self._linked.get((named.namespace, named.name)) or self._home.dataset(namespace, named.name)

    def _mention(self, dataset: EventDataset, role: Role) -> Mention:
        facets = dataset.facets
        uses = dataset.input_facets if role == "input" else dataset.output_facets
        statistics = uses and (uses.input_statistics or uses.output_statistics)
        rows = statistics.row_count if statistics else None
        mention = Mention(
            self._dataset(dataset),
            role,
            _description(facets),
            row_count=rows,
            suite=suite_of(self._event, dataset),
        )
        if role == "input":
            return mention
        if facets.lifecycle_state_change and facets.lifecycle_state_change.lifecycle_state_change == "DROP":
            return replace(mention, names_parents=True)
        edges = in_order(self._edges(facets))
        # Of a job with several outputs, only the column lineage says which input feeds which.
        names_parents = len(self._outputs) > 1 and any(edge.parent for edge in edges)
        return replace(mention, edges=edges, names_parents=names_parents)

    def _edges(self, facets: DatasetFacets) -> Iterator[ReportedEdge]:
        if (lineage := facets.column_lineage) is None:
            return
        for column, field in lineage.fields.items():
            if not field.input_fields:
                yield ReportedEdge(None, column=column)
            for source in field.input_fields:
                yield from self._edges_from(source, column, field.transformation_type.upper())
        for source in lineage.dataset:
            yield from self._edges_from(source, None, "")

    def _edges_from(self, source: InputField, column: str | None, overall: str) -> Iterator[ReportedEdge]:
        """`overall` is how producers described a column before there were `transformations`."""
        parent = self._dataset(source).fqn
        uses = [(one.type.upper(), one.subtype.upper(), one.masking) for one in source.transformations]
        implied = ("DIRECT" if column else "INDIRECT", overall, overall == "MASKED")
        for kind, subtype, masking in uses or [implied]:
            yield ReportedEdge(parent, source.field, column, *_known_type(kind, subtype), masking)


def _of_run(report: Report, run: EventRun, state: State | None) -> Report:
    ours, dbt_ol, error = run.facets.provenance, run.facets.dbt_run, run.facets.error_message
    return replace(
        report,
        run_id=run.run_id,
        state=state or "OTHER",
        error=first_line_without_values(error.message) if error else None,
        dbt_environment=ours.environment if ours else (dbt_ol and dbt_ol.project_name) or None,
        node_id=ours.node_id if ours and _is_built_node(ours.node_id) else None,
    )


def _known_type(kind: str, subtype: str) -> tuple[EdgeType, Subtype]:
    if kind == "INDIRECT":
        is_known = subtype in get_args(Subtype) and subtype not in _DIRECT_SUBTYPES
        return "INDIRECT", cast(Subtype, subtype) if is_known else "FILTER"
    return "DIRECT", cast(Subtype, subtype) if subtype in _DIRECT_SUBTYPES else "TRANSFORMATION"


def _description(facets: DatasetFacets) -> Description:
    tags = defaultdict(list)
    for tag in facets.tags.tags if facets.tags else ():
        if str(tag.value).lower() != "false":
            tags[tag.field].append(tag.key)
    own_tags = tuple(tags.pop("", ()))
    columns = [
        DescribedColumn(one.name, one.type, one.description[:_LONGEST_TEXT], tuple(tags.pop(one.name, ())))
        for one in facets.schema_.fields
    ]
    return Description(
        (*columns, *(DescribedColumn(name, tags=tuple(its)) for name, its in tags.items())),
        facets.documentation.description[:_LONGEST_TEXT] if facets.documentation else "",
        tuple(owner.name for owner in facets.ownership.owners) if facets.ownership else (),
        own_tags,
    )
