"""Tags and business terms on columns, and how they follow values downstream."""

from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from dbt_provenance.graph.graph import CONSUMER_KINDS, Graph, Place, spelling
from dbt_provenance.graph.project import ColumnDoc
from dbt_provenance.graph.steps import Step, StepsDown

_FLAGS = {"pii": "pii", "contains_pii": "pii", "pci": "pci", "phi": "phi"}
"""Keys that projects commonly set to true in a column's `meta`, and the tag that each stands for."""
_TERM_KEYS = ("business_term", "business_terms")


@dataclass(frozen=True, slots=True)
class TaggedColumn:
    """A column that carries a tag. `masked` means that only a hash of the tagged value reaches it."""

    tag: str
    place: Place
    fqn: str | None
    masked: bool = False
    step: Step | None = None
    """None where the tag was written."""
    previous: "TaggedColumn | None" = None

    @property
    def how(self) -> str:
        return "written" if self.step is None else "masked" if self.masked else "inherited"

    @property
    def path(self) -> list[Step]:
        """The steps from the column where the tag was written."""
        steps = []
        column: TaggedColumn | None = self
        while column and column.step:
            steps.append(column.step)
            column = column.previous
        return steps[::-1]

    def to_dict(self) -> dict[str, Any]:
        return {
            **self.place._asdict(),
            "fqn": self.fqn,
            "tag": self.tag,
            "masked": self.masked,
            "inherited": self.step is not None,
            "path": [step.to_dict() for step in self.path],
        }


class Cleared(NamedTuple):
    """A column that the tag reached, and that says why it no longer applies."""

    place: Place
    reason: str


@dataclass(frozen=True)
class Spread:
    """Where a tag goes. `untraced` holds the steps into unresolved lineage, past which it may also go."""

    tag: str
    columns: tuple[TaggedColumn, ...]
    cleared: tuple[Cleared, ...]
    untraced: tuple[Step, ...]

    def to_dict(self) -> dict[str, Any]:
        return {
            "tag": self.tag,
            "columns": [column.to_dict() for column in self.columns],
            "cleared": [{**one.place._asdict(), "reason": one.reason} for one in self.cleared],
            "untraced": [step.to_dict() for step in self.untraced],
        }


def tags_on(column: ColumnDoc) -> list[str]:
    """The tags and terms written on a column, in lower case."""
    written = [*column.tags, *(tag for key, tag in _FLAGS.items() if column.meta.get(key) is True)]
    for value in (_settings(column).get("terms"), *(column.meta.get(key) for key in _TERM_KEYS)):
        written.extend(_texts(value))
    return list(dict.fromkeys(tag.strip().lower() for tag in written if tag.strip()))


def clearings_on(column: ColumnDoc) -> dict[str, str]:
    """The tags that a column clears, each with its reason. One whose reason is empty clears nothing."""
    written = _settings(column).get("clear_tags")
    reasons = written if isinstance(written, Mapping) else dict.fromkeys(_texts(written))
    return {
        str(tag).strip().lower(): reason.strip() if isinstance(reason, str) else ""
        for tag, reason in reasons.items()
    }


def documented_columns(graph: Graph) -> Iterator[tuple[Place, ColumnDoc]]:
    """Each existing column that has tags or `meta` in YAML, spelled as its dataset spells it."""
    for node in graph.nodes.values():
        for column in node.columns.values():
            if node.kind not in CONSUMER_KINDS and (column.tags or column.meta):
                name = spelling(column.name.strip('"`'), graph.columns(node.id))
                if name is not None:
                    yield Place(node.id, name), column


class Tags:
    """The tags of one graph. A tag follows `DIRECT` edges; a count drops it and a hash masks it."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._steps_down = StepsDown(graph)
        self._written: dict[str, list[Place]] = {}
        self._reasons: dict[tuple[str, Place], str] = {}
        for place, column in documented_columns(graph):
            for tag in tags_on(column):
                self._written.setdefault(tag, []).append(place)
            self._reasons.update({(tag, place): why for tag, why in clearings_on(column).items() if why})

    @property
    def names(self) -> list[str]:
        """Every tag and term that is written on some column."""
        return sorted(self._written)

    def by_column(self) -> dict[Place, list[TaggedColumn]]:
        """Every tag, written or inherited, of every column that has one."""
        found: dict[Place, list[TaggedColumn]] = {}
        for tag in self.names:
            for column in self.spread(tag).columns:
                found.setdefault(column.place, []).append(column)
        return found

    def spread(self, tag: str) -> Spread:
        """The columns that carry a tag, in build order, those where it was written included."""
        tag = tag.strip().lower()
        nodes = self._graph.nodes
        found = {
            place: TaggedColumn(tag, place, nodes[place.node].fqn) for place in self._written.get(tag, ())
        }
        cleared: dict[Place, str] = {}
        untraced: dict[Step, None] = {}
        pending = deque(found.values())
        while pending:
            here = pending.popleft()
            for step in self._steps_down(here.place):
                reader = nodes[step.child.node]
                if reader.kind in CONSUMER_KINDS:
                    continue
                if step.effect == "unresolved":
                    untraced[step] = None
                elif _carries(step) and (reason := self._reasons.get((tag, step.child))):
                    cleared[step.child] = reason
                elif _carries(step):
                    masked = here.masked or step.masking
                    known = found.get(step.child)
                    if known is None or (known.masked and not masked):
                        found[step.child] = TaggedColumn(tag, step.child, reader.fqn, masked, step, here)
                        pending.append(found[step.child])
        levels = self._graph.levels
        columns = sorted(found.values(), key=lambda one: (levels[one.place.node], one.place))
        clearings = (Cleared(place, reason) for place, reason in cleared.items() if place not in found)
        return Spread(tag, tuple(columns), tuple(clearings), tuple(untraced))


def _carries(step: Step) -> bool:
    is_count = step.masking and step.subtype == "AGGREGATION"
    return step.effect == "value" and step.type == "DIRECT" and not is_count


def _settings(column: ColumnDoc) -> Mapping[str, Any]:
    settings = column.meta.get("provenance")
    return settings if isinstance(settings, Mapping) else {}


def _texts(value: Any) -> list[str]:
    values = value if isinstance(value, list | tuple) else [value]
    return [one for one in values if isinstance(one, str)]
