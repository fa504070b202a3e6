"""What the run and `why` say of the faults in `three_days`."""

import pytest

from integration_tests.contract.three_days import ThreeDays

pytestmark = pytest.mark.slow

ENDLESS = """
    select sum(a.id + 1) as pairs from {{ source('till', 'price_list') }} as a
    {% for name in 'bcdefg' %} cross join {{ source('till', 'price_list') }} as {{ name }} {% endfor %}
    where a.id + b.id + c.id + d.id + e.id + f.id + g.id > 0"""


@pytest.fixture(scope="module")
def days(shop):
    return ThreeDays(shop)


def needs_the_newest_day(shop):
    if not shop.engine.declared["day_before"]:
        pytest.skip("a filter does not cut what a scan is billed")


def gaps_of(shop, name):
    asked = f"select gap from daily_lineage.measurements where node_id like '%.{name}' order by execution_ts"
    return [(gap or "").lower() for [gap] in shop.rows(asked)]


def test_healthy_days_get_no_warning(days):
    assert "[WARNING] provenance" not in days.printed_when_healthy


def test_one_bad_load_shows_among_rewritten_rows(shop, days):
    """It is told by a time that no model reads."""
    assert "till.deals: amount is null in 40% of 100 new or changed rows (usually 0%)" in days.printed
    [cause] = days.why("amounts.amount")["causes"]
    assert len(shop.rows(cause["query"])) == 40


def test_one_bad_load_shows_in_the_newest_day_of_a_large_table(shop, days):
    needs_the_newest_day(shop)
    reason = "it is past measure_budget, so only the 100 rows of its newest day by loaded_at could be read"
    # Where the catalog gives no size, the first run finds it out.
    assert gaps_of(shop, "events")[1:] == [reason, reason]
    assert "events: amount is null in 30% of 100 new rows (usually 0%)" in days.printed


@pytest.mark.parametrize("source", ["sales", "all_sales"], ids=["measured whole", "by its newest day"])
def test_the_rows_show_a_segment_that_the_sketches_do_not(shop, days, source):
    if source == "all_sales":
        needs_the_newest_day(shop)
    assert ("newest day" in gaps_of(shop, source)[-1]) == (source == "all_sales")
    assert days.why(f"{source}_by_day.amount", "--record-only")["causes"] == []
    [cause] = days.why(f"{source}_by_day.amount")["causes"]
    assert (cause["column"].lower(), cause["segment"]["column"].lower()) == ("amount", "shop_id")
    assert (cause["segment"]["values"], len(shop.rows(cause["query"]))) == ([3], 10)


def test_copies_show_where_no_one_column_is_the_key(shop, days):
    if not shop.engine.declared["checksum"]:
        pytest.skip("It has no checksum of a row.")
    assert "till.lines: 9.1% of 1,100 rows are copies of others\n" in days.printed


def test_an_edit_is_tried_on_today_s_inputs(days):
    [cause] = days.why("takings.price")["causes"]
    assert "lowers its price by 20%" in cause["evidence"].lower()
    assert (cause["segment"]["column"].lower(), cause["segment"]["values"]) == ("channel", ["app"])


def test_an_edit_that_changes_no_row_is_no_cause(days):
    assert days.why("halves.price")["causes"] == []


@pytest.mark.only_on("duckdb", "postgres", "redshift", "trino")
def test_a_query_that_would_run_for_days_is_cancelled(days):
    """The other engines' stand-ins cannot cancel a query."""
    for sql in (ENDLESS, ENDLESS.replace("a.id + 1", "a.id + 2")):
        days.project.write({"models/endless.sql": sql})
        days.project.dbt("run", "--select", "endless")
    answer = days.why("endless.pairs", "--timeout", "3")
    assert [cause["kind"] for cause in answer["causes"]] == ["code_change"]
    assert answer["notes"][0] == "The edit to endless was not tried on the data, so its effect is not known."
