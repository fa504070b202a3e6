import re
import shutil
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryFile

import click

from dbt_provenance.analysis.audit.head import Head
from dbt_provenance.analysis.audit.report import open_report
from dbt_provenance.cli.audit_report.data import as_csv_pieces, as_json_pieces
from dbt_provenance.cli.audit_report.page import as_html_pieces
from dbt_provenance.cli.graphs import moment_in
from dbt_provenance.cli.options import location_options
from dbt_provenance.cli.render import show
from dbt_provenance.dbt_host.location import Location
from dbt_provenance.dbt_host.machine import user_name
from dbt_provenance.dbt_host.session import open_session
from dbt_provenance.errors import ProvenanceError
from dbt_provenance.store.access_log import Access, log_export
from dbt_provenance.store.moments import resolve_start
from dbt_provenance.store.period_reader import Period
from dbt_provenance.store.store import Store

_FORMATS = {"html": as_html_pieces, "json": as_json_pieces, "csv": as_csv_pieces}
_PRINTED = Path("-")


@click.command()
@click.argument("name")
@click.option("--from", "since", metavar="MOMENT", help="The period's first date, time (UTC) or run.")
@click.option("--to", "until", metavar="MOMENT", help="Its last date, time or run. By default, now.")
@click.option(
    "--format",
    "output_format",
    type=click.Choice(list(_FORMATS)),
    help="What to write. By default, what --output ends in, or else html.",
)
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    help="The file to write, or - to print. By default HTML goes to the target folder, and the rest prints.",
)
@click.option(
    "--head",
    "head_file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="As for `verify`: also require the seal in this exported head.",
)
@location_options
def command(
    name: str,
    since: str | None,
    until: str | None,
    output_format: str | None,
    output: Path | None,
    head_file: Path | None,
    location: Location,
) -> None:
    """Write an auditor's report on a dataset and all behind it, as printable HTML, JSON or CSV.

    It holds the sources, each version of the code, who ran what and when, tests, incidents, where
    tagged data flows, and the result of `verify`.

    \b
    Example:
      dbt-provenance report orders --from 2025-01-01 --to 2025-03-31 --output orders-q1.html
    """
    suffix = output.suffix[1:].lower() if output else ""
    output_format = output_format or (suffix if suffix in _FORMATS else "html")
    exported = Head.read(head_file) if head_file else None
    with open_session(location) as session:
        store = session.store
        period = _period(store, since, until)
        with open_report(store, name, period, session.settings.retention_days, exported) as report:
            file_name = re.sub(r"[^\w.-]+", "_", f"report-{report.node.name}")[:100]
            output = output or (
                location.artifacts() / f"{file_name}.html" if output_format == "html" else _PRINTED
            )
            _write(_FORMATS[output_format](report), output)
        log_export(store.append, store.environment, Access(user_name(), "report", f"node={report.node.id}"))
    if output != _PRINTED:
        show(f"Wrote {output}.")
    if not report.verification.passes():
        show("Warning: verification failed, and the report says so.", stderr=True)


def _period(store: Store, since: str | None, until: str | None) -> Period:
    period = Period(None if since is None else resolve_start(store, since), moment_in(store, until))
    if period.since and period.until and period.since > period.until:
        raise click.UsageError(f"--from {since} is after --to {until}.")
    return period


def _write(pieces: Iterable[str], path: Path) -> None:
    """A report that is cut short must not replace a whole one, so the file is touched only at the end."""
    try:
        with TemporaryFile() as draft:
            draft.writelines(piece.encode() for piece in pieces)
            draft.seek(0)
            path.parent.mkdir(parents=True, exist_ok=True)
            with click.open_file(path, "wb") as file:
                shutil.copyfileobj(draft, file)
    except OSError as error:
        raise ProvenanceError(f"{path} cannot be written: {error.strerror}.") from error
