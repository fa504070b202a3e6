"""A finding that nothing upstream accounts for, and which symptoms it can account for in turn."""

from itertools import pairwise

from dbt_provenance.analysis.why.facts import Facts
from dbt_provenance.analysis.why.findings import Finding
from dbt_provenance.analysis.why.scope import with_upstream
from dbt_provenance.analysis.why.spread import Effect, Spread
from dbt_provenance.graph.graph import Place
from dbt_provenance.graph.walks import walk_up


class Suspect:
    """`symptoms` holds what was laid to it, upstream first, each with the effect that reached there."""

    def __init__(self, facts: Facts, finding: Finding) -> None:
        self.finding = finding
        self.spread = Spread(facts, finding)
        self.symptoms: list[tuple[Finding, Effect]] = []
        self._facts = facts

    @property
    def stops(self) -> list[tuple[Finding, Effect]]:
        """The failures, its own or laid to it, that keep models from being built."""
        own = (self.finding, Effect(self.finding.place, self.finding.window))
        return [(finding, effect) for finding, effect in (own, *self.symptoms) if finding.stops_builds]

    @property
    def path(self) -> list[str] | None:
        """The way by which it changes the target, or keeps it from being built. None if there is none."""
        if arrival := self.spread.arrival:
            return arrival.path
        if not self.stops:
            return None
        failure, effect = self.stops[0]
        target = self._facts.scope.target.node
        found = walk_up(self._facts.graph, [Place(target)]).arrivals.get(Place(failure.place.node))
        onward = (step.child.node for step in reversed(found.path if found else []))
        return list(dict.fromkeys([*effect.path, failure.place.node, *onward]))

    def take(self, symptom: Finding) -> bool:
        """Lay a symptom to this suspect, if it accounts for it."""
        if symptom.kind == "build_failure":
            effect = self.spread.broken.get(symptom.place.node) or self._behind_block(symptom)
        elif (effect := self._reaching(symptom)) and not self._can_cause(symptom, effect):
            effect = None
        if effect:
            self.symptoms.append((symptom, effect))
        return effect is not None

    def _reaching(self, symptom: Finding) -> Effect | None:
        spread, (node_id, column) = self.spread, symptom.place
        if symptom.kind == "schema_change":
            return spread.effects.get(symptom.place)
        effect = next(filter(None, map(spread.at, symptom.places)), None)
        if effect or not symptom.is_check:
            return effect
        # A test with no column may read any, and one such as `relationships` reads a second dataset.
        read = (symptom.joined, None if column else node_id)
        return next((one for place, one in spread.effects.items() if place.node in read), None)

    def _can_cause(self, symptom: Finding, effect: Effect) -> bool:
        """Reaching a symptom is not enough: fewer rows, say, cannot make keys repeat."""
        facts, finding = self._facts, self.finding
        if not effect.window.overlaps(symptom.window):
            return False
        if symptom.kind == "schema_change":
            return finding.kind in ("schema_change", "code_change")
        if finding.kind not in ("stale", "volume") or finding.is_gain:
            return not (symptom.is_gain and finding.kind == "nulls" and symptom.kind == "duplicates")
        if symptom.kind == "duplicates":
            return False
        if symptom.kind == "nulls" and (symptom.is_check or finding.kind == "stale"):
            return any(facts.is_optional(*edge) for edge in pairwise(effect.path))
        if symptom.flow == "unmatched":
            return symptom.joined in effect.path
        is_driver = finding.place.node in facts.drivers(symptom.place.node)
        return not (symptom.flow and finding.kind == "stale" and is_driver)

    def _behind_block(self, failure: Finding) -> Effect | None:
        """A blocked build is laid to whatever breached a policy, on that model or upstream of it."""
        facts, node_id = self._facts, failure.place.node
        latest = facts.latest(node_id)
        for finding, effect in self.stops if latest and latest.status == "blocked" else ():
            if finding.is_check and finding.place.node in with_upstream(facts.graph, node_id):
                return Effect(Place(node_id), failure.window, previous=effect)
        return None
