"""What was noticed, and the one short summary of it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from dbt_provenance.iterables import reachable
from dbt_provenance.words import count, listed

_MOST_LINES = 5


@dataclass
class Notice:
    node_id: str
    name: str
    text: str
    size: float = 1.0
    """How large the move was, as a share. The largest are shown."""
    followers: list[str] = field(default_factory=list)
    """The names of the datasets downstream that only passed it on."""
    has_lost_column: bool = False
    has_new_sql: bool = False

    def __str__(self) -> str:
        following = f"; {listed(self.followers)} followed" if self.followers else ""
        return f"{self.name}: {self.text}{following}"


def without_heirs(notices: Sequence[Notice], parents: Callable[[str], Iterable[str]]) -> list[Notice]:
    """A macro may put null in place of a lost column, which leaves a model other SQL and no edge to it."""
    losses, kept = {one.node_id: one for one in notices if one.has_lost_column}, []
    for notice in notices:
        above = reachable(parents(notice.node_id), parents) if notice.has_new_sql and losses else ()
        if loss := next((losses[one] for one in above if one in losses), None):
            loss.followers = sorted({*loss.followers, notice.name, *notice.followers})
        else:
            kept.append(notice)
    return kept


def summary(notices: Sequence[Notice]) -> str:
    ranked = sorted(notices, key=lambda notice: (-notice.size, notice.name))
    lines = [str(notice) for notice in ranked[:_MOST_LINES]]
    if rest := ranked[_MOST_LINES:]:
        lines.append(f"and in {listed(list(dict.fromkeys(notice.name for notice in rest)))}")
    changes = count(len(notices), "unusual change")
    heading = f"{changes}. `dbt-provenance why NAME` explains one; the setting `warnings: false` mutes them."
    return "\n  ".join([heading, *lines])
