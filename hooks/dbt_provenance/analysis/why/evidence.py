"""The case against a suspect, in words."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from dbt_provenance import words
from dbt_provenance.analysis.why.facts import Facts
from dbt_provenance.analysis.why.findings import Finding
from dbt_provenance.analysis.why.suspects import Suspect
from dbt_provenance.graph.graph import Place


def evidence(facts: Facts, suspect: Suspect, path: Sequence[str]) -> str:
    """What happened, the step that turned it into harm, and how it shows in what was asked about."""
    said = "; ".join(dict.fromkeys([_origin(facts, suspect.finding), *_effects(facts, suspect, path)]))
    target_id = facts.scope.target.node
    if suspect.stops and (target := facts.latest(target_id)) and target.status == "skipped":
        return f"{said}, so {facts.graph.label(Place(target_id))} was not rebuilt"
    return said


def _origin(facts: Facts, finding: Finding) -> str:
    if finding.role != "symptom":
        return finding.words
    said = f"since the run {facts.when(finding.turn)}, {finding.words}"
    is_unexplained = not finding.is_check and finding.kind != "build_failure"
    return (
        f"{said}, and nothing recorded upstream or in its code accounts for that" if is_unexplained else said
    )


def _effects(facts: Facts, suspect: Suspect, path: Sequence[str]) -> Iterator[str]:
    scope = facts.scope
    on_path = [(one, effect) for one, effect in suspect.symptoms if one.place.node in path]
    steps = (_step(facts, suspect.finding, one, effect.path) for one, effect in on_path)
    if step := next(filter(None, steps), None):
        yield step
    # A change of type only follows from the change that is being told.
    told = [one for one, _ in on_path if not one.flow and (one.kind != "schema_change" or one.size == 1)]
    shown = sorted(
        (one for one in told if one.stops_builds or one.is_check or scope.is_target(one.place)),
        key=lambda one: (0, 0, 0) if one.stops_builds else (1, one.place != scope.target, one.is_check),
    )
    yield from (one.words for one in shown[:1])


def _step(facts: Facts, origin: Finding, symptom: Finding, path: Sequence[str]) -> str | None:
    """Names the join or filter at which rows were lost, multiplied or left without a match."""
    if symptom.flow is None and not (symptom.kind == "nulls" and origin.kind in ("volume", "stale")):
        return None
    join, is_optional = _last_join(facts, path)
    if symptom.flow is None:
        return f"{join} now finds no match for more rows" if is_optional else None
    if symptom.flow == "unmatched":
        return f"{symptom.words}, so {join or 'the join'} {'leaves nulls' if is_optional else 'drops rows'}"
    if origin.kind in ("code_change", "value_shift") or join is None:
        join = facts.graph.label(symptom.place)
    share = words.percent(symptom.share)
    return f"{join} now gives {share} more rows" if symptom.is_gain else f"{join} now drops {share} of rows"


def _last_join(facts: Facts, path: Sequence[str]) -> tuple[str | None, bool]:
    """The last join on a path, and whether the path enters it from its optional side."""
    for parent_id, child_id in reversed(list(pairwise(path))):
        if (shape := facts.shape(child_id)) and shape.joins:
            is_optional = facts.is_optional(parent_id, child_id)
            is_inner = sum(not use.optional for use in shape.uses.values()) > 1
            kind = "left join" if is_optional else "inner join" if is_inner else "join"
            return f"the {kind} in {facts.graph.label(Place(child_id))}", is_optional
    return None, False
