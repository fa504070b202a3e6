"""A YAML file in which people declare what reports nothing: extracts, spreadsheets, manual loads."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, cast

import yaml
from pydantic import BeforeValidator, ConfigDict, Field

from dbt_provenance.errors import AmbiguousNameError, UnknownNameError
from dbt_provenance.exchange.ingest.namespaces import Home
from dbt_provenance.exchange.ingest.refusals import BadEntryError, Entry, or_refusal, validated
from dbt_provenance.exchange.ingest.spec import Name
from dbt_provenance.exchange.ingest.text import DamagedInputError
from dbt_provenance.graph.graph import Graph
from dbt_provenance.graph.lineage import Subtype
from dbt_provenance.graph.names import Names
from dbt_provenance.graph.reports import (
    Dataset,
    DescribedColumn,
    Description,
    Mention,
    ReportedEdge,
    in_order,
)
from dbt_provenance.validation import ONE_OR_MORE, Written
from dbt_provenance.words import did_you_mean

_EXAMPLE = "datasets: [{name: raw.budget, from: [drive/budget.xlsx]}]"


def _listed(value: object) -> object:
    """A list may be written without its brackets: `pii, gdpr`."""
    items = re.split(r"[,;\n]", value) if isinstance(value, str) else value
    if not isinstance(items, list):
        return items
    return [item for item in items if item is not None and str(item).strip()]


def _tags(value: object) -> object:
    """No tag holds a comma, even in a list."""
    is_plain = isinstance(value, list) and all(isinstance(item, str) for item in value)
    return _listed(",".join(cast(list[str], value)) if is_plain else value)


Several = Annotated[list[Name], BeforeValidator(_listed), ONE_OR_MORE]


class _Loader(yaml.SafeLoader):
    """Text stays text, though it be `007`, `no` or a date. A key that is written twice is refused."""

    yaml_implicit_resolvers = {  # noqa: RUF012 (PyYAML's own attribute)
        start: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for start, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if (name := str(key.value)) in seen:
                raise yaml.MarkedYAMLError(problem="a key is written twice", problem_mark=key.start_mark)
            seen.add(name)
        return super().construct_mapping(node, deep)


class _Declared(Written):
    model_config = ConfigDict(str_strip_whitespace=True)

    name: Name
    description: str = ""
    tags: Annotated[list[Name], BeforeValidator(_tags), ONE_OR_MORE] = Field(default=[])
    parents: Several = Field(default=[], alias="from", description="What it is made from.")


class DeclaredColumn(_Declared):
    type: str = ""
    masked: bool = Field(default=False, description="Whether it holds only a hash of its source.")


def _named(column: object) -> object:
    return {"name": column} if isinstance(column, str) else column


class DeclaredDataset(_Declared):
    namespace: Name | None = Field(
        default=None, description="The system that holds it, if not the warehouse."
    )
    owners: Several = Field(default=[])
    columns: Annotated[
        list[Annotated[DeclaredColumn, BeforeValidator(_named)]],
        BeforeValidator(_listed, json_schema_input_type=str | list[str | DeclaredColumn]),
    ] = Field(default=[])


def declared_entries(text: str) -> list[Entry]:
    """The items under `datasets`, each with its line."""
    try:
        loader = _Loader(text)
        root = loader.get_single_node()
        document = loader.construct_document(root) if root else {"datasets": []}
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or "it is nested too deeply, or holds a control character"
        raise DamagedInputError(f"not valid YAML: {problem}", mark.line + 1 if mark else 1) from None
    if not (isinstance(document, dict) and isinstance(document.get("datasets"), list)):
        raise DamagedInputError(f"declarations need a list under `datasets`, as in {_EXAMPLE}", 1)
    items = [item.value for key, item in root.value if key.value == "datasets"][-1] if root else []
    return [
        Entry(item.start_mark.line + 1, value)
        for item, value in zip(items, document["datasets"], strict=True)
    ]


def read_declarations(entries: Sequence[Entry], home: Home, graph: Graph) -> Iterator[Entry]:
    """For each item, a `Mention` or a `BadEntryError`."""
    items = [(line, or_refusal(validated, DeclaredDataset, value)) for line, value in entries]
    reader = _Reader(home, graph, [item for _, item in items if isinstance(item, DeclaredDataset)])
    for line, item in items:
        if isinstance(item, BadEntryError):
            yield Entry(line, item)
        else:
            yield Entry(line, or_refusal(reader.mention, item))


class _Reader:
    def __init__(self, home: Home, graph: Graph, items: Sequence[DeclaredDataset]) -> None:
        self._home = home
        self._graph = graph
        self._names = Names(graph)
        self._items: Mapping[str, DeclaredDataset] = {item.name: item for item in items}
        self._declared: set[str] = set()

    def mention(self, item: DeclaredDataset) -> Mention:
        parents = [self._parent(name, f"from[{index}]") for index, name in enumerate(item.parents)]
        edges = [ReportedEdge(parent) for parent in parents]
        for index, column in enumerate(item.columns):
            edges += (self._edge(one, column, parents, f"columns[{index}].from") for one in column.parents)
        columns = [
            DescribedColumn(one.name, one.type, one.description, tuple(one.tags)) for one in item.columns
        ]
        description = Description(tuple(columns), item.description, tuple(item.owners), tuple(item.tags))
        dataset = self._own(item)
        if dataset.fqn in self._declared:
            raise BadEntryError("is declared twice", "name")
        self._declared.add(dataset.fqn)
        return Mention(dataset, "output", description, in_order(edges), names_parents=True)

    def _edge(self, written: str, column: DeclaredColumn, parents: Sequence[str], field: str) -> ReportedEdge:
        """`dataset.column`, or just the column of a dataset's only parent."""
        dataset, _, name = written.rpartition(".")
        if not name or not (dataset or len(parents) == 1):
            raise BadEntryError("must be written as dataset.column", field)
        parent = self._parent(dataset, field) if dataset else parents[0]
        subtype: Subtype = "TRANSFORMATION" if column.masked or len(column.parents) > 1 else "IDENTITY"
        return ReportedEdge(parent, name, column.name, "DIRECT", subtype, column.masked)

    def _own(self, item: DeclaredDataset) -> Dataset:
        if item.namespace:
            return self._home.dataset(item.namespace, item.name)
        return self._known(item.name, "name") or self._home.dataset_at(item.name)

    def _parent(self, name: str, field: str) -> str:
        if name in self._items:
            return self._own(self._items[name]).fqn
        if dataset := self._known(name, field):
            return dataset.fqn
        if "." in name or "/" in name:
            return self._home.dataset_at(name).fqn
        known = [*self._items, *(node.name for node in self._graph.nodes.values())]
        hint = did_you_mean(name, known) or "Declare it too."
        raise BadEntryError(f"names {name}, which neither this file nor dbt knows. {hint}", field)

    def _known(self, name: str, field: str) -> Dataset | None:
        """A model or source, by any name that the commands take."""
        try:
            place = self._names.place(name)
        except UnknownNameError:
            return None
        except AmbiguousNameError as error:
            raise BadEntryError(f"is ambiguous: {error}", field) from None
        fqn = self._graph.nodes[place.node].fqn
        return Dataset(fqn) if fqn and place.column is None else None
