"""Tags and business terms on columns, and how they follow values downstream."""

import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from dbt_provenance.graph.consumers import own_meta
from dbt_provenance.graph.dashboards import charts_among, shown
from dbt_provenance.graph.graph import CONSUMER_KINDS, Graph, Place, spelling
from dbt_provenance.graph.project import DISPLAY_KINDS, ColumnDoc, Node
from dbt_provenance.graph.steps import Step, StepsDown

_PERSONAL = re.compile(
    r"(?i)(?<!non.)(?<!not.)(?<!no.)(?<![a-z])(pii|pci|phi|personal|sensitive|gdpr)(?![a-z])"
)
_FLAG = re.compile(r"(?i)(?:contains_|is_|has_)?(pii|pci|phi|personal|sensitive|gdpr)(?:_data)?")
"""A key that projects commonly set to true in a column's `meta`, with the tag that it stands for."""
_TYPES_OF_DIGESTS = ("char", "text", "string", "binary", "blob", "bytes", "bytea", "uuid")
_TERM_KEYS = ("business_term", "business_terms")


@dataclass(frozen=True, slots=True)
class TaggedColumn:
    """A column that carries a tag.

    `masked` means that only a hash of the tagged value reaches it. `derived` means that the value does not
    flow into it, but chooses what does, as in a recoding by `case`.
    """

    tag: str
    place: Place
    fqn: str | None
    masked: bool = False
    step: Step | None = None
    """None where the tag was written."""
    previous: "TaggedColumn | None" = None
    derived: bool = False

    @property
    def how(self) -> str:
        if self.step is None:
            return "written"
        return "masked" if self.masked else "derived" if self.derived else "inherited"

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
            "derived": self.derived,
            "inherited": self.step is not None,
            "path": [step.to_dict() for step in self.path],
        }


class Cleared(NamedTuple):
    """A column that the tag reached, and that says why it no longer applies."""

    place: Place
    reason: str


class Possible(NamedTuple):
    """A column that may carry the tag, since the lineage of the node `through` has gaps."""

    place: Place
    through: str


class TaggedChart(NamedTuple):
    """A chart that shows tagged columns. It is not `certain` if it only may."""

    node: Node
    columns: tuple[Place, ...]
    certain: bool

    def to_dict(self) -> dict[str, Any]:
        columns = [place._asdict() for place in self.columns]
        return {**shown(self.node), "columns": columns, "certain": self.certain}


@dataclass(frozen=True)
class Spread:
    """Where a tag goes. `untraced` holds the steps into unresolved lineage, past which it may also go."""

    tag: str
    columns: tuple[TaggedColumn, ...]
    cleared: tuple[Cleared, ...]
    untraced: tuple[Step, ...]
    possible: tuple[Possible, ...] = ()
    charts: tuple[TaggedChart, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        return {
            "tag": self.tag,
            "columns": [column.to_dict() for column in self.columns],
            "cleared": [{**one.place._asdict(), "reason": one.reason} for one in self.cleared],
            "untraced": [step.to_dict() for step in self.untraced],
            "may": [{**one.place._asdict(), "through": one.through} for one in self.possible],
            "charts": [one.to_dict() for one in self.charts],
        }


def is_personal(tag: str) -> bool:
    """Whether a tag marks personal data. The macro `has_personal_tag` says the same."""
    return _PERSONAL.search(tag) is not None


def personal_words(tag: str) -> list[str]:
    return _PERSONAL.findall(tag)


def spellings_of(tag: str, known: Iterable[str]) -> list[str]:
    """A tag, and if it is a word such as `pii`, those that hold that word: `contains_pii`, not `non_pii`."""
    tag = tag.strip().lower()
    return [tag, *(name for name in known if name != tag and tag in personal_words(name))]


def tags_on(column: ColumnDoc) -> list[str]:
    """The tags and terms written on a column, in lower case."""
    flags = (_FLAG.fullmatch(str(key)) for key, value in column.meta.items() if value is True)
    written = [*column.tags, *(flag[1] for flag in flags if flag)]
    for value in (own_meta(column).get("terms"), *(column.meta.get(key) for key in _TERM_KEYS)):
        written.extend(_texts(value))
    return list(dict.fromkeys(tag.strip().lower() for tag in written if tag.strip()))


def clearings_on(column: ColumnDoc) -> dict[str, str]:
    """The tags that a column clears, each with its reason. One whose reason is empty clears nothing."""
    written = own_meta(column).get("clear_tags")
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
    """The tags of one graph. A tag follows values and conditions; a count drops it and a hash masks it."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._steps_down = StepsDown(graph)
        self._has_charts = any(node.kind == "chart" for node in graph.nodes.values())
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
        graph, nodes = self._graph, self._graph.nodes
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
                elif carries(graph, step) and (reason := self._reasons.get((tag, step.child))):
                    cleared[step.child] = reason
                elif carries(graph, step):
                    masked = here.masked or step.masking
                    derived = not masked and (here.derived or step.type == "INDIRECT")
                    known = found.get(step.child)
                    if known is None or (masked, derived) < (known.masked, known.derived):
                        found[step.child] = TaggedColumn(
                            tag, step.child, reader.fqn, masked, step, here, derived
                        )
                        pending.append(found[step.child])
        levels = self._graph.levels
        columns = sorted(found.values(), key=lambda one: (levels[one.place.node], one.place))
        clearings = (Cleared(place, reason) for place, reason in cleared.items() if place not in found)
        possible = sorted(self._beyond(tag, untraced, found), key=lambda one: (levels[one.place.node], one))
        holders = {**{one.place: False for one in possible}, **{one.place: True for one in columns}}
        charts = self._charts(holders) if self._has_charts else ()
        return Spread(tag, tuple(columns), tuple(clearings), tuple(untraced), tuple(possible), tuple(charts))

    def _charts(self, holders: Mapping[Place, bool]) -> Iterator[TaggedChart]:
        """`holders` says of each column whether it certainly has the tag. A filter or count shows none."""
        nodes = self._graph.nodes
        reached: dict[str, dict[Place, bool]] = {}
        pending = [(column, column, is_certain) for column, is_certain in holders.items()]
        while pending:
            here, column, is_certain = pending.pop()
            for step in self._steps_down(here):
                is_count = step.masking and step.subtype == "AGGREGATION"
                is_shown = (step.type == "DIRECT" and not is_count) or step.subtype == "CONDITIONAL"
                if nodes[step.child.node].kind in DISPLAY_KINDS and (
                    is_shown or (step.reason and not step.type)
                ):
                    known, is_proven = reached.setdefault(step.child.node, {}), is_certain and not step.reason
                    if column not in known or is_proven > known[column]:
                        known[column] = is_proven
                        pending.append((step.child, column, is_proven))
        for chart in charts_among(self._graph, reached):
            proven = [column for column, is_proven in reached[chart.id].items() if is_proven]
            yield TaggedChart(chart, tuple(sorted(proven or reached[chart.id])), bool(proven))

    def _beyond(self, tag: str, gaps: Iterable[Step], tagged: Collection[Place]) -> Iterator[Possible]:
        """The unresolved columns behind each gap, and those that their values reach."""
        graph = self._graph
        seen: set[Place] = set()
        pending = deque((step, step.child.node) for step in gaps)
        while pending:
            step, through = pending.popleft()
            if graph.nodes[step.child.node].kind in CONSUMER_KINDS or step.child in seen:
                continue
            if step.effect == "unresolved":
                seen.add(step.child)
                places = list(self._doubtful(step))
            else:
                places = [step.child] if carries(graph, step) else []
            for place in places:
                if place not in seen and place not in tagged and (tag, place) not in self._reasons:
                    seen.add(place)
                    yield Possible(place, through)
                    pending.extend((further, through) for further in self._steps_down(place))

    def _doubtful(self, gap: Step) -> Iterator[Place]:
        graph = self._graph
        for column in graph.columns(gap.child.node):
            traced = graph.traced(place := Place(gap.child.node, column))
            if traced is None or traced.status != "resolved" or graph.nodes[gap.parent.node].is_ephemeral:
                yield place


def carries(graph: Graph, step: Step) -> bool:
    """Whether a tag passes along a step. Only its type tells a count from an aggregate of a hash."""
    if step.effect != "value":
        return False
    if step.type == "INDIRECT":
        return step.subtype == "CONDITIONAL"
    if not (step.masking and step.subtype == "AGGREGATION"):
        return True
    data_type = graph.schemas.get(step.child.node, {}).get(step.child.column or "")
    return any(word in (data_type or "").lower() for word in _TYPES_OF_DIGESTS)


def _texts(value: Any) -> list[str]:
    values = value if isinstance(value, list | tuple) else [value]
    return [one for one in values if isinstance(one, str)]
