"""How far the total of the column asked about is from its usual course, and how much of that one cause is."""

from itertools import pairwise
from statistics import median
from typing import NamedTuple

from dbt_provenance.analysis.why.facts import Facts, sketch_in
from dbt_provenance.analysis.why.findings import Finding
from dbt_provenance.analysis.why.propagate import Effect
from dbt_provenance.graph.graph import Place

_TOLERANCE = 0.25


class Shortfall(NamedTuple):
    change: float
    """Relative to the usual gain of a run if `is_of_gain`, and otherwise to the whole."""
    is_of_gain: bool
    share: float


def shortfall(facts: Facts, finding: Finding, arrival: Effect) -> Shortfall | None:
    """None unless the target's total moves in step with the origin's, as a sum of it does."""
    anomaly = finding.anomaly
    if (
        not anomaly
        or finding.place == facts.target
        or any(one.edge not in (None, "copy", "formula") for one in arrival.trail)
    ):
        return None
    inputs, totals = _totals(facts, finding.place), _totals(facts, facts.target)
    good, bad = finding.good, finding.turn
    if not ({good, bad} <= inputs.keys() & totals.keys() and inputs[good] > 0 and totals[good] > 0):
        return None
    rows, later_rows = anomaly.before.scanned, anomaly.since.scanned
    at = {turn: facts.past.runs[turn].started_at for turn in totals}
    gains = {b: totals[b] - totals[a] for a, b in pairwise(totals) if b <= good}
    # A night's run may gain far more or less than one by day.
    gains = {turn: gain for turn, gain in gains.items() if abs(at[turn].hour - at[bad].hour) <= 1} or gains
    alike = [gains[turn] for turn in gains if at[turn].weekday() == at[bad].weekday()] or list(gains.values())
    usual = median(alike or [0])
    is_of_gain = anomaly.scope == "new"
    gap = totals[bad] - totals[good] - usual
    has_grown = facts.counts(facts.target.node).get(good) != facts.counts(facts.target.node).get(bad)
    if not gap or not rows or (is_of_gain and usual <= 0) or (has_grown and not alike):
        return None
    factor = totals[good] / inputs[good]
    due = factor * (inputs[bad] - inputs[good] * later_rows / rows)
    is_in_step = abs(factor * inputs[bad] - totals[bad]) < _TOLERANCE * abs(due)
    if not is_in_step or due / gap <= 0:
        return None
    return Shortfall(
        gap / (usual if is_of_gain else totals[good] + usual), is_of_gain, round(min(due / gap, 1), 2)
    )


def _totals(facts: Facts, place: Place) -> dict[int, float]:
    whole = {turn: one for turn, one in facts.measured(place.node).items() if one.coverage != "sample"}
    sketches = {turn: sketch_in(one, place.column) for turn, one in whole.items()}
    return {turn: one.total for turn, one in sketches.items() if one and one.total is not None}
