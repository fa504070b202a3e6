"""OpenLineage's standard facets, and ours. Each builder gives `{key: facet}`, or `{}` for nothing to say."""

from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import quote

from dbt_provenance.exchange.openlineage.jobs import Ancestry
from dbt_provenance.graph.project import Node, Schema
from dbt_provenance.graph.runs import Build, Check, Run
from dbt_provenance.version import __version__

Facets = dict[str, dict[str, Any]]

PRODUCER = f"pkg:pypi/dbt-provenance@{__version__}"
_PARENT_PRODUCER = "https://github.com/OpenLineage/OpenLineage/tree/main/integration/dbt"
"""DataHub takes the parent's platform from the end of this address, and refuses an event with ours there."""
CORE_SCHEMA = "https://openlineage.io/spec/2-0-2/OpenLineage.json"
PROVENANCE_KEY = "dbt_provenance"
_PROVENANCE_SCHEMA = "urn:dbt-provenance:1-0-0:ProvenanceRunFacet.json#/$defs/ProvenanceRunFacet"
_VERSIONS = {
    "ColumnLineageDatasetFacet": "1-2-0",
    "DataQualityAssertionsDatasetFacet": "1-1-0",
    "DataQualityMetricsDatasetFacet": "1-0-0",
    "DatasourceDatasetFacet": "1-0-1",
    "DocumentationDatasetFacet": "1-1-0",
    "DocumentationJobFacet": "1-1-0",
    "ErrorMessageRunFacet": "1-0-1",
    "InputStatisticsInputDatasetFacet": "1-0-0",
    "JobTypeJobFacet": "2-0-4",
    "OutputStatisticsOutputDatasetFacet": "1-0-2",
    "OwnershipDatasetFacet": "1-0-1",
    "OwnershipJobFacet": "1-0-1",
    "ParentRunFacet": "1-2-0",
    "ProcessingEngineRunFacet": "1-1-1",
    "SQLJobFacet": "1-1-0",
    "SchemaDatasetFacet": "1-2-0",
    "SymlinksDatasetFacet": "1-0-1",
    "TagsDatasetFacet": "1-0-0",
    "TagsJobFacet": "1-0-0",
}
_REWRITTEN_IN_FULL = frozenset({"table", "seed", "external", "materialized_view"})


def facet(definition: str, /, **fields: Any) -> dict[str, Any]:
    """A standard facet, by the name of its definition in the specification."""
    url = f"https://openlineage.io/spec/facets/{_VERSIONS[definition]}/{definition}.json#/$defs/{definition}"
    return {"_producer": PRODUCER, "_schemaURL": url, **present(**fields)}


def present(**fields: Any) -> dict[str, Any]:
    """The fields that have a value: the schemas allow no nulls."""
    return {key: value for key, value in fields.items() if value is not None}


def schema(columns: Schema | None, node: Node | None) -> Facets:
    if not columns:
        return {}
    described = {doc.name.lower(): doc.description for doc in node.columns.values()} if node else {}
    fields = [
        present(name=name, type=data_type or None, description=described.get(name.lower()) or None)
        for name, data_type in columns.items()
    ]
    return {"schema": facet("SchemaDatasetFacet", fields=fields)}


def data_source(namespace: str) -> Facets:
    uri = quote(namespace, safe=":/") if "://" in namespace else None
    return {"dataSource": facet("DatasourceDatasetFacet", name=namespace, uri=uri)}


def dbt_ol_alias(node: Node, namespace: str) -> Facets:
    """dbt-ol calls a source by its name in YAML even where its `identifier` names another table."""
    if node.kind != "source" or node.relation is None:
        return {}
    theirs = node.relation._replace(name=node.name.partition(".")[2]).fqn
    identifiers = [{"namespace": namespace, "name": theirs, "type": "TABLE"}]
    return {} if theirs == node.fqn else {"symlinks": facet("SymlinksDatasetFacet", identifiers=identifiers)}


def dataset_description(node: Node, columns: Schema | None) -> Facets:
    """Documentation, ownership and tags, with the tags of those columns that exist."""
    spelling = {name.lower(): name for name in columns or ()}
    column_tags = [
        {**_tag(tag), "field": spelling[doc.name.lower()]}
        for doc in node.columns.values()
        if doc.name.lower() in spelling
        for tag in doc.tags
    ]
    return _description(node, "Dataset", column_tags)


def job_description(node: Node) -> Facets:
    return _description(node, "Job", [])


def _description(node: Node, subject: str, more_tags: list[dict[str, str]]) -> Facets:
    found: Facets = {}
    if node.description:
        found["documentation"] = facet(f"Documentation{subject}Facet", description=node.description)
    if node.owners:
        found["ownership"] = facet(f"Ownership{subject}Facet", owners=[{"name": o} for o in node.owners])
    if tags := [*map(_tag, node.tags), *more_tags]:
        found["tags"] = facet(f"Tags{subject}Facet", tags=tags)
    return found


def _tag(name: str) -> dict[str, str]:
    return {"key": name, "value": "true", "source": "DBT"}


def output_statistics(build: Build) -> Facets:
    """The rows that a build wrote. For an incremental model that is not the table's size."""
    written = build.rows_affected
    if build.materialization in _REWRITTEN_IN_FULL and _exact_rows(build) is not None:
        written = build.row_count
    if written is None or build.materialization == "view":
        return {}
    return {"outputStatistics": facet("OutputStatisticsOutputDatasetFacet", rowCount=written)}


def table_size(build: Build) -> Facets:
    rows = _exact_rows(build)
    if rows is None:
        return {}
    return {"dataQualityMetrics": facet("DataQualityMetricsDatasetFacet", rowCount=rows, columnMetrics={})}


def _exact_rows(build: Build) -> int | None:
    return None if build.row_count_is_estimate else build.row_count


def assertions(checks: Iterable[Check], nodes: Mapping[str, Node]) -> Facets:
    found = [
        present(
            assertion=_assertion_type(check, nodes),
            name=check.name,
            success=check.status == "pass",
            column=check.column,
            severity=check.severity.lower() if check.severity else None,
            actual=None if check.failures is None else str(check.failures),
        )
        for check in checks
        if check.status != "skipped"
    ]
    if not found:
        return {}
    return {"dataQualityAssertions": facet("DataQualityAssertionsDatasetFacet", assertions=found)}


def _assertion_type(check: Check, nodes: Mapping[str, Node]) -> str:
    """`not_null` and the like for a generic test, else the check's own name."""
    if check.kind == "freshness":
        return "freshness"
    test = nodes.get(check.check_id)
    generic = test.details.get("test") if test else None
    return str(generic) if generic and generic != "singular" else check.name


def job_type(kind: str) -> Facets:
    fields = {"processingType": "BATCH", "integration": "DBT", "jobType": kind.upper()}
    return {"jobType": facet("JobTypeJobFacet", **fields)}


def sql(query: str | None, dialect: str) -> Facets:
    return {"sql": facet("SQLJobFacet", query=query, dialect=dialect)} if query else {}


def parent(ancestry: Ancestry | None) -> Facets:
    if ancestry is None:
        return {}
    fields = {**ancestry.parent.to_dict(), "root": ancestry.root.to_dict(), "_producer": _PARENT_PRODUCER}
    return {"parent": facet("ParentRunFacet", **fields)}


def processing_engine(run: Run) -> Facets:
    fields = {"name": "dbt", "version": run.dbt_version, "openlineageAdapterVersion": __version__}
    return {"processing_engine": facet("ProcessingEngineRunFacet", **fields)}


def error_message(message: str | None, language: str = "sql") -> Facets:
    if not message:
        return {}
    return {"errorMessage": facet("ErrorMessageRunFacet", message=message, programmingLanguage=language)}


def provenance(run: Run, **fields: Any) -> Facets:
    """Ours: the ids that join an event to the lineage tables. See docs/schemas/ProvenanceRunFacet.json."""
    ids = {"runId": run.id, "environment": run.environment, "project": run.project, **present(**fields)}
    return {PROVENANCE_KEY: {"_producer": PRODUCER, "_schemaURL": _PROVENANCE_SCHEMA, **ids}}
