"""What is too slight to report of a source, but may account for a symptom that began at the same time."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from dbt_provenance import words
from dbt_provenance.analysis.detection.loads import Loads
from dbt_provenance.analysis.detection.roles import is_identifier
from dbt_provenance.analysis.why.facts import Facts, sketch_in
from dbt_provenance.analysis.why.findings import MEANINGS, Finding, any_fault_at, faults_at
from dbt_provenance.analysis.why.states import main_place
from dbt_provenance.graph.graph import Place
from dbt_provenance.graph.measurements import Measurement, Sketch
from dbt_provenance.graph.walks import walk_up

_LONG_THE_SAME = 4


def unprecedented(facts: Facts, node_id: str, symptom: Finding) -> Iterator[Finding]:
    """However few the rows: a kind of difference that a source has shown at no other time."""
    earlier = [one for turn, one in facts.measured(node_id).items() if turn <= symptom.good]
    after, columns = facts.at(node_id, symptom.turn), facts.scope.columns.get(node_id, ())
    if not after or (not earlier and symptom.good >= 0):
        return
    others = (
        (
            pair
            for pair in pairwise(facts.measured(node_id).values())
            if pair[1].at <= earlier[-1].at or pair[0].at >= after.at
        )
        if earlier
        else ()
    )
    # A table that gains rows is seldom at fault, unless rows are too many or it has long had the same.
    may_gain_harm = symptom.faults[0].signal == "more" or len(earlier) > _LONG_THE_SAME
    usual = {one[:2] for pair in others for one in _differences(*pair, columns)}
    for column, meaning, said, rows in _differences(earlier[-1] if earlier else None, after, columns):
        if (column, meaning) not in usual and (meaning != "more" or may_gain_harm):
            place, (kind, signals) = Place(node_id, column), MEANINGS[meaning]
            # One more row may match what another does already.
            signals += ("copies",) if meaning == symptom.faults[0].signal == "more" else ()
            said, faults = f"{facts.graph.label(place)} {said}", faults_at(place, *signals)
            yield Finding(
                place,
                kind,
                "hint",
                symptom.good,
                symptom.turn,
                said,
                faults,
                min(rows / (after.scanned or 1), 1),
            )


def _differences(
    before: Measurement | None, after: Measurement, columns: Sequence[str]
) -> Iterator[tuple[str | None, str, str, int]]:
    """Each with its column, its meaning, its words and about how many rows it concerns."""
    was, now = before.scanned if before else 0, after.scanned
    if after.rows is None or after.sampled or (before and before.sampled):
        return
    if now < was or (now > was and before and after.columns):
        yield None, "fewer" if now < was else "more", f"{words.went(was, now)} rows", abs(now - was)
    has_digests = before and before.digest and after.digest
    is_rewritten = (
        before and has_digests and before.digest != after.digest and Loads([before, after]).is_rerun(1)
    )
    for column in columns:
        new = sketch_in(after, column)
        old = sketch_in(before, column) if before else Sketch("other", 0, 0)
        if not old or not new:
            continue
        nulls, repeats = now - new.values, new.values - (new.distinct or new.values)
        if nulls and was == old.values:
            yield column, "nulls", f"is null in {words.count(nulls, 'row')}", nulls
        if repeats and old.distinct == old.values and (before or repeats < new.values / 2):
            yield column, "repeats", f"repeats a value in {words.count(repeats, 'row')}", repeats
        if old.buckets and old.distinct and new.distinct and old.distinct not in (new.distinct, old.values):
            yield column, "categories", f"{words.went(old.distinct, new.distinct)} distinct values", 1
        elif was == now and old._replace(age=None, total=0) != new._replace(age=None, total=0):
            yield column, "values", "has other values in as many rows", 0
        elif is_rewritten and new.kind == "text" and not new.buckets and not is_identifier(column):
            yield column, "values", "may have been rewritten, since the table's checksum changed", 0


def standing_still(facts: Facts, node_id: str, symptom: Finding) -> Iterator[Finding]:
    """A source that used to grow in most runs. A reference table that never changes is not stale."""
    counts, place = facts.counts(node_id), Place(node_id)
    earlier = [rows for turn, rows in counts.items() if turn <= symptom.good]
    if (
        len(set(earlier)) > max(1, len(earlier) / 2)
        and counts.get(symptom.turn) == earlier[-1] == counts[max(counts)]
    ):
        said, size = f"{facts.label(node_id)} got no new rows", len(set(earlier)) / len(earlier)
        yield Finding(
            place, "stale", "hint", symptom.good, symptom.turn, said, faults_at(place, "stale"), size
        )


def unreadable(facts: Facts, symptom: Finding) -> Iterator[Finding]:
    """What is parsed from a source's text, or lies between its times, is first measured in a model."""
    is_of_values = symptom.anomaly and symptom.place.column and symptom.kind != "duplicates"
    above = walk_up(facts.graph, [symptom.place]).arrivals if is_of_values else ()
    inputs = [one for one in above if one.column and facts.is_origin(one.node)]
    if len({one.node for one in inputs}) != 1 or not (seen := facts.at(inputs[0].node, symptom.turn)):
        return
    sketches = [sketch for one in inputs if (sketch := sketch_in(seen, one.column))]
    is_parsed = len(inputs) == 1 and not is_identifier(inputs[0].column or "")
    # A source's whole numbers may be codes, which is seen only once a model has named or cast them.
    kinds = ("text", "other", *(["number"] if symptom.anomaly and symptom.anomaly.is_new_value else []))
    is_parsed = is_parsed and any(one.kind in kinds and not one.buckets for one in sketches)
    # A time that is filled in later moves a duration as a matter of course.
    is_sure = symptom.anomaly and symptom.anomaly.is_sure
    times = [one for one in sketches if one.kind == "time" and (is_sure or one.values == seen.scanned)]
    if is_parsed or len(times) == len(inputs) == 2:
        place, names = main_place(inputs), words.listed([facts.graph.label(one) for one in inputs])
        said = f"the values of {names} are not measured, and no code changed"
        faults = any_fault_at(*inputs)
        yield Finding(place, symptom.kind, "hint", symptom.good, symptom.turn, said, faults, symptom.size)


def unseen(facts: Facts, node_id: str, symptom: Finding) -> Iterator[Finding]:
    """With the same code, other results need other inputs, perhaps in columns that are not measured."""
    turns, place = (symptom.good, symptom.turn), Place(node_id)
    before, after = (facts.at(node_id, turn) for turn in turns)
    is_multiplied = symptom.faults[0].signal == "more"
    if is_multiplied and before and after and not after.columns and after.scanned > before.scanned:
        rise = words.went(before.scanned, after.scanned)
        said = f"{facts.label(node_id)} {rise} rows, perhaps by repeating keys"
        yield Finding(
            place,
            "duplicates",
            "guess",
            *turns,
            said,
            faults_at(place, "copies"),
            1 - before.scanned / after.scanned,
        )
    for column in facts.scope.columns.get(node_id, ()) if symptom.check and symptom.good >= 0 else ():
        if not sketch_in(after, column) and (place := Place(node_id, column)) != symptom.place:
            said = f"{facts.graph.label(place)} was not measured, and no code changed on the way from there"
            yield Finding(place, symptom.kind, "guess", *turns, said, any_fault_at(place), 0)


def unmatched(facts: Facts, node_id: str, turns: tuple[int, int]) -> Iterator[Finding]:
    """A key's values are not measured, so those that stop matching show only at the join."""
    before, after = (facts.at(node_id, turn) for turn in turns)
    if not before or not after or Loads([before, after]).is_rerun(1):
        return
    for column in facts.scope.columns.get(node_id, ()):
        place, key = Place(node_id, column), sketch_in(after, column)
        # Most loads add new keys to a dataset, and few change one that keeps its size.
        has_grown = after.scanned > before.scanned
        is_key = (
            key and key.kind != "time" and key.sizes is None and (key.kind == "number" or not key.buckets)
        )
        if key and is_key and not (has_grown and key.skipped is not None):
            said = f"the new values of {facts.graph.label(place)} may have no match in a join"
            size = 0.5 if not has_grown else 0.1 if key.distinct == key.values else 0.3
            yield Finding(place, "value_shift", "guess", *turns, said, faults_at(place, "unmatched"), size)
