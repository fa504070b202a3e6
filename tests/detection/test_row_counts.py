"""Row counts: quiet on healthy tables of every habit, and not on faults."""

import random
from dataclasses import replace
from datetime import timedelta
from itertools import chain

import pytest

from benchmarks.simulated_tables import MONDAY
from dbt_provenance.analysis.detection import detect
from dbt_provenance.graph.measurements import Measurement, Sketch, measurement_of

WEEK = [1000] * 5 + [300] * 2


def counted(counts, step=timedelta(days=1)):
    return [Measurement(f"run {turn}", MONDAY + turn * step, round(rows)) for turn, rows in enumerate(counts)]


def loaded(loads):
    return [sum(loads[: day + 1]) for day in range(len(loads))]


def told(history, **options):
    return [one.text for one in detect({"table": history}, **options).anomalies]


@pytest.mark.parametrize(
    "counts",
    [
        pytest.param([1000] * 5 + [951], id="under five percent"),
        pytest.param([1000, 1200], id="first growth"),
        pytest.param([1000 * 1.1**day for day in range(6)], id="compound growth"),
        pytest.param([100, 200, 300, 400], id="linear growth"),
        pytest.param([12, 12, 12, 25], id="small table"),
        pytest.param([0, 5000], id="first load"),
        pytest.param([1000, 1000, 1000, 1100, 1100, 1100, 1200, 1200, 1200, 1300], id="reruns between loads"),
        pytest.param([1000, 1150, 900, 1080, 870, 1120, 880], id="ordinary variance"),
        pytest.param([1000] * 5 + [500, 1000], id="recovery"),
        pytest.param([1000] * 5 + [500, 500], id="told already"),
        pytest.param(loaded([900, 358, 178, 155, 59, 36, 20, 301]), id="a load as large as a recent one"),
        pytest.param(WEEK + WEEK[:6], id="second weekend"),
        pytest.param(WEEK * 3 + WEEK[:6], id="fourth weekend"),
        pytest.param(WEEK * 3 + WEEK[:1], id="monday"),
        pytest.param([500, 512, 512], id="none after one small load"),
        pytest.param(loaded([500] * 5 + [0]), id="no load on the first weekend"),
        pytest.param(loaded(([500] * 5 + [0, 0]) * 3), id="no load on any weekend"),
    ],
)
def test_ordinary(counts):
    assert told(counted(counts)) == []


@pytest.mark.parametrize(
    ("counts", "text"),
    [
        ([1000, 1000, 940], "row count fell from 1,000 to 940 (-6%)"),
        ([1000, 700], "row count fell from 1,000 to 700 (-30%)"),
        ([1000, 1000, 2000], "row count rose from 1,000 to 2,000 (+100%)"),
        ([12, 12, 12, 0], "row count fell from 12 to 0 (-100%)"),
        ([1000, 1100, 1210, 1331, 1200], "row count fell from 1,331 to 1,200 (-10%)"),
        ([*range(9000, 12600, 300), 11000], "row count fell from 12,300 to 11,000 (-11%)"),
        ([1000, 1010, 1020, 1030, 1150], "120 new rows (usually 10)"),
        ([1000, 1010, 995, 1005, 990, 1002, 998, 1004, 800], "row count fell from 1,004 to 800 (-20%)"),
        ([1000] * 6 + [400] + [1000] * 5 + [800], "row count fell from 1,000 to 800 (-20%)"),
        (WEEK * 3 + WEEK[:2] + [300], "row count fell from 1,000 to 300 (-70%)"),
        (WEEK * 3 + WEEK[:5] + [150], "row count fell from 1,000 to 150 (-85%)"),
        (loaded([500] * 4 + [0]), "no new rows (usually 500)"),
        (loaded([500] * 10 + [100]), "100 new rows (usually 500)"),
    ],
)
def test_unusual(counts, text):
    assert told(counted(counts)) == [text]


def test_a_rerun_is_not_a_missed_load():
    history = counted(loaded([500] * 4))
    rerun = Measurement("rerun", history[-1].at + timedelta(hours=2), history[-1].rows)
    assert told([*history, rerun]) == []


def test_rows_go_on_arriving_while_nothing_runs():
    history = counted(loaded([500] * 10))
    for days, is_told in ((5, False), (1, True)):
        later = Measurement("later", history[-1].at + timedelta(days=days), 5000 + 5 * 500)
        assert bool(told([*history, later])) == is_told


def test_lost_rows_are_missing_until_a_jump_brings_them_back():
    counts = [700, 800, 900, 1000, 750, 850, 950, 1050, 1150]
    for later, is_held in (([], True), ([1500], False)):
        [loss] = detect({"table": counted(counts + later)}, lookback=9).anomalies
        assert (loss.since.run_id, loss.is_held) == ("run 4", is_held)


def test_a_run_that_follows_its_day_sees_the_weekend_on_sunday_and_monday():
    loads = [500, *([500] * 5 + [100] * 2) * 3]
    assert not [text for days in range(2, 23) for text in told(counted(loaded(loads[:days])))]
    assert told(counted(loaded([*loads, 100]))) == ["100 new rows (usually 500)"]


def ratios(inputs, output):
    histories = {f"raw_{number}": counted(counts) for number, counts in enumerate(inputs)}
    found = detect({**histories, "built": counted(output)}, inputs={"built": list(histories)}).anomalies
    return [one.text for one in found if one.metric == "row_ratio"]


def test_a_ratio_shifts_though_both_counts_vary_too_much_to_tell():
    rows = [10_000, 13_000, 8_000, 12_000, 9_000, 11_000]
    assert ratios([[*rows, 12_000]], [*rows, 10_800]) == [
        "the ratio of rows out to rows in went from 100% to 90%"
    ]


def test_a_union_follows_the_sum_of_its_inputs_and_an_aggregate_neither():
    assert ratios([[1000] * 4, [500, 500, 500, 900]], [1500, 1500, 1500, 1900]) == []
    assert ratios([[1000, 1000, 1500]], [200] * 3) == []


def keyed(tables):
    return [
        measurement_of(f"run {day}", MONDAY + timedelta(days=day), {"id": ids})
        for day, ids in enumerate(tables)
    ]


def skipped(ids):
    return 4 * len({one // 4 for one in ids}) - len(ids) - min(ids) % 4 - 3 + max(ids) % 4


def numbered(*loads):
    """Each load is the numbers that its rows have."""
    tables = [list(chain(*loads[: day + 1])) for day in range(len(loads))]
    return [
        replace(
            one,
            columns={"id": Sketch("number", len(ids), len(ids), skipped=skipped(ids))},
        )
        for one, ids in zip(keyed(tables), tables, strict=True)
    ]


FIRST_LOADS = range(1, 1001), range(1001, 1201)


@pytest.mark.parametrize(
    ("load", "texts"),
    [
        pytest.param(range(1201, 1321), [], id="a quiet day"),
        pytest.param(range(2201, 2401), [], id="a sequence that jumped"),
        pytest.param([*range(1201, 1300), *range(1332, 1433)], [], id="a small jump"),
        pytest.param([*range(1201, 1300), *range(1303, 1401)], [], id="a few rollbacks"),
        pytest.param(
            [number for number in range(1201, 1401) if number % 5 != 1],
            ["new rows seem to be missing, since its key skipped at least 20% of its numbers"],
            id="lost rows",
        ),
    ],
)
def test_gaps_in_a_key_tell_lost_rows_from_a_small_load(load, texts):
    assert told(numbered(*FIRST_LOADS, load)) == texts


@pytest.mark.parametrize("is_filled", [False, True])
def test_rows_are_missing_until_the_gaps_are_filled(is_filled):
    late = range(1201, 1401, 2) if is_filled else ()
    history = numbered(*FIRST_LOADS, range(1202, 1401, 2), range(1401, 1601), [*late, *range(1601, 1801)])
    [loss] = detect({"table": history}, lookback=4).anomalies
    assert (loss.since.run_id, loss.is_held) == ("run 2", not is_filled)


@pytest.mark.parametrize(
    ("last", "texts"),
    [
        (range(1, 15), []),
        (range(7, 14), ["row count fell from 13 to 7 (-46%)"]),
        ([*range(1, 14), 1], ["id repeats a value in 7.1% of 14 rows (usually 0%)"]),
    ],
)
def test_a_small_reference_table_keeps_its_rows_and_its_key(last, texts):
    assert told(keyed([range(1, 13), range(1, 13), range(1, 14), last])) == texts


def test_a_small_table_that_is_rebuilt_may_shrink():
    model = keyed([range(1, 13), range(1, 13), range(1, 13), range(1, 10)])
    assert told(model) != told(model, inputs={"table": ["raw"]}) == []
    assert told(keyed([range(1, 13), range(1, 11), range(1, 14), range(1, 10)])) == []


@pytest.mark.parametrize(("last", "is_held"), [(2300, True), (2500, False)])
def test_rows_that_a_join_dropped_are_missing_until_it_catches_up(last, is_held):
    histories = {"raw": counted(loaded([500] * 5)), "built": counted([500, 1000, 1500, 1800, last])}
    found = detect(histories, inputs={"built": ["raw"]}, lookback=4).anomalies
    assert [one.is_held for one in found if one.metric == "row_ratio"] == [is_held]


@pytest.mark.parametrize(
    ("last", "texts"), [([300], []), ([300, 1000, 100], ["100 new rows (usually 1,000)"])]
)
def test_a_load_that_took_in_a_missed_day_is_not_expected_again(last, texts):
    history = counted(loaded([9000, *WEEK[1:], *WEEK[:6], *last]))
    del history[5]
    assert told(history) == texts


def test_a_few_rising_loads_are_no_trend_to_fall_short_of():
    history = [
        replace(one, at=one.at + timedelta(days=3)) for one in counted(loaded([900, 230, 310, 425, 530, 205]))
    ]
    assert told(history) == []


def test_a_run_may_take_in_two_loads_that_each_begin_with_a_jump():
    days = [range(100 * day + 3, 100 * day + 9) for day in range(7, 17)]
    history = numbered(range(1, 401), [*range(503, 513), *range(603, 609)], *days)
    assert told(history, lookback=12) == []


@pytest.mark.parametrize(("loads", "texts"), [([5, 5], ["10 new rows (usually 5)"]), ([6, 4], [])])
def test_a_small_load_of_a_fixed_size_that_comes_twice(loads, texts):
    assert told(counted(loaded([105, *loads, 10]))) == texts


def test_a_late_run_is_not_expected_to_repeat_one_that_took_in_two_loads():
    hours = [3, 32, 67, 78, 138, 177, 195, 224, 248, 275, 300, 319, 351]
    times = [MONDAY + timedelta(hours=one) for one in hours]
    history = [
        Measurement(str(at), at, 20_000 + 204 * (at - MONDAY.replace(hour=0)).days)
        for at in (one - timedelta(hours=3) for one in times)
    ]
    assert detect({"table": history}, false_alarms=0.00002).anomalies == []


NOISY = [5000, 600, 450, 700, 520, 200, 150, 640, 480, 720]


@pytest.mark.parametrize(
    ("orders", "lines", "found"),
    [
        (700, 1400, []),
        (420, 840, []),
        (600, 760, [("lines", "760 new rows, where 1,205 would have kept pace with", ("orders",))]),
        (380, 1200, [("orders", "380 new rows, where 598 would have kept pace with", ("lines",))]),
    ],
)
def test_of_two_sources_that_come_in_step_the_one_that_fell_behind(orders, lines, found):
    histories = {
        "orders": counted(loaded([*NOISY, orders])),
        "lines": counted(loaded([*(2 * one + one % 7 for one in NOISY), lines])),
    }
    assert not detect(histories).anomalies
    told = detect(histories, has_peers=True).anomalies
    assert [(one.node_id, one.text, one.inputs) for one in told] == found


def with_key(counts):
    return [replace(one, columns={"order_id": Sketch("number", one.rows)}) for one in counted(loaded(counts))]


def test_sources_that_share_a_key_are_peers_after_two_loads_in_step():
    histories = {"orders": with_key([5000, 500, 720, 810]), "lines": with_key([9000, 930, 1290, 620])}
    assert not detect(histories).anomalies
    [found] = detect(histories, false_alarms=0.02, has_peers=True).anomalies
    assert (found.node_id, found.inputs) == ("lines", ("orders",))


@pytest.mark.parametrize("week", [[1000] * 7, WEEK])
@pytest.mark.parametrize("runs", [4, 6, 10, 16])
def test_sources_that_share_no_noise_give_no_alarm_as_peers(runs, week):
    chance, alarms = random.Random(runs), 0
    for _ in range(40):
        sources = {
            n: [week[day % 7] * chance.lognormvariate(0, 0.12) for day in range(runs)] for n in "abcdef"
        }
        found = detect({n: with_key(of) for n, of in sources.items()}, has_peers=True).anomalies
        alarms += any(one.metric == "peer_ratio" for one in found)
    assert alarms <= 1


def test_a_model_is_held_against_the_input_that_it_follows_however_small():
    histories = {name: counted(loaded([9000, 300, 330, 280, 310])) for name in "abc"}
    histories |= {
        "own": counted(loaded([4000, 150, 160, 140, 150])),
        "model": counted([4000, 4150, 4310, 4450, 3000]),
    }
    found = detect(histories, inputs={"model": ["a", "b", "c", "own"]}).anomalies
    assert [one.inputs for one in found if one.metric == "row_ratio"] == [("own",)]


@pytest.mark.parametrize("days", [12, 15, 20, 30])
def test_a_growing_table_cannot_fall_back_to_last_weeks_size(days):
    counts = loaded([20000, *(WEEK * 5)[1:days]])
    [text] = told(counted([*counts, counts[-5]]))
    assert text.startswith("row count fell")


def test_a_load_of_a_fixed_size_that_lacks_a_third():
    assert told(counted(loaded([1080, *[24] * 9, 16]))) == ["16 new rows (usually 24)"]


@pytest.mark.parametrize(("last", "is_told"), [(223, False), (15, True)])
def test_the_rise_through_a_first_day_is_no_trend(last, is_told):
    hours, counts = (2, 10, 14, 18, 26, 34), loaded([66082, 160, 209, 350, 622, last])
    tuesday = MONDAY.replace(hour=0) + timedelta(days=1)
    history = [
        Measurement(f"run {n}", tuesday + timedelta(hours=n), rows)
        for n, rows in zip(hours, counts, strict=True)
    ]
    assert bool(told(history, false_alarms=0.02)) == is_told
