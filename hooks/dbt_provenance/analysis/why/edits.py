"""Findings in code and schemas. A change that was taken back is none."""

import json
from collections.abc import Iterator, Mapping, Sequence
from difflib import unified_diff
from itertools import pairwise
from typing import TypeVar

from dbt_provenance import words
from dbt_provenance.analysis.why.facts import Facts
from dbt_provenance.analysis.why.findings import Finding, Role
from dbt_provenance.analysis.why.series import SETTLED_AFTER, Window
from dbt_provenance.graph.figures import Reading
from dbt_provenance.graph.graph import Place
from dbt_provenance.graph.runs import Transformation

State = TypeVar("State")
_LONGEST_QUOTE = 100
_MOST_DIFF_LINES = 60
_SAME_ROWS = frozenset({"table", "view", "materialized_view", None})


def code_findings(facts: Facts, node_id: str) -> Iterator[Finding]:
    builds = [build for build in facts.builds(node_id) if build.transformation_id]
    if facts.graph.nodes[node_id].kind == "seed":
        yield from _seed_edits(facts, node_id, builds)
        return
    for old, new in lasting_changes(facts, [(build.turn, build.transformation_id) for build in builds]):
        if touches := _touched(facts, node_id, builds[old], builds[new]):
            yield _edit(facts, node_id, builds[old], builds[new], touches)


def rendering_change(facts: Facts, node_id: str, window: Window) -> Finding | None:
    """SQL that changed with no edit. Where it changes in most runs it holds a time, and means nothing."""
    versions, builds = facts.past.logic.get(node_id, ()), facts.builds(node_id)
    turn = next((one.turn for one in versions[1:] if window.good < one.turn <= window.seen), None)
    touches = _changed_logic(facts, node_id, window) if turn else None
    if turn is None or not touches or (len(builds) > 2 and len(versions) > len(builds) * 0.75):
        return None
    said = (
        f"the compiled SQL of {facts.graph.label(Place(node_id))} changed {facts.when(turn)} "
        f"with no edit to its code, so a variable or a query that it runs gave something new{_scope(touches)}"
    )
    return Finding(_main(touches), "code_change", "hint", window, turn, said, touches=touches)


def schema_findings(facts: Facts, node_id: str) -> Iterator[Finding]:
    versions = facts.past.schemas.get(node_id, ())
    role: Role = "origin" if facts.is_origin(node_id) else "symptom"
    for column in dict.fromkeys(column for version in versions[:-1] for column in version.types):
        states = [(one.turn, _type_of(column, one.types)) for one in versions]
        for old, new in lasting_changes(facts, states)[-1:]:
            (_, was), (turn, now) = states[old], states[new]
            if was is None or now == "" or (was == "" and now):
                continue
            place = Place(node_id, column)
            what = _loss(column, versions[old].types, versions[new].types) if now is None else None
            change = what or f"changed type from {was} to {now}"
            when = f" {facts.when(turn)}" if role == "origin" else ""
            said = f"{facts.graph.label(place)} {change}{when}"
            good = max((one.turn for one in facts.builds(node_id) if one.turn < turn), default=turn - 1)
            yield Finding(place, "schema_change", role, Window(good, turn), turn, said, 0.5 if now else 1)


def is_lost(facts: Facts, place: Place) -> bool:
    """Whether a dataset had a column and no longer does."""
    versions = facts.past.schemas.get(place.node, ())
    if len(versions) < 2 or place.column is None or _type_of(place.column, versions[-1].types) is not None:
        return False
    return any(_type_of(place.column, version.types) is not None for version in versions)


def lasting_changes(facts: Facts, states: Sequence[tuple[int, State]]) -> list[tuple[int, int]]:
    """The positions before and after each change of state that no later one took back."""
    changes: list[tuple[int, int]] = []
    for index, ((_, before), (turn, after)) in enumerate(pairwise(states), start=1):
        if before == after or turn <= facts.past.since:
            continue
        undone = [
            position
            for position, (old, new) in enumerate(changes)
            if states[old][1] == after and index - new <= SETTLED_AFTER
        ]
        changes = changes[: undone[0]] if undone else [*changes, (index - 1, index)]
    return changes


def describe_edit(
    facts: Facts, node_id: str, old_id: str | None, new_id: str | None
) -> tuple[str, str, str | None]:
    """What was edited, the edit in a few words if it is short, and its diff."""
    label = facts.graph.label(Place(node_id))
    old, new = (facts.past.code.get(one or "") for one in (old_id, new_id))
    if not (old and new):
        return f"the code of {label}", "", None
    before, after = _texts(label, old), _texts(label, new)
    names = [name for name in after if name in before and before[name] != after[name]] or [label]
    lines = [
        line
        for name in names
        for line in unified_diff(
            before[name].splitlines(), after[name].splitlines(), name, name, n=1, lineterm=""
        )
    ]
    subject = words.listed(names)
    if label not in names and names != [f"the config of {label}"]:
        subject = f"{subject}, which {label} uses,"
    return subject, _quoted(lines), "\n".join(lines[:_MOST_DIFF_LINES]) or None


def _edit(facts: Facts, node_id: str, old: Reading, new: Reading, touches: tuple[Place, ...]) -> Finding:
    subject, quote, diff = describe_edit(facts, node_id, old.transformation_id, new.transformation_id)
    verb = "were" if " and " in subject else "was"
    said = f"{subject} {verb} edited before the run {facts.when(new.turn)}{_scope(touches)}{quote}"
    window = Window(old.turn, new.turn)
    return Finding(
        _main(touches), "code_change", "origin", window, new.turn, said, touches=touches, diff=diff
    )


def _touched(facts: Facts, node_id: str, old: Reading, new: Reading) -> tuple[Place, ...]:
    """Comments and formatting touch nothing. Without digests to compare, an edit may touch anything."""
    changed = _changed_logic(facts, node_id, Window(old.turn, new.turn))
    before, after = (facts.past.code.get(build.transformation_id or "") for build in (old, new))
    if changed is not None and not (before and after and _row_config(before) != _row_config(after)):
        return changed
    return (Place(node_id), *(Place(node_id, column) for column in facts.scope.columns.get(node_id, ())))


def _changed_logic(facts: Facts, node_id: str, window: Window) -> tuple[Place, ...] | None:
    versions = facts.past.logic.get(node_id, ())
    before, after = ([one.digests for one in versions if one.turn <= turn] for turn in window)
    if not before or not before[-1].get(None) or not after[-1].get(None):
        return None
    old, new, latest = before[-1], after[-1], versions[-1].digests
    keys = [key for key in old if not old[key] or old[key] not in (new.get(key), latest.get(key))]
    asked = facts.scope.places
    return tuple(place for key in keys if (place := Place(node_id, key)) in asked or key not in new)


def _row_config(code: Transformation) -> dict[str, object]:
    return {
        key: value for key, value in code.config.items() if key != "materialized" or value not in _SAME_ROWS
    }


def _seed_edits(facts: Facts, node_id: str, builds: Sequence[Reading]) -> Iterator[Finding]:
    """A seed is data: adding rows is how it grows, and a shift in its figures says more than its checksum."""
    columns = [Place(node_id, column) for column in facts.graph.columns(node_id)]
    for old, new in lasting_changes(facts, [(build.turn, build.transformation_id) for build in builds]):
        window = Window(builds[old].turn, builds[new].turn)
        if builds[old].rows != builds[new].rows or any(
            facts.verdict(one, window) == "shifted" for one in columns
        ):
            continue
        changed = tuple(
            one for one in columns if (ends := facts.around(one, window)) and ends[0][1:] != ends[1][1:]
        )
        label, which = facts.graph.label(Place(node_id)), _scope(changed) if changed else ""
        said = f"the seed {label} was edited before the run {facts.when(window.seen)}{which}"
        place = _main(changed) if changed else Place(node_id)
        yield Finding(place, "value_shift", "origin", window, window.seen, said, 0, changed or tuple(columns))


def _texts(label: str, code: Transformation) -> dict[str, str]:
    texts = {label: code.code, f"the config of {label}": json.dumps(code.config, indent=0, sort_keys=True)}
    for unique_id, source in code.uses.items():
        kind, _, name = unique_id.split(".", 2)
        texts[f"the {'macro' if kind == 'macro' else 'ephemeral model'} {name}"] = source
    return texts


def _quoted(diff: Sequence[str]) -> str:
    body = [line for line in diff if not line.startswith(("--- ", "+++ "))]
    old, new = (" ".join(line[1:] for line in body if line[0] == sign).split() for sign in "-+")
    if old and new and max(len(" ".join(old)), len(" ".join(new))) > _LONGEST_QUOTE:
        old, new = _without_common_ends(old, new)
    was, now = " ".join(old), " ".join(new)
    if not (was or now) or max(len(was), len(now)) > _LONGEST_QUOTE:
        return ""
    return (
        f": `{was}` became `{now}`"
        if was and now
        else f": `{was or now}` was {'removed' if was else 'added'}"
    )


def _without_common_ends(old: list[str], new: list[str]) -> tuple[list[str], list[str]]:
    """Two words of each common end stay, so that the reader can find the place."""
    while min(len(old), len(new)) > 2 and old[:3] == new[:3]:
        old, new = old[1:], new[1:]
    while min(len(old), len(new)) > 2 and old[-3:] == new[-3:]:
        old, new = old[:-1], new[:-1]
    return old, new


def _scope(touches: Sequence[Place]) -> str:
    columns = [place.column for place in touches if place.column]
    if len(columns) < len(touches):
        return "" if columns else ", changing which rows it keeps"
    return f", changing {words.listed(columns)}"


def _main(touches: Sequence[Place]) -> Place:
    return touches[0] if len(touches) == 1 else Place(touches[0].node)


def _type_of(column: str, types: Mapping[str, str]) -> str | None:
    folded = column.casefold()
    return types.get(column) or next(
        (type_ for name, type_ in types.items() if name.casefold() == folded), None
    )


def _loss(column: str, old: Mapping[str, str], new: Mapping[str, str]) -> str:
    """A new column of the same type, in the same position or alone, is taken for the old one renamed."""
    added = [name for name in new if name not in old and new[name] == old.get(column)]
    in_place = [name for name in added if column in old and list(new).index(name) == list(old).index(column)]
    successors = in_place or added
    return f"was renamed to {successors[0]}" if len(successors) == 1 else "was removed"
