"""Each version of the code that built the datasets."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from hashlib import sha256
from operator import itemgetter
from typing import NamedTuple

from dbt_provenance.analysis.audit.report.scope import ReportScope
from dbt_provenance.analysis.versions import code_diff
from dbt_provenance.graph.runs import BuildInput, Transformation
from dbt_provenance.iterables import grouped
from dbt_provenance.store.run_reader import build_from_row, read_runs, read_transformations


class CodeVersion(NamedTuple):
    """The commit and the actor are those of its first build."""

    node: str
    name: str
    dataset: str
    materialization: str | None
    transformation_id: str | None
    reads: list[str]
    builds: int
    """In the period. With none, this is the last build before it, which the dataset still held."""
    failed: int
    first_at: datetime
    last_at: datetime
    git_commit: str | None
    actor: str | None
    code: str | None
    sql: str | None
    uses: list[str]
    """Names in the section `shared_code`."""
    diff: str | None
    """From the node's version before."""


class SharedCode(NamedTuple):
    """One version of a macro or an ephemeral model."""

    name: str
    code: str


class CodeVersions:
    def __init__(self, scope: ReportScope) -> None:
        self._scope = scope
        firsts = scope.reader().groups("provenance_log", "first", "transformation_id", "status <> 'skipped'")
        self._builds = grouped(firsts, itemgetter("node_id"))
        if before := scope.before(scope.nodes.keys() - self._builds.keys()):
            for row in before.groups("provenance_log", "last", only="status = 'success'"):
                self._builds[row["node_id"]].append(row | {"total": 0, "first_at": row["last_at"]})
        builds = [row for rows in self._builds.values() for row in rows]
        self._code = read_transformations(scope.store, (row["transformation_id"] for row in builds))
        self._runs = {run.id: run for run in read_runs(scope.store, (row["run_id"] for row in builds))}
        self._outcomes = Counter(
            scope.reader().counts("provenance_log", "node_id", "transformation_id", "status")
        )

    def transformations(self) -> list[CodeVersion]:
        return [version for node_id in self._scope.nodes for version in self._of(node_id)]

    def shared_code(self) -> list[SharedCode]:
        return sorted({one for code in self._code.values() for one in _shared(code)})

    def _of(self, node_id: str) -> Iterator[CodeVersion]:
        before = None
        for row in self._builds.get(node_id, ()):
            build, code_id = build_from_row(row), row["transformation_id"]
            code, run = self._code.get(code_id), self._runs.get(build.run_id)
            yield CodeVersion(
                node=node_id,
                name=self._scope.label(node_id),
                dataset=build.fqn,
                materialization=build.materialization,
                transformation_id=code_id,
                reads=[self._name_of(read) for read in build.inputs],
                builds=row["total"],
                failed=sum(self._outcomes[node_id, code_id, status] for status in ("error", "blocked")),
                first_at=row["first_at"],
                last_at=row["last_at"],
                git_commit=run.git_commit if run else None,
                actor=run.actor if run else None,
                code=code.code if code else None,
                sql=code.sql if code else None,
                uses=[one.name for one in _shared(code)] if code else [],
                diff=code_diff(before, code) if before and code else None,
            )
            before = code or before

    def _name_of(self, read: BuildInput) -> str:
        """A deferred or cloned parent is another relation than the node's own."""
        node = self._scope.nodes.get(read.node_id)
        return self._scope.label(node.id) if node and node.fqn == read.fqn else read.fqn


def _shared(code: Transformation) -> list[SharedCode]:
    return [
        SharedCode(f"{name}@{sha256(text.encode()).hexdigest()[:8]}", text)
        for name, text in code.uses.items()
    ]
