"""Which columns a model joins on, and whether their values still match."""

from collections.abc import Iterator
from itertools import pairwise

from dbt_provenance import words
from dbt_provenance.analysis.why.facts import Facts
from dbt_provenance.analysis.why.findings import Finding
from dbt_provenance.analysis.why.series import Window
from dbt_provenance.graph.graph import Place
from dbt_provenance.graph.steps import steps_up


def join_keys(facts: Facts, node_id: str) -> list[Place]:
    steps = steps_up(facts.graph, Place(node_id), rows=True)
    return [step.parent for step in steps if step.subtype == "JOIN"]


def partners(facts: Facts, node_id: str, key: Place) -> list[Place]:
    """The columns of other tables that a key may be compared with: all of them, if names do not tell."""
    others = [other for other in join_keys(facts, node_id) if other.node != key.node]
    shape = facts.shape(node_id) if len(others) > 1 else None
    named = [
        one for one in others if shape and {f"{one.column}".lower(), f"{key.column}".lower()} in shape.keys
    ]
    return named or others


def unmatched_keys(facts: Facts, node_id: str) -> Iterator[Finding]:
    """Joins in which one side now has keys that the other cannot have. It shows even through grouping."""
    for key in join_keys(facts, node_id):
        if not any(one.values and not one.repeats for one in facts.profiles(key)[-1:]):
            continue
        matched = [one for one in partners(facts, node_id, key) if not facts.is_optional(one.node, node_id)]
        if len(matched) == 1:
            yield from _outgrown(facts, node_id, key, matched[0])


def _outgrown(facts: Facts, node_id: str, key: Place, reference: Place) -> Iterator[Finding]:
    keys = {one.turn: one for one in facts.profiles(key)}
    references = {one.turn: one for one in facts.profiles(reference)}
    states, held, wanted = [], None, None
    for turn in sorted({*keys, *references}):
        held, wanted = keys.get(turn, held), references.get(turn, wanted)
        if held and wanted and turn in references:
            is_beyond = wanted.high is not None and held.high is not None and wanted.high > held.high
            states.append((turn, is_beyond or wanted.distinct > held.distinct))
    onsets = [Window(a[0], b[0]) for a, b in pairwise(states) if b[1] and not a[1]]
    if not (onsets and states[-1][1] and onsets[-1].seen > facts.past.since):
        return
    assert held and wanted
    label = facts.graph.label
    lacking = words.count(wanted.distinct - held.distinct, "value")
    some = f"at least {lacking}" if wanted.distinct > held.distinct else "values"
    said = f"{label(reference)} now has {some} that {label(key)} lacks"
    touches = fed_by(facts, key.node, node_id) if facts.is_optional(key.node, node_id) else (Place(node_id),)
    if touches:
        window = onsets[-1]
        yield Finding(
            touches[-1],
            "volume",
            "sign",
            window,
            window.seen,
            said,
            0.1,
            touches,
            flow="unmatched",
            joined=key.node,
            in_new_rows=bool(facts.growth(window)),
        )


def fed_by(facts: Facts, parent_id: str, node_id: str) -> tuple[Place, ...]:
    """The columns of a model that take values from one of its parents."""
    columns = (Place(parent_id, column) for column in facts.scope.columns.get(parent_id, ()))
    steps = (step for place in columns for step in facts.scope.steps.get(place, ()))
    return tuple({step.child: None for step in steps if step.child.node == node_id and step.child.column})
