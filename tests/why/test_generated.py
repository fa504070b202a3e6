"""Faults in generated projects, from their data through the sketch macros to the segment."""

from itertools import islice
from statistics import mean

from benchmarks.why.accuracy import scores, trials


def test_origins_and_segments_are_found_and_healthy_days_are_quiet():
    found = scores([trial for seed in (4, 12) for trial in trials(seed)])
    assert not any(found["A cause is given on a healthy day"] + found["A wrong origin is first"])
    assert mean(found["The true origin is first"]) > 0.8
    assert mean(found["The right segment, of faults that have one"]) > 0.7


def test_a_rolling_window_may_shrink_at_its_first_weekend():
    assert [one.answer.causes for one in islice(trials(6001), 4)] == [()] * 4
