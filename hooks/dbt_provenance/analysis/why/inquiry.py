"""Sorts findings into origins and the symptoms that they account for."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from dbt_provenance.analysis.why.data import data_findings
from dbt_provenance.analysis.why.edits import code_findings, schema_findings
from dbt_provenance.analysis.why.facts import Facts
from dbt_provenance.analysis.why.failures import build_failure, check_failures
from dbt_provenance.analysis.why.findings import Finding
from dbt_provenance.analysis.why.hints import Hints
from dbt_provenance.analysis.why.joins import unmatched_keys
from dbt_provenance.analysis.why.loads import Loads
from dbt_provenance.analysis.why.spread import Effect, Spread
from dbt_provenance.graph.graph import Place
from dbt_provenance.graph.walks import walk_up

_MOST_HINTS = 3
_MOST_HINTS_TRIED = 40


@dataclass
class Suspect:
    """A finding that nothing upstream accounts for, with the symptoms that it does, upstream first."""

    finding: Finding
    spread: Spread
    symptoms: list[tuple[Finding, Effect]] = field(default_factory=list)

    def path(self, facts: Facts) -> list[str] | None:
        """The way by which it changes the target, or keeps it from being built. None if there is none."""
        if arrival := self.spread.arrival:
            return arrival.path
        own = (self.finding, Effect(self.finding.place, self.finding.window))
        for finding, effect in (own, *self.symptoms):
            if finding.stops_builds:
                return list(dict.fromkeys([*effect.path, *_way_down(facts, finding.place.node)]))
        return None


def find_suspects(facts: Facts) -> list[Suspect]:
    """Each dataset is examined after all that it reads, so an origin is known before its symptoms."""
    suspects: list[Suspect] = []
    for finding in _findings(facts):
        if finding.role == "origin":
            if not any(_supersedes(one.finding, finding) for one in suspects):
                suspects.append(Suspect(finding, Spread(facts, finding)))
        elif not _lay_to(facts, finding, suspects):
            suspects.extend(_look_closer(facts, finding))
    return suspects


def _findings(facts: Facts) -> Iterator[Finding]:
    loads = Loads(facts)
    for node_id in facts.scope.nodes:
        yield from code_findings(facts, node_id)
        yield from data_findings(facts, node_id)
        yield from schema_findings(facts, node_id)
        yield from loads.findings(node_id)
        if len(facts.graph.parents(node_id)) > 1:
            yield from unmatched_keys(facts, node_id)
        yield from check_failures(facts, node_id)
        yield from build_failure(facts, node_id)


def _supersedes(known: Finding, new: Finding) -> bool:
    """Several models that read one missing source each find that it is missing."""
    return known.place == new.place and known.kind == new.kind and known.window.overlaps(new.window)


def _lay_to(facts: Facts, symptom: Finding, suspects: list[Suspect]) -> bool:
    """Add a symptom to each suspect that accounts for it, and say whether any does."""
    found = [(one, effect) for one in suspects if (effect := _effect_on(facts, symptom, one))]
    for suspect, effect in found:
        suspect.symptoms.append((symptom, effect))
    return bool(found)


def _effect_on(facts: Facts, symptom: Finding, suspect: Suspect) -> Effect | None:
    spread, node_id = suspect.spread, symptom.place.node
    if symptom.kind == "build_failure":
        return spread.broken.get(node_id) or _behind_block(facts, symptom, suspect)
    if symptom.kind == "schema_change":
        is_possible = suspect.finding.kind in ("schema_change", "code_change")
        effect = spread.effects.get(symptom.place) if is_possible else None
    elif symptom.is_check:
        effect = _behind_check(symptom, suspect)
    else:
        effect = next(filter(None, map(spread.at, symptom.places)), None)
    if symptom.flow == "unmatched" and effect and suspect.finding.kind == "stale":
        effect = effect if symptom.joined in effect.path else None
    return effect if effect and effect.window.overlaps(symptom.window) else None


def _behind_check(symptom: Finding, suspect: Suspect) -> Effect | None:
    """A test with no column may read any, and one such as `relationships` reads a second dataset."""
    spread, (node_id, column) = suspect.spread, symptom.place
    nodes = {symptom.joined, None if column else node_id}
    if column and suspect.finding.kind in ("volume", "stale") and symptom.kind in ("nulls", "duplicates"):
        # Fewer rows bring nulls only through a join, and more rows are how keys come to repeat.
        is_gain = suspect.finding.is_gain and symptom.kind == "duplicates"
        return spread.at(symptom.place) if is_gain else spread.effects.get(symptom.place)
    return spread.at(symptom.place) or next(
        (one for at, one in spread.effects.items() if at.node in nodes), None
    )


def _behind_block(facts: Facts, failure: Finding, suspect: Suspect) -> Effect | None:
    """A blocked build is laid to whatever breached the policy, on that model or on one of its inputs."""
    latest, node_id = facts.latest(failure.place.node), failure.place.node
    own = (suspect.finding, Effect(suspect.finding.place, suspect.finding.window))
    for finding, effect in (own, *suspect.symptoms) if latest and latest.status == "blocked" else ():
        is_near = finding.place.node == node_id or finding.place.node in facts.graph.parents(node_id)
        if finding.is_check and finding.stops_builds and is_near:
            return Effect(Place(node_id), failure.window, previous=effect)
    return None


def _look_closer(facts: Facts, symptom: Finding) -> list[Suspect]:
    """The hints that account for a symptom, or else the symptom as its own origin."""
    itself = Suspect(symptom, Spread(facts, symptom))
    if not itself.path(facts):
        return []
    if symptom.kind not in ("build_failure", "schema_change") and not facts.is_origin(symptom.place.node):
        for hints in Hints(facts, symptom).by_likelihood():
            suspects = [Suspect(hint, Spread(facts, hint)) for hint in hints[:_MOST_HINTS_TRIED]]
            if _lay_to(facts, symptom, suspects):
                return _most_direct(symptom, [suspect for suspect in suspects if suspect.symptoms])
    return [itself] if symptom.role == "symptom" else []


def _most_direct(symptom: Finding, suspects: list[Suspect]) -> list[Suspect]:
    """What feeds a column's values is likelier than what only decides its rows."""
    direct = [one for one in suspects if symptom.place in one.spread.effects]
    return (direct or suspects)[:_MOST_HINTS]


def _way_down(facts: Facts, node_id: str) -> list[str]:
    target = facts.scope.target.node
    arrival = walk_up(facts.graph, [Place(target)]).arrivals.get(Place(node_id))
    return [*(step.parent.node for step in reversed(arrival.path if arrival else [])), target]
