"""What other systems report, and people declare, of lineage outside dbt."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, NamedTuple

from dbt_provenance.graph.consumers import ChartRead
from dbt_provenance.graph.lineage import EdgeType, Origin, Subtype

Role = Literal["input", "output"]
State = Literal["START", "RUNNING", "COMPLETE", "ABORT", "FAIL", "OTHER"]

DISPLAY_JOBS = "dbt-provenance-bi"
"""The namespace of the jobs under which BI content is stored."""


class Dataset(NamedTuple):
    """`fqn` is its name in our graph. A dataset in this warehouse has no `namespace`."""

    fqn: str
    namespace: str | None = None
    name: str | None = None


class ReportedEdge(NamedTuple):
    """No `parent_column` makes it a table edge, no `column` an indirect one, no `parent` a constant."""

    parent: str | None
    parent_column: str | None = None
    column: str | None = None
    type: EdgeType | None = None
    subtype: Subtype | None = None
    masking: bool = False


class DescribedColumn(NamedTuple):
    name: str
    data_type: str | None = None
    """None for a column that was tagged, and not listed in a schema."""
    description: str = ""
    tags: tuple[str, ...] = ()


class Description(NamedTuple):
    columns: tuple[DescribedColumn, ...] = ()
    text: str = ""
    owners: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()


class Assertion(NamedTuple):
    name: str
    column: str | None
    status: str
    """`pass`, `warn` or `fail`."""


class Suite(NamedTuple):
    """The results of tests that are run together on a dataset."""

    name: str
    assertions: tuple[Assertion, ...]


class DisplayInput(NamedTuple):
    """A dataset, or (with no `fqn`) a field or a chart, and how it is read."""

    node: str
    fqn: str | None
    readings: tuple[ChartRead, ...]


class Display(NamedTuple):
    """A field, a chart or a dashboard of a BI tool."""

    id: str
    kind: Literal["field", "chart", "dashboard"]
    name: str
    tool: str
    job: str
    source: str = ""
    """The file or the server that it was read from."""
    inputs: tuple[DisplayInput, ...] = ()
    owners: tuple[str, ...] = ()
    url: str | None = None
    other_urls: tuple[str, ...] = ()
    doubt: str | None = None
    """Why it may read datasets that are not among `inputs`."""

    @classmethod
    def of(cls, stored: Mapping[str, Any]) -> "Display":
        """From `_asdict`, after a round trip through JSON."""
        inputs = (
            DisplayInput(node, fqn, tuple(map(ChartRead._make, its))) for node, fqn, its in stored["inputs"]
        )
        lists = {"owners": stored["owners"], "other_urls": stored["other_urls"], "inputs": inputs}
        return cls(**{**stored, **{key: tuple(items) for key, items in lists.items()}})


@dataclass(frozen=True, slots=True)
class Mention:
    """What one report says of one dataset."""

    dataset: Dataset
    role: Role
    description: Description = Description()  # noqa: RUF009 (a tuple)
    edges: tuple[ReportedEdge, ...] = ()
    names_parents: bool = False
    """Whether `edges` name all its parents. If not, each input of the run is one too."""
    suite: Suite | None = field(default=None, repr=False, kw_only=True)
    is_complete: bool = True
    """False if some column edges are known to be missing."""
    row_count: int | None = None
    display: Display | None = field(default=None, repr=False)
    """In place of a description, under `DISPLAY_JOBS`. There, a mention without one says that it is gone."""


class Job(NamedTuple):
    namespace: str
    name: str


@dataclass(frozen=True, slots=True)
class Report:
    """One event. `event_id` is the same however often it arrives, whatever the mapping of namespaces."""

    event_id: str
    job: Job
    run_id: str
    at: datetime
    mentions: tuple[Mention, ...] = ()
    state: State = "COMPLETE"
    origin: Origin = "reported"
    producer: str | None = None
    error: str | None = None
    dbt_environment: str | None = None
    """If a dbt project sent it, that project's name, or its whole environment."""
    node_id: str | None = None
    is_whole: bool = False
    """It replaces all that was said of its job before."""
    is_streaming: bool = False


class Read(NamedTuple):
    """Someone's query of a dataset. `columns` is None if it is not known which they used."""

    fqn: str
    reader: str | None
    at: datetime
    columns: tuple[str, ...] | None

    def uses(self, column: str) -> bool:
        return self.columns is None or column.casefold() in map(str.casefold, self.columns)


@dataclass(frozen=True, slots=True)
class Claim:
    """A mention that is in force, with the parents that its whole run gives it."""

    mention: Mention
    parents: tuple[str, ...]
    job: Job
    origin: Origin
    at: datetime
    dbt_environment: str | None = None
    node_id: str | None = None


def project_of(environment: str) -> str:
    return environment.partition("/")[0]


def in_order(edges: Iterable[ReportedEdge]) -> tuple[ReportedEdge, ...]:
    """Each edge once, so that the same lineage always has the same digest."""
    return tuple(sorted(set(edges), key=lambda edge: [str(part) for part in edge]))


def digest(*content: object) -> str:
    return hashlib.sha256(json.dumps(content, default=str).encode()).hexdigest()[:32]
