from types import SimpleNamespace

import pytest
from dbt_common.clients import jinja

from dbt_provenance.dbt_host.compiled_macros import use_compiled_macros

MACRO = SimpleNamespace(package_name="provenance", macro_sql="{% macro double(n) %}{{ n * 2 }}{% endmacro %}")


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(jinja.template_cache, "file_cache", {})
    return tmp_path


def double_in_a_new_run(number):
    jinja.template_cache.file_cache = {}
    use_compiled_macros(SimpleNamespace(macros={"double": MACRO}))
    return jinja.template_cache.get_node_template(MACRO).module.dbt_macro__double(number)


def test_a_second_run_compiles_nothing(cache, monkeypatch):
    assert double_in_a_new_run(2) == "4"
    monkeypatch.delattr(jinja.jinja2.Environment, "compile")
    assert double_in_a_new_run(3) == "6"


def test_a_damaged_file_is_written_again(cache):
    double_in_a_new_run(2)
    [file] = cache.glob("dbt-provenance/macros/*")
    file.write_bytes(file.read_bytes()[:50])
    assert double_in_a_new_run(3) == "6"
    assert file.stat().st_size > 50


def test_a_cache_that_cannot_be_written_is_no_fault(cache):
    (cache / "dbt-provenance").touch()
    assert double_in_a_new_run(2) == "4"
