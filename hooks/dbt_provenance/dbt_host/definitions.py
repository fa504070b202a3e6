"""A manifest's macros and start hooks, and the variables that go with it. Each is read on first use."""

from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from dbt_provenance.dbt_host.artifacts import read_run_results
from dbt_provenance.dbt_host.location import project_config, vars_in
from dbt_provenance.dbt_host.manifest_details import Entry
from dbt_provenance.dbt_host.volatile import Volatile
from dbt_provenance.errors import ArtifactError, ProjectError
from dbt_provenance.graph.project import Definitions, Node

_Variables = Mapping[str, Any]
_TARGET_KEYS = ("name", "target_name", "profile_name", "schema", "database", "threads")
"""The rest of a profile may be secret."""


class _Layers(NamedTuple):
    root: _Variables
    command_line: _Variables


class ManifestDefinitions(Definitions):
    """manifest.json holds no variables. A live manifest has dbt's `config`, and a file has its `folder`."""

    def __init__(self, manifest: Mapping[str, Any], node_ids: Container[str]) -> None:
        self._manifest = manifest
        self._node_ids = node_ids
        self._config = manifest.get("config")
        self._volatile = Volatile(manifest.get("metadata") or {})
        self._root = (manifest.get("metadata") or {}).get("project_name")
        self._variables: dict[str, _Variables | None] = {}

    @cached_property
    def macros(self) -> Mapping[str, str]:
        entries = self._manifest.get("macros") or {}
        return {macro_id: entries[macro_id].get("macro_sql") or "" for macro_id in entries}

    def without_run(self, sql: str, code: str) -> str:
        return self._volatile.marked_in(sql, code)

    @cached_property
    def start_hooks(self) -> Sequence[Node]:
        entries = self._manifest.get("nodes") or {}
        hooks = (one for one in entries if one.startswith("operation.") and "-on-run-start-" in one)
        return [self._node(node_id, entries[node_id]) for node_id in hooks]

    @cached_property
    def target(self) -> Mapping[str, Any]:
        target = self._config.to_target_dict() if self._config else dict(self._default_place())
        return {key: target[key] for key in _TARGET_KEYS if key in target}

    @cached_property
    def command_line(self) -> _Variables:
        if self._config:
            return dict(self._config.cli_vars)
        given = self._arguments.get("vars")
        return {**self._manifest.get("vars", {}), **(given if isinstance(given, Mapping) else {})}

    @property
    def command(self) -> str | None:
        return getattr(self._config.args, "which", None) if self._config else self._arguments.get("which")

    @property
    def project_dir(self) -> Path | None:
        if self._config:
            return Path(self._config.project_root)
        return self._project_dir if "folder" in self._manifest else None

    @cached_property
    def packages_dir(self) -> str:
        """As the project names it."""
        if self._config:
            return str(self._config.packages_install_path)
        written = None
        with suppress(OSError, ProjectError):
            written = self.project_dir and project_config(self.project_dir).get("packages-install-path")
        return str(written or "dbt_packages")

    def beside(self, later: "ManifestDefinitions | None") -> "ManifestDefinitions":
        """Saved artifacts may lack their project's files and `--vars`. Those of a later version stand in."""
        if later is None:
            return self
        folder = (self if self._layers else later)._manifest["folder"]
        given = {**later.command_line, **self.command_line}
        return ManifestDefinitions({**self._manifest, "folder": folder, "vars": given}, self._node_ids)

    def variables(self, package: str) -> _Variables | None:
        if package not in self._variables:
            layers = self._layers
            own = {} if package == self._root else self._of_package(package)
            self._variables[package] = (
                {**_scoped(own, package), **_scoped(layers.root, package), **layers.command_line}
                if layers and own is not None
                else None
            )
        return self._variables[package]

    @cached_property
    def _layers(self) -> _Layers | None:
        if self._config:
            return _Layers(self._config.vars.to_dict(), self._config.cli_vars)
        if "folder" not in self._manifest:
            return None
        written = _variables_in(self._project_dir, self._root)
        return None if written is None else _Layers(written, self.command_line)

    @property
    def _project_dir(self) -> Path:
        return Path(self._manifest["folder"]).absolute().parent

    def _default_place(self) -> Iterator[tuple[str, str]]:
        """A model with no schema of its own is in the target's, unless the project names them another way."""
        entries = self._manifest.get("nodes") or {}
        for part in ("database", "schema"):
            if f"macro.{self._root}.generate_{part}_name" not in self.macros:
                models = (entries[node_id] for node_id in entries if node_id.startswith("model."))
                plain = (model for model in models if not (model.get("config") or {}).get(part))
                yield from ((part, model.get(part)) for model in islice(plain, 1))

    @cached_property
    def _arguments(self) -> _Variables:
        """Of the command that wrote a manifest's file."""
        if "folder" not in self._manifest:
            return {}
        with suppress(ArtifactError):
            results = read_run_results(Path(self._manifest["folder"]))
            if results["metadata"].get("invocation_id") == self._manifest["metadata"].get("invocation_id"):
                return results.get("args") or {}
        return {}

    def _of_package(self, package: str) -> _Variables | None:
        if self._config:
            project = (self._config.dependencies or {}).get(package)
            return project.vars.to_dict() if project else None
        return (
            _variables_in(self._project_dir / self.packages_dir / package, package) if self._layers else None
        )

    def _node(self, node_id: str, entry: Entry) -> Node:
        parents = (entry.get("depends_on") or {}).get("nodes") or ()
        return Node(
            id=node_id,
            kind="external",
            name=entry["name"],
            package=entry.get("package_name") or "",
            parents=tuple(parent for parent in parents if parent in self._node_ids),
            config=entry.get("config") or {},
            code=entry.get("raw_code") or "",
            compiled=entry.get("compiled_code"),
        )


def _scoped(variables: _Variables, package: str) -> _Variables:
    own = variables.get(package)
    return {**variables, **(own if isinstance(own, Mapping) else {})}


def _variables_in(folder: Path, name: str | None) -> _Variables | None:
    """None unless the folder holds the project of that name."""
    with suppress(ProjectError):
        if project_config(folder).get("name") == name:
            return vars_in(folder)
    return None
