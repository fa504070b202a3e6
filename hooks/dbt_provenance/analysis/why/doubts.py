"""What is no cause by the record, and may yet be the answer."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median

from dbt_provenance import words
from dbt_provenance.analysis.detection import is_by_design
from dbt_provenance.analysis.why.detect import Changes
from dbt_provenance.analysis.why.facts import Facts, sketch_in
from dbt_provenance.analysis.why.findings import Finding
from dbt_provenance.analysis.why.propagate import propagate
from dbt_provenance.analysis.why.rank import Suspect

_FEW = 10
"""Rows in a load. A table that gets fewer has quiet spells all the time."""
_MANY = 100
"""Rows to each value of a column, for a new value to be news."""


def doubts(facts: Facts, changes: Changes) -> Iterator[str]:
    for finding in (one for one in (*changes.findings, *changes.slight) if one.check):
        if any(facts.scope.is_target(fault.place) for fault in propagate(facts, finding)):
            when = "As in every run on record" if finding.role == "hint" else "By its last result"
            yield f"{when}, {finding.words}."
    moves = list(_moves(facts, changes))
    excused = next((one for one in moves if one.excuse), None)
    for finding in moves:
        said = f"In {facts.when(finding.turn)}, {finding.words}"
        if finding is excused:
            yield f"{said}, {finding.excuse}."
        elif not finding.excuse:
            is_target = facts.scope.is_target(finding.place)
            yield f"{said}, {'which may be chance' if is_target else 'but no effect of that has shown here'}."
    origins = list(filter(facts.is_origin, facts.scope.nodes))
    yield from _last_loads(facts, [one for one in origins if not excused or one != excused.place.node])
    yield from _new_values(facts, origins)
    edited = [one.place.node for one in changes.findings if one.kind == "code_change" and one.until is None]
    if names := [facts.label(node_id) for node_id in dict.fromkeys(edited)]:
        yield f"The logic of {words.listed(names)} was edited, but no effect of that has shown here."


def _moves(facts: Facts, changes: Changes) -> Iterator[Finding]:
    """The lasting anomalies of the target, and of the sources that reach it."""
    for finding in (one for one in changes.findings if one.until is None):
        anomaly = finding.anomaly
        if is_by_design(anomaly, facts.graph, facts.past.measurements) if anomaly else not finding.excuse:
            continue
        is_origin = facts.is_origin(finding.place.node)
        if facts.scope.is_target(finding.place) or (is_origin and Suspect(facts, finding).arrival):
            yield finding


def _last_loads(facts: Facts, origins: Sequence[str]) -> Iterator[str]:
    idle = []
    for node_id in origins:
        gains = [new - old for old, new in pairwise(facts.counts(node_id).values())]
        if not any(gains[:-1]) or (median(gains[:-1]) < _FEW and 0 <= gains[-1] < 2 * _FEW):
            continue
        *earlier, last = gains
        usual, label = median(filter(None, earlier)), facts.label(node_id)
        is_small = 0 < last < max(usual / 2, 0.6 * min(earlier))
        if usual > 0 and last < 0 <= min(earlier):
            yield f"{label} lost {words.count(-last, 'row')} in its last run, and usually gains some."
        elif usual > 0 and not last and not _is_early(facts, node_id):
            idle.append(label)
        elif is_small or (usual > 0 and last > 1.8 * max(earlier)):
            got = f"{label} gained {words.count(last, 'row')} in its last run (usually {words.figure(usual)})"
            yield f"{got}, which may be just a {'quiet' if is_small else 'busy'} spell."
    if idle:
        yield f"{words.listed(idle)} gained no rows in the last run, which may be just a quiet spell."


def _is_early(facts: Facts, node_id: str) -> bool:
    """Whether the last run came too soon for another load."""
    *waits, last = (new.at - old.at for old, new in pairwise(facts.measured(node_id).values()))
    return bool(waits) and last < sorted(waits)[len(waits) // 2] / 2


def _new_values(facts: Facts, origins: Sequence[str]) -> Iterator[str]:
    """One that shares a bucket with the value that it replaced moves no share."""
    for node_id in origins:
        for name in facts.scope.columns.get(node_id, ()):
            old, new = (sketch_in(facts.at(node_id, turn), name) for turn in (facts.now - 1, facts.now))
            if (
                old
                and new
                and old.buckets
                and (old.distinct or 0) < (new.distinct or 0) <= old.values / _MANY
            ):
                yield f"{facts.label(node_id, name)} has a new value, in how many rows is not known."
