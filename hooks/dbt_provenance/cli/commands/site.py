"""`dbt-provenance site`: the explorer as one offline file."""

from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

import click

from dbt_provenance.cli.options import location_options
from dbt_provenance.dbt_host.links import SessionLink, open_link
from dbt_provenance.dbt_host.location import Location
from dbt_provenance.dbt_host.machine import user_name
from dbt_provenance.dbt_host.session import open_session
from dbt_provenance.errors import (
    MissingExtraError,
    ProjectError,
    ProvenanceError,
    StoreError,
    WarehouseBusyError,
    WarehouseError,
)
from dbt_provenance.store.access_log import Access, log_export
from dbt_provenance.store.store import Store
from dbt_provenance.web.revision import Revision
from dbt_provenance.web.site import render_site
from dbt_provenance.web.viewer import Viewer

T = TypeVar("T")

_FILE_NAME = "lineage.html"


@click.command("site")
@click.option(
    "--output",
    "-o",
    type=click.Path(path_type=Path),
    help=f"The file to write. By default, {_FILE_NAME} in the target folder.",
)
@click.option("--artifacts", is_flag=True, help="Read the code in the target folder, not the warehouse.")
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
            page = _from_store(location, runs, restricted)
        except (MissingExtraError, ProjectError, StoreError) as error:
            if not (location.artifacts() / "manifest.json").exists():
                raise
            click.echo(f"{error}\nUsing the artifacts alone, so the file has no runs or health.", err=True)
        except WarehouseError as error:
            raise WarehouseError(f"{error}\nPass --artifacts to do without the warehouse.") from error
    path = _write(page or _from_artifacts(location, restricted), output or location.artifacts() / _FILE_NAME)
    click.echo(f"Wrote {path} ({path.stat().st_size / 1e6:.1f} MB).")


def _from_store(location: Location, runs: int, restricted: bool) -> str:
    with closing(open_link(location)) as link:
        if not isinstance(link, SessionLink):
            # A session updates DuckDB's snapshot as it closes. If dbt has the file, its last one will do.
            with suppress(WarehouseBusyError), open_session(location, lock_wait=0):
                pass
        store = link.store()

        def ask(question: Callable[[Store], T], /) -> T:
            return question(store)

        page = render_site(Viewer(Revision.of_store(store, ask), restricted), runs)
        export = Access(user_name(), "site", role="read" if restricted else "sensitive")
        log_export(lambda table, rows: link.append({table: rows}), link.environment, export)
        return page


def _from_artifacts(location: Location, restricted: bool) -> str:
    # The tracer takes long to import, and the store has no need of it.
    from dbt_provenance.dbt_host.target_folder import TargetFolder

    folder = TargetFolder(location.artifacts())
    return render_site(Viewer(Revision.of_graph(folder.project.name, folder.graph()), restricted), 0)


def _write(page: str, path: Path) -> Path:
    path = path / _FILE_NAME if path.is_dir() else path
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(page.encode())
    except OSError as error:
        raise ProvenanceError(f"{path} cannot be written: {error.strerror}.") from error
    return path
