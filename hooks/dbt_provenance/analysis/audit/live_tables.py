"""Checks datasets as they are now against their last fingerprints."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from dbt_provenance.analysis.audit.findings import AuditFinding
from dbt_provenance.errors import WarehouseError
from dbt_provenance.graph.project import Node, Relation
from dbt_provenance.graph.runs import Run
from dbt_provenance.store.fingerprints import (
    ContentHash,
    Fingerprint,
    changed_rows,
    current_fingerprints,
    live_content,
)
from dbt_provenance.store.run_reader import read_runs
from dbt_provenance.store.store import Store
from dbt_provenance.words import count


def check_datasets(store: Store, datasets: Iterable[tuple[Node, Fingerprint]]) -> list[AuditFinding]:
    found = [(taken, one) for node, taken in datasets for one in _findings(store, node, taken)]
    if all(finding.severity != "failure" for _, finding in found):
        return [finding for _, finding in found]
    # dbt may have built a table again while we were hashing.
    latest = current_fingerprints(store)
    rebuilt = {taken.dataset_fqn for taken, _ in found if latest.get(taken.dataset_fqn) != taken}
    unfinished = [run for run in read_runs(store) if run.ended_at is None]
    findings = [
        _allow_for_unfinished(one, taken, unfinished) for taken, one in found if one.table not in rebuilt
    ]
    for fqn in sorted(rebuilt):
        message = f"{fqn} was built again while it was being checked."
        findings.append(AuditFinding("warning", "unreadable", message, table=fqn))
    return findings


def _findings(store: Store, node: Node, taken: Fingerprint) -> Iterator[AuditFinding]:
    assert node.relation
    try:
        yield from _check(store, node, node.relation, taken)
    except WarehouseError as error:
        message = f"{taken.dataset_fqn} could not be read: {error}"
        yield AuditFinding("warning", "unreadable", message, taken.run_id, taken.dataset_fqn)
    if taken.differs_from_run_id:
        message = (
            f"{taken.dataset_fqn} is non-deterministic: run {taken.differs_from_run_id} had the same "
            f"inputs and logic as run {taken.run_id}, and gave other rows."
        )
        yield AuditFinding("note", "non_deterministic", message, taken.run_id, taken.dataset_fqn)


def _allow_for_unfinished(
    finding: AuditFinding, taken: Fingerprint, unfinished: Iterable[Run]
) -> AuditFinding:
    """A run logs its builds as it ends. One that is still going, or was killed, may have built the table."""
    run = next((run for run in unfinished if run.started_at > taken.taken_at), None)
    if run is None or finding.severity != "failure" or finding.rows:
        return finding
    message = f"{finding.message} Run {run.id} has not finished, and may have built it again."
    return replace(finding, severity="warning", message=message)


def _check(store: Store, node: Node, relation: Relation, taken: Fingerprint) -> Iterator[AuditFinding]:
    fqn, live = taken.dataset_fqn, live_content(store, relation, node.quoted)
    if live is not None and live.exact_hash == taken.content.exact_hash:
        return
    change = _change(taken.content, live)
    if taken.may_change_between_runs:
        message = f"{fqn} {change} since run {taken.run_id}: stale, as it is loaded from outside."
        yield AuditFinding("note", "stale", message, taken.run_id, fqn)
        return
    keys = node.details.get("primary_key") or ()
    changed = changed_rows(store, relation, taken, keys) if live else None
    where = f" Its audit columns show {count(changed.total, 'row')} edited or added." if changed else ""
    message = f"{fqn} {change} since run {taken.run_id} built it.{where}"
    yield AuditFinding(
        "failure", "table_changed", message, taken.run_id, fqn, changed.rows if changed else ()
    )


def _change(before: ContentHash, now: ContentHash | None) -> str:
    if now is None:
        return "has been dropped"
    if now.row_count != before.row_count:
        return f"has gone from {before.row_count:,} to {count(now.row_count, 'row')}"
    return "has had its audit columns changed" if now.content_hash == before.content_hash else "has changed"
