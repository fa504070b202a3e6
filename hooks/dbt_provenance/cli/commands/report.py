import re
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile, gettempdir
from typing import IO

import click

from dbt_provenance.analysis.audit.head import Head
from dbt_provenance.analysis.audit.report import open_report
from dbt_provenance.cli.options import PRINTED, head_option, location_options, name_argument
from dbt_provenance.cli.output import warn
from dbt_provenance.cli.render import show
from dbt_provenance.cli.render.audit_data import as_csv_pieces, as_json_pieces
from dbt_provenance.cli.render.audit_page import as_html_pieces
from dbt_provenance.dbt_host.location import Location
from dbt_provenance.dbt_host.machine import user_name
from dbt_provenance.dbt_host.session import open_session
from dbt_provenance.files import write_file, writing
from dbt_provenance.store.access_log import Access, log_export
from dbt_provenance.store.period_reader import resolve_period

_FORMATS = {"html": as_html_pieces, "json": as_json_pieces, "csv": as_csv_pieces}
_BYTES_A_PIECE = 1 << 20


@click.command("report")
@name_argument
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
@head_option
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
    # A report that is cut short must not replace a whole one, and a slow reader must not keep dbt waiting.
    with TemporaryFile() as draft:
        with open_session(location, read_only=True) as session:
            store = session.store
            period = resolve_period(store, since, until)
            with open_report(store, name, period, session.settings.retention_days, exported) as report:
                _fill(draft, _FORMATS[output_format](report))
            export = Access(user_name(), "report", f"node={report.node.id}")
            session.begin_writing()
            log_export(store.append_together, store.environment, export)
        _deliver(draft, output or _default_output(location, report.node.name, output_format))
    if not report.verification.passes():
        warn("verification failed, and the report says so.")


def _fill(draft: IO[bytes], pieces: Iterable[str]) -> None:
    with writing(Path(gettempdir())):
        draft.writelines(piece.encode() for piece in pieces)
        draft.seek(0)


def _default_output(location: Location, name: str, output_format: str) -> Path:
    file_name = re.sub(r"[^\w.-]+", "_", f"report-{name}")[:100]
    return location.artifacts() / f"{file_name}.html" if output_format == "html" else PRINTED


def _deliver(draft: IO[bytes], output: Path) -> None:
    pieces = iter(partial(draft.read, _BYTES_A_PIECE), b"")
    if output == PRINTED:
        for piece in pieces:
            click.echo(piece, nl=False)
    else:
        write_file(output, pieces)
        show(f"Wrote {output}.")
