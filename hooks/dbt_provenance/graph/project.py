"""A dbt project as plain values: its nodes, the relations that they build, and what people wrote of them."""

import re
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

Kind = Literal[
    "model",
    "seed",
    "snapshot",
    "source",
    "function",
    "test",
    "exposure",
    "metric",
    "semantic_model",
    "external",
    "field",
    "chart",
    "dashboard",
]
Schema = Mapping[str, str]
"""Column name to data type, in the relation's order and spelling. An unknown type is the empty string."""
HideNames = Callable[[str, Set[str]], str]
"""Given SQL and the words of names that exist, puts a placeholder for each other name that the code lacks."""

BUILT_KINDS = frozenset({"model", "seed", "snapshot"})
DISPLAY_KINDS = frozenset({"field", "chart", "dashboard"})
"""What a BI tool holds."""
MERGE_SETTINGS = (
    *("unique_key", "incremental_strategy", "incremental_predicates"),
    *("merge_update_columns", "merge_exclude_columns"),
)
ROW_SETTINGS = (
    *("materialized", "column_types", "sql_header", *MERGE_SETTINGS, "event_time", "batch_size", "lookback"),
    *("strategy", "updated_at", "check_cols", "hard_deletes", "invalidate_hard_deletes"),
    "dbt_valid_to_current",
)
"""With its SQL and hooks, these decide which rows a node's relation holds."""
EXPOSED_KINDS = frozenset({"exposure", "chart", "dashboard"})
"""Where people see data."""
AUDIT_COLUMNS = (
    "_run_id",
    "_transformation_id",
    "_execution_ts",
    "_source_system",
    "_row_hash",
    "_created_at",
    "_created_by_job",
)


class Relation(NamedTuple):
    """Where a dataset lives. Engines with two-part names have no database."""

    database: str | None
    schema: str
    name: str

    @property
    def fqn(self) -> str:
        return ".".join(filter(None, self))


def relation_named(fqn: str) -> Relation | None:
    """The relation for a table as the tracer names it. A file or a bare name has none."""
    parts = fqn.split(".")
    if len(parts) not in (2, 3) or re.search(r"[/\\*(]", fqn):
        return None
    return Relation(parts[0] if len(parts) == 3 else None, parts[-2], parts[-1])


@dataclass(frozen=True, slots=True)
class ColumnDoc:
    """What the project's YAML says of a column. It is no proof that the column exists."""

    name: str
    description: str = ""
    data_type: str | None = None
    tags: tuple[str, ...] = ()
    meta: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Node:
    """One of dbt's resources, a BI tool's, or a dataset outside dbt: an `external`, whose id is its fqn."""

    id: str
    kind: Kind
    name: str
    """What a user types: `orders`, `orders_v2` for a versioned model, `shop.orders` for a source."""
    package: str = ""
    relation: Relation | None = None
    """None for ephemeral models, and for functions, tests, exposures and metrics."""
    quoted: str | None = None
    """The relation as dbt writes it in SQL."""
    materialization: str | None = None
    language: str = "sql"
    parents: tuple[str, ...] = ()
    """The ids that it depends on directly, ephemeral models included."""
    description: str = ""
    owners: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    meta: Mapping[str, Any] = field(default_factory=dict)
    """`meta` from the top level and from inside `config`, merged."""
    columns: Mapping[str, ColumnDoc] = field(default_factory=dict)
    path: str = ""
    details: Mapping[str, Any] = field(default_factory=dict)
    """Small facts of one kind: a test's column, an exposure's type and URL, a metric's measures."""

    project: str = ""
    """The dbt project that owns it, if that is not the one whose graph this is."""

    # These are known from a manifest only.
    deferred: Relation | None = None
    """Where `--defer` would find it."""
    config: Mapping[str, Any] = field(default_factory=dict)
    code: str = ""
    compiled: str | None = None
    hide_names: HideNames | None = field(default=None, repr=False, compare=False)
    """It is set if outside text may stand in `compiled` where a name belongs. SQL that ran has none there."""

    @property
    def fqn(self) -> str | None:
        return self.relation.fqn if self.relation else None

    @property
    def is_ephemeral(self) -> bool:
        """Whether it holds no rows, so that edges pass through it: an ephemeral model, or a function."""
        return self.materialization == "ephemeral" or self.kind == "function"


class Definitions:
    """What a node's code may call on, beside other nodes. A project that has no manifest defines nothing."""

    @property
    def macros(self) -> Mapping[str, str]:
        """The code of each macro, by id."""
        return {}

    @property
    def start_hooks(self) -> Sequence[Node]:
        return ()

    @property
    def command(self) -> str | None:
        """The dbt command that compiled the nodes, if it is known."""
        return None

    @property
    def target(self) -> Mapping[str, Any]:
        """Those of Jinja's `target` that are known."""
        return {}

    @property
    def command_line(self) -> Mapping[str, Any]:
        """The vars that were given with --vars."""
        return {}

    def variables(self, package: str) -> Mapping[str, Any] | None:
        """What `var` gives in a package's nodes, if that is known."""
        return None

    def without_run(self, sql: str, code: str) -> str:
        """Compiled SQL with `<varies>` for the run's id and time, unless `code` spells them out."""
        return sql


@dataclass(frozen=True)
class Project:
    """The enabled nodes of a manifest. `nodes` converts each on first use, so ask only for those needed."""

    name: str
    adapter: str
    """dbt's adapter type."""
    nodes: Mapping[str, Node]
    children: Mapping[str, tuple[str, ...]]
    definitions: Definitions = field(default_factory=Definitions)

    def inputs_of(self, node_id: str) -> list[Node]:
        """The nodes that a node reads, looking through ephemeral models and functions, each once."""
        found: list[Node] = []
        seen = {node_id}
        pending = list(reversed(self.nodes[node_id].parents))
        while pending:
            parent_id = pending.pop()
            if parent_id in seen or parent_id not in self.nodes:
                continue
            seen.add(parent_id)
            parent = self.nodes[parent_id]
            if parent.is_ephemeral:
                pending.extend(reversed(parent.parents))
            else:
                found.append(parent)
        return found
