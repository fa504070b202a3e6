"""Finds BI content at a path or a URL, and stores what has changed in it since it was last ingested."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import datetime, timezone
from functools import cached_property, partial
from pathlib import Path

from dbt_provenance.exchange.bi.content import Content
from dbt_provenance.exchange.bi.displays import job_of, resolve
from dbt_provenance.exchange.bi.matching import TableMatcher
from dbt_provenance.exchange.bi.reader import Reader, readers
from dbt_provenance.exchange.bi.server import Server
from dbt_provenance.exchange.ingest.intake import Intake
from dbt_provenance.exchange.ingest.refusals import BadEntryError, unreadable
from dbt_provenance.exchange.openlineage.naming import without_password
from dbt_provenance.graph.reports import (
    DISPLAY_JOBS,
    Dataset,
    Display,
    Job,
    Mention,
    Report,
    ReportedEdge,
    digest,
    in_order,
)
from dbt_provenance.store.graph_reader import load_project
from dbt_provenance.store.reports.dashboards import read_other_names, read_own_dashboards
from dbt_provenance.words import count, listed


def is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def owned_paths(path: Path, tools: Mapping[str, Reader]) -> Iterator[tuple[str | None, Path]]:
    """Each file or folder at a path that is a tool's, and with None each other file. Hidden ones are left."""
    try:
        tool = next((tool for tool, reader in tools.items() if reader.owns(path)), None)
        inside = sorted(path.iterdir()) if path.is_dir() and not tool else None
    except OSError:
        # Whoever opens it next says why it cannot be read.
        tool = inside = None
    if inside is None:
        yield tool, path
    for one in inside or ():
        if not one.name.startswith(".") and (one.is_file() or (one.is_dir() and not one.is_symlink())):
            yield from owned_paths(one, tools)


class BiIntake:
    """`kind` names the only tool to consider. `base_url` completes the links in files that name no server."""

    def __init__(
        self, intake: Intake, kind: str | None = None, base_url: str | None = None, schema: str | None = None
    ) -> None:
        self._intake = intake
        self._kind = kind
        self._base_url = base_url
        self._schema = schema
        self._waiting: dict[str, tuple[str, str, Callable[[], Iterable[Content]]]] = {}
        self._read: dict[str, bool] = {}
        """Each source that was read, and whether it was in full."""
        self._folders: list[str] = []
        self._found: dict[str, list[Display]] = {}
        self._unknown_tables: set[str] = set()
        self._elsewhere: set[str] = set()

    def take_path(self, path: Path) -> Iterator[Path]:
        """Gives the files there that belong to no BI tool."""
        if path.is_dir():
            self._folders.append(self._relative_name(path))
        is_forced = self._kind in self._readers
        owned = [(self._kind, path)] if is_forced and path.is_file() else owned_paths(path, self._readers)
        for tool, here in owned:
            if tool:
                reader = self._readers[tool]
                home = reader.home(here)
                self._waiting[self._relative_name(home)] = tool, str(here), partial(reader.read, home)
            elif not is_forced:
                yield here

    def take_url(self, url: str) -> None:
        # A password may hold `/`, `?` or `#`, unescaped. No server's address has an `@` after a colon.
        bare = re.sub("//[^/]*:.*@", "//", without_password(url))
        server = re.split("[?#]", bare)[0].rstrip("/")
        try:
            if bare != url:
                raise BadEntryError("it holds a user or a password, which belong in the environment")
            tool = self._tool_at(server)
        except BadEntryError as error:
            self._refuse(server, server, str(error))
        else:
            self._waiting[server] = tool, server, partial(self._readers[tool].fetch, server)

    def _tool_at(self, url: str) -> str:
        """A proxy may ask everyone to sign in. Then the tool is the one whose credentials are set."""
        fitting = {tool: reader for tool, reader in self._readers.items() if reader.api_path}
        if self._kind is None:
            with closing(Server(url)) as server:
                fitting = {tool: reader for tool, reader in fitting.items() if server.has(reader.api_path)}
        with_credentials = [tool for tool, reader in fitting.items() if any(map(os.getenv, reader.variables))]
        tools = with_credentials or list(fitting)
        if len(tools) != 1:
            known = " or ".join(f"--kind {tool}" for tool, reader in readers().items() if reader.api_path)
            raise BadEntryError(
                f"it is not clear what answers there. Give the server's home page, and {known}"
            )
        return tools[0]

    def finish(self) -> None:
        """Read and store, once all else is in the graph. What was in the same places and is no more, ends."""
        if not (self._waiting or self._folders):
            return
        for source, (tool, shown, read) in self._waiting.items():
            self._take(tool, shown, source, read)
        stored: dict[str, list[Display]] = self._intake.ask(read_own_dashboards, {})
        for job in self._found | stored:
            self._store(job, self._found.get(job), stored.get(job, ()))
        self._intake.flush()
        self._sum_up(list({one.id: one for displays in self._found.values() for one in displays}.values()))

    def _take(self, tool: str, shown: str, source: str, read: Callable[[], Iterable[Content]]) -> None:
        self._read[source] = True
        try:
            for content in read():
                for problem in content.problems:
                    self._refuse(shown, source, problem)
                self._add(tool, content, source)
        except BadEntryError as error:
            self._refuse(shown, source, str(error))
        except OSError as error:
            self._refuse(shown, source, str(unreadable(error)))
        except RecursionError:
            self._refuse(shown, source, "it is nested too deeply")

    def _add(self, tool: str, content: Content, source: str) -> None:
        if job_of(tool, content) in self._found and not content.has_global_keys:
            content = replace(content, name=f"{content.name} in {source}")
        resolved = resolve(tool, content, self._matcher, self._base_url)
        self._found[job_of(tool, content)] = [one._replace(source=source) for one in resolved.displays]
        self._unknown_tables |= resolved.unknown_tables
        self._elsewhere |= resolved.elsewhere

    def _store(self, job: str, found: Sequence[Display] | None, stored: Sequence[Display]) -> None:
        """Only what differs is written, since a tool may hold many thousands of fields."""
        known, now = set(stored), {one.id for one in found or ()}
        is_whole = found is not None and all(self._read[one.source] for one in found)
        gone = [
            one
            for one in stored
            if one.id not in now and self._read.get(one.source, is_whole or self._has_vanished(one.source))
        ]
        mentions = [
            *(_mention(one) for one in found or () if one not in known),
            *(Mention(Dataset(one.id, one.tool, one.name), "output", names_parents=True) for one in gone),
        ]
        if mentions:
            at = datetime.now(timezone.utc)
            key = digest(job, at)
            self._intake.add(Report(key, Job(DISPLAY_JOBS, job), key, at, tuple(mentions)))
            self._intake.tally.removed += len(gone)
        elif found:
            self._intake.tally.accepted += 1
            self._intake.tally.repeated += 1

    def _has_vanished(self, source: str) -> bool:
        project = self._intake.home.project_dir
        path = (project / source).resolve()
        is_inside = any(path.is_relative_to((project / folder).resolve()) for folder in self._folders)
        return is_inside and not is_url(source) and not path.exists()

    def _sum_up(self, displays: Sequence[Display]) -> None:
        tally = self._intake.tally
        kinds = Counter(one.kind for one in displays)
        tally.dashboards, tally.charts, tally.fields = kinds["dashboard"], kinds["chart"], kinds["field"]
        if doubtful := sorted(
            f"{one.name} ({one.doubt})" for one in displays if one.kind == "chart" and one.doubt
        ):
            tally.warnings.append(
                f"{count(len(doubtful), 'chart')} may read more than was traced: {listed(doubtful)}."
            )
        if tables := sorted(self._unknown_tables):
            tally.warnings.append(
                f"{count(len(tables), 'table')} matched nothing in the graph: {listed(tables)}. If dbt "
                "builds them, run it first, or ingest with the --target that the dashboards read."
            )
        tally.warnings += (
            f"What reads from {kind} was left out, as another database. If that connection leads to this "
            f"warehouse, ingest again with --namespace {kind}=warehouse."
            for kind in sorted(self._elsewhere)
        )

    def _refuse(self, shown: str, source: str, message: str) -> None:
        self._read[source] = False
        self._intake.refuse(shown, BadEntryError(message))

    def _relative_name(self, path: Path) -> str:
        """The same on every machine that has the project."""
        path, project = path.resolve(), self._intake.home.project_dir.resolve()
        return Path(os.path.relpath(path, project) if path.anchor == project.anchor else path).as_posix()

    @cached_property
    def _readers(self) -> Mapping[str, Reader]:
        return {tool: reader for tool, reader in readers().items() if self._kind in (None, tool)}

    @cached_property
    def _matcher(self) -> TableMatcher:
        intake = self._intake
        graph = intake.graph(load_project)
        other_names: list[tuple[str, str]] = intake.ask(read_other_names, [])
        return TableMatcher(graph, intake.home, intake.statements.columns, other_names, self._schema)


def _mention(display: Display) -> Mention:
    """The graph reads only `display`. The edges are for the views `lineage_edges` and `column_lineage`."""
    edges = (
        ReportedEdge(fqn or node_id, one.column, None, one.type, one.subtype, one.masking)
        if one.type and one.column not in (None, "*")
        else ReportedEdge(fqn or node_id)
        for node_id, fqn, readings in display.inputs
        for one in readings
        if not one.doubt
    )
    dataset = Dataset(display.id, display.tool, display.name)
    return Mention(dataset, "output", edges=in_order(edges), names_parents=True, display=display)
