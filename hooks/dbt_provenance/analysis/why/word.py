"""The answer in words."""

from collections.abc import Iterator, Mapping, Sequence

from dbt_provenance import words
from dbt_provenance.analysis.why.answer import Cause, Explanation, Status
from dbt_provenance.analysis.why.detect import RECENT, Changes, unit_of
from dbt_provenance.analysis.why.doubts import doubts
from dbt_provenance.analysis.why.facts import Facts
from dbt_provenance.analysis.why.findings import Finding
from dbt_provenance.analysis.why.rank import Suspect
from dbt_provenance.analysis.why.repair import repair
from dbt_provenance.analysis.why.segment import Sight
from dbt_provenance.graph.dashboards import charts_among
from dbt_provenance.graph.graph import Place
from dbt_provenance.graph.walks import walk_down


def word(
    facts: Facts, changes: Changes, suspects: Sequence[Suspect], sights: Mapping[Finding, Sight]
) -> Explanation:
    target, label = facts.target, facts.graph.label(facts.target)
    unknown, unseen = _unknown_now(facts), _unseen(facts, changes)
    notes = tuple(_notes(facts, sights))
    all_notes = (unseen, *notes) if unseen else notes
    # The symptom that led to a guess stands, even if the data refutes that.
    unexplained = [
        one.links[0].symptom.words for one in suspects if one.finding.role == "guess" and not one.needs_proof
    ]
    recent = sorted(facts.measured(facts.target.node) or [facts.now])[-RECENT:][0]
    unexplained += [one.finding.words for one in suspects if one.is_inherited and one.finding.turn >= recent]
    if suspects := reconsidered(suspects, sights):
        causes = tuple(_cause(facts, one, sights.get(one.finding, Sight()), suspects) for one in suspects)
        summary = " ".join(filter(None, (unknown, _headline(facts, suspects[0], causes))))
        return Explanation(
            target, "explained", summary, causes, (*_untried(facts, suspects, sights), *all_notes)
        )
    if unexplained:
        summary = f"No cause was found upstream, but {unexplained[0]}."
        return Explanation(target, "unknown", summary, notes=all_notes)
    if unknown:
        summary = f"{unknown} No other change stands out. Build it again, then ask again."
        return Explanation(target, "unknown", summary, notes=all_notes)
    turns = sorted({build.turn for node_id in facts.scope.nodes for build in facts.builds(node_id)})
    first = max(facts.past.since, turns[0]) if turns else 0
    later = [turn for turn in turns if turn > first]
    if not later:
        return Explanation(target, "no_history", _too_little(facts, bool(turns)), notes=notes)
    period = f"the {words.count(len(later), 'run')} since {facts.when(first)}"
    quiet = f"no change that can reach {label} stands out in {period}"
    doubted = list(doubts(facts, changes))
    notes = (*doubted, *notes)
    if unseen:
        status: Status = "healthy" if any(map(facts.counts, facts.scope.nodes)) else "unknown"
        return Explanation(target, status, f"{unseen} Otherwise {quiet}.", notes=notes)
    opening = "No cause was found" if doubted else "Nothing is wrong with what was measured"
    return Explanation(target, "healthy", f"{opening}: {quiet}.", notes=notes)


def reconsidered(suspects: Sequence[Suspect], sights: Mapping[Finding, Sight]) -> list[Suspect]:
    """By what the data showed. Keys go unmatched on both sides of a join, and are misshapen only on one."""
    seen = {one: sights.get(one.finding, Sight()) for one in suspects if not one.is_inherited}
    kept = {
        one: sight
        for one, sight in seen.items()
        if not sight.is_refuted and (sight.unmatched or not one.needs_proof)
    }
    keys = {one: sight.unmatched for one, sight in kept.items() if sight.unmatched}
    misshapen = [one for one in keys if keys[one].is_misshapen]
    for one, key in keys.items():
        if key.is_misshapen:
            one.confidence = "medium" if key.usual is None else "high"
        elif key.usual is not None and kept[one].segment and len(keys) == 1:
            one.confidence = "medium"
    for one in (one for one in kept if kept[one].is_proven and one.confidence == "medium"):
        one.confidence = "high"
    rest = [one for one in kept if one not in keys or not misshapen]
    return misshapen + sorted(rest, key=lambda one: one in keys and not kept[one].segment)


def _headline(facts: Facts, first: Suspect, causes: Sequence[Cause]) -> str:
    label, finding, segment = facts.graph.label(facts.target), first.finding, causes[0].segment
    origin = facts.graph.label(finding.place) + (f", where {segment}" if segment else "")
    what = f"Something changed for {label}" if finding.good >= 0 else f"Something is wrong with {label}"
    if finding.kind == "code_change" and not first.links:
        what = f"The logic behind {label} changed"
    if gap := first.shortfall:
        size = f"{words.percent(abs(gap.change))} {'more' if gap.change > 0 else 'less'}"
        gained = "usually grows, and did not" if gap.change < -0.995 else f"grew {size} than usual"
        moved = gained if gap.is_of_gain else f"is {size} than expected"
        what = f"The total of {label} {moved}"
        origin += f", which accounts for {words.percent(gap.share) if gap.share < 1 else 'all'} of that"
    distinct = len({one.diff or place for place, one in enumerate(causes)})
    likeliest = "The likely origin" if distinct == 1 else f"The likeliest of {distinct} causes"
    return f"{what} in {facts.when(finding.turn)}. {likeliest} is {origin}."


def _cause(facts: Facts, suspect: Suspect, sight: Sight, suspects: Sequence[Suspect]) -> Cause:
    finding, runs, nodes = suspect.finding, facts.past.runs, facts.graph.nodes
    # One edit to a macro or an ephemeral model enters wherever that is used.
    same = [suspect, *(one for one in suspects if finding.diff and one.finding.diff == finding.diff)]
    starts = {fault.place for one in same for fault in one.finding.faults}
    starts |= {Place(finding.ephemeral)} if finding.ephemeral else set()
    reached = {finding.place.node, *walk_down(facts.graph, starts).by_node}
    is_repeated = finding.kind == "volume" and any(
        link.symptom.kind == "duplicates" and link.fit == 1 for link in suspect.links
    )
    return Cause(
        *finding.place,
        kind="duplicates" if is_repeated else finding.kind,
        evidence=_evidence(facts, suspect, sight, is_first=suspect is suspects[0]),
        path=tuple(suspect.path),
        confidence=suspect.confidence,
        run=runs[finding.turn],
        good_run=runs[finding.good] if finding.good >= 0 else None,
        diff=finding.diff,
        share=suspect.shortfall.share if suspect.shortfall else None,
        segment=sight.segment,
        query=sight.query,
        repair=repair(facts, same, reached),
        charts=tuple(charts_among(facts.graph, reached)),
        reaches=tuple(
            sorted(one for one in reached if nodes[one].kind in ("exposure", "chart", "dashboard"))
        ),
    )


def _evidence(facts: Facts, suspect: Suspect, sight: Sight, is_first: bool) -> str:
    """What happened, the step that turned it into harm, and how it shows nearest to what was asked about."""
    finding, path = suspect.finding, suspect.path
    said = list(filter(None, [finding.words, sight.effect]))
    if sight.unmatched:
        said = [f"{facts.graph.label(finding.place)} {sight.unmatched.text}"]
    if sight.factor and "change of unit" not in finding.words:
        size = (
            unit_of(sight.factor)[1:]
            or f" about {words.figure(float(f'{sight.factor:.2g}'))} times what it was"
        )
        said[0] += f"; in the segment it is{size}"
    if finding.kind == "stale" and finding.anomaly and finding.until is None and finding.turn < facts.now:
        said[0] += f", and {words.count(facts.now - finding.turn, 'run')} later it has not caught up"
    symptoms = [
        link.symptom
        for link in suspect.links
        if link.symptom.place.node in path[1:] or link.symptom.check or not finding.anomaly
        # What began later is likelier the doing of a cause above it.
        if is_first or link.effect.turn > link.symptom.good or link.symptom.check
    ]
    at_join = [one for one in symptoms if one.anomaly and one.anomaly.metric == "row_ratio"][:1]
    told = [one for one in symptoms if one.stops_builds][:1] or [
        one for one in symptoms if one.check or facts.scope.is_target(one.place)
    ][:1]
    # A slight change or a guess has nothing to show for itself but what followed.
    told = told or symptoms[:1] * (finding.role in ("hint", "guess"))
    said += [one.words for one in (*at_join, *told)]
    if finding.anomaly and not facts.is_origin(finding.place.node):
        said.append("nothing recorded upstream or in its code accounts for that")
    if finding.anomaly and finding.anomaly.until and finding.anomaly.since.window and not sight.query:
        said.append("those rows are no longer measured, and may have been repaired")
    if finding.until is not None:
        trail = suspect.arrival.trail if suspect.arrival else []
        holder = next((one.fault.place.node for one in trail if one.until is None), path[-1])
        said.append(
            f"that ended by {facts.when(finding.until)}, but {facts.label(holder)} still holds the bad rows"
        )
    target = facts.latest(facts.target.node)
    is_skipped = suspect.stops and target and target.status == "skipped"
    return "; ".join(dict.fromkeys(said)) + (
        f", so {facts.label(facts.target.node)} was not rebuilt" if is_skipped else ""
    )


def _too_little(facts: Facts, has_a_run: bool) -> str:
    label = facts.graph.label(facts.target)
    if facts.past.since >= 0:
        return (
            f"Nothing that {label} depends on has been built since that run, so there is nothing to compare."
        )
    if has_a_run:
        return f"Not enough history: only one run of {label} is recorded. Run dbt again, then ask again."
    return f"There is no history: no full build of {label} is recorded. Run dbt twice, then ask again."


def _unknown_now(facts: Facts) -> str | None:
    runs = {one: facts.past.unknown[one] for one in facts.scope.nodes if one in facts.past.unknown}
    latest = max(runs.values(), key=lambda run: run.started_at, default=None)
    names = words.listed([facts.label(one) for one in runs])
    return f"The build of {names} is unknown: {latest.doubt}." if latest else None


def _unseen(facts: Facts, changes: Changes) -> str | None:
    """What was not compared, or not in full, where the data comes in."""
    nodes, advice = facts.scope.nodes, "See the setting `measure`."
    if not any(map(facts.counts, nodes)):
        return f"No data was measured, so only code, schemas and failures were compared. {advice}"
    gaps = {(one.node_id, one.column and one.column.casefold()): one for one in changes.gaps}
    if not any(one.columns or one.gap for node_id in nodes for one in facts.measured(node_id).values()):
        return f"Only row counts were measured, so nulls, repeats and shifted values are unseen. {advice}"
    missed = {}
    for node_id in (one for one in nodes if not facts.graph.parents(one)):
        seen = {name.casefold() for name in changes.looked_at.get(node_id, ())}
        if (gap := gaps.get((node_id, None))) or not facts.measured(node_id):
            missed[facts.label(node_id)] = gap.reason if gap else "it was never measured"
            continue
        for name in facts.scope.columns.get(node_id, ()):
            if (gap := gaps.get((node_id, name.casefold()))) or name.casefold() not in seen:
                missed[facts.label(node_id, name)] = gap.reason if gap else "it was not measured"
    listed = words.listed([f"{label} ({reason})" for label, reason in missed.items()])
    return f"Not compared in full: {listed}." if missed else None


def _untried(facts: Facts, suspects: Sequence[Suspect], sights: Mapping[Finding, Sight]) -> Iterator[str]:
    edits = [
        one.finding for one in suspects if one.finding.kind == "code_change" and not (one.links or one.stops)
    ]
    untried = (one for one in edits if one not in sights and one.faults[0].signal != "gone")
    if names := words.listed([facts.label(one) for one in dict.fromkeys(it.place.node for it in untried)]):
        yield f"The edit to {names} was not tried on the data, so its effect is not known."


def _notes(facts: Facts, sights: Mapping[Finding, Sight]) -> Iterator[str]:
    graph = facts.graph
    for finding, sight in sights.items():
        if sight.refusal:
            label = facts.label(finding.place.node)
            yield f"{label} could not be read, so this is from the record alone: {sight.refusal}"
    edited = [one.place.node for one in sights if one.kind == "code_change" and sights[one].is_refuted]
    if names := words.listed([facts.label(one) for one in dict.fromkeys(edited)]):
        yield f"The SQL of {names} was edited, but on today's inputs that changes nothing here."
    models = [one for one in facts.scope.nodes if graph.nodes[one].kind == "model" and facts.builds(one)]
    if untraced := [facts.label(one) for one in models if one not in graph.lineage]:
        yield f"No column lineage is recorded for {words.listed(untraced)}, so any input was taken to matter."
