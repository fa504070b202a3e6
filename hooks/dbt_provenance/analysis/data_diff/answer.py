"""What a comparison of data finds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from dbt_provenance.analysis.segments import Segment
from dbt_provenance.graph.graph import Place

FEWEST_ROWS = 5
"""A figure of fewer rows may give one row's value away."""


class OtherCause(NamedTuple):
    """Something besides an edit that may make two builds differ."""

    kind: Literal["not_deterministic", "sources_loaded", "incremental", "sample"]
    text: str


class Causes(NamedTuple):
    """With no `edits`, a difference is unexplained."""

    edits: frozenset[Place] = frozenset()
    others: frozenset[OtherCause] = frozenset()

    def plus(self, other: "Causes") -> "Causes":
        return Causes(self.edits | other.edits, self.others | other.others)

    @property
    def ordered_edits(self) -> list[Place]:
        return sorted(self.edits, key=lambda edit: (edit.node, edit.column or ""))

    def to_dict(self) -> dict[str, Any]:
        return {
            "causes": [edit._asdict() for edit in self.ordered_edits],
            "other_causes": [other._asdict() for other in sorted(self.others)],
        }


class RowCounts(NamedTuple):
    """`changed` counts rows that both sides have."""

    before: int
    after: int
    added: int = 0
    removed: int = 0
    changed: int = 0

    @property
    def matched(self) -> int:
        return self.after - self.added


class Figures(NamedTuple):
    """One column on one side. `total` is None unless it is a finite sum of quantities that may be shown."""

    values: int = 0
    total: float | None = None

    @property
    def mean(self) -> float | None:
        return self.total / self.values if self.total is not None and self.values else None


class Bar(NamedTuple):
    label: str
    before: int
    after: int


@dataclass
class ColumnDiff:
    name: str
    former_name: str
    types: tuple[str, str]
    changed: int = 0
    nulls_gained: int = 0
    nulls_lost: int = 0
    before: Figures = field(default_factory=Figures)
    after: Figures = field(default_factory=Figures)
    causes: Causes = field(default_factory=Causes)
    segment: Segment | None = None
    is_personal: bool = False
    always_differs: bool = False
    """It reads the clock or draws at random, and no edit reaches it."""
    distribution: list[Bar] = field(default_factory=list)

    @property
    def movement(self) -> float:
        """How far its sum moved, as a share of the larger sum, up to 1."""
        old, new = self.before.total, self.after.total
        if old is None or new is None or old == new:
            return 0
        return min(1, abs(new - old) / max(abs(old), abs(new)))

    def to_dict(self) -> dict[str, Any]:
        old, new = self.before, self.after
        has_sums = old.total is not None and new.total is not None
        return {
            "name": self.name,
            "changed": self.changed,
            **self.causes.to_dict(),
            "nulls_gained": self.nulls_gained,
            "nulls_lost": self.nulls_lost,
            "sum": {"before": old.total, "after": new.total} if has_sums else None,
            "mean": {"before": old.mean, "after": new.mean} if has_sums else None,
            "segment": self.segment and self.segment.to_dict(),
            "renamed_from": self.former_name if self.former_name.casefold() != self.name.casefold() else None,
            "type": dict(zip(("before", "after"), self.types, strict=True)),
            "personal": self.is_personal,
        }


class Example(NamedTuple):
    """A differing row, with its values as text. The side that lacks it has none."""

    key: Mapping[str, str | None]
    before: Mapping[str, str | None] | None
    after: Mapping[str, str | None] | None


@dataclass
class DatasetDiff:
    node: str
    rows: RowCounts
    status: Literal["compared", "added", "removed"] = "compared"
    key: tuple[str, ...] = ()
    key_from: str | None = None
    """Where the key was found. None if rows were compared as multisets."""
    has_keyless_rows: bool = False
    is_partial: bool = False
    """Whether only some of its rows were compared, or built again. A note says which."""
    skips_columns: bool = False
    """Whether it has columns that no edit reaches, which were not compared."""
    columns: list[ColumnDiff] = field(default_factory=list)
    retyped: frozenset[str] = frozenset()
    """In lower case."""
    row_causes: Causes = field(default_factory=Causes)
    """Of the rows that were added or removed."""
    added_segment: Segment | None = None
    removed_segment: Segment | None = None
    reaches: tuple[str, ...] = ()
    """The dashboards, metrics and the like that its differences reach."""
    notes: list[str] = field(default_factory=list)
    examples: list[Example] = field(default_factory=list)

    @property
    def has_other_rows(self) -> bool:
        return self.status == "compared" and bool(self.rows.added or self.rows.removed)

    @property
    def differs(self) -> bool:
        return self.has_other_rows or bool(self.changed_columns)

    @property
    def changed_columns(self) -> list[ColumnDiff]:
        """Those of `moved` that differ in rows on both sides, and not because they do in every build."""
        return [one for one in self.moved if one.changed and not one.always_differs]

    @property
    def edits(self) -> frozenset[Place]:
        """Those that account for any of its differences."""
        return self.row_causes.edits.union(*(one.causes.edits for one in self.columns))

    @property
    def moved(self) -> list[ColumnDiff]:
        """The columns that differ, the one that moved most first."""
        found = (one for one in self.columns if one.changed or (self.has_other_rows and one.movement))
        return sorted(found, key=self.weight, reverse=True)

    def hides_rows(self, column: ColumnDiff) -> bool:
        """Whether a column's figures are of rows enough, and moved by enough, to give no row's value away."""
        moved = column.changed + self.rows.added + self.rows.removed
        return min(column.before.values, column.after.values, moved) >= FEWEST_ROWS

    def weight(self, column: ColumnDiff | None) -> tuple[bool, float]:
        """For ranking a column's difference, or that of the rows. What an edit explains comes first."""
        rows = self.rows
        if column is None:
            share = (rows.added + rows.removed) / max(rows.before + rows.added, 1)
            return bool(self.row_causes.edits), round(share, 2) if self.has_other_rows else -1
        if column.always_differs:
            return False, -1
        share = column.changed / max(rows.matched, 1)
        return bool(column.causes.edits), round(max(column.movement, share / 2), 2)

    @property
    def lead(self) -> ColumnDiff | None:
        """The column that moved most, or None if the rows moved more."""
        own = (one for one in self.moved if one.changed or one.causes.edits)
        return max([None, *own], key=self.weight)

    def to_dict(self) -> dict[str, Any]:
        segments = {"added": self.added_segment, "removed": self.removed_segment}
        return {
            "node": self.node,
            "key": self.key,
            "rows": self.rows._asdict(),
            "columns": [column.to_dict() for column in self.columns],
            "status": self.status,
            "key_from": self.key_from,
            **self.row_causes.to_dict(),
            "segments": {name: one and one.to_dict() for name, one in segments.items()},
            "reaches": self.reaches,
            "notes": self.notes,
            "examples": [one._asdict() for one in self.examples],
        }


class LeftOut(NamedTuple):
    node: str
    reason: str


@dataclass(frozen=True)
class DataDiff:
    datasets: tuple[DatasetDiff, ...]
    """The one that moved most first."""
    left_out: tuple[LeftOut, ...]
    spared: tuple[str, ...]
    """Built downstream of the change, and not compared, since no difference that an edit made gets there."""
    budget: int
    rows_read: int
    errors: tuple[str, ...]
    """The warehouse's own words, for the person who asked and nobody else."""

    @property
    def differs(self) -> bool:
        return any(one.differs for one in self.datasets)

    @property
    def edits(self) -> set[Place]:
        """Those that made some difference."""
        return {edit for one in self.datasets if one.differs for edit in one.edits}

    def to_dict(self) -> dict[str, Any]:
        return {
            "data": [one.to_dict() for one in self.datasets],
            "data_changed": self.differs,
            "left_out": [one._asdict() for one in self.left_out],
            "spared": self.spared,
            "budget": {"rows": self.budget, "used": self.rows_read},
        }
