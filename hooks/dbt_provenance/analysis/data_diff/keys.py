"""Finds the columns that pair a dataset's rows, and checks that they are unique on both sides."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from sqlglot import exp

from dbt_provenance.analysis.data_diff.request import Target
from dbt_provenance.analysis.data_diff.tables import Tables, all_at, numbered
from dbt_provenance.analysis.data_diff.values import AFTER, BEFORE, PairedColumn, is_key_name
from dbt_provenance.graph.graph import Graph
from dbt_provenance.graph.project import Node
from dbt_provenance.tracing.project.audit import simplified
from dbt_provenance.tracing.trace import describe_sql
from dbt_provenance.warehouses import any_of, union_all
from dbt_provenance.words import count

GIVEN, GUESSED = "--key", "likely columns"
_MOST_CANDIDATES = 9
_MOST_GENERATIONS = 6
_COMBINATIONS = {
    "unique_combination_of_columns": "combination_of_columns",
    "expect_compound_columns_to_be_unique": "column_list",
}
_CHECK = """
    select
      :candidate as candidate, :side as side,
      count(case when n > 1 and not (:is_null) then 1 end) as repeated,
      max(case when :is_null then n else 0 end) as null_rows
    from (select :columns, count(*) as n from :keyed as keyed group by :columns) as grouped
"""

KeyCandidate = tuple[Sequence[str], str]
"""Some columns' names, and where they were found."""


class RowKey(NamedTuple):
    """With no columns, each side is a single row."""

    columns: Sequence[PairedColumn]
    origin: str
    null_rows: tuple[int, int] = (0, 0)
    """On each side, the most rows that share one key with a null in it."""


def find_key(tables: Tables, candidates: Iterable[KeyCandidate], notes: list[str]) -> RowKey | None:
    """The first that is unique. It is nearly always the very first, so that is checked alone."""
    keys = _usable(tables, candidates)
    for size in (1, _MOST_CANDIDATES - 1):
        for key, repeated in _checked(tables, list(islice(keys, size))):
            if not any(repeated):
                return key
            if key.origin == GIVEN or (key.origin != GUESSED and not repeated[BEFORE]):
                names = ", ".join(column.name for column in key.columns)
                state = "is not unique" if repeated[BEFORE] else "is no longer unique"
                notes.append(f"The key {names} {state}, with {count(max(repeated), 'repeated value')}.")
    return None


def _usable(tables: Tables, candidates: Iterable[KeyCandidate]) -> Iterator[RowKey]:
    seen = set()
    for names, origin in candidates:
        if (columns := tables.named(names)) is not None and frozenset(columns) not in seen:
            seen.add(frozenset(columns))
            yield RowKey(columns, origin)


def _checked(tables: Tables, keys: Sequence[RowKey]) -> Iterator[tuple[RowKey, tuple[int, int]]]:
    """Each key, with how many of its values repeat on each side."""
    checks = []
    for number, key in enumerate(keys):
        for side in (BEFORE, AFTER):
            values = [column.value(side) for column in key.columns] or [exp.Literal.number(1)]
            columns = all_at("k", values)
            parts = {"keyed": tables.select(side, numbered(values, "k")), "columns": columns}
            is_null = any_of(*(one.is_(exp.null()) for one in columns))
            checks.append(tables.query(_CHECK, candidate=number, side=side, is_null=is_null, **parts))
    rows = tables.read("select * from :checks as checks", checks=union_all(checks)) if checks else []
    found = {(int(row["candidate"]), int(row["side"])): row for row in rows}
    for number, key in enumerate(keys):
        old, new = found[number, BEFORE], found[number, AFTER]
        null_rows = int(old["null_rows"] or 0), int(new["null_rows"] or 0)
        yield key._replace(null_rows=null_rows), (int(old["repeated"]), int(new["repeated"]))


class KeyCandidates:
    """What a project says or implies of its keys, the likeliest first, each worked out when needed."""

    def __init__(self, graph: Graph, target: Target, dialect: str) -> None:
        self._graph, self._target, self._dialect = graph, target, dialect
        self.found: dict[str, Sequence[str]] = {}
        """The keys that were checked, which readers may inherit."""

    def of(self, node_id: str, tables: Tables, is_edited: Callable[[str], bool]) -> Iterator[KeyCandidate]:
        yield from self._stated(node_id, _MOST_GENERATIONS)
        plain = [one for one in tables.columns if not (one.is_inexact or is_edited(one.name))]
        ids = [one.name for one in plain if is_key_name(one.name)]
        times = [one.name for one in plain if one.is_time]
        leading = [one.name for one in plain[:3] if not one.is_quantity or one is tables.columns[0]]
        guesses = [
            *([name] for name in ids[:3]),
            leading[:1],
            ids[:2],
            leading[:2],
            ids,
            ids + times[:1],
            leading,
        ]
        yield from ((names, GUESSED) for names in guesses if names)

    def _stated(self, node_id: str, generations: int) -> Iterator[KeyCandidate]:
        node = self._graph.nodes[node_id]
        if written := node.config.get("unique_key"):
            yield written.split(",") if isinstance(written, str) else written, "unique_key"
        yield from ((names, "a constraint") for names in self._target.constraints.get(node_id, ()))
        tested = sorted(self._tested(node_id), key=lambda names: not any(map(is_key_name, names)))
        yield from ((names, "a test") for names in tested)
        if (grain := self._grain(node)) is not None:
            yield grain, "its grain"
        for parent in self._graph.parents(node_id) if generations else ():
            if copies := self._copies(node_id, parent):
                stated = (names for names, _ in self._stated(parent, generations - 1))
                for names in [self.found[parent]] if parent in self.found else stated:
                    if names and all(name.casefold() in copies for name in names):
                        yield [copies[name.casefold()] for name in names], "a parent's key"

    def _tested(self, node_id: str) -> Iterator[Sequence[str]]:
        for child in self._graph.children(node_id):
            test = self._graph.nodes[child].details
            if test.get("attached_node") == node_id:
                names = test.get("arguments", {}).get(_COMBINATIONS.get(test["test"]))
                if test["test"] == "unique" and "column" in test:
                    yield [test["column"]]
                elif isinstance(names, list):
                    yield list(map(str, names))

    def _grain(self, node: Node) -> Sequence[str] | None:
        graph = self._graph
        if not (node.compiled and node.language == "sql"):
            return None
        read = {fqn: one for one in graph.parents(node.id) if (fqn := graph.nodes[one].fqn)}
        schemas = {fqn: dict.fromkeys(graph.columns(one), "") for fqn, one in read.items()}
        structure = describe_sql(simplified(node.compiled), self._dialect, schemas, open_tables=schemas)
        return structure.grain if structure else None

    def _copies(self, node_id: str, parent: str) -> dict[str, str]:
        """The column that copies each of a parent's, by that one's name in lower case."""
        lineage = self._graph.lineage.get(node_id)
        return {
            source.column.casefold(): column.name
            for column in reversed(lineage.columns if lineage else ())
            for source in column.inputs
            if source.subtype == "IDENTITY" and self._graph.node_of(source.table, node_id) == parent
        }
