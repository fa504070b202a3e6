"""Tells origins from what inherited their change, and orders them by how much of it each accounts for."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from dbt_provenance.analysis.why.answer import Confidence
from dbt_provenance.analysis.why.detect import Changes
from dbt_provenance.analysis.why.facts import Facts
from dbt_provenance.analysis.why.findings import ROW_SIGNALS, Finding, Signal, faults_at
from dbt_provenance.analysis.why.propagate import Effect, keeps_old_rows, propagate
from dbt_provenance.analysis.why.scope import with_upstream
from dbt_provenance.analysis.why.totals import Shortfall, shortfall
from dbt_provenance.graph.consumers import mentions
from dbt_provenance.graph.graph import Place
from dbt_provenance.graph.walks import walk_down, walk_up
from dbt_provenance.iterables import reachable

MOST_CAUSES = 10
_RECENT_BUILDS = 7
"""An edit that moved no figure is a cause for this many builds."""
_LOOSE = 0.3
"""The weight of whatever fits only loosely: in kind, in time, or by lying far from what was asked about."""
_FOR_EACH_LATER_CHANGE, _FOR_EACH_LATER_RUN = 0.7, 0.95

SHOWS_AS: dict[Signal, tuple[Signal, ...]] = {
    "nulls": ("nulls",),
    "values": ("values", "nulls"),
    "repeats": ("repeats", "copies", "values"),
    "fewer": ("fewer", "stale"),
    "more": ("more", "copies"),
    "copies": ("copies",),
    "stale": ("stale", "fewer"),
}
"""For a symptom, the faults that fit it closely. In a model, any fault in its rows fits loosely."""


class Link(NamedTuple):
    symptom: Finding
    effect: Effect
    fit: float


class Suspect:
    """A finding that nothing upstream accounts for, and the symptoms that it accounts for in turn."""

    def __init__(self, facts: Facts, finding: Finding) -> None:
        self.finding = finding
        self.effects = propagate(facts, finding)
        self.links: list[Link] = []
        self.confidence: Confidence = "low"
        self._facts = facts

    @cached_property
    def arrival(self) -> Effect | None:
        """Its lasting effect on what was asked about, if it has one."""
        is_target = self._facts.scope.is_target
        return next(
            (one for one in self.effects.values() if is_target(one.fault.place) and one.until is None), None
        )

    @cached_property
    def shortfall(self) -> Shortfall | None:
        return shortfall(self._facts, self.finding, self.arrival) if self.arrival else None

    @property
    def needs_proof(self) -> bool:
        """A guess at what may be chance."""
        symptoms = (link.symptom for link in self.links)
        return self.finding.role == "guess" and all(
            one.anomaly and not one.anomaly.is_sure for one in symptoms
        )

    @property
    def is_unproven(self) -> bool:
        """Whether it reaches the target only where lineage has a gap, or by regrouping rows on the way.

        Other values to group by matter in themselves only if the target shows their column.
        """
        graph, scope = self._facts.graph, self._facts.scope
        starts = [one.place for one in self.finding.faults]
        groups_matter = self.finding.kind != "value_shift" or any(
            one.column and one.node == scope.target.node for one in walk_down(graph, starts).arrivals
        )

        def onward(place: Place) -> Iterator[Place]:
            for step in scope.steps.get(place, ()):
                is_regrouping = step.subtype == "GROUP_BY" and step.child.node != scope.target.node
                if step.effect != "unresolved" and (groups_matter or not is_regrouping):
                    yield step.child

        return not any(map(scope.is_target, reachable(starts, onward)))

    @property
    def has_effect(self) -> bool:
        """Whether more was seen to follow than the same change in copies of its column."""
        finding, is_target = self.finding, self._facts.scope.is_target
        if self.shortfall or (finding.anomaly and finding.place.node == self._facts.target.node):
            return True
        return any(
            not finding.anomaly
            or one.symptom.check
            or is_target(one.symptom.place)
            or not _is_a_copy(one.effect)
            for one in self.links
            if one.fit == 1
        )

    @cached_property
    def is_inherited(self) -> bool:
        """The same SQL gives other rows only from other inputs, so the origin is upstream, unseen.

        A model is named only if it keeps rows of its own, or is the first place where data was measured.
        """
        facts, finding = self._facts, self.finding
        node_id = finding.place.node
        if not finding.anomaly or facts.is_origin(node_id) or any(link.symptom.check for link in self.links):
            return False
        regroups = finding.anomaly.metric == "row_ratio" and not 0.5 < finding.anomaly.expected < 1.5
        if (
            keeps_old_rows(facts, node_id)
            and finding.kind in ("volume", "duplicates", "stale")
            and not regroups
        ):
            return False
        origins = [one for one in with_upstream(facts.graph, node_id) if facts.is_origin(one)]
        seen = (facts.at(one, turn) for one in origins for turn in (finding.good, finding.turn))
        return bool(origins) and all(one and one.columns for one in seen)

    @property
    def onset(self) -> int:
        """The run in which it reached what was asked about."""
        return self.arrival.turn if self.arrival else self.finding.turn

    @property
    def stops(self) -> list[Finding]:
        """The failures, its own or attributed to it, that keep models from being built."""
        return [one for one in (self.finding, *(link.symptom for link in self.links)) if one.stops_builds]

    @property
    def path(self) -> list[str]:
        """The way by which it changes the target, or keeps it from being built. Empty if there is none."""
        if self.arrival:
            return [*self._way(self.finding.place.node, self.arrival.path[0]), *self.arrival.path[1:]]
        if not self.stops:
            return []
        stop = self.stops[0]
        to_stop = next((link.effect.path for link in self.links if link.symptom is stop), [])
        return list(dict.fromkeys([*to_stop, *self._way(stop.place.node, self._facts.target.node)]))

    def _way(self, start: str, end: str) -> list[str]:
        found = walk_up(self._facts.graph, [Place(end)]).arrivals.get(Place(start)) if start != end else None
        return [start, *(step.child.node for step in reversed(found.path if found else []))]

    def seen_from(self, facts: Facts) -> "Suspect":
        """For another question, once the data has shown that its column has other values."""
        other, finding = Suspect(facts, self.finding), self.finding
        other.effects |= propagate(facts, replace(finding, faults=faults_at(finding.place, "values")))
        other.links, other.confidence = self.links, self.confidence
        return other

    def take(self, symptom: Finding) -> float:
        """Attribute a symptom to this suspect if it can have caused it, and say how well it fits."""
        fits = ((fit * self._in_time(effect, symptom), effect) for fit, effect in self._reaching(symptom))
        fit, effect = max(fits, key=lambda pair: pair[0], default=(0, None))
        if not effect or not fit or (symptom.excuse and fit < 1):
            return 0
        self.links.append(Link(symptom, effect, fit))
        return fit

    def _in_time(self, effect: Effect, symptom: Finding) -> float:
        """Nothing is caused by what came after it, or had gone. What was there long before fits loosely."""
        finding = self.finding
        earliest = finding.turn if finding.kind == "code_change" else finding.good + 1
        if symptom.turn < earliest or (effect.until is not None and effect.until <= symptom.good):
            return 0
        if (
            effect.turn > symptom.good
            or symptom.kind == "build_failure"
            or symptom.kind == finding.kind == "stale"
        ):
            return 1
        return _LOOSE if symptom.place.node != finding.place.node or finding.kind == "code_change" else 0

    def _reaching(self, symptom: Finding) -> Iterator[tuple[float, Effect]]:
        facts, (place, shown) = self._facts, symptom.faults[0]
        if symptom.kind == "build_failure":
            yield from self._breaking(symptom)
        elif symptom.check and symptom.kind == "test_failure":
            # A test may read any column unless it names one, and one like `relationships` a second dataset.
            test = facts.graph.nodes.get(symptom.check.check_id)
            for (reached, _), effect in self.effects.items():
                if reached == place or (reached.node == place.node and not place.column):
                    yield 1, effect
                elif reached == Place(place.node) or (
                    test and reached.node in set(test.parents) - {place.node}
                ):
                    yield _LOOSE, effect
        else:
            # Rows that are lost or repeated move the shares of the rest, by as much at most.
            moved = symptom.anomaly
            is_mix = moved and (
                moved.kind == "categories"
                or moved.is_of_few_rows
                or (moved.metric.endswith("_rate") and moved.size <= min(self.finding.size, moved.expected))
            )
            loose = ROW_SIGNALS if is_mix or not facts.is_origin(place.node) else ()
            for fault in faults_at(symptom.place, *SHOWS_AS[shown], *loose):
                if found := self.effects.get(fault):
                    yield 1 if fault.signal in SHOWS_AS[shown] else _LOOSE, found

    def _breaking(self, failure: Finding) -> Iterator[tuple[float, Effect]]:
        """A build is blocked by a policy on it or upstream, and fails on a column that it reads."""
        graph, node_id = self._facts.graph, failure.place.node
        latest, lineage = self._facts.past.readings[node_id][-1], graph.lineage.get(node_id)
        if latest.status == "blocked":
            if any(one.check and one.place.node in with_upstream(graph, node_id) for one in self.stops):
                yield (
                    1,
                    self.links[-1].effect
                    if self.links
                    else Effect(self.finding.faults[0], self.finding.turn, None),
                )
            return
        read = {column.casefold() for _, column in (*lineage.reads, *lineage.missing)} if lineage else set()
        for ((parent, column), signal), effect in self.effects.items():
            is_missed = signal == "gone" and (not column or column.casefold() in read)
            is_named = column and effect.turn > failure.good and mentions(latest.error, column)
            if parent in graph.parents(node_id) and effect.until is None and (is_missed or is_named):
                yield 1, effect


def _is_a_copy(effect: Effect) -> bool:
    return bool(effect.fault.place.column) and all(one.edge in (None, "copy") for one in effect.trail)


def rank(facts: Facts, changes: Changes) -> list[Suspect]:
    """The suspects that reach the target, likeliest first."""
    suspects = [one for one in _attribute(facts, changes) if one.path and _stands(facts, one)]
    moved = Counter(one.finding.turn for one in suspects if one.finding.anomaly)
    for suspect in (one for one in suspects if moved[one.finding.turn] > 1):
        # A total that moves in step with one input may be doing so with both.
        suspect.shortfall = None
    claims: dict[Finding, float] = defaultdict(float)
    for suspect in suspects:
        for link in suspect.links:
            claims[link.symptom] = max(claims[link.symptom], _claim(suspect, link))
    onsets = sorted({one.onset for one in suspects}, reverse=True)
    scores = {}
    for suspect in suspects:
        shares = {link: _claim(suspect, link) / claims[link.symptom] for link in suspect.links}
        accounted = max(
            (share * link.fit * _nearness(facts, link.symptom) for link, share in shares.items()), default=0
        )
        if suspect.shortfall:
            accounted = suspect.shortfall.share
        nearest = max(shares, key=lambda link: (_nearness(facts, link.symptom), shares[link]), default=None)
        suspect.confidence = _confidence(facts, suspect, shares[nearest] if nearest else None)
        recency = _FOR_EACH_LATER_CHANGE ** onsets.index(suspect.onset)
        recency *= _FOR_EACH_LATER_RUN ** (onsets[0] - suspect.onset)
        scores[suspect] = bool(suspect.stops), (accounted + _weight(suspect)) * recency
    firsts: dict[object, Suspect] = {}
    for suspect in sorted(suspects, key=scores.__getitem__, reverse=True):
        firsts.setdefault((suspect.finding.place, suspect.finding.kind, suspect.finding.diff), suspect)
    return list(firsts.values())[:MOST_CAUSES]


def _attribute(facts: Facts, changes: Changes) -> list[Suspect]:
    """Each dataset comes after all that it reads, so an origin is known before its symptoms."""
    suspects: list[Suspect] = []
    for finding in changes.findings:
        fit = max((one.take(finding) for one in suspects), default=0) if finding.role == "symptom" else 0
        if fit == 1 or (fit and facts.is_origin(finding.place.node) and not finding.check):
            continue
        hinted = _hinted(facts, changes, finding) if finding.role == "symptom" and not fit else []
        suspects += hinted
        if not fit and all(one.finding.kind == "unknown_build" for one in hinted):
            suspects.append(Suspect(facts, finding))
    return suspects


def _hinted(facts: Facts, changes: Changes, symptom: Finding) -> list[Suspect]:
    """The likeliest slight changes that account for a symptom."""
    for hints in changes.hints(symptom):
        tried = (Suspect(facts, hint) for hint in sorted(hints, key=lambda one: -one.size)[: 4 * MOST_CAUSES])
        is_sure = not symptom.anomaly or symptom.anomaly.is_sure
        fits = {one: fit for one in tried if (fit := one.take(symptom)) > (0 if is_sure else _LOOSE)}
        if fits:
            return [one for one in fits if fits[one] == max(fits.values())][:3]
    return []


def _stands(facts: Facts, suspect: Suspect) -> bool:
    """Not if it may be chance or the calendar, if its effects have ended, or if an old edit had none."""
    finding, symptoms = suspect.finding, [link.symptom for link in suspect.links]
    if suspect.stops or any(one.check for one in symptoms):
        return True
    anomaly = None if facts.is_origin(finding.place.node) else finding.anomaly
    if finding.excuse or (anomaly and not anomaly.is_sure):
        return False
    if finding.anomaly and finding.place.column and suspect.is_unproven:
        # Any column may seem to matter so, and it takes an effect on what was asked about.
        shown = (one for one in symptoms if facts.scope.is_target(one.place) and one.until is None)
        return any(one.turn <= suspect.onset for one in shown)
    if any(one.until is None for one in symptoms):
        return True
    if (symptoms and finding.until is not None) or finding.role in ("hint", "guess"):
        return False
    later = [one for one in facts.builds(facts.target.node) if one.turn >= finding.turn]
    is_edit = finding.role == "origin" and finding.kind != "stale"
    return not is_edit or facts.past.since >= 0 or len(later) <= _RECENT_BUILDS


def _weight(suspect: Suspect) -> float:
    """How much it is likely to matter, before its effects are looked at. Edits happen on good days too."""
    finding, trail = suspect.finding, suspect.arrival.trail if suspect.arrival else []
    weight = _LOOSE + finding.size / 2 if finding.anomaly or finding.role == "hint" else _LOOSE
    is_indirect = any(one.edge not in (None, "copy", "formula", "input") for one in trail)
    # How many rows changed says less than what changed in them.
    is_vague = finding.anomaly and finding.anomaly.metric == "written"
    return weight * (0.5 if is_vague else 0.8 if is_indirect else 1)


def _claim(suspect: Suspect, link: Link) -> float:
    return link.fit * _weight(suspect)


def _nearness(facts: Facts, symptom: Finding) -> float:
    return 1 if facts.scope.is_target(symptom.place) else 2 * _LOOSE


def _confidence(facts: Facts, suspect: Suspect, share: float | None) -> Confidence:
    """`share` is its claim to the symptom nearest the question, beside the best claim to that."""
    finding, anomaly = suspect.finding, suspect.finding.anomaly
    if finding.role == "guess":
        return "medium" if suspect.links[0].symptom.check else "low"
    if finding.kind == "unknown_build":
        return "medium"
    if suspect.stops:
        return "high"
    if (share is not None and share < 1) or (anomaly and not facts.is_origin(finding.place.node)):
        return "low"
    is_sure = finding.role != "hint" and (not anomaly or anomaly.is_sure)
    return "high" if is_sure and suspect.has_effect else "medium"
