"""Reduces an expression to a `Value`, in one walk that does not recurse along chains of operators."""

from collections.abc import Mapping
from typing import Any

from sqlglot import exp

from dbt_provenance.tracing import (
    calls,
    feeds,
    lambdas,
    nested,
    references,
    stars,
    subqueries,
    table_functions,
)
from dbt_provenance.tracing.functions import DOCUMENTS, effect_of, function_name, is_windowed
from dbt_provenance.tracing.relations import Name, RowSet
from dbt_provenance.tracing.scopes import Readers, Scope
from dbt_provenance.tracing.shapes import Carried, member_of, record_of
from dbt_provenance.tracing.syntax import PLAIN_NODES
from dbt_provenance.tracing.values import Operand, Role, Shape, Value, chained, combine, digest, unknown

_READERS: Readers = {
    **references.READERS,
    **lambdas.READERS,
    **nested.READERS,
    **stars.READERS,
    **subqueries.READERS,
    **table_functions.READERS,
}
# For calls that the parser has no class for. They are kept apart, as a user's function may have any name.
_CALL_READERS: Readers = {
    **references.CALL_READERS,
    **lambdas.CALL_READERS,
    **nested.CALL_READERS,
    **table_functions.CALL_READERS,
    **dict.fromkeys(feeds.TIME_WINDOWS, feeds.time_window),
}
_NAME_FIELDS = DOCUMENTS | {
    "json_agg",
    "jsonb_agg",
    "jsonarrayagg",
    "json_build_array",
    "jsonb_build_array",
    "jsonarray",
}
_TEXTS = frozenset(
    {"literal", "rawstring", "national", "bytestring", "unicodestring", "heredoc", "jsonpathkey"}
)
"""The nodes whose case matters. In any other, a word is a keyword or a function's name."""
_COMPARE_ELEMENTS = {
    "arraysort": Role.SORT,
    "sortarray": Role.SORT,
    "arrayfilter": Role.CONDITIONAL,
    "arraydistinct": Role.CONDITIONAL,
}
_TRANSPARENT = frozenset({exp.Paren, exp.Alias})
# An enum's members are slow to look up.
_IDENTITY, _AGGREGATION = Role.IDENTITY, Role.AGGREGATION
_UNREAD = frozenset(kind for kind in PLAIN_NODES if kind.key not in _READERS and kind is not exp.Anonymous)

_Step = tuple[exp.Expr, Role, bool, int | None]
"""A node, its role in the whole, whether it is masked, and the arrays around it if its fields survive."""


def value_of(root: exp.Expr, scope: Scope) -> Value:
    while type(root) in _TRANSPARENT:
        root = root.this
    if type(root) not in _UNREAD and (value := _read(root, scope)):
        return value if type(root) is exp.Column else value.with_sql(root)
    return _Walk(scope).value(root)


def _read(node: exp.Expr, scope: Scope) -> Value | None:
    if type(node) is not exp.Anonymous:
        key = node.key
        reader = _READERS.get(key)
        if reader and (value := reader(node, scope)):
            return value
        return None if type(node) in PLAIN_NODES else unknown(f"{key} is not supported in an expression")
    reader = _CALL_READERS.get(node.name.lower())
    if reader and (value := reader(node, scope)):
        return value
    is_qualified = type(node.parent) is exp.Dot and node.arg_key == "expression"
    return None if is_qualified else calls.called(node, calls.name_of(node), scope)


class _Walk:
    __slots__ = (
        "_carried",
        "_comparisons",
        "_has_shape",
        "_is_document",
        "_logic",
        "_others",
        "_pending",
        "_scope",
        "_wraps",
    )

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._pending: list[_Step] = []
        self._logic: list[str] = []
        self._carried: list[Operand] = []
        self._others: list[Operand] = []
        self._comparisons: list[tuple[exp.Expr, Role, bool]] = []
        self._wraps = 0
        self._has_shape = True
        self._is_document = False

    def value(self, root: exp.Expr) -> Value:
        self._expand(root, _IDENTITY, False, 0)
        pending, logic, scope = self._pending, self._logic, self._scope
        while pending:
            node, role, masked, wraps = pending.pop()
            kind = type(node)
            if type(node) is exp.Column and type(node.this) is exp.Identifier:
                value: Value | None = references.field_of(node, scope).value
            elif kind is exp.Literal:
                logic.append(f"'{node.this}" if node.is_string else str(node.this))
                self._has_shape &= wraps is None
                continue
            elif kind in _TRANSPARENT:
                pending.append((node.this, role, masked, wraps))
                continue
            else:
                value = None if kind in _UNREAD else _read(node, scope)
            if value is None:
                self._expand(node, role, masked, wraps)
                continue
            logic.append(value.logic)
            if wraps is None:
                self._others.append((value, role, masked))
            else:
                self._carried.append((value, role, masked))
                self._wraps = wraps
        self._carried.reverse()  # The stack gave them last first, and the first names a struct's fields.
        shape = self._shape() if self._has_shape else None
        return combine(self._carried + self._others, digest(logic), shape, root)

    def _expand(self, node: exp.Expr, role: Role, masked: bool, wraps: int | None) -> None:
        flowing, indirect, carried, added_wraps, masks = effect_of(node)
        masked = masked or masks
        if flowing is _AGGREGATION and not is_windowed(node):
            self._scope.aggregates = True
        inside = None
        if wraps is not None and carried:
            inside = wraps + added_wraps
            self._is_document |= function_name(node) in _NAME_FIELDS
            if comparing := _COMPARE_ELEMENTS.get(node.key):
                self._comparisons.append((node, chained(role, comparing), masked))
        elif wraps is not None and type(node) is not exp.Null:
            self._has_shape = False
        logic, pending = self._logic, self._pending
        logic.append(node.key)
        usual = role if flowing <= role else chained(role, flowing)
        for key, argument in (self._window(node) if type(node) is exp.Window else node.args).items():
            if not argument:
                continue
            logic.append(key)
            inner = chained(role, indirect[key]) if key in indirect else usual
            if isinstance(argument, exp.Expr):
                pending.append((argument, inner, masked, inside if key in carried else None))
            elif type(argument) is not list:
                logic.append(str(argument) if node.key in _TEXTS else str(argument).lower())
            else:
                logic.append(str(len(argument)))
                for position, child in enumerate(argument):
                    if not isinstance(child, exp.Expr):
                        logic.append(str(child).lower())
                        continue
                    own = chained(role, indirect[position]) if position in indirect else inner
                    is_carried = key in carried or position in carried
                    pending.append((child, own, masked, inside if is_carried else None))

    def _window(self, node: exp.Expr) -> Mapping[str, Any]:
        """A window's parts, with those that it inherits from named windows."""
        parts = dict.fromkeys(("this", "partition_by", "order", "spec")) | node.args
        parts.pop("alias", None)
        parts.pop("over", None)
        seen = set()
        while (name := node.alias.lower()) and name not in seen and name in self._scope.windows:
            seen.add(name)
            node = self._scope.windows[name]
            parts = {key: part or node.args.get(key) for key, part in parts.items()}
        return parts

    def _shape(self) -> Shape | None:
        if self._wraps > 0 or any(value.shape for value, _, _ in self._carried):
            indirect = self._others + self._compared_fields() if self._comparisons else self._others
            return Carried(self._carried, indirect, self._wraps, is_document=self._is_document)
        return None

    def _compared_fields(self) -> list[Operand]:
        """In `sort_array(collect_list(struct(ts, x)))[0].x`, the field `ts` decides which `x` it is."""
        members = Carried(self._carried).members
        # The fields of one base column add no input to each other.
        if not members or (len({value.edges for value in members.values}) == 1 and not members.gaps):
            return []
        compared = []
        for call, role, masked in self._comparisons:
            names = lambdas.fields_named_by(call)
            values = [_field_of(members, name) for name in names] if names else members.values
            compared += [(value, role, masked) for value in values]
        return compared


def _field_of(struct: RowSet, name: str) -> Value:
    return member_of(record_of(struct), Name.loose(name))
