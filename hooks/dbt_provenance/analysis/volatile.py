"""SQL functions that give another value each time that a model is built. Names are in lower case."""

import re
from collections.abc import Callable, Iterator

from dbt_provenance.graph.graph import Graph, Place
from dbt_provenance.graph.walks import walk_up

_RANDOM = {"rand", "random", "newid", "nextval", "uuidv4", "uuidv7", "generateuuidv4", "generateuuidv7"}
_CLOCKS = {
    "now",
    "now64",
    "today",
    "getdate",
    "sysdate",
    "current_date",
    "current_datetime",
    "current_time",
    "current_timestamp",
    "localtime",
    "localtimestamp",
}
_TEXT = r"'(?:[^']|'')*'|\"[^\"]*\""
# A review puts these two texts in place of the run's id and time.
_STAMP = r"'(?:0{8}-0{4}-|2000-01-01 00:00:00)[^']*'"
_KEYWORD = r"(?:current_(?:date|time|timestamp|datetime)|localtime|localtimestamp)\b"
_CALL = rf"\b(?P<call>\w+(?=\s*\()|{_KEYWORD})(?P<arguments>\s*\((?!\s*\)))?"
_STAMP_OR_CALL = re.compile(rf"(?i)(?P<stamp>{_STAMP})|{_TEXT}|{_CALL}")
_UNORDERED = re.compile(
    rf"(?is){_TEXT}|\b(?P<call>(?:any_value|arbitrary|first|last|array_agg|list|string_agg|listagg|collect_\w+)"
    r"(?=\s*\()(?!.*\border by\b)|row_number|limit)\b"
)


def is_random(function: str, has_arguments: bool) -> bool:
    """A UUID that is computed from arguments, as by `uuid_generate_v5`, is the same each time."""
    return function in _RANDOM or ("uuid" in function and not has_arguments)


def is_volatile(function: str, has_arguments: bool) -> bool:
    """Whether it is random, or reads the clock."""
    reads_clock = function in _CLOCKS or (function.endswith("timestamp") and not has_arguments)
    return reads_clock or is_random(function, has_arguments)


def volatile_use(graph: Graph, place: Place) -> str | None:
    return _first_use(_volatile_in, graph, place) if place.node in graph.nodes else None


def unordered_use(graph: Graph, place: Place) -> str | None:
    """Of a function whose value may depend on the order of rows."""
    return _first_use(_unordered_in, graph, place)


def _volatile_in(sql: str) -> Iterator[str]:
    for found in _STAMP_OR_CALL.finditer(sql):
        if found["stamp"]:
            yield "the run's id or time"
        elif found["call"] and is_volatile(found["call"].lower(), bool(found["arguments"])):
            yield found["call"].lower()


def _unordered_in(sql: str) -> Iterator[str]:
    return (found["call"].lower() for found in _UNORDERED.finditer(sql) if found["call"])


def _first_use(uses_in: Callable[[str], Iterator[str]], graph: Graph, place: Place) -> str | None:
    """Which model uses such a function, on the way to a column's values or to a dataset's rows."""
    for above in (place, *walk_up(graph, [place]).arrivals):
        if (above.column is None) == (place.column is None):
            for sql in _sql_of(graph, above):
                if used := next(uses_in(sql), None):
                    return f"{graph.nodes[above.node].name} uses {used}"
    return None


def _sql_of(graph: Graph, place: Place) -> list[str]:
    if place.column is None:
        lineage = graph.lineage.get(place.node)
        return [step.sql for step in lineage.steps] if lineage else []
    traced = graph.traced(place)
    if traced is None:
        return []
    return [traced.expression or "", *(one.sql for one in traced.steps if one.kind == "value")]
