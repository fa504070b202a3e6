"""The ingested dashboards, for a review, which can also do without the warehouse."""

from contextlib import suppress
from dataclasses import replace

from dbt_provenance.analysis.review.version import Version
from dbt_provenance.dbt_host.connection import files_of
from dbt_provenance.dbt_host.location import Location
from dbt_provenance.dbt_host.plain_config import plain_config
from dbt_provenance.dbt_host.question import open_warehouse
from dbt_provenance.errors import ProjectError, StoreError, WarehouseError
from dbt_provenance.graph.reports import Display
from dbt_provenance.store.reports.dashboards import read_dashboards
from dbt_provenance.store.store import FORMAT_VERSION

_UNREACHED = "Ingested charts are left out, since the warehouse could not be read."


def with_stored_dashboards(location: Location, before: Version, after: Version) -> tuple[Version, Version]:
    """Artifacts with no project or profile, and a warehouse with no store, have none."""
    with suppress(ProjectError, StoreError):
        try:
            displays = _stored(location)
        except WarehouseError:
            return before, replace(after, notes=(_UNREACHED,))
        return replace(before, dashboards=displays), replace(after, dashboards=displays)
    return before, after


def _may_have_a_store(location: Location) -> bool:
    """dbt would take a second to start, only to say what is missing."""
    if not (location.find_project() and (location.profiles() / "profiles.yml").is_file()):
        return False
    config = plain_config(location)
    return config is None or all(file.exists() for file in files_of(config).values())


def _stored(location: Location) -> list[Display]:
    if not _may_have_a_store(location):
        return []
    # An older store holds no dashboards, and a pull request must not be what migrates it.
    with open_warehouse(location) as question:
        store = question.store
        return read_dashboards(store) if store.format_version() == FORMAT_VERSION else []
