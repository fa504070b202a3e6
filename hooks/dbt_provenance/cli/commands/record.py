import sys

import click

from dbt_provenance.cli.options import format_option, location_options
from dbt_provenance.cli.output import warn
from dbt_provenance.cli.render import show_answer
from dbt_provenance.dbt_host.finished_run import read_finished_run
from dbt_provenance.dbt_host.library import require_dbt
from dbt_provenance.dbt_host.location import Location
from dbt_provenance.dbt_host.session import open_session


@click.command("record")
@location_options
@format_option()
def command(location: Location, output_format: str) -> None:
    """Record a finished run from manifest.json and run_results.json.

    This does what the hook does after a plain `dbt run`, for dbt v2, hosted dbt or a later step.
    It adds only what the store lacks, so it is safe to repeat.

    \b
    Example:
      dbt-provenance record --target prod --target-path downloaded-artifacts
    """
    require_dbt()
    from dbt_provenance.dbt_host.replay import location_of, replay

    finished = read_finished_run(location.artifacts())
    recording, summary = None, "dbt ran nothing, so nothing was added"
    if finished.results or not finished.is_void:
        with open_session(location_of(finished, location), may_create=True) as session:
            recording = replay(finished, session)
            session.warn_of_outdated_lineage()
        summary = recording.summary if recording else "already recorded, so nothing was added"
    warnings = recording.warnings if recording else []
    warn(*warnings)
    answer = {"run_id": finished.id, "added": bool(recording), "summary": summary, "warnings": warnings}
    show_answer(output_format, answer, [f"Run {finished.id}: {summary}."])
    if recording and not recording.is_whole:
        sys.exit(2)
