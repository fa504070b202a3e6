"""A data source's fields: columns, calculations, groups, bins and sets."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element

from dbt_provenance.exchange.bi.content import BiDataset, BiField, Ref
from dbt_provenance.exchange.bi.tableau.formulas import name_of, names_in, parts_of
from dbt_provenance.exchange.bi.tableau.relations import SourceRelations
from dbt_provenance.graph.unique import unique
from dbt_provenance.iterables import reachable

ROWS = "__tableau_internal_object_id__"
_GENERATED = re.compile(r":Measure Names|Multiple Values|\w+ \(generated\)")
_COUNTED = re.compile(r"\bCOUNTD?\s*\(\s*\[[^\]]*\]\s*\)", re.IGNORECASE)
_USER = "{http://www.tableausoftware.com/xml/user}"
_Path = tuple[str, ...]
FieldUse = tuple["DataSource", _Path]


class DataSource:
    """Fields go by their internal names here, and by their captions in what is returned."""

    def __init__(self, key: str, name: str, source: Element, doubt: str | None = None) -> None:
        self.key, self.name, self.doubt = key, name, doubt
        self.others: dict[str, DataSource] = {}
        self.relations = SourceRelations(key, name, source)
        self.columns: dict[str, tuple[str, str]] = {}
        """The table's alias and the column's name, for each field that is a column."""
        self.calculations: dict[str, Element] = {}
        self._captions: dict[str, str] = {}
        self._instances: dict[str, str] = {}
        self._filters: list[Element] = []
        for record in source.iterfind("connection/metadata-records/metadata-record[@class='column']"):
            alias = name_of(record.findtext("parent-name", ""))
            field = name_of(record.findtext("local-name", ""))
            self.columns[field] = alias, record.findtext("remote-name", "")
        for entry in source.iterfind("connection/cols/map"):
            *_, alias, column = "", *parts_of(entry.get("value", ""))
            self.columns.setdefault(name_of(entry.get("key", "")), (alias, column))
        self.add(source)

    def add(self, source: Element) -> None:
        """Take the fields of a data source's element, or of a sheet's copy, which may have more."""
        for column in (*source.iterfind("column"), *source.iterfind("group")):
            *owner, name = parts_of(column.get("name", ""))
            if owner:
                continue
            # The caption of a calculation that is typed on a shelf is its formula.
            if column.get("caption") and f"{_USER}unnamed" not in column.attrib:
                self._captions.setdefault(name, column.attrib["caption"])
            if column.tag == "group" or column.find("calculation") is not None:
                self.calculations.setdefault(name, column)
            elif len(self.relations.members) == 1 and not _GENERATED.fullmatch(name):
                self.columns.setdefault(name, (next(iter(self.relations.members)), name))
        for instance in source.iterfind("column-instance"):
            self._instances[name_of(instance.get("name", ""))] = name_of(instance.get("column", ""))
        self._filters += [*source.iterfind("filter"), *source.iterfind("extract/filter")]
        self._labels: dict[str, str] = {}

    def _has(self, name: str) -> bool:
        return name in self.columns or name in self.calculations

    def field_of(self, name: str) -> str:
        """The field behind a use of it, such as `sum:Sales:qk`."""
        if self._has(name) or name.count(":") < 2:
            return name
        if name in self._instances:
            return self._instances[name]
        parts = name.split(":")
        spans = [
            ":".join(parts[start:end])
            for start in range(1, len(parts))
            for end in range(len(parts) - 1, start, -1)
        ]
        return next(filter(self._has, spans), parts[-2])

    def resolve(self, path: _Path) -> list[FieldUse]:
        """A name as its data source, with a field's name or with `ROWS` and a logical table."""
        source = self
        if len(path) > 1 and path[0] in self.others:
            source, path = self.others[path[0]], path[1:]
        if path[0] == ROWS and len(path) > 1:
            return [(source, (ROWS, re.sub(r"^(?:\w+:)+(.*):\w\w(?::\d+)?$", r"\1", path[1])))]
        name = source.field_of(path[-1])
        is_parameter = len(path) > 1 and path[0] == "Parameters"
        return [] if is_parameter or _GENERATED.fullmatch(name) else [(source, (name,))]

    def named_in(self, element: Element) -> Sequence[FieldUse]:
        """What a calculation, a set or a filter names. Members are values, and are never looked at."""
        paths: list[_Path] = []
        for each in element.iter():
            for attribute in ("formula", "expression", "column", "level", "field", "ordering-field"):
                names, words = names_in(each.get(attribute, ""))
                paths += [*names, *((word,) for word in words if self._has(word))]
        return unique(found for path in paths for found in self.resolve(path))

    def reads(self, path: _Path) -> Sequence[FieldUse]:
        element = self.calculations.get(path[0])
        return [] if element is None else self.named_in(element)

    def refs(self, path: _Path) -> Sequence[Ref]:
        return self.relations.rows(path[1]) if path[0] == ROWS else [Ref(self.key, self._label(path[0]))]

    def _label(self, name: str) -> str:
        if not self._labels:
            captions = {each: self._captions.get(each, each) for each in (*self.columns, *self.calculations)}
            counts = Counter(captions.values())
            self._labels = {
                each: caption if counts[caption] == 1 or caption == each else f"{caption} ({each})"
                for each, caption in captions.items()
            }
        return self._labels.get(name, name)

    def filtered(self) -> list[FieldUse]:
        return [found for each in self._filters for found in self.named_in(each)]

    def joins(self, paths: Iterable[_Path]) -> tuple[list[Ref], list[str]]:
        """What joins the tables behind these fields: columns and rows, and fields."""
        relations = self.relations
        used = [
            path[1] if path[0] == ROWS else relations.logical_of.get(self.columns[path[0]][0], "")
            for path in paths
            if path[0] == ROWS or path[0] in self.columns
        ]
        tables, names = relations.between(used or relations.logical_of.values())
        return self._operands(
            [*names, *(name for each in tables for name in relations.conditions[each])], tables
        )

    def _operands(self, names: list[_Path], tables: Sequence[str]) -> tuple[list[Ref], list[str]]:
        refs = [ref for table in tables for ref in self.relations.rows(table)]
        fields = []
        for *owner, name in names:
            if owner and owner[-1] in self.relations.members:
                refs += self.relations.column(owner[-1], name)
            elif owner != ["Parameters"]:
                fields.append(name)
        return refs, fields

    def datasets(self, wanted: Iterable[str]) -> list[BiDataset]:
        """A column is a field only if it is wanted or something reads it, since Tableau offers them all."""
        relations = self.relations
        joined = [name for names in relations.conditions.values() for name in names]
        keys, fields = self._operands(
            [*joined, *(n for _, _, names in relations.relationships for n in names)], []
        )
        keys += [ref for name in fields for ref in self.refs((name,))]
        # An action leaves a hidden set behind, which matters only to a sheet that uses it.
        made = [name for name, each in self.calculations.items() if f"{_USER}auto-column" not in each.attrib]
        starts = [(self, (name,)) for name in (*wanted, *made, *fields)]
        found = with_inputs([*starts, *self.filtered()])
        names = [path[0] for source, path in found if source is self and self._has(path[0])]
        own = [self._field(name) for name in names]
        if keys:
            own.append(BiField("(joins)", reads=unique(keys)))
        filters = unique(ref for source, path in self.filtered() for ref in source.refs(path))
        return [
            BiDataset(self.key, self.name, None, own, filters, doubt=self.doubt),
            *relations.datasets.values(),
        ]

    def _field(self, name: str) -> BiField:
        if name not in self.calculations:
            return BiField(self._label(name), reads=self.relations.column(*self.columns[name]))
        reads = [ref for source, path in self.reads((name,)) for ref in source.refs(path)]
        formula = "".join(each.get("formula", "") for each in self.calculations[name].iter("calculation"))
        if re.search(r"\bRAWSQL\w*\s*\(", formula, re.IGNORECASE):
            reads += [Ref(key) for key in self.relations.datasets]
            return BiField(self._label(name), reads=unique(reads), doubt="its formula has raw SQL")
        paths, words = names_in(_COUNTED.sub("", formula))
        paths += ((word,) for word in words)
        seen = {ref for path in paths for source, each in self.resolve(path) for ref in source.refs(each)}
        counts = [ref for ref in reads if ref.field and ref not in seen] if _COUNTED.search(formula) else []
        return BiField(self._label(name), reads=unique(reads), counts=counts)


def with_inputs(uses: Iterable[FieldUse]) -> list[FieldUse]:
    """The fields, and all that their calculations read."""
    return reachable(uses, lambda use: use[0].reads(use[1]))
