"""What edits to code, data and schemas share: when a state changed, and the places that it touched."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from dbt_provenance import words
from dbt_provenance.analysis.why.facts import LOOKBACK
from dbt_provenance.graph.graph import Place

State = TypeVar("State")


def changes_of(
    states: Sequence[State], is_same: Callable[[State, State], bool]
) -> Iterator[tuple[int, int, int | None]]:
    """The positions before and after each change of state, and that at which it was taken back, if it was."""
    changes = [new for new in range(1, len(states)) if not is_same(states[new - 1], states[new])]
    done = 0
    for new in changes:
        if new > done:
            later = (one for one in changes if new < one <= new + LOOKBACK)
            undone = next((one for one in later if is_same(states[new - 1], states[one])), None)
            done = undone or done
            yield new - 1, new, undone


def scope_words(touches: Sequence[Place]) -> str:
    columns = [place.column for place in touches if place.column]
    if len(columns) < len(touches):
        return "" if columns else ", changing its joins, filters or groups"
    return f", changing {words.listed(columns)}"


def main_place(touches: Sequence[Place]) -> Place:
    return touches[0] if len(touches) == 1 else Place(touches[0].node)
