"""The questions that a search asks of the warehouse. Each only reads."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from sqlglot import exp

from dbt_provenance.analysis.rows.comparing import md5
from dbt_provenance.analysis.rows.reading import (
    by_position,
    column_named,
    in_value_order,
    quoted_name,
    read,
    read_values,
    with_names,
)
from dbt_provenance.analysis.subject.keys import PersonKey, holds_text
from dbt_provenance.errors import WarehouseError
from dbt_provenance.graph.graph import Graph, Place, spelling
from dbt_provenance.graph.placeholders import filled
from dbt_provenance.graph.project import Relation, Schema
from dbt_provenance.store.warehouse import Row, Warehouse
from dbt_provenance.tracing.project.compiled import is_read_from_file
from dbt_provenance.warehouses import any_of, union_all, verbatim

MOST_VALUES = 50_000

# The same as `keys.digest`.
_FOLDED = "trim(case when :text like '%@%' then lower(:text) else :text end)"
_NORMALIZED = {
    "lower": "lower(:text)",
    "upper": "upper(:text)",
    "integer": "trim(leading '0' from trim(:text))",
}


class TooManyValuesError(WarehouseError):
    def __init__(self) -> None:
        super().__init__(f"more than {MOST_VALUES:,} values would have to be followed")


class ProbedTable(NamedTuple):
    """A relation or a query, and its columns."""

    source: exp.Expr
    schema: Schema


class Values(NamedTuple):
    digests: frozenset[str]
    are_shared: bool
    """Whether other rows have some of them too."""


class Probes:
    def __init__(self, warehouse: Warehouse, graph: Graph) -> None:
        self._warehouse = warehouse
        self.engine = warehouse.engine
        self._graph = graph
        self._schema = cache(self._read_schema)
        self._file_schema = cache(self._read_file_schema)

    def quoted(self, node_id: str) -> str | None:
        return quoted_name(self._warehouse, self._graph.nodes[node_id])

    def relation(self, node_id: str) -> str:
        """As SQL to run. The location of a file may hold variables, which are stored as placeholders."""
        return filled(self.quoted(node_id) or node_id, {})[0]

    def table(self, node_id: str) -> ProbedTable:
        """With its columns as they are now, or else as they were recorded."""
        node, source = self._graph.nodes[node_id], self.relation(node_id)
        live = self._file_schema(source) if is_read_from_file(node) else self._schema(node.relation)
        return ProbedTable(verbatim(source), live or self._graph.schemas.get(node_id, {}))

    def table_at(self, relation: Relation) -> ProbedTable:
        return ProbedTable(verbatim(self._warehouse.render(relation)), self._schema(relation))

    def condition(self, table: ProbedTable, keys: Mapping[str, PersonKey]) -> exp.Expr:
        """For the rows that any of these keys picks."""
        return any_of(*(self._is_among(self._digest(table, name), key.digests) for name, key in keys.items()))

    def rows(self, table: ProbedTable, condition: exp.Expr, limit: int) -> tuple[int, list[Row]]:
        """How many rows meet a condition, and some of them."""
        columns = list(table.schema) if limit else []
        query = self.engine.tree(
            "select count(*) over () as total, :cells from :source where :picked limit :most",
            cells=by_position(columns),
            source=table.source,
            picked=condition,
            most=max(limit, 1),
        )
        rows = read_values(self._warehouse, query)
        shown = sorted((with_names(row, columns) for row in rows[:limit]), key=in_value_order)
        return int(rows[0]["total"]) if rows else 0, shown

    def has_any(self, place: Place, digests: frozenset[str]) -> bool:
        table = self.table(place.node)
        condition = self._is_among(self._digest(table, place.column or ""), digests)
        return bool(digests and self.rows(table, condition, 0)[0])

    def values(
        self, table: ProbedTable, keys: Mapping[str, PersonKey], columns: Sequence[str]
    ) -> dict[str, Values]:
        """What other columns hold in the rows that the keys pick, if anything. It takes two scans."""
        cells = [exp.alias_(self._digest(table, name), f"c{number}") for number, name in enumerate(columns)]
        rows = self._bounded(
            exp.select(*cells).distinct().from_(table.source).where(self.condition(table, keys))
        )
        held = {
            name: digests
            for number, name in enumerate(columns)
            if (digests := frozenset(filter(None, (row[f"c{number}"] for row in rows))))
        }
        shared = self.shared(table, keys, held) if held else ()
        return {name: Values(digests, name in shared) for name, digests in held.items()}

    def shared(
        self, table: ProbedTable, keys: Mapping[str, PersonKey], values: Mapping[str, frozenset[str]]
    ) -> set[str]:
        """The columns that have some of their `values` in rows that the keys do not pick."""
        tests = (self._is_among(self._digest(table, name), digests) for name, digests in values.items())
        counts = (self.engine.tree("count(case when :test then 1 end)", test=test) for test in tests)
        query = self.engine.tree(
            "select :counts from :source where not coalesce(:picked, false)",
            counts=[exp.alias_(one, f"c{number}") for number, one in enumerate(counts)],
            source=table.source,
            picked=self.condition(table, keys),
        )
        [others] = read(self._warehouse, query)
        return {name for name, total in zip(values, others.values(), strict=True) if total}

    def spellings(
        self, place: Place, digests: frozenset[str], normalizations: Collection[str]
    ) -> frozenset[str]:
        """The values of a column that become one of these when normalized, as `007` becomes 7."""
        return self._translate(place, digests, [(one, None) for one in sorted(normalizations)])

    def normalized(
        self, place: Place, digests: frozenset[str], normalizations: Collection[str]
    ) -> frozenset[str]:
        """What these values of a column become when normalized."""
        return self._translate(place, digests, [(None, one) for one in sorted(normalizations)])

    def digests(self, table: ProbedTable, column: str, normalizations: Collection[str] = ()) -> exp.Expr:
        """A query of all of a column's values, as they are and in each of these forms."""
        forms = sorted(normalizations) if holds_text(self._type(table, column)) else []
        digests = (exp.alias_(self._digest(table, column, form), "digest") for form in (None, *forms))
        return union_all([exp.select(digest).from_(table.source) for digest in digests])

    def only_in(self, digests: exp.Expr, others: Sequence[exp.Expr]) -> frozenset[str]:
        """The values that one query gives, and none of the others does."""
        return frozenset(row["digest"] for row in self._bounded(self._difference(digests, others)))

    def count_only_in(self, digests: exp.Expr, others: Sequence[exp.Expr], known: Iterable[str]) -> int:
        query = self.engine.tree(
            "select count(*) as total from :lone as lone where not :is_known",
            lone=self._difference(digests, others),
            is_known=self._is_among(exp.column("digest"), known),
        )
        return int(read(self._warehouse, query)[0]["total"])

    def _read_schema(self, relation: Relation | None) -> Schema:
        return self._warehouse.columns([relation]).get(relation.fqn, {}) if relation else {}

    def _read_file_schema(self, location: str) -> Schema:
        """No catalog lists a file. One that cannot be read is reported when its rows are looked for."""
        query = self.engine.tree("describe select * from :source", source=verbatim(location))
        try:
            return {row["column_name"]: row["column_type"] for row in read(self._warehouse, query)}
        except WarehouseError:
            return {}

    def _difference(self, digests: exp.Expr, others: Sequence[exp.Expr]) -> exp.Expr:
        return self.engine.tree(
            "select digest from (select digest from :these as these except "
            "select digest from :those as those) as difference where digest is not null",
            these=digests,
            those=union_all([other.copy() for other in others]),
        )

    def _translate(
        self, place: Place, digests: frozenset[str], forms: Sequence[tuple[str | None, str | None]]
    ) -> frozenset[str]:
        """For each pair of forms, the second of the text whose first is among `digests`."""
        table, column = self.table(place.node), place.column or ""
        if not forms or not holds_text(self._type(table, column)):
            return frozenset()
        arms = [
            exp.select(exp.alias_(self._digest(table, column, wanted), "digest"))
            .from_(table.source)
            .where(self._is_among(self._digest(table, column, known), digests))
            for known, wanted in forms
        ]
        query = self.engine.tree("select distinct digest from :arms as arms", arms=union_all(arms))
        return frozenset(row["digest"] for row in self._bounded(query))

    def _digest(self, table: ProbedTable, column: str, form: str | None = None) -> exp.Expr:
        data_type = self._type(table, column)
        text = self.engine.as_text(column_named(spelling(column, table.schema) or column), data_type)
        text = self.engine.tree(_NORMALIZED[form], text=text) if form else text
        return md5(self.engine.tree(_FOLDED, text=text) if holds_text(data_type) else text)

    def _type(self, table: ProbedTable, column: str) -> str:
        return table.schema.get(spelling(column, table.schema) or column, "")

    def _is_among(self, digest: exp.Expr, digests: Iterable[str]) -> exp.Expr:
        return self.engine.tree(":digest in (:digests)", digest=digest, digests=sorted(digests))

    def _bounded(self, query: exp.Expr) -> list[Row]:
        query.set("limit", exp.Limit(expression=exp.Literal.number(MOST_VALUES + 1)))
        rows = read(self._warehouse, query)
        if len(rows) > MOST_VALUES:
            raise TooManyValuesError
        return rows
