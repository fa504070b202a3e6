"""The series that hold a dataset's rows against another count, which shares their noise and their seasons."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from math import exp, hypot, log, log1p
from statistics import fmean, median, median_low

from dbt_provenance.analysis.detection.anomalies import Scope
from dbt_provenance.analysis.detection.forecast import Point, part_of_week
from dbt_provenance.analysis.detection.loads import Loads
from dbt_provenance.analysis.detection.roles import is_identifier
from dbt_provenance.analysis.detection.series import FEW_ROWS, LEAST_MOVE, Series
from dbt_provenance.graph.measurements import Histories, Measurement

Flow = dict[int, tuple[int, int]]
"""By turn, the rows and the count that they are held against."""
_BY_CHANCE = 0.1
_MOST_BY_A_JUMP = 6
"""The numbers that count as skipped at the two ends of a jump in a sequence."""


def key_series(loads: Loads) -> Iterator[Series]:
    """The new rows, against the numbers that a key counted through. Rows that were lost leave gaps."""
    name = next((name for name, key in loads.history[-1].columns.items() if key.skipped is not None), "")
    keys = {
        turn: (key.distinct, key.distinct + key.skipped)
        for turn, one in enumerate(loads.history)
        if (key := one.columns.get(name)) and key.distinct and key.skipped is not None
    }

    def matters(expected: float, point: Point) -> bool:
        # Where each load begins with a jump, a run may take in several.
        jumps = [new[1] - new[0] - old[1] + old[0] for old, new in pairwise(keys.values()) if new != old]
        missing = (min(expected, 1) - point.value) * point.rows - 2 * median_low([0, *jumps[:-1]])
        return missing >= max(LEAST_MOVE * point.rows, _MOST_BY_A_JUMP + 1) and point.rows >= FEW_ROWS

    if len(keys) > 1:
        yield replace(_ratio_of_gains(loads, keys), metric="key_ratio", matters=matters)


def copy_series(loads: Loads) -> Iterator[Series]:
    """The rows that differ, against all."""
    names = loads.history[-1].columns.keys()
    flow = {
        turn: (one.distinct_rows, one.scanned)
        for turn, one in enumerate(loads.history)
        if one.distinct_rows and one.sampled is None and one.columns.keys() == names
    }
    if len(flow) > 1 and flow[min(flow)][0] >= 0.99 * flow[min(flow)][1]:
        for one in (_ratio(loads, "whole", flow), *([_ratio_of_gains(loads, flow)] if loads.appends else [])):
            yield replace(one, kind="repeats", metric="copy_ratio", matters=partial(_falls, one))


def _falls(series: Series, expected: float, point: Point) -> bool:
    return point.value < min(expected, 1) and series.matters(min(expected, 1), point)


def input_series(loads: Loads, inputs: Histories) -> Iterator[Series]:
    """A join follows one of its inputs, a union their sum, and an aggregate neither."""
    counts = {
        turn: (built.rows, {name: rows or 0 for name, rows in read.items()})
        for turn, built in enumerate(loads.history)
        for read in [{name: rows_read(theirs, built) for name, theirs in inputs.items()}]
        if built.rows is not None and None not in read.values() and any(read.values())
    }
    if len(counts) < 2:
        return
    flows = {
        names: {turn: (out, sum(rows[name] for name in names)) for turn, (out, rows) in counts.items()}
        for names in (*((name,) for name in inputs), tuple(inputs))
    }
    flows = {names: flow for names, flow in flows.items() if all(read for _, read in flow.values())}
    earlier = list(counts)[:-1]

    def unsteadiness(flow: Flow) -> tuple[float, float]:
        ratios = [log((flow[turn][0] + 1) / (flow[turn][1] + 1)) for turn in earlier]
        return round(sum(abs(new - old) for old, new in pairwise(ratios)), 6), abs(ratios[0])

    followed, flow = min(flows.items(), key=lambda one: unsteadiness(one[1]))
    moved, distance = unsteadiness(flow)
    own = sum(abs(log1p(flow[new][0]) - log1p(flow[old][0])) for old, new in pairwise(earlier))
    # Of many inputs, one will have kept step for a load by chance.
    is_chance = len(inputs) > len(earlier) and distance >= 0.01
    if not is_chance and ((moved < own / 2) if own or moved else distance < 0.01):
        yield replace(_ratio(loads, "whole", flow), inputs=followed)
        if loads.appends and _gains_alike(flow):
            yield replace(_ratio_of_gains(loads, flow), inputs=followed)


def peer_series(loads: Loads, peers: Histories) -> Iterator[Series]:
    """Orders and their lines come in step, however noisy each is. Of the two, the one that moved is off."""
    history, found = loads.history, []
    for name, theirs in peers.items() if loads.appends else ():
        counts = {turn: (one.rows or 0, rows_read(theirs, one) or 0) for turn, one in enumerate(history)}
        flow = _gains({turn: one for turn, one in counts.items() if all(one)})
        earlier = [one for turn, one in flow.items() if turn < max(counts) and min(one) >= FEW_ROWS]
        if len(earlier) > max(1, len(flow) / 2):
            steps = [(log(c / a), log(d / b)) for (a, b), (c, d) in pairwise(earlier)]
            wobble, apart = fmean(abs(a - b) for a, b in steps), fmean(hypot(*one) for one in steps)
            # About the chance that one of the peers would keep so close if they had nothing in common.
            chance = len(peers) * ((wobble + 0.001) / (apart + 0.001)) ** (len(steps) / 2)
            whole = sum(own for own, _ in counts.values()) / sum(other for _, other in counts.values())
            is_tight = all(abs(log(own / other / whole)) < 0.1 for own, other in earlier)
            if chance < _BY_CHANCE or (is_tight and _keys(history) & _keys(theirs)):
                found.append((wobble if chance < _BY_CHANCE else max(wobble, 0.06), name, flow))
    if not found:
        return
    wobble, name, flow = min(found)

    def point(turn: int) -> Point | None:
        own, theirs = flow.get(turn, (0, 0))
        if min(own, theirs) <= 0:
            return None
        variance = (1 / own + 1 / theirs) / 2
        return Point(turn, history[turn].at, log(own / theirs), variance, own / theirs, theirs)

    def matters(expected: float, point: Point) -> bool:
        alike = (turn for turn in flow if part_of_week(history[turn].at) == part_of_week(point.at))
        usual = median([flow[turn][0] for turn in alike if turn < point.turn and flow[turn][0] > 0] or [0])
        move = log(point.value / expected)
        return abs(move) > log(1.25) and usual > 0 and log(flow[point.turn][0] / usual) / move > 0.5

    yield Series(
        None, "rows", "peer_ratio", "new", point, exp, lambda *_: 0.03 + wobble, matters, inputs=(name,)
    )


def _keys(history: Sequence[Measurement]) -> set[str]:
    return {name.lower() for name in history[-1].columns if is_identifier(name)} - {"id"}


def _gains(flow: Flow) -> Flow:
    return {new: (flow[new][0] - flow[old][0], flow[new][1] - flow[old][1]) for old, new in pairwise(flow)}


def _gains_alike(flow: Flow) -> bool:
    """Not if the input also drops old rows, since what it gains then says little of its load."""
    *earlier, _ = flow.values()
    (first_out, first_in), (out, read) = earlier[0], earlier[-1]
    return (out - first_out) * first_in <= 2 * (read - first_in) * first_out


def _ratio_of_gains(loads: Loads, flow: Flow) -> Series:
    """The first rows that were seen stand in for the loads before them."""

    def excess(turns: range, ratio: float) -> Iterator[tuple[int, float]]:
        out_before, in_before = flow[max(one for one in flow if one < turns.start)]
        for turn in (one for one in turns if one in flow):
            yield turn, flow[turn][0] - out_before - ratio * (flow[turn][1] - in_before)

    return replace(_ratio(loads, "new", dict(list(flow.items())[:1]) | _gains(flow)), excess=excess)


def _ratio(loads: Loads, scope: Scope, flow: Flow) -> Series:
    first_out, first_in = next(iter(flow.values()))
    # Rows that pass a filter by chance vary as a binomial does, and a copy not at all.
    chance = min(abs(1 - first_out / first_in), 1)

    def point(turn: int) -> Point | None:
        out, read = flow.get(turn, (0, 0))
        if read <= 0 or out < 0 or flow.get(turn - 1) == (out, read):
            return None
        variance = chance / (out + 1) * (loads.churn(turn) if scope == "whole" and turn else 1)
        return Point(turn, loads.history[turn].at, log((out + 1) / (read + 1)), variance, out / read, read)

    def matters(expected: float, point: Point) -> bool:
        move = abs(point.value - expected)
        return move > LEAST_MOVE * expected and move * point.rows >= FEW_ROWS / 2

    return Series(None, "rows", "row_ratio", scope, point, exp, lambda *_: 0.003 + 0.04 * chance, matters)


def rows_read(theirs: Sequence[Measurement], built: Measurement) -> int | None:
    """A source is measured when the run ends, so after the builds that read it."""
    place = bisect_right(theirs, built.at, key=lambda one: one.at)
    if place < len(theirs) and theirs[place].run_id == built.run_id:
        return theirs[place].rows
    return theirs[place - 1].rows if place else None
