"""What column lineage does not record of a model: which columns it equates, and which keep their values."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.qualify import qualify
from sqlglot.optimizer.scope import Scope, traverse_scope
from sqlglot.schema import MappingSchema

from dbt_provenance.analysis.rows.constructs import UntraceableError, parse_model
from dbt_provenance.analysis.rows.full_build import drop_incremental_filters
from dbt_provenance.analysis.rows.stages import table_name
from dbt_provenance.graph.graph import Graph, Place, spelling

Origins = frozenset[Place | None]
"""The columns whose value an expression has. None stands for any value that is computed."""

_COMPUTED: Origins = frozenset([None])
_KEEP_THE_VALUE = (
    exp.Alias,
    exp.Paren,
    exp.Cast,
    exp.Lower,
    exp.Upper,
    exp.Trim,
    exp.Nullif,
    exp.Min,
    exp.Max,
    exp.AnyValue,
)


class Equality(NamedTuple):
    near: Origins
    far: Origins
    is_alone: bool
    """False if the join has other equalities, as a composite or polymorphic key does."""


class _Trail(NamedTuple):
    queries: tuple[int, ...]
    """Those on the way here, which a recursive CTE would enter again."""
    wrappers: list[exp.Expr]
    """Gathers the calls that any branch passes through."""


class ModelSql:
    """Raises `UntraceableError` for SQL that cannot be read."""

    def __init__(self, graph: Graph, node_id: str, sql: str, dialect: str) -> None:
        self._graph = graph
        self._dialect = dialect
        self._parents = list(graph.parents(node_id))
        self._query = parse_model(sql, dialect)
        own = exp.to_table(graph.nodes[node_id].quoted or "unnamed", dialect=dialect)
        drop_incremental_filters(self._query, table_name(own, dialect), dialect)
        try:
            self._qualified = self._qualify()
            self._scopes = {id(scope.expression): scope for scope in traverse_scope(self._qualified)}
        except (SqlglotError, RecursionError) as error:
            raise UntraceableError("SQL whose columns cannot be told apart") from error

    def origins_of(self, column: str) -> Origins:
        return self._output(self._qualified, column.lower(), _Trail((), []))

    def tidyings_of(self, column: str) -> list[str]:
        """SQL templates for what the model does to the spelling of text that it copies into a column."""
        trail = _Trail((), [])
        self._output(self._qualified, column.lower(), trail)
        return sorted(set(filter(None, map(_tidying, trail.wrappers))))

    @cached_property
    def equalities(self) -> list[Equality]:
        """Each comparison of two columns in a join or a filter, in both directions."""
        found = []
        for scope in self._scopes.values():
            for left, right, is_alone in self._comparisons(scope):
                found += [Equality(left, right, is_alone), Equality(right, left, is_alone)]
        return found

    def without_rows(self, conditions: Mapping[str, str]) -> str:
        """The model's SQL, reading only those rows of some parents that do not meet a condition."""
        query = self._query.copy()
        for table, parent in self._tables(query):
            if parent in conditions:
                alias = table.args.get("alias") or exp.TableAlias(this=table.this.copy())
                name = ".".join(part.sql(self._dialect) for part in table.parts)
                rest = f"select * from {name} where not coalesce({conditions[parent]}, false)"
                joins = table.args.get("joins")
                table.replace(exp.Subquery(this=parse_model(rest, self._dialect), alias=alias, joins=joins))
        return query.sql(self._dialect, comments=False)

    def _tables(self, query: exp.Expr) -> Iterator[tuple[exp.Table, str]]:
        fqns = {parent: f".{self._graph.nodes[parent].fqn}".lower() for parent in self._parents}
        for table in list(query.find_all(exp.Table)):
            written = "".join(f".{part.name}" for part in table.parts).lower()
            if table.db and (parent := next((one for one in fqns if fqns[one].endswith(written)), None)):
                yield table, parent

    def _qualify(self) -> exp.Expr:
        """Names are folded and parents numbered, so that one flat schema serves any spelling."""
        query = self._query.copy()
        for identifier in query.find_all(exp.Identifier):
            identifier.set("this", identifier.name.lower())
        schema = {}
        for table, parent in self._tables(query):
            name = f"_parent_{self._parents.index(parent)}"
            schema[name] = {column.lower(): "text" for column in self._graph.columns(parent)}
            alias = table.args.get("alias") or exp.TableAlias(this=table.this.copy())
            for part, value in {
                "catalog": None,
                "db": None,
                "this": exp.to_identifier(name),
                "alias": alias,
            }.items():
                table.set(part, value)
        known = MappingSchema(
            {name: one for name, one in schema.items() if one}, dialect=self._dialect, normalize=False
        )
        return qualify(query, dialect=self._dialect, schema=known, validate_qualify_columns=False)

    def _comparisons(self, scope: Scope) -> Iterator[tuple[Origins, Origins, bool]]:
        select = scope.expression
        clauses = [(join.args.get("on"), True) for join in select.args.get("joins") or ()]
        for clause, is_join in [*clauses, (select.args.get("where"), False)]:
            nodes = clause.walk(prune=lambda node: isinstance(node, exp.Query)) if clause else ()
            tests = [node for node in nodes if isinstance(node, (exp.EQ, exp.NullSafeEQ, exp.In))]
            for test in tests:
                if isinstance(test, exp.In):
                    far = (
                        self._output(test.args["query"], 0, _Trail((), []))
                        if test.args.get("query")
                        else _COMPUTED
                    )
                else:
                    far = self._origins(test.expression, scope, _Trail((), []))
                is_alone = not is_join or test.find_ancestor(exp.And) is None or len(tests) == 1
                yield self._origins(test.this, scope, _Trail((), [])), far, is_alone

    def _origins(self, node: exp.Expr, scope: Scope, trail: _Trail) -> Origins:
        while isinstance(node, _KEEP_THE_VALUE):
            trail.wrappers.append(node)
            node = node.this
        if isinstance(node, exp.Null):
            return frozenset()
        if isinstance(node, exp.Coalesce):
            values = (one for one in (node.this, *node.expressions) if not isinstance(one, exp.Literal))
            return frozenset().union(*(self._origins(one, scope, trail) for one in values))
        if not isinstance(node, exp.Column):
            return _COMPUTED
        while node.table not in scope.sources and scope.parent:
            scope = scope.parent
        source = scope.sources.get(node.table)
        if isinstance(source, Scope):
            return self._output(source.expression, node.name, trail)
        if source is None or not source.name.startswith("_parent_"):
            return _COMPUTED
        parent = self._parents[int(source.name.removeprefix("_parent_"))]
        return frozenset([Place(parent, spelling(node.name, self._graph.columns(parent)) or node.name)])

    def _output(self, query: exp.Expr, column: str | int, trail: _Trail) -> Origins:
        query = query.unnest()
        if not isinstance(query, exp.Query) or id(query) in trail.queries:
            return _COMPUTED
        trail = trail._replace(queries=(*trail.queries, id(query)))
        names = query.named_selects
        index = column if isinstance(column, int) else names.index(column) if column in names else None
        if isinstance(query, exp.SetOperation):
            wanted = column if query.args.get("by_name") or index is None else index
            return frozenset().union(*(self._output(arm, wanted, trail) for arm in _arms(query)))
        if index is None or index >= len(query.selects) or id(query) not in self._scopes:
            return _COMPUTED
        return self._origins(query.selects[index], self._scopes[id(query)], trail)


def _arms(operation: exp.SetOperation) -> Iterator[exp.Expr]:
    """The queries whose values a set operation gives. Hundreds make a tree too deep to recurse into."""
    by_name = bool(operation.args.get("by_name"))
    query: exp.Expr = operation
    while isinstance(query, exp.SetOperation) and bool(query.args.get("by_name")) == by_name:
        if isinstance(query, exp.Union):
            yield query.expression
        query = query.this
    yield query


def _tidying(call: exp.Expr) -> str | None:
    if isinstance(call, exp.Cast):
        return "ltrim(trim({}), '0')" if call.to.is_type(*exp.DataType.INTEGER_TYPES) else None
    return {"lower": "lower({})", "upper": "upper({})"}.get(call.key)
