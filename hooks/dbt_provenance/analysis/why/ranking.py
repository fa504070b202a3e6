"""Puts the suspects that reach the target in order, and writes out the evidence against each."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from dbt_provenance.analysis.why import words
from dbt_provenance.analysis.why.answer import Cause, Confidence
from dbt_provenance.analysis.why.facts import Facts
from dbt_provenance.analysis.why.findings import Finding
from dbt_provenance.analysis.why.inquiry import Suspect
from dbt_provenance.graph.graph import Place

MOST_CAUSES = 10
_WEIGHTS: dict[Confidence, float] = {"high": 1.0, "medium": 0.7, "low": 0.3}
_FOR_EACH_LATER_CHANGE = 0.8
_OLDEST_WEIGHT = 0.5


def rank(facts: Facts, suspects: Sequence[Suspect]) -> list[Cause]:
    reaching = [(one, path) for one in suspects if (path := one.path(facts))]
    onsets = sorted({one.finding.turn for one, _ in reaching}, reverse=True)

    def likelihood(suspect: Suspect) -> tuple[bool, float]:
        finding = suspect.finding
        recency = max(_FOR_EACH_LATER_CHANGE ** onsets.index(finding.turn), _OLDEST_WEIGHT)
        weight = _WEIGHTS[_confidence(facts, suspect, suspects)] * recency
        return _stops_builds(suspect), weight * (1 + finding.size / 10 + (finding.kind == "value_shift") / 20)

    causes: dict[tuple[str, str | None, str], Cause] = {}
    for suspect, path in sorted(reaching, key=lambda pair: likelihood(pair[0]), reverse=True):
        finding = suspect.finding
        if not _is_lesser(suspect, suspects):
            cause = _cause(facts, suspect, path, _confidence(facts, suspect, suspects))
            causes.setdefault((cause.node, cause.column, f"{cause.kind} {finding.diff}"), cause)
    return list(causes.values())[:MOST_CAUSES]


def _stops_builds(suspect: Suspect) -> bool:
    return suspect.finding.stops_builds or any(one.stops_builds for one, _ in suspect.symptoms)


def _is_lesser(suspect: Suspect, suspects: Sequence[Suspect]) -> bool:
    """Dividing cents by 100 also changes their type, and the change of value is the one to tell."""
    finding = suspect.finding
    return (
        finding.kind == "schema_change"
        and not _stops_builds(suspect)
        and any(
            (one.finding.place, one.finding.turn, one.finding.kind)
            == (finding.place, finding.turn, "value_shift")
            for one in suspects
        )
    )


def _confidence(facts: Facts, suspect: Suspect, suspects: Sequence[Suspect]) -> Confidence:
    finding, arrival = suspect.finding, suspect.spread.arrival
    if finding.role == "guess":
        return "medium" if finding.is_check or suspect.symptoms[0][0].is_check else "low"
    if _stops_builds(suspect):
        return "high"
    verdict = facts.verdict(arrival.place, arrival.window) if arrival else None
    if finding.kind in ("code_change", "schema_change"):
        # An edit that merely lies in the way of a fault in the data did not cause that fault.
        others = (one for one in suspects if one.finding.kind not in ("code_change", "schema_change"))
        shared = {symptom for one in others for symptom, _ in one.symptoms}
        if any(symptom not in shared for symptom, _ in suspect.symptoms) or (
            finding.size == 1 > len(suspect.symptoms) and finding.kind == "schema_change"
        ):
            return "high"
        return "low" if suspect.symptoms or verdict == "steady" else "medium"
    if suspect.symptoms or verdict == "shifted":
        return "high" if finding.size else "medium"
    return "medium" if finding.size else "low"


def _cause(facts: Facts, suspect: Suspect, path: list[str], confidence: Confidence) -> Cause:
    finding, runs = suspect.finding, facts.past.runs
    good = runs[finding.window.good] if finding.window.good >= 0 else None
    evidence = "; ".join(dict.fromkeys(_clauses(facts, suspect, path)))
    return Cause(
        *finding.place,
        finding.kind,
        evidence,
        tuple(path),
        confidence,
        runs[finding.turn],
        good,
        finding.diff,
    )


def _clauses(facts: Facts, suspect: Suspect, path: Sequence[str]) -> Iterator[str]:
    """What happened, the step that turned it into harm, and how it shows in what was asked about."""
    finding, scope = suspect.finding, facts.scope
    is_dated = finding.role != "symptom" or (finding.is_check and facts.is_origin(finding.place.node))
    yield (
        finding.words
        if is_dated
        else f"since the run {words.when(facts.past, finding.turn)}, {finding.words}"
    )
    if finding.role == "symptom" and not finding.is_check and finding.kind != "build_failure":
        yield "nothing recorded upstream or in its code accounts for that"
    symptoms = [(one, effect.path) for one, effect in suspect.symptoms if one.place.node in path]
    stops = [one for one, _ in symptoms if one.stops_builds]
    steps = [said for one, way in symptoms if (said := _step_words(facts, finding, one, way))]
    shown = [one for one, _ in symptoms if scope.is_target(one.place) and not one.flow]
    shown.sort(key=lambda one: (one.place != scope.target, one.is_check))
    checks = [one for one, _ in symptoms if one.is_check]
    yield from steps[:1]
    yield from (one.words for one in (stops[:1] or shown[:1] or checks[:1]))
    target = facts.latest(scope.target.node)
    if _stops_builds(suspect) and target and target.status == "skipped":
        yield f"so {facts.graph.label(Place(scope.target.node))} was not rebuilt"


def _step_words(facts: Facts, origin: Finding, symptom: Finding, path: Sequence[str]) -> str | None:
    """Names the join or filter at which rows were lost, multiplied or left without a match."""
    label = facts.graph.label
    joins = [edge for edge in pairwise(path) if (shape := facts.shape(edge[1])) and shape.joins]
    is_optional = bool(joins) and facts.is_optional(*joins[-1])
    join = f"the {'left' if is_optional else 'inner'} join in {label(Place(joins[-1][1]))}" if joins else None
    if symptom.flow == "unmatched":
        return f"{symptom.words}, so {join or 'the join'} {'leaves nulls' if is_optional else 'drops rows'}"
    if symptom.flow is None:
        is_unmatched = symptom.kind == "nulls" and is_optional and origin.kind in ("volume", "stale")
        return f"{join} now finds no match for more rows" if is_unmatched else None
    step = join if join and (origin.kind != "value_shift" or symptom.is_gain) else None
    if step and symptom.is_gain:
        return f"{step} now gives {words.percent(symptom.share)} more rows"
    if symptom.is_gain:
        return symptom.words
    return f"{step or label(symptom.place)} now drops {words.percent(symptom.share)} of rows"
