from pathlib import Path

import click

from dbt_provenance.cli.options import artifacts_option, location_options
from dbt_provenance.cli.output import remark
from dbt_provenance.cli.render import show
from dbt_provenance.dbt_host.location import Location
from dbt_provenance.errors import ProjectError, StoreError, WarehouseError
from dbt_provenance.files import write_file
from dbt_provenance.web.site_sources import site_from_artifacts, site_from_store

_FILE_NAME = "lineage.html"


@click.command("site")
@click.option(
    "--output",
    "-o",
    type=click.Path(path_type=Path),
    help=f"The file to write. By default, {_FILE_NAME} in the target folder.",
)
@artifacts_option
@click.option(
    "--runs", type=click.IntRange(1, 1000), default=30, show_default=True, help="How many runs to include."
)
@click.option("--restricted", is_flag=True, help="Leave out SQL, database errors and tagged columns.")
@location_options
def command(location: Location, output: Path | None, artifacts: bool, runs: int, restricted: bool) -> None:
    """Write the lineage explorer as one HTML file, which needs no server and makes no request.

    It reads the store. Where there is none, it reads dbt's artifacts, which hold no history.

    \b
    Example:
      dbt-provenance site --output lineage.html
    """
    page = None
    if not artifacts:
        try:
            page = site_from_store(location, runs, restricted)
        except (ProjectError, StoreError) as error:
            if not (location.artifacts() / "manifest.json").exists():
                raise
            remark(str(error), "Using the artifacts alone, so the file has no runs or health.")
        except WarehouseError as error:
            raise WarehouseError(f"{error}\nPass --artifacts to do without the warehouse.") from error
    content = (page or site_from_artifacts(location, restricted)).encode()
    path = output or location.artifacts() / _FILE_NAME
    path = path / _FILE_NAME if path.is_dir() else path
    write_file(path, [content])
    show(f"Wrote {path} ({len(content) / 1e6:.1f} MB).")
