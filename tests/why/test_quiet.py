"""Histories in which nothing is wrong, or no longer is."""

import random
from dataclasses import replace
from datetime import timedelta

import pytest

from benchmarks.why.simulation import Simulation
from benchmarks.why.worlds import Model, World
from dbt_provenance.analysis.why import explain
from dbt_provenance.graph.graph import Place
from tests.why.stories import Story, amount

WEEK = [1000, 1000, 1000, 1000, 1000, 400, 400]


@pytest.mark.parametrize(
    "counts",
    [
        pytest.param([1000, 1100], id="one good run"),
        pytest.param([100, 200, 300, 400, 500], id="growth from the first day"),
        pytest.param([100, 130, 169, 220, 286], id="compound growth"),
        pytest.param([1000, 1100, 1200, 1200, 1200, 1200, 1600], id="a late load caught up"),
        pytest.param([1000, 1000, 1000, 1100], id="a rare load"),
        pytest.param([3, 4, 6, 9], id="a small table"),
        pytest.param([1000, 1010, 985, 1002, 979], id="ordinary variance"),
        pytest.param([1000, 1100, 800, 1300], id="a fault that was repaired"),
        pytest.param([1000, 1100, 2400, 2500, 1400], id="a double load that was repaired"),
        pytest.param(WEEK * 2, id="weekends"),
    ],
)
def test_counts(counts):
    assert Story().rows(items=counts).why("totals").status == "healthy"


def test_a_source_that_loads_weekly_is_not_stale_between_loads():
    weekly = [1000 + 100 * (day // 7) for day in range(27)]
    assert Story().rows(items=weekly, reviews=[500 + 20 * day for day in range(27)]).causes() == []


def test_counts_with_a_tenth_of_noise():
    chance = random.Random(0)
    series = [[round(chance.gauss(1000, 100)) for _ in range(chance.randint(5, 20))] for _ in range(100)]
    assert sum(bool(Story().rows(items=counts).causes()) for counts in series) <= 2


def test_a_run_straight_after_another_finds_no_source_stale_but_says_that_nothing_came():
    story = Story().rows(items=[1000, 1100, 1200, 1200], reviews=[500, 550, 600, 600])
    story.step = timedelta(minutes=1)
    answer = story.why()
    assert not answer.causes
    assert answer.notes[0].startswith("items and reviews gained no rows in the last run")


@pytest.mark.parametrize("inputs", ["sum:lines.amount", ""], ids=["sum", "count"])
@pytest.mark.parametrize(("last", "causes"), [(5, []), (50, [("totals", "value_shift")])])
def test_lifetime_totals_grow_with_the_rows_behind_them(inputs, last, causes):
    story = Story().rows(items=[3000 * day for day in range(1, 6)], totals=[1000] * 5)
    story.builder.add("totals", {"amount": inputs}, parents=("lines",), materialization="table")
    story.column("totals.amount", lambda turn, row: amount(turn, row) * [3, 3, 3, 3.6, last][turn])
    assert story.causes("totals.amount") == causes


@pytest.mark.parametrize(("kind", "causes"), [("snapshot", []), ("model", [("lines", "duplicates")])])
def test_a_snapshot_repeats_its_key_by_design(kind, causes):
    story = Story().rows(items=[1000] * 5).change("lines", kind=kind)
    story.column("lines.id", lambda turn, row: row % 800 if turn == 4 else row)
    assert story.causes("lines.id") == causes


def test_a_source_that_was_not_counted_accounts_for_no_rise():
    story = Story().rows(items=[3000] * 5, totals=[1000] * 5)
    story.column("totals.amount", lambda turn, row: amount(turn, row) * (10 if turn == 4 else 1))
    measured = story._measured
    story._measured = lambda node, run, reading: replace(
        measured(node, run, reading), rows=None if (node, reading.turn) == ("reviews", 3) else reading.rows
    )
    assert story.causes("totals.amount") == [("totals", "value_shift")]


@pytest.mark.parametrize(("kind", "is_quiet"), [("snapshot", True), ("model", False)])
def test_a_snapshot_outgrows_its_input_by_design(kind, is_quiet):
    story = Story().rows(items=[1000, 1000], lines=[1000, 1200]).change("lines", kind=kind)
    assert (story.why("lines").status == "healthy") == is_quiet


def test_a_run_soon_after_the_last_is_no_quiet_spell():
    story = Story().rows(items=[1000, 1100, 1200, 1300, 1400, 1400])
    assert any("quiet spell" in one for one in story.why("totals").notes)
    story.delays[5] = timedelta(hours=-22)
    assert not any("quiet spell" in one for one in story.why("totals").notes)


def test_a_model_that_reads_nothing_is_compared_like_a_source():
    calendar = Model("calendar", "table", "select n as day, n % 7 as working from range(400) as t (n)", ())
    total = Model("total", "table", "select sum(working) as working from {calendar}", ("calendar",))
    simulation = Simulation(World(0, models={"calendar": calendar, "total": total}))
    for _ in range(3):
        simulation.load()
        simulation.run()
    answer = explain(simulation.graph(), simulation.past(), Place("total", "working"))
    assert answer.summary.startswith("Nothing is wrong")
