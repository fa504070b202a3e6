"""By value: the rows, sum and sum of squares in the bad loads, then in those before."""

from datetime import datetime

import pytest

from dbt_provenance.analysis.segments import best_segment
from dbt_provenance.analysis.why.figures import Sums
from dbt_provenance.analysis.why.tallies import (
    NewAndOld,
    arrived,
    ceased,
    changes_in_count,
    losers,
    moved,
    new_on_record,
    rises_in_rate,
)
from dbt_provenance.graph.measurements import bucket_of, sketch_of


def rows(**counts):
    return {value: NewAndOld(Sums(new), Sums(old)) for value, (new, old) in counts.items()}


@pytest.mark.parametrize(
    ("tally", "is_short", "values"),
    [
        (rows(good=(300, 6000), fair=(550, 2500), bad=(150, 1500)), False, ["fair"]),
        (rows(web=(100, 6000), app=(250, 2500), till=(150, 1500)), False, ["web"]),
        (rows(web=(100, 6000), app=(400, 4000)), True, ["web"]),
        (rows(web=(600, 6000), app=(900, 4000)), False, ["app"]),
        (rows(web=(610, 6000), app=(240, 2500), till=(155, 1500)), False, []),
    ],
    ids=["moved to another", "lost", "one of two lost", "one of two gained", "noise"],
)
def test_the_categories_that_moved(tally, is_short, values):
    assert moved(tally, is_short) == values


def test_rows_that_are_always_null_cannot_turn_null():
    cells = rises_in_rate(
        {
            "open": NewAndOld(Sums(50, 50, 50), Sums(500, 500, 500)),
            "done": NewAndOld(Sums(50, 20, 20), Sums(500)),
        },
        0.5,
    )
    assert {value: (one.rows, one.change) for value, one in cells.items()} == {
        "open": (0, 0),
        "done": (50, 20),
    }


def test_the_categories_that_came_and_those_that_gave_way():
    tally = rows(search=(95, 2000), first=(0, 700), second=(40, 0), rare=(0, 9))
    assert (arrived(tally), ceased(tally), losers(tally)) == (["second"], ["first"], ["first"])


def test_one_of_two_values_that_has_no_new_rows_is_a_segment():
    cells = dict.fromkeys("abcd", changes_in_count(rows(oak=(0, 414), teak=(46, 261)), -1))
    assert best_segment(cells, is_estimate=True).values == ("oak",)


@pytest.mark.parametrize("was", ["West", "South"])
def test_a_new_value_is_not_guessed_from_others_as_common_in_its_bucket(was):
    assert bucket_of("West") == bucket_of("Northwest") != bucket_of("South")
    old, new = (
        sketch_of(["Northeast", "South", "West", last], datetime(2025, 1, 1)) for last in (was, "Northwest")
    )
    tally = {value: NewAndOld(Sums(1), Sums()) for value in ("Northeast", "South", "West", "Northwest")}
    assert not new_on_record(tally, old, new)
