from datetime import timedelta
from random import Random

import pytest

from dbt_provenance.errors import WarehouseError
from dbt_provenance.graph.runs import UnfinishedRun
from dbt_provenance.warehouses import engine_for
from tests.why.stories import BOTH, START, Story, amount, cents, null, spoilt


def test_it_tells_the_origin_the_step_the_run_and_the_repair():
    story = Story().rows(products=[1200, 1200, 900, 900], lines=[1000, 1000, 750, 750])
    story.builder.node("board", "exposure", parents=("totals",))
    [cause] = story.why("totals.amount").causes
    assert cause.evidence.startswith("in products, row count fell from 1,200 to 900")
    assert (cause.path, cause.run.id, cause.good_run.id) == (("products", "lines", "totals"), "run2", "run1")
    assert (cause.repair, cause.reaches) == ("dbt build --select source:products+", ("board",))


def test_a_table_that_is_only_looked_up_reaches_only_its_columns():
    story = Story().rows(reviews=[500, 5])
    assert story.causes("lines.amount") == []
    assert story.causes("lines.stars") == [("reviews", "volume")]


def test_repeated_keys_reach_every_column_through_a_left_join():
    story = Story().rows(reviews=[500, 900], lines=[1000, 1400])
    story.column("reviews.item_id", lambda turn, row: row % 500)
    assert story.causes() == [("reviews", "duplicates")]


def test_counts_alone_point_at_repeated_keys():
    story = Story().rows(items=[1000] * 3, products=[1200, 1200, 1300], lines=[1000, 1000, 2900])
    assert story.causes() == [("products", "duplicates")]


def test_rows_that_nothing_joins_to_are_no_cause():
    assert Story().rows(items=[1000, 1050], products=[1200, 600]).causes() == []


def test_a_slight_change_counts_when_it_accounts_for_a_large_one():
    assert Story().rows(products=[1200, 1190], lines=[1000, 600]).causes() == [("products", "volume")]


def test_a_change_that_a_table_has_not_been_rebuilt_with_is_not_its_cause():
    story = Story().rows(lines=[1000, None], totals=[1, None]).column("items.amount", spoilt(1, cents))
    assert story.causes("totals.amount") == []
    assert story.causes("items.amount") == [("items", "value_shift")]


def test_a_change_of_unit_is_named():
    story = Story().rows(items=[1000, 1000]).column("items.amount", spoilt(1, cents))
    [cause] = story.column("lines.amount", spoilt(1, cents)).why().causes
    assert "about 100 times smaller, which looks like a change of unit" in cause.evidence


def test_figures_that_did_not_move_rule_a_change_out():
    story = Story().rows(items=[1000, 1000]).column("items.amount", spoilt(1, null, range(300)))
    assert story.column("lines.amount", amount).causes() == []


def test_the_newer_of_two_faults_comes_first_and_since_hides_the_older():
    story = Story().rows(products=[1200, 1200, 900, 900], lines=[1000, 1000, 750, 750])
    story.column(BOTH, spoilt(3, cents))
    assert story.causes() == [("items", "value_shift"), ("products", "volume")]
    assert story.causes(since=2) == [("items", "value_shift")]


def test_a_fault_is_not_forgotten_as_the_table_grows_back():
    assert Story().rows(items=[800, 900, 1000, 750, 850, 950, 1050, 1150]).causes() == [("items", "volume")]


def test_a_fault_in_the_data_outranks_an_edit_in_its_way():
    story = Story().rows(products=[1200, 1200, 900], lines=[1000, 1000, 750]).edit(2, [None])
    assert story.causes() == [("products", "volume"), ("lines", "code_change")]


def test_a_renamed_column_is_the_cause_of_the_failure_that_it_brings():
    story = Story().rows(items=[1000, 1000]).schema("items", {"id": "int"}, {"item_id": "int"})
    story.fail("lines", "error", 'column "id" does not exist').fail("totals", "skipped")
    [cause] = story.why("totals.amount").causes
    assert (cause.node, cause.column, cause.kind) == ("items", "id", "schema_change")
    assert "renamed to item_id" in cause.evidence
    assert cause.evidence.endswith("so totals was not rebuilt")


def test_a_failing_test_is_followed_to_its_source():
    story = Story().rows(items=[1000, 1000]).test("lines.amount", "not_null", "pass", "fail")
    assert story.causes("totals.amount") == [("items", "nulls")]


@pytest.mark.parametrize(
    ("statuses", "failures", "is_news"),
    [
        (("pass", "warn"), None, True),
        ((None, "warn"), None, True),
        (("warn", "warn"), (2, 300), True),
        (("warn", "warn"), (2, 3), False),
    ],
)
def test_a_test_that_warns_is_never_ignored(statuses, failures, is_news):
    answer = Story().rows(items=[1000, 1000]).test("lines", "mine", *statuses, failures=failures).why()
    said = answer.causes[0].evidence if is_news else " ".join(answer.notes)
    assert "the test mine of lines warns" in said
    assert bool(answer.causes) == is_news


def test_a_failed_test_is_mentioned_though_its_cause_has_since_been_repaired():
    story = Story().rows(items=[1000] * 4).column(BOTH, spoilt(2, null, range(300), until=3))
    answer = story.test("lines.amount", "not_null", "pass", "pass", "fail").why()
    assert not answer.causes
    assert answer.notes[0] == "By its last result, the test not_null of lines.amount fails."


def test_a_freshness_check_that_was_removed_is_not_blamed():
    story = Story().rows(items=[1000] * 3).test("items", "freshness", "pass", "fail")
    assert story.causes() == []
    assert story.change("items", details={"freshness": True}).causes() == [("items", "stale")]


def test_nothing_changed_in_the_first_run():
    story = Story().rows(items=[1000]).column(BOTH, spoilt(0, null, range(300)))
    assert story.why().status == "no_history"
    answer = story.test("lines.amount", "not_null", "fail").why()
    assert [(one.node, one.kind, one.good_run) for one in answer.causes] == [("items", "nulls", None)]
    assert "changed" not in answer.summary


def test_an_effect_that_came_before_a_cause_is_not_cited():
    story = Story().rows(items=[1000] * 4).edit(3, ["amount"])
    story.column(
        "lines.amount", lambda turn, row: None if turn and row < 300 else amount(turn, row) + 99 * (turn == 3)
    )
    [edit] = [one for one in story.why().causes if one.kind == "code_change"]
    assert "null" not in edit.evidence
    assert edit.confidence == "medium"


def test_a_dozen_zeros_are_no_change_of_unit():
    story = Story().rows(items=[1000, 1012]).column(BOTH, spoilt(1, lambda value: 0, range(1000, 1012)))
    [cause] = story.why().causes
    assert "zero" in cause.evidence
    assert "unit" not in cause.evidence


def test_it_says_how_much_of_a_total_a_cause_accounts_for():
    story = Story().rows(items=[1000, 1500, 2000, 2500]).column(BOTH, spoilt(3, null, range(2000, 2150)))
    answer = story.why()
    assert answer.summary.startswith("The total of lines.amount grew 30% less than usual")
    assert answer.causes[0].share > 0.95


def test_a_total_s_gain_is_held_against_that_of_runs_at_the_same_hour():
    story = Story().rows(items=[1000, 1100, 1200, 1800, 1900, 2000, 2600, 2700, 2800, 3400])
    story.step = timedelta(hours=8)
    answer = story.column(BOTH, spoilt(9, null, range(2800, 3100))).why()
    assert answer.summary.startswith("The total of lines.amount grew 50% less than usual")


def test_without_rights_to_the_data_it_answers_from_the_record():
    class Refusing:
        engine, render = engine_for("postgres"), staticmethod(lambda relation: relation.fqn)

        def transaction(self):
            raise WarehouseError("permission denied for table items")

    answer = Story().rows(items=[1000, 1000]).column(BOTH, spoilt(1, cents)).why(warehouse=Refusing())
    assert [(one.node, one.segment) for one in answer.causes] == [("items", None)]
    assert "from the record alone: permission denied" in answer.notes[-1]


def test_a_source_is_stale_when_others_went_on_loading():
    story = Story().rows(items=[1000, 1100, 1200, 1200], reviews=[500, 550, 600, 650])
    story.step = timedelta(minutes=1)
    assert story.causes() == [("items", "stale")]


def test_a_source_is_stale_after_long_enough_though_nothing_else_loads():
    assert Story().rows(items=[1000, 1100, 1200, 1300, 1300, 1300, 1300]).causes() == [("items", "stale")]


def test_the_side_of_a_join_that_stood_still_is_stale_only_if_it_used_to_grow():
    counts = {"items": [1000, 1100, 1200, 1300], "lines": [1000, 1100, 1200, 1220]}
    assert Story().rows(**counts, products=[1200, 1201, 1202, 1202]).causes() == [("products", "stale")]
    assert Story().rows(**counts).causes() == [("lines", "volume")]


def test_a_table_that_an_unfinished_run_may_have_built_is_not_called_stale():
    story = Story().rows(items=[1000, 1100, 1200], lines=[1000, 1100, None])
    assert story.causes() == [("lines", "stale")]
    story.unknown["lines"] = UnfinishedRun("killed", START, None)
    assert story.causes() == []


def test_what_read_an_unknown_build_is_not_blamed_first():
    story = Story().rows(items=[1000, None, None], lines=[1000, None, None], totals=[200, None, 60])
    story.unknown["lines"] = UnfinishedRun("run1", START, frozenset({"lines"}))
    assert story.causes("totals") == [("lines", "unknown_build"), ("totals", "volume")]


def test_nothing_is_wrong_is_said_only_of_what_was_measured():
    story = Story().rows(items=[1000, 1000])
    assert story.why("items.amount").summary.startswith("Only row counts were measured")
    story.column("items.id", lambda turn, row: row)
    assert story.why("items.amount").summary.startswith("Not compared in full: items.amount")
    assert story.column("items.amount", amount).why("items.amount").summary.startswith("Nothing is wrong")
    story.readings = {
        name: [one._replace(rows=None) for one in series] for name, series in story.readings.items()
    }
    assert story.why().status == "unknown"


@pytest.mark.parametrize(
    ("missing", "cause"), [("items", ("items", "schema_change")), ("line_items", ("lines", "build_failure"))]
)
def test_a_source_is_missing_only_if_the_error_names_it(missing, cause):
    story = Story().rows(items=[1000, 1000]).fail("items", "success")
    assert story.fail("lines", "error", f'relation "s.{missing}" does not exist').causes() == [cause]


def test_a_source_that_is_replaced_daily_is_stale_when_it_stays_the_same():
    story = Story().rows(items=[1000 + 100 * turn for turn in range(6)])
    story.column("reviews.stars", lambda turn, row: 1 + Random(min(turn, 4) * 1000 + row).randrange(5))
    [cause] = story.why("lines.stars").causes
    assert (cause.node, cause.kind) == ("reviews", "stale")


@pytest.mark.parametrize(("hours", "causes"), [(24, [("reviews", "stale")]), (2, [])])
def test_a_run_that_repairs_one_source_finds_no_other_stale(hours, causes):
    story = Story().rows(items=[1000, 1100, 1200, 1300, 1400], reviews=[500, 550, 600, 650, 650])
    story.delays[4] = timedelta(hours=hours - 24)
    assert story.causes("lines.stars") == causes


def test_a_type_that_loses_its_fractions_is_a_cause_and_one_that_gains_them_is_not():
    for types, causes in (
        (("decimal(6,2)", "integer"), [("items", "schema_change")]),
        (("integer", "double"), []),
    ):
        story = Story().rows(items=[1000, 1000]).schema("items", *({"amount": one} for one in types))
        assert story.causes() == causes


@pytest.mark.parametrize(
    ("measured", "causes"), [("items.amount products.id reviews.stars", []), ("", ["lines"])]
)
def test_a_model_is_blamed_for_what_it_inherited_only_if_its_inputs_were_not_measured(measured, causes):
    story = Story().rows(items=[1000] * 4).column(measured, amount)
    answer = story.column("lines.amount", spoilt(3, lambda one: one * 100)).why()
    assert [one.node for one in answer.causes] == causes
    assert causes or answer.summary.startswith(
        "No cause was found upstream, but in lines, the typical amount"
    )


@pytest.mark.parametrize(("edits", "causes"), [([4], [("reviews", "value_shift")]), ([2, 4], [])])
def test_one_row_of_a_small_table_is_a_cause_if_its_rows_never_change(edits, causes):
    def stars(turn, row):
        return 1 + row % 5 if row else 3 + sum(turn >= one for one in edits)

    assert Story().rows(reviews=[50] * 5).column("reviews.stars", stars).causes("lines.stars") == causes


@pytest.mark.parametrize("lines", [[*range(1000, 7000, 1000), 6000], [40] * 7], ids=["it grew", "by month"])
def test_a_time_in_the_future_is_the_cause_of_an_incremental_that_gains_nothing(lines):
    def time(turn, row):
        return START + timedelta(days=9999 if row == 5500 else row // 1000, hours=-2)

    story = Story().rows(items=range(1000, 8000, 1000), lines=lines)
    story.builder.source("items", "id", "product_id", "amount", "at")
    story.builder.add(
        "lines", {"amount": "items.amount"}, rows="where:items.at", materialization="incremental"
    )
    [cause] = story.column("items.at", time).why().causes
    assert cause.evidence.startswith("items.at has a time in the future")


def test_a_source_that_stays_stale_is_dated_by_its_first_missed_load():
    def time(turn, row):
        return START + timedelta(days=row // 1000, hours=-2)

    story = Story().rows(items=[*range(1000, 9000, 1000), 8000, 8000, 8000]).column("items.at", time)
    [cause] = story.why().causes
    assert (cause.kind, cause.good_run.id) == ("stale", "run7")


def test_a_table_that_hardly_grows_is_seen_to_double_on_a_first_weekend():
    counts = [4807, 4809, 4813, 4822, 4825, 9662]
    assert Story().rows(items=counts).causes("items") == [("items", "volume")]


def test_an_edit_that_halts_a_growing_table_is_not_ruled_out_by_its_count():
    story = Story().rows(
        items=[1000, 1100, 1200, 1300, 1400],
        lines=[1000, 1100, 1200, 1300, 1300],
        totals=[10, 11, 12, 13, 13],
    )
    assert story.edit(4, [None]).causes("totals")[0] == ("lines", "code_change")


def test_an_older_cause_comes_second_and_does_not_borrow_a_later_ones_effect():
    def stars(turn, row):
        return 0 if turn >= 3 and row % 10 == 0 else 3

    story = Story().rows(items=[1000] * 9).column("reviews.stars", stars)
    story.builder.add("lines", {"amount": "items.amount reviews.stars"}, materialization="table")
    story.column("items.amount", spoilt(8, cents))
    story.column("lines.amount", lambda turn, row: spoilt(8, cents)(turn, row) + 30 * (not stars(turn, row)))
    first, second = story.why().causes
    assert (first.node, second.node) == ("items", "reviews")
    assert "in lines" in first.evidence
    assert "in lines" not in second.evidence


def test_a_large_load_where_none_was_expected():
    counts = [1000, 1008, 1011, 1011, 1911]
    assert (
        Story().rows(items=counts).why().causes[0].evidence.startswith("items got 900 new rows (usually 0)")
    )
