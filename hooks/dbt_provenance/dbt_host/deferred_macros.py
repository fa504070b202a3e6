"""Spares each node the cost of our macros, which few nodes call.

Up to 1.11, dbt wraps every macro of every package in an object whenever it makes a Jinja context, which it
does about four times a node. Here ours are wrapped on first use, as dbt 1.12 does for all packages.
"""

from collections.abc import Callable, Iterator, Mapping, MutableMapping
from contextlib import suppress
from functools import partial, wraps
from typing import Any

from dbt_provenance.bundle import PACKAGE


def defer_macros() -> None:
    """Only for speed: a dbt that builds its contexts in another way is left alone."""
    with suppress(ImportError, AttributeError):
        from dbt.context.macros import MacroGenerator, MacroNamespaceBuilder

        build = MacroNamespaceBuilder.build_namespace
        if hasattr(MacroNamespaceBuilder, "add_macros") and not hasattr(build, "__wrapped__"):
            MacroNamespaceBuilder.build_namespace = _deferring(build, MacroGenerator)


def _deferring(build: Callable[..., Any], wrap: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(build)
    def build_namespace(builder: Any, macros_by_package: Mapping[str, Any], ctx: dict[str, Any]) -> Any:
        # In our own hooks and models, dbt also offers each of our macros under its bare name.
        if PACKAGE in macros_by_package and PACKAGE not in (builder.search_package, builder.root_package):
            macros_by_package = dict(macros_by_package)
            wrap_here = partial(wrap, context=ctx, node=builder.node, stack=builder.thread_ctx)
            builder.packages[PACKAGE] = _Deferred(macros_by_package.pop(PACKAGE), wrap_here)
        return build(builder, macros_by_package, ctx)

    return build_namespace


class _Deferred(MutableMapping[str, Any]):
    """Our macros by name, in one context. A unit test's `overrides` replace some, for that context alone."""

    def __init__(self, macros: Mapping[str, Any], wrap: Callable[[Any], Any]) -> None:
        self._macros = macros
        self._wrap = wrap
        self._wrapped: dict[str, Any] = {}

    def __getitem__(self, name: str) -> Any:
        if name not in self._wrapped:
            self._wrapped[name] = self._wrap(self._macros[name])
        return self._wrapped[name]

    def __setitem__(self, name: str, macro: Any) -> None:
        self._wrapped[name] = macro

    def __delitem__(self, name: str) -> None:
        del self._wrapped[name]

    def __iter__(self) -> Iterator[str]:
        return iter({**self._macros, **self._wrapped})

    def __len__(self) -> int:
        return sum(1 for _ in self)
