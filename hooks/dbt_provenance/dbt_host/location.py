"""Where a dbt project, its profile and its artifacts are. Only a path with Jinja needs dbt."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from dbt_provenance.errors import ProjectError
from dbt_provenance.settings import Settings

_SAFE_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


@dataclass(frozen=True)
class Location:
    """The user's flags and dbt's environment variables. What is None is found as dbt would find it."""

    project_dir: Path | None = None
    profiles_dir: Path | None = None
    profile: str | None = None
    target: str | None = None
    target_path: Path | None = None
    vars: str | None = None

    def find_project(self) -> Path | None:
        """The folder that holds dbt_project.yml: the one given, or the nearest at or above this one."""
        here = Path.cwd()
        candidates = [self.project_dir.resolve()] if self.project_dir else [here, *here.parents]
        return next((folder for folder in candidates if (folder / "dbt_project.yml").is_file()), None)

    def project(self) -> Path:
        if found := self.find_project():
            return found
        where = f"in {self.project_dir}" if self.project_dir else f"in or above {Path.cwd()}"
        raise ProjectError(f"There is no dbt_project.yml {where}. Pass --project-dir.")

    def artifacts(self) -> Path:
        """The folder for manifest.json. A relative --target-path is taken from the project, as dbt does."""
        project = self.find_project()
        if project is None:
            return (self.project_dir or Path.cwd()) / (self.target_path or "target")
        return project / (self.target_path or self._folder("target-path", "target"))

    def packages(self) -> Path:
        """The folder that `dbt deps` installs into."""
        return self.project() / self._folder("packages-install-path", "dbt_packages")

    def _folder(self, key: str, default: str) -> str:
        """Only dbt can render a path such as `{{ env_var('PACKAGES') }}`."""
        written = str(project_config(self.project()).get(key) or default)
        if "{{" not in written and "{%" not in written:
            return written
        try:
            return str(getattr(self._config, key.replace("-", "_")))
        except (ImportError, ProjectError) as error:
            remedy = " Pass --target-path." if key == "target-path" else ""
            cause = str(error).rstrip(".")
            raise ProjectError(f"`{key}` holds Jinja, which needs dbt: {cause}.{remedy}") from error

    @cached_property
    def _config(self) -> Any:
        return self.load_config()

    def load_config(self) -> Any:
        """dbt's RuntimeConfig, as `dbt run` would load it."""
        from dbt_provenance.dbt_host.runtime_config import runtime_config

        return runtime_config(
            str(self.project()),
            profiles_dir=str(self.profiles()),
            profile=self.profile,
            target=self.target,
            target_path=str(self.target_path) if self.target_path else None,
            vars=self.variables(),
        )

    def profiles(self) -> Path:
        """The folder of profiles.yml: where dbt looks, and then the project, for --project-dir alone."""
        usual = Path.home() / ".dbt"
        found = (one for one in (Path.cwd(), usual, self.project()) if (one / "profiles.yml").is_file())
        return self.profiles_dir or next(found, usual)

    def variables(self) -> dict[str, Any]:
        try:
            variables = yaml.safe_load(self.vars or "") or {}
        except (yaml.YAMLError, ValueError) as error:
            raise ProjectError("--vars is not valid YAML.") from error
        if not isinstance(variables, dict):
            raise ProjectError("--vars must be a mapping, such as '{provenance: {schema: audit}}'.")
        return variables

    def settings_as_written(self) -> Settings:
        """The settings where there may be no profile, and so no `target` to render their Jinja with."""
        project = self.find_project()
        written = vars_in(project) if project else {}
        scoped = written.get(project_config(project).get("name", "")) if project else None
        return Settings.from_vars([written, scoped if isinstance(scoped, dict) else {}, self.variables()])


def project_config(folder: Path) -> dict[str, Any]:
    return yaml_in(folder / "dbt_project.yml")


def vars_in(folder: Path) -> dict[str, Any]:
    """A project's variables. dbt refuses one that has them in both files."""
    written = project_config(folder).get("vars") or yaml_in(folder / "vars.yml").get("vars")
    return written if isinstance(written, dict) else {}


def yaml_in(file: Path) -> dict[str, Any]:
    """Empty if there is no such file."""
    try:
        config = yaml.load(file.read_bytes(), _SAFE_LOADER) if file.exists() else None
    except OSError as error:
        raise ProjectError(f"{file} cannot be read: {error.strerror}.") from error
    except (yaml.YAMLError, ValueError) as error:
        raise ProjectError(f"{file} is not valid YAML: {error}") from error
    return config if isinstance(config, dict) else {}
