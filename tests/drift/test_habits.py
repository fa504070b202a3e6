"""Row counts: quiet on healthy tables of every habit, and not on faults."""

import random
from datetime import datetime, timedelta, timezone

import pytest

from dbt_provenance.analysis.drift.habits import Count, is_ordinary
from tests.drift.series import healthy

MONDAY = datetime(2024, 1, 1, 3, tzinfo=timezone.utc)
WEEK = [1000] * 5 + [300] * 2


def daily(counts, step=timedelta(days=1)):
    return [Count(MONDAY + turn * step, round(rows)) for turn, rows in enumerate(counts)]


def is_last_ordinary(counts, **spacing):
    *history, last = daily(counts, **spacing)
    return is_ordinary(history, last)


@pytest.mark.parametrize(
    "counts",
    [
        pytest.param([1000] * 5 + [951], id="under five percent"),
        pytest.param([1000, 1200], id="first growth"),
        pytest.param([1000 * 1.1**day for day in range(6)], id="compound growth"),
        pytest.param([100, 200, 300, 400], id="linear growth"),
        pytest.param([1000, 1100, 1210, 1210], id="growth pauses"),
        pytest.param([1000, 1000, 1000, 1100, 1100, 1100, 1200, 1200, 1200, 1300], id="reruns between loads"),
        pytest.param([12, 12, 12, 25], id="small table"),
        pytest.param([0, 5000], id="first load"),
        pytest.param([1000, 1150, 900, 1080, 870, 1120, 880], id="ordinary variance"),
        pytest.param([1000] * 5 + [500, 1000], id="recovery"),
        pytest.param([1000] * 5 + [500, 500], id="told already"),
        pytest.param(WEEK + WEEK[:6], id="second weekend"),
        pytest.param(WEEK * 3 + WEEK[:6], id="fourth weekend"),
        pytest.param(WEEK * 3 + WEEK[:1], id="monday"),
    ],
)
def test_ordinary(counts):
    assert is_last_ordinary(counts)


@pytest.mark.parametrize(
    "counts",
    [
        pytest.param([1000, 1000, 940], id="six percent down"),
        pytest.param([1000, 1000, 1060], id="six percent up"),
        pytest.param([1000, 800], id="one good run"),
        pytest.param([1000, 2000], id="doubled"),
        pytest.param([100, 100, 100, 75], id="a hundred rows"),
        pytest.param([12, 12, 12, 0], id="small table emptied"),
        pytest.param([1000, 1100, 1210, 1331, 1200], id="growth reversed"),
        pytest.param([1000, 1010, 1020, 1030, 1150], id="growth jumps"),
        pytest.param([1000, 1010, 995, 1005, 990, 1002, 900], id="beyond its variance"),
        pytest.param([1000] * 6 + [400] + [1000] * 5 + [800], id="after an earlier fault"),
        pytest.param(WEEK * 3 + WEEK[:2] + [300], id="a weekend's count on a wednesday"),
        pytest.param(WEEK * 3 + WEEK[:5] + [150], id="half of a weekend's count"),
    ],
)
def test_unusual(counts):
    assert not is_last_ordinary(counts)


def test_a_cycle_is_learnt_even_if_it_is_not_a_week_long():
    assert is_last_ordinary(WEEK * 2 + WEEK[:6], step=timedelta(minutes=1))


def test_growth_goes_on_while_nothing_runs():
    history = daily(1000 * 1.04**day for day in range(3))
    assert is_ordinary(history, Count(MONDAY + timedelta(days=7), 1000 * 1.04**7))
    assert not is_ordinary(history, Count(MONDAY + timedelta(days=3), 1000 * 1.04**7))


def test_a_thousand_healthy_models_are_quiet_and_a_fault_among_them_is_not():
    chance = random.Random(5)
    models = [daily(healthy(chance, 35)) for _ in range(1000)]
    alarms = [
        counts[day]
        for counts in models
        for day in range(28, 35)
        if not is_ordinary(counts[:day], counts[day])
    ]
    assert len(alarms) <= 1

    sizable = [counts for counts in models if counts[30].rows > 1000]
    caught = sum(
        not is_ordinary(counts[:30], Count(counts[30].at, counts[30].rows / 2)) for counts in sizable
    )
    assert caught / len(sizable) > 0.8
