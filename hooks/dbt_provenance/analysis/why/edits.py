"""Findings in code and variables."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from dbt_provenance import words
from dbt_provenance.analysis.versions import (
    CONFIG,
    changed_variables,
    code_parts,
    diff_lines,
    has_same_code,
    is_only_renamed,
)
from dbt_provenance.analysis.why.facts import Facts
from dbt_provenance.analysis.why.findings import Finding, Role, any_fault_at, faults_at
from dbt_provenance.analysis.why.propagate import keeps_old_rows
from dbt_provenance.analysis.why.reference_data import seed_edit
from dbt_provenance.analysis.why.schemas import schema_findings
from dbt_provenance.analysis.why.scope import with_upstream
from dbt_provenance.analysis.why.states import changes_of, main_place, scope_words
from dbt_provenance.graph.consumers import mentions
from dbt_provenance.graph.figures import Reading
from dbt_provenance.graph.graph import Place, spelling
from dbt_provenance.graph.project import ROW_SETTINGS
from dbt_provenance.graph.runs import Transformation

_LONGEST_QUOTE = 100
_MOST_DIFF_LINES = 60
_SAME_ROWS = frozenset({"table", "view", "materialized_view", None})
_CONFIG_CALL = re.compile(r"(?s)\{\{-?\s*config\s*\(.*?\)\s*-?\}\}")
_TAG = re.compile(r"(?s)(\{%.*?%\}|\{\{.*?\}\})")
_OPENING = re.compile(r"\{%[-+]?\s*((if|for|call|filter|raw|macro)\b|set\b[^=]*$)")
_CLOSING = re.compile(r"\{%[-+]?\s*end")
_SETTING = re.compile(
    rf"""\b({"|".join(ROW_SETTINGS)})['"]?\s*[=:]\s*(\[[^]]*\]|'[^']*'|"[^"]*"|[Tt]rue|\d+)"""
)


class Edit(NamedTuple):
    parts: list[str]
    """What was edited, in words: a model, its config, or what it uses."""
    is_indirect: bool = False
    """Whether it lies in macros or ephemeral models, and not in the model's own file."""
    quote: str = ""
    """The edit in a few words, if it is short."""
    diff: str | None = None
    ephemeral: str | None = None

    @property
    def verb(self) -> str:
        return "were edited" if len(self.parts) > 1 else "was edited"


def code_findings(facts: Facts, node_id: str, anomalous: Collection[int]) -> Iterator[Finding]:
    """In the `anomalous` turns a seed's figures say more than its checksum."""
    builds = [build for build in facts.builds(node_id) if build.transformation_id]
    codes = [facts.past.code.get(build.transformation_id or "") for build in builds]
    changed = Counter(name for pair in pairwise(filter(None, codes)) for name in changed_variables(*pair))
    # A variable that changes in most runs, such as the day to load, explains nothing.
    routine = {name for name, times in changed.items() if times > max(1, len(builds) / 2)}

    def is_same(old: int, new: int) -> bool:
        was, now = codes[old], codes[new]
        if was and now and was.id != now.id:
            return is_only_renamed(was, now) or (
                has_same_code(was, now) and routine.issuperset(changed_variables(was, now) or [""])
            )
        return builds[old].transformation_id == builds[new].transformation_id

    for old, new, undone in changes_of(range(len(builds)), is_same):
        until = builds[undone].turn if undone else None
        if facts.graph.nodes[node_id].kind == "seed":
            if builds[new].turn not in anomalous:
                yield replace(seed_edit(facts, node_id, builds[old].turn, builds[new].turn), until=until)
        elif touched := _touched(facts, node_id, builds[old], builds[new]):
            edit = edit_between(facts, node_id, builds[old], builds[new])
            user = f", which {facts.label(node_id)} uses," if edit.is_indirect else ""
            said = f"{words.listed(edit.parts)}{user} {edit.verb}{scope_words(touched)}{edit.quote}"
            found = _code_change(facts, touched, "origin", builds[old].turn, builds[new].turn, said)
            # What only an incremental model's later runs do cannot be tried, since its table has moved on.
            is_of_filter = keeps_old_rows(facts, node_id) and Place(node_id) in touched
            is_of_filter = is_of_filter and not _is_in_every_run(codes[old], codes[new])
            is_lost = node_id == facts.target.node and found.faults[0].signal == "gone"
            versions = () if is_of_filter or is_lost else _sql_versions(codes[old], codes[new])
            yield replace(found, until=until, diff=edit.diff, ephemeral=edit.ephemeral, versions=versions)


def renderings(facts: Facts, node_id: str) -> Iterator[Finding]:
    """SQL that changed with no edit. Where it changes in most runs it holds a time, and means nothing."""
    versions, builds = facts.past.logic.get(node_id, ()), facts.builds(node_id)
    for old, new in pairwise(builds) if len(versions) <= max(2, len(builds) / 2) else ():
        if old.transformation_id == new.transformation_id and (
            touched := _changed_logic(facts, node_id, old, new)
        ):
            said = (
                f"the compiled SQL of {facts.label(node_id)} changed with no edit on record, "
                f"so a macro or a query that it runs gave something new{scope_words(touched)}"
            )
            found = _code_change(facts, touched, "hint", old.turn, new.turn, said)
            if lost := _lost_column(facts, node_id, old, new):
                said = f"{lost.words}, so {facts.label(node_id)} no longer reads it{scope_words(touched)}"
                found = replace(lost, words=said, faults=found.faults)
            yield found


def _lost_column(facts: Facts, node_id: str, old: Reading, new: Reading) -> Finding | None:
    """A macro that asks a source for its columns may put null in place of one, and leave no edge to it."""
    code = facts.past.code.get(old.transformation_id or "")
    for upstream in with_upstream(facts.graph, node_id) if code else ():
        for one in schema_findings(facts, upstream):
            is_lost = one.faults[0].signal == "gone" and old.turn < one.turn <= new.turn
            if is_lost and code and mentions(code.sql, one.place.column or ""):
                return one
    return None


def edit_between(facts: Facts, node_id: str, old: Reading, new: Reading) -> Edit:
    label = facts.label(node_id)
    codes = [facts.past.code.get(build.transformation_id or "") for build in (old, new)]
    was, now = codes
    if not (was and now):
        return Edit([f"the code of {label}"])
    before, after = code_parts(was, now), code_parts(now, was)
    parts = [part for part in after if part in before and before[part] != after[part]] or [now.node_id]
    names = [_name_of(part, label, now) for part in parts]
    diffs = [
        diff_lines(name, before[part], after[part], context=1)
        for name, part in zip(names, parts, strict=True)
    ]
    return Edit(
        names,
        is_indirect=now.node_id not in parts and parts != [CONFIG],
        ephemeral=parts[0] if len(parts) == 1 and parts[0] in now.uses.keys() & facts.graph.nodes else None,
        quote=_quoted([line for diff in diffs for line in diff[2:]]),
        diff="\n".join([line for diff in diffs for line in diff][:_MOST_DIFF_LINES]) or None,
    )


def _code_change(
    facts: Facts, touched: Sequence[Place], role: Role, good: int, turn: int, said: str
) -> Finding:
    columns = facts.graph.columns(touched[0].node)
    gone = [one for one in touched if one.column and not spelling(one.column, columns)]
    faults = (*(fault for one in gone for fault in faults_at(one, "gone")), *any_fault_at(*touched))
    return Finding(main_place(touched), "code_change", role, good, turn, said, faults)


def _touched(facts: Facts, node_id: str, old: Reading, new: Reading) -> list[Place]:
    """Comments and formatting touch nothing. Without digests to compare, an edit may touch anything."""
    before, after = (facts.past.code.get(build.transformation_id or "") for build in (old, new))
    if before and after and _what_decides_rows(before) == _what_decides_rows(after):
        return []
    changed = _changed_logic(facts, node_id, old, new)
    if changed is not None and before and after:
        # A date that a variable gives is left out of the digests.
        is_hidden = not changed and changed_variables(before, after) and before.sql != after.sql
        if _row_config(before) == _row_config(after) and not is_hidden:
            return changed
    return [Place(node_id), *(Place(node_id, column) for column in facts.scope.columns.get(node_id, ()))]


def _changed_logic(facts: Facts, node_id: str, old: Reading, new: Reading) -> list[Place] | None:
    before, after = (facts.digests(node_id, build.turn) for build in (old, new))
    if new.status != "success" or not before.get(None) or not after.get(None):
        return None
    return [Place(node_id, key) for key, digest in before.items() if not digest or digest != after.get(key)]


def _sql_versions(was: Transformation | None, now: Transformation | None) -> tuple[Transformation, ...]:
    return (was, now) if was and now and was.sql != now.sql and _config(was) == _config(now) else ()


def _is_in_every_run(was: Transformation | None, now: Transformation | None) -> bool:
    """Whether the edit is to plain SQL, outside any block such as `if is_incremental()`."""

    def jinja(code: Transformation) -> Iterator[object]:
        # A macro's code is all inside a block, and an ephemeral model's is not.
        yield code.variables
        depth = 0
        for piece in _TAG.split("\n".join([code.code, *code.uses.values()])):
            if depth or _TAG.fullmatch(piece):
                yield piece
            depth += bool(_OPENING.match(piece)) - bool(_CLOSING.match(piece))

    return bool(was and now and list(jinja(was)) == list(jinja(now)))


def _config(code: Transformation) -> tuple[object, str]:
    """What the model's file sets is recorded only there, as written."""
    return code.config, " ".join(_CONFIG_CALL.findall(code.code))


def _what_decides_rows(code: Transformation) -> tuple[object, ...]:
    return code.code, code.uses, code.variables, _row_config(code)


def _row_config(code: Transformation) -> dict[str, object]:
    in_file = {key: re.sub(r"[\s'\"]", "", value) for key, value in _SETTING.findall(_config(code)[1])}
    config = {**code.config, **in_file}
    return {key: value for key, value in config.items() if key != "materialized" or value not in _SAME_ROWS}


def _name_of(part: str, label: str, code: Transformation) -> str:
    if part in code.uses:
        kind, _, name = part.split(".", 2)
        return f"the {'macro' if kind == 'macro' else 'ephemeral model'} {name}"
    return {code.node_id: label, CONFIG: f"the config of {label}"}.get(
        part, f"the {part.replace(':', ' ', 1)}"
    )


def _quoted(hunks: Sequence[str]) -> str:
    old, new = (" ".join(line[1:] for line in hunks if line[0] == sign).split() for sign in "-+")
    # Two words of each common end stay if there is room, so that the reader can find the place.
    for context in (2, 0):
        if old and new and max(len(" ".join(old)), len(" ".join(new))) > _LONGEST_QUOTE:
            old, new = _without_common_ends(old, new, context + 1)
    was, now = " ".join(old), " ".join(new)
    if not (was or now) or max(len(was), len(now)) > _LONGEST_QUOTE:
        return ""
    return (
        f": `{was}` became `{now}`"
        if was and now
        else f": `{was or now}` was {'removed' if was else 'added'}"
    )


def _without_common_ends(old: list[str], new: list[str], shared: int) -> tuple[list[str], list[str]]:
    while min(len(old), len(new)) >= shared and old[:shared] == new[:shared]:
        old, new = old[1:], new[1:]
    while min(len(old), len(new)) >= shared and old[-shared:] == new[-shared:]:
        old, new = old[:-1], new[:-1]
    return old, new
