"""The questions that a search asks of the warehouse. Each only reads."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from dbt_provenance.analysis.rows.comparing import read_row
from dbt_provenance.analysis.rows.reading import quoted_name, read_only
from dbt_provenance.analysis.subject.keys import Key, digest_sql, holds_text
from dbt_provenance.errors import WarehouseError
from dbt_provenance.graph.graph import Graph, Place
from dbt_provenance.graph.project import Relation, Schema
from dbt_provenance.store.warehouse import Row, Warehouse

MOST_VALUES = 50_000


class TooManyValuesError(WarehouseError):
    def __init__(self) -> None:
        super().__init__(f"more than {MOST_VALUES:,} values would have to be followed")


class Values(NamedTuple):
    digests: frozenset[str]
    are_shared: bool
    """Whether other rows have some of them too."""


class Probes:
    def __init__(self, warehouse: Warehouse, graph: Graph) -> None:
        self.warehouse = warehouse
        self._graph = graph
        self._schemas: dict[Relation, Schema] = {}

    def quoted(self, node_id: str) -> str | None:
        return quoted_name(self.warehouse, self._graph.nodes[node_id])

    def schema(self, node_id: str) -> Schema:
        """As it is now. A source that is a file has only the recorded one."""
        relation = self._graph.nodes[node_id].relation
        return (self.schema_of(relation) if relation else None) or self._graph.schemas.get(node_id, {})

    def schema_of(self, relation: Relation) -> Schema:
        if relation not in self._schemas:
            self._schemas[relation] = self.warehouse.columns([relation]).get(relation.fqn, {})
        return self._schemas[relation]

    def condition(self, schema: Schema, keys: Mapping[str, Key]) -> str:
        """SQL for the rows that any of these keys picks."""
        tests = [self._is_among(schema, column, key.digests) for column, key in keys.items()]
        return " or ".join(tests)

    def rows(self, table: str, condition: str, limit: int) -> tuple[int, list[Row]]:
        """How many rows meet a condition, and the first of them."""
        rows = read_only(
            self.warehouse,
            "select cast(to_json(_provenance_row) as text) as body, count(*) over () as total "
            f"from (select * from {table} where {condition}) as _provenance_row "
            f"order by 1 limit {max(limit, 1)}",
        )
        return int(rows[0]["total"]) if rows else 0, [read_row(row["body"]) for row in rows[:limit]]

    def values(self, node_id: str, keys: Mapping[str, Key], columns: Sequence[str]) -> dict[str, Values]:
        """What other columns hold in the rows that the keys pick, if anything. It takes two scans."""
        table, schema = self.quoted(node_id), self.schema(node_id)
        picked = self.condition(schema, keys)
        listed = ", ".join(
            f"{self._digest(schema, name)} as c{number}" for number, name in enumerate(columns)
        )
        rows = self._bounded(f"select distinct {listed} from {table} where {picked}")
        held = {
            name: frozenset(filter(None, (row[f"c{number}"] for row in rows)))
            for number, name in enumerate(columns)
        }
        if not (held := {name: digests for name, digests in held.items() if digests}):
            return {}
        counts = ", ".join(
            f"count(*) filter (where {self._is_among(schema, name, digests)}) as c{number}"
            for number, (name, digests) in enumerate(held.items())
        )
        [others] = read_only(
            self.warehouse, f"select {counts} from {table} where not coalesce({picked}, false)"
        )
        return {
            name: Values(held[name], count > 0) for name, count in zip(held, others.values(), strict=True)
        }

    def spellings(self, place: Place, digests: frozenset[str], tidyings: Sequence[str]) -> frozenset[str]:
        """The values of a column that become one of these when tidied, as `007` becomes 7."""
        return self._translate(place, digests, [(tidying, "{}") for tidying in tidyings])

    def tidied(self, place: Place, digests: frozenset[str], tidyings: Sequence[str]) -> frozenset[str]:
        """What these values of a column become when tidied."""
        return self._translate(place, digests, [("{}", tidying) for tidying in tidyings])

    def values_only_in(self, place: Place, sql: str, other_sql: str) -> frozenset[str]:
        """The values of a model's column that one version of its SQL gives, and another does not."""
        digest = self._digest(self.schema(place.node), place.column or "")
        arms = (f"select {digest} as digest from ({one}\n) as model" for one in (sql, other_sql))
        return frozenset(filter(None, (row["digest"] for row in self._bounded(" except ".join(arms)))))

    def _translate(
        self, place: Place, digests: frozenset[str], forms: Sequence[tuple[str, str]]
    ) -> frozenset[str]:
        """For each pair of SQL templates, the second form of the text whose first form is among `digests`."""
        column = place.column or ""
        if not forms or not holds_text(self.schema(place.node).get(column, "")):
            return frozenset()
        text = f"cast({self.warehouse.quote(column)} as text)"
        arms = (
            f"select distinct {digest_sql(wanted.format(text), 'text')} as digest "
            f"from {self.quoted(place.node)} "
            f"where {digest_sql(known.format(text), 'text')} in ({self._listed(digests)})"
            for known, wanted in forms
        )
        return frozenset(row["digest"] for row in self._bounded(" union ".join(arms)))

    def _digest(self, schema: Schema, column: str) -> str:
        return digest_sql(self.warehouse.quote(column), schema.get(column, ""))

    def _is_among(self, schema: Schema, column: str, digests: Iterable[str]) -> str:
        return f"{self._digest(schema, column)} in ({self._listed(digests)})"

    def _listed(self, digests: Iterable[str]) -> str:
        return ", ".join(map(self.warehouse.literal, sorted(digests)))

    def _bounded(self, sql: str) -> list[Row]:
        rows = read_only(self.warehouse, f"{sql} limit {MOST_VALUES + 1}")
        if len(rows) > MOST_VALUES:
            raise TooManyValuesError
        return rows
