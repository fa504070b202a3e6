"""`report`: all that the store can show an auditor of one dataset, and all behind it, over a period."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timezone
from typing import Any, NamedTuple

from dbt_provenance.analysis.audit.head import Head
from dbt_provenance.analysis.audit.report import activity, code, flows, quality
from dbt_provenance.analysis.audit.report.scope import ReportScope, scope_of
from dbt_provenance.analysis.audit.verification import Verification, verify_chain, verify_datasets
from dbt_provenance.graph.project import Node
from dbt_provenance.store.period_reader import Period
from dbt_provenance.store.store import Store
from dbt_provenance.words import utc


class ReportSection(NamedTuple):
    fields: tuple[str, ...]
    rows: Iterable[Any]
    """Named tuples. A section that grows with every run is read from the store as it is used, once."""


@dataclass(frozen=True)
class AuditReport:
    node: Node
    environment: str
    period: Period
    generated_at: datetime
    notes: list[str]
    """What limits the report, such as a prune within its period."""
    verification: Verification
    sections: Mapping[str, ReportSection]

    def summary(self) -> dict[str, Any]:
        node, verified = self.node, self.verification
        return {
            "node": node.id,
            "name": node.name,
            "dataset": node.fqn,
            "description": node.description,
            "owners": list(node.owners),
            "environment": self.environment,
            "from": self.period.since,
            "to": self.period.until,
            "generated_at": self.generated_at,
            "notes": self.notes,
            "verification": {
                **verified.to_dict(),
                "head": verified.head.model_dump(include={"ordinal", "seal_hash"}) if verified.head else None,
            },
        }


@contextmanager
def open_report(
    store: Store, name: str, period: Period, retention_days: int, exported: Head | None = None
) -> Iterator[AuditReport]:
    """Verification is of the store as it is now. The sections all see one state of it, until this closes."""
    generated_at = datetime.now(timezone.utc)
    chain = verify_chain(store, retention_days, exported)
    with chain.explaining_damage():
        scope = scope_of(store, name, period)
    verification = verify_datasets(store, scope.graph, chain, scope.node.id)
    notes, cutoff = list(scope.notes), chain.pruned_before
    if cutoff and (period.since is None or period.since < cutoff):
        notes.append(f"History from before {utc(cutoff)} was pruned, and little of it is left.")
    with store.snapshot():
        with chain.explaining_damage():
            sections = _sections(scope)
        yield AuditReport(scope.node, store.environment, period, generated_at, notes, verification, sections)


def _sections(scope: ReportScope) -> dict[str, ReportSection]:
    versions = code.CodeVersions(scope)
    return {
        "sources": ReportSection(flows.SourceEntry._fields, flows.sources(scope)),
        "columns": ReportSection(flows.ColumnOrigin._fields, flows.columns(scope)),
        "transformations": ReportSection(code.CodeVersion._fields, versions.transformations()),
        "runs": ReportSection(activity.RunEntry._fields, activity.runs(scope)),
        "builds": ReportSection(activity.BuildEntry._fields, activity.builds(scope)),
        "actions": ReportSection(activity.ActionEntry._fields, activity.actions(scope)),
        "tests": ReportSection(quality.CheckTotals._fields, quality.tests(scope)),
        "test_failures": ReportSection(quality.CheckFailure._fields, quality.failures(scope)),
        "incidents": ReportSection(quality.IncidentEntry._fields, quality.incidents(scope)),
        "tagged": ReportSection(flows.TagEntry._fields, flows.tagged(scope)),
        "upstream_builds": ReportSection(activity.BuildEntry._fields, activity.upstream_builds(scope)),
        "shared_code": ReportSection(code.SharedCode._fields, versions.shared_code()),
    }
