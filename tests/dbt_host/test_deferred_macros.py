from types import SimpleNamespace

import pytest
from dbt.clients.jinja import MacroGenerator, MacroStack
from dbt.context.macros import MacroNamespaceBuilder

from dbt_provenance.dbt_host.deferred_macros import defer_macros


def macro(package, name):
    sql = f"{{% macro {name}() %}}{package}.{name}{{% endmacro %}}"
    return SimpleNamespace(package_name=package, name=name, unique_id=f"{package}.{name}", macro_sql=sql)


PACKAGES = {
    package: {name: macro(package, name) for name in names}
    for package, names in {"dbt": ["run"], "shop": ["cents"], "provenance": ["gate", "stamp"]}.items()
}


@pytest.fixture
def wrapped(monkeypatch):
    """The id of each macro that is wrapped, with ours deferred."""
    monkeypatch.setattr(MacroNamespaceBuilder, "build_namespace", MacroNamespaceBuilder.build_namespace)
    defer_macros()
    ids, initialize = [], MacroGenerator.__init__

    def noting(self, macro, *arguments, **named):
        ids.append(macro.unique_id)
        initialize(self, macro, *arguments, **named)

    monkeypatch.setattr(MacroGenerator, "__init__", noting)
    return ids


def namespace_of(package):
    return MacroNamespaceBuilder("shop", package, MacroStack(), ["dbt"]).build_namespace(PACKAGES, {})


def test_a_node_pays_only_for_those_of_our_macros_that_it_calls(wrapped):
    context = dict(namespace_of("shop"))
    assert wrapped == ["dbt.run", "shop.cents"]
    assert context["provenance"]["gate"]() == "provenance.gate"
    assert wrapped[2:] == ["provenance.gate"]


def test_dispatch_finds_ours_and_misses_what_we_lack(wrapped):
    namespace = namespace_of("shop")
    assert namespace.get_from_package("provenance", "stamp")() == "provenance.stamp"
    assert namespace.get_from_package("provenance", "cents") is None
    assert list(namespace["provenance"]) == ["gate", "stamp"]


def test_our_own_nodes_see_our_macros_by_their_bare_names(wrapped):
    assert namespace_of("provenance")["gate"]() == "provenance.gate"


def test_an_override_stays_in_its_context(wrapped):
    overridden = namespace_of("shop")
    overridden["provenance"]["gate"] = lambda: "fake"
    assert overridden["provenance"]["gate"]() == "fake"
    assert namespace_of("shop")["provenance"]["gate"]() == "provenance.gate"


def test_each_command_of_one_process_does_not_add_a_layer(wrapped):
    once = MacroNamespaceBuilder.build_namespace
    defer_macros()
    assert MacroNamespaceBuilder.build_namespace is once
