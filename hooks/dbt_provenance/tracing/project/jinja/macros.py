"""Which macro a name means, and which macros a piece of code can reach. It needs no Jinja."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property

from dbt_provenance.bundle import PACKAGE
from dbt_provenance.graph.placeholders import names_called
from dbt_provenance.graph.project import Project
from dbt_provenance.iterables import reachable

ASKS_FOR_THE_RUN = re.compile(
    r"\bis_incremental\b|should_full_refresh|flags\.FULL_REFRESH|(?:load|get)_relation\s*\(\s*(?:\w+\s*=\s*)?this\b"
)
"""How code tells an incremental model's first run from a later one."""

_TAG = re.compile(r"\{\{.*?\}\}|\{%.*?%\}", re.DOTALL)
_OF_AN_ADAPTER = re.compile(r"macro\.dbt_(\w+)\.\1__")


class ProjectMacros:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._calls_in = cache(self._find_calls)
        self._matches = cache(self._search)

    def code(self, macro_id: str) -> str:
        return self._project.definitions.macros[macro_id]

    def is_package(self, name: str) -> bool:
        return name in self._packages

    def is_builtin(self, macro_id: str) -> bool:
        return _package_of(macro_id) in self._builtin

    def named(self, name: str, package: str) -> str | None:
        """The id of the macro that a bare name means in one of a package's nodes."""
        return self._first([package, self._project.name, *self._builtin], [name])

    def within(self, package: str, name: str) -> str | None:
        return self._first(self._builtin if package == "dbt" else [package], [name])

    def dispatched(self, name: str, namespace: str | None, package: str) -> str | None:
        homes = [namespace] if namespace and namespace != "dbt" else [package, *self._builtin]
        return self._first([self._project.name, *homes], self._implementations(name))

    def mention(self, pattern: re.Pattern[str], code: str) -> bool:
        """Whether the code matches, or a macro that it may call. dbt's macros and ours are left out."""
        if pattern.search(code):
            return True
        called = reachable(self._calls_in(code), lambda macro_id: self._calls_in(self.code(macro_id)))
        return any(self._matches(pattern, macro_id) for macro_id in called)

    def _search(self, pattern: re.Pattern[str], macro_id: str) -> bool:
        return pattern.search(self.code(macro_id)) is not None

    def _find_calls(self, code: str) -> set[str]:
        names = names_called(" ".join(_TAG.findall(code)))
        return {macro_id for name in names for macro_id in self._by_name.get(name, ())}

    def _implementations(self, name: str) -> list[str]:
        return [f"{adapter}__{name}" for adapter in (*self._adapters, "default")]

    def _first(self, packages: Sequence[str], names: Sequence[str]) -> str | None:
        ids = (f"macro.{package}.{name}" for package in packages for name in names)
        return next((macro_id for macro_id in ids if macro_id in self._project.definitions.macros), None)

    @cached_property
    def _adapters(self) -> list[str]:
        """The project's adapter and any that it builds on. Each has a package named after it."""
        ids = (_OF_AN_ADAPTER.match(macro_id) for macro_id in self._project.definitions.macros)
        return list(dict.fromkeys([self._project.adapter, *(found[1] for found in ids if found)]))

    @cached_property
    def _builtin(self) -> list[str]:
        return [*(f"dbt_{adapter}" for adapter in self._adapters), "dbt"]

    @cached_property
    def _packages(self) -> set[str]:
        return set(map(_package_of, self._project.definitions.macros))

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        """The project's and its packages' macros, each also under the name that dispatches to it."""
        found = defaultdict(list)
        for macro_id in self._project.definitions.macros:
            if not self.is_builtin(macro_id) and _package_of(macro_id) != PACKAGE:
                name = macro_id.rpartition(".")[2]
                found[name].append(macro_id)
                if name in self._implementations(plain := name.partition("__")[2]):
                    found[plain].append(macro_id)
        return found


def _package_of(macro_id: str) -> str:
    return macro_id.split(".")[1]
