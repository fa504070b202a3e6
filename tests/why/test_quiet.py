"""Histories in which nothing is wrong, or no longer is."""

import random
from itertools import accumulate

import pytest

from tests.why.stories import Story

WEEK = [1000, 1000, 1000, 1000, 1000, 400, 400]


@pytest.mark.parametrize(
    "counts",
    [
        pytest.param([1000, 1100], id="one good run"),
        pytest.param([100, 200, 300, 400, 500], id="growth from the first day"),
        pytest.param([100, 130, 169, 220, 286], id="compound growth"),
        pytest.param([1000, 1100, 1200, 1200], id="a run with no new data"),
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


@pytest.mark.parametrize("seed", range(40))
def test_random_growth(seed):
    """Each day adds rows that are like the old ones, of which a filter keeps about four in five."""
    chance = random.Random(seed)
    size = chance.choice([20, 100, 400])
    loads = [
        size * chance.randint(3, 20),
        *(round(size * chance.uniform(0.7, 1.3)) for _ in range(chance.randint(1, 20))),
    ]
    rows = list(accumulate(loads))
    kept, nulls = (
        list(accumulate(sum(chance.random() < p for _ in range(n)) for n in loads)) for p in (0.8, 0.1)
    )
    totals = list(accumulate(sum(chance.uniform(0, 100) for _ in range(n)) for n in loads))
    story = Story().rows(items=rows, lines=kept)
    story.column(
        "items.amount", means=[total / n for total, n in zip(totals, rows, strict=True)], nulls=nulls
    )
    story.column("items.id", means=[n / 2 for n in rows], repeats=[0] * len(rows))
    assert story.column("totals.amount", means=totals).causes("totals") == []
