"""`diff --data` through the command, on tables that are really built."""

import json
import shutil

import pytest

from dbt_provenance.analysis.data_diff import matching
from tests.extraction.targets import run
from tests.review.builds import Builds, by_name, causes, rows

STAGING = "select id as order_id, day, method, cents / 100 as amount, email, salary from @raw.orders"
EDITED = STAGING.replace(
    "cents / 100", "case when method = 'voucher' then cents / 10000 else cents / 100 end"
)
ORDERS = """
    select n as id, date '2025-01-01' + cast(n // 10 as int) as day,
      ['card', 'cash', 'voucher'][n % 3 + 1] as method,
      1000 * (n + 1) as cents, 'person' || n || '@example.com' as email, 777000 + n as salary
    from range(60) as t (n)
"""


@pytest.fixture
def builds(tmp_path):
    return Builds(tmp_path)


@pytest.fixture
def shop(builds):
    builds.source("orders", ORDERS, {"email": {"tags": ["pii"]}})
    builds.model("stg", STAGING, config={"materialized": "view"})
    builds.model("orders", "select * from @stg")
    builds.model("revenue", "select day, count(*) as n, sum(amount) as revenue from @orders group by day")
    builds.model("cards", "select order_id, amount from @orders where method = 'card'")
    builds.model("card_total", "select sum(amount) as total from @cards")
    builds.model("methods", "select distinct method from @orders")
    for version in (builds.base, builds.branch):
        version.exposure("finance", "revenue").exposure("card_report", "card_total")
    return builds


def edit(shop, sql):
    shop.branch.model("stg", sql, config={"materialized": "view"})
    shop.build()


def pair(builds, before, after, **config):
    """One model over no source."""
    builds.model("m", before, after, config)
    builds.build()


def test_an_edit_is_followed_as_far_as_values_differ(shop):
    edit(shop, EDITED)
    answer = shop.answer()
    data = by_name(answer)
    assert {name: (one["key"], one["key_from"], list(one["columns"])) for name, one in data.items()} == {
        "stg": (["order_id"], "likely columns", ["amount"]),
        "orders": (["order_id"], "a parent's key", ["amount"]),
        "revenue": (["day"], "its grain", ["revenue"]),
        "cards": (["order_id"], "a parent's key", ["amount"]),
    }
    assert answer["spared"] == ["model.shop.methods", "model.shop.card_total"]
    amount = data["orders"]["columns"]["amount"]
    assert (rows(data["orders"]), amount["changed"]) == ((60, 60, 0, 0, 20), 20)
    assert (amount["sum"], amount["mean"]["before"]) == ({"before": 18300, "after": 12063}, 305)
    assert amount["segment"] == {"column": "method", "values": ["voucher"]}
    assert causes(data["revenue"]["columns"]["revenue"]) == ["stg.amount"]
    assert (data["stg"]["reaches"], data["cards"]["reaches"]) == (["exposure.shop.finance"], [])
    assert answer["budget"] == {"rows": 100_000_000, "used": 292}

    printed = shop.run("--fail-on", "data_changed", "--examples", "1", code=1).stdout
    assert printed.startswith("revenue.revenue: sum fell 34%, from 18,300 to 12,063.\n")
    assert "confined to: method = 'voucher'" in printed and "Changes that move data\n  stg.amount" in printed
    assert "~ order_id = 11, amount: 120.0 → 1.2" in printed


def test_each_of_two_edits_gets_its_own_differences(shop):
    edit(shop, EDITED + " where method <> 'cash'")
    data = shop.data()
    assert (rows(data["stg"]), causes(data["stg"])) == ((60, 40, 0, 20, 20), ["stg"])
    assert data["stg"]["segments"] == {"added": None, "removed": {"column": "method", "values": ["cash"]}}
    assert causes(data["orders"]["columns"]["amount"]) == ["stg.amount"]
    assert {name: causes(one) for name, one in data["revenue"]["columns"].items()} == {
        "n": ["stg"],
        "revenue": ["stg", "stg.amount"],
    }


@pytest.mark.parametrize("name", ["presence", "n_after"])
@pytest.mark.parametrize("key", ["n as id", "n % 20 as lot"])
def test_a_column_of_any_name_may_be_a_segment(builds, key, name):
    sql = f"select {key}, ['in', 'out', 'late', 'ill'][n % 4 + 1] as {name} from range(80) as t (n)"
    pair(builds, sql, f"{sql} where n % 4 <> 1")
    diff = builds.data()["m"]
    assert rows(diff) == (80, 60, 0, 20, 0)
    assert diff["segments"]["removed"] == {"column": name, "values": ["out"]}


def test_each_column_has_its_own_segment(builds):
    sql = "select n as id, n % 4 as shop, {} as a, {} as b, {} as c from range(80) as t (n)"
    both, one = "case when n % 4 < 2 then 1 else 0 end", "case when n % 4 = 1 then 1 else 0 end"
    pair(builds, sql.format(0, 0, 0), sql.format(both, one, both))
    segments = {name: one["segment"]["values"] for name, one in builds.data()["m"]["columns"].items()}
    assert segments == {"a": [0, 1], "b": [1], "c": [0, 1]}


def test_a_refactoring_is_proven(shop):
    edit(shop, f"with renamed as ({STAGING}) select * from renamed")
    printed = " ".join(shop.run("--fail-on", "data_changed").stdout.split())
    assert (
        printed.startswith("1 model compared, no value changed.") and "Not compared: 5 downstream" in printed
    )
    assert len(shop.data()["stg"]["columns"]) == 5


def test_with_no_edit_nothing_is_read(shop):
    edit(shop, f"-- a comment\n{STAGING}")
    assert (shop.answer()["data"], shop.answer()["budget"]["used"]) == ([], 0)


def test_the_case_of_a_text_is_an_edit(builds):
    pair(builds, "select 1 as id, 'A' as k", "select 1 as id, 'a' as k")
    assert causes(builds.data()["m"]["columns"]["k"]) == ["m.k"]


def test_rows_loaded_since_the_base_was_built_are_not_blamed_on_the_edit(shop):
    shop.build(shop.base)
    shop.sql("insert into raw.orders select * replace (id + 100 as id) from raw.orders limit 4")
    shop.branch.model("stg", EDITED, config={"materialized": "view"})
    shop.build(shop.branch)
    orders = shop.data()["orders"]
    assert (rows(orders), orders["causes"]) == ((60, 64, 4, 0, 20), [])
    assert [one["kind"] for one in orders["other_causes"]] == ["sources_loaded"]
    assert causes(orders["columns"]["amount"]) == ["stg.amount"]
    assert "no edit explains it: raw.orders may have been loaded" in shop.run().stdout


@pytest.mark.parametrize("size", ["n", "1"])
def test_what_differs_in_every_build_spoils_no_proof(builds, size):
    sql = f"select {size} as id, random() as noise, 'now()' as word from range(9) as t (n)"
    pair(builds, sql, f"select * from ({sql}) as same")
    found = builds.data()["m"]
    if found["key"]:
        noise = found["columns"]["noise"]
        assert (noise["changed"], noise["causes"], noise["other_causes"][0]["kind"]) == (
            9,
            [],
            "not_deterministic",
        )
    else:
        assert found["notes"] == ["Rows without a key are compared without noise, which always differs."]
    assert builds.run("--fail-on", "data_changed").stdout.startswith("1 model compared, no value changed")


def test_a_load_is_not_put_down_to_a_function_of_uuids_that_is_deterministic(builds):
    uuid = "'00000000-0000-{}000-8000-000000000000'::uuid"
    builds.source("things", f"select 1 as id, {uuid.format(4)} as token")
    sql = "select id, uuid_extract_version(token) as version from @raw.things"
    builds.model("m", sql, f"select * from ({sql}) as same")
    builds.build(builds.base)
    builds.sql(f"update raw.things set token = {uuid.format(7)}")
    builds.build(builds.branch)

    [cause] = builds.data()["m"]["columns"]["version"]["other_causes"]
    assert cause["kind"] == "sources_loaded"
    builds.run("--fail-on", "data_changed", code=1)


def test_a_sum_that_reads_the_clock_still_shows_an_edit(shop):
    shop.model("recent", "select sum(case when day < current_date then amount end) as total from @stg")
    edit(shop, STAGING + " where id > 0")
    total = shop.data()["recent"]["columns"]["total"]
    assert (causes(total), total["other_causes"][0]["kind"]) == (["stg"], "not_deterministic")


def test_keys_come_from_what_the_project_states_and_are_checked(builds):
    sql = "select n % 2 as a, n // 2 as b, n + 10 as code, {} as v from range(8) as t (n)"
    stated = {
        "keyed": {"config": {"unique_key": "a, b"}},
        "constrained": {"constraints": [{"type": "primary_key", "columns": ["b", "a"]}]},
        "tested": {},
        "wrong": {"config": {"unique_key": "a"}},
    }
    for name, fields in stated.items():
        builds.model(name, sql.format(1), sql.format(2), **fields)
    builds.branch.test("unique_code", "tested", "code").sections["nodes"]["test.shop.unique_code"].update(
        test_metadata={"name": "unique"}
    )
    builds.model("single", "select count(*) as n from range(3)", "select count(*) + 1 as n from range(3)")
    builds.model("fanned", sql.format(1), sql.format(1) + ", range(2)", {"unique_key": "code"})
    builds.build()
    data = builds.data()
    assert {name: (one["key"], one["key_from"], rows(one)[2:]) for name, one in data.items()} == {
        "keyed": (["a", "b"], "unique_key", (0, 0, 8)),
        "constrained": (["b", "a"], "a constraint", (0, 0, 8)),
        "tested": (["code"], "a test", (0, 0, 8)),
        "wrong": (["code"], "likely columns", (0, 0, 8)),
        "single": ([], "its grain", (0, 0, 1)),
        "fanned": ([], None, (8, 0, 0)),
    }
    assert data["fanned"]["notes"] == ["The key code is no longer unique, with 8 repeated values."]
    data = builds.data("--key", "wrong.B,a", "--key", "b")
    assert (data["wrong"]["key"], data["keyed"]["key"]) == (["b", "a"], [])
    assert data["keyed"]["notes"] == ["The key b is not unique, with 4 repeated values."]


@pytest.mark.parametrize(
    ("before", "after", "changed"),
    [
        ("0.1::double + 0.2::double", "0.3::double", 0),
        ("0.1::double + 0.2::double - 0.3::double", "0::double", 0),
        ("1e-9::double", "2e-9::double", 1),
        ("0.1::float", "0.1::double", 0),
        ("'inf'::double", "1e300::double", 1),
        ("5::int", "5.00::decimal(9, 2)", 0),
        ("5::int", "'5'", 0),
        ("5.4::double", "5::int", 1),
        ("9007199254740993::bigint", "9007199254740992::hugeint", 1),
        ("timestamptz '2025-01-01 12:00+02'", "timestamptz '2025-01-01 10:00+00'", 0),
        ("timestamptz '2025-01-01 12:00+02'", "timestamp '2025-01-01 10:00'", 0),
        ("timestamptz '2025-01-01 12:00+02'", "timestamp '2025-01-01 12:00'", 1),
        ("date '2025-01-01'", "timestamp '2025-01-01 00:00'", 0),
        ("{'a': [1, null]}", "{'a': [0 + 1, null]}", 0),
        ("{'a': [1, null]}", "{'a': [1, 2]}", 1),
    ],
)
def test_values_are_compared_across_types_with_a_key_and_without(builds, before, after, changed):
    profiles = json.loads((builds.folder / "profiles.yml").read_text())
    profiles["shop"]["outputs"]["dev"]["settings"] = {"TimeZone": "Asia/Tokyo"}
    (builds.folder / "profiles.yml").write_text(json.dumps(profiles))
    for name, size in (("keyed", 1), ("keyless", 2)):
        builds.model(name, *(f"select 1 as id, {one} as v from range({size})" for one in (before, after)))
    builds.build()
    data = builds.data()
    assert (rows(data["keyed"])[2:], rows(data["keyless"])[2:]) == (
        (0, 0, changed),
        (2 * changed, 2 * changed, 0),
    )


def test_the_tolerance_can_be_set(builds):
    pair(builds, "select 1 as id, 100::double as v", "select 1 as id, 100.00000001::double as v")
    assert [rows(builds.data("--tolerance", one)["m"])[4] for one in ("0", "1e-9")] == [1, 0]


def test_renamed_columns_are_paired_and_audit_columns_are_not_compared(builds):
    builds.source("t", "select n as id, n * 2 as v from range(5) as t (n)")
    sql = "select id as {}, v as {}, uuid() as _run_id from @raw.t where id < {}"
    builds.model("m", sql.format("old_id", '"Old ""v"', 4), sql.format("new_id", '"select"', 5))
    builds.build()
    found = builds.data("--where", "new_id > 0")["m"]
    assert (found["key"], rows(found)) == (["new_id"], (3, 4, 1, 0, 0))
    assert {name: one["renamed_from"] for name, one in found["columns"].items()} == {"select": 'Old "v'}


def test_a_wide_table_takes_several_statements(builds, monkeypatch):
    monkeypatch.setattr(matching, "_MOST_COLUMNS", 2)
    sql = "select n as id, {} from range(9) as t (n)"
    edited = ", ".join(f"case when n = {n} then -1 else n end as c{n}" for n in range(5))
    pair(builds, sql.format(", ".join(f"n as c{n}" for n in range(5))), sql.format(edited))
    found = builds.data()["m"]
    assert (rows(found), [one["changed"] for one in found["columns"].values()]) == ((9, 9, 0, 0, 5), [1] * 5)


def test_what_is_missing_or_over_budget_is_named_and_proves_nothing(shop):
    shop.branch.model("stg", EDITED, config={"materialized": "view"}).model("fresh", "select 1 as id")
    del shop.branch.sections["nodes"]["model.shop.methods"]
    shop.build(shop.base, without=["cards", "card_total"])
    shop.build(shop.branch, without=["card_total"])
    answer = shop.answer("--budget", "100")
    assert {one["node"].split(".")[-1]: one["reason"] for one in answer["left_out"]} == {
        "stg": "it has more than the 99 rows that are left of the budget",
        "orders": "it has more than the 99 rows that are left of the budget",
        "cards": "the base's relation does not exist, or may not be read",
        "card_total": "it is not built in the branch's target",
    }
    data = by_name(answer)
    assert (rows(data["fresh"]), rows(data["methods"])) == ((0, 1, 1, 0, 0), (3, 0, 0, 3, 0))
    assert causes(data["revenue"]["columns"]["revenue"]) == ["stg.amount"]
    result = shop.run("--budget", "0", "--fail-on", "data_changed", code=2)
    assert "none compared" in result.stdout and "cannot be decided" in result.stderr


def test_a_refused_query_leaves_one_dataset_out_and_quotes_no_value(shop):
    shop.model("bad", "select 1 as v from @stg", "select email::int as v from @stg", {"materialized": "view"})
    edit(shop, EDITED)
    result = shop.run("--format", "json")
    answer = json.loads(result.stdout)
    assert "Warning: bad: Conversion Error" in result.stderr
    [left_out] = answer["left_out"]
    assert "refused" in left_out["reason"] and "example.com" not in json.dumps(answer)
    assert "revenue" in by_name(answer)


def test_a_branch_that_has_part_of_the_data_is_compared_on_that_part(shop):
    edit(shop, STAGING + " where day >= '2025-01-05'")
    answer = shop.answer("--where", "day >= '2025-01-05'")
    assert (rows(by_name(answer)["stg"]), answer["data_changed"]) == ((20, 20, 0, 0, 0), False)
    assert "no value changed in the part compared" in shop.run("--where", "day >= '2025-01-05'").stdout
    edit(shop, EDITED + " where day >= '2025-01-05'")
    reasons = [one["reason"] for one in shop.answer("--where", "day >= '2025-01-05'")["left_out"]]
    assert reasons == ["it lacks day, so it needs a --where of its own"] * 2


def test_a_comment_and_a_page_hold_no_value_and_no_personal_figure(shop):
    sql = EDITED.replace("email, salary", "upper(email) as email, salary * 2 as salary")
    shop.model("one", "select max(amount) as top from @stg")
    edit(shop, sql)
    page = shop.folder / "page.html"
    result = shop.run("--format", "markdown", "--examples", "5", "--output", page)
    comment = result.stdout
    assert comment.startswith("## `revenue.revenue`: sum fell 34%, from 18,300 to 12,063\n")
    assert "  - `salary`: changed, and may be personal, so no figure is shown\n" in comment
    assert "confined to: `1 value of method`" in comment and "--examples is ignored" in result.stderr
    assert "- `top`: changed in 1 of 1 row; sum fell 1.7%\n" in comment
    for shared in (comment, page.read_text()):
        assert not [one for one in ("example.com", "EXAMPLE", "777", "46,62", "590") if one in shared]
    assert "Rows by amount" in page.read_text() and "Rows by salary" not in page.read_text()
    assert shop.data()["stg"]["columns"]["salary"]["sum"] is None


def test_users_names_stay_text_in_a_page(builds):
    sql = 'select n as id, {} as "<b>x</b>" from range(9) as t (n)'
    pair(builds, sql.format("'<i>'"), sql.format("'<script>'"))
    builds.run("--output", builds.folder / "page.html")
    page = (builds.folder / "page.html").read_text()
    assert '<th scope="row">&lt;script&gt;</th>' in page and "<b>" not in page and "<script" not in page


def test_the_base_may_be_in_another_file(shop):
    (shop.folder / "old").mkdir()
    edit(shop, EDITED)
    shutil.copy(shop.folder / "db.duckdb", shop.folder / "old" / "db.duckdb")
    shop.sql("drop schema prod cascade")
    content = (shop.folder / "old" / "db.duckdb").read_bytes()
    answer = shop.answer("--base-file", shop.folder / "old" / "db.duckdb")
    assert rows(by_name(answer)["orders"]) == (60, 60, 0, 0, 20)
    assert [one["node"] for one in answer["left_out"]] == ["model.shop.stg"]
    assert (shop.folder / "old" / "db.duckdb").read_bytes() == content
    assert [file.name for file in (shop.folder / "old").iterdir()] == ["db.duckdb"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--key", "nope"], "--key names nope, which is not in any dataset"),
        (["--key", "ordrs.order_id"], "Did you mean"),
        (["--where", "nope > 1"], "--where names nope"),
        (["--where", "day > 1; drop table raw.orders"], "--where must be one condition"),
        (["--where", "day >"], "--where must be one condition"),
    ],
)
def test_a_mistyped_option_is_an_error(shop, options, message):
    edit(shop, EDITED)
    assert message in shop.run(*options, code=2).stderr


@pytest.mark.parametrize("options", [["--examples", "3"], ["--fail-on", "data_changed"]])
def test_the_options_of_data_need_it(options):
    assert "needs --data" in run("diff", "--state", "anywhere", *options, code=2).stderr
