"""The cache saves tracing, and never changes an answer."""

import json
import sqlite3
import zlib
from contextlib import closing

import pytest

from dbt_provenance.analysis.extraction import batches, cache
from dbt_provenance.tracing.project.jinja.rendering import Renderer
from tests.extraction.targets import Target, run


def shop(**columns):
    target = Target().source("orders", id="INTEGER", **columns).source("people", id="INTEGER")
    return target.model("a", "select * from @raw.orders").model("b", "select id + 1 as n from @raw.people")


@pytest.fixture
def extract(tmp_path, monkeypatch):
    """Gives the answer, and the names of the models that had to be traced for it."""
    traced, trace = [], batches.trace
    monkeypatch.setattr(batches, "trace", lambda one: traced.append(one.node_id[-1]) or trace(one))

    def extract(target, *options):
        traced.clear()
        result = run("extract", "--target-path", target.write(tmp_path), "--format", "json", *options)
        return json.loads(result.stdout), sorted(traced)

    return extract


@pytest.fixture
def file(tmp_path):
    return tmp_path / "provenance" / cache.FILE_NAME


def test_a_second_run_traces_nothing(extract):
    answer, traced = extract(shop())
    assert traced == ["a", "b"]
    assert extract(shop()) == (answer, [])


def test_the_time_of_the_run_in_a_models_sql_does_not_defeat_it(extract):
    def run_at(time):
        target = shop()
        target.model("b", f"select id, timestamp '{time.format(target.day)}' as at from @raw.people")
        target.sections["nodes"]["model.shop.b"]["raw_code"] = "select id, '{{ run_started_at }}' as at"
        return extract(target)

    answer, _ = run_at("{} 09:59:58.123456+00:00")
    assert run_at("{} 09:59:59+00:00") == (answer, [])
    assert "'<varies>'" in answer["models"]["model.shop.b"]["columns"][1]["expression"]
    assert run_at("2001-02-03 09:59:59+00:00")[1] == ["b"]


def test_new_sql_a_new_input_schema_and_a_new_tracer_each_miss(extract, monkeypatch):
    extract(shop())
    assert extract(shop().model("b", "select id from @raw.people"))[1] == ["b"]
    answer, traced = extract(shop(amount="INTEGER"))
    assert traced == ["a"]
    assert [column["name"] for column in answer["models"]["model.shop.a"]["columns"]] == ["id", "amount"]
    monkeypatch.setattr(cache, "TRACER_VERSION", "next")
    assert extract(shop())[1] == ["a", "b"]


def test_no_cache_neither_reads_nor_writes_it(extract, file):
    extract(shop(), "--no-cache")
    assert not file.parent.exists()
    extract(shop())
    assert extract(shop(), "--no-cache")[1] == ["a", "b"]


def branching(first_run, **config):
    """An incremental model, of which dbt compiled a later run."""
    code = (
        f"select {{% if is_incremental() %}} 0 {{% else %}} {first_run} {{% endif %}} as n from @raw.orders"
    )
    compiled = 'select 0 as n from "db"."raw"."orders"'
    target = Target().source("orders", id="INTEGER", amount="INTEGER")
    return target.model("m", code, config={"materialized": "incremental", **config}, compiled_code=compiled)


def inputs(answer):
    return [source["column"] for source in answer[0]["models"]["model.shop.m"]["columns"][0]["inputs"]]


FIRST_COLUMN = "{{ adapter.get_columns_in_relation(source('raw', 'orders'))[0].name }}"


@pytest.mark.parametrize("code", ["id", FIRST_COLUMN])
def test_a_second_run_renders_nothing(extract, monkeypatch, code):
    answer, _ = extract(branching(code))
    monkeypatch.setattr(Renderer, "render", lambda *_: pytest.fail("rendered again"))
    assert extract(branching(code)) == (answer, [])


def test_the_time_of_the_run_does_not_have_a_model_or_its_child_rendered_again(extract, monkeypatch):
    def run_at(time):
        target = Target().source("orders", id="INTEGER")
        stamp = f"'{target.day} {time}'"
        code = (
            "select '{{ run_started_at }}' as at from @a {% if is_incremental() %} where id > 0 {% endif %}"
        )
        config = {"materialized": "incremental", "incremental_predicates": [f"at < {stamp}"]}
        compiled = f'select {stamp} as at from "db"."analytics"."a" where id > 0'
        target.model("a", "select 1 as id, '{{ run_started_at }}'", compiled_code=f"select 1 as id, {stamp}")
        return extract(target.model("m", code, config=config, compiled_code=compiled))

    answer, _ = run_at("09:59:58")
    monkeypatch.setattr(Renderer, "render", lambda *_: pytest.fail("rendered again"))
    assert run_at("09:59:59") == (answer, [])


def test_columns_in_a_new_order_are_rendered(extract):
    for names in (["id", "amount"], ["amount", "id"]):
        target = branching(FIRST_COLUMN).source("orders", **dict.fromkeys(names, "INTEGER"))
        assert inputs(extract(target)) == names[:1]


def test_a_name_is_hidden_or_shown_by_todays_code_though_the_sql_is_the_same(extract):
    def reason(code):
        compiled = 'select canary as a from "db"."raw"."people"'
        answer, _ = extract(shop().model("b", f"select {code} as a from @raw.people", compiled_code=compiled))
        return answer["models"]["model.shop.b"]["reason"]

    hidden = reason("{{ env_var('KEY') }}")
    assert "<env_var:KEY#" in hidden and "canary" not in hidden
    assert "canary" in reason("canary")
    assert reason("{{ env_var('KEY') }}") == hidden


def test_a_new_macro_variable_or_column_is_rendered(extract, tmp_path_factory):
    for name in ("id", "amount"):
        assert inputs(extract(branching("{{ pick() }}").macro("pick", "", name))) == [name]
    for name in ("id", "amount"):
        target = branching(FIRST_COLUMN)
        assert inputs(extract(target.source("orders", **{name: "INTEGER"}))) == [name]
    project = tmp_path_factory.mktemp("project")
    folder = branching("{{ var('pick') }}").write(project / "target")
    for name in ("id", "amount"):
        (project / "dbt_project.yml").write_text(f"name: shop\nvars: {{pick: {name}}}")
        answer = json.loads(run("extract", "--target-path", folder, "--format", "json").stdout)
        assert inputs([answer]) == [name]


@pytest.mark.parametrize("setting", ["config.get('salt')", "model.config.salt"])
def test_a_setting_that_is_rendered_stays_out_of_it(extract, file, setting):
    extract(branching(f"id /* {{{{ {setting} }}}} */", salt="from-the-environment"))
    with closing(sqlite3.connect(file)) as connection:
        entries = [zlib.decompress(entry) for (entry,) in connection.execute("select lineage from traced")]
    assert entries
    assert not any(b"from-the-environment" in entry for entry in entries)


def executing(sql):
    def damage(file):
        with closing(sqlite3.connect(file)) as connection:
            connection.executescript(sql)

    return damage


DAMAGE = {
    "emptied": lambda file: file.write_bytes(b""),
    "overwritten": lambda file: file.write_bytes(b"not a database" * 500),
    "cut short": lambda file: file.write_bytes(file.read_bytes()[:5000]),
    "entries garbled": executing("update traced set lineage = x'789c00'"),
    "entries of another type": executing("update traced set lineage = 7"),
    "another layout": executing("drop table traced; create table traced (x)"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_cache_is_rebuilt(extract, file, damage):
    answer, _ = extract(shop())
    DAMAGE[damage](file)
    assert extract(shop()) == (answer, ["a", "b"])
    assert extract(shop()) == (answer, [])


def test_a_cache_that_cannot_be_made_or_is_locked_is_skipped(extract, file, monkeypatch):
    file.parent.write_text("a file is in the way")
    answer, _ = extract(shop())
    file.parent.unlink()
    extract(shop())
    monkeypatch.setattr(cache, "_WAIT_SECONDS", 0)
    with closing(sqlite3.connect(file)) as other_run:
        other_run.execute("begin exclusive")
        assert extract(shop()) == (answer, ["a", "b"])
    assert extract(shop()) == (answer, [])


def test_sql_that_never_repeats_does_not_grow_it(extract, file):
    for number in range(cache.ENTRIES_PER_NODE + 3):
        extract(Target().model("a", f"select {number} as n"))
    with closing(sqlite3.connect(file)) as connection:
        assert connection.execute("select count(*) from traced").fetchall() == [(cache.ENTRIES_PER_NODE,)]
