"""What was noticed, and the one short summary of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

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

    def __str__(self) -> str:
        following = f"; {listed(self.followers)} followed" if self.followers else ""
        return f"{self.name}: {self.text}{following}"


def summary(notices: Sequence[Notice]) -> str:
    ranked = sorted(notices, key=lambda notice: (-notice.size, notice.name))
    lines = [str(notice) for notice in ranked[:_MOST_LINES]]
    if rest := ranked[_MOST_LINES:]:
        lines.append(f"and in {listed(list(dict.fromkeys(notice.name for notice in rest)))}")
    changes = count(len(notices), "unusual change")
    heading = f"{changes}. `dbt-provenance why NAME` explains one; the setting `warnings: false` mutes them."
    return "\n  ".join([heading, *lines])
