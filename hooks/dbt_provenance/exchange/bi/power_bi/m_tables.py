"""What Power Query's table functions do to the origins of columns."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from dbt_provenance.exchange.bi.content import Ref
from dbt_provenance.exchange.bi.documents import texts
from dbt_provenance.graph.unique import unique


@dataclass(frozen=True)
class MTable:
    """A table, or any value that is computed from tables. With nothing set it owes nothing to a database."""

    column: Callable[[str], Sequence[Ref]] = lambda _: []
    filters: tuple[Ref, ...] = ()
    """What it filters, joins or groups on, including the rows of each source."""
    named: tuple[Ref, ...] = ()
    """Columns that a step names, and fails without."""
    nested: Mapping[str, "MTable"] = field(default_factory=dict)
    doubt: str | None = None
    is_one_column: bool = False
    listed: tuple[str, ...] | None = None
    """No column has a name that is not among these, if that is known."""

    def columns(self, names: Iterable[str]) -> Sequence[Ref]:
        return unique(ref for name in names for ref in self.column(name))

    def only(self, name: str) -> "MTable":
        """One column as a list, which may be made a table again under any name."""
        refs = self.column(name)
        return replace(self.with_filters(refs), column=lambda _: refs, is_one_column=True)

    def naming(self, names: Iterable[str]) -> "MTable":
        return replace(self, named=unique(self.named, self.columns(names)))

    def with_filters(self, refs: Iterable[Ref], doubt: str | None = None) -> "MTable":
        return replace(self, filters=unique(self.filters, refs), doubt=self.doubt or doubt)

    def with_columns(self, new: Mapping[str, Sequence[Ref]], doubt: str | None = None) -> "MTable":
        column = self.column
        named = unique([*self.named, *(ref for refs in new.values() for ref in refs)])
        return replace(
            self,
            column=lambda name: new[name] if name in new else column(name),
            named=named,
            doubt=self.doubt or doubt,
            listed=self.listed and (*self.listed, *new),
        )


Reads = Callable[[object, MTable], MTable]
"""What a function of a row, or any other value, reads: as the `filters` and the `doubt` of a table."""


def combined(tables: list[MTable]) -> MTable:
    return MTable(
        lambda name: unique(ref for table in tables for ref in table.column(name)),
        unique(ref for table in tables for ref in table.filters),
        unique(ref for table in tables for ref in table.named),
        doubt=next((table.doubt for table in tables if table.doubt), None),
    )


def opaque(tables: list[MTable], doubt: str) -> MTable:
    """Any column may come from any column of the tables."""
    whole = combined(tables)
    return MTable(
        filters=whole.filters, named=whole.named, doubt=whole.doubt or (doubt if whole.filters else None)
    )


def _rows(value: object) -> list[list[Any]]:
    """A list of lists, of which one may be written alone."""
    if not isinstance(value, list):
        return [[value]]
    if value and isinstance(value[0], str) and not all(isinstance(each, str) for each in value):
        return [value]
    return [each if isinstance(each, list) else [each] for each in value]


def _names(value: object) -> list[str]:
    """Raises `ValueError` if they are computed."""
    names = [row[0] for row in _rows(value) if row]
    if not all(isinstance(name, str) and "\0" not in name for name in names):
        raise ValueError
    return names


def apply(function: str, table: MTable, arguments: list[Any], reads: Reads) -> MTable | None:
    """The result of `Table.<function>`, or None if it is not understood."""
    try:
        return _apply(function, table, [*arguments, None, None, None, None], reads)
    except (ValueError, IndexError):
        return None


def _apply(function: str, table: MTable, arguments: list[Any], reads: Reads) -> MTable | None:
    first, second, third, fourth = arguments[:4]
    match function:
        case "Buffer" | "StopFolding" | "ReverseRows" | "AddKey":
            return table
        case (
            "SelectColumns"
            | "RemoveColumns"
            | "ReorderColumns"
            | "TransformColumnTypes"
            | "ReplaceErrorValues"
        ):
            names = _names(first)
            is_kept = {"SelectColumns": True, "RemoveColumns": False}.get(function)
            named = table.naming(names)
            if is_kept is None:
                return named
            named = replace(named, listed=(*names,)) if is_kept else named
            return replace(
                named, column=lambda name: table.column(name) if (name in names) == is_kept else []
            )
        case "RenameColumns":
            pairs = [_names(pair) for pair in ([first] if _rows(first) and texts(first) else _rows(first))]
            gone: dict[str, Sequence[Ref]] = {old: [] for old, _ in pairs}
            renamed = table.with_columns(gone | {new: table.column(old) for old, new in pairs})
            moved = {new: table.nested[old] for old, new in pairs if old in table.nested}
            return replace(renamed, nested={**table.nested, **moved})
        case "SelectRows" | "FirstN" | "LastN" | "Skip" | "RemoveFirstN" | "RemoveLastN" | "Range":
            read = reads(first, table)
            return table.with_filters(read.filters, read.doubt)
        case "Sort" | "Distinct" | "RemoveRowsWithErrors" if first is not None:
            return table.with_filters(table.columns(_names(first)))
        case "Distinct" | "RemoveRowsWithErrors":
            is_known = table.listed or not table.filters
            doubt = None if is_known else f"Table.{function} looks at every column"
            return table.with_filters(table.columns(table.listed or ()), doubt)
        case "FillDown" | "FillUp":
            return table.naming(_names(first))
        case "AddColumn":
            read = reads(second, table)
            return table.with_columns({_names(first)[0]: [*read.filters]}, read.doubt)
        case "AddIndexColumn":
            return table.with_columns({_names(first)[0]: []})
        case "DuplicateColumn":
            return table.with_columns({_names(second)[0]: table.columns(_names(first))})
        case "SplitColumn":
            return table.with_columns(dict.fromkeys(_names(third), table.columns(_names(first))))
        case "CombineColumns":
            return table.with_columns({_names(third)[0]: table.columns(_names(first))})
        case "ExpandRecordColumn":
            return table.with_columns(dict.fromkeys(_names(third or second), table.columns(_names(first))))
        case "TransformColumns" | "ReplaceValue":
            names = _names(first if function == "TransformColumns" else fourth)
            # A transformation gets one value, and a replacement the whole row.
            read = reads(first, MTable()) if function == "TransformColumns" else reads([first, second], table)
            return table.with_columns(
                {name: [*table.column(name), *read.filters] for name in names}, read.doubt
            )
        case "Group":
            made = {
                name: reads(row[1], table) for name, row in zip(_names(second), _rows(second), strict=True)
            }
            grouped = table.with_filters(table.columns(_names(first)), combined([*made.values()]).doubt)
            return grouped.with_columns({name: [*read.filters] for name, read in made.items()})
        case "NestedJoin" | "Join" if isinstance(second, MTable):
            keys = [*table.columns(_names(first)), *second.columns(_names(third))]
            both = combined([table, second]).with_filters(keys)
            if function == "Join":
                return both
            nested = {**table.nested, _names(fourth)[0]: second}
            return replace(both, column=table.column, nested=nested).with_columns({_names(fourth)[0]: []})
        case "ExpandTableColumn" if _names(first)[0] in table.nested:
            inner = table.nested[_names(first)[0]]
            expanded = zip(_names(second), _names(third or second), strict=True)
            return table.with_columns({new: inner.column(old) for old, new in expanded})
        case "Unpivot":
            origins = table.columns(_names(first))
            return table.with_columns(dict.fromkeys(_names([second, third]), origins)).with_filters(origins)
    return None
