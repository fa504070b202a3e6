"""Verifies an environment's history, and its datasets against that history."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Literal

from dbt_provenance.analysis.audit.findings import AuditFinding
from dbt_provenance.analysis.audit.head import Head
from dbt_provenance.analysis.audit.links import check_links, check_signatures
from dbt_provenance.analysis.audit.live_tables import check_datasets
from dbt_provenance.analysis.audit.sealed_rows import SealedRows
from dbt_provenance.errors import DamagedHistoryError, ProvenanceError, StoreError
from dbt_provenance.graph.graph import Graph, Place
from dbt_provenance.graph.names import resolve_node
from dbt_provenance.graph.walks import walk_up
from dbt_provenance.store.fingerprints import current_fingerprints
from dbt_provenance.store.graph_reader import load_project
from dbt_provenance.store.seals.chain import read_chain
from dbt_provenance.store.seals.keys import Keys
from dbt_provenance.store.store import Store


@dataclass(frozen=True)
class Verification:
    findings: list[AuditFinding]
    seals: int
    is_signed: bool
    """Whether signatures were checked."""
    head: Head | None
    datasets: int = 0
    """How many were compared with a fingerprint."""
    without_fingerprint: int = 0
    pruned_before: datetime | None = None
    """Rows from before this time may be missing."""

    @property
    def verdict(self) -> Literal["failed", "nothing_verified", "partly_verified", "verified"]:
        if not self.passes():
            return "failed"
        if not self.seals:
            return "nothing_verified"
        return "verified" if self.passes(strict=True) else "partly_verified"

    def passes(self, strict: bool = False) -> bool:
        failing = ("failure", "warning") if strict else ("failure",)
        return not any(finding.severity in failing for finding in self.findings)

    @contextmanager
    def explaining_damage(self) -> Iterator[None]:
        """Rows that were tampered with may not be readable at all."""
        try:
            yield
        except (StoreError, AttributeError, KeyError, TypeError, ValueError) as error:
            if self.passes():
                raise
            raise DamagedHistoryError(
                "The history has been changed so that it cannot be read. `dbt-provenance verify` says where."
            ) from error

    def to_dict(self, strict: bool = False) -> dict[str, Any]:
        return {
            **vars(self),
            "passed": self.passes(strict),
            "verdict": self.verdict,
            "head": self.head.model_dump() if self.head else None,
        }


def verify_chain(store: Store, retention_days: int, exported: Head | None = None) -> Verification:
    if exported and exported.environment != store.environment:
        raise ProvenanceError(
            f"That head is of {exported.environment}, and this target is {store.environment}."
        )
    keys = Keys.from_environment()
    # A run that is sealed while we read must be seen whole or not at all.
    with store.snapshot():
        chain = read_chain(store)
        rows = SealedRows(store, chain, retention_days, is_signed=bool(keys.current))
        findings = [
            *check_links(chain),
            *check_signatures(chain, keys),
            *(exported.check(chain) if exported else ()),
            *rows.check(),
        ]
    if not chain:
        message = f"{store.environment} has no seals. Check the target, or run dbt with the Python package."
        findings.append(AuditFinding("warning", "no_seals", message))
    is_intact = bool(chain) and all(finding.severity != "failure" for finding in findings)
    head = Head.of(chain) if is_intact else None
    return Verification(findings, len(chain), bool(keys.current), head, pruned_before=rows.cutoff)


def verify_named(store: Store, chain: Verification, name: str | None) -> Verification:
    """As `verify_datasets`, by name. If tampering has left the graph unreadable, `chain` says enough."""
    try:
        with chain.explaining_damage():
            graph = load_project(store)
            return verify_datasets(store, graph, chain, resolve_node(graph, name) if name else None)
    except DamagedHistoryError:
        return chain


def verify_datasets(
    store: Store, graph: Graph, chain: Verification, node_id: str | None = None
) -> Verification:
    """Add the live check of one dataset and all behind it, or of every dataset."""
    wanted: Collection[str] = graph.nodes.keys()
    if node_id is not None:
        wanted = {node_id, *walk_up(graph, [Place(node_id)]).by_node}
    nodes = (graph.nodes[one] for one in graph.in_build_order(wanted))
    by_fqn = {node.fqn: node for node in nodes if node.fqn}
    fingerprints = current_fingerprints(store)
    datasets = [(node, fingerprints[fqn]) for fqn, node in by_fqn.items() if fqn in fingerprints]
    findings = check_datasets(store, datasets)
    if node_id is not None and (named := graph.nodes[node_id]).fqn not in fingerprints:
        message = (
            f"{named.name} has no fingerprint, so its rows were not checked. See the setting `fingerprint`."
        )
        findings.append(AuditFinding("warning", "no_fingerprint", message, table=named.fqn))
    return replace(
        chain,
        findings=[*chain.findings, *findings],
        datasets=len(datasets) - sum(finding.kind == "unreadable" for finding in findings),
        without_fingerprint=len(by_fqn) - len(datasets),
    )
