"""A table of rates in which some are edited, after four runs."""

import random
from datetime import datetime

import pytest

from benchmarks.why.simulation import Simulation
from benchmarks.why.worlds import Model, World
from dbt_provenance.analysis.why import explain
from dbt_provenance.analysis.why.figures import Sums
from dbt_provenance.analysis.why.rescaling import factor_of
from dbt_provenance.graph.graph import Place
from dbt_provenance.graph.measurements import sketch_of

RATES = "('USD', 1.0), ('CHF', 1.01), ('GBP', 1.27), ('JPY', 0.0067), ('SEK', 0.095)"


class Rates(World):
    def creation(self):
        return ["create table rates (currency text, rate double)", f"insert into rates values {RATES}"]


def cause_after(edit, at_first="select 1"):
    models = {
        "prices": Model("prices", "table", "select currency, 100 * rate as price from {rates}", ("rates",))
    }
    simulation = Simulation(Rates(0, lookups={"rates": 0}, models=models))
    for statement in (at_first, *["select 1"] * 3, f"update rates set {edit}"):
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


def test_also_among_so_few_that_all_of_them_would_roughly_fit():
    cause, _ = cause_after("rate = 0.79 where currency = 'GBP'", "delete from rates where rate < 1")
    assert str(cause.segment) == "currency = 'GBP'"


def test_not_if_another_row_has_such_a_number():
    assert cause_after("rate = 0.99 where currency = 'GBP'")[0].segment is None


@pytest.mark.parametrize("key", ["lower(currency) || '@example.com'", "'Ann ' || currency"])
def test_nor_by_a_key_that_is_no_code(key):
    assert (
        cause_after("rate = 12.7 where rate = 1.27", f"update rates set currency = {key}")[0].segment is None
    )


def test_nor_is_its_twin_named_where_no_column_tells_rows_apart():
    grouped = "update rates set currency = if(rate = 1.27, 'GBP', 'OTHER')"
    assert cause_after("rate = 1.27 where rate < 0.01", grouped)[0].segment is None


def test_a_category_whose_numbers_were_multiplied_is_named_though_others_are_as_large():
    many = "insert into rates select 'XX' || n % 9, exp(n % 9 + hash(n) % 100 / 50) from range(150) as t (n)"
    cause, _ = cause_after("rate = rate * 100 where currency = 'XX2'", many)
    assert str(cause.segment) == "currency = 'XX2'"
    assert "about 100 times larger" in cause.evidence


def fit(old, new, rows):
    before, after, own = (sketch_of(one, datetime(2025, 1, 1)) for one in (old, new, rows))
    return factor_of(before, after, Sums(own.values, own.sizes, own.squares), own.total)


def test_the_rows_that_were_multiplied_fit_and_others_seldom_do():
    chance, wrong = random.Random(1), 0
    for _ in range(400):
        sign, rows = chance.choice([1, -1]), chance.choice([1, 1, 3, 20, 100])
        old = [sign * chance.lognormvariate(0, 1.5) for _ in range(3 * rows + 5)]
        factor = chance.choice([0.01, 0.5, 1.5, 10, 100])
        new = [factor * one for one in old[:rows]] + old[rows:]
        assert fit(old, new, new[:rows]) == pytest.approx(factor, rel=0.11)
        wrong += bool(fit(old, new, new[rows : 2 * rows + 1]))
    assert wrong <= 8
