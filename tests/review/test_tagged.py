"""Tagged data that reaches somewhere new."""

import pytest


@pytest.fixture
def diff(diff):
    diff.both(
        lambda shop: shop.model("people", "select id from @raw.people").model("list", "select * from @people")
    )
    return diff


def tagged(diff):
    return {name: change["summary"] for name, change in diff.changes().items() if change["tag"]}


def test_each_new_place_is_reported_with_its_path(diff):
    diff.after.model("people", "select id, lower(email) as contact from @raw.people")
    assert list(tagged(diff)) == ["people.contact tag_spread", "list.contact tag_spread"]
    assert (
        diff.changes()["list.contact tag_spread"]["after"]
        == "raw.people.email → people.contact → list.contact"
    )
    diff.run("--fail-on", "tag_spread", code=1)
    diff.run("--fail-on", "breaking")


@pytest.mark.parametrize(
    "sql",
    ["select id from @raw.people where email is not null", "select count(email) as id from @raw.people"],
)
def test_filtering_and_counting_spread_nothing(diff, sql):
    diff.after.model("people", sql)
    assert tagged(diff) == {}


def test_a_hash_arrives_masked_and_dropping_it_is_reported(diff):
    diff.after.model("people", "select md5(email) as id from @raw.people")
    assert tagged(diff)["list.id tag_spread"] == "pii data now reaches it, masked"
    diff.before.model("people", "select md5(email) as id from @raw.people")
    diff.after.model("people", "select email as id from @raw.people")
    assert tagged(diff)["list.id tag_spread"] == "pii data is no longer masked here"


def test_a_renamed_column_is_no_new_place(diff):
    diff.before.model("people", "select email from @raw.people")
    diff.after.model("people", "select email as address from @raw.people")
    assert tagged(diff) == {}


def test_a_new_model_and_a_new_exposure_are_new_places(diff):
    diff.both(lambda shop: shop.model("people", "select email from @raw.people"))
    diff.after.model("export", "select email from @list").exposure("mailer", "people")
    assert set(tagged(diff)) == {"export.email tag_spread", "mailer tag_spread"}


def test_a_tag_that_a_rename_left_behind_in_yaml(diff):
    docs = {"note": {"tags": ["secret"]}}
    diff.before.model("notes", "select note from @stg", docs=docs)
    diff.after.model("notes", "select note as remark from @stg", docs=docs)
    assert tagged(diff) == {"notes.remark tag_removed": "no longer tagged secret"}


def test_clearing_a_tag_is_reported_with_its_reason(diff):
    docs = {"email": {"meta": {"provenance": {"clear_tags": {"pii": "staff only"}}}}}
    diff.before.model("people", "select email from @raw.people")
    diff.after.model("people", "select email from @raw.people", docs=docs)
    assert tagged(diff) == {"people.email tag_removed": "no longer tagged pii: staff only"}
