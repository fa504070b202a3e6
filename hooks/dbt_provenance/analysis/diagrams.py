"""A walk as a Mermaid or Graphviz diagram: a box for each node, holding the columns on the path."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from dbt_provenance.analysis.reach import Reach
from dbt_provenance.graph.graph import Place
from dbt_provenance.graph.steps import Step

_UNSAFE_IN_MERMAID = re.compile(r"[^\w .,()-]")
_DOT_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;", "\n": " ", "\r": " "})


class _Arrow(NamedTuple):
    tail: str
    head: str
    label: str
    dashed: bool


class _Drawing:
    """Shapes get made-up ids, so that users' names appear only inside labels."""

    def __init__(self, reach: Reach) -> None:
        self._graph = reach.graph
        steps = reach.main_steps
        places = dict.fromkeys([reach.start, *(end for step in steps for end in (step.parent, step.child))])
        self.ids = {place: f"n{index}" for index, place in enumerate(places)}
        self.start = self.ids[reach.start]
        self.groups: dict[str, list[Place]] = defaultdict(list)
        for place in places:
            self.groups[place.node].append(place)
        self.arrows = list(dict.fromkeys(self._arrow(step) for step in steps))

    def boxes(self) -> Iterator[tuple[str | None, list[tuple[str, str]]]]:
        """Each node's title (None if it is drawn as one shape) and its shapes, as id and label."""
        for node_id, places in self.groups.items():
            name = self._graph.label(Place(node_id))
            if places == [Place(node_id)]:
                yield None, [(self.ids[places[0]], name)]
            else:
                yield name, [(self.ids[place], place.column or "(as a whole)") for place in places]

    def _arrow(self, step: Step) -> _Arrow:
        dashed = step.effect in ("named", "unresolved") or step.type == "INDIRECT"
        return _Arrow(self.ids[step.parent], self.ids[step.child], step.how, dashed)


def mermaid(reach: Reach) -> str:
    drawing = _Drawing(reach)
    lines = ["flowchart LR"]
    for index, (title, shapes) in enumerate(drawing.boxes()):
        drawn = [f"  {shape}[{_mermaid_text(label)}]" for shape, label in shapes]
        if title is not None:
            drawn = [f"  subgraph g{index}[{_mermaid_text(title)}]", *(f"  {one}" for one in drawn), "  end"]
        lines += drawn
    for tail, head, label, dashed in drawing.arrows:
        caption = f"|{_mermaid_text(label)}|" if label else ""
        lines.append(f"  {tail} {'-.->' if dashed else '-->'}{caption} {head}")
    return "\n".join([*lines, f"  style {drawing.start} stroke-width:3px"])


def dot(reach: Reach) -> str:
    drawing = _Drawing(reach)
    lines = ["digraph lineage {", "  rankdir=LR;", "  node [shape=box];"]
    for index, (title, shapes) in enumerate(drawing.boxes()):
        drawn = " ".join(f"{shape} [label={_dot_text(label)}];" for shape, label in shapes)
        if title is not None:
            drawn = f"subgraph cluster_{index} {{ label={_dot_text(title)}; {drawn} }}"
        lines.append(f"  {drawn}")
    for tail, head, label, dashed in drawing.arrows:
        lines.append(f"  {tail} -> {head} [label={_dot_text(label)}{', style=dashed' if dashed else ''}];")
    return "\n".join([*lines, f"  {drawing.start} [penwidth=3];", "}"])


def _mermaid_text(label: str) -> str:
    return '"' + _UNSAFE_IN_MERMAID.sub(lambda match: f"#{ord(match[0])};", label) + '"'


def _dot_text(label: str) -> str:
    return f'"{label.translate(_DOT_ESCAPES)}"'
