from collections.abc import Iterator

import click

from dbt_provenance.cli.options import (
    format_option,
    location_options,
    no_cache_option,
)
from dbt_provenance.cli.output import print_json
from dbt_provenance.dbt_host.location import Location
from dbt_provenance.dbt_host.target_folder import TargetFolder, workers_ahead
from dbt_provenance.garbage import never_collected


@click.command("extract")
@no_cache_option
@location_options
@format_option()
def command(location: Location, no_cache: bool, output_format: str) -> None:
    """Trace every model's columns from dbt's artifacts, and list what is unresolved and why.

    It reads manifest.json and, if there is one, catalog.json. It needs no project and no warehouse.

    \b
    Example:
      dbt docs generate
      dbt-provenance extract --format json > lineage.json
    """
    path = location.artifacts()
    with workers_ahead(path, use_cache=not no_cache) as workers:
        with never_collected():
            folder = TargetFolder(path, use_cache=not no_cache)
            folder.require_sql()
        lineage = folder.extract(workers)
    notes = list(_notes(folder, all(found.status == "resolved" for found in lineage.values())))
    if output_format == "json":
        print_json({"models": lineage, "notes": notes})
    else:
        # rich takes a tenth of a warm run to import, which JSON output is spared.
        from dbt_provenance.cli.render import show
        from dbt_provenance.cli.render.extract import extraction_report

        show(*extraction_report(folder.project, lineage, notes))


def _notes(folder: TargetFolder, is_resolved: bool) -> Iterator[str]:
    if uncompiled := folder.uncompiled():
        yield (
            f"The manifest has no compiled SQL for {len(uncompiled):,} of its {len(folder.models()):,} "
            "models. Run `dbt compile` without a selection to trace them all."
        )
    if not folder.catalog.exists and not is_resolved:
        yield "There is no catalog.json, so sources' columns are unknown. Run `dbt docs generate`."
    elif folder.catalog.exists and not folder.catalog.is_current:
        yield (
            "catalog.json is older than manifest.json, so models' columns come from their SQL and are not "
            "checked. Run `dbt docs generate` to check them."
        )
