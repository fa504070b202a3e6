"""Where the offline file gets its lineage: from the store, or from dbt's artifacts."""

from collections.abc import Callable
from contextlib import closing
from typing import TypeVar

from dbt_provenance.dbt_host.links import open_link
from dbt_provenance.dbt_host.location import Location
from dbt_provenance.dbt_host.machine import user_name
from dbt_provenance.dbt_host.session import open_session
from dbt_provenance.errors import WarehouseBusyError
from dbt_provenance.store.access_log import Access, log_export
from dbt_provenance.store.snapshot.writer import keep_snapshot
from dbt_provenance.store.store import Store
from dbt_provenance.web.revision import Revision
from dbt_provenance.web.site import render_site
from dbt_provenance.web.viewer import Viewer

T = TypeVar("T")


def site_from_store(location: Location, runs: int, restricted: bool) -> str:
    export = Access(user_name(), "site", role="read" if restricted else "sensitive")

    def page_of(store: Store) -> str:
        def ask(question: Callable[[Store], T], /) -> T:
            return question(store)

        return render_site(Viewer(Revision.of_store(store, ask), restricted), runs)

    try:
        with open_session(location, read_only=True, lock_wait=0) as session:
            page = page_of(session.store)
            session.begin_writing()
            keep_snapshot(session.store)
            log_export(session.store.append_together, session.store.environment, export)
    except WarehouseBusyError:
        # dbt has the file, so the snapshot that its last run left will do.
        with closing(open_link(location)) as link:
            page = page_of(link.store())
            log_export(link.append, link.environment, export)
    return page


def site_from_artifacts(location: Location, restricted: bool) -> str:
    # The tracer takes long to import, and the store has no need of it.
    from dbt_provenance.dbt_host.target_folder import TargetFolder

    folder = TargetFolder(location.artifacts())
    return render_site(Viewer(Revision.of_graph(folder.project.name, folder.graph()), restricted), 0)
