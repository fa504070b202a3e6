"""Takes reports into the store in batches, and keeps count. The command and the server both end here."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timezone
from typing import Any, Protocol, TypeVar

from dbt_provenance.errors import StoreError
from dbt_provenance.exchange.ingest.events import read_event
from dbt_provenance.exchange.ingest.namespaces import Home
from dbt_provenance.exchange.ingest.refusals import BadEntryError, Entry, Refusal, or_refusal
from dbt_provenance.exchange.ingest.statements import Statements
from dbt_provenance.exchange.ingest.text import DamagedInputError
from dbt_provenance.graph.graph import Graph
from dbt_provenance.graph.lineage import Origin
from dbt_provenance.graph.project import Relation, Schema
from dbt_provenance.graph.reports import Dataset, Job, Mention, Read, Report, digest
from dbt_provenance.store.graph_reader import Surroundings
from dbt_provenance.store.reports.reader import latest_event_id, stored_columns
from dbt_provenance.store.reports.writer import Delivery
from dbt_provenance.store.snapshot.spool import Batch
from dbt_provenance.store.store import Store

T = TypeVar("T")

BATCH_SIZE = 2000
MOST_REFUSALS_LISTED = 1000


class Sink(Protocol):
    def ask(self, question: Callable[[Store], T], /) -> T:
        """Raises `StoreError` if rows can be appended and there is no store to read yet."""

    def append(self, batch: Batch) -> None: ...


@dataclass
class Tally:
    """`repeated` counts those of `accepted` that the store had already."""

    accepted: int = 0
    repeated: int = 0
    reads: int = 0
    refused: int = 0
    dashboards: int = 0
    charts: int = 0
    fields: int = 0
    removed: int = 0
    """Dashboards, charts and fields that are gone."""
    refusals: list[Refusal] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "refusals": [refusal._asdict() for refusal in self.refusals]}


class Intake:
    """Nothing is safe until `flush` has returned."""

    def __init__(self, home: Home, sink: Sink) -> None:
        self.home = home
        self.tally = Tally()
        self.statements = Statements(home, self._columns)
        self.outsiders: set[Dataset] = set()
        """The datasets seen that are not in this warehouse, and have the name of a table."""
        self._sink = sink
        self._reports: list[Report] = []
        self._reads: list[Read] = []

    def take(self, source: str, entries: Iterable[Entry]) -> None:
        """Each entry holds an event's JSON, a `Report`, a `Read`, a `BadEntryError`, or None to pass over."""
        for line, value in until_damage(entries):
            if isinstance(value, dict):
                value = or_refusal(read_event, value, self.home, self.statements)
            if isinstance(value, BadEntryError):
                self.refuse(source, value, line)
            elif isinstance(value, Report | Read):
                self.add(value)

    def add(self, item: Report | Read) -> None:
        if isinstance(item, Read):
            self._reads.append(item)
        else:
            self._reports.append(item)
            datasets = (mention.dataset for mention in item.mentions)
            self.outsiders.update(
                one for one in datasets if one.name and "." in one.name and "/" not in one.name
            )
        if len(self._reports) + len(self._reads) >= BATCH_SIZE:
            self.flush()

    def refuse(self, source: str, error: BadEntryError, line: int | None = None) -> None:
        self.tally.refused += 1
        if len(self.tally.refusals) < MOST_REFUSALS_LISTED:
            self.tally.refusals.append(Refusal(source, line, error.field, str(error)))

    def restate(self, job: Job, mentions: Sequence[Mention], origin: Origin, is_whole: bool = True) -> None:
        """What a job does from now on, for a source that tells no time."""
        content = digest(job, mentions, is_whole)
        self.flush()
        if self.ask(lambda store: latest_event_id(store, job), "").startswith(content):
            self.tally.accepted += 1
            self.tally.repeated += 1
            return
        now = datetime.now(timezone.utc)
        event_id = f"{content}-{now:%Y%m%d%H%M%S%f}"
        self.add(Report(event_id, job, event_id, now, tuple(mentions), origin=origin, is_whole=is_whole))

    def flush(self) -> None:
        if not (self._reports or self._reads):
            return
        delivery = Delivery(self.home.environment, self._reports, self._reads)
        self.ask(delivery.drop_known, None)
        if batch := delivery.batch():
            self._sink.append(batch)
        self.tally.accepted += len(self._reports)
        self.tally.repeated += len(self._reports) - delivery.report_count
        self.tally.reads += len(self._reads)
        self._reports, self._reads = [], []

    def ask(self, question: Callable[[Store], T], if_empty: T) -> T:
        with suppress(StoreError):
            return self._sink.ask(question)
        return if_empty

    def graph(self, load: Callable[[Store], Graph]) -> Graph:
        """With all that was taken in so far, since a file may speak of what an earlier one added."""
        self.flush()
        return self.ask(lambda store: Surroundings(store).around(load(store)), Graph({}, [], {}, {}))

    def _columns(self, relations: list[Relation]) -> Mapping[str, Schema]:
        """A snapshot holds none of the user's tables, but knows the columns of dbt's."""

        def find(store: Store) -> Mapping[str, Schema]:
            live = store.warehouse.columns(relations)
            return {**stored_columns(store, [one.fqn for one in relations if one.fqn not in live]), **live}

        return self.ask(find, {})


def until_damage(entries: Iterable[Entry]) -> Iterator[Entry]:
    """The entries, ending with a refusal if their source cannot be read to its end."""
    try:
        yield from entries
    except DamagedInputError as error:
        yield Entry(error.line, error)
