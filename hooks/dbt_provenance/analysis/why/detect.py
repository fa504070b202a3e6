"""What changed upstream: the detector's anomalies, beside edits and failures."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise
from math import log, log10
from statistics import median

from dbt_provenance.analysis.detection import Anomaly, Detection, detect, is_by_design, period_behind
from dbt_provenance.analysis.detection.loads import Loads, moments
from dbt_provenance.analysis.segments import Segment
from dbt_provenance.analysis.why import edits, failures, hints, reference_data, schemas
from dbt_provenance.analysis.why.facts import LOOKBACK, Facts, sketch_in
from dbt_provenance.analysis.why.findings import MEANINGS, Finding, Role, any_fault_at, faults_at
from dbt_provenance.graph.graph import Place, spelling
from dbt_provenance.graph.measurements import Histories
from dbt_provenance.words import count, listed

FALSE_ALARMS = 0.006
"""For each of the `RECENT` builds, over all the sources upstream of a question."""
RECENT = 3
_NEAREST_MODELS = 15
"""Those further upstream would show the same symptoms again, and each takes time to judge."""
_FALSE_SYMPTOMS = 0.02
"""The same in models, where an anomaly must be sure, or have something behind it, to give a cause."""
_FALSE_HINTS = 0.5
"""For the sources in one run, once a symptom is known to have begun there."""


class Changes:
    """`findings` has each dataset's after those of all that it reads."""

    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        nodes = facts.scope.nodes
        measured_ids = [one for one in reversed(nodes) if facts.measured(one)]
        built = [one for one in measured_ids if not facts.is_origin(one)]
        models = [one for n, one in enumerate(built) if n < _NEAREST_MODELS or not facts.graph.parents(one)]
        self._origins = {
            one: list(facts.measured(one).values()) for one in measured_ids if facts.is_origin(one)
        }
        self._histories = self._origins | {one: list(facts.measured(one).values()) for one in models}
        # Models repeat their sources' changes, so those are judged by themselves, with the whole allowance.
        in_origins = self._detect(self._origins, FALSE_ALARMS)
        inputs = list(dict.fromkeys(up for one in models for up in facts.inputs(one) if up not in models))
        counted = {
            one: [replace(it, columns={}) for it in facts.measured(one).values()]
            for one in inputs[:_NEAREST_MODELS]
        }
        judged = counted | {one: self._histories[one] for one in models}
        in_models = self._detect(judged, _FALSE_SYMPTOMS)
        self.gaps = [*(one for one in in_models.gaps if one.node_id in models), *in_origins.gaps]
        self.looked_at = {**in_models.looked_at, **in_origins.looked_at}
        symptoms = [
            replace(one, is_sure=False) if is_by_design(one, facts.graph, facts.past.measurements) else one
            for one in in_models.anomalies
        ]
        # There are many older builds in which chance may have struck, so there it takes more.
        told = [
            one
            for one in (*in_origins.anomalies, *(one for one in symptoms if one.node_id not in counted))
            if one.is_sure or one.since.at >= self._histories[one.node_id][-RECENT:][0].at
        ]
        measured = self._findings(told, "symptom")
        anomalous = {
            node_id: {one.turn for one in measured if one.place.node == node_id} for node_id in nodes
        }
        found = [
            finding
            for node_id in nodes
            for finding in (
                *failures.unknown_builds(facts, node_id),
                *edits.code_findings(facts, node_id, anomalous[node_id]),
                *reference_data.reference_edits(facts, node_id, anomalous[node_id]),
                *edits.renderings(facts, node_id),
                *schemas.schema_findings(facts, node_id),
                *failures.ahead_of_the_clock(facts, node_id),
                *failures.left_behind(facts, node_id),
                *(one for one in measured if one.place.node == node_id),
                *failures.stopped_loading(facts, node_id),
                *failures.check_failures(facts, node_id),
                *failures.build_failure(facts, node_id),
            )
            if finding.turn > facts.past.since
        ]
        self.findings = [one for one in found if one.role != "hint"]
        self.slight = [one for one in found if one.role == "hint"]
        self._faint = cache(self._faint_anomalies)

    def hints(self, symptom: Finding) -> Iterator[list[Finding]]:
        """What else was different when a symptom began, a group for each sort, the likeliest sort first."""
        facts = self._facts
        if symptom.anomaly and facts.is_origin(symptom.place.node):
            return
        origins = [one for one in facts.scope.nodes if facts.is_origin(one)]
        if not symptom.excuse:
            yield [one for one in self.slight if not one.check and symptom.good < one.turn <= symptom.turn]
            if symptom.kind != "build_failure":
                yield [hint for node_id in origins for hint in hints.unprecedented(facts, node_id, symptom)]
            yield list(hints.unreadable(facts, symptom))
        if symptom.check or (symptom.anomaly and symptom.anomaly.is_sure):
            yield self._faint(symptom.turn)
            yield [hint for node_id in origins for hint in hints.standing_still(facts, node_id, symptom)]
            yield [hint for node_id in origins for hint in hints.unseen(facts, node_id, symptom)]
        if symptom.faults[0].signal in ("fewer", "nulls"):
            turns = symptom.good, symptom.turn
            yield [hint for node_id in origins for hint in hints.unmatched(facts, node_id, turns)]

    def newest_keys(self) -> Iterator[Finding]:
        """Those of the last load of each source that is within the budget, largest first."""
        facts = self._facts
        whole = [one for one, history in self._origins.items() if history[-1].sampled is None]
        for node_id in sorted(whole, key=lambda one: -self._origins[one][-1].scanned):
            pairs = pairwise(facts.counts(node_id).items())
            loads = [
                (good, turn) for (good, old), (turn, new) in pairs if new > old and turn > facts.past.since
            ]
            yield from hints.unmatched(facts, node_id, loads[-1]) if loads else ()

    def nulls_elsewhere(self) -> Place | None:
        """The first column of a model that has lately gained nulls, and does not bear on the question."""
        facts = self._facts
        for node_id in (
            one for one in facts.scope.nodes if one in self._histories and one not in self._origins
        ):
            history = {node_id: self._histories[node_id]}
            for one in detect(history, false_alarms=_FALSE_SYMPTOMS, lookback=RECENT).anomalies:
                if one.kind == "nulls" and one.is_held and not self._is_wanted(node_id, one.column or ""):
                    return facts.column(node_id, one.column)
        return None

    def _detect(self, histories: Histories, false_alarms: float) -> Detection:
        facts = self._facts
        lookback = max(LOOKBACK, facts.now - facts.past.since if facts.past.since >= 0 else 0)
        judged = min(lookback, max([2, *map(len, histories.values())]) - 1)
        inputs = {one: facts.inputs(one) for one in histories}
        return detect(
            histories,
            false_alarms=false_alarms * judged,
            lookback=lookback,
            inputs=inputs,
            has_peers=histories is self._origins,
            is_wanted=self._is_wanted,
        )

    def _is_wanted(self, node_id: str, column: str) -> bool:
        """Of a model, the columns that bear on the question. Any of a source's may show lost rows."""
        facts = self._facts
        return facts.is_origin(node_id) or bool(spelling(column, facts.scope.columns.get(node_id, ())))

    def _findings(self, anomalies: Sequence[Anomaly], role: Role) -> list[Finding]:
        def order(one: Anomaly) -> tuple[object, ...]:
            """What changed rows hold says more than their number, and of two categories the larger."""
            is_vague = one.metric == "written" or one.is_of_few_rows
            return (
                is_vague,
                list(MEANINGS).index(_meaning(one)),
                one.key_order,
                -one.size * (one.metric == "mix"),
            )

        def finding(one: Anomaly) -> Finding:
            period = period_behind(one, self._facts.graph, self._histories)
            found = finding_of(self._facts, replace(one, is_sure=False) if period else one, role)
            return replace(found, excuse=period and f"as may happen when a {period} begins")

        return [finding(one) for one in sorted(anomalies, key=order)]

    def _faint_anomalies(self, turn: int) -> list[Finding]:
        turns = self._facts.turns
        then = {
            node_id: [one for one in of if turns[one.run_id] <= turn] for node_id, of in self._origins.items()
        }
        return self._findings(detect(then, false_alarms=_FALSE_HINTS).anomalies, "hint")


def finding_of(facts: Facts, anomaly: Anomaly, role: Role, segment: Segment | None = None) -> Finding:
    kind, signals = MEANINGS[_meaning(anomaly)]
    place = facts.column(anomaly.node_id, None if kind == "stale" else anomaly.column)
    label, is_origin = facts.label(place.node), facts.is_origin(place.node)
    is_load = anomaly.metric in ("new_rows", "written", "peer_ratio")
    said = f"{label} got {anomaly.text}" if is_load else f"in {label}, {anomaly.text}"
    said = f"in {label} where {segment}, {anomaly.text}" if segment else said
    if inputs := listed([facts.label(one) for one in anomaly.inputs]):
        said += f" {inputs}" if anomaly.metric == "peer_ratio" else f", counted against {inputs}"
    if anomaly.metric == "new_rows" and is_origin and round(anomaly.observed / anomaly.expected, 2) in (2, 3):
        signals += ("copies",)
        said += ", as if a load came again"
    if anomaly.metric == "null_rate" and anomaly.direction < 0:
        said += ", so a default may have taken the nulls' place"
    if anomaly.metric == "age" and (gained := anomaly.since.scanned - anomaly.before.scanned) > 0:
        signals += ("fewer",)
        said += f", though it gained {count(gained, 'row')}"
    if anomaly.metric == "size" and is_origin and not (anomaly.column or "").lower().endswith("key"):
        said += unit_of(anomaly.observed / anomaly.expected) if segment or _is_in_step(anomaly) else ""
    if anomaly.metric == "mix" and is_origin and anomaly.expected and _lacks_rows(facts, anomaly):
        signals += ("fewer",)
        said += ", and no new value came, so rows may be missing"
    good, turn = facts.turns[anomaly.before.run_id], facts.turns[anomaly.since.run_id]
    until = facts.turns[anomaly.until.run_id] if anomaly.until and not anomaly.is_held else None
    if is_load and kind == "stale" and until is not None:
        until = next(
            (at for at, rows in facts.counts(place.node).items() if at > turn and rows != anomaly.since.rows),
            None,
        )
    faults = faults_at(place, *signals)
    if anomaly.metric == "written":
        faults += any_fault_at(*(Place(place.node, name) for name in facts.scope.columns.get(place.node, ())))
    return Finding(place, kind, role, good, turn, said, faults, anomaly.size, until, anomaly)


def _lacks_rows(facts: Facts, mix: Anomaly) -> bool:
    """A value that is gone, or nearly gone from a short load, may have taken its rows with it."""
    old, new = (sketch_in(one, mix.column) for one in (mix.before, mix.since))
    if not old or not new or (new.distinct or 0) > (old.distinct or 0):
        return False
    if mix.observed in (0, 1):
        return mix.scope == "new" or mix.since.scanned < mix.before.scanned
    counts = [
        rows for turn, rows in facts.counts(mix.node_id).items() if turn <= facts.turns[mix.since.run_id]
    ]
    *earlier, last = [new - old for old, new in pairwise(counts)] or [0]
    return mix.observed < mix.expected / 3 and last < (1 - mix.size / 2) * median(
        filter(None, earlier) if any(earlier) else [0]
    )


def _is_in_step(anomaly: Anomaly) -> bool:
    """Whether all of the numbers moved. If only some did, they spread, and by more than their mean moved."""
    name = anomaly.column or ""
    judged = Loads([anomaly.before, anomaly.since]).load(1, name)[0] if anomaly.scope == "new" else None
    old, new = moments(anomaly.before.columns.get(name)), moments(judged or anomaly.since.columns.get(name))
    return not (old and new) or new[1] - old[1] < log(anomaly.observed / anomaly.expected) ** 2 / 5


def unit_of(factor: float) -> str:
    """A factor near a power of ten looks like cents and dollars, or grams and kilograms."""
    power = log10(factor)
    if not round(power) or abs(power - round(power)) > 0.07:
        return ""
    size = "smaller" if power < 0 else "larger"
    return f", about {10 ** abs(round(power)):,} times {size}, which looks like a change of unit"


def _meaning(anomaly: Anomaly) -> str:
    return anomaly.kind if anomaly.kind != "rows" else "more" if anomaly.direction > 0 else "fewer"
