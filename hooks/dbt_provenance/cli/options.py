"""Options that many commands share."""

import functools
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from dbt_provenance.cli.completion import complete_name
from dbt_provenance.dbt_host.location import Location
from dbt_provenance.dbt_host.variables import names_of

Command = Callable[..., Any]

PRINTED = Path("-")
"""As an --output, this stands for standard output."""
FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)


def option_group(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    """One decorator for several options, which --help lists in this order."""
    return lambda command: functools.reduce(lambda inner, option: option(inner), reversed(options), command)


def dbt_option(flag: str, *aliases: str, **attributes: Any) -> Callable[[Command], Command]:
    """One of dbt's own flags, which dbt's environment variables set too."""
    return click.option(flag, *aliases, envvar=names_of(flag), **attributes)


_location_flags = option_group(
    dbt_option("--project-dir", type=FOLDER, help="The dbt project's folder."),
    dbt_option("--profiles-dir", type=FOLDER, help="Where profiles.yml is."),
    dbt_option("--profile", help="The profile to use instead of the project's."),
    dbt_option("--target", "-t", help="The profile's target."),
    dbt_option("--target-path", type=FOLDER, help="Where dbt's artifacts are."),
    click.option("--vars", help="dbt variables, as YAML."),
)

name_argument = click.argument("name", shell_complete=complete_name)
as_of_option = click.option(
    "--as-of", metavar="MOMENT", help="Answer as of a date, a time (UTC unless it has a zone) or a run's id."
)
depth_option = click.option("--depth", type=click.IntRange(min=1), help="Go at most this many steps.")
artifacts_option = click.option(
    "--artifacts", is_flag=True, help="Read the code in the target folder, not the warehouse."
)
no_cache_option = click.option("--no-cache", is_flag=True, help="Trace again, and leave the cache alone.")
head_option = click.option(
    "--head", "head_file", type=FILE, help="Also require the seal in this exported head."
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

    return _location_flags(with_location)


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
