"""The SQL that a project runs beside what dbt compiled: other branches, hooks, and functions' definitions."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from dbt_provenance.graph.lineage import Function
from dbt_provenance.graph.project import BUILT_KINDS, Node, Schema
from dbt_provenance.graph.unique import unique
from dbt_provenance.iterables import reachable
from dbt_provenance.tracing.project import compiled
from dbt_provenance.tracing.project.datasets import Datasets
from dbt_provenance.tracing.project.jinja.branches import Branches, branches_of, with_ctes
from dbt_provenance.tracing.project.jinja.holes import HOLE, NOT_RENDERED, traceable
from dbt_provenance.tracing.project.jinja.macros import ASKS_FOR_THE_RUN, ProjectMacros
from dbt_provenance.tracing.project.jinja.renderings import RenderingCache, Renderings

PRE_HOOK, POST_HOOK = "pre-hook", "post-hook"

_MAY_WRITE = re.compile(
    r"(?i)\b(?:insert|update|merge|delete|create|alter|drop|copy|call|exec|execute|into|var|env_var)\b"
)
_MOVES_DATA = re.compile(
    r"""(?isx)\b(?:
        update\s[^;]{1,200}?(?<![%-]\s)\bset\s | (?:merge|copy)\s+into\b | delete\s+from\b
        | (?:insert\s+(?:into|overwrite) | create\s+(?:\w+\s+){0,3}(?:table|view))\b.*\bselect\b
        | (?<![%-]\s)call\s+[\w.]+\s*\( | (?:add|rename)\s+column\b
    )"""
)
"""SQL that may move data, as it looks in Jinja that could not be rendered."""
_SENDS = re.compile(r"(?:run_query|statement)\s*\(")
_DEFINES = re.compile(r"(?i)\bcreate\s+(?:\w+\s+){0,4}(?:macro|function)\b")
_WORD = re.compile(r"\w+")


class Hook(NamedTuple):
    """One statement. With no `sql`, it stands for what could not be rendered."""

    phase: str
    sql: str | None
    is_always_run: bool = True


class ProjectCode:
    def __init__(self, datasets: Datasets, dialect: str, cache: RenderingCache | None = None) -> None:
        self._datasets = datasets
        self._project = datasets.project
        self._dialect = dialect
        self._macros = ProjectMacros(self._project)
        self._render = Renderings(self._project, self._macros, self._columns, cache).of

    def has_branches(self, node: Node) -> bool:
        return node.materialization == "incremental" and self._macros.mention(ASKS_FOR_THE_RUN, node.code)

    def branches(self, node: Node, sql: str) -> Branches | None:
        """`sql` is what dbt compiled, `as_written`."""
        first, later = (
            compiled.as_written(
                replace(node, compiled=self._render(node, node.code, each).text), self._project
            )
            for each in (False, True)
        )
        has_ephemerals = any(
            self._project.nodes[parent].materialization == "ephemeral" for parent in node.parents
        )
        return branches_of(first, later, sql, has_ephemerals=has_ephemerals)

    def first_run(self, node: Node) -> str | None:
        """An uncompiled model's SQL, with its ephemeral parents. None if only dbt can tell."""
        ephemerals: dict[str, str] = {}

        def body_of(model: Node) -> str:
            for parent in (self._project.nodes[each] for each in model.parents):
                if parent.materialization == "ephemeral" and compiled.name_in("", parent) not in ephemerals:
                    ephemerals[compiled.name_in("", parent)] = body_of(parent)
            return self._render(model, model.code).text

        sql = with_ctes(body_of(node), ephemerals)
        return None if HOLE.search(sql) else sql

    def hooks(self, node: Node, phase: str) -> list[Hook]:
        """The statements that may write, in order. Those of `sql_header` and `run_query` run before too."""
        hooks = [hook for code in _hook_code(node, phase) for hook in self._statements(node, code, phase)]
        if phase == PRE_HOOK and node.language == "sql" and self._sends_writes(node.code):
            hooks += self._statements(node, node.code, phase, is_sent=False)
        return hooks

    def functions(self, node: Node, sql: str) -> tuple[Function, ...]:
        """Those that the SQL may call, directly or not, of the project's and of the node's own hooks'."""
        own = self._defined_by(node, _hook_code(node, PRE_HOOK))
        return _called(sql, unique([*self._start_functions, *self._function_nodes(node), *own]))

    def all_functions(self, sql: str, known: Collection[Function]) -> tuple[Function, ...]:
        """Also those of unrelated function nodes and of other nodes' hooks. This reads every node."""
        return _called(sql, unique([*self._other_functions, *self._start_functions, *known]))

    def _sends_writes(self, code: str) -> bool:
        return self._macros.mention(_SENDS, code) and self._macros.mention(_MOVES_DATA, code)

    def _statements(self, node: Node, code: str, phase: str, *, is_sent: bool = True) -> list[Hook]:
        if not self._macros.mention(_MAY_WRITE, code):
            return []
        from dbt_provenance.tracing.scripts import statements_in

        varies = node.materialization == "incremental" and self._macros.mention(ASKS_FOR_THE_RUN, code)
        runs: list[list[str | None]] = []
        for is_incremental in (False, True) if varies else (False,):
            text, sent, skipped, _ = self._render(node, code, is_incremental)
            scripts = [*sent, text] if is_sent else [one for one in sent if _MOVES_DATA.search(one)]
            found = [one for script in scripts for one in statements_in(traceable(script), self._dialect)]
            if skipped or sent:
                # What a macro left in place of its text is judged by the macro's code.
                found = [one for one in found if one.replace(NOT_RENDERED, "").strip()]
            is_lost = any(self._macros.mention(_MOVES_DATA, part) for part in skipped)
            runs.append([*found, *([None] if is_lost else [])])
        listed = [*runs[0], *(sql for sql in runs[-1] if sql not in runs[0])]
        return [Hook(phase, sql, all(sql in run for run in runs)) for sql in listed]

    def _columns(self, node: Node) -> Schema:
        known = self._datasets.columns(node)
        return self._datasets.real(node.relation) or (known.schema if known.is_complete else {})

    def _defined_by(self, node: Node, codes: Iterable[str]) -> Iterator[Function]:
        for code in codes:
            if self._macros.mention(_DEFINES, code):
                from dbt_provenance.tracing.scripts import functions_in

                text, sent, *_ = self._render(node, code)
                text = node.compiled if node.compiled and code == node.code else text
                for script in (*sent, text):
                    yield from map(_if_rendered, functions_in(traceable(script), self._dialect))

    @cached_property
    def _start_functions(self) -> list[Function]:
        hooks = self._project.definitions.start_hooks
        return [function for hook in hooks for function in self._defined_by(hook, [hook.code])]

    @cached_property
    def _other_functions(self) -> list[Function]:
        nodes = self._project.nodes
        found: list[Function] = []
        for node in (nodes[each] for each in nodes if each.partition(".")[0] in (*BUILT_KINDS, "function")):
            found += self._overloads(node) if node.kind == "function" else ()
            found += self._defined_by(node, hook_code(node))
        return found

    def _function_nodes(self, node: Node) -> Iterator[Function]:
        nodes = compiled.inlined(node, self._project.nodes)
        return (function for each in nodes if each.kind == "function" for function in self._overloads(each))

    def _overloads(self, node: Node) -> Iterator[Function]:
        name, details = node.details["fqn"], node.details
        body = (node.compiled or self._render(node, node.code).text) if node.language == "sql" else None
        yield _if_rendered(Function(name, tuple(details.get("arguments", ())), body and traceable(body)))
        yield from (Function(name, tuple(arguments), None) for arguments in details.get("overloads", ()))


def hook_code(node: Node) -> list[str]:
    """As it is written, in the order in which it runs."""
    return [*_hook_code(node, PRE_HOOK), *_hook_code(node, POST_HOOK)]


def _hook_code(node: Node, phase: str) -> list[str]:
    """dbt 1.x spells the setting with a hyphen and v2 with an underscore."""
    hooks = node.config.get(phase) or node.config.get(phase.replace("-", "_")) or []
    hooks = hooks if isinstance(hooks, list | tuple) else [hooks]
    entries = [hook if isinstance(hook, dict) else {"sql": hook} for hook in hooks]
    # Those outside the transaction come first before the model, and last after it.
    entries.sort(key=lambda hook: (hook.get("transaction") is False) == (phase == POST_HOOK))
    header = [node.config.get("sql_header")] if phase == PRE_HOOK else []
    return [str(code) for code in (*(hook.get("sql") for hook in entries), *header) if code]


def _if_rendered(function: Function) -> Function:
    return function._replace(body=None) if NOT_RENDERED in (function.body or "") else function


def _called(sql: str, functions: Collection[Function]) -> tuple[Function, ...]:
    def named_in(code: str | None) -> list[Function]:
        words = set(_WORD.findall(code.casefold())) if code and functions else set()
        return [one for one in functions if one.name.rpartition(".")[2].casefold() in words]

    return tuple(reachable(named_in(sql), lambda function: named_in(function.body)))
