"""What a search for one person finds, as plain values."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

from dbt_provenance.graph.graph import Place
from dbt_provenance.store.warehouse import Row

ErasureAction = Literal["delete", "edit_seed", "rebuild", "drop", "review"]


@dataclass(frozen=True)
class Site:
    """A node's own relation, a copy of one of its builds, or the failures that a test stored."""

    node: str
    name: str
    kind: str
    """`source`, `kept build`, `stored failures`, or how the node is materialized."""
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
class CoverageGap:
    """A place that may hold the person's data, where the rows cannot be told."""

    site: Site
    reason: str
    has_unknown_keys: bool = False
    """Whether it holds keys that today's inputs do not explain."""


@dataclass(frozen=True)
class ErasureStep:
    site: Site
    action: ErasureAction
    instruction: str
    command: str | None = None
    """SQL, or a dbt command."""


@dataclass(frozen=True)
class Subject:
    start: Place
    holdings: Sequence[Holding]
    clear: Sequence[Site]
    """Searched, with no row found."""
    gaps: Sequence[CoverageGap]
    plan: Sequence[ErasureStep]

    @property
    def is_clear(self) -> bool:
        """Whether no row was found, and there is nowhere that the search could not follow."""
        return not self.holdings and not self.gaps

    def to_dict(self) -> dict[str, Any]:
        return {
            **self.start._asdict(),
            "is_clear": self.is_clear,
            "datasets": [_flat(holding) for holding in self.holdings],
            "clear": self.clear,
            "cannot_follow": [_flat(gap) for gap in self.gaps],
            "plan": [_flat(step) for step in self.plan],
        }


def _flat(finding: Holding | CoverageGap | ErasureStep) -> dict[str, Any]:
    fields = asdict(finding)
    return {**fields.pop("site"), **fields}
