"""What a search for one person finds, as plain values."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

from dbt_provenance.graph.graph import Place
from dbt_provenance.store.warehouse import Row

Action = Literal["delete", "edit_seed", "rebuild", "drop", "review"]


@dataclass(frozen=True)
class Site:
    """A node's own relation, or (with `kept_run_id`) the copy of one of its builds."""

    node: str
    name: str
    kind: str
    """`source`, `kept build`, or how the node is materialized."""
    dataset: str | None
    quoted: str | None
    kept_run_id: str | None = None


@dataclass(frozen=True)
class Holding:
    site: Site
    found_by: dict[str, str]
    """Each column that picks the rows, with how lineage led to it."""
    is_certain: bool
    """False if only values that are no keys pick them: those may miss rows, or have been others' once."""
    condition: str
    """SQL that picks the rows. It holds digests, not values."""
    row_count: int
    rows: Sequence[Row]


@dataclass(frozen=True)
class Gap:
    """A place that may hold the person's data, where the rows cannot be told."""

    site: Site
    reason: str


@dataclass(frozen=True)
class ErasureStep:
    site: Site
    action: Action
    instruction: str
    command: str | None = None
    """SQL, or a dbt command."""


@dataclass(frozen=True)
class Subject:
    start: Place
    holdings: Sequence[Holding]
    clear: Sequence[Site]
    """Searched, with no row found."""
    gaps: Sequence[Gap]
    plan: Sequence[ErasureStep]

    def to_dict(self) -> dict[str, Any]:
        return {
            **self.start._asdict(),
            "datasets": [_flat(holding) for holding in self.holdings],
            "clear": [asdict(site) for site in self.clear],
            "cannot_follow": [_flat(gap) for gap in self.gaps],
            "plan": [_flat(step) for step in self.plan],
        }


def _flat(finding: Holding | Gap | ErasureStep) -> dict[str, Any]:
    fields = asdict(finding)
    return {**fields.pop("site"), **fields}
