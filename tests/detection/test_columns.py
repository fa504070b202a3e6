"""Columns: what is found, in which rows, since when, and what is not judged."""

from dataclasses import replace
from datetime import timedelta
from itertools import chain
from random import Random

import pytest

from benchmarks.detection import false_alarms, found_faults
from benchmarks.simulated_tables import MONDAY
from dbt_provenance.analysis.detection import Gap, detect
from dbt_provenance.graph.measurements import Measurement, Sketch, measurement_of

FAULTS = {
    "nulls": (lambda row: row | {"amount": None} if row["provider"] == "acme" else row, "amount"),
    "values": (
        lambda row: row | {"amount": row["amount"] / 100} if row["provider"] == "acme" else row,
        "amount",
    ),
    "repeats": (lambda row: row | {"id": row["id"] - row["id"] % 2}, "id"),
    "categories": (lambda row: row | {"provider": row["provider"].replace("acme", "ACME")}, "provider"),
}


def load(day, rows=200):
    chance = Random(day)
    return [
        {
            "id": day * 1000 + number,
            "ticket": day * 200 + number + 1,
            "amount": chance.lognormvariate(3, 0.8),
            "provider": chance.choice(["acme", "bank", "card", "cash"]),
            "note": chance.choice([None, "gift", "rush"]),
            "paid_at": MONDAY + timedelta(days=day, hours=-chance.uniform(1, 20)),
        }
        for number in range(rows)
    ]


def measured(tables):
    return [
        measurement_of(
            f"run {day}",
            MONDAY + timedelta(days=day),
            {name: [row[name] for row in rows] for name in rows[0]},
        )
        for day, rows in enumerate(tables)
    ]


def appended(loads):
    return [[row for one in loads[: day + 1] for row in one] for day in range(len(loads))]


def found(tables, **options):
    return detect({"payments": measured(tables)}, **options).anomalies


@pytest.mark.parametrize("earlier", [1, 2, 9])
@pytest.mark.parametrize("kind", FAULTS)
@pytest.mark.parametrize("habit", ["appended", "replaced", "updated"])
def test_a_fault_is_found_after_one_run_or_many(habit, kind, earlier):
    spoil, column = FAULTS[kind]
    loads = [load(0 if habit == "updated" else day) for day in range(earlier + 1)]
    held = appended if habit == "appended" else list
    assert found(held(loads)) == []
    [anomaly] = found(held([*loads[:-1], [spoil(row) for row in loads[-1]]]))
    assert (anomaly.kind, anomaly.column, anomaly.since.run_id) == (kind, column, f"run {earlier}")
    assert (
        earlier == 1
        or (anomaly.scope, anomaly.rows)
        == (
            "new" if habit == "appended" else "whole",
            200,
        )
        or kind == "categories"
    )
    assert not anomaly.low <= anomaly.observed <= anomaly.high


@pytest.mark.parametrize("held", [appended, list])
def test_the_name_of_a_batch_is_no_category(held):
    tables = held([[row | {"batch": f"batch {day}"} for row in load(day)] for day in range(6)])
    assert found(tables, lookback=5) == []


def test_a_few_new_rows_are_judged_among_many_old_ones():
    cents = [row | {"amount": row["amount"] / 100} for row in load(2, 11)]
    [anomaly] = found(appended([load(0, 340), cents]))
    assert (anomaly.metric, anomaly.scope, anomaly.rows, anomaly.direction) == ("size", "new", 11, -1)


@pytest.mark.parametrize("kind", ["nulls", "values"])
def test_bad_loads_end_and_are_held_until_the_table_is_repaired(kind):
    good = [load(day) for day in range(12)]
    loads = [
        [FAULTS[kind][0](row) for row in rows] if day in (8, 9) else rows for day, rows in enumerate(good)
    ]
    tables = appended(loads)
    assert found(tables[:10]) == [], "it is news only once"
    [lasting] = found(tables[:10], lookback=5)
    assert (lasting.before.run_id, lasting.since.run_id, lasting.until) == ("run 7", "run 8", None)
    [over] = found(tables[:11], lookback=5)
    assert (over.until.run_id, over.is_held) == ("run 10", True)
    [repaired] = found([*tables[:11], appended(good)[11]], lookback=5)
    assert (repaired.until.run_id, repaired.is_held) == ("run 10", False)


def test_a_table_that_stops_being_replaced_is_stale_and_one_that_never_was_is_not():
    [anomaly] = found([load(0), load(1), load(2), load(3), load(3)])
    assert (anomaly.kind, anomaly.column) == ("stale", "paid_at")
    assert found([load(0)] * 5) == []


def test_what_was_not_judged_is_said():
    first, second = measured([load(0), load(1)])
    columns = {**second.columns, "amount": Sketch("number", 200), "late": Sketch("text", 200)}
    detection = detect(
        {
            "never": [],
            "once": [first],
            "large": [first, replace(second, columns={}, coverage="none", gap="it is past measure_budget")],
            "some": [first, replace(second, columns=columns)],
        }
    )
    assert detection.gaps == [
        Gap("never", None, "it was never measured"),
        Gap("once", None, "it was measured only once"),
        Gap("large", None, "it is past measure_budget"),
        Gap("some", "amount", "it may be personal, so only its nulls and repeats were measured"),
        Gap("some", "late", "it was measured only once"),
    ]
    assert detection.looked_at == {"large": set(), "some": set(first.columns)}


def test_healthy_tables_are_quiet_and_faults_among_them_are_not():
    assert len(false_alarms(seed=1, tables=100, days=15)) <= 1
    caught = found_faults(seed=1, tables=100, earlier=10, each=10)
    assert caught.pop("lost rows") >= 4, "a load of some of these tables varies as much by itself"
    assert min(caught.values()) >= 8, caught


@pytest.mark.parametrize("day", range(5))
def test_a_few_new_rows_in_another_unit_are_found_after_one_run(day):
    """So few columns hardly say that the earlier rows stayed."""
    rows = [{name: row[name] for name in ("amount", "provider")} for row in load(day, 340)]
    cents = [row | {"amount": row["amount"] / 100} for row in rows[330:]]
    assert found([rows[:330], rows], false_alarms=0.002) == []
    [anomaly] = found([rows[:330], rows[:330] + cents], false_alarms=0.002)
    assert (anomaly.column, anomaly.metric) == ("amount", "size")


def newest_days(*days):
    """Of a large table, whose first measurement was a sample of older rows."""
    sample, *windows = measured([[row | {"note": None} for row in load(0)], *days])
    large = [replace(one, rows=10**7 + 200 * day, sampled=200) for day, one in enumerate([sample, *windows])]
    return [large[0], *(replace(one, window="paid_at") for one in large[1:])]


def test_a_newest_day_is_compared_only_with_others():
    assert not detect({"table": newest_days(load(1), load(2))}, lookback=3).anomalies


def test_rows_that_have_left_the_newest_day_are_not_known_to_be_repaired():
    history = newest_days(load(1), load(2), [FAULTS["nulls"][0](row) for row in load(3)], load(4))
    [anomaly] = detect({"table": history}, lookback=4).anomalies
    assert (anomaly.kind, anomaly.scope, anomaly.until, anomaly.is_held) == (
        "nulls",
        "new",
        history[-1],
        True,
    )


def test_a_key_with_a_few_rows_to_each_value_gains_values_without_alarm():
    supplies = [{"product": f"product {number % 10}"} for number in range(60)]
    assert not detect({"table": measured([supplies] * 3 + [supplies + [{"product": "new"}] * 7])}).anomalies


def test_refunds_that_lose_their_sign_are_found():
    def signed(day):
        return [row | {"amount": row["amount"] * (1 if row["id"] % 16 else -1)} for row in load(day, 800)]

    [anomaly] = found(appended([*map(signed, range(4)), load(4, 800)]))
    assert anomaly.text == "amount is negative in 0% of 800 new rows (usually 6.2%)"


@pytest.mark.parametrize("usual", [False, True])
def test_a_flag_is_told_by_the_value_that_became_commoner(usual):
    loads = [
        [row | {"flag": usual != (day == 3 and row["id"] % 4 == 0)} for row in load(day)] for day in range(4)
    ]
    [anomaly] = found(appended(loads))
    assert anomaly.text == f"flag is {str(not usual).lower()} in 25% of 200 new rows (usually 0%)"


def test_times_that_move_back_are_found_beside_a_fresher_column():
    def stamped(day, hours=0):
        synced_at, shift = MONDAY + timedelta(days=day, minutes=-10), timedelta(hours=hours)
        return [row | {"paid_at": row["paid_at"] - shift, "synced_at": synced_at} for row in load(day)]

    assert found(appended([*map(stamped, range(9))])) == []
    [anomaly] = found(appended([*map(stamped, range(8)), stamped(8, hours=8)]))
    assert anomaly.text == "the newest paid_at is 9 hours old (usually 1)"


def test_a_status_that_rows_pass_through_does_not_stop_arriving():
    def table(today):
        return [
            row | {"status": "open" if day == today else "done"}
            for day in range(today + 1)
            for row in load(day)
        ]

    assert found([table(day) for day in range(3, 8)], lookback=5) == []


def test_a_few_huge_values_are_found():
    huge = [row | {"amount": 99_999} if row["id"] % 100 == 0 else row for row in load(3)]
    [anomaly] = found(appended([*map(load, range(3)), huge]))
    assert anomaly.text.startswith("a few large values of amount stand out, and its mean rose from 2")


def test_nulls_that_give_way_to_a_default_are_found():
    filled = [row | {"note": row["note"] or "gift"} for row in load(3)]
    [anomaly] = [one for one in found(appended([*map(load, range(3)), filled])) if one.metric == "null_rate"]
    assert (anomaly.kind, anomaly.column, anomaly.observed) == ("values", "note", 0)


def test_a_time_that_stands_for_none_is_found():
    early = [
        row | {"paid_at": row["paid_at"].replace(year=1900)} if row["id"] % 4 else row for row in load(2)
    ]
    [anomaly] = found(appended([load(0), load(1), early]))
    assert anomaly.text == "paid_at is before 1971 or after 2199 in 75% of 200 new rows (usually 0%)"


def test_a_few_huge_values_stand_out_beside_some_refunds():
    def refunded(row):
        return row | {"amount": -row["amount"]} if row["id"] % 100 == 0 else row

    loads = [list(map(refunded, load(day, 900))) for day in range(4)]
    loads[-1][5]["amount"] = 200_000
    [anomaly] = found([list(chain(*loads[:days])) for days in range(1, 5)])
    assert (anomaly.column, anomaly.metric) == ("amount", "mean")


@pytest.mark.parametrize(("days", "metrics"), [(5, ["size"]), (6, [])])
def test_a_first_weekend_may_differ_more_than_a_weekday(days, metrics):
    loads = [load(day, 900) for day in range(days)]
    loads[-1] = [row | {"amount": row["amount"] * 0.72} for row in loads[-1]]
    assert [one.metric for one in found([list(chain(*loads[:day])) for day in range(1, days + 1)])] == metrics


def test_a_rare_category_that_stops_coming():
    def sold(day):
        voided = {row["id"]: "voided" for row in load(day, 2700)[::50] if day < 3}
        return [
            {"amount": row["amount"], "provider": voided.get(row["id"], row["provider"])}
            for row in load(day, 2700)
        ]

    loads = list(map(sold, range(4)))
    [anomaly] = found([list(chain(*loads[:days])) for days in range(1, 5)])
    assert anomaly.text.endswith("of provider went from 2% to 0% of 2,700 new rows")


def test_values_that_come_and_go_are_no_categories():
    def sent(day):
        return [
            {"amount": row["amount"], "variant": f"v{day // 2}" if row["id"] % 3 == 0 else None}
            for row in load(day, 600)
        ]

    loads = [sent(0) + sent(-2) + sent(-4), *map(sent, range(2, 12))]
    tables = [list(chain(*loads[:days])) for days in range(1, len(loads) + 1)]
    assert [one.text for days in (2, 3, 11) for one in found(tables[:days], lookback=days)] == []


@pytest.mark.parametrize(("quiet", "anomalies"), [({8}, 1), ({3, 8}, 0)])
def test_a_share_that_swings_again_is_no_anomaly(quiet, anomalies):
    def sent(day):
        return [
            {"amount": row["amount"] if row["id"] % 20 < (1 if day in quiet else 10) else None}
            for row in load(day, 900)
        ]

    loads = list(map(sent, range(9)))
    assert len(found([list(chain(*loads[:days])) for days in range(1, 10)])) == anomalies


def test_a_column_that_is_mostly_zero_is_seen_to_fill():
    def discounted(day, every):
        return [row | {"amount": 5.0 * (row["id"] % every == 0)} for row in load(day, 600)]

    [anomaly] = found(appended([*(discounted(day, 6) for day in range(4)), discounted(4, 2)]))
    assert anomaly.text == "amount is zero in 50% of 600 new rows (usually 83%)"


def test_quantities_that_all_differed_by_chance_are_no_key():
    stock = [[{"held": 100 + 7 * row + day} for row in range(30)] for day in range(5)]
    assert found([*stock, [{"held": 100 + 14 * (row // 2)} for row in range(30)]]) == []


def test_a_closed_set_of_many_values_is_seen_to_double():
    def sold(day, spelled):
        return [{"product": spelled(f"p{row['id'] % 30}")} for row in load(day)]

    [anomaly] = found(appended([*(sold(day, str) for day in range(4)), sold(4, str.upper)]))
    assert (anomaly.text, anomaly.until) == ("product has over 50 values (usually 30)", None)


def test_rows_are_counted_as_those_with_a_value_where_many_have_none():
    def refunded(day, times):
        return [row | {"amount": row["amount"] * times if row["id"] % 2 else None} for row in load(day)]

    [anomaly] = found(appended([*(refunded(day, 1) for day in range(3)), refunded(3, 100)]))
    assert anomaly.text.endswith("in 100 new rows with a value")


def test_a_fault_that_comes_in_steps_is_found_when_they_add_up():
    def scaled(day, factor):
        return [row | {"amount": row["amount"] * factor} for row in load(day)]

    healthy = [load(day) for day in range(8)]
    assert found(appended([*healthy, scaled(8, 1.25)])) == []
    [anomaly] = found(appended([*healthy, scaled(8, 1.25), scaled(9, 1.6), scaled(10, 2)]), lookback=3)
    assert (anomaly.metric, anomaly.is_held, round(anomaly.expected)) == ("size", True, 20)


@pytest.mark.parametrize(
    ("rows", "factor", "metrics"), [(300, 1.6, []), (900, 2.5, ["size"]), (300, 100, ["size"])]
)
def test_a_first_weekend_with_few_rows_holds_other_work(rows, factor, metrics):
    weekend = [row | {"amount": row["amount"] * factor} for row in load(5, rows)]
    assert [
        one.metric for one in found(appended([*(load(day, 900) for day in range(5)), weekend]))
    ] == metrics


def test_a_second_value_that_gives_way_to_a_new_one_is_the_way_of_the_column():
    def named(day):
        return [{"campaign": ["search", "social", f"week {day // 3}"][row["id"] % 3]} for row in load(day)]

    assert [one.metric for one in found(appended([*map(named, range(4))]))] == ["mix"]
    assert found(appended([*map(named, range(7))])) == []


def test_a_renamed_status_shows_in_the_rows_that_the_old_one_no_longer_gets():
    """Its new name shares a bucket with the commonest, and a few rows leave a third."""
    days = [(4, (50_000 + 2500 * day, 2000 + 100 * day, 170 + day % 2 * 9)) for day in range(8)]
    days.append((5, (70_100, 2700, 165)))
    history = [
        Measurement(
            f"run {day}",
            MONDAY + timedelta(days=day),
            sum(rows),
            {"status": Sketch("text", sum(rows), values, buckets=(*rows, *[0] * 13))},
        )
        for day, (values, rows) in enumerate(days)
    ]
    assert [one.text for one in detect({"table": history}).anomalies] == ["status has 5 values (usually 4)"]


@pytest.mark.parametrize(("earlier", "lines", "metrics"), [(40, 30, []), (2, 30, ["mix"]), (90, 80, ["mix"])])
def test_a_value_that_comes_in_rare_batches_is_known_from_the_table(earlier, lines, metrics):
    def with_payroll(rows, lines):
        return [row | {"provider": "payroll"} for row in rows[:lines]] + rows[lines:]

    loads = [with_payroll(load(0, 1000), earlier), *map(load, range(1, 9)), with_payroll(load(9), lines)]
    assert [one.metric for one in found(appended(loads))] == metrics


def test_a_small_table_keeps_its_id_wherever_that_column_stands():
    rows = [{"country": "nl", "id": f"account {number}"} for number in range(6)]
    assert [one.kind for one in found([rows, rows, rows, [*rows, rows[0]]])] == ["repeats"]


def test_negative_numbers_are_told_by_their_size():
    loads = [
        [row | {"amount": -row["amount"] * (100 if day == 3 else 1)} for row in load(day)] for day in range(4)
    ]
    assert found(appended(loads))[0].text.startswith("the typical size of amount rose")
