"""Follows a finding downstream in order of time, as far as the figures allow that it went."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from dbt_provenance.analysis.why.edges import PASSES, Edge, edges_of
from dbt_provenance.analysis.why.facts import Facts, sketch_in
from dbt_provenance.analysis.why.findings import ROW_SIGNALS, Fault, Finding
from dbt_provenance.graph.graph import Place

_ENOUGH_TO_COMPARE = 10


class Effect(NamedTuple):
    """A fault that was at a place from the run `turn` on, until the run `until` if it is gone."""

    fault: Fault
    turn: int
    until: int | None
    edge: Edge | None = None
    previous: "Effect | None" = None

    @property
    def trail(self) -> list["Effect"]:
        """From the origin down."""
        trail = [self]
        while trail[-1].previous:
            trail.append(trail[-1].previous)
        return trail[::-1]

    @property
    def path(self) -> list[str]:
        return list(dict.fromkeys(one.fault.place.node for one in self.trail))


def propagate(facts: Facts, finding: Finding) -> dict[Fault, Effect]:
    """Each fault that a finding can have led to, by the way that keeps it longest, and then the shortest."""
    effects: dict[Fault, Effect] = {}
    pending = deque(Effect(fault, finding.turn, finding.until) for fault in finding.faults)
    if finding.kind == "code_change" and keeps_old_rows(facts, finding.place.node):
        until = _end_at(facts, finding.place.node, finding.until)
        pending = deque(one._replace(until=until) for one in pending)
    while pending:
        effect = pending.popleft()
        known = effects.get(effect.fault)
        if known and (known.until is None or effect.until is not None):
            continue
        if not _is_ruled_out(facts, finding, effect):
            effects[effect.fault] = effect
            pending.extend(_onward(facts, finding, effect))
        elif effect.fault.place.column is None and _may_differ_in_values(facts, effect):
            node_id = effect.fault.place.node
            columns = (Place(node_id, name) for name in facts.scope.columns.get(node_id, ()))
            pending.extend(effect._replace(fault=Fault(place, "values")) for place in columns)
    return effects


def keeps_old_rows(facts: Facts, node_id: str) -> bool:
    node = facts.graph.nodes[node_id]
    return node.materialization == "incremental" or node.kind == "snapshot"


def _onward(facts: Facts, finding: Finding, effect: Effect) -> Iterator[Effect]:
    place, signal = effect.fault
    for step in facts.scope.steps.get(place, ()):
        child, turn, until = step.child.node, effect.turn, effect.until
        if signal != "gone" and not facts.is_live(child):
            # A table takes a change at its next build. A source may have had it before it was seen.
            earliest = finding.good + 1 if finding.anomaly and facts.is_live(place.node) else turn
            built = [one.turn for one in facts.builds(child) if one.turn >= min(earliest, turn)]
            if not built and signal != "stale":
                continue
            turn = next((one for one in built if one >= turn), built[-1] if built else turn)
            if until is not None and turn >= until:
                continue
            until = _end_at(facts, child, until, catches_up=signal == "stale" and step.effect == "dataset")
        for edge, columns in edges_of(facts, step):
            for passed in PASSES[edge].get(signal, ()):
                for reached in [Place(child)] if passed in ROW_SIGNALS else columns:
                    yield Effect(Fault(reached, passed), turn, until, edge, effect)


def _end_at(facts: Facts, node_id: str, until: int | None, catches_up: bool = False) -> int | None:
    """The first build that replaces a table's rows, once its input is good again."""
    if facts.graph.nodes[node_id].kind == "snapshot":
        # A reader that asks only whether a version has ended takes the current ones.
        read = {name.lower() for name in facts.scope.columns.get(node_id, ())}
        return until if catches_up or ("dbt_valid_to" in read and "dbt_valid_from" not in read) else None
    if until is None:
        return None
    builds = [one.turn for one in facts.builds(node_id) if one.turn >= until]
    if keeps_old_rows(facts, node_id) and not catches_up:
        runs = facts.past.runs
        lines = {turn: [one.command_line for one in (runs[turn], *runs[turn].parts)] for turn in builds}
        builds = [turn for turn in builds if any("--full-refresh" in line for line in lines[turn])]
    return builds[0] if builds else None


def _is_ruled_out(facts: Facts, finding: Finding, effect: Effect) -> bool:
    """Whether a place was measured as just the same after the change as before it."""
    (node_id, column), signal = effect.fault
    turns = min(finding.good, effect.turn - 1), effect.turn
    before, after = facts.at(node_id, turns[0]), facts.measured(node_id).get(effect.turn)
    is_own = effect.previous is None and finding.role != "origin"
    if (
        not before
        or not after
        or None in (before.rows, after.rows)
        or is_own
        or signal in ("gone", "stale", "unmatched")
    ):
        return False
    if column is None and effect.previous:
        # A model that has a row for each of some other input's, as it had before, has lost and gained none.
        others = (one for one in facts.inputs(node_id) if one not in effect.path)
        counts = [[seen.rows for turn in turns if (seen := facts.at(one, turn))] for one in others]
        if before.rows != after.rows and [before.rows, after.rows] in counts:
            return True
    # Figures that stand still are just what missing or spoilt new rows look like.
    moved = finding.anomaly
    is_absence = finding.kind == "stale" or (
        moved and (moved.scope == "new" or (moved.column and moved.since.scanned > moved.before.scanned))
    )
    earlier = facts.at(node_id, facts.turns[before.run_id] - 1)
    is_halted = earlier and earlier.rows != before.rows and effect.turn in facts.loading_turns
    if is_absence or is_halted or before.rows != after.rows or keeps_old_rows(facts, node_id):
        return False
    old, new = sketch_in(before, column), sketch_in(after, column)
    if not old or not new or before.sampled or after.sampled:
        return column is None
    if signal == "nulls":
        return old.values == new.values
    # Numbers are rounded, so a small change shows only among many that differ.
    spread = (old.squares or 0) * old.values - (old.sizes or 0) ** 2
    is_telling = old.buckets or spread > old.values**2 > _ENOUGH_TO_COMPARE**2
    return bool(is_telling) and old._replace(total=None) == new._replace(total=None)


def _may_differ_in_values(facts: Facts, effect: Effect) -> bool:
    """As many rows may yet be other rows, or sums of other rows."""
    if effect.previous is None or effect.previous.fault.place.column is not None:
        return True
    shapes = (facts.shape(one) for one in effect.path if not facts.is_origin(one))
    return any(shape is None or shape.summarises for shape in shapes)
