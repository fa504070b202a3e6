"""Something that changed, before it is known whether it matters or where it came from."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from dbt_provenance.analysis.detection import Anomaly
from dbt_provenance.analysis.why.answer import Kind
from dbt_provenance.graph.graph import Place
from dbt_provenance.graph.runs import Check, Transformation

Signal = Literal["nulls", "values", "repeats", "unmatched", "gone", "fewer", "more", "copies", "stale"]
"""What is wrong at a place. The first five are of a column, and the rest of a dataset's rows."""
ROW_SIGNALS: tuple[Signal, ...] = ("fewer", "more", "copies", "stale")

MEANINGS: dict[str, tuple[Kind, tuple[Signal, ...]]] = {
    "repeats": ("duplicates", ("repeats", "copies")),
    "fewer": ("volume", ("fewer",)),
    "stale": ("stale", ("stale",)),
    "more": ("volume", ("more",)),
    "nulls": ("nulls", ("nulls",)),
    "categories": ("value_shift", ("values",)),
    "values": ("value_shift", ("values",)),
}
"""In the order in which one may account for the next, within a dataset."""

Role = Literal["origin", "symptom", "hint", "guess"]
"""
- `origin`: nothing upstream can have caused it, as with an edit.
- `symptom`: it may be inherited. It is a cause only if nothing else accounts for it.
- `hint`: too slight to report, unless it accounts for a symptom.
- `guess`: no change was seen, but one may hide there.
"""


class Fault(NamedTuple):
    place: Place
    signal: Signal


@dataclass(frozen=True, eq=False)
class Finding:
    """`good` is the last run without it, `turn` the first with it, and `until` the first without again."""

    place: Place
    kind: Kind
    role: Role
    good: int
    turn: int
    words: str
    """A clause that says what happened, and not when."""
    faults: tuple[Fault, ...] = ()
    """What it passes on. The first is how it shows."""
    size: float = 0.5
    """From 0 to 1: roughly the share of the data that it concerns."""
    until: int | None = None
    anomaly: Anomaly | None = None
    check: Check | None = None
    stops_builds: bool = False
    diff: str | None = None
    ephemeral: str | None = None
    """The ephemeral model that was edited, whose SQL is built as part of this place's."""
    versions: tuple[Transformation, ...] = ()
    """The code before and after an edit that changed nothing but the SQL."""
    excuse: str | None = None
    """A clause that says why it may be ordinary, such as the start of a month."""


def faults_at(place: Place, *signals: Signal) -> tuple[Fault, ...]:
    return tuple(Fault(Place(place.node) if one in ROW_SIGNALS else place, one) for one in signals)


def any_fault_at(*places: Place) -> tuple[Fault, ...]:
    """For a change that may have done anything there."""
    of_rows: tuple[Signal, ...] = ("fewer", "more", "copies")
    of_values: tuple[Signal, ...] = ("values", "nulls", "repeats")
    return tuple(
        one for place in places for one in faults_at(place, *(of_values if place.column else of_rows))
    )
