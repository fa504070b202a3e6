"""Traces all the SQL that builds one node, against the tables that it reads."""

from collections.abc import Callable, Set
from dataclasses import replace
from functools import partial

from dbt_provenance.graph.lineage import Function, Lineage, TracedColumn
from dbt_provenance.graph.placeholders import words_of
from dbt_provenance.graph.project import HideNames, Node, Schema, relation_named
from dbt_provenance.graph.unique import unique
from dbt_provenance.tracing.project import audit, compiled, incremental, outputs, snapshots
from dbt_provenance.tracing.project.code import POST_HOOK, PRE_HOOK, Hook, ProjectCode
from dbt_provenance.tracing.project.datasets import Datasets, KnownColumns, deferred_reads
from dbt_provenance.tracing.project.derivations import with_node_names
from dbt_provenance.tracing.project.edits import as_partial, with_tables_renamed, without_holes
from dbt_provenance.tracing.project.hooks import Hooks
from dbt_provenance.tracing.project.jinja.holes import NOT_RENDERED, traceable
from dbt_provenance.tracing.project.python_models import read_python
from dbt_provenance.tracing.project.statement import Statement, TraceTask

PYTHON = "its Python code may compute any column from any input: declare the sources under meta.lineage"
_OTHER_BRANCH = "its SQL depends on the kind of run, and that of the other kind could not be rendered"

_DIALECTS = {"sqlserver": "tsql", "synapse": "tsql", "glue": "spark", "fabricspark": "spark"}
_DEFAULT_SCHEMAS = {"duckdb": "main", "postgres": "public", "redshift": "public", "tsql": "dbo"}


class ModelQuery:
    """`built` is the node's real schema, if it is known to come from this very SQL.

    `columns_of` gives the columns of a dataset that turns out to be read without `ref`.
    """

    def __init__(
        self,
        node: Node,
        datasets: Datasets,
        code: ProjectCode,
        built: Schema | None,
        columns_of: Callable[[Node], KnownColumns],
    ) -> None:
        self._columns_of = columns_of
        self._node = node
        self._code = code
        self._datasets = datasets
        self._project = datasets.project
        self._built = built
        self._own = node.fqn or node.id
        self._functions: tuple[Function, ...] = ()
        self.tables: dict[str, KnownColumns] = {}
        """Every table that the tracer has been told of."""

    def trace(self) -> TraceTask:
        node = self._node
        sql = compiled.as_written(node, self._project) if node.language == "sql" else ""
        self._add_inputs(sql)
        real = self._datasets.real(node.relation) or {}
        hooks = Hooks(node, real, self.tables, self._trace_statement)
        yield from hooks.before(self._code.hooks(node, PRE_HOOK))
        if node.kind == "seed":
            lineage = Lineage("resolved", columns=self._columns_alike(TracedColumn("", "resolved")))
        elif node.language != "sql":
            lineage = yield from self._trace_python(hooks)
        elif node.kind == "snapshot":
            lineage = yield from self._trace(snapshots.snapshot_sql(sql, node.config))
            lineage = snapshots.completed(lineage, node.config)
        elif self._code.has_branches(node):
            lineage = yield from self._trace_both_runs(sql, real)
        else:
            lineage = yield from self._trace(sql)
        lineage = yield from hooks.after(lineage, self._code.hooks(node, POST_HOOK))
        return with_node_names(incremental.without_self(lineage, self._own), node, self._project)

    def _columns_alike(self, pattern: TracedColumn) -> tuple[TracedColumn, ...]:
        known = self._datasets.columns(self._node)
        return tuple(replace(pattern, name=name) for name in known.schema) if known.is_complete else ()

    def _add_inputs(self, sql: str) -> None:
        for parent in self._project.inputs_of(self._node.id):
            if parent.fqn:
                self.tables[parent.fqn] = self._datasets.columns(parent)
            if parent.deferred and compiled.name_in(sql, parent) != parent.quoted:
                self.tables[parent.deferred.fqn] = self._columns_elsewhere(parent.deferred.fqn, parent)
        # Macros write such names for relations that they look up. Knowing them now saves a second trace.
        for table in compiled.quoted_relations(sql):
            node = None if table in self.tables or table == self._own else self._datasets.at(table)
            if node and node.fqn == table:
                self.tables[table] = self._columns_of(node)

    def _trace_both_runs(self, sql: str, real: Schema) -> TraceTask:
        branches = self._code.branches(self._node, sql)
        if branches is None:
            return as_partial((yield from self._trace(sql)), _OTHER_BRANCH, every_column=True)
        first = yield from self._trace(traceable(branches.first))
        if branches.first == branches.later:
            return first
        if outputs.lists_every_column(first):
            self.tables[self._own] = outputs.columns_with(real, first)
        later = yield from self._trace(traceable(branches.later))
        return incremental.combined(first, later, is_later_compiled=branches.is_later_compiled)

    def _trace_python(self, hooks: Hooks) -> TraceTask:
        reading = read_python(self._node, self._project)
        if reading.result:
            yield from hooks.before(Hook("", sql) for sql in reading.statements)
            lineage = yield from self._trace(reading.result)
            if lineage.status != "unresolved":
                return lineage
        tables = [parent.fqn for parent in self._project.inputs_of(self._node.id) if parent.fqn]
        reads: list[tuple[str, str]] = []
        for sql in reading.others:
            found = yield from self._trace_statement(sql)
            # Any other name may be that of a data frame.
            real = [table for table in found.tables if table in self.tables or _is_qualified_in(sql, table)]
            tables += real
            reads += (read for read in found.reads if read[0] in real)
        columns = self._columns_alike(TracedColumn("", "unresolved", reason=PYTHON))
        return Lineage("unresolved", PYTHON, columns, tables=unique(tables), reads=unique(reads))

    def _trace(self, sql: str) -> TraceTask:
        """The query that gives the node's rows."""
        sql = audit.simplified(compiled.with_batch_filters(sql, self._node, self._project))
        lineage = yield from self._trace_statement(sql)
        if self._built and lineage.status != "resolved" and not outputs.lists_every_column(lineage):
            lineage = yield from self._open_star(sql, lineage, self._built)
        return audit.completed(lineage)

    def _trace_statement(self, sql: str) -> TraceTask:
        statement = self._statement(sql)
        lineage = yield statement
        if lineage.unknown_functions:
            self._functions = self._code.all_functions(sql, statement.functions)
            if (informed := self._statement(sql)) != statement:
                lineage = yield informed
        # An insert that lists no columns goes by those of its target.
        named = unique(lineage.tables, [lineage.target] if lineage.target and lineage.reason else [])
        spellings, has_learned = self._learn(tuple(one for one in named if NOT_RENDERED not in one))
        if has_learned:
            lineage = yield self._statement(sql)
        if spellings:
            lineage = with_tables_renamed(lineage, spellings)
        return without_holes(lineage) if NOT_RENDERED in sql and lineage.action != "none" else lineage

    def _learn(self, read: tuple[str, ...]) -> tuple[dict[str, str], bool]:
        """Look up tables named without `ref`. Gives their nodes' spellings, and if any has columns."""
        deferred = deferred_reads(self._project, self._node, read)
        spellings, has_learned = {}, False
        for table in [table for table in read if table not in self.tables]:
            is_own = table.casefold() == self._own.casefold()
            node = self._node if is_own else None if table in deferred else self._datasets.at(table)
            if node and node.fqn:
                columns = self._datasets.columns(node) if is_own else self._columns_of(node)
                spellings[table] = node.fqn
            else:
                columns = self._columns_elsewhere(table, deferred.get(table))
            if columns.schema:
                self.tables[spellings.get(table, table)] = columns
                has_learned = True
        return spellings, has_learned

    def _columns_elsewhere(self, table: str, stands_for: Node | None) -> KnownColumns:
        if real := self._datasets.real(relation_named(table)):
            return KnownColumns(real, is_complete=True)
        return self._datasets.columns(stands_for) if stands_for else KnownColumns({}, is_complete=False)

    def _open_star(self, sql: str, lineage: Lineage, built: Schema) -> TraceTask:
        """If one table alone has unknown columns, such as a file, the built relation shows what they are."""
        unknown = [t for t in lineage.tables if t not in self.tables or not self.tables[t].is_complete]
        schema = outputs.behind_star(lineage, built, unknown[0]) if len(unknown) == 1 else None
        if not schema or self._node.materialization == "incremental" or NOT_RENDERED in sql:
            return lineage
        opened = yield self._statement(sql).with_table(unknown[0], schema, is_open=False)
        names = [column.name.casefold() for column in opened.columns]
        return opened if names == [name.casefold() for name in built] else lineage

    def _statement(self, sql: str) -> Statement:
        dialect = dialect_of(self._project.adapter)
        return Statement(
            node_id=self._node.id,
            sql=self._project.definitions.without_run(sql, self._node.code),
            dialect=dialect,
            tables={table: columns.schema for table, columns in self.tables.items()},
            open_tables=frozenset(table for table, known in self.tables.items() if not known.is_complete),
            default_database=self._node.relation.database if self._node.relation else None,
            default_schema=_DEFAULT_SCHEMAS.get(dialect),
            functions=unique(self._code.functions(self._node, sql), self._functions),
            hide_names=self._node.hide_names and partial(self._hide_names, self._node.hide_names),
        )

    def _hide_names(self, hide: HideNames, sql: str, known: Set[str]) -> str:
        """A column that a parent's code has dropped is still a name, as long as its table has it."""
        nodes = (self._node, *self._project.inputs_of(self._node.id))
        built = " ".join(name for node in nodes for name in self._datasets.real(node.relation) or ())
        return hide(sql, known | words_of(built))


def _is_qualified_in(sql: str, table: str) -> bool:
    ending = ".".join(table.split(".")[-2:])
    return "." in ending and ending.casefold() in sql.replace('"', "").replace("`", "").casefold()


def dialect_of(adapter: str) -> str:
    """sqlglot's name for the SQL of one of dbt's adapters."""
    return _DIALECTS.get(adapter, adapter)
