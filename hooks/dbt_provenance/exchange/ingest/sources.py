"""Tells what kind of thing a file, a stream or a table holds, and has the intake take it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timezone
from pathlib import Path
from typing import Any, BinaryIO

from dbt_provenance.errors import ProvenanceError, UnknownNameError
from dbt_provenance.exchange.ingest import debezium
from dbt_provenance.exchange.ingest.declarations import declared_entries, read_declarations
from dbt_provenance.exchange.ingest.intake import Intake, until_damage
from dbt_provenance.exchange.ingest.json_values import json_values
from dbt_provenance.exchange.ingest.log_formats import (
    LogColumns,
    LoggedQuery,
    csv_queries,
    from_server_log,
    sql_queries,
)
from dbt_provenance.exchange.ingest.query_log import QueryLog
from dbt_provenance.exchange.ingest.refusals import BadEntryError, Entry, or_refusal, unreadable
from dbt_provenance.exchange.ingest.text import DamagedInputError, joined, lines_of, require_text, whole_text
from dbt_provenance.graph.project import relation_named
from dbt_provenance.graph.reports import Job, Mention
from dbt_provenance.store.graph_reader import load_outline
from dbt_provenance.store.reports.reader import read_jobs
from dbt_provenance.store.store import Store
from dbt_provenance.warehouses import server_logs, verbatim

KINDS = ("json", "yaml", "sql", "csv", "properties")
_SUFFIXES = {"yml": "yaml", "tsv": "csv", "jsonl": "json", "ndjson": "json"} | {kind: kind for kind in KINDS}


@dataclass(frozen=True)
class Options:
    kind: str | None = None
    columns: LogColumns = LogColumns()  # noqa: RUF009 (a tuple)
    dialect: str | None = None
    schema: str | None = None
    brokers: str | None = None
    base_url: str | None = None


class Sources:
    def __init__(self, intake: Intake, options: Options) -> None:
        self._intake = intake
        self._options = options
        self._home = intake.home
        self._declaring: dict[str, Path] = {}
        search_path = intake.statements.default_path
        self._search_path = search_path._replace(
            dialect=options.dialect or search_path.dialect,
            schemas=(options.schema,) if options.schema else search_path.schemas,
        )

    def take_file(self, path: Path) -> None:
        try:
            with path.open("rb") as stream:
                saved_at = datetime.fromtimestamp(path.stat().st_mtime, timezone.utc)
                kind = self._options.kind or kind_of(path)
                name = self._job_name(path)
                first = self._declaring.setdefault(name, path) if kind == "yaml" else path
                if first.samefile(path):
                    self._take(str(path), stream, kind, saved_at, name)
                else:
                    reason = f"it would replace what {first} declares. Rename it, or move it into the project"
                    self._intake.refuse(str(path), BadEntryError(reason))
        except OSError as error:
            self._intake.refuse(str(path), unreadable(error))

    def take_stream(self, name: str, stream: BinaryIO) -> None:
        self._take(name, stream, self._options.kind, datetime.now(timezone.utc), name)

    def take_table(self, name: str) -> None:
        """Its rows are numbered in the order of their times."""
        self._intake.take(name, self._interpreted(name, self._table_queries(name)))

    def forget(self, written: str) -> None:
        """End all that a job has said. It is named as `namespace/name`, or by a name that no other has."""
        jobs: list[Job] = self._intake.ask(read_jobs, [])
        found = [job for job in jobs if "/".join(job) == written]
        found = found or [job for job in jobs if job.name == written]
        if len(found) != 1:
            raise UnknownNameError("single job", written, ["/".join(job) for job in jobs])
        self._intake.restate(found[0], (), "declared")

    def unmapped_namespaces(self) -> Iterator[str]:
        """Warnings of datasets that have the name of one of dbt's tables, under another namespace."""
        if not self._intake.outsiders:
            return
        tables = {node.fqn.casefold() for node in self._intake.graph(load_outline).nodes.values() if node.fqn}
        alike = (one for one in sorted(self._intake.outsiders) if str(one.name).casefold() in tables)
        for namespace, name in {one.namespace: one.name for one in alike}.items():
            yield (
                f"{name} in {namespace} was kept apart from the table of that name in "
                f"{self._home.namespace}. If they are one, ingest again with "
                f"--namespace {namespace}=warehouse, or set "
                "vars.provenance.namespaces."
            )

    def _take(self, source: str, stream: BinaryIO, kind: str | None, at: datetime, job_name: str) -> None:
        lines = lines_of(stream)

        def entries() -> Iterator[Entry]:
            if kind == "yaml":
                yield from self._declare(job_name, declared_entries(whole_text(lines)))
            elif kind == "sql":
                yield from sql_queries(joined(lines), self._search_path.dialect, at)
            elif kind == "csv":
                yield from csv_queries(lines, self._options.columns)
            elif kind == "properties":
                yield Entry(None, {"connector.class": "", **debezium.from_properties(whole_text(lines))})
            else:
                yield from json_values(lines)

        self._intake.take(source, self._interpreted(source, entries()))

    def _interpreted(self, source: str, entries: Iterable[Entry]) -> Iterator[Entry]:
        """Events pass as they are. Queries give what they wrote and read, and connectors are stored."""
        log = QueryLog(self._home, self._intake.statements, self._search_path)
        for line, value in until_damage(entries):
            try:
                value = self._recognised(source, value) if isinstance(value, dict) else value
                if isinstance(value, LoggedQuery):
                    require_text(f"{value.sql}{value.user}{value.database}")
            except BadEntryError as error:
                value = error
            yield from log.add(line, value) if isinstance(value, LoggedQuery) else [Entry(line, value)]
        yield from log.finish()

    def _recognised(self, source: str, value: dict[str, Any]) -> object:
        if not {"eventTime", "eventType", "job", "run", "dataset"}.isdisjoint(value):
            return value
        if server_logs.is_record(value):
            return from_server_log(value)
        if debezium.is_connector(value):
            self._capture(source, value)
            return None
        columns = self._options.columns
        return columns.among(list(value)).query_in(value) if columns.fit(value) else value

    def _declare(self, name: str, items: list[Entry]) -> list[Entry]:
        """The refusals. While there are any, what the file said before of those datasets stays in force."""
        entries = list(read_declarations(items, self._home, self._intake.graph(load_outline)))
        mentions = [entry.value for entry in entries if isinstance(entry.value, Mention)]
        refusals = [entry for entry in entries if not isinstance(entry.value, Mention)]
        if mentions or not refusals:
            self._intake.restate(Job("declared", name), mentions, "declared", is_whole=not refusals)
        return refusals

    def _capture(self, source: str, value: dict[str, Any]) -> None:
        connector = debezium.Connector(value, self._home, self._options.brokers)
        nodes = self._intake.graph(load_outline).nodes.values() if connector.has_patterns else ()
        tables, unmatched = connector.tables(nodes)
        mentions = connector.mentions(tables, self._intake.statements)
        self._intake.restate(Job("debezium", connector.name), mentions, "reported")
        self._intake.tally.warnings += (
            f"{source}: no known table fits the pattern {pattern}. List its tables by name, or declare them."
            for pattern in unmatched
        )

    def _table_queries(self, name: str) -> Iterator[Entry]:
        fqn = self._home.dataset_at(name if "." in name else f"{self._search_path.schemas[0]}.{name}").fqn
        relation, schema = relation_named(fqn), self._intake.statements.columns([fqn])[fqn]
        if relation is None or not schema:
            raise ProvenanceError(f"There is no table {fqn}, or a running dbt has the database file locked.")
        try:
            columns = self._options.columns.among(list(schema))
        except BadEntryError as error:
            raise DamagedInputError(str(error), None) from None
        names = list(filter(None, columns))

        def rows(store: Store) -> Iterator[tuple[Any, ...]]:
            fields = [verbatim(store.warehouse.quote(name)) for name in names]
            source = verbatim(store.warehouse.render(relation))
            return store.stream("select :fields from :source order by 1", fields=fields, source=source)

        found: Iterable[tuple[Any, ...]] = self._intake.ask(rows, ())
        for number, row in enumerate(found, start=1):
            yield Entry(number, or_refusal(columns.query_in, dict(zip(names, row, strict=True))))

    def _job_name(self, path: Path) -> str:
        """The same on every machine that has the project."""
        path, project = path.resolve(), self._home.project_dir.resolve()
        return path.relative_to(project).as_posix() if path.is_relative_to(project) else path.name


def kind_of(path: Path) -> str | None:
    return _SUFFIXES.get(path.name.lower().removesuffix(".gz").rpartition(".")[2])
