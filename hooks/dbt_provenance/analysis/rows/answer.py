"""What row tracing is given and what it finds, as plain values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from dbt_provenance.graph.lineage import DerivationStep
from dbt_provenance.graph.project import Schema

NoticeKind = Literal["inputs_changed", "not_reproduced", "alike_rows", "declined", "unknown_build"]


@dataclass(frozen=True)
class TracedDataset:
    node: str
    name: str
    quoted: str
    """The relation as SQL."""
    sql: str | None = None
    """The SQL that built it. None for a source or a seed, where tracing ends."""
    schema: Schema = field(default_factory=dict)
    declined: str | None = None
    """What it is, if that alone rules out tracing through it: "a snapshot"."""
    incremental: bool = False
    steps: Sequence[DerivationStep] = ()


@dataclass(frozen=True)
class FoundRows:
    """The rows of one dataset that stand behind the rows asked about."""

    node: str
    name: str
    step: int
    """0 for the model asked about, 1 for what it reads, and so on."""
    columns: tuple[str, ...]
    total: int
    """How many there are. `rows` and `window_rows` together hold no more than the limit."""
    window_total: int
    """How many of `total` count only by sharing a window's partition with another."""
    rows: tuple[Mapping[str, Any], ...]
    window_rows: tuple[Mapping[str, Any], ...]
    size: int
    """The rows in the whole dataset now."""
    traced: bool
    """Whether these rows were followed further upstream."""

    @property
    def truncated(self) -> bool:
        return self.total > len(self.rows) + len(self.window_rows)

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "truncated": self.truncated}


@dataclass(frozen=True)
class UnmatchedRows:
    """In the model `node`, `rows` rows found no partner in `side`, which reads `datasets`."""

    node: str
    name: str
    side: str
    datasets: tuple[str, ...]
    join: str
    condition: str
    rows: int


@dataclass(frozen=True)
class RowsNotice:
    kind: NoticeKind
    node: str
    message: str

    @property
    def means_change(self) -> bool:
        return self.kind in ("inputs_changed", "not_reproduced")


@dataclass(frozen=True)
class RowTrace:
    output: FoundRows
    inputs: tuple[FoundRows, ...]
    unmatched: tuple[UnmatchedRows, ...]
    notices: tuple[RowsNotice, ...]

    @property
    def inputs_changed(self) -> bool:
        return any(notice.means_change for notice in self.notices)

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "inputs_changed": self.inputs_changed}
