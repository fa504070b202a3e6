"""`diff --data` says that no value changed only of what it compared, after a build that tried the edit."""

import shutil

import pytest

pytestmark = pytest.mark.slow

RAW = """
    create schema raw;
    create table raw.events as select n as id, n * 100 as cents, date '2025-01-01' as seen_on
    from generate_series(1, 20) as t (n)
"""
SOURCES = "sources: [{name: raw, tables: [{name: events}]}]"
EVENTS = "select id, seen_on, FORMULA as cents from {{ source('raw', 'events') }} where id >= FIRST"
MERGED = "{{ config(materialized='incremental', unique_key='id') }}" + EVENTS
FILTERED = MERGED + " {% if is_incremental() %} and seen_on > date 'SINCE' {% endif %}"
NOT_FULL = "its last build is not known to have been full"
NOT_INCREMENTAL = "an edit is to its incremental runs"


class Review:
    """One model, built as the base and then edited in a branch's schema."""

    def __init__(self, project, template, path="models/latest.sql"):
        self.project, self.template, self.path = project, template, path
        project.warehouse.query(RAW)
        project.write({"models/sources.yml": SOURCES})
        self.build()
        shutil.copytree(project.folder / "target", project.folder / "prod")
        project.env["PROVENANCE_SCHEMA"] = "branch"

    def build(self, *flags, formula="cents", first="0", since="2026-01-01"):
        sql = self.template.replace("FORMULA", formula).replace("FIRST", first).replace("SINCE", since)
        self.project.write({self.path: sql})
        self.project.dbt("build", *flags)

    def expect(self, code, words):
        command = ("diff", "--state", "prod", "--data", "--fail-on", "data_changed")
        assert words in " ".join(self.project.provenance(*command, code=code).output.split())

    def expect_after(self, command, code, words):
        """The answer must not depend on which command wrote target/ last."""
        self.expect(code, words)
        self.project.dbt(*command.split())
        self.expect(code, words)


@pytest.fixture
def project(make_project, warehouse_name):
    return make_project(warehouse_name, macros_only=True)


def test_a_model_that_asks_whether_its_run_is_incremental(project):
    review = Review(project, FILTERED)
    review.build(formula="cents + 0")
    review.expect_after("compile", 0, "1 model compared, no value changed")
    review.build(formula="cents * 2")
    review.expect_after("docs generate", 2, NOT_FULL)
    review.build("--full-refresh", formula="cents * 2")
    review.expect(1, "latest.cents: sum rose")
    review.build("--full-refresh", since="2027-01-01")
    review.expect_after("compile", 2, NOT_INCREMENTAL)
    review.build(since="2028-01-01")
    review.expect_after("compile", 0, "no value changed in the part compared")


def test_a_merge_that_never_asks(project):
    review = Review(project, MERGED)
    review.build()
    review.build(first="5")
    review.expect_after("compile", 2, NOT_FULL)
    review.build("--full-refresh", first="5")
    review.expect(1, "4 rows removed")
    review.build("--full-refresh", first="1")
    review.expect_after("compile", 0, "1 model compared, no value changed")

    project.configure(models={"shop": {"+full_refresh": False}})
    review.build("--full-refresh", first="5")
    review.expect(2, NOT_FULL)


def test_a_setting_that_was_edited_after_the_build(project):
    project.configure(models={"shop": {"+materialized": "incremental", "+unique_key": "id"}})
    review = Review(project, EVENTS)
    review.build("--full-refresh")
    project.configure(models={"shop": {"+materialized": "incremental", "+unique_key": "cents"}})
    project.dbt("compile")
    review.expect(2, "it has not been built since it was edited")


def test_a_macro_or_an_ephemeral_model_that_was_edited_after_the_build(project):
    macro = "{{% macro priced() %}} cents * {} {{% endmacro %}} "
    parent = "{{{{ config(materialized='ephemeral') }}}} select {} as rate /* hunter22 ******* */"
    project.configure(models={"shop": {"+materialized": "table"}}, vars={"password": "hunter22"})
    project.write({"macros/priced.sql": macro.format(1), "models/rates.sql": parent.format(1)})
    template = (
        "select id, {{ priced() }} * rate as cents from {{ source('raw', 'events') }}, {{ ref('rates') }}"
    )
    review = Review(project, template)
    project.write({"macros/priced.sql": macro.format("1 + 0")})
    review.build()
    review.expect_after("compile", 0, "1 model compared, no value changed")
    for edit, rate in ((2, 1), ("1 + 0", 2)):
        project.write({"macros/priced.sql": macro.format(edit), "models/rates.sql": parent.format(rate)})
        project.dbt("compile")
        review.expect(2, "it has not been built since it was edited")


def test_a_snapshot_keeps_rows_from_before_the_edit(project):
    config = "{{ config(unique_key='id', strategy='timestamp', updated_at='seen_on') }}"
    snapshot = "{% snapshot latest %}" + config + EVENTS + "{% endsnapshot %}"
    review = Review(project, snapshot, "snapshots/latest.sql")
    review.build()
    review.build("--full-refresh", formula="cents * 2")
    review.expect(2, NOT_FULL)


def test_a_materialized_view_is_only_refreshed(make_project):
    project = make_project("postgres", macros_only=True)
    review = Review(project, "{{ config(materialized='materialized_view') }}" + EVENTS)
    review.build()
    review.build(formula="cents * 2")
    review.expect(2, NOT_FULL)
    review.build("--full-refresh", formula="cents * 2")
    review.expect(1, "latest.cents: sum rose")


def test_a_model_that_was_not_compared_is_not_counted(project):
    project.configure(models={"shop": {"+materialized": "table"}})
    project.write({"models/total.sql": "select sum(cents) as cents from {{ ref('latest') }}"})
    review = Review(project, EVENTS)
    project.warehouse.query("update raw.events set cents = cents + 1")
    review.template = EVENTS.replace("seen_on", "seen_on + 0 as seen_on")
    review.build()
    review.expect(0, "1 model compared, no value changed in the columns that the edits reach.")
