"""The columns that a table or query offers, some of which may be unknown."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from dbt_provenance.graph.lineage import STAR
from dbt_provenance.tracing.values import Rows, Value, unknown


class Name(NamedTuple):
    """An identifier, under one dialect's rules."""

    text: str
    """As a result would show it."""
    folded: str
    exact: str | None = None
    """The spelling to match, where case matters."""

    @staticmethod
    @lru_cache(maxsize=16_384)
    def loose(text: str) -> Name:
        """A name that matches in any case: a schema may not be spelled as the warehouse stores it."""
        return Name(text, text.lower())

    @property
    def key(self) -> str:
        """Equal for two spellings of one name in a statement."""
        return self.exact or self.folded

    def matches(self, other: Name) -> bool:
        return self.folded == other.folded and (
            self.exact is None or other.exact is None or self.exact == other.exact
        )


class UnknownColumns(NamedTuple):
    """Any number of columns that cannot be listed. One of them can still be traced once it is named."""

    reason: str
    column: Callable[[Name], Field]
    excluded: frozenset[str] = frozenset()
    """The folded names that it is known not to hold."""

    @staticmethod
    def opaque(reason: str) -> UnknownColumns:
        return UnknownColumns(reason, lambda name: Field(name, unknown(reason)))

    def as_field(self) -> Field:
        return Field(Name.loose(STAR), unknown(self.reason), gap=self)


class Field(NamedTuple):
    """A column of a relation, a field of a struct, or the place where a gap stands among them."""

    name: Name
    value: Value
    base: tuple[str, str] | None = None
    """The base column that this is, for as long as only stars have passed it on."""
    gap: UnknownColumns | None = None
    is_member: bool = False
    """Whether a dotted name picked it out of a struct."""

    def mapped(self, change: Callable[[Value], Value]) -> Field:
        name, value, base, gap, _ = self
        if not gap:
            return Field(name, change(value), base)
        return gap._replace(column=lambda name: gap.column(name).mapped(change)).as_field()


def untraceable(reason: str) -> Field:
    """Stands for any number of columns, none of which can be traced."""
    return UnknownColumns.opaque(reason).as_field()


class _Index(NamedTuple):
    """What is among the first `size` fields of a relation. Relations share one, so it is never changed."""

    size: int
    by_name: Mapping[str, list[Field]]
    gaps: list[UnknownColumns]


_NOTHING_INDEXED = _Index(0, {}, [])


class RowSet:
    """A table, or the result of a query."""

    def __init__(
        self, fields: Sequence[Field], rows: Rows, starred: Sequence[str] = (), order: Value | None = None
    ) -> None:
        self.fields = fields
        self.rows = rows
        self.starred = starred
        """The base tables whose columns arrive by star: a name that is not found is missing from them."""
        self.order = order
        self.sources: Mapping[str, Sequence[Source]] | None = None
        """The tables that can still be named after a pipe operator."""
        self._gaps: list[UnknownColumns] | None = None
        self._logics: frozenset[str] | None = None
        self._indexed = _NOTHING_INDEXED
        """A join inherits its left side's, or each of a long chain of them would index every column again."""

    @staticmethod
    def opaque(reason: str, rows: Rows | None = None) -> RowSet:
        """A relation of which nothing can be proven."""
        return RowSet([untraceable(reason)], (rows or Rows("unknown")).with_unknown_input(reason))

    @property
    def gaps(self) -> list[UnknownColumns]:
        if self._gaps is None:
            size, _, gaps = self._indexed
            self._gaps = gaps + [field.gap for field in self.fields[size:] if field.gap]
        return self._gaps

    @property
    def logics(self) -> frozenset[str]:
        if self._logics is None:
            self._logics = frozenset([field.value.logic for field in self.fields])
        return self._logics

    def by_name(self) -> Mapping[str, list[Field]]:
        """The listed columns, by folded name. It is worked out once."""
        size, known, known_gaps = self._indexed
        if size == len(self.fields):
            return known
        gaps = list(known_gaps)
        by_name: dict[str, list[Field]] = {}
        for field in self.fields[size:]:
            if field.gap:
                gaps.append(field.gap)
            else:
                by_name.setdefault(field.name.folded, []).append(field)
        if known:
            shared = {name: known[name] + by_name[name] for name in by_name.keys() & known.keys()}
            by_name = {**known, **by_name, **shared}
        self._indexed = _Index(len(self.fields), by_name, gaps)
        return by_name

    @property
    def values(self) -> list[Value]:
        return [field.value for field in self.fields]

    def named(self, name: Name) -> list[Field]:
        """The listed columns that a name could mean. More than one makes it ambiguous."""
        size, by_name, _ = self._indexed
        found = (by_name if size == len(self.fields) else self.by_name()).get(name.folded, [])
        if name.exact is None or not found:
            return found
        if len(found) == 1:
            own = found[0].name
            return found if own.exact is None or own.text == name.exact else []
        exact = [field for field in found if field.name.text == name.exact]
        return exact or [field for field in found if field.name.exact is None]

    def gaps_for(self, name: Name) -> list[UnknownColumns]:
        return [gap for gap in self.gaps if name.folded not in gap.excluded]

    def at(self, position: int) -> Value:
        """The column at a position, counted from one."""
        if self.gaps and any(field.gap for field in self.fields[:position]):
            return unknown(self.gaps[0].reason)
        if not 1 <= position <= len(self.fields):
            return unknown(f"there is no column at position {position}")
        return self.fields[position - 1].value

    def with_fields(self, fields: Sequence[Field]) -> RowSet:
        return RowSet(fields, self.rows, self.starred, self.order)

    def mapped(self, change: Callable[[Value], Value], done: dict[int, Field] | None = None) -> RowSet:
        """With each value changed. Relations that share columns still do, given the same `done`."""
        changed = {} if done is None else done
        fields = []
        for field in self.fields:
            if (key := id(field)) not in changed:
                changed[key] = field.mapped(change)
            fields.append(changed[key])
        return self.with_fields(fields)

    def with_rows(self, rows: Rows) -> RowSet:
        relation = RowSet(self.fields, rows, self.starred, self.order)
        relation._indexed, relation._logics = self._indexed, self._logics
        return relation

    def followed_by(self, other: RowSet, rows: Rows) -> RowSet:
        """The columns of both, side by side."""
        starred = list(dict.fromkeys([*self.starred, *other.starred]))
        relation = RowSet([*self.fields, *other.fields], rows, starred)
        relation._indexed = self._indexed
        return relation

    def with_keys(self, keys: Sequence[tuple[Field, Field]], *, first: bool) -> RowSet:
        """Each pair is a column and the join's key that replaces it. One that is not listed comes last."""
        fields, by_name = list(self.fields), dict(self.by_name())
        for done, (column, key) in enumerate(keys):
            namesakes = by_name.get(key.name.folded, [])
            others = [field for field in namesakes if field is not column]
            by_name[key.name.folded] = [*others, key]
            place = fields.index(column) if len(others) < len(namesakes) else len(fields)
            del fields[place : place + 1]
            fields.insert(done if first else place, key)
        relation = RowSet(fields, self.rows, self.starred)
        relation._indexed = _Index(len(fields), by_name, self.gaps)
        return relation

    def renamed(self, names: Sequence[Name]) -> RowSet:
        """Under a column list, which renames the first columns and leaves the rest."""
        if not names:
            return self
        fields = [Field(name, self.at(position)) for position, name in enumerate(names, 1)]
        if any(field.gap for field in self.fields[: len(names)]):
            # Any column from the gap onwards may be among those that were renamed.
            return RowSet([*fields, untraceable(self.gaps[0].reason)], self.rows)
        return RowSet([*fields, *self.fields[len(names) :]], self.rows)


class Source(NamedTuple):
    """One item of a `from` clause."""

    path: Sequence[Name]
    """Its alias, or else its database, schema and name."""
    relation: RowSet
    element: Value | None = None
    """What its bare name means, where that is an array's element rather than a row."""

    def answers_to(self, qualifier: Sequence[Name]) -> bool:
        return all(map(Name.matches, reversed(self.path), reversed(qualifier))) and (
            len(qualifier) <= len(self.path)
        )
