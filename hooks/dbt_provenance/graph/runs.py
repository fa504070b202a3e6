"""The record of one dbt invocation. The live hook and `record` build the same one."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, NamedTuple

from dbt_provenance.graph.lineage import Lineage
from dbt_provenance.graph.project import Project, Schema
from dbt_provenance.words import short_id, utc

BuildStatus = Literal["success", "error", "skipped", "blocked"]
BuildMode = Literal["full", "empty", "sample", "clone"]
"""Only a `full` build says anything of the data, so only that one serves as a baseline."""
CheckKind = Literal["test", "unit_test", "freshness", "policy"]
REPORTED_CHECK = "reported:"
"""How the `check_id` of another system's test begins. It is no node, and its `run_id` is not dbt's."""


class ScheduledRun(NamedTuple):
    """An orchestrator's run, which may start dbt many times."""

    orchestrator: str
    job: str | None
    id: str

    @property
    def label(self) -> str:
        is_uuid = len(self.id) == 36 and self.id.count("-") == 4
        return f"{self.job or self.orchestrator} {short_id(self.id) if is_uuid else self.id}"


@dataclass(frozen=True, slots=True)
class Run:
    """A row of `lineage.runs`. Times, here and everywhere, are aware and in UTC."""

    id: str
    environment: str
    project: str
    command: str
    """dbt's subcommand, such as `build` or `source freshness`."""
    target: str
    started_at: datetime
    ended_at: datetime | None = None
    status: str = "running"
    """`running`, `success`, `error` or `interrupted`."""
    command_line: str = ""
    actor: str | None = None
    git_commit: str | None = None
    dbt_version: str = ""
    is_recorded: bool = False
    """Whether Python has added its part: column lineage, schemas and events."""
    scheduled: ScheduledRun | None = None
    parts: tuple["Run", ...] = ()
    """The invocations that it stands for, oldest first, if `join_scheduled` made it of several."""

    @property
    def ids(self) -> tuple[str, ...]:
        """The `run_id`s under which its rows are stored."""
        return tuple(part.id for part in self.parts) or (self.id,)


@dataclass(frozen=True, slots=True)
class UnfinishedRun:
    """A run that has not logged its end, so that it is unknown which of its nodes it built."""

    id: str
    started_at: datetime
    selected: frozenset[str] | None
    """The ids of those nodes. None stands for any."""

    def may_have_built(self, node_id: str) -> bool:
        return self.selected is None or node_id in self.selected

    @property
    def doubt(self) -> str:
        return f"run {short_id(self.id)} of {utc(self.started_at)} has not finished, and may have built it"


@dataclass(frozen=True, slots=True)
class Transformation:
    """The code behind a `transformation_id`."""

    id: str
    node_id: str
    code: str
    sql: str | None = None
    """As compiled for its first successful full build."""
    config: Mapping[str, Any] = field(default_factory=dict)
    """The settings outside its file that affect its rows."""
    uses: Mapping[str, str] = field(default_factory=dict)
    """The source of each macro and ephemeral model that it reaches, by id."""
    variables: Mapping[str, Any] | None = None
    """Each value that it read, or its placeholder, as `var:top`. None if store format 1 recorded it."""


@dataclass(frozen=True, slots=True)
class BuildInput:
    """A dataset that a build read, and the run that had last built it (None for sources, or if unknown)."""

    node_id: str
    fqn: str
    run_id: str | None = None


@dataclass(frozen=True, slots=True)
class Build:
    """A row of `lineage.provenance_log`."""

    run_id: str
    node_id: str
    fqn: str
    status: BuildStatus
    executed_at: datetime
    started_at: datetime | None = None
    """None if the node never began."""
    duration_seconds: float | None = None
    materialization: str | None = None
    mode: BuildMode = "full"
    transformation_id: str | None = None
    row_count: int | None = None
    row_count_is_estimate: bool = False
    rows_affected: int | None = None
    error: str | None = None
    inputs: tuple[BuildInput, ...] = ()


@dataclass(frozen=True, slots=True)
class BuildTime:
    """How long a node's successful builds took over some period."""

    builds: int
    total_seconds: float

    @property
    def mean_seconds(self) -> float:
        return self.total_seconds / self.builds


@dataclass(frozen=True, slots=True)
class Check:
    """A row of `lineage.pipeline_audit`: the result of a test, a freshness check or a policy."""

    run_id: str
    check_id: str
    kind: CheckKind
    name: str
    status: str
    """`pass`, `warn`, `fail`, `error` or `skipped`."""
    executed_at: datetime
    node_id: str | None = None
    """The node that was checked."""
    fqn: str | None = None
    column: str | None = None
    severity: str | None = None
    failures: int | None = None
    message: str | None = None


@dataclass(frozen=True)
class RunRecord:
    """All that is known of a finished run. Error texts and `sql` are already redacted."""

    run: Run
    project: Project
    builds: tuple[Build, ...] = ()
    checks: tuple[Check, ...] = ()
    schemas: Mapping[str, Schema] = field(default_factory=dict)
    """The warehouse's real columns, by fqn, for what was built and what it read."""
    lineage: Mapping[str, Lineage] = field(default_factory=dict)
    """By node id, for each node that was built successfully."""
    sql: Mapping[str, str] = field(default_factory=dict)
    """Compiled SQL by node id. Use this, never `Node.compiled`, in anything that is stored or sent."""
    interrupted: tuple[str, ...] = ()
    """The ids of the earlier runs that this one found dead."""
