"""Which rows are compared: those that `--where` names, a sample's window, or a snapshot's current ones."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial

from sqlglot import exp, parse
from sqlglot.errors import SqlglotError

from dbt_provenance.analysis.data_diff.request import NotComparableError
from dbt_provenance.analysis.data_diff.tables import Filter, Tables
from dbt_provenance.analysis.data_diff.values import PairedColumn
from dbt_provenance.errors import ProvenanceError
from dbt_provenance.graph.graph import Graph, Place
from dbt_provenance.graph.project import Node
from dbt_provenance.graph.steps import steps_up
from dbt_provenance.iterables import reachable
from dbt_provenance.warehouses import Engine, verbatim
from dbt_provenance.words import listed

_SNAPSHOT_COLUMNS = ("dbt_scd_id", "dbt_updated_at", "dbt_valid_from", "dbt_valid_to")
_DAY = 86_400


def parsed_condition(text: str, engine: Engine) -> exp.Expr:
    try:
        [condition] = parse(text, engine.dialect)
    except (SqlglotError, ValueError):
        condition = None
    if not isinstance(condition, exp.Condition) or condition.find(exp.Query) or not names_in(condition):
        raise ProvenanceError(
            f"--where must be one condition on columns, such as \"day >= '2025-01-01'\": {text}"
        )
    return condition


def names_in(condition: exp.Expr) -> set[str]:
    return {column.name.casefold() for column in condition.find_all(exp.Column)}


def where_filters(tables: Tables, graph: Graph, node_id: str, conditions: Sequence[exp.Expr]) -> list[Filter]:
    """A condition applies wherever its columns are. What is built from filtered rows needs one too."""
    own = [one for one in conditions if tables.named(names_in(one))]
    if own or not conditions:
        return [partial(_on_side, tables, one) for one in own]
    for above in reachable(graph.parents(node_id), graph.parents):
        columns = {name.casefold() for name in graph.columns(above)}
        for names in map(names_in, conditions):
            if names <= columns:
                raise NotComparableError(
                    f"it lacks {listed(sorted(names))}, so it needs a --where of its own"
                )
    return []


def _on_side(tables: Tables, condition: exp.Expr, side: int) -> exp.Expr:
    def stored(node: exp.Expr) -> exp.Expr:
        column = tables.column(node.name) if isinstance(node, exp.Column) else None
        return column.stored(side) if column else node

    return exp.Paren(this=condition.transform(stored))


def is_sampled(graph: Graph, node: Node) -> bool:
    """`--sample` filters whatever has an `event_time`, as it is read."""
    read = [node.id] if node.kind == "seed" else reachable(graph.parents(node.id), graph.parents)
    return any(graph.nodes[one].config.get("event_time") for one in read)


def window_filter(
    tables: Tables, graph: Graph, node: Node, window: tuple[datetime, datetime] | None
) -> Filter:
    timed = (one for one in tables.columns if one.is_time and _is_event_time(graph, Place(node.id, one.name)))
    if window is None or (column := next(timed, None)) is None:
        raise NotComparableError("it was built with --sample, and needs a --where for the rows that it has")
    start, end = (moment.timestamp() for moment in window)
    if "date" in column.kinds:
        end -= end % _DAY

    def within(side: int) -> exp.Expr:
        seconds = tables.engine.spelled("epoch_seconds", column.stored(side))
        return tables.engine.tree(":x >= :since and :x < :until", x=seconds, since=start, until=end)

    return within


def _is_event_time(graph: Graph, place: Place) -> bool:
    """Whether it is a dataset's `event_time`, or a copy of one."""

    def copied(here: Place) -> Iterator[Place]:
        steps = steps_up(graph, here)
        return (step.parent for step in steps if step.subtype == "IDENTITY" and step.parent.node != here.node)

    return any(
        str(graph.nodes[one.node].config.get("event_time")).casefold() == (one.column or "").casefold()
        for one in reachable([place], copied)
    )


def snapshot_columns(node: Node) -> list[str]:
    """Those in which dbt keeps a snapshot's history. The last says until when a row held."""
    renamed = node.config.get("snapshot_meta_column_names") or {}
    return [renamed.get(name) or name for name in _SNAPSHOT_COLUMNS] if node.kind == "snapshot" else []


def current_rows(tables: Tables, node: Node) -> list[Filter]:
    """A snapshot's history cannot be built again."""
    mark = node.config.get("dbt_valid_to_current")

    def is_current(column: PairedColumn, side: int) -> exp.Expr:
        template = "(:x is null or :x = :mark)" if mark else ":x is null"
        return tables.engine.tree(template, x=column.stored(side), mark=verbatim(str(mark)))

    return [partial(is_current, one) for one in tables.named(snapshot_columns(node)[-1:]) or ()]
