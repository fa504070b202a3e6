"""What verification finds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

Severity = Literal["failure", "warning", "note"]
"""A failure is evidence of a change. A warning is something that could not be proven."""


@dataclass(frozen=True)
class AuditFinding:
    severity: Severity
    kind: str
    message: str
    run_id: str | None = None
    table: str | None = None
    """One of our tables by name, or a dataset by fqn."""
    rows: Sequence[dict[str, Any]] = ()
    """For a changed dataset with audit columns: the keys and stored hashes of the first changed rows."""
