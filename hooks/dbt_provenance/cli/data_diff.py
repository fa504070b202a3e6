"""The options of `diff --data`, and the connection and progress bar that it runs with."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from dbt_provenance.analysis.data_diff import DataComparison
from dbt_provenance.analysis.data_diff.answer import DataDiff
from dbt_provenance.analysis.data_diff.request import DEFAULT_BUDGET, DEFAULT_TOLERANCE, Request
from dbt_provenance.analysis.review.changes import Review
from dbt_provenance.analysis.review.sides import Sides
from dbt_provenance.cli.options import FILE, option_group
from dbt_provenance.cli.output import warn
from dbt_provenance.dbt_host.location import Location
from dbt_provenance.dbt_host.question import open_warehouse
from dbt_provenance.dbt_host.target_folder import TargetFolder
from dbt_provenance.dbt_host.versions.base_file import with_base_opened
from dbt_provenance.dbt_host.versions.built import built_target
from dbt_provenance.words import printable

data_options = option_group(
    click.option("--data", is_flag=True, help="Also compare the relations that the two versions have built."),
    click.option("--key", multiple=True, metavar="[MODEL.]COLUMN,...", help="Pair rows by these columns."),
    click.option(
        "--where", multiple=True, metavar="CONDITION", help="Compare only these rows, on both sides."
    ),
    click.option(
        "--tolerance",
        type=click.FloatRange(0, 1, max_open=True),
        default=DEFAULT_TOLERANCE,
        show_default=True,
        help="By what share two floats may differ.",
    ),
    click.option(
        "--budget",
        type=click.IntRange(0, 10**15),
        default=DEFAULT_BUDGET,
        show_default=True,
        metavar="ROWS",
        help="The most rows to compare, counting both sides.",
    ),
    click.option(
        "--examples",
        type=click.IntRange(0, 1000),
        default=0,
        metavar="N",
        help="Show N differing rows of each dataset.",
    ),
    click.option("--output", type=FILE, help="Also write an HTML page, with distributions before and after."),
    click.option(
        "--base-file",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="The base's database file, if it is not found.",
    ),
)


def data_request(options: Mapping[str, Any], output_format: str) -> Request | None:
    """None without --data."""
    if not options["data"]:
        source_of = click.get_current_context().get_parameter_source
        if given := [name for name in options if source_of(name) is not ParameterSource.DEFAULT]:
            raise click.UsageError(f"--{given[0].replace('_', '-')} needs --data.")
        return None
    examples = 0 if output_format == "markdown" else options["examples"]
    if examples != options["examples"]:
        warn("A comment holds no row's value, so --examples is ignored.")
    limits = options["tolerance"], options["budget"], examples
    return Request(options["key"], options["where"], *limits, wants_distributions=bool(options["output"]))


def compared(
    review: Review,
    sides: Sides,
    folders: tuple[TargetFolder, TargetFolder],
    location: Location,
    request: Request,
    base_file: Path | None,
) -> DataDiff:
    base, branch = map(built_target, folders)
    console = Console(stderr=True)
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
    )
    with (
        open_warehouse(location) as question,
        Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar,
    ):
        task = bar.add_task("Looking for the relations", total=None)

        def advance(name: str, done: int, total: int) -> None:
            bar.update(
                task, description=printable(f"Comparing {name}"), completed=done, total=total, refresh=True
            )

        base = with_base_opened(base, branch, question, location, folders[0].path, base_file)
        data = DataComparison(review, sides, (base, branch), question.store, request).run(advance)
    warn(*data.errors)
    return data
