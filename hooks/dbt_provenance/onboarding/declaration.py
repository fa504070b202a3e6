"""Where a project lists its dbt packages, and whether ours is among them."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dbt_provenance.bundle import PACKAGE
from dbt_provenance.dbt_host.location import project_config
from dbt_provenance.errors import ProjectError
from dbt_provenance.onboarding.yaml_file import YamlFile

LOCK_FILE = "package-lock.yml"

_SOURCE_KEYS = ("local", "git", "private", "package", "tarball")
_OUR_ADDRESS = re.compile(r"(^|[/:\\])(dbt[-_])?provenance(\.git)?/?$", re.IGNORECASE)


@dataclass(frozen=True)
class Declaration:
    """Our entry in the list: `kind` is its first key, such as `git`, and `address` that key's value."""

    kind: str
    address: str


def packages_file(project: Path) -> YamlFile:
    """The file from which dbt reads packages, or the one in which to start a list."""
    packages = YamlFile.read(project / "packages.yml")
    dependencies = YamlFile.read(project / "dependencies.yml")
    if "packages" not in dependencies.data:
        return dependencies if dependencies.path.exists() and not packages.path.exists() else packages
    if "packages" in packages.data:
        raise ProjectError(
            "Both packages.yml and dependencies.yml list `packages`, which dbt refuses. Keep one list."
        )
    return dependencies


def find_declaration(project: Path) -> Declaration | None:
    # The lock file knows a fork by its project name, whatever its address.
    locked = _declarations(YamlFile.read(project / LOCK_FILE))
    named = [found for found, entry in locked if entry.get("name") == PACKAGE]
    for found, entry in _declarations(packages_file(project)):
        if found in named or entry.get("name") == PACKAGE or _is_ours(found, project):
            return found
    return None


def position_in(file: YamlFile, declaration: Declaration) -> int | None:
    """Where a list of packages, or a lock file, has that entry."""
    for position, entry in enumerate(file.items("packages")):
        if isinstance(entry, dict) and (
            entry.get("name") == PACKAGE or str(entry.get(declaration.kind)) == declaration.address
        ):
            return position
    return None


def _declarations(file: YamlFile) -> list[tuple[Declaration, dict[str, Any]]]:
    entries = [entry for entry in file.items("packages") if isinstance(entry, dict)]
    return [
        (Declaration(key, str(entry[key])), entry)
        for entry in entries
        for key in _SOURCE_KEYS
        if key in entry
    ]


def _is_ours(declaration: Declaration, project: Path) -> bool:
    if declaration.kind == "local" and (config := project_config(project / declaration.address)):
        return config.get("name") == PACKAGE
    return bool(_OUR_ADDRESS.search(declaration.address))
