"""Asks `why` about generated projects, on healthy days and after planted faults. No setting is changed.

    python -m benchmarks.why.accuracy [--first SEED] [--projects N] [--unnumbered] [--verbose]

Seeds below 1,000 are for tuning. Report only figures from seeds that no change to the code has seen.
"""

import argparse
import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from benchmarks.measure import print_table
from benchmarks.why.faults import Fault, harmless_edit, pick_fault
from benchmarks.why.simulation import Simulation
from benchmarks.why.worlds import make_world
from dbt_provenance.analysis.why import Explanation, explain
from dbt_provenance.graph.graph import Place

FAULTS_A_PROJECT = 7
_MEASURES = ("net", "takings", "cost", "events", "other_net")


class Trial(NamedTuple):
    seed: int
    builds: int
    """The healthy ones before it."""
    fault: Fault | None
    answer: Explanation

    @property
    def is_right(self) -> bool:
        return [one.node for one in self.answer.causes[:1]] == ([self.fault.origin] if self.fault else [])

    @property
    def segment(self) -> tuple[object, ...] | None:
        found = self.answer.causes[0].segment if self.answer.causes else None
        return found and (found.column, *found.values)


def trials(seed: int, sees_gaps: bool = True) -> Iterator[Trial]:
    """A history with days on which dbt is not run, second runs with no new data, and harmless edits."""
    chance, healthy = random.Random(f"trials {seed}"), Simulation(make_world(seed), sees_gaps)
    builds = chance.choice([2, 3, 5, 9, 16, 24])
    while len(healthy.runs) < builds:
        healthy.load()
        if chance.random() < 0.1 and healthy.runs:
            name, edit = harmless_edit(chance, healthy.world)
            healthy.edit(name, *edit)
        for hours in chance.choices([[], [0], [0, 7]], [1, 17, 2])[0]:
            healthy.run(hours + chance.random())
    places = [
        Place(name, one)
        for name in healthy.world.marts
        for one in healthy.graph().columns(name)
        if one in _MEASURES
    ]
    twin, expected = healthy.branch(), []
    for _ in range(4):
        twin.load()
        twin.run()
        expected.append({place: total(twin, place) for place in places})
        answer = explain(twin.graph(), twin.past(), chance.choice(places), twin)
        yield Trial(seed, len(twin.runs) - 1, None, answer)
    healthy.database.rollback()
    for number in range(seed * FAULTS_A_PROJECT, (seed + 1) * FAULTS_A_PROJECT):
        fault, faulty = pick_fault(chance, healthy.world, number), healthy.branch()
        plant(faulty, fault, days=chance.choice([1, 1, 1, 2, 3]))
        # Only a number that the fault did change is asked about.
        right = expected[faulty.day - healthy.day - 1]
        if wrong := [one for one in places if abs(total(faulty, one) - right[one]) > 1e-6 * abs(right[one])]:
            answer = explain(faulty.graph(), faulty.past(), chance.choice(wrong), faulty)
            yield Trial(seed, len(healthy.runs), fault, answer)
        healthy.database.rollback()


def plant(simulation: Simulation, fault: Fault, days: int) -> None:
    for day in range(days):
        simulation.load(fault)
        if not day and fault.once:
            simulation.database.execute(fault.once)
        if not day and fault.edit:
            simulation.edit(fault.origin, *fault.edit)
        simulation.world.variables.update([fault.variable] if fault.variable else [])
        simulation.run()
    if fault.repair:
        simulation.database.execute(fault.repair)
        simulation.load()
        simulation.run()


def total(simulation: Simulation, place: Place) -> float:
    return simulation.query(f"select sum({place.column}) as total from {place.node}")[0]["total"] or 0


def scores(done: list[Trial]) -> dict[str, list[bool]]:
    found = defaultdict(list)
    for trial in done:
        fault, causes = trial.fault, trial.answer.causes
        found["A first cause of `high` confidence is right"] += [
            trial.is_right for one in causes[:1] if one.confidence == "high"
        ]
        if not fault:
            found["A cause is given on a healthy day"].append(bool(causes))
            continue
        found["The true origin is first"].append(trial.is_right)
        found[f"... after {'2 to 4' if trial.builds < 5 else '5 or more'} healthy builds"].append(
            trial.is_right
        )
        found["A wrong origin is first"].append(bool(causes) and not trial.is_right)
        if fault.segment:
            found["The right segment, of faults that have one"].append(
                trial.is_right and trial.segment == fault.segment
            )
        elif not fault.repair:
            found["A segment, of faults that have none"].append(bool(trial.segment))
    return dict(found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--projects", type=int, default=30)
    parser.add_argument("--verbose", action="store_true", help="Print each wrong answer.")
    parser.add_argument("--unnumbered", action="store_true", help="As if no key counted up, as with UUIDs.")
    options = parser.parse_args()
    seeds = range(options.first, options.first + options.projects)
    done = [one for seed in seeds for one in trials(seed, not options.unnumbered)]
    for one in done if options.verbose else ():
        if not one.is_right or (one.fault and not one.fault.repair and one.segment != one.fault.segment):
            print(
                one.seed,
                one.builds,
                one.fault and (one.fault.name, one.fault.origin, one.fault.segment),
                one.answer.summary,
            )
            print(*(f"    {cause.confidence}: {cause.evidence}\n" for cause in one.answer.causes[:2]), end="")
    rows = [
        (name, f"{sum(of):,} of {len(of):,}", f"{sum(of) / max(len(of), 1):.1%}")
        for name, of in scores(done).items()
    ]
    print_table(("", "Questions", "Share"), rows)
    missed = Counter(one.fault.name for one in done if one.fault and not one.is_right)
    print("Missed:", ", ".join(f"{name} ({times})" for name, times in missed.most_common()))


if __name__ == "__main__":
    main()
