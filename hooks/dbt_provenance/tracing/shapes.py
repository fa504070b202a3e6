"""The inside of structs and arrays, so that a field is traced to its own inputs and `s.*` can be listed."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from sqlglot import Dialect, exp
from sqlglot.errors import SqlglotError

from dbt_provenance.tracing.relations import Field, Name, RowSet, UnknownColumns
from dbt_provenance.tracing.values import ONE_ROW, Operand, Role, Shape, Value, combine, derived, digest


class Record:
    """A struct that the statement builds, or a whole row."""

    is_map = False

    def __init__(self, members: RowSet, depth: int = 0, *, by_position: bool = False) -> None:
        self.by_position = by_position
        self.members = members
        self.depth = depth


class Declared:
    """The type that a schema gives to a column. Every field of it maps to that column."""

    by_position = False

    def __init__(self, data_type: str | exp.DataType, whole: Value, dialect: Dialect) -> None:
        self._data_type = data_type
        self._whole = whole
        self._dialect = dialect

    @cached_property
    def _layers(self) -> list[exp.DataType]:
        try:
            layers = [exp.DataType.build(self._data_type, dialect=self._dialect, udt=True, copy=False)]
        except (SqlglotError, ValueError):
            return [exp.DataType.build("unknown")]
        while layers[-1].is_type("array", "list") and layers[-1].expressions:
            layers.append(layers[-1].expressions[0])
        return layers

    @property
    def depth(self) -> int:
        return len(self._layers) - 1

    @property
    def is_map(self) -> bool:
        return self._layers[-1].is_type("map")

    @cached_property
    def members(self) -> RowSet | None:
        innermost = self._layers[-1]
        if not innermost.is_type("struct") or not innermost.expressions:
            return None
        return RowSet([self._member(definition) for definition in innermost.expressions], ONE_ROW)

    def _member(self, definition: exp.Expr) -> Field:
        name = Name.loose(definition.name)
        value = derived(f".{name.folded}", [self._whole])
        kind = definition.args.get("kind")
        return Field(name, value._replace(shape=Declared(kind, value, self._dialect) if kind else None))


class Carried:
    """The shape of whichever of several values is chosen, as by `case`, `union` or `array_agg`."""

    def __init__(
        self,
        choices: Sequence[Operand],
        indirect: Sequence[Operand] = (),
        wraps: int = 0,
        cast: Shape | None = None,
        *,
        is_document: bool = False,
    ) -> None:
        self._is_document = is_document
        self._choices = choices
        self._indirect = indirect
        self._wraps = wraps
        self._model = cast or next((value.shape for value, _, _ in choices if value.shape), None)

    @cached_property
    def depth(self) -> int:
        return max(0, self._wraps + (self._model.depth if self._model else 0))

    @cached_property
    def is_map(self) -> bool:
        return bool(self._model and self._model.is_map)

    @cached_property
    def by_position(self) -> bool:
        return not self._is_document and any(
            value.shape and value.shape.by_position for value, _, _ in self._choices
        )

    @cached_property
    def members(self) -> RowSet | None:
        if not self._model or not (model := self._model.members):
            return None
        fields = [self._member(field.name, n) for n, field in enumerate(model.fields, 1) if not field.gap]
        gaps = [gap._replace(column=self._member).as_field() for gap in model.gaps]
        return RowSet([*fields, *gaps], ONE_ROW)

    def _member(self, name: Name, position: int | None = None) -> Field:
        choices = [(member_of(value, name, position), role, masks) for value, role, masks in self._choices]
        uses = [*choices, *self._indirect]
        logic = digest(value.logic for value, _, _ in uses)
        shape = Carried(choices, self._indirect, is_document=self._is_document)
        return Field(name, combine(uses, logic, shape, choices[0][0].sql))


def members_of(value: Value) -> RowSet | None:
    members: RowSet | None = value.shape.members if value.shape else None
    return members


def member_of(value: Value, name: Name, position: int | None = None) -> Value:
    """A field of a struct or document, by name or by position. An unknown one maps to the whole."""
    if found := _listed_member(value.shape, name, position):
        return found.with_step(value.steps, value.clauses)
    return derived(f".{name.folded}", [value])


def _listed_member(shape: Shape | None, name: Name, position: int | None) -> Value | None:
    if not shape or not shape.members:
        return None
    members: RowSet = shape.members
    if position and shape.by_position:
        is_in_place = any(each.name.folded == name.folded for each in members.fields[position - 1 : position])
        if not (is_in_place and members.gaps):
            return members.at(position)
    if found := members.named(name):
        # In a document, `A` and `a` are two keys.
        return next((each for each in found if each.name.text == name.text), found[0]).value
    if len(gaps := members.gaps_for(name)) == 1:
        return gaps[0].column(name).value
    return members.at(position) if position and position <= len(members.fields) else None


def fields_in(struct: Value, label: str) -> RowSet:
    """A struct's fields as columns. If they are not known, any name is taken for one of them."""
    gap = UnknownColumns(
        f"the fields of {label} are not known", lambda name: Field(name, member_of(struct, name))
    )
    if members := members_of(struct):
        return members.mapped(lambda value: value.with_step(struct.steps, struct.clauses))
    return RowSet([gap.as_field()], ONE_ROW)


def element_of(array: Value) -> Value:
    shape = Carried([(array, Role.TRANSFORMATION, False)], wraps=-1) if array.shape else None
    return derived("element", [array], shape=shape)


def record_of(members: RowSet, *, by_position: bool = False) -> Value:
    names = " ".join([field.name.folded for field in members.fields])
    return derived(names, members.values, shape=Record(members, by_position=by_position))


def either(values: Sequence[Value]) -> Value:
    """One of several values, unchanged: a column of a union, of `values` or of an unpivot."""
    if len(values) == 1:
        return values[0]
    uses = [(value, Role.IDENTITY, False) for value in values]
    shown = max(values, key=lambda value: (bool(value.edges), isinstance(value.sql, exp.Expr)))
    shape = Carried(uses) if any(value.shape for value in values) else None
    kept = frozenset().union(*[value.kept for value in values])
    return combine(uses, digest([value.logic for value in values]), shape, shown.sql)._replace(kept=kept)
