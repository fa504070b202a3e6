"""A table of rates in which some are edited, after four runs."""

import random
from datetime import datetime

import pytest

from benchmarks.why.simulation import Simulation
from benchmarks.why.worlds import Model, World
from dbt_provenance.analysis.why import explain
from dbt_provenance.analysis.why.edited_row import new_size
from dbt_provenance.graph.graph import Place
from dbt_provenance.graph.measurements import size_of, sketch_of

RATES = "('USD', 1.0), ('CHF', 1.01), ('GBP', 1.27), ('JPY', 0.0067), ('SEK', 0.095)"


class Rates(World):
    def creation(self):
        return ["create table rates (currency text, rate double)", f"insert into rates values {RATES}"]


def cause_after(edit):
    models = {
        "prices": Model("prices", "table", "select currency, 100 * rate as price from {rates}", ("rates",))
    }
    simulation = Simulation(Rates(0, lookups={"rates": 0}, models=models))
    for statement in ("select 1",) * 4 + (f"update rates set {edit}",):
        simulation.load()
        simulation.database.execute(statement)
        simulation.run()
    [cause] = explain(simulation.graph(), simulation.past(), Place("prices", "price"), simulation).causes
    assert (cause.node, cause.column) == ("rates", "rate")
    return cause, simulation


@pytest.mark.parametrize("rate", [12.7, 1.5, 0.0127])
def test_one_edited_row_is_named(rate):
    cause, simulation = cause_after(f"rate = {rate} where currency = 'GBP'")
    assert str(cause.segment) == "currency = 'GBP'"
    assert simulation.query(cause.query) == [{"currency": "GBP", "rate": rate}]


def test_not_if_another_row_has_such_a_number():
    assert cause_after("rate = 0.99 where currency = 'GBP'")[0].segment is None


def test_an_edit_to_one_number_gives_its_size_and_an_edit_to_two_gives_none():
    chance, now = random.Random(1), datetime(2025, 1, 1)
    for _ in range(300):
        sign = chance.choice([1, -1])
        old = [sign * chance.lognormvariate(0, 2) for _ in range(8)]
        factor = chance.choice([0.01, 0.5, 1.5, 10, 100])
        one, two = ([factor * it for it in old[:edited]] + old[edited:] for edited in (1, 2))
        assert new_size(sketch_of(old, now), sketch_of(one, now)) == size_of(one[0])
        # Two edits in a row, such as 1 to 10 and 10 to 100, leave the sums that one would.
        assert new_size(sketch_of(old, now), sketch_of(two, now)) in (None, *map(size_of, two[:2]))
