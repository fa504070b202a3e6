"""Who did what, and when. Each list has the newest first."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from operator import itemgetter
from typing import NamedTuple

from dbt_provenance.analysis.audit.report.scope import ReportScope
from dbt_provenance.store.run_reader import read_runs
from dbt_provenance.store.seals.chain import read_chain, read_prunes
from dbt_provenance.store.warehouse import Row

_BUILD_FIELDS = (
    "node_id, run_id, execution_ts, status, build_mode, transformation_id, row_count, "
    "row_count_is_estimate, error_message"
)


class RunEntry(NamedTuple):
    run_id: str
    started_at: datetime
    ended_at: datetime | None
    actor: str | None
    command: str
    git_commit: str | None
    dbt_version: str
    status: str
    builds: int
    """Of the report's datasets, like `failed`."""
    failed: int
    seal: str | None


class BuildEntry(NamedTuple):
    node: str
    name: str
    run_id: str
    at: datetime
    status: str
    mode: str
    transformation_id: str | None
    row_count: int | None
    row_count_is_estimate: bool
    message: str | None
    fingerprint: str | None = None


class ActionEntry(NamedTuple):
    action: str
    at: datetime
    actor: str | None
    dataset: str | None
    run_id: str | None
    reason: str | None
    seal: str | None


def runs(scope: ReportScope) -> list[RunEntry]:
    """Those that built or checked any of the datasets, and those that never ended, since they may have."""
    builds = Counter(scope.reader().counts("provenance_log", "run_id", "status"))
    involved = {key[0] for key in (*builds, *scope.reader().counts("pipeline_audit", "run_id"))}
    seals = _seals(scope)
    return [
        RunEntry(
            run.id,
            run.started_at,
            run.ended_at,
            run.actor,
            run.command_line or f"dbt {run.command}",
            run.git_commit,
            run.dbt_version,
            run.status,
            builds=sum(builds[run.id, status] for status in ("success", "error", "blocked")),
            failed=sum(builds[run.id, status] for status in ("error", "blocked")),
            seal=seals.get(run.id),
        )
        for run in reversed(read_runs(scope.store))
        if run.id in involved or (not run.ended_at and scope.period.overlaps(run.started_at, run.started_at))
    ]


def builds(scope: ReportScope) -> list[BuildEntry]:
    """Those of the dataset itself."""
    reader = scope.reader([scope.node.id])
    hashes = {
        row["run_id"]: row["content_hash"] for row in reader.rows("fingerprints", only="role = 'built'")
    }
    entries = _entries(scope, reader.rows("provenance_log", _BUILD_FIELDS))
    return [entry._replace(fingerprint=hashes.get(entry.run_id)) for entry in entries]


def upstream_builds(scope: ReportScope) -> Iterator[BuildEntry]:
    reader = scope.reader(scope.nodes.keys() - {scope.node.id})
    return _entries(scope, reader.rows("provenance_log", _BUILD_FIELDS))


def actions(scope: ReportScope) -> list[ActionEntry]:
    """What was done to the datasets outside a run, and each prune of the history."""
    prunes = (
        row
        for row in read_prunes(scope.store)
        if scope.period.overlaps(row["occurred_at"], row["occurred_at"])
    )
    rows = sorted([*scope.reader().rows("actions"), *prunes], key=itemgetter("occurred_at"), reverse=True)
    seals = _seals(scope)
    return [
        ActionEntry(
            row["action"],
            row["occurred_at"],
            row["actor"],
            row["dataset_fqn"],
            row["run_id"],
            row["reason"],
            seals.get(row["action_id"]),
        )
        for row in rows
    ]


def _entries(scope: ReportScope, rows: Iterable[Row]) -> Iterator[BuildEntry]:
    names = {node_id: scope.label(node_id) for node_id in scope.nodes}
    for row in rows:
        node_id, *others = row.values()
        yield BuildEntry(node_id, names[node_id], *others)


def _seals(scope: ReportScope) -> Mapping[str, str]:
    return {seal.subject_id: seal.seal_hash for seal in read_chain(scope.store)}
