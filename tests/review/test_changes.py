"""What counts as a change, and what it reaches."""

import pytest

STG = "select id, customer, {}, status, note from @raw.orders"


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT id,customer, -- who\n  amount /* cents */, status,\n\n note FROM @raw.orders",
        "select o.id, o.customer, o.amount as amount, o.status, o.note from @raw.orders as o",
        "with renamed as (select * from @raw.orders) select id, customer, amount, status, note from renamed",
        "select * from @raw.orders",
    ],
)
def test_another_way_to_write_the_same_query_is_no_change(diff, sql):
    diff.after.model("stg", sql)
    assert diff.changes() == {}
    assert "No column, filter or join changed" in diff.run("--fail-on", "any").stdout


def test_a_new_formula_reaches_only_what_reads_the_column(diff):
    diff.after.model("stg", STG.format("amount / 100 as amount"))
    [(name, change)] = diff.changes().items()
    assert (name, change["breaking"], change["impact"]) == (
        "stg.amount recomputed",
        False,
        ["wide", "revenue"],
    )
    assert [one["columns"] for one in change["affected"]] == [["amount"], ["total"]]
    assert "100" in change["after"]


def test_a_change_in_an_inner_cte_is_seen_under_the_same_outer_expression(diff):
    sql = "with a as (select amount * {} as x from @raw.orders) select x + 1 as y from a"
    diff.before.model("m", sql.format(2))
    diff.after.model("m", sql.format(3))
    assert list(diff.changes()) == ["m.y recomputed"]


def test_a_column_that_decides_rows_reaches_all_below_them(diff):
    diff.after.model("stg", "select id, customer, amount, lower(status) as status, note from @raw.orders")
    assert diff.changes()["stg.status recomputed"]["impact"] == ["open", "wide", "open_count"]


def test_a_new_column_shows_wherever_a_star_passes_it_on(diff):
    diff.after.model("stg", STG.format("amount, amount * 0.2 as tax"))
    changes = diff.changes()
    assert list(changes) == ["stg.tax added", "wide.tax added"]
    assert changes["wide.tax added"]["follows"] == {"node": "model.shop.stg", "column": "tax"}
    assert changes["stg.tax added"]["impact"] == ["wide"]


def test_a_rename_is_one_change_and_is_followed_through_a_star(diff):
    diff.after.model("stg", "select id, customer, amount, status, note as remark from @raw.orders")
    changes = diff.changes()
    assert list(changes) == ["stg.note renamed", "wide.note renamed"]
    assert [(one["after"], one["breaking"]) for one in changes.values()] == [("remark", False)] * 2


def test_one_column_swapped_for_another_is_no_rename(diff):
    diff.after.model("open", "select customer from @stg where status = 'open'")
    assert set(diff.changes()) == {"open.id removed", "open.customer added"}


@pytest.mark.parametrize(
    ("before", "after", "kind", "shown"),
    [
        ("where amount > 10", "where amount > 20", "filter_changed", "WHERE amount > 20"),
        ("", "where note is null", "filter_changed", "WHERE note IS NULL"),
        ("", "limit 5", "filter_changed", "LIMIT 5"),
        ("join @open using (id)", "left join @open using (id)", "join_changed", "LEFT JOIN"),
        ("join @open o on o.id = s.id", "join @open o on o.id = s.customer", "join_changed", "s.customer"),
        ("group by s.status", "group by s.status, s.note", "grouping_changed", "s.note"),
    ],
)
def test_changed_clauses_are_named_and_reach_every_reader(diff, before, after, kind, shown):
    diff.before.model("m", f"select s.status from @stg as s {before}")
    diff.after.model("m", f"select s.status from @stg as s {after}")
    diff.both(lambda shop: shop.model("counted", "select count(*) as n from @m"))
    [(name, change)] = diff.changes().items()
    assert (name, change["impact"]) == (f"m {kind}", ["counted"])
    assert shown in change["after"]


def test_a_filter_on_a_column_that_is_computed_differently_changes_rows(diff):
    sql = "with a as (select id, amount * {} as x from @stg) select id from a where x > 1"
    diff.before.model("m", sql.format(2))
    diff.after.model("m", sql.format(3))
    assert list(diff.changes()) == ["m rows_changed"]


def test_two_catalogs_show_a_type_change_and_where_it_flows(diff):
    diff.after.source("orders", id="INTEGER", customer="INTEGER", amount="DOUBLE", status="TEXT", note="TEXT")
    change = diff.changes()["raw.orders.amount retyped"]
    assert (change["before"], change["after"], change["impact"]) == (
        "INTEGER",
        "DOUBLE",
        ["stg", "wide", "revenue"],
    )


@pytest.mark.parametrize(
    ("before", "after", "is_retyped"),
    [
        ("cast(amount as int)", "amount::bigint", True),
        ("cast(amount as decimal(10, 2))", "cast(amount as decimal(10, 4))", True),
        ("amount", "cast(amount as text)", True),
        ("amount", "cast(amount as int4)", False),
        ("cast(amount as int)", "cast(amount + 1 as integer)", False),
    ],
)
def test_a_cast_shows_a_type_change_before_anything_is_built(diff, before, after, is_retyped):
    diff.catalogs = ("current", None)
    diff.before.model("stg", STG.format(f"{before} as amount"))
    diff.after.model("stg", STG.format(f"{after} as amount"))
    assert ("stg.amount retyped" in diff.changes()) is is_retyped


def test_new_and_deleted_models_and_settings(diff):
    diff.before.model("old", "select id from @stg")
    diff.after.model("new", "select id from @stg")
    diff.after.model("wide", "select * from @stg", config={"materialized": "table"})
    changes = diff.changes()
    assert set(changes) == {"old removed", "new added", "wide reconfigured"}
    assert not any(change["breaking"] for change in changes.values())


@pytest.mark.parametrize("key", ["incremental_predicates", "merge_update_columns", "column_types"])
def test_a_setting_in_yaml_that_changes_what_is_written(diff, key):
    for side, value in ((diff.before, "id"), (diff.after, "amount")):
        side.model("wide", "select * from @stg", config={key: {value: "text"} if "types" in key else [value]})
    assert set(diff.changes()) == {"wide reconfigured"}


def test_sql_that_cannot_be_read_is_never_called_unchanged_unless_its_tokens_are(diff):
    diff.before.model("stg", "select id, ) from @raw.orders")
    diff.after.model("stg", "SELECT id ,) -- still broken\n from @raw.orders")
    assert diff.changes() == {}
    diff.after.model("stg", "select customer, ) from @raw.orders")
    assert list(diff.changes()) == ["stg unverified"]
    diff.run("--fail-on", "breaking")
    diff.run("--fail-on", "risky", code=1)


@pytest.mark.parametrize(("code", "expected"), [("x  =  1  # one", []), ("x = 2", ["py unverified"])])
def test_a_python_model_changes_when_its_syntax_tree_does(diff, code, expected):
    diff.before.model("py", "x = 1", language="python")
    diff.after.model("py", code, language="python")
    assert list(diff.changes()) == expected


def test_only_what_the_changed_column_leads_to_is_traced(diff):
    for number in range(20):
        parent = f"chain{number - 1}" if number else "open"
        diff.both(lambda shop, n=number, parent=parent: shop.model(f"chain{n}", f"select id from @{parent}"))
    diff.after.model("stg", STG.format("amount + 1 as amount"))
    assert diff.answer()["traced"] == len(["stg", "wide", "revenue", "open"])


def test_a_table_of_the_same_name_elsewhere_is_another_table(diff):
    diff.both(lambda shop: shop.model("orders", "select id from @raw.orders where id > 0"))
    diff.before.model("m", "select id from @raw.orders")
    diff.after.model("m", "select id from @orders")
    changes = diff.changes()
    assert list(changes) == ["m.id recomputed", "m rows_changed"]
    assert changes["m.id recomputed"]["after"] == "from orders.id"


def test_an_edit_for_later_runs_shows_though_dbt_compiled_a_first_run(diff):
    code = "select id from @stg {%% if is_incremental() %%} where %s > 1 {%% endif %%}"
    first_run = 'select id from "db"."analytics"."stg"'
    for shop, column in ((diff.before, "id"), (diff.after, "amount")):
        shop.model("m", code % column, config={"materialized": "incremental"}, compiled_code=first_run)
    assert list(diff.changes()) == ["m filter_changed"]


def test_a_filter_is_shown_with_the_columns_that_it_bears_on(diff):
    sql = """with a as (select id, sum(amount) as x from @stg where status = '{}' group by id)
        select s.id, a.x as total from @stg as s left join a using (id)"""
    diff.before.model("m", sql.format("fee"))
    diff.after.model("m", sql.format("sale"))
    change = diff.changes()["m filter_changed"]
    assert change["summary"] == "its filters changed for total"
    assert (change["before"], change["after"]) == ("a: WHERE status = 'fee'", "a: WHERE status = 'sale'")
