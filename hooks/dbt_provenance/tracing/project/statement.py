"""A request to the tracer, as a value that can be cached or sent to another process."""

from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from dbt_provenance.graph.lineage import Function, Lineage
from dbt_provenance.graph.project import HideNames, Schema


@dataclass(frozen=True)
class Statement:
    """The arguments of `trace_sql`, and the node that they are for."""

    node_id: str
    sql: str
    dialect: str
    tables: Mapping[str, Schema] = field(default_factory=dict)
    open_tables: frozenset[str] = frozenset()
    """Those of `tables` that may have more columns than are listed."""
    default_database: str | None = None
    default_schema: str | None = None
    functions: tuple[Function, ...] = ()
    hide_names: HideNames | None = field(default=None, repr=False, compare=False)
    """As `Node.hide_names`. It stays in this process."""

    def with_table(self, fqn: str, schema: Schema, *, is_open: bool) -> "Statement":
        open_tables = self.open_tables | {fqn} if is_open else self.open_tables - {fqn}
        return replace(self, tables={**self.tables, fqn: schema}, open_tables=open_tables)


TraceMany = Callable[[Sequence[Statement]], list[Lineage]]
"""Traces statements, in order. The caller decides on caching and worker processes."""

TraceTask = Generator[Statement, Lineage, Lineage]
"""Work that yields each statement it needs traced, so that many nodes' statements go out in one batch."""


def run_together(work: Mapping[str, TraceTask], trace_many: TraceMany) -> dict[str, Lineage]:
    """Advance every node's steps side by side until each has its answer."""
    finished: dict[str, Lineage] = {}
    answers: Mapping[str, Lineage | None] = dict.fromkeys(work)
    while answers:
        asked = {}
        for node_id, answer in answers.items():
            try:
                asked[node_id] = next(work[node_id]) if answer is None else work[node_id].send(answer)
            except StopIteration as stop:
                finished[node_id] = stop.value
        answers = dict(zip(asked, trace_many(list(asked.values())), strict=True))
    return finished
