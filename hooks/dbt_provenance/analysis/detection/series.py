"""A dataset's history as series of figures, each with what is known of its noise before any is seen."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import asin, sin
from typing import NamedTuple

from dbt_provenance.analysis.detection.anomalies import Kind, Scope
from dbt_provenance.analysis.detection.forecast import Point, part_of_week
from dbt_provenance.analysis.detection.loads import Loads
from dbt_provenance.graph.measurements import Sketch

FEW_ROWS = 20
LEAST_MOVE = 0.05
_BLOCK = 2000
_QUIET_DAY = 0.6

Excess = Callable[[range, float], Iterator[tuple[int, float]]]
"""At each of some turns, how many rows the table is off from a figure that held until then."""


class Figure(NamedTuple):
    y: float
    variance: float
    value: float
    rows: int
    spread: float | None = None


@dataclass(frozen=True)
class Series:
    column: str | None
    kind: Kind
    metric: str
    scope: Scope
    point: Callable[[int], Point | None]
    """By turn."""
    unit: Callable[[float], float]
    """From the points' scale to the metric's."""
    prior: Callable[[Sequence[Point], Point], float]
    """The standard deviation to expect of a point, given the ordinary ones before it."""
    matters: Callable[[float, Point], bool]
    """Whether a point is far enough from an expected value to be worth telling, however sure we are."""
    bucket: int | None = None
    excess: Excess | None = None
    inputs: tuple[str, ...] = ()

    @property
    def is_count(self) -> bool:
        return self.metric in ("rows", "new_rows", "written")

    @property
    def is_rate(self) -> bool:
        return self.unit is share_at


def points(
    loads: Loads,
    name: str,
    scope: Scope,
    read: Callable[[Sketch, int], Figure | None],
) -> Callable[[int], Point | None]:
    def point(turn: int) -> Point | None:
        measured = loads.history[turn]
        sketch, rows, churn = measured.columns.get(name), measured.scanned, 1.0
        if sketch is None or loads.is_rerun(turn):
            return None
        # The first rows that were seen stand in for the loads before them.
        is_first = not turn or name not in loads.history[turn - 1].columns
        if not is_first and scope == "new":
            sketch, rows = loads.load(turn, name)
        elif not is_first:
            churn = loads.churn(turn)
        if not (found := sketch and read(sketch, rows)):
            return None
        if is_first and scope == "new" and loads.rewrites and found.value:
            # Loads that change rows are unlike the table, except in what it never has.
            return None
        if measured.is_rough:
            churn = max(min(_BLOCK, found.rows / FEW_ROWS), 1)
        return Point(
            turn, measured.at, found.y, found.variance * churn, found.value, found.rows, spread=found.spread
        )

    return point


def strangeness(loads: Loads, earlier: Sequence[Point], point: Point, scope: Scope) -> float:
    """A first load may differ more from the rows before it than loads do, and so may a first weekend's.

    One far smaller than a weekday's holds other work, and so does a large one that then catches up.
    """
    if scope == "whole":
        return 1
    *sizes, size = (loads.growth(turn) or 0 for turn in range(point.turn + 1))
    if is_new_season(earlier, point):
        return 10 if size < _QUIET_DAY * max(sizes) else 3
    is_after_it = len(earlier) > 1 and is_new_season(earlier[:-1], earlier[-1])
    if is_after_it and sizes[-1] / _QUIET_DAY < max(sizes) < _QUIET_DAY * size:
        return 10
    return 2 if len(earlier) == 1 else 1


def is_new_season(earlier: Sequence[Point], point: Point) -> bool:
    return all(part_of_week(one.at) != part_of_week(point.at) for one in earlier)


def share_at(y: float) -> float:
    return sin(min(max(y, 0), asin(1))) ** 2
