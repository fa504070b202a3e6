"""Renders each piece of a node's code once, and from one command to the next where there is a cache."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Protocol

from dbt_provenance.graph.project import Node, Project, Schema, relation_named
from dbt_provenance.tracing.project.compiled import name_in, written_name
from dbt_provenance.tracing.project.jinja.macros import ProjectMacros
from dbt_provenance.tracing.project.jinja.rendered import Rendered


class RenderingCache(Protocol):
    def rendering(self, key: str) -> Rendered | None: ...

    def put_rendering(self, key: str, node_id: str, rendered: Rendered) -> None: ...


class Renderings:
    def __init__(
        self,
        project: Project,
        macros: ProjectMacros,
        columns_of: Callable[[Node], Schema],
        cache: RenderingCache | None,
    ) -> None:
        self._project = project
        self._macros = macros
        self._columns_of = columns_of
        self._cache = cache
        self._known: dict[tuple[str, str, bool], Rendered] = {}

    def of(self, node: Node, code: str, is_incremental: bool = False) -> Rendered:
        request = (node.id, code, is_incremental)
        if request not in self._known:
            self._known[request] = self._render(node, code, is_incremental)
        return self._known[request]

    def _render(self, node: Node, code: str, is_incremental: bool) -> Rendered:
        nodes = self._project.nodes
        parents = [(nodes[each], _reference(node, nodes[each])) for each in node.parents]
        key = self._key(node, parents, code, is_incremental) if self._cache else ""
        if self._cache and (cached := self._cache.rendering(key)) and self._has_same_columns(cached):
            return cached
        # Most nodes need no Jinja, which is slow to import.
        from dbt_provenance.tracing.project.jinja.rendering import Renderer

        renderer = Renderer(
            node, parents, self._project, self._macros, self._columns_of, is_incremental=is_incremental
        )
        rendered = renderer.render(code)
        if self._cache and renderer.may_be_cached:
            self._cache.put_rendering(key, node.id, rendered)
        return rendered

    def _has_same_columns(self, rendered: Rendered) -> bool:
        """In the same order too."""
        nodes = self._project.nodes
        return all(
            list(self._columns_of(nodes[node_id]).items()) == list(schema.items())
            for node_id, schema in rendered.schemas.items()
        )

    def _key(self, node: Node, parents: Sequence[tuple[Node, str]], code: str, is_incremental: bool) -> str:
        """Compiled SQL and settings are left out, as they may hold the run's time.

        A rendering that reads a setting is not cached.
        """
        named = [(node, ""), *parents]
        nodes = [(replace(one, compiled=None, config={}, columns={}), sql) for one, sql in named]
        variables = self._project.definitions.variables(node.package)
        return _digest(self._project_digest, repr((nodes, variables, is_incremental)), code)

    @cached_property
    def _project_digest(self) -> str:
        project, definitions = self._project, self._project.definitions
        settings = (
            project.name,
            project.adapter,
            definitions.target,
            definitions.command,
            definitions.command_line,
        )
        return _digest(repr(settings), *definitions.macros, *definitions.macros.values())


def _reference(node: Node, parent: Node) -> str:
    """What `ref`, `source` or `function` writes for a parent."""
    if parent.kind != "function":
        return name_in(node.compiled or parent.quoted or "", parent)
    fqn: str = parent.details["fqn"]
    return written_name(node.compiled or "", relation_named(fqn)) or fqn


def _digest(*texts: str) -> str:
    return hashlib.sha256("\0".join(texts).encode(errors="surrogatepass")).hexdigest()
