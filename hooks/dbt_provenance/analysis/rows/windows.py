"""Windows, QUALIFY and DISTINCT ON: a row depends on every other row of its partition."""

from collections.abc import Callable

from sqlglot import exp

from dbt_provenance.analysis.rows.constructs import UntraceableError, own_nodes

KEPT = "kept"


def take_windows(
    select: exp.Select, inline: Callable[[exp.Expr], exp.Expr]
) -> tuple[list[tuple[exp.Expr, ...]], exp.Expr | None]:
    """Take QUALIFY and DISTINCT off a select.

    This gives the keys of each window's partitions, and the condition under which a row would have been kept.
    """
    qualify, distinct = select.args.get("qualify"), select.args.get("distinct")
    kept = qualify.this if qualify else None
    used = [node for node in own_nodes(select) if isinstance(node, exp.Window) and node.arg_key != "windows"]
    if distinct and distinct.args.get("on"):
        if qualify:
            raise UntraceableError("DISTINCT ON together with QUALIFY")
        used.append(_distinct_on(select, distinct.args["on"]))
        kept = used[-1].eq(1)
    select.set("qualify", None)
    select.set("distinct", None)
    keys = (map(inline, _partition(window, select)) for window in used)
    partitions = dict.fromkeys(
        tuple(key for key in one if not isinstance(key, exp.Literal | exp.Null)) for one in keys
    )
    return list(partitions), None if kept is None else inline(kept)


def expands(projection: exp.Expr) -> bool:
    """Whether a projection may stand for several columns."""
    return projection.is_star or projection.find(exp.Columns) is not None


def _partition(window: exp.Window, select: exp.Select) -> list[exp.Expr]:
    named = {each.name.lower(): each for each in select.args.get("windows") or []}
    while not window.args.get("partition_by") and window.alias.lower() in named:
        window = named.pop(window.alias.lower())
    return list(window.args.get("partition_by") or [])


def _distinct_on(select: exp.Select, on: exp.Expr) -> exp.Window:
    keys = [_output(key, select) for key in (on.expressions if isinstance(on, exp.Tuple) else [on.unnest()])]
    order = select.args["order"].copy() if select.args.get("order") else None
    for ordered in order.expressions if order else []:
        ordered.set("this", _output(ordered.this, select))
    return exp.Window(this=exp.RowNumber(), partition_by=keys, order=order, over="OVER")


def _output(key: exp.Expr, select: exp.Select) -> exp.Expr:
    """DISTINCT ON and ORDER BY may name an output by alias or position, which a window cannot."""
    projections = select.expressions
    if key.is_int:
        leading = projections[: int(key.name)]
        if any(expands(projection) for projection in leading):
            raise UntraceableError("DISTINCT ON with a position that counts the columns of a star")
        key = leading[-1]
    elif isinstance(key, exp.Column) and not key.table:
        key = next((each for each in projections if each.output_name.lower() == key.name.lower()), key)
    return key.unalias().copy()
