"""The names of jobs and the ids of their runs, ours and the orchestrator's."""

import json
import os
import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from dbt_provenance.errors import ProjectError
from dbt_provenance.graph.project import Node
from dbt_provenance.graph.runs import Run

JobNames = Literal["node_id", "dbt-ol"]

# Never change this: every run id that a consumer holds derives from it.
_ID_SPACE = uuid.UUID("6b1f0c1e-5d0a-4b7e-9a55-3f2c8d7e41a9")


class JobRun(NamedTuple):
    """One run of one job."""

    namespace: str
    name: str
    run_id: str

    def to_dict(self) -> dict[str, Any]:
        return {"run": {"runId": self.run_id}, "job": {"namespace": self.namespace, "name": self.name}}


class Ancestry(NamedTuple):
    """The run that started another, and the one at the top of that chain."""

    parent: JobRun
    root: JobRun


@dataclass(frozen=True)
class Jobs:
    """Names the jobs of one dbt invocation."""

    run: Run
    namespace: str = "dbt"
    style: JobNames = "node_id"
    invocation_name: str | None = None
    orchestrator: Ancestry | None = None

    @classmethod
    def configured(cls, run: Run, style: JobNames, orchestrator: Ancestry | None = None) -> "Jobs":
        """With the namespace and the invocation's name from the variables that dbt-ol reads."""
        namespace = os.environ.get("OPENLINEAGE_NAMESPACE") or "dbt"
        return cls(run, namespace, style, os.environ.get("OPENLINEAGE_DBT_JOB_NAME"), orchestrator)

    def invocation(self) -> JobRun:
        namespace = self.namespace
        if self.style == "dbt-ol" and self.orchestrator:
            namespace = self.orchestrator.parent.namespace
        return JobRun(namespace, self.invocation_name or f"dbt-run-{self.run.project}", _as_uuid(self.run.id))

    def build(self, node: Node) -> JobRun:
        name = node.id
        if self.style == "dbt-ol":
            name = _dbt_ol_name(node) + self._dbt_ol_suffix("snapshot" if node.kind == "snapshot" else "run")
        return self._job_run(name, node.id)

    def checks(self, node: Node, kind: str) -> JobRun:
        """The job for all the checks of one kind on one node."""
        key = node.id if node.kind == "test" else f"{node.id}.{kind}"
        name = _dbt_ol_name(node) + self._dbt_ol_suffix(kind) if self.style == "dbt-ol" else key
        return self._job_run(name, key)

    def _job_run(self, name: str, key: str) -> JobRun:
        return JobRun(self.namespace, name, str(uuid.uuid5(_ID_SPACE, f"{self.run.id} {key}")))

    def _dbt_ol_suffix(self, step: str) -> str:
        if self.run.command == "build":
            return f".build.{step}"
        return "" if step == "run" else f".{step}"


def _dbt_ol_name(node: Node) -> str:
    name = node.id if node.kind == "source" else node.id.partition(".")[2]
    return node.relation._replace(name=name).fqn if node.relation else name


def _as_uuid(run_id: str) -> str:
    try:
        return str(uuid.UUID(run_id))
    except ValueError:
        return str(uuid.uuid5(_ID_SPACE, run_id))


def find_orchestrator(environ: Mapping[str, str]) -> Ancestry | None:
    """The run that Airflow or the like says that dbt is part of."""
    if (context := environ.get("OPENLINEAGE_CONTEXT")) and (ancestry := _from_context(context)):
        return ancestry
    parent = _from_path(environ, "OPENLINEAGE_PARENT_ID")
    if parent is None:
        return None
    return Ancestry(parent, _from_path(environ, "OPENLINEAGE_ROOT_PARENT_ID") or parent)


def _from_context(text: str) -> Ancestry | None:
    def job_run(part: Any) -> JobRun:
        run_id = uuid.UUID(part["run"]["runId"])
        return JobRun(str(part["job"]["namespace"]), str(part["job"]["name"]), str(run_id))

    try:
        parent = json.loads(text).get("parent")
        return Ancestry(job_run(parent), job_run(parent.get("root") or parent)) if parent else None
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise ProjectError(
            "OPENLINEAGE_CONTEXT must be JSON with parent.job.namespace, parent.job.name "
            "and a UUID in parent.run.runId."
        ) from error


def _from_path(environ: Mapping[str, str], variable: str) -> JobRun | None:
    text = environ.get(variable, "").strip()
    if not text:
        return None
    try:
        job, run_id = text.rsplit("/", 1)
        # A namespace may be a URI, and a job's name may hold slashes.
        scheme, separator, rest = job.rpartition("://")
        namespace, name = rest.split("/", 1)
        return JobRun(scheme + separator + namespace, name, str(uuid.UUID(run_id)))
    except ValueError as error:
        raise ProjectError(f"{variable} must be namespace/job/runId, with a UUID as the runId.") from error
