"""The environment variables by which dbt finds a project and a target, read as dbt reads them."""

import os
from pathlib import Path

from dbt_provenance.errors import ProjectError


def names_of(flag: str) -> list[str]:
    """The variables that stand for one of dbt's flags, such as `--target`. The first that is set counts."""
    name = flag.lstrip("-").replace("-", "_").upper()
    return [f"DBT_ENGINE_{name}", f"DBT_{name}"]


def value_of(flag: str) -> str | None:
    return next(filter(None, map(os.environ.get, names_of(flag))), None)


def load_env_file() -> None:
    """From 1.12 on, dbt adds the variables of the nearest `.env` file to those that are set."""
    places = (folder / ".env" for folder in (Path.cwd(), *Path.cwd().parents))
    file = next((one for one in places if os.access(one, os.F_OK) and not one.is_dir()), None)
    if file and not is_dbt_before("1.12"):
        # Most projects have no such file, and this import is slow.
        from dotenv import load_dotenv

        try:
            load_dotenv(file)
        except (OSError, UnicodeError) as error:
            raise ProjectError(f"{file} cannot be read as UTF-8 text, which dbt requires.") from error


def is_dbt_before(release: str) -> bool:
    from importlib import metadata

    from packaging.version import Version

    try:
        return Version(metadata.version("dbt-core")).release < Version(release).release
    except metadata.PackageNotFoundError:
        return False
