"""An incremental model has the lineage of both kinds of run, whichever one dbt compiled."""

import json

import pytest

from tests.extraction.targets import Target, edges, steps, traced

PEOPLE = '"db"."raw"."people"'
RESULTS = "https://schemas.getdbt.com/dbt/run-results/v6.json"
OWN = '"db"."analytics"."m"'
CONTACT = (
    "select id, {%% if is_incremental() %%} 'x' {%% else %%} %s {%% endif %%} as contact from @raw.people"
)


@pytest.fixture
def shop():
    target = Target().source("people", id="INTEGER", email="TEXT", phone="TEXT", seen="DATE")
    return target.macro("clean", "name", "lower({{ name }})")


def incremental(shop, folder, code, compiled):
    shop.model("m", code, config={"materialized": "incremental"}, compiled_code=compiled)
    return traced(shop, folder)["m"]


def test_a_macro_in_the_branch_that_was_not_compiled_is_rendered(shop, tmp_path):
    code = CONTACT % "{{ clean('email') }}"
    first, later = (
        incremental(shop, tmp_path, code, f"select id, {value} as contact from {PEOPLE}")
        for value in ("lower(email)", "'x'")
    )
    assert first == later
    assert (later.status, edges(later)["contact"]) == ("resolved", {"people.email"})
    assert steps(later, "contact") == ["first run: contact = lower(email)", "later runs: contact = 'x'"]


@pytest.mark.parametrize(
    "unknown",
    [
        "{{ run_query('select 1').columns[0][0] }}",
        "{{ env_var('COLUMN') | lower }}",
        "{{ var('column', 'email') }}",
        "{% if target.name == 'prod' %} email {% else %} phone {% endif %}",
        "{% if 'a' ~ env_var('X') == 'ab' %} email {% else %} phone {% endif %}",
        "{% for name in run_query('select 1') %} {{ name }} {% endfor %}",
        "{{ 1 / 0 }}",
        "{{ ''.__class__.__mro__ }}",
    ],
)
def test_what_cannot_be_rendered_is_unresolved_and_no_constant(shop, tmp_path, unknown):
    model = incremental(shop, tmp_path, CONTACT % unknown, f"select id, 'x' as contact from {PEOPLE}")
    assert model.status == "partial"
    assert "on a full refresh: a part of its SQL could not be rendered" in model.reason
    assert [column.status for column in model.columns] == ["resolved", "unresolved"]
    assert edges(model) == {"id": {"people.id"}, "contact": set()}


def test_variables_are_read_from_the_project_beside_the_folder(shop, tmp_path):
    (tmp_path / "dbt_project.yml").write_text("name: shop\nvars: {column: email, shop: {column: phone}}")
    code = CONTACT % "{{ var('column', 'seen') }} || {{ var('other', 'id') }}"
    model = incremental(shop, tmp_path / "target", code, f"select id, 'x' as contact from {PEOPLE}")
    assert (model.status, edges(model)["contact"]) == ("resolved", {"people.phone", "people.id"})


@pytest.mark.parametrize(
    "condition",
    [
        "{{ only_new() }}",
        "{% if is_incremental() and 1 == 1 %} where seen > '2020-01-01' {% endif %}",
        "{% set later = is_incremental() %}{{ \"where seen > '2020-01-01'\" if later }}",
        "{% if not should_full_refresh() %} where seen > '{{ var('since') }}' {% endif %}",
        "{% if load_relation(this) is not none %} where seen > '2020-01-01' {% endif %}",
        "{{ adapter.dispatch('new', 'shop')() }}",
    ],
)
def test_the_question_may_be_asked_in_any_way(shop, tmp_path, condition):
    shop.macro("only_new", "", "{% if is_incremental() %}{{ return('where seen > 1') }}{% endif %}")
    shop.macro("default__new", "", "where id > 1").macro("duckdb__new", "", "{{ shop.only_new() }}")
    model = incremental(shop, tmp_path, f"select id from @raw.people {condition}", f"select id from {PEOPLE}")
    assert (model.status, [source.column for source in model.rows]) == ("resolved", ["seen"])


def test_what_both_branches_share_is_taken_from_the_compiled_sql(shop, tmp_path):
    code = """select {{ pkg.star('x') }}, {% if target.name == 'a' %} phone {% endif %} from @raw.people
        {% if is_incremental() %} where seen > 1 {% endif %}"""
    model = incremental(shop, tmp_path, code, f"select id, email, phone from {PEOPLE}")
    assert (model.status, list(edges(model))) == ("resolved", ["id", "email", "phone"])
    assert [source.column for source in model.rows] == ["seen"]


def test_a_branch_may_list_the_columns_of_a_relation(shop, tmp_path):
    every = (
        "{{ adapter.get_columns_in_relation(source('raw', 'people')) | map(attribute='name') | join('||') }}"
    )
    model = incremental(shop, tmp_path, CONTACT % every, f"select id, 'x' as contact from {PEOPLE}")
    assert (model.status, len(edges(model)["contact"])) == ("resolved", 4)


def test_a_watermark_is_no_part_of_the_lineage(shop, tmp_path):
    code = """select id from @raw.people {% if is_incremental() %}
        {% set last = run_query('select max(id), max(email) from ' ~ this).rows[0] %}
        where id > {{ last[0] }} and email > '{{ last[1] }}' {% endif %}"""
    one, other = (
        incremental(shop, tmp_path, code, f"select id from {PEOPLE} where id > {n} and email > '{email}'")
        for n, email in ((7, "ann@example.org"), (9, "bob@example.org"))
    )
    assert one == other
    assert steps(one, "id") == ["later runs: WHERE id > '<varies>' AND email > '<varies>'"]


@pytest.mark.parametrize(
    ("code", "compiled"),
    [
        ("select id from @raw.people {% if is_incremental() %} {{ pkg.join() }} {% endif %}", ""),
        ("select id from @raw.people {% if is_incremental() %} where 1 {% endif %}", "limit 5"),
        ("{{ whole() }}", ""),
    ],
)
def test_every_column_is_in_doubt_if_the_other_run_may_differ_anywhere(shop, tmp_path, code, compiled):
    shop.macro("whole", "", "{% if env_var('X') and is_incremental() %}{% endif %}")
    model = incremental(shop, tmp_path, code, f"select id from {PEOPLE} {compiled}")
    assert (model.status, model.columns[0].status) == ("partial", "partial")
    assert edges(model) == {"id": {"people.id"}}


@pytest.mark.parametrize(
    ("first", "later", "only_distinct"),
    [
        ("distinct id from @raw.people", "id from @raw.people group by id", []),
        ("id from @raw.people", "distinct id from @raw.people", ["id"]),
    ],
)
def test_a_row_input_is_under_distinct_only_if_neither_run_groups_on_it(
    shop, tmp_path, first, later, only_distinct
):
    code = f"select {{% if is_incremental() %}} {later} {{% else %}} {first} {{% endif %}}"
    lineage = incremental(shop, tmp_path, code, f"select {first}".replace("@raw.people", PEOPLE))
    assert [(source.column, source.subtype) for source in lineage.rows] == [("id", "GROUP_BY")]
    assert [source.column for source in lineage.distinct] == only_distinct


@pytest.mark.parametrize(("command", "status"), [("build", "resolved"), (None, "partial")])
def test_a_branch_may_depend_on_the_command(shop, tmp_path, command, status):
    results = {"metadata": {"dbt_schema_version": RESULTS}, "results": [], "args": {"which": command}}
    (tmp_path / "run_results.json").write_text(json.dumps(results))
    code = CONTACT % "{% if flags.WHICH in ('run', 'build') %} email {% else %} phone {% endif %}"
    model = incremental(shop, tmp_path, code, f"select id, 'x' as contact from {PEOPLE}")
    assert (model.status, edges(model)["contact"]) == (status, {"people.email"} if command else set())
