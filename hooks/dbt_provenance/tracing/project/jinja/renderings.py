"""Renders each piece of a node's code once, and from one command to the next where there is a cache."""

import hashlib
from collections.abc import Callable
from functools import cached_property
from typing import Protocol

from dbt_provenance.graph.project import Node, Project, Schema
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
        columns_of: Callable[[Node], Schema | None],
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
        key = self._key(node, code, is_incremental) if self._cache else ""
        if self._cache and (cached := self._cache.rendering(key)):
            return cached
        # Most nodes need no Jinja, which is slow to import.
        from dbt_provenance.tracing.project.jinja.rendering import Renderer

        renderer = Renderer(
            node, self._project, self._macros, self._columns_of, is_incremental=is_incremental
        )
        rendered = renderer.render(code)
        if self._cache and renderer.may_be_cached:
            self._cache.put_rendering(key, node.id, rendered)
        return rendered

    def _key(self, node: Node, code: str, is_incremental: bool) -> str:
        parents = [self._project.nodes[parent] for parent in node.parents]
        variables = self._project.definitions.variables(node.package)
        return _digest(self._project_digest, repr((node, parents, variables, is_incremental)), code)

    @cached_property
    def _project_digest(self) -> str:
        project, definitions = self._project, self._project.definitions
        settings = (project.name, project.adapter, definitions.target, definitions.command_line)
        return _digest(repr(settings), *definitions.macros, *definitions.macros.values())


def _digest(*texts: str) -> str:
    return hashlib.sha256("\0".join(texts).encode(errors="surrogatepass")).hexdigest()
