"""Makes a project ready for `dbt deps && dbt run`.

The project gets its own copy of the dbt package, declared by a relative path. A path into
site-packages would differ on a teammate's machine, and a git address would need the network.
"""

import os
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from packaging.version import Version

from dbt_provenance.bundle import PACKAGE
from dbt_provenance.dbt_host.location import project_config
from dbt_provenance.dbt_host.package_lock import lock_hash
from dbt_provenance.errors import ProjectError
from dbt_provenance.files import writing
from dbt_provenance.onboarding.declaration import LOCK_FILE, Declaration, find_declaration, packages_file
from dbt_provenance.onboarding.package_copy import PackageCopy
from dbt_provenance.onboarding.yaml_file import YamlFile
from dbt_provenance.version import __version__

DEFAULT_FOLDER = "local_packages/provenance"
STALE_LOCK = f"`dbt deps` will rewrite {LOCK_FILE}, and may choose newer versions of other packages."

# Settings of dbt_project.yml that name folders, with their defaults.
PARSED_FOLDERS = {
    "model-paths": "models",
    "macro-paths": "macros",
    "snapshot-paths": "snapshots",
    "test-paths": "tests",
    "analysis-paths": "analyses",
    "seed-paths": "seeds",
    "function-paths": "functions",
}
_DELETED_FOLDERS = {
    "packages-install-path": "dbt_packages",
    "target-path": "target",
    "clean-targets": "target",
}


@dataclass
class Plan:
    """What `init` will write. Making it writes nothing, so a refusal leaves the project as it was."""

    copy: PackageCopy | None = None
    files: list[YamlFile] = field(default_factory=list)
    deletions: list[Path] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def apply(self) -> None:
        if self.copy:
            with writing(self.copy.folder):
                self.copy.update()
        for file in self.files:
            with writing(file.path):
                file.write()
        for path in self.deletions:
            with writing(path):
                _delete(path)


def _delete(path: Path) -> None:
    """With the folders that it leaves empty. A link goes, and what it leads to stays."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink()
    with suppress(OSError):
        os.removedirs(path.parent)


def plan_install(project: Path, into: str, force: bool) -> Plan:
    if project_config(project).get("name") == PACKAGE:
        raise ProjectError(f"This project is itself named `{PACKAGE}`, so dbt cannot add the package to it.")

    plan = Plan()
    declared = find_declaration(project)
    if declared is None:
        address = _relative_address(project, into)
        _plan_copy(plan, project, address, force)
        _plan_declaration(plan, project, address)
    elif _is_our_copy(project, declared):
        _plan_copy(plan, project, declared.address, force)
    else:
        plan.notes.append(
            f"{packages_file(project).path.name} already takes the package from {declared.kind}, "
            "so it was left alone. `dbt-provenance doctor` compares the versions."
        )
    return plan


def _is_our_copy(project: Path, declared: Declaration) -> bool:
    """Whether `init` wrote the declared folder, or may write it because a clone came without it."""
    if declared.kind != "local" or "{{" in declared.address:
        return False
    folder = (project / declared.address).resolve()
    return PackageCopy.read(folder).version is not None or (
        folder.is_relative_to(project) and not any(folder.glob("*"))
    )


def _relative_address(project: Path, into: str) -> str:
    folder = (project / into).resolve()
    if project.is_relative_to(folder):
        raise ProjectError(f"The package needs a folder of its own, and {into} holds the project.")

    for key, taken in configured_folders(project, _DELETED_FOLDERS | PARSED_FOLDERS):
        if folder.is_relative_to(taken.resolve()):
            raise ProjectError(
                f"{into} lies inside the project's `{key}`, which dbt parses or deletes. "
                "Choose another folder with --into."
            )
    return Path(os.path.relpath(folder, project)).as_posix()


def configured_folders(project: Path, defaults: Mapping[str, str]) -> Iterator[tuple[str, Path]]:
    """Each of these settings of dbt_project.yml, with each folder that it names."""
    config = project_config(project)
    for key, default in defaults.items():
        setting = config.get(key) or default
        for folder in setting if isinstance(setting, list) else [setting]:
            yield key, project / str(folder)


def _plan_copy(plan: Plan, project: Path, address: str, force: bool) -> None:
    copy = PackageCopy.read(project / address)
    if _ignored_by_git(project, f"{address}/dbt_project.yml"):
        plan.notes.append(f"git ignores {address}. Change that, or a teammate's clone will lack the package.")
    if copy.is_current():
        return
    if not force:
        _refuse_to_lose_work(copy, address)

    plan.copy = copy
    if copy.version is None:
        plan.changes.append(f"{address}: add a copy of the dbt package, version {__version__}")
    elif copy.version == __version__:
        plan.changes.append(f"{address}: restore the dbt package, version {__version__}")
    else:
        plan.changes.append(
            f"{address}: replace version {copy.version} of the dbt package with {__version__}"
        )


def _refuse_to_lose_work(copy: PackageCopy, address: str) -> None:
    if edited := copy.edited_files():
        raise ProjectError(
            f"{address} holds work that `init` did not write: {', '.join(edited)}. "
            "Move it elsewhere, or pass --force to overwrite it."
        )
    if copy.version and Version(copy.version) > Version(__version__):
        raise ProjectError(
            f"{address} holds version {copy.version}, which is newer than this install ({__version__}). "
            "Upgrade dbt-provenance, or pass --force to go back."
        )


def _ignored_by_git(project: Path, path: str) -> bool:
    try:
        return subprocess.run(["git", "check-ignore", path], cwd=project, capture_output=True).returncode == 0
    except FileNotFoundError:
        return False


def _plan_declaration(plan: Plan, project: Path, address: str) -> None:
    before = packages_file(project)
    after = before.with_item("packages", {"local": address})
    plan.files.append(after)
    verb = "add" if before.path.exists() else "create it, with"
    plan.changes.append(f"{before.path.name}: {verb} `local: {address}`")

    lock = YamlFile.read(project / LOCK_FILE)
    if not (before.items("packages") and lock.items("packages")):
        return
    if current := rehashed(lock, before, after):
        plan.files.append(_with_our_entry(current, after))
        plan.changes.append(f"{LOCK_FILE}: add the package, keeping the other packages' versions")
    else:
        plan.notes.append(STALE_LOCK)


def rehashed(lock: YamlFile, before: YamlFile, after: YamlFile) -> YamlFile | None:
    """A current lock file with the edited list's hash. Left stale, `dbt deps` would upgrade every package."""
    old, new = lock_hash(before.items("packages")), lock_hash(after.items("packages"))
    if old and new and old == lock.data.get("sha1_hash"):
        return replace(lock, text=lock.text.replace(old, new))
    return None


def _with_our_entry(lock: YamlFile, after: YamlFile) -> YamlFile:
    entry = after.items("packages")[-1]
    # Follow the dbt that wrote the file: only newer releases name each package.
    if all("name" in locked for locked in lock.items("packages")):
        entry = {**entry, "name": PACKAGE}
    return lock.with_item("packages", entry)
