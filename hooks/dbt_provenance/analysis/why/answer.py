"""What `why` answers."""

from dataclasses import dataclass
from typing import Any, Literal

from dbt_provenance.analysis.segments import Segment
from dbt_provenance.graph.dashboards import shown
from dbt_provenance.graph.graph import Place
from dbt_provenance.graph.project import Node
from dbt_provenance.graph.runs import Run

Kind = Literal[
    "code_change",
    "schema_change",
    "volume",
    "nulls",
    "duplicates",
    "value_shift",
    "stale",
    "test_failure",
    "build_failure",
    "unknown_build",
]
Confidence = Literal["high", "medium", "low"]
Status = Literal["explained", "healthy", "no_history", "unknown"]


@dataclass(frozen=True, slots=True)
class Cause:
    """Where a change began. `path` holds node ids from there to what was asked about, both included."""

    node: str
    column: str | None
    kind: Kind
    evidence: str
    path: tuple[str, ...]
    confidence: Confidence
    run: Run
    """The run that first showed it."""
    good_run: Run | None
    """The last run before that in which the dataset was seen as it used to be."""
    diff: str | None = None
    """The edit behind a change of code, as a unified diff."""
    share: float | None = None
    """How much of the change in the total of the column asked about it accounts for, if that is known."""
    segment: Segment | None = None
    """This, `evidence`, `query` and the summary can hold values of the data, but only if that was read."""
    query: str | None = None
    """SQL that shows the bad rows."""
    repair: str | None = None
    """The dbt command that rebuilds what is downstream, once the origin is mended."""
    reaches: tuple[str, ...] = ()
    """The ids of the charts, dashboards and exposures downstream."""
    charts: tuple[Node, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        return {
            "node": self.node,
            "column": self.column,
            "kind": self.kind,
            "evidence": self.evidence,
            "path": list(self.path),
            "confidence": self.confidence,
            "run_id": self.run.id,
            "changed_at": self.run.started_at.isoformat(),
            "good_run_id": self.good_run and self.good_run.id,
            "git_commit": self.run.git_commit,
            "diff": self.diff,
            "share": self.share,
            "segment": self.segment and self.segment.to_dict(),
            "query": self.query,
            "repair": self.repair,
            "reaches": list(self.reaches),
            "charts": [shown(chart) for chart in self.charts],
        }


@dataclass(frozen=True, slots=True)
class Explanation:
    place: Place
    status: Status
    summary: str
    causes: tuple[Cause, ...] = ()
    """Likeliest first."""
    notes: tuple[str, ...] = ()
    """What could not be seen, and what was seen but is no cause."""

    def to_dict(self) -> dict[str, Any]:
        return {
            **self.place._asdict(),
            "status": self.status,
            "summary": self.summary,
            "causes": [cause.to_dict() for cause in self.causes],
            "notes": list(self.notes),
        }
