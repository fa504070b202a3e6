"""The run events of one dbt invocation."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

from dbt_provenance.errors import ProvenanceError
from dbt_provenance.exchange.openlineage import facets
from dbt_provenance.exchange.openlineage.column_lineage import column_lineage
from dbt_provenance.exchange.openlineage.custom import NO_FACETS, CustomFacets, custom_facets
from dbt_provenance.exchange.openlineage.facets import Facets
from dbt_provenance.exchange.openlineage.jobs import Ancestry, JobRun, Jobs
from dbt_provenance.exchange.openlineage.naming import Naming
from dbt_provenance.graph.lineage import Lineage
from dbt_provenance.graph.project import Node
from dbt_provenance.graph.runs import Build, Check, RunRecord
from dbt_provenance.iterables import grouped
from dbt_provenance.words import first_of

Event = dict[str, Any]
Dataset = dict[str, Any]

_ENDINGS = {"success": "COMPLETE", "skipped": "ABORT", "interrupted": "ABORT"}
_SCHEMA_URL = f"{facets.CORE_SCHEMA}#/$defs/RunEvent"


def run_event(
    event_type: str,
    at: datetime,
    job: JobRun,
    run_facets: Facets,
    job_facets: Facets,
    inputs: Sequence[Dataset] = (),
    outputs: Sequence[Dataset] = (),
) -> Event:
    return {
        "eventType": event_type,
        "eventTime": at.isoformat(timespec="microseconds"),
        "producer": facets.PRODUCER,
        "schemaURL": _SCHEMA_URL,
        "run": {"runId": job.run_id, "facets": run_facets},
        "job": {"namespace": job.namespace, "name": job.name, "facets": job_facets},
        "inputs": list(inputs),
        "outputs": list(outputs),
    }


class RunEvents:
    """Builds events. `problems` gathers what was wrong in the `meta` that it read."""

    def __init__(
        self, jobs: Jobs, naming: Naming, reported: Mapping[str, dict[str, str]] | None = None
    ) -> None:
        """`reported` holds, by fqn, the namespace and name that another system gave a dataset."""
        self.problems: dict[str, str] = {}
        self._jobs = jobs
        self._run = jobs.run
        self._naming = naming
        self._invocation = jobs.invocation()
        root = jobs.orchestrator.root if jobs.orchestrator else self._invocation
        self._under_invocation = facets.parent(Ancestry(self._invocation, root))
        self._engine = facets.processing_engine(jobs.run)
        self._addresses = dict(reported or {})
        self._dataset_facets: dict[str, Facets] = {}

    def invocation_started(self) -> Event:
        return self._invocation_event("START", self._run.started_at, {})

    def of_nodes(self, record: RunRecord) -> Iterator[Event]:
        """A START and an ending for each build, then for the checks on each node."""
        for build in record.builds:
            if node := record.project.nodes.get(build.node_id):
                inputs = [source.fqn for source in build.inputs]
                yield self.node_event("START", node, inputs, build.started_at or build.executed_at)
                yield self._build_ended(record, node, build)
        # A unit test runs on made-up rows, and says nothing of a dataset.
        of_data = (check for check in record.checks if check.kind != "unit_test")
        # Consumers keep one assertions facet for a dataset, so a node's tests travel together.
        by_subject = grouped(of_data, lambda check: (check.node_id or check.check_id, check.kind))
        for (node_id, kind), checks in by_subject.items():
            if node := record.project.nodes.get(node_id):
                yield from self._check_events(record, node, kind, checks)

    def invocation_ended(self, record: RunRecord, at: datetime) -> Event:
        ending = _ENDINGS.get(record.run.status, "FAIL")
        failed = [build.node_id for build in record.builds if build.status in ("error", "blocked")]
        failed += [check.check_id for check in record.checks if _failed(check)]
        error = f"Failed: {first_of(failed)}" if failed else f"dbt {record.run.command} failed"
        ours = facets.provenance(
            self._run,
            status=record.run.status,
            command=record.run.command,
            target=record.run.target,
            actor=record.run.actor,
            gitCommit=record.run.git_commit,
        )
        return self._invocation_event(
            ending, at, ours | facets.error_message(error if ending == "FAIL" else None)
        )

    def _invocation_event(self, event_type: str, at: datetime, more: Facets) -> Event:
        run_facets = (
            facets.parent(self._jobs.orchestrator) | self._engine | facets.provenance(self._run) | more
        )
        return run_event(event_type, at, self._invocation, run_facets, facets.job_type("job"))

    def node_event(self, event_type: str, node: Node, inputs: Iterable[str], at: datetime) -> Event:
        """A START or an ABORT, which only names the datasets. A build's ending has what is known of them."""
        return run_event(
            event_type,
            at,
            self._jobs.build(node),
            self._run_facets(node),
            facets.job_type(node.kind),
            [self._named(fqn) for fqn in inputs],
            [self._named(node.fqn)] if node.fqn else [],
        )

    def _build_ended(self, record: RunRecord, node: Node, build: Build) -> Event:
        custom = self._custom(node)
        lineage = record.lineage.get(node.id)
        run_facets = custom.run | self._run_facets(
            node,
            status=build.status,
            transformationId=build.transformation_id,
            materialization=build.materialization,
            mode=build.mode,
            lineageStatus=lineage.status if lineage else None,
            lineageReason=lineage.reason if lineage else None,
            inputs=[facets.present(name=source.fqn, runId=source.run_id) for source in build.inputs],
        )
        if build.status != "skipped":
            run_facets |= facets.error_message(build.error, node.language)
        query = record.sql.get(node.id) if node.language == "sql" else None
        job_facets = (
            custom.job
            | facets.job_type(node.kind)
            | facets.job_description(node)
            | facets.sql(query, record.project.adapter)
        )
        return run_event(
            _ENDINGS.get(build.status, "FAIL"),
            max(build.executed_at, build.started_at or build.executed_at),
            self._jobs.build(node),
            run_facets,
            job_facets,
            self._inputs(record, build),
            [self._output(record, node, build), *map(self._written, lineage.writes if lineage else ())],
        )

    def _inputs(self, record: RunRecord, build: Build) -> list[Dataset]:
        """What the node refers to, and any table that its SQL or its hooks name outright."""
        nodes = {source.fqn: record.project.nodes.get(source.node_id) for source in build.inputs}
        tables = list(nodes)
        if lineage := record.lineage.get(build.node_id):
            tables += (source.table for source in lineage.rows)
            tables += (source.table for column in lineage.columns for source in column.inputs)
            for write in lineage.writes:
                tables += (table for table in write.tables if table not in (build.fqn, write.target))
            tables += (table for table in lineage.tables if table in record.schemas)
        return [self._described(record, fqn, nodes.get(fqn)) for fqn in dict.fromkeys(tables)]

    def _output(self, record: RunRecord, node: Node, build: Build) -> Dataset:
        dataset = self._described(record, build.fqn, node)
        if build.status == "success":
            lineage = column_lineage(record.lineage.get(node.id), self._named, record.schemas.get(build.fqn))
            dataset["facets"] = dataset["facets"] | lineage | facets.table_size(build)
            dataset["outputFacets"] = facets.output_statistics(build)
        return dataset

    def _written(self, write: Lineage) -> Dataset:
        """Another table that the node's hooks write."""
        return {**self._named(write.target or ""), "facets": column_lineage(write, self._named)}

    def _check_events(self, record: RunRecord, node: Node, kind: str, checks: list[Check]) -> Iterator[Event]:
        results = facets.assertions(checks, record.project.nodes)
        if node.kind == "test":
            # A test of several datasets is no verdict on any one of them.
            read = [
                (parent.fqn, parent) for parent in record.project.inputs_of(node.id) if not parent.deferred
            ]
            results = results if len(read) == 1 else {}
        else:
            read = [(checks[0].fqn or node.fqn, node)]
        inputs = [
            self._described(record, fqn, parent) | {"inputFacets": results} for fqn, parent in read if fqn
        ]
        failures = [f"{check.name}: {check.message or check.status}" for check in checks if _failed(check)]
        ran = any(check.status != "skipped" for check in checks)
        job = self._jobs.checks(node, kind)
        times = [check.executed_at for check in checks]
        names = [self._named(fqn) for fqn, _ in read if fqn]
        yield run_event("START", min(times), job, self._run_facets(node), facets.job_type("test"), names)
        yield run_event(
            "FAIL" if failures else "COMPLETE" if ran else "ABORT",
            max(times),
            job,
            self._run_facets(node) | facets.error_message("\n".join(failures)),
            facets.job_type("test"),
            inputs,
        )

    def _run_facets(self, node: Node, **provenance: Any) -> Facets:
        return (
            self._under_invocation | self._engine | facets.provenance(self._run, nodeId=node.id, **provenance)
        )

    def _named(self, fqn: str) -> Dataset:
        if fqn not in self._addresses:
            self._addresses[fqn] = self._naming.address(fqn)
        return dict(self._addresses[fqn])

    def _described(self, record: RunRecord, fqn: str, node: Node | None) -> Dataset:
        """A dataset with its facets, which are built once however many nodes read it."""
        address, found = self._named(fqn), self._dataset_facets.get(fqn)
        if found is None:
            columns = record.schemas.get(fqn)
            found = facets.data_source(address["namespace"]) | facets.schema(columns, node)
            if node:
                found = self._custom(node).dataset | found | facets.dataset_description(node, columns)
                if self._jobs.style == "dbt-ol":
                    found |= facets.dbt_ol_alias(node, self._naming.namespace)
                self._dataset_facets[fqn] = found
        return {**address, "facets": found}

    def _custom(self, node: Node) -> CustomFacets:
        try:
            return custom_facets(node)
        except ProvenanceError as error:
            self.problems[node.id] = str(error)
            return NO_FACETS


def _failed(check: Check) -> bool:
    return check.status in ("fail", "error")
