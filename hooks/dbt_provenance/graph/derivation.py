"""A column's steps in words, and how two derivations differ."""

from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher

from dbt_provenance.graph.lineage import DerivationStep, Lineage, TracedColumn


def place_of(step: DerivationStep) -> str:
    """Where a step stands, as `post-hook` or `paid, branch 2`. Nothing for the outermost query."""
    return ", ".join(filter(None, [step.phase, step.scope, f"branch {step.branch}" if step.branch else ""]))


def sql_of(step: DerivationStep) -> str:
    return f"{step.name} = {step.sql}" if step.name else step.sql


def described(step: DerivationStep) -> str:
    place = place_of(step)
    return f"{place}: {sql_of(step)}" if place else sql_of(step)


def says_more(column: TracedColumn) -> bool:
    """Whether its steps tell anything that its `expression` does not."""
    return any(step.sql != column.expression or place_of(step) for step in column.steps)


def has_alternatives(column: TracedColumn) -> bool:
    """Whether its `expression` is only one of several, as in a union."""
    return any(step.kind == "value" and (step.branch or step.phase) for step in column.steps)


def differences(
    before: Sequence[DerivationStep], after: Sequence[DerivationStep]
) -> list[tuple[str, DerivationStep]]:
    """All the steps in order, each marked `-`, `+` or, if both have it, a space. Empty if none differs."""
    old, new = (list(map(_essence, steps)) for steps in (before, after))
    marked: list[tuple[str, DerivationStep]] = []
    for kind, start, end, new_start, new_end in SequenceMatcher(None, old, new, False).get_opcodes():
        marked += (("-", step) for step in before[start:end] if kind != "equal")
        marked += ((" " if kind == "equal" else "+", step) for step in after[new_start:new_end])
    return marked if old != new else []


def contrast(before: TracedColumn, after: TracedColumn) -> tuple[str | None, str | None]:
    """The steps that only one has, a line for each. The expressions, if they say as much."""
    marked = differences(before.steps, after.steps)
    if not marked or not (says_more(before) or says_more(after)):
        return before.expression, after.expression
    gone, fresh = ([step for mark, step in marked if mark == wanted] for wanted in "-+")
    if [step.sql for step in (*gone, *fresh)] == [before.expression, after.expression]:
        return before.expression, after.expression
    return "\n".join(map(described, gone)) or None, "\n".join(map(described, fresh)) or None


def clause_changes(before: Lineage, after: Lineage) -> tuple[list[DerivationStep], list[DerivationStep]]:
    """The filters, joins and groupings that are gone, and the new ones. Renaming a CTE changes none."""
    if before.is_dated or after.is_dated:
        return [], []
    old, new = _clauses(before), _clauses(after)
    gone, fresh = _beyond(old, new), _beyond(new, old)
    if gone or fresh:
        return gone, fresh
    # The same clauses may stand in other places.
    return [step for step in old if step not in new], [step for step in new if step not in old]


def _clauses(lineage: Lineage) -> tuple[DerivationStep, ...]:
    return tuple(step for step in lineage.all_steps() if step.kind not in ("value", "omitted"))


def _beyond(steps: Sequence[DerivationStep], others: Sequence[DerivationStep]) -> list[DerivationStep]:
    spare = Counter(map(_essence, others))
    found = []
    # Of equal clauses, those that stayed where they were are paired first.
    for step in sorted(steps, key=lambda one: one not in others):
        spare[_essence(step)] -= 1
        if spare[_essence(step)] < 0:
            found.append(step)
    return found


def _essence(step: DerivationStep) -> tuple[str, ...]:
    return step.kind, step.sql, step.phase
