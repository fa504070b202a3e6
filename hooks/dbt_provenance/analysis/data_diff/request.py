"""What the user asks of a comparison of data, and what is known of the two builds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, NamedTuple

from dbt_provenance.graph.project import Node

DEFAULT_BUDGET = 100_000_000
DEFAULT_TOLERANCE = 1e-9

BuildKind = Literal["full", "incremental", "unknown"]
"""Whether a build replaced its relation, or ran on the rows that it had."""


@dataclass(frozen=True)
class Request:
    keys: Sequence[str] = ()
    """Each is `[model.]column[,column]`."""
    conditions: Sequence[str] = ()
    tolerance: float = DEFAULT_TOLERANCE
    budget: int = DEFAULT_BUDGET
    examples: int = 0
    wants_distributions: bool = False


class LastBuild(NamedTuple):
    """A node's latest build, by run_results.json or by the log. From `code` on, only the log tells."""

    status: str
    mode: str = "full"
    window: tuple[datetime, datetime] | None = None
    at: datetime | None = None
    is_full_refresh: bool = False
    """Whether one was asked for. A model may refuse it."""
    compiled: str | None = None
    """The SQL of this very build. Another command's may be of another kind of run."""
    code: str | None = None
    config: Mapping[str, Any] | None = None
    uses: Mapping[str, str] = {}
    """The code of its macros and ephemeral parents, by id."""
    source_rows: Mapping[str, int] = {}


@dataclass(frozen=True)
class Target:
    """One version as it was built: unlike in a review, each node has its real relation."""

    nodes: Mapping[str, Node]
    kind_compiled: Callable[[Node], BuildKind]
    """Which kind of build a node's compiled SQL shows. Telling may render its Jinja."""
    macro_code: Callable[[str], str]
    """By id. It is empty for a macro that the manifest does not show."""
    constraints: Mapping[str, Sequence[Sequence[str]]] = field(default_factory=dict)
    """By node, the columns of each primary key and unique constraint."""
    outcomes: Mapping[str, LastBuild] = field(default_factory=dict)
    """Of the run that wrote the manifest."""
    aliases: Mapping[str, str] = field(default_factory=dict)
    """The name under which a database was opened, where another one has its own."""


class NotComparableError(Exception):
    """A dataset is left out, for the reason given. The others are still compared."""
