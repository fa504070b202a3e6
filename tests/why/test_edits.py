from dataclasses import replace

import pytest

from dbt_provenance.graph.figures import Logic
from tests.why.stories import LINES_SQL, Story, amount


@pytest.mark.parametrize(
    ("changed", "expected"),
    [
        ((), []),
        (["stars"], []),
        (["amount"], [("lines", "code_change")]),
        ([None], [("lines", "code_change")]),
    ],
)
def test_an_edit_counts_for_what_it_touches(changed, expected):
    assert Story().rows(items=[1000, 1000]).edit(1, changed).causes() == expected


def test_an_edit_that_was_taken_back_or_moved_no_figure_is_no_cause():
    assert Story().rows(items=[1000] * 3).edit(1, ["amount"]).edit(2, version="lines").causes() == []
    answer = Story().rows(items=[1000] * 2).edit(1, ["amount"]).column("lines.amount", amount).why()
    assert answer.status == "healthy"
    assert "lines was edited" in answer.notes[0]


def test_a_variable_is_a_cause_when_it_changes_unless_it_always_does():
    def causes(*values):
        story = Story().rows(items=[1000] * len(values))
        for turn, value in enumerate(values):
            story.edit(turn, ["amount"], f"v{value}")
            story.code[f"v{value}"] = replace(
                story.code["lines"], id=f"v{value}", variables={"var:rate": value}
            )
        return [(one.kind, one.evidence) for one in story.why().causes]

    assert causes(1, 1, 2) == [
        (
            "code_change",
            "the var rate, which lines uses, was edited, changing amount: `1` became `2`",
        )
    ]
    assert causes(1, 2, 3, 4) == causes(1, 1, 1) == []


def test_a_seed_is_a_cause_when_it_is_edited_but_not_when_it_grows():
    assert Story().rows(items=[1000, 1000]).seed("items", "a", "b").causes() == [("items", "value_shift")]
    assert Story().rows(items=[1000, 1010]).seed("items", "a", "b").causes() == []


def test_an_edit_to_a_line_that_begins_as_a_diffs_heading_does_is_quoted_whole():
    story = Story().rows(items=[1000] * 3).edit(1, version="old").edit(2, ["amount"], version="new")
    assert story.why().causes[0].evidence.endswith("`-- old` became `-- new`")


def test_a_build_that_fails_after_an_edit_says_so():
    story = Story().rows(items=[1000, 1000]).edit(1).fail("lines", "error", "division by zero")
    assert "lines fails to build since it was edited (division by zero)" in story.why().causes[0].evidence


@pytest.mark.parametrize(
    ("lost", "cause"), [("stars", ("reviews", "schema_change")), ("note", ("lines", "code_change"))]
)
def test_a_column_that_a_macro_fills_with_nulls_is_traced_to_the_source_that_lost_it(lost, cause):
    story = Story().rows(items=[1000] * 3).schema("reviews", {lost: "int"}, {lost: "int"}, {"id": "text"})
    story.builder.add(
        "lines", {"id": "items.id", "stars": ""}, rows="join:reviews.item_id", materialization="table"
    )
    story.logic["lines"] = [
        Logic(0, {None: "rows", "stars": "read"}),
        Logic(2, {None: "rows", "stars": "null"}),
    ]
    story.column("lines.stars", lambda turn, row: None if turn == 2 else 1 + row % 5)
    [found] = story.why("lines.stars").causes
    assert (found.node, found.kind) == cause
    assert (found.path[0], found.path[-1]) == (found.node, "lines")


@pytest.mark.parametrize(
    ("setting", "causes"),
    [
        ("unique_key=['id', 'stars']", [("lines", "code_change")]),
        ("unique_key='id', lookback=0", [("lines", "code_change")]),
        ("unique_key='id', sql_header='set time zone 9;'", [("lines", "code_change")]),
        ('unique_key = "id", tags="daily"', []),
    ],
)
def test_a_setting_in_the_models_file_counts_if_it_bears_on_its_rows(setting, causes):
    story = Story().rows(items=[1000] * 2).edit(1)
    for version, written in (("lines", "unique_key='id'"), ("edited", setting)):
        story.code[version] = replace(story.code[version], code=f"{{{{ config({written}) }}}} {LINES_SQL}")
    assert story.causes() == causes


def test_an_edit_that_was_not_tried_and_moved_no_figure_says_so():
    answer = Story().rows(items=[1000] * 3).edit(2, ["amount"]).why()
    assert answer.notes[0] == "The edit to lines was not tried on the data, so its effect is not known."


@pytest.mark.parametrize(
    ("materialized", "causes"), [("table", []), ("incremental", [("lines", "code_change")])]
)
def test_a_view_may_become_a_table_though_its_sql_holds_the_day(materialized, causes):
    story = Story().rows(items=[1000] * 2).edit(1, [None])
    for version, setting in (("lines", "view"), ("edited", materialized)):
        story.code[version] = replace(story.code[version], code=LINES_SQL, config={"materialized": setting})
    assert story.causes() == causes
