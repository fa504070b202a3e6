"""How a command comes by its graph: from the store, now or at some moment, or from dbt's artifacts."""

import functools
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import click

from dbt_provenance.cli.options import Command, artifacts_option, as_of_option, location_options
from dbt_provenance.cli.output import warn
from dbt_provenance.dbt_host.location import Location
from dbt_provenance.dbt_host.question import Question, open_question
from dbt_provenance.dbt_host.uncompiled_edits import uncompiled_edits
from dbt_provenance.garbage import never_collected
from dbt_provenance.graph.graph import Graph
from dbt_provenance.graph.walks import Direction
from dbt_provenance.store.graph_reader import load_graph
from dbt_provenance.store.graph_slices import load_slice
from dbt_provenance.store.moments import moment_in


@dataclass(frozen=True)
class OpenGraph:
    """A graph from artifacts has no `session`. `moment` is None for the present."""

    graph: Graph
    adapter: str
    session: Question | None = None
    moment: datetime | None = None


@dataclass(frozen=True)
class GraphRequest:
    location: Location
    as_of: str | None
    from_artifacts: bool

    @contextmanager
    def open(self, walk: tuple[str, Direction] | None = None) -> Iterator[OpenGraph]:
        """Given the name and direction of a `walk`, the graph may hold only what that walk needs."""
        if self.from_artifacts:
            # The tracer takes long to import.
            from dbt_provenance.dbt_host.target_folder import TargetFolder

            folder = TargetFolder(self.location.artifacts())
            warn(*uncompiled_edits(self.location, folder.project))
            yield OpenGraph(folder.graph(), folder.project.adapter)
            return
        with open_question(self.location) as session:
            moment = moment_in(session.store, self.as_of)
            with never_collected():
                graph = (
                    load_slice(session.store, *walk, moment) if walk else load_graph(session.store, moment)
                )
            yield OpenGraph(graph, session.warehouse.adapter_type, session, moment)

    def load(self, walk: tuple[str, Direction] | None = None) -> OpenGraph:
        """The graph, with the connection closed."""
        with self.open(walk) as opened:
            return OpenGraph(opened.graph, opened.adapter, moment=opened.moment)


def graph_options(command: Command) -> Command:
    """Add the flags that choose a graph, and pass them to the command as `request`."""

    @as_of_option
    @artifacts_option
    @location_options
    @functools.wraps(command)
    def with_request(location: Location, as_of: str | None, artifacts: bool, **options: Any) -> Any:
        if artifacts and as_of is not None:
            raise click.UsageError(
                "Artifacts hold no history, so --artifacts and --as-of do not go together."
            )
        return command(request=GraphRequest(location, as_of, artifacts), **options)

    return with_request
