"""Findings in data that is edited rather than loaded: seeds, and a source's old rows."""

from collections.abc import Collection, Iterator
from datetime import timedelta
from functools import partial
from math import sqrt

from dbt_provenance import words
from dbt_provenance.analysis.detection.loads import Loads, moments
from dbt_provenance.analysis.why.facts import Facts, sketch_in
from dbt_provenance.analysis.why.findings import Finding, any_fault_at, faults_at
from dbt_provenance.analysis.why.states import main_place, scope_words
from dbt_provenance.graph.graph import Place, spelling

_REFERENCE_ROWS = 200
_RUNS_TO_TELL = 3
_WEEK = timedelta(days=7.5)
_LEAST_SHARE = 0.01


def seed_edit(facts: Facts, node_id: str, good: int, turn: int) -> Finding:
    """A seed is data, and adding rows is how it grows."""
    before, after = facts.at(node_id, good), facts.at(node_id, turn)
    columns = [Place(node_id, column) for column in facts.graph.columns(node_id)]
    if before and after and before.rows != after.rows and before.rows is not None and after.rows is not None:
        said = f"the seed {facts.label(node_id)} was edited, and {words.went(before.rows, after.rows)} rows"
        faults = (
            faults_at(Place(node_id), "fewer")
            if after.rows < before.rows
            else any_fault_at(Place(node_id), *columns)
        )
        return Finding(
            Place(node_id),
            "volume",
            "origin" if after.rows < before.rows else "hint",
            good,
            turn,
            said,
            faults,
        )
    changed = [one for one in columns if sketch_in(before, one.column) != sketch_in(after, one.column)]
    said = f"the seed {facts.label(node_id)} was edited{scope_words(changed) if changed else ''}"
    place = main_place(changed) if changed else Place(node_id)
    return Finding(place, "value_shift", "origin", good, turn, said, any_fault_at(*(changed or columns)))


def reference_edits(facts: Facts, node_id: str, anomalous: Collection[int]) -> Iterator[Finding]:
    """A small source whose rows never change is like a seed, and one row of it may bear on many.

    In a larger one it takes many rows, which came with no load.
    """
    measured = facts.measured(node_id)
    is_source = facts.is_origin(node_id) and facts.graph.nodes[node_id].kind != "seed"
    if not is_source or any(not one.columns or one.sampled for one in measured.values()):
        return
    loads = Loads(list(measured.values()))
    is_small = all(one.scanned <= _REFERENCE_ROWS for one in loads.history)
    is_edited = loads.is_edited if is_small else partial(_is_restated, loads)
    # It may have a nightly or a weekly job.
    young = 0 if is_small else sum(one.at - loads.history[0].at < _WEEK for one in loads.history)
    least = max(_RUNS_TO_TELL, young)
    for column in facts.scope.columns.get(node_id, ()):
        name = spelling(column, loads.history[-1].columns) if measured else None
        edited = [n for n in range(1, len(measured)) if name and is_edited(n, name)]
        if len(edited) == 1 and edited[0] >= least and list(measured)[edited[0]] not in anomalous:
            good, turn = list(measured)[edited[0] - 1 : edited[0] + 1]
            place = Place(node_id, column)
            rows = "some of its rows" if is_small else "many of its old rows"
            said = f"{facts.graph.label(place)} changed in {rows}, for the first time on record"
            yield Finding(place, "value_shift", "origin", good, turn, said, any_fault_at(place))


def _is_restated(loads: Loads, turn: int, name: str) -> bool:
    """Whether the numbers of the whole table moved by more than the rows of its load can account for."""
    before, after = loads.history[turn - 1 : turn + 1]
    old, new = before.columns.get(name), after.columns.get(name)
    sizes = moments(old), moments(new)
    if not (old and new and sizes[0] and sizes[1] and loads.is_edited(turn, name)):
        return False
    written = (after.load and after.load.rows) or loads.growth(turn) or 0
    unwritten = max(
        abs((a or 0) - (b or 0)) for a, b in ((new.zeros, old.zeros), (new.negatives, old.negatives))
    )
    by_the_load = written / sizes[1][2] * sqrt(sizes[0][1])
    shift = abs(sizes[1][0] - sizes[0][0]) - by_the_load
    return unwritten - written >= _LEAST_SHARE * after.scanned or shift >= _LEAST_SHARE
