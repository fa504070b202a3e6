"""Metabase's query language. Its version 5 came with Metabase 57, and version 4 is put into that shape."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from dbt_provenance.exchange.bi.content import ALL, Ref
from dbt_provenance.exchange.bi.documents import Json, mapping, mappings, text


@dataclass
class MbqlStage:
    """What a query gives so far."""

    columns: dict[str, list[Ref]] = field(default_factory=dict)
    whole: list[str] = field(default_factory=list)
    """The datasets of which it passes on every column, whatever those are."""
    filters: list[Ref] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    counts: set[str] = field(default_factory=set)
    """Those of `columns` that only count."""
    is_native: bool = False

    def add(self, name: str, refs: list[Ref]) -> str:
        """Under the name that Metabase gives it: a second `sum` is `sum_2`."""
        names = (name, *(f"{name}_{number}" for number in range(2, len(self.columns) + 3)))
        name = next(one for one in names if one not in self.columns)
        self.columns[name] = refs
        return name

    @property
    def computed(self) -> dict[str, list[Ref]]:
        """Its columns, but for those of the datasets that it passes on whole."""
        return {
            name: refs
            for name, refs in self.columns.items()
            if not (len(refs) == 1 and refs[0].dataset in self.whole)
        }

    @property
    def shown(self) -> list[Ref]:
        listed = (ref for name, refs in self.computed.items() if name not in self.counts for ref in refs)
        return [*(Ref(key, ALL) for key in self.whole), *listed]


def stages_of(query: Json) -> list[Json]:
    """Of a card's query, a join, or a segment's definition. The first has the source."""
    if "stages" in query:
        return mappings(query["stages"])
    if query.get("native"):
        native = mapping(query, "native") or query
        return [{**native, "native": native.get("query", native.get("native"))}]
    if inner := mapping(query, "query"):
        return stages_of(inner)
    earlier = stages_of(source) if (source := mapping(query, "source-query")) else []
    named = mapping(query, "expressions").items()
    expressions = [["", {"lib/expression-name": name}, clause] for name, clause in named]
    return [*earlier, {**query, "expressions": expressions, "filters": [query.get("filter")]}]


def clauses_in(value: object) -> Iterator[list[Any]]:
    """Each clause at any depth, as an operator and its arguments."""
    pending = [value]
    while pending:
        if isinstance(clause := pending.pop(), list):
            if clause and isinstance(clause[0], str):
                yield clause
            pending += reversed(clause)


def options_of(clause: object) -> Json:
    """They come second in version 5, and last in version 4."""
    return next(iter(mappings(clause)), {})


def target_of(clause: list[Any]) -> int | str | None:
    """The id or the name that a reference holds."""
    return next((one for one in clause[1:] if isinstance(one, int | str)), None)


def operator_of(aggregation: object) -> str:
    operators = (clause[0] for clause in clauses_in(aggregation) if clause[0] != "aggregation-options")
    return next(operators, "")


def name_of(aggregation: object) -> str:
    """Of an aggregation's column."""
    operator = operator_of(aggregation)
    usual = {"distinct": "count", "cum-count": "count", "cum-sum": "sum"}.get(operator, operator)
    return text(options_of(aggregation).get("name")) or (usual if usual[:1].isalpha() else "expression")


def items(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
