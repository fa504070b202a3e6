"""Removing what something still reads."""

import pytest

COLUMNS = {"id": "INTEGER", "customer": "INTEGER", "amount": "INTEGER", "status": "TEXT", "note": "TEXT"}


def without(column):
    return f"select {', '.join(name for name in COLUMNS if name != column)} from @raw.orders"


@pytest.mark.parametrize("new_catalog", ["current", "stale", None])
@pytest.mark.parametrize("old_catalog", ["current", "stale", None])
def test_an_untouched_reader_behind_a_star_breaks_whatever_the_catalogs_say(diff, old_catalog, new_catalog):
    diff.catalogs = (old_catalog, new_catalog)
    diff.both(lambda shop: shop.recorded("stg", **COLUMNS).recorded("wide", **COLUMNS))
    diff.after.model("stg", without("amount"))
    changes = diff.changes()
    assert list(changes) == ["stg.amount removed", "wide.amount removed"]
    assert [change["breaks"] for change in changes.values()] == [["revenue"], ["revenue"]]
    assert changes["stg.amount removed"]["impact"] == ["wide", "revenue"]
    diff.run("--fail-on", "breaking", code=1)
    diff.run()


@pytest.mark.parametrize(
    "reader",
    [
        "select id from @stg where note is null",
        "select id from @stg order by note",
        "with unused as (select note from @stg) select id from @stg",
        "with a as (select id, note from @stg) select id from a",
        "select * exclude (note) from @stg",
        "select a.id from @stg as a join @stg as b using (note)",
        "select note from @stg join @open using (id)",
        "select note from analytics.stg",
        "select note from db.analytics.wide",
    ],
)
def test_any_way_of_naming_the_column_breaks(diff, reader):
    diff.both(lambda shop: shop.model("reader", reader))
    diff.after.model("stg", without("note"))
    assert diff.changes()["stg.note removed"]["breaks"] == ["reader"]


def test_a_column_that_a_star_carries_and_then_drops_breaks_nothing(diff):
    diff.after.model("stg", without("note"))
    assert [change["impact"] for change in diff.changes().values()] == [["wide"], []]
    diff.run("--fail-on", "breaking", "--fail-on", "risky")
    diff.run("--fail-on", "removed", code=1)


def test_a_final_table_that_loses_a_column_to_its_star_breaks_until_it_is_edited(diff):
    diff.both(lambda shop: shop.model("published", "select * from @wide"))
    diff.after.model("stg", without("note"))
    assert diff.changes()["stg.note removed"]["breaks"] == ["published"]
    diff.after.model("published", "select id, customer, amount, status from @wide")
    diff.run("--fail-on", "breaking")


def test_a_reader_that_one_change_breaks_is_not_in_the_impact_of_another(diff):
    diff.after.model("stg", "select id, customer, amount + 1 as amount, note from @raw.orders")
    assert diff.changes()["stg.amount recomputed"]["impact"] == ["wide", "revenue"]


def test_a_rename_breaks_until_its_readers_follow(diff):
    diff.after.model("stg", "select id, customer, amount, status as state, note from @raw.orders")
    assert diff.changes()["stg.status renamed"]["breaks"] == ["open"]
    diff.after.model("open", "select id from @stg where state = 'open'")
    changes = diff.changes()
    assert "stg.status renamed" in changes
    assert not any(change["breaking"] for change in changes.values())


def test_a_reader_that_was_edited_or_is_new_breaks_too(diff):
    diff.after.model("stg", without("status")).model("fresh", "select status from @stg")
    diff.after.model("open", "select id, 1 as one from @stg where status = 'open'")
    assert diff.changes()["stg.status removed"]["breaks"] == ["fresh", "open"]


def test_a_column_that_never_existed(diff):
    diff.after.model("open", "select id from @stg where stauts = 'open'")
    change = diff.changes()["open missing"]
    assert (change["breaking"], change["summary"]) == (True, "reads stg.stauts, which does not exist")


def test_a_stale_catalog_does_not_prove_that_a_source_lacks_a_column(diff):
    diff.catalogs = ("current", "stale")
    diff.after.model("stg", "select id, customer, amount, status, note, coupon from @raw.orders")
    changes = diff.changes()
    assert {"stg.coupon added", "stg unverified"} <= set(changes)
    assert not any(change["breaking"] for change in changes.values())


def test_a_column_dropped_from_a_source(diff):
    diff.after.source("orders", **{name: kind for name, kind in COLUMNS.items() if name != "note"})
    assert diff.changes()["raw.orders.note removed"]["breaks"] == ["stg"]


def test_a_star_over_unknown_columns_that_becomes_a_list(diff):
    diff.catalogs = (None, None)
    diff.before.model("stg", "select * from @raw.orders")
    diff.after.model("stg", without("status"))
    assert diff.changes()["stg.status removed"]["breaks"] == ["open"]


def test_tests_exposures_and_contracts_need_columns_too(diff):
    def consumers(shop):
        shop.test("note_is_set", "stg", "note").test("id_is_set", "stg", "id").exposure("board", "wide")
        shop.test("short_notes", "stg", sql="select 1 from x where len(note) > 9")
        shop.test("positive", "stg", sql="select 1 from x where amount < 0")

    diff.both(consumers)
    diff.before.model("stg", without(None), contract={"enforced": True})
    diff.after.model("stg", without("note"))
    assert set(diff.changes()["stg.note removed"]["breaks"]) == {"stg", "note_is_set", "short_notes", "board"}
    assert diff.answer()["owners"] == [{"owner": "Finance", "nodes": ["exposure.shop.board"]}]


@pytest.mark.parametrize(
    ("arguments", "breaks", "may_break"),
    [
        ({"expression": "note <> status"}, ["whole"], []),
        ({"expression": "amount > 0"}, [], []),
        ({"combination_of_columns": ["id", "customer"]}, [], []),
        ({"threshold": 3}, [], ["whole"]),
    ],
)
def test_a_test_of_a_whole_table_needs_the_columns_that_it_names(diff, arguments, breaks, may_break):
    for shop in (diff.before, diff.after):
        shop.test("whole", "stg")
        shop.sections["nodes"]["test.shop.whole"]["test_metadata"] = {"name": "custom", "kwargs": arguments}
    diff.after.model("stg", without("note"))
    change = diff.changes()["stg.note removed"]
    assert (change["breaks"], change["may_break"]) == (breaks, may_break)


def test_a_reader_without_lineage_may_break(diff):
    diff.both(lambda shop: shop.model("py", "frame = @stg", language="python", compiled_code=None))
    diff.after.model("stg", without("note"))
    change = diff.changes()["stg.note removed"]
    assert (change["breaks"], change["may_break"]) == ([], ["py"])
    diff.run("--fail-on", "risky", code=1)


def test_a_union_whose_star_no_longer_fits_is_not_called_safe(diff):
    diff.both(lambda shop: shop.model("stacked", "select * from @stg union all select * from @raw.orders"))
    diff.after.model("stg", without("note"))
    diff.run("--fail-on", "risky", code=1)


def test_a_table_that_is_read_by_name_cannot_go_or_move(diff):
    diff.both(lambda shop: shop.model("by_name", "select n from analytics.open_count"))
    diff.after.model("open_count", "select count(*) as n from @open", config={"alias": "counted"})
    assert diff.changes()["open_count reconfigured"]["breaks"] == ["by_name"]
    del diff.after.sections["nodes"]["model.shop.open_count"]
    assert diff.changes()["open_count removed"]["breaks"] == ["by_name"]
