"""Traces the SQL of one model or snapshot, against the tables that it reads."""

from collections.abc import Callable

from dbt_provenance.graph.graph import spelling_in
from dbt_provenance.graph.lineage import Lineage
from dbt_provenance.graph.project import Node, Schema, relation_named
from dbt_provenance.tracing.project import audit, compiled, incremental, outputs, snapshots, template
from dbt_provenance.tracing.project.datasets import Columns, Datasets, deferred_reads
from dbt_provenance.tracing.project.edits import with_tables_renamed
from dbt_provenance.tracing.project.statement import Statement, Steps

_DIALECTS = {"sqlserver": "tsql", "synapse": "tsql", "glue": "spark", "fabricspark": "spark"}
_DEFAULT_SCHEMAS = {"duckdb": "main", "postgres": "public", "redshift": "public", "tsql": "dbo"}


class Query:
    """`built` is the node's real schema, if it is known to come from this very SQL.

    `columns_of` gives the columns of a dataset that turns out to be read without `ref`.
    """

    def __init__(
        self, node: Node, datasets: Datasets, built: Schema | None, columns_of: Callable[[Node], Columns]
    ) -> None:
        self._columns_of = columns_of
        self._node = node
        self._datasets = datasets
        self._project = datasets.project
        self._built = built
        self._own = node.fqn or node.id
        self.tables: dict[str, Columns] = {}
        """Every table that the tracer has been told of."""

    def steps(self) -> Steps:
        node = self._node
        sql = compiled.as_written(node, self._project)
        self._add_inputs(sql)
        if node.kind == "snapshot":
            lineage = yield from self._trace(snapshots.snapshot_sql(sql, node.config))
            lineage = snapshots.with_all_columns_checked(lineage, node.config)
        elif "is_incremental" in node.code and node.materialization == "incremental":
            lineage = yield from self._trace_both_runs(sql)
        else:
            lineage = yield from self._trace(sql)
        return incremental.without_self(lineage, self._own)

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

    def _trace_both_runs(self, sql: str) -> Steps:
        node = self._node
        variants = template.variants_of(
            node.code,
            sql,
            compiled.renderer(sql, node, self._project),
            has_injected_ctes=any(self._project.nodes[parent].is_ephemeral for parent in node.parents),
        )
        if variants is None or variants.full is None:
            return (yield from self._trace(sql))
        full = yield from self._trace(variants.full)
        if variants.compiled_is_incremental and full.status == "unresolved":
            return (yield from self._trace(sql))
        if outputs.lists_every_column(full):
            real = self._datasets.real(node.relation) or {}
            spelling = spelling_in(real)
            added = {column.name: "" for column in full.columns if not spelling(column.name)}
            self.tables[self._own] = Columns({**real, **added}, is_complete=True)
        later = (yield from self._trace(variants.incremental)) if variants.incremental else full
        if not variants.compiled_is_incremental and later.status != "resolved" and not later.missing:
            # That SQL is our own reconstruction, so its faults are not the model's.
            later = full
        return incremental.combined(full, later, template.incremental_text(node.code))

    def _trace(self, sql: str) -> Steps:
        sql = audit.simplified(compiled.with_batch_filters(sql, self._node, self._project))
        lineage = yield self._statement(sql)
        spellings, has_learned = self._learn(lineage.tables)
        if has_learned:
            lineage = yield self._statement(sql)
        if spellings:
            lineage = with_tables_renamed(lineage, spellings)
        if self._built and lineage.status != "resolved" and not outputs.lists_every_column(lineage):
            lineage = yield from self._open_star(sql, lineage, self._built)
        return audit.completed(lineage)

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

    def _columns_elsewhere(self, table: str, stands_for: Node | None) -> Columns:
        if real := self._datasets.real(relation_named(table)):
            return Columns(real, is_complete=True)
        return self._datasets.columns(stands_for) if stands_for else Columns({}, is_complete=False)

    def _open_star(self, sql: str, lineage: Lineage, built: Schema) -> Steps:
        """If one table alone has unknown columns, such as a file, the built relation shows what they are."""
        unknown = [t for t in lineage.tables if t not in self.tables or not self.tables[t].is_complete]
        schema = outputs.behind_star(lineage, built, unknown[0]) if len(unknown) == 1 else None
        if not schema or self._node.materialization == "incremental":
            return lineage
        opened = yield self._statement(sql).with_table(unknown[0], schema, is_open=False)
        names = [column.name.casefold() for column in opened.columns]
        return opened if names == [name.casefold() for name in built] else lineage

    def _statement(self, sql: str) -> Statement:
        dialect = dialect_of(self._project.adapter)
        return Statement(
            node_id=self._node.id,
            sql=sql,
            dialect=dialect,
            tables={table: columns.schema for table, columns in self.tables.items()},
            open_tables=frozenset(table for table, known in self.tables.items() if not known.is_complete),
            default_database=self._node.relation.database if self._node.relation else None,
            default_schema=_DEFAULT_SCHEMAS.get(dialect),
        )


def dialect_of(adapter: str) -> str:
    """sqlglot's name for the SQL of one of dbt's adapters."""
    return _DIALECTS.get(adapter, adapter)
