"""Options that many commands share."""

import functools
import json
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from dbt_provenance.dbt_host.location import Location

Command = Callable[..., Any]

_FOLDER = click.Path(file_okay=False, path_type=Path)
_LOCATION_OPTIONS = (
    click.option("--project-dir", type=_FOLDER, envvar="DBT_PROJECT_DIR", help="The dbt project's folder."),
    click.option("--profiles-dir", type=_FOLDER, envvar="DBT_PROFILES_DIR", help="Where profiles.yml is."),
    click.option("--profile", envvar="DBT_PROFILE", help="The profile to use instead of the project's."),
    click.option("--target", "-t", envvar="DBT_TARGET", help="The profile's target."),
    click.option("--target-path", type=_FOLDER, envvar="DBT_TARGET_PATH", help="Where dbt's artifacts are."),
    click.option("--vars", help="dbt variables, as YAML."),
)

row_limit_option = click.option(
    "--limit",
    type=click.IntRange(0, 100_000),
    default=20,
    show_default=True,
    help="The most rows to show of each dataset.",
)


def location_options(command: Command) -> Command:
    """Add dbt's own flags for finding a project, and pass them to the command as `location`."""

    @functools.wraps(command)
    def with_location(**options: Any) -> Any:
        location = Location(**{field.name: options.pop(field.name) for field in fields(Location)})
        return command(location=location, **options)

    for option in reversed(_LOCATION_OPTIONS):
        option(with_location)
    return with_location


def format_option(*others: str) -> Callable[[Command], Command]:
    """Add `--format`, passed as `output_format`: text, json and any others."""
    return click.option(
        "--format",
        "output_format",
        type=click.Choice(["text", "json", *others]),
        default="text",
        show_default=True,
        help="How to print the answer.",
    )


def print_json(answer: object) -> None:
    click.echo(as_json(answer))


def as_json(answer: object) -> str:
    return json.dumps(answer, default=_as_text)


def _as_text(value: Any) -> str:
    return str(value.isoformat() if hasattr(value, "isoformat") else value)
