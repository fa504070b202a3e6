"""`union`, `intersect` and `except`."""

from collections.abc import Sequence
from itertools import groupby

from sqlglot import exp

from dbt_provenance.tracing.functions import words
from dbt_provenance.tracing.relations import Field, Name, RowSet, UnknownColumns, untraceable
from dbt_provenance.tracing.scopes import Scope
from dbt_provenance.tracing.shapes import either
from dbt_provenance.tracing.steps import Block
from dbt_provenance.tracing.values import Role, Rows, Value, unknown

_LINKS = words("this expression distinct by_name side kind on")
"""With any other argument, an operation is a query of its own."""


def set_relation(node: exp.SetOperation, scope: Scope) -> RowSet:
    """The parser nests a long union to the left. It is taken apart in a loop, and merged in one step."""
    operations = [node]
    while isinstance(left := operations[-1].this, exp.SetOperation) and not any(
        map(left.args.get, left.args.keys() - _LINKS)
    ):
        operations.append(left)
    operations.reverse()
    name, outer_branch = scope.block or Block()
    name = f"{name} branch {outer_branch}".strip() if outer_branch else name
    terms = [(operations[0], scope.query_in(Block(name, 1), operations[0].this))]
    for branch, operation in enumerate(operations, 2):
        right = scope.query_in(Block(name, branch), operation.expression)
        if isinstance(operation, exp.Intersect):
            # It binds tighter than the others, which the parser's nesting does not show.
            before, left_term = terms.pop()
            terms.append((before, _merged(operation, [left_term, right], scope)))
        else:
            terms.append((operation, right))
    result = terms[0][1]
    for _, alike in groupby(terms[1:], key=lambda term: _kind(term[0])):
        run = list(alike)
        result = _merged(run[0][0], [result, *(relation for _, relation in run)], scope)
    return result


def _kind(operation: exp.Expr) -> str:
    options = (operation.args.get(key) or "" for key in ("distinct", "by_name", "side", "kind", "on"))
    return " ".join([operation.key, *map(str, options)])


def _merged(operation: exp.Expr, branches: Sequence[RowSet], scope: Scope) -> RowSet:
    by_name = operation.args.get("by_name")
    columns = _by_name(operation, branches, scope) if by_name else _by_position(branches)
    is_except = isinstance(operation, exp.Except)
    fields = [first._replace(value=values[0] if is_except else either(values)) for first, values in columns]
    rows = Rows(_kind(operation), [branch.rows for branch in branches])
    rows.step = "set operation"
    if not isinstance(operation, exp.Union):
        compared = [value for _, values in columns for value in values]
        word = operation.key if operation.args.get("distinct") else f"{operation.key} all"
        rows = scope.recorded(rows.then("compared", compared), "filter", operation, compared, [word.upper()])
    elif operation.args.get("distinct"):
        values = [field.value for field in fields]
        rows = rows.then("distinct", values, Role.GROUP_BY)
        rows = scope.recorded(rows, "distinct", operation, text=["UNION DISTINCT"], compared=values)
    return RowSet(fields, rows, branches[0].starred)


_Column = tuple[Field, list[Value]]
"""An output column, and what each branch puts in it."""


def _by_position(branches: Sequence[RowSet]) -> list[_Column]:
    first, *others = branches
    if len({len(branch.fields) for branch in branches if not branch.gaps}) > 1:
        mismatch = unknown("the branches of a set operation differ in their number of columns")
        return [(Field(field.name, field.value, gap=field.gap), [mismatch]) for field in first.fields]
    columns: list[_Column] = []
    unplaced: Value | None = None
    for position, field in enumerate(first.fields, 1):
        if field.gap:
            unplaced = field.value
            columns.append((_beside_unknown(field.gap).as_field(), [unplaced]))
        else:
            rest = [unplaced] if unplaced else [branch.at(position) for branch in others]
            columns.append((field, [field.value, *rest]))
    return columns


def _beside_unknown(gap: UnknownColumns) -> UnknownColumns:
    """Naming a column shows what the first branch puts in it, but not its position in the others."""

    def column(name: Name) -> Field:
        field = gap.column(name)
        return field._replace(value=field.value._replace(doubt=gap.reason))

    return gap._replace(column=column)


def _by_name(operation: exp.Expr, branches: Sequence[RowSet], scope: Scope) -> list[_Column]:
    def column(name: Name) -> _Column:
        values = []
        for branch in branches:
            found = branch.named(name)[:1]
            values.extend(
                [field.value for field in found] or [unknown(g.reason) for g in branch.gaps_for(name)]
            )
        values = values or [unknown(f"no branch has a column {name.text}")]
        return Field(name, values[0]), values

    columns = [column(name) for name in _output_names(operation, branches, scope)]
    gaps = [untraceable(gap.reason) for branch in branches for gap in branch.gaps]
    return [*columns, *((gap, [gap.value]) for gap in gaps[:1])]


def _output_names(operation: exp.Expr, branches: Sequence[RowSet], scope: Scope) -> list[Name]:
    """Every branch's names, unless BigQuery's `on (...)`, `left` or `inner` asks for fewer."""
    if listed := operation.args.get("on"):
        return [scope.rules.name(column) for column in listed]
    side, kind = operation.text("side").upper(), operation.text("kind").upper()
    names: dict[str, Name] = {}
    for branch in branches[:1] if side == "LEFT" or kind == "INNER" else branches:
        for field in branch.fields:
            if not field.gap:
                names.setdefault(field.name.folded, field.name)
    return [name for name in names.values() if kind != "INNER" or all(b.named(name) for b in branches)]
