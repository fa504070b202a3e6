"""What hooks write is part of a model's lineage."""

import json

import pytest

from tests.extraction.targets import Target, edges, run, steps, traced

PEOPLE = "{{ source('raw', 'people') }}"
FILL = f"update {{{{ this }}}} t set contact = p.email from {PEOPLE} p where p.id = t.id"


@pytest.fixture
def shop():
    docs = {"email": {"tags": ["pii"]}}
    return Target().source("people", docs, id="INTEGER", email="TEXT", phone="TEXT", gone="BOOLEAN")


def hooked(shop, sql="select id, phone as contact from @raw.people", pre=(), post=(), **config):
    hooks = {"pre-hook": [{"sql": one} for one in pre], "post-hook": [{"sql": one} for one in post]}
    return shop.model("m", f"-- @raw.people\n{sql}", config={"materialized": "table", **hooks, **config})


def answer(folder, *arguments):
    return json.loads(run(*arguments, "--artifacts", "--target-path", folder, "--format", "json").stdout)


@pytest.mark.parametrize(
    ("hooks", "contact", "rows"),
    [
        ([FILL], "phone email id", ""),
        (["update {{ this }} set contact = md5(id)"], "id", ""),
        (["update {{ this }} set contact = null where id > 1"], "phone id", ""),
        ([f"insert into {{{{ this }}}} select id, email from {PEOPLE} where gone"], "phone email", "gone"),
        (
            [f"delete from {{{{ this }}}} where id in (select id from {PEOPLE} where gone)"],
            "phone",
            "id gone",
        ),
        (
            [
                f"merge into {{{{ this }}}} t using {PEOPLE} p on p.id = t.id "
                "when matched then update set contact = p.email"
            ],
            "phone email",
            "id",
        ),
        (
            [
                f"create temp table a as select email from {PEOPLE}; create temp table b (x text)",
                "insert into b select * from a; update {{ this }} set contact = (select max(x) from b)",
            ],
            "email",
            "",
        ),
        (["{{ fill() }}"], "phone email id", ""),
        (
            ["grant update on {{ this }} to {{ env_var('ROLE') }}", "create index i on {{ this }} (id)"],
            "phone",
            "",
        ),
        (["insert into {{ target.schema }}.log values ('{{ this }}', '{{ invocation_id }}')"], "phone", ""),
        (["insert into {{ env_var('AUDIT') }}.log (n) select count(*) from {{ this }}"], "phone", ""),
        (["insert into analytics.log select count(*) from {{ this }}"], "phone", ""),
        (["copy (select * from {{ this }}) to 'out.parquet' (format parquet)"], "phone", ""),
        (["{{ provenance.gate() }}", "{{ audit('start') }}"], "phone", ""),
    ],
)
def test_post_hooks(shop, tmp_path, hooks, contact, rows):
    shop.macro("fill", "", f"{{% set sql %}}{FILL}{{% endset %}}{{% do run_query(sql) %}}")
    shop.macro("audit", "what", "{% if target.name == 'prod' %}insert into log values (1){% endif %}")
    model = traced(hooked(shop, post=hooks).recorded("log", n="INTEGER"), tmp_path)["m"]
    assert (model.status, model.reason, model.tables, model.writes) == (
        "resolved",
        None,
        ("db.raw.people",),
        (),
    )
    assert edges(model) == {"id": {"people.id"}, "contact": {f"people.{name}" for name in contact.split()}}
    assert {source.column for source in model.rows} == set(rows.split())


def test_a_hooks_steps_follow_the_models_own(shop, tmp_path):
    found = steps(traced(hooked(shop, post=[FILL]), tmp_path)["m"], "contact")
    assert found[0] == "contact = phone"
    assert {"post-hook: WHERE p.id = t.id", "post-hook: contact = p.email"} <= set(found)


@pytest.mark.parametrize(
    ("hooks", "expected"),
    [
        (
            ["alter table {{ this }} add column extra text", FILL.replace("contact", "extra")],
            "id contact extra",
        ),
        (["alter table {{ this }} rename column contact to number"], "id number"),
        (["alter table {{ this }} drop column contact"], "id"),
        (["alter table {{ this }} add primary key (id)"], "id contact"),
    ],
)
def test_a_hook_may_alter_the_columns(shop, tmp_path, hooks, expected):
    hooked(shop, post=hooks).recorded("m", **dict.fromkeys(expected.split(), "TEXT"))
    model = traced(shop, tmp_path)["m"]
    assert (model.reason, list(edges(model))) == (None, expected.split())
    assert edges(model).get("number", {"people.phone"}) == {"people.phone"}
    assert "people.email" in edges(model).get("extra", {"people.email"})


@pytest.mark.parametrize("setting", ["pre", "sql_header"])
def test_a_temporary_table_is_looked_through(shop, tmp_path, setting):
    hook = f"create or replace temp table picked as select lower(email) as mail from {PEOPLE} where not gone;"
    hooked(shop, "select * from picked", **{setting: [hook] if setting == "pre" else hook})
    model = traced(shop, tmp_path)["m"]
    assert (model.status, model.tables, edges(model)) == (
        "resolved",
        ("db.raw.people",),
        {"mail": {"people.email"}},
    )
    assert steps(model, "mail") == ["pre-hook: WHERE NOT gone", "pre-hook: mail = lower(email)"]


def test_a_statement_that_the_models_own_code_sends_counts_too(shop, tmp_path):
    create = f"create temp table picked as select email from {PEOPLE}"
    shop.macro("prepare", "", f"{{% call statement('x') %}}{create}{{% endcall %}}")
    code = "{{ prepare() }} select * from picked -- @raw.people"
    model = traced(shop.model("m", code, compiled_code="select * from picked"), tmp_path)["m"]
    assert (model.status, edges(model)) == ("resolved", {"email": {"people.email"}})


@pytest.mark.parametrize(("materialized", "rows"), [("incremental", {"gone", "id"}), ("table", set())])
def test_a_pre_hook_changes_only_a_table_that_is_kept(shop, tmp_path, materialized, rows):
    hook = f"delete from {{{{ this }}}} where id in (select id from {PEOPLE} where gone)"
    model = traced(hooked(shop, pre=[hook], materialized=materialized), tmp_path)["m"]
    assert {source.column for source in model.rows} == rows


@pytest.mark.parametrize(
    "hook",
    ["call fill_in('{{ this }}')", "{{ moody() }}", "update {{ this }} set {{ env_var('SET') }}", "update ("],
)
def test_a_hook_that_cannot_be_read_leaves_the_model_as_one_that_may_carry_a_tag(shop, tmp_path, hook):
    shop.macro("moody", "", f"{{% if env_var('X') %}}{FILL}{{% endif %}}")
    hooked(shop, post=[hook]).model("next", "select contact from @m")
    model = traced(shop, tmp_path)["m"]
    assert (model.status, "post-hook" in model.reason) == ("partial", True)
    may = {(one["node"], one["column"]) for one in answer(tmp_path, "tagged", "pii")["may"]}
    assert may >= {("model.shop.m", "contact"), ("model.shop.next", "contact")}


def test_a_hook_may_write_another_table(shop, tmp_path):
    hooks = [
        "create table export.mailing as select contact from {{ this }}",
        "insert into db.analytics.other (note) select contact from {{ this }}",
        "create table export.scratch as select * from {{ this }}; drop table export.scratch",
    ]
    hooked(shop, "select email as contact from @raw.people", post=hooks).model("other", "select 'a' as note")
    folder = shop.write(tmp_path)
    assert {(one["fqn"], one["column"]) for one in answer(folder, "tagged", "pii")["columns"]} == {
        ("db.raw.people", "email"),
        ("db.analytics.m", "contact"),
        ("db.export.mailing", "contact"),
        ("db.analytics.other", "note"),
    }


@pytest.mark.parametrize(
    "hook",
    [
        "create table export.a as select * from {{ this }}; create table export.b as select * from export.a;"
        "drop table export.a, export.b",
        "select * into temp scratch from {{ this }}",
    ],
)
def test_a_table_that_does_not_last_is_no_output(shop, tmp_path, hook):
    model = traced(hooked(shop, post=[hook]), tmp_path)["m"]
    assert (model.status, model.writes) == ("resolved", ())


def test_a_cte_that_deletes_the_models_rows_leaves_it_partial(shop, tmp_path):
    hook = "with old as (delete from {{ this }} where id < 9 returning id) insert into a.b (id) table old"
    model = traced(hooked(shop, post=[hook]), tmp_path)["m"]
    assert (model.status, model.reason) == ("partial", "in a post-hook: a CTE that writes is not supported")


def test_an_edit_to_a_hook_is_a_change(shop, tmp_path):
    before = hooked(shop).write(tmp_path / "before")
    after = hooked(shop, post=[FILL]).write(tmp_path / "after")
    found = json.loads(run("diff", "--state", before, "--target-path", after, "--format", "json").stdout)
    changes = {change["kind"]: change for change in found["changes"]}
    assert "post-hook: contact = p.email" in changes["recomputed"]["after"]
    assert changes["tag_spread"]["column"] == "contact"
