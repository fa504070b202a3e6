"""Columns that move by their nature: statuses, dates that are filled in later, the calendar and keys."""

import re
from datetime import timedelta
from pathlib import Path
from random import Random

import pytest

from benchmarks.simulated_tables import MONDAY
from dbt_provenance.analysis.detection.roles import KEY_NAME, LOADER_TIME, is_calendar, is_identifier
from tests.detection.test_columns import found

BACKLOG, DAYS = 21, 16


def orders(seed):
    """The table on each day. An order ships within four days, and weekends are quiet."""
    chance = Random(seed)
    placed = [
        (day, chance.randint(2, 4))
        for day in range(-BACKLOG, DAYS)
        for _ in range(round(chance.gauss(200, 24) * (0.5 if day % 7 > 4 else 1)))
    ]
    return [
        [
            {
                "id": number,
                "status": "new" if day == today else "shipped" if day + wait <= today else "packed",
                "shipped_at": MONDAY + timedelta(days=day + wait, hours=-3) if day + wait <= today else None,
                "day_of_week_name": f"{MONDAY + timedelta(days=day):%A}",
                "is_weekend": day % 7 > 4,
            }
            for number, (day, wait) in enumerate(placed)
            if day <= today
        ]
        for today in range(DAYS)
    ]


@pytest.mark.parametrize("seed", range(3))
def test_orders_that_ship_are_no_anomaly_on_any_day(seed):
    tables = orders(seed)
    assert [one.text for day in (2, 3, 4, 8, 9, DAYS) for one in found(tables[:day], lookback=day)] == []


@pytest.mark.parametrize(
    ("changes", "every", "text"),
    [
        ({"status": "void"}, 40, "status has a new value in 2.5%"),
        ({"shipped_at": None}, 4, "shipped_at is null in 3"),
    ],
)
def test_a_new_status_or_more_than_a_load_of_changes_is_one(changes, every, text):
    *earlier, last = orders(0)[:10]
    spoilt = [row | changes if row["id"] % every == 0 else row for row in last]
    assert [one.text[: len(text)] for one in found([*earlier, spoilt])] == [text]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("id productid customerId order_key uuid line_number", True),
        ("amount_paid is_valid max_bid financial_aid void monkey", False),
    ],
)
def test_the_names_of_keys(names, expected):
    assert {is_identifier(name) for name in names.split()} == {expected}


def test_the_macros_know_the_same_keys():
    macro = (Path(__file__).parents[2] / "macros/measure/sketches.sql").read_text()
    assert KEY_NAME in re.findall(r"re\.search\('([^']*)', name\)", macro.replace("\\\\", "\\"))


def test_the_macros_know_the_same_loaders_times():
    assert f"'{LOADER_TIME.pattern}'" in (Path(__file__).parents[2] / "macros/measure/loads.sql").read_text()


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("day_of_week_name order_month fiscal_year is_weekend hour week_number", True),
        ("days_to_ship monthly_revenue revenue_per_day hours_worked", False),
    ],
)
def test_the_names_of_the_calendar(names, expected):
    assert {is_calendar(name) for name in names.split()} == {expected}
