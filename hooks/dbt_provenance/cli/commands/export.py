from pathlib import Path

import click

from dbt_provenance.cli.options import PRINTED, as_of_option, location_options
from dbt_provenance.cli.render import show
from dbt_provenance.dbt_host.location import Location
from dbt_provenance.dbt_host.machine import user_name
from dbt_provenance.dbt_host.session import open_session
from dbt_provenance.exchange.export.formats import DOCUMENTS, FOLDERS, write_export
from dbt_provenance.exchange.export.stored import stored_inventory
from dbt_provenance.exchange.openlineage.naming import Naming
from dbt_provenance.store.access_log import Access, log_export
from dbt_provenance.store.moments import moment_in


@click.command("export")
@click.option(
    "--format",
    "output_format",
    type=click.Choice([*DOCUMENTS, *FOLDERS]),
    default="openlineage",
    show_default=True,
    help="What to write.",
)
@click.option(
    "--output",
    "-o",
    type=click.Path(path_type=Path, allow_dash=True),
    default="-",
    help=f"The file to write instead of standard output. For {' and '.join(FOLDERS)}, the folder.",
)
@as_of_option
@location_options
def command(location: Location, output_format: str, output: Path, as_of: str | None) -> None:
    """Write the graph as OpenLineage events, W3C PROV, Parquet or dbt exposures, or for Neo4j or Atlas.

    \b
    Example:
      dbt-provenance export --format prov > lineage.json
      dbt-provenance export --format parquet --output lineage --as-of 2025-03-31
    """
    is_printed = output == PRINTED
    if is_printed and output_format in FOLDERS:
        raise click.UsageError(f"The {output_format} format is several files. Name a folder with --output.")
    with open_session(location, read_only=True) as session:
        moment = moment_in(session.store, as_of)
        target, style = session.config.credentials, session.settings.openlineage_job_names
        namespace = Naming.of(target.type, vars(target), style).namespace
        inventory = stored_inventory(session.store, session.settings, namespace, moment)
        export = Access(user_name(), "export", f"format={output_format}")
        session.begin_writing()
        log_export(session.store.append_together, session.store.environment, export)
    if is_printed:
        click.echo(DOCUMENTS[output_format](inventory).encode(), nl=False)
    else:
        show(*(f"Wrote {path}." for path in write_export(inventory, output_format, output)))
