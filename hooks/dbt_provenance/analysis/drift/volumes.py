"""Row counts that moved, and steps whose ratio of rows out to rows in did."""

from bisect import bisect_right
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from dbt_provenance.analysis.drift.habits import THRESHOLD, Count, is_ordinary
from dbt_provenance.analysis.drift.notices import Notice
from dbt_provenance.analysis.drift.peers import shared_moves
from dbt_provenance.graph.project import Project
from dbt_provenance.store.count_history import Counted
from dbt_provenance.words import figure, percent, went

Histories = Mapping[str, Sequence[Counted]]
"""By node id, oldest first."""


class _Flow(NamedTuple):
    at: datetime
    rows_in: int
    rows_out: int


def counted_inputs(project: Project, node_id: str, counted: Collection[str] = ()) -> list[str]:
    """What a node reads, looking through the views that were not `counted`."""
    found, seen = [], set()
    pending = project.inputs_of(node_id)
    for node in pending:
        if node.id not in seen:
            seen.add(node.id)
            if node.materialization == "view" and node.id not in counted:
                pending.extend(project.inputs_of(node.id))
            else:
                found.append(node.id)
    return found


def worth_a_look(inputs: Mapping[str, Sequence[str]], last_two: Histories) -> set[str]:
    """The nodes whose count or ratio can have passed the threshold, with their inputs. Most runs have few."""
    moved = {
        node_id
        for node_id, counts in last_two.items()
        if abs(counts[-1].rows - counts[0].rows) > THRESHOLD / 2.1 * counts[0].rows
    }
    steps = ([node_id, *parents] for node_id, parents in inputs.items())
    return {node_id for step in steps if not moved.isdisjoint(step) for node_id in step}


class Volumes:
    """`inputs` holds each node that the run counted, with its `counted_inputs`."""

    def __init__(
        self, project: Project, run_id: str, inputs: Mapping[str, Sequence[str]], histories: Histories
    ) -> None:
        self._nodes = project.nodes
        self._inputs = inputs
        self._histories = histories
        self._counted_now = [
            node_id for node_id in inputs if node_id in histories and histories[node_id][-1].run_id == run_id
        ]

    def notices(self) -> list[Notice]:
        """One for each dataset where a move began. Those that only passed it on are its followers."""
        notices: dict[str, Notice] = {}
        followers = []
        for node_id in self._counted_now:
            if shift := self._ratio_shift(node_id):
                notices[node_id] = shift
            elif node_id in self._unusual and self._unusual.isdisjoint(self._inputs[node_id]):
                notices[node_id] = self._move(node_id)
            elif node_id in self._unusual:
                followers.append(node_id)
        for node_id in followers:
            origin = node_id
            while origin not in notices:
                origin = next(parent for parent in self._inputs[origin] if parent in self._unusual)
            notices[origin].followers.append(self._nodes[node_id].name)
        return list(notices.values())

    @cached_property
    def _unusual(self) -> set[str]:
        series = {
            node_id: [Count(counted.at, counted.rows) for counted in self._histories[node_id]]
            for node_id in self._counted_now
        }
        moved = {node_id for node_id, counts in series.items() if not is_ordinary(counts[:-1], counts[-1])}
        origins = {node_id for node_id in series if series.keys().isdisjoint(self._inputs[node_id])}
        return moved - shared_moves(series, origins)

    def _move(self, node_id: str) -> Notice:
        before, after = (counted.rows for counted in self._histories[node_id][-2:])
        change = (after - before) / max(before, 1)
        text = f"row count {went(before, after)} ({change:+.0%})"
        return Notice(node_id, self._nodes[node_id].name, text, min(abs(change), 1))

    def _ratio_shift(self, node_id: str) -> Notice | None:
        """A join follows its largest input and a union their sum, so the ratio to both must have shifted."""
        inputs = [parent for parent in self._inputs[node_id] if parent in self._histories]
        if not inputs or len(inputs) < len(self._inputs[node_id]):
            return None
        largest = max(inputs, key=lambda parent: self._histories[parent][-1].rows)
        flows = self._flows(node_id, [largest])
        if not _has_shifted(flows) or (len(inputs) > 1 and not _has_shifted(self._flows(node_id, inputs))):
            return None
        before, after = flows[-2:]
        old, new = before.rows_out / before.rows_in, after.rows_out / after.rows_in
        # An aggregate keeps its size whatever its input does. A step that keeps most rows is none.
        should_have_followed = largest in self._unusual and old > 0.5
        if node_id not in self._unusual and _is_level(flows[-3:]) and not should_have_followed:
            return None

        ratio = (
            f"the ratio of rows out to rows in went from {percent(old)} to {percent(new)} "
            f"({figure(after.rows_out)} of {figure(after.rows_in)} in {self._nodes[largest].name})"
        )
        text = f"{self._move(node_id).text}, and {ratio}" if node_id in self._unusual else ratio
        return Notice(node_id, self._nodes[node_id].name, text, min(abs(new - old) / (old or 1), 1))

    def _flows(self, node_id: str, inputs: Sequence[str]) -> list[_Flow]:
        """One for each build whose inputs' counts are known. None at all if the last build's are not."""
        flows = []
        for build in self._histories[node_id]:
            counts = [self._rows_read(parent, build) for parent in inputs]
            if None not in counts and (rows_in := sum(filter(None, counts))):
                flows.append(_Flow(build.at, rows_in, build.rows))
        return flows if flows and flows[-1].at == self._histories[node_id][-1].at else []

    def _rows_read(self, parent: str, build: Counted) -> int | None:
        counts = self._histories[parent]
        place = bisect_right(counts, build.at, key=lambda counted: counted.at)
        if not parent.startswith("source."):
            return counts[place - 1].rows if place else None
        # A source is counted when the run ends, and changes between runs without our seeing it.
        return next((one.rows for one in counts[max(place - 1, 0) :] if one.run_id == build.run_id), None)


def _has_shifted(flows: Sequence[_Flow]) -> bool:
    """Each earlier ratio is judged as the count that it would give from today's input."""
    if len(flows) < 2:
        return False
    *earlier, now = flows
    expected = [Count(flow.at, flow.rows_out / flow.rows_in * now.rows_in) for flow in earlier]
    return not is_ordinary(expected, Count(now.at, now.rows_out))


def _is_level(flows: Sequence[_Flow]) -> bool:
    counts = [flow.rows_out for flow in flows]
    return max(counts) - min(counts) <= THRESHOLD * max(counts)
