"""Takes the package out of a project, so that `dbt deps` and `dbt run` go on without it."""

import re
from collections.abc import Iterator
from pathlib import Path

from dbt_provenance.bundle import PACKAGE
from dbt_provenance.dbt_host.location import Location
from dbt_provenance.errors import ProjectError
from dbt_provenance.onboarding.declaration import (
    LOCK_FILE,
    Declaration,
    find_declaration,
    packages_file,
    position_in,
)
from dbt_provenance.onboarding.install import (
    DEFAULT_FOLDER,
    PARSED_FOLDERS,
    STALE_LOCK,
    Plan,
    configured_folders,
    rehashed,
)
from dbt_provenance.onboarding.package_copy import PackageCopy
from dbt_provenance.onboarding.yaml_file import YamlFile
from dbt_provenance.words import first_of

_uses_the_package = re.compile(
    rf"""(?<![\w.]){PACKAGE}\.\w+\s*\(|\b(source|ref)\(\s*["']{PACKAGE}(_\w+)?["']"""
).search


def plan_removal(location: Location, force: bool) -> Plan:
    """It also finishes a removal that was begun by hand."""
    project, plan = location.project(), Plan()
    if not force and (users := [file.relative_to(project).as_posix() for file in _users(project)]):
        raise ProjectError(
            f"These files use the package, and would fail without it: {first_of(users)}. "
            "Take that out first, or pass --force."
        )
    declared = find_declaration(project) or Declaration("local", DEFAULT_FOLDER)
    _plan_lists(plan, project, declared)
    installed = location.packages() / PACKAGE
    if installed.is_symlink() or installed.exists():
        plan.deletions.append(installed)
        plan.changes.append(f"{installed.parent.name}/{installed.name}: delete what `dbt deps` installed")
    if declared.kind == "local" and (copy := PackageCopy.read(project / declared.address)).version:
        if not force and (edited := copy.edited_files()):
            raise ProjectError(
                f"{declared.address} holds work that `init` did not write: {first_of(edited)}. "
                "Move it elsewhere, or pass --force to delete it."
            )
        plan.deletions += copy.own_files()
        plan.changes.append(f"{declared.address}: delete the copy of the dbt package")
    if plan.changes:
        # dbt would go on calling the hooks that it parsed before.
        if (parsed := location.artifacts() / "partial_parse.msgpack").exists():
            plan.deletions.append(parsed)
            plan.changes.append(f"{parsed.name}: delete it, so that dbt parses the project again")
        plan.notes.append("No `lineage_policy` is enforced from now on. The lineage schema is left as it is.")
    return plan


def _users(project: Path) -> Iterator[Path]:
    files = [project / "dbt_project.yml"]
    for _, folder in configured_folders(project, PARSED_FOLDERS):
        files += sorted(folder.rglob("*"))
    for file in files:
        is_code = file.suffix in (".sql", ".yml", ".yaml", ".py") and file.is_file()
        if is_code and _uses_the_package(file.read_text("utf-8", errors="replace")):
            yield file


def _plan_lists(plan: Plan, project: Path, declared: Declaration) -> None:
    before = after = packages_file(project)
    if (position := position_in(before, declared)) is not None:
        after = before.without_item("packages", position)
        _plan_list(plan, after, is_needed=after.text.strip() != "packages: []")
    lock = YamlFile.read(project / LOCK_FILE)
    if (position := position_in(lock, declared)) is not None:
        lock = lock.without_item("packages", position)
        if current := rehashed(lock, before, after):
            lock = current
        elif lock.items("packages"):
            plan.notes.append(STALE_LOCK)
        _plan_list(plan, lock, is_needed=bool(lock.items("packages")))


def _plan_list(plan: Plan, file: YamlFile, is_needed: bool) -> None:
    if is_needed:
        plan.files.append(file)
        plan.changes.append(f"{file.path.name}: take the package out")
    else:
        plan.deletions.append(file.path)
        plan.changes.append(f"{file.path.name}: delete it, as it lists nothing else")
