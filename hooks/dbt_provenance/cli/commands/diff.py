import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from dbt_provenance.analysis.data_diff.answer import DataDiff
from dbt_provenance.analysis.review import reviewing
from dbt_provenance.analysis.review.changes import KINDS, Review
from dbt_provenance.cli.data_diff import compared, data_options, data_request
from dbt_provenance.cli.options import (
    dbt_option,
    format_option,
    location_options,
    no_cache_option,
)
from dbt_provenance.cli.output import print_json, remark, warn
from dbt_provenance.cli.render import show
from dbt_provenance.cli.render.data_outline import DataOutline
from dbt_provenance.cli.render.review import review_report
from dbt_provenance.cli.render.review_markdown import markdown
from dbt_provenance.cli.render.review_outline import headline
from dbt_provenance.dbt_host.dashboards import with_stored_dashboards
from dbt_provenance.dbt_host.location import Location
from dbt_provenance.dbt_host.target_folder import TargetFolder
from dbt_provenance.dbt_host.uncompiled_edits import uncompiled_edits
from dbt_provenance.dbt_host.versions import comparable_versions
from dbt_provenance.errors import ArtifactError, ProvenanceError
from dbt_provenance.files import write_file

_DATA_CHANGED = "data_changed"
_CONDITIONS = ("breaking", "risky", _DATA_CHANGED, "any", "never", *KINDS)


@click.command("diff")
@dbt_option(
    "--state",
    required=True,
    type=click.Path(path_type=Path),
    help="The folder with the earlier version's manifest.json and, if it has one, catalog.json.",
)
@click.option(
    "--fail-on",
    type=click.Choice(_CONDITIONS),
    multiple=True,
    metavar="CONDITION",
    help=f"Exit with 1 if there is such a change. Repeat it for several: {', '.join(_CONDITIONS)}.",
)
@data_options
@no_cache_option
@location_options
@format_option("markdown")
def command(
    location: Location,
    state: Path,
    fail_on: tuple[str, ...],
    no_cache: bool,
    output_format: str,
    **options: Any,
) -> None:
    """Compare the project with an earlier version, column by column, and show what each change reaches.

    It reads both versions' artifacts, and ingested charts. With --data it also compares what each has
    built. `--format markdown` is a pull-request comment.

    \b
    Example:
      dbt compile
      dbt-provenance diff --state prod-artifacts --fail-on breaking
    """
    if _DATA_CHANGED in fail_on and not options["data"]:
        raise click.UsageError(f"--fail-on {_DATA_CHANGED} needs --data.")
    request = data_request(options, output_format)
    folders = before, after = _folders(_state_folder(state, location), location, use_cache=not no_cache)
    versions = with_stored_dashboards(location, *comparable_versions(before, after))
    with reviewing(*versions, after.cache_dir) as (result, sides):
        data = compared(result, sides, folders, location, request, options["base_file"]) if request else None
    if output_format == "json":
        print_json(result.to_dict() | (data.to_dict() if data else {}))
    elif output_format == "markdown":
        click.echo(markdown(result, data))
    else:
        show(review_report(result, data))
    if data and options["output"]:
        _write_page(options["output"], result, data)
    _judge(fail_on, result, data if {_DATA_CHANGED, "any"}.intersection(fail_on) else None)


def _write_page(path: Path, review: Review, data: DataDiff) -> None:
    # Jinja takes long to import.
    from dbt_provenance.cli.render.pages import html_pieces

    outline = DataOutline(review, data, is_shared=True)
    page = "".join(html_pieces("data_diff.html", outline=outline, headline=headline(review)))
    write_file(path, [page.encode()])
    remark(f"Wrote {path}")


def _judge(fail_on: Sequence[str], review: Review, data: DataDiff | None) -> None:
    """Exit with 1 if a condition is met, and with 2 if that cannot be told."""
    if any(map(review.fails_on, fail_on)) or (data and data.differs):
        sys.exit(1)
    if review.uncompiled and set(fail_on) - {"never"}:
        raise ArtifactError(
            "--fail-on cannot be decided: changed models have no compiled SQL, "
            f"such as {_names(review, review.uncompiled)}. Run `dbt compile`."
        )
    if data and data.left_out:
        names = _names(review, [one.node for one in data.left_out])
        raise ProvenanceError(f"--fail-on cannot be decided: some datasets were left out, such as {names}.")


def _names(review: Review, node_ids: Sequence[str]) -> str:
    return ", ".join(review.nodes[node_id].name for node_id in node_ids[:5])


def _folders(state: Path, location: Location, *, use_cache: bool) -> tuple[TargetFolder, TargetFolder]:
    target = location.artifacts()
    if state.resolve() == target.resolve():
        warn(f"--state is the target folder itself ({target}), so nothing can differ.")
    after = TargetFolder(target, use_cache=use_cache)
    warn(*uncompiled_edits(location, after.project))
    return TargetFolder(state, later=after), after


def _state_folder(state: Path, location: Location) -> Path:
    """A relative path is looked for here, and then in the project, where dbt looks."""
    if not state.exists() and (project := location.find_project()) and (project / state).exists():
        state = project / state
    return state.parent if state.name == "manifest.json" else state
