"""Writes the SQL of a model that dbt did not compile, where its Jinja needs nothing but the manifest.

That is `ref`, `source`, `this`, `config`, `is_incremental`, Jinja's own statements, and the project's
macros that need no more themselves. Anything else, such as a var or a query, is never guessed at.
"""

import re
from collections.abc import Callable, Mapping
from typing import Any

from jinja2 import StrictUndefined, meta
from jinja2.sandbox import SandboxedEnvironment

from dbt_provenance.dbt_host.versions.macros import MacroSources
from dbt_provenance.graph.project import Node
from dbt_provenance.tracing.project.compiled import name_in

_LEADING_WITH = re.compile(r"(?:\s|--[^\n]*\n|/\*(?:[^*]|\*(?!/))*\*/)*with\b(?:\s+recursive\b)?", re.I)
_JINJA = SandboxedEnvironment(
    undefined=StrictUndefined, extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"]
)


class _NeedsDbt(Exception):
    pass


def rendered(node: Node, nodes: Mapping[str, Node], macros: MacroSources) -> str | None:
    """A model's SQL as on its first run, with its ephemeral parents. None if only dbt can tell."""
    ephemerals: dict[str, str] = {}

    def body_of(model: Node) -> str:
        parents = [nodes[parent] for parent in model.parents]
        for parent in parents:
            if parent.is_ephemeral and name_in("", parent) not in ephemerals:
                ephemerals[name_in("", parent)] = body_of(parent)
        context = _context(model, parents)
        _add_macros(model.code, context, lambda name: macros.named(name, model.package))
        return _JINJA.from_string(model.code).render(context)

    try:
        return _with_ctes(body_of(node), ephemerals)
    except Exception:  # The template is the user's program, and may raise anything.
        return None


def _context(model: Node, parents: list[Node]) -> dict[str, Any]:
    def parent_named(*names: str) -> str:
        [parent] = [one for one in parents if one.name in names]
        return name_in(parent.quoted or "", parent)

    def ref(*names: str, v: object = None, version: object = None) -> str:
        if (v or version) is not None:
            return parent_named(f"{names[-1]}_v{v or version}")
        latest = (f"{names[-1]}_v{one.details.get('latest_version')}" for one in parents)
        return parent_named(names[-1], *latest)

    return {
        "ref": ref,
        "source": lambda source, table: parent_named(f"{source}.{table}"),
        "this": model.quoted,
        "config": lambda *settings, **named: "",
        "is_incremental": lambda: False,
    }


def _add_macros(code: str, context: dict[str, Any], find: Callable[[str], str | None]) -> None:
    """Names are checked beforehand, since `is defined` and `default` would hide a missing one."""
    for name in meta.find_undeclared_variables(_JINJA.parse(code)) - context.keys() - _JINJA.globals.keys():
        macro = find(name)
        if macro is None:
            raise _NeedsDbt
        _add_macros(macro, context, find)
        context[name] = getattr(_JINJA.from_string(macro).make_module(context), name)


def _with_ctes(sql: str, ctes: Mapping[str, str]) -> str:
    if not ctes:
        return sql
    written = ", ".join(f"{name} as (\n{body}\n)" for name, body in ctes.items())
    if own := _LEADING_WITH.match(sql):
        return f"{own[0]} {written},{sql[own.end() :]}"
    return f"with {written} {sql}"
