"""Takes text from the environment, the command line and queries out of nodes, as a manifest is read.

All that is traced, cached, stored, sent or shown comes from those nodes, so none of it can hold such text.
"""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property, partial
from itertools import filterfalse
from typing import Any, NamedTuple

from dbt_provenance.bundle import PACKAGE
from dbt_provenance.dbt_host.definitions import ManifestDefinitions
from dbt_provenance.dbt_host.manifest_details import Entry, dependencies_of
from dbt_provenance.graph.placeholders import (
    ADDRESS_WITH_SECRET,
    Hiding,
    is_secret_name,
    names_called,
    queries_among,
    texts_in,
    texts_to_hide,
    variables_named,
    words_of,
)
from dbt_provenance.graph.project import Node
from dbt_provenance.iterables import reachable
from dbt_provenance.warehouses import engine_for
from dbt_provenance.warehouses.declarations import declaration_of

_TARGET = re.compile(
    r"""target(?<=\btarget)(?:\.get\(\s*["']|\[\s*["']|\.)(user|host|account|role|\w*path)\b"""
)
_HOOKS = ("pre-hook", "post-hook", "pre_hook", "post_hook", "sql_header")


class _Scan(NamedTuple):
    """What one piece of code uses itself."""

    variables: list[str]
    queries: list[str]
    macro_ids: list[str]


class OutsideText:
    def __init__(self, manifest: Mapping[str, Any], definitions: ManifestDefinitions) -> None:
        self._manifest = manifest
        self._definitions = definitions
        self._metadata = manifest.get("metadata") or {}
        self._in_file = cache(self._variables_in_file)
        self._scanned = cache(self._scan)

    def removed_from(self, node: Node, entry: Entry) -> Node:
        hidden = self._hidden_in(entry)
        if not hidden.placeholders and not hidden.doubtful:
            return node

        is_address = node.quoted and ADDRESS_WITH_SECRET.search(node.quoted)
        return replace(
            _with_settings_hidden(node, hidden.value) if hidden.placeholders else node,
            quoted=self._sql(node.quoted or "", hidden) if is_address else node.quoted,
            compiled=node.compiled and self._sql(node.compiled, hidden),
            hide_names=partial(self._names, hidden) if hidden.doubtful else None,
        )

    def _sql(self, sql: str, hidden: Hiding) -> str:
        return hidden.sql(sql, self._text_pattern, lambda: self._words_of_macros)

    def _names(self, hidden: Hiding, sql: str, known: Set[str]) -> str:
        quote = engine_for(self._metadata.get("adapter_type") or "").quote
        return hidden.names(sql, self._text_pattern, known, self._words_of_macros, quote)

    def _hidden_in(self, entry: Entry) -> Hiding:
        inlined, inputs = self._parents(entry)
        written = [entry.get("test_metadata"), *(one.get("raw_code") for one in (entry, *inlined))]
        code = self._with_macros("\n".join(texts_in(written)))
        queries = {name for text in code for name in self._scanned(text).queries}
        addresses = [one for one in (entry, *inputs) if _is_address(one)]
        named = [*self._read_by(code, entry), *(name for one in addresses for name in self._in_yaml_of(one))]
        given = [f"var:{key}" for key in self._definitions.command_line if key != PACKAGE]
        named += given if "var:?" in named else []
        others = [*given, *self._in_file("dbt_project.yml"), *self._in_yaml_of(entry)]
        if not (named or others or queries):
            return Hiding({}, [], "")

        variables = self._definitions.variables(entry.get("package_name") or "") or {}
        variables = {**variables, **self._definitions.command_line}
        values = {name: self._value(name, variables) for name in (*named, *others)}
        outside = {name: value for name, value in values.items() if self._is_from_outside(name)}
        public = "\n".join([*code, *self._names_of(entry, inputs)])
        own = texts_to_hide({name: outside[name] for name in named if name in outside}, public)
        doubtful = queries | {
            name
            for name in named
            if not self._is_known(name, values[name])
            or (name in outside and not own.keys().isdisjoint(texts_in(values[name])))
        }
        inside = texts_in([value for name, value in values.items() if name not in outside])
        hidden = {**texts_to_hide(outside, public, long_only=True), **own}
        return Hiding(
            hidden, sorted(doubtful), "\n".join([public, *inside, str(self._metadata.get("invocation_id"))])
        )

    def _read_by(self, code: list[str], entry: Entry) -> list[str]:
        """A name that the code computes is `?`. A var in dbt_project.yml may be Jinja that reads others."""
        names = list(dict.fromkeys(name for text in code for name in self._scanned(text).variables))
        variables = self._definitions.variables(entry.get("package_name") or "") if names else None
        for name in names:
            if variables and name.startswith("var:"):
                values = variables if name == "var:?" else variables.get(name[4:])
                found = (one for text in texts_in(values) for one in variables_named(text))
                names.extend(dict.fromkeys(one for one in found if one not in names))
        quoted = set(re.findall(r"""["'](\w+)["']""", "\n".join(code))) if "env_var:?" in names else set()
        return [*names, *(f"env_var:{key}" for key in sorted(quoted & os.environ.keys()))]

    def _value(self, name: str, variables: Mapping[str, Any]) -> Any:
        kind, _, key = name.partition(":")
        if kind == "var":
            given = self._definitions.command_line
            written = {one: value for one, value in variables.items() if one not in given}
            return (written or None) if key == "?" else variables.get(key)
        return os.environ.get(key) if kind == "env_var" else self._definitions.target.get(key)

    def _is_known(self, name: str, value: Any) -> bool:
        """Artifacts may have been compiled in another environment than ours, and with other --vars."""
        if name == "env_var:?" or name.startswith("target:"):
            return value is not None
        return "config" in self._manifest

    def _is_from_outside(self, name: str) -> bool:
        kind, _, key = name.partition(":")
        if kind == "target":
            return key not in self._definitions.target
        return kind == "env_var" or key in self._definitions.command_line or is_secret_name(key)

    def _parents(self, entry: Entry) -> tuple[list[Entry], list[Entry]]:
        """The ephemeral models that a node inlines, and the datasets that it reads."""

        def entry_of(node_id: str) -> Entry:
            section = self._manifest.get("sources" if node_id.startswith("source.") else "nodes") or {}
            found: Entry = section.get(node_id, {})
            return found

        def inlined_by(node_id: str) -> Iterable[str]:
            return dependencies_of(entry_of(node_id)) if _is_ephemeral(entry_of(node_id)) else ()

        parents = list(map(entry_of, reachable(dependencies_of(entry), inlined_by)))
        return list(filter(_is_ephemeral, parents)), list(filterfalse(_is_ephemeral, parents))

    def _names_of(self, entry: Entry, inputs: list[Entry]) -> Iterator[str]:
        yield from texts_in(self._definitions.target)
        for one in (entry, *inputs):
            yield from texts_in([one.get(key) for key in ("unique_id", "database", "schema", "identifier")])
            yield from texts_in([one.get("alias"), None if _is_address(one) else one.get("relation_name")])

    def _with_macros(self, code: str) -> list[str]:
        """With each macro that it may call: any of that name, apart from dbt's and ours."""
        macros = self._definitions.macros
        called = reachable(self._scanned(code).macro_ids, lambda one: self._scanned(macros[one]).macro_ids)
        return [code, *(macros[macro_id] for macro_id in called)]

    def _scan(self, code: str) -> _Scan:
        called = names_called(code)
        return _Scan(
            [*variables_named(code), *(f"target:{key}" for key in _TARGET.findall(code))],
            queries_among(called),
            sorted({macro_id for name in called for macro_id in self._macro_ids.get(name, ())}),
        )

    @cached_property
    def _macro_ids(self) -> dict[str, list[str]]:
        ids = defaultdict(list)
        theirs = ("dbt", f"dbt_{self._metadata.get('adapter_type')}", PACKAGE)
        for macro_id in self._manifest.get("macros") or ():
            _, package, name = macro_id.split(".", 2)
            if package not in theirs:
                for spelled in {name, name.partition("__")[2]}:
                    ids[spelled].append(macro_id)
        return ids

    @cached_property
    def _words_of_macros(self) -> set[str]:
        """dbt's macros and ours write strings of their own into SQL."""
        return words_of(" ".join(self._definitions.macros.values()))

    @cached_property
    def _text_pattern(self) -> str:
        return str(declaration_of(self._metadata.get("adapter_type") or "")["text_pattern"])

    def _in_yaml_of(self, entry: Entry) -> list[str]:
        """dbt renders descriptions, `meta` and a source's location as it reads their file."""
        path = (entry.get("patch_path") or entry.get("original_file_path") or "").rpartition("://")[2]
        if not path.endswith((".yml", ".yaml")):
            return []
        package = entry.get("package_name")
        is_root = package == self._metadata.get("project_name")
        return self._in_file(path if is_root else f"{self._definitions.packages_dir}/{package}/{path}")

    def _variables_in_file(self, path: str) -> list[str]:
        if folder := self._definitions.project_dir:
            with suppress(OSError):
                return variables_named((folder / path).read_text(encoding="utf-8", errors="replace"))
        return []


def _with_settings_hidden(node: Node, hide: Callable[[Any], Any]) -> Node:
    return replace(
        node,
        description=hide(node.description),
        owners=hide(node.owners),
        meta=hide(node.meta),
        details=hide(node.details),
        columns={
            name: replace(column, description=hide(column.description), meta=hide(column.meta))
            for name, column in node.columns.items()
        },
        config={**node.config, **{key: hide(node.config[key]) for key in _HOOKS if key in node.config}},
    )


def _is_ephemeral(entry: Entry) -> bool:
    return (entry.get("config") or {}).get("materialized") == "ephemeral"


def _is_address(entry: Entry) -> bool:
    """A source's location with a password or a query in it is no mere name."""
    is_source = entry.get("resource_type") == "source"
    return is_source and ADDRESS_WITH_SECRET.search(entry.get("relation_name") or "") is not None
