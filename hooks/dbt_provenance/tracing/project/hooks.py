"""A node's lineage with what its hooks do: fill tables that it reads, change its own, and write others."""

import re
from collections.abc import Callable, Generator, Iterable
from dataclasses import replace

from dbt_provenance.graph.lineage import WRITING_CTE, Lineage
from dbt_provenance.graph.project import Node, Schema
from dbt_provenance.graph.unique import unique
from dbt_provenance.tracing.project import writes
from dbt_provenance.tracing.project.code import Hook
from dbt_provenance.tracing.project.datasets import KnownColumns
from dbt_provenance.tracing.project.edits import as_partial, in_phase
from dbt_provenance.tracing.project.jinja.holes import NOT_RENDERED
from dbt_provenance.tracing.project.outputs import columns_with, lists_every_column
from dbt_provenance.tracing.project.statement import Statement, TraceTask

_EXPORT = re.compile(r"(?is)(?:unload|export\s+data)\b|copy\s+(?:into\s+['@]|(?:\(.*\)|\S+)\s+to\s)")
"""It writes files, and no table."""


class Hooks:
    """`tables` is what `trace` knows of each table's columns. It learns of those that hooks create."""

    def __init__(
        self, node: Node, real: Schema, tables: dict[str, KnownColumns], trace: Callable[[str], TraceTask]
    ) -> None:
        self._node = node
        self._own = node.fqn or node.id
        self._real = real
        self._tables = tables
        self._trace = trace
        self._written = writes.HookWrites()
        self._early: list[Lineage] = []
        self._doubts: list[str] = []
        self._reads: list[tuple[str, str]] = []

    def before(self, hooks: Iterable[Hook]) -> Generator[Statement, Lineage, None]:
        for hook in hooks:
            statement = yield from self._run(hook)
            # Any other kind of model is rebuilt, whatever was done to its table.
            if statement and (self._node.materialization == "incremental" or self._node.kind == "snapshot"):
                self._early.append(statement)

    def after(self, lineage: Lineage, hooks: Iterable[Hook]) -> TraceTask:
        """`lineage` is that of the node's own code."""
        lineage = self._written.resolve(lineage)
        for early in self._early:
            lineage = writes.after(lineage, early, is_always_run=False)
        for hook in hooks:
            self._tables[self._own] = columns_with(self._real, lineage)
            if statement := (yield from self._run(hook)):
                if self._own in statement.tables:
                    statement = writes.through(statement, self._own, _values_of(lineage, statement))
                lineage = writes.after(lineage, statement, is_always_run=hook.is_always_run)
        for doubt in unique(self._doubts):
            lineage = as_partial(lineage, doubt, every_column=True)
        # A hook breaks without a column that it names, even if it writes nothing of the node's.
        named = (read for read in self._reads if not self._written.is_created(read[0]))
        return replace(lineage, reads=unique(lineage.reads, named), writes=self._written.lasting())

    def _run(self, hook: Hook) -> Generator[Statement, Lineage, Lineage | None]:
        """Gives the statement if it writes the node's own table."""
        if hook.sql is None:
            self._doubts.append(f"a {hook.phase} that may write to it could not be rendered")
            return None
        if _EXPORT.match(hook.sql):
            return None
        traced = yield from self._trace(hook.sql)
        if traced.action == "none":
            self._written.note_drop(hook.sql)
            return None
        statement = self._written.resolve(in_phase(traced, hook.phase) if hook.phase else traced)
        self._reads += statement.reads
        target = statement.target
        if statement.reason and WRITING_CTE in statement.reason and self._own in statement.tables:
            self._doubts.append(statement.reason)
        if target and target.casefold() == self._own.casefold():
            return statement
        if target and NOT_RENDERED not in target:
            held = self._written.add(statement, hook.sql)
            if self._written.is_created(target):
                self._tables[target] = columns_with({}, held)
        elif statement.reason and (not target or self._may_matter(statement, target)):
            self._doubts.append(statement.reason)
        return None

    def _may_matter(self, statement: Lineage, target: str) -> bool:
        """Whether a table whose name could not be rendered may be the node's own, or gets its data."""
        name = target.rpartition(".")[2].casefold()
        may_be_own = NOT_RENDERED in name or self._own.casefold().endswith(f".{name}")
        has_inputs = not lists_every_column(statement) or any(column.inputs for column in statement.columns)
        return bool(statement.tables) and (may_be_own or has_inputs)


def _values_of(lineage: Lineage, statement: Lineage) -> Lineage:
    """The node's columns as a hook reads them. Its row inputs are known already."""
    if statement.action == "create":
        return lineage
    return Lineage("resolved", columns=lineage.columns)
