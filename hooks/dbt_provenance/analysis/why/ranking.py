"""Puts the suspects that reach the target in order."""

from collections.abc import Sequence

from dbt_provenance.analysis.why.answer import Cause, Confidence, Kind
from dbt_provenance.analysis.why.evidence import evidence
from dbt_provenance.analysis.why.facts import Facts
from dbt_provenance.analysis.why.findings import Finding
from dbt_provenance.analysis.why.suspects import Suspect

MOST_CAUSES = 10
_WEIGHTS: dict[Confidence, float] = {"high": 1.0, "medium": 0.7, "low": 0.3}
_FOR_EACH_LATER_CHANGE = 0.8
_OLDEST_WEIGHT = 0.5
_ONLY_STEERS = 0.9
_CIRCUMSTANTIAL: tuple[Kind, ...] = ("code_change", "schema_change", "stale")
"""These happen in healthy projects too, so they can merely lie in the way of a fault in the data."""


def rank(facts: Facts, suspects: Sequence[Suspect]) -> list[Cause]:
    paths = {one: path for one in suspects if not _is_lesser(one, suspects) and (path := one.path)}
    measured = (one for one in paths if one.finding.kind not in _CIRCUMSTANTIAL)
    claimed = {symptom for one in measured for symptom, _ in one.symptoms}
    confidence = {one: _confidence(facts, one, claimed) for one in paths}
    onsets = sorted({one.finding.turn for one in paths}, reverse=True)

    def likelihood(suspect: Suspect) -> tuple[bool, float]:
        finding = suspect.finding
        recency = max(_FOR_EACH_LATER_CHANGE ** onsets.index(finding.turn), _OLDEST_WEIGHT)
        size = 0 if finding.kind == "stale" else finding.size
        nearness = 1 if _feeds(facts, suspect) else _ONLY_STEERS
        return bool(suspect.stops), _WEIGHTS[confidence[suspect]] * recency * nearness * (1 + size / 10)

    causes: dict[object, Cause] = {}
    for suspect in sorted(paths, key=likelihood, reverse=True):
        finding = suspect.finding
        if len(causes) < MOST_CAUSES and (key := (finding.place, finding.kind, finding.diff)) not in causes:
            causes[key] = _cause(facts, suspect, paths[suspect], confidence[suspect])
    return list(causes.values())


def _feeds(facts: Facts, suspect: Suspect) -> bool:
    """Whether it changes the target's rows or values as such, and not by way of a filter or a join."""
    return any(place.column is None or place in facts.feeding for place in suspect.finding.places)


def _is_lesser(suspect: Suspect, suspects: Sequence[Suspect]) -> bool:
    """Dividing cents by 100 may also change their type, and the change of value is the one to tell."""
    finding = suspect.finding
    if finding.kind != "schema_change" or suspect.stops:
        return False
    shifts = (one.finding for one in suspects if one.finding.kind == "value_shift")
    return any((one.place, one.turn) == (finding.place, finding.turn) for one in shifts)


def _confidence(facts: Facts, suspect: Suspect, claimed: set[Finding]) -> Confidence:
    """`claimed` holds the symptoms that a measured fault in the data accounts for."""
    finding, arrival = suspect.finding, suspect.spread.arrival
    symptoms = [symptom for symptom, _ in suspect.symptoms]
    if finding.role == "guess":
        return "medium" if symptoms[0].is_check else "low"
    if suspect.stops:
        return "high"
    verdict = facts.verdict(arrival.place, arrival.window) if arrival else None
    if finding.kind not in _CIRCUMSTANTIAL:
        return "high" if symptoms or verdict == "shifted" else "medium"
    if not claimed.issuperset(symptoms):
        # It did change something, but that may be beside the point.
        at_target = [one for one in symptoms if facts.scope.is_target(one.place)]
        return (
            "medium" if at_target and claimed.issuperset(at_target) and not _feeds(facts, suspect) else "high"
        )
    is_doubtful = symptoms or not finding.size or (verdict == "steady" and finding.kind != "stale")
    return "low" if is_doubtful else "medium"


def _cause(facts: Facts, suspect: Suspect, path: list[str], confidence: Confidence) -> Cause:
    finding, runs = suspect.finding, facts.past.runs
    return Cause(
        *finding.place,
        kind=_kind(facts, suspect),
        evidence=evidence(facts, suspect, path),
        path=tuple(path),
        confidence=confidence,
        run=runs[finding.turn],
        good_run=runs[finding.window.good] if finding.window.good >= 0 else None,
        diff=finding.diff,
    )


def _kind(facts: Facts, suspect: Suspect) -> Kind:
    """More rows that make a join multiply, or a key repeat, are duplicates."""
    finding = suspect.finding
    repeats = (
        symptom.kind == "duplicates"
        and not (symptom.flow and finding.place.node in facts.drivers(symptom.place.node))
        for symptom, _ in suspect.symptoms
    )
    return "duplicates" if finding.kind == "volume" and any(repeats) else finding.kind
