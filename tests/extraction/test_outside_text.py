"""Text from a variable reaches neither an answer nor the cache, unless it is a name."""

import sqlite3
import zlib
from contextlib import closing

import pytest

from dbt_provenance.dbt_host.target_folder import TargetFolder
from tests.extraction.targets import Target, edges, run, traced

ORDERS = '"db"."raw"."orders"'


def shop(code, compiled):
    target = Target().source("orders", id="int", zonecode="text")
    return target.model("paid", f"{code} from @raw.orders", compiled_code=f"{compiled} from {ORDERS}")


def extracted(folder):
    """What `extract` prints, cold and warm, and what it caches."""
    printed = [run("extract", "--target-path", folder, "--format", each).output for each in ("json", "text")]
    with closing(sqlite3.connect(folder / "provenance/lineage_cache.sqlite")) as cache:
        cached = [zlib.decompress(one).decode() for (one,) in cache.execute("select lineage from traced")]
    assert cached
    return "\n".join([*printed, *cached]).lower()


def test_a_variable_is_found_in_a_macro_that_is_only_dispatched(tmp_path):
    target = shop("select {{ adapter.dispatch('salted')() }} as a", "select md5('canary') as a")
    target.macro("default__salted", "", "md5('{{ env_var('SALT') }}')")
    text = extracted(target.write(tmp_path))
    assert "canary" not in text and "md5('<env_var:salt#" in text


@pytest.mark.parametrize("is_set", [True, False])
@pytest.mark.parametrize(
    "value",
    ["canary", "CANARY_9", "canary-birdsong", "canary.birdsong.org", "canary birdsong", '"a canary!"'],
)
@pytest.mark.parametrize("form", ["select id, {}", "select id, (select 1 where id = {}) as a"])
def test_a_value_that_names_nothing_is_a_placeholder(tmp_path, monkeypatch, form, value, is_set):
    if is_set:
        monkeypatch.setenv("KEY", value)
    before = shop("select id", "select id").write(tmp_path / "before")
    after = shop(form.format("{{ env_var('KEY') }}"), form.format(value)).write(tmp_path / "after")
    texts = [
        run("diff", "--state", before, "--target-path", after, "--format", each).output
        for each in ("text", "json", "markdown")
    ]
    text = "\n".join([*texts, extracted(after)]).lower()
    assert "<env_var:key#" in text or "cannot parse" in text
    assert "canary" not in text and "birdsong" not in text


def test_a_value_that_is_a_word_of_some_macro_is_hidden_too(tmp_path, monkeypatch):
    monkeypatch.setenv("KEY", "canary")
    target = shop("select {{ env_var('KEY') }} as a", "select canary as a").macro("other", "", "canary")
    assert "canary" not in extracted(target.write(tmp_path))


@pytest.mark.parametrize("is_recorded", [True, False])
def test_a_name_from_a_variable_keeps_its_lineage_beside_one_that_names_nothing(tmp_path, is_recorded):
    form = "select {} as a, (select t.{} from (select 1 as n) as t) as b"
    target = shop(form.format("{{ var('zone') }}", "{{ var('key') }}"), form.format("zonecode", "canary"))
    if not is_recorded:
        target.tables.clear()
    paid = traced(target, tmp_path)["paid"]
    assert edges(paid) == {"a": {"orders.zonecode"}, "b": set()}
    assert "canary" not in repr(paid)


def test_a_mistake_in_the_code_is_named_and_hides_nothing(tmp_path):
    target = shop("select id as {{ var('name') }}, typo", "select id as chosen, typo")
    paid = traced(target, tmp_path)["paid"]
    assert edges(paid) == {"chosen": {"orders.id"}, "typo": set()}
    assert paid.unbound == ("typo",)


@pytest.mark.parametrize("installed", ["dbt_packages", "vendor"])
def test_a_variable_in_a_packages_yaml_is_found_wherever_packages_are_installed(
    tmp_path, monkeypatch, installed
):
    monkeypatch.setenv("KEY", "canary-birdsong")
    (tmp_path / "dbt_project.yml").write_text(f"name: shop\npackages-install-path: {installed}")
    (package := tmp_path / installed / "other").mkdir(parents=True)
    (package / "m.yml").write_text("models: [{name: m, description: \"see {{ env_var('KEY') }}\"}]")
    fields = {"package_name": "other", "patch_path": "other://m.yml", "description": "see canary-birdsong"}
    folder = Target().model("m", "select 1 as n", **fields).write(tmp_path / "target")
    assert TargetFolder(folder).project.nodes["model.shop.m"].description.startswith("see <env_var:KEY#")
