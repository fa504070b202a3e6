"""The objects in JSON Lines, in an array, or written one after another, each with its line."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice, tee
from typing import Any

from dbt_provenance.exchange.ingest.refusals import BadEntryError, Entry
from dbt_provenance.exchange.ingest.text import MEGABYTE, joined

LARGEST_EVENT = 16 * MEGABYTE
DEEPEST_NESTING = 100

_decode = json.JSONDecoder().raw_decode
_next_value = re.compile(r"[^\s,\ufeff\x1e\x1a]").search
_TOO_DEEP = f"the JSON is nested deeper than the limit of {DEEPEST_NESTING} levels"


def json_values(lines: Iterator[str]) -> Iterator[Entry]:
    """JSON Lines are read one at a time. Broken JSON costs its line there, and elsewhere all that follows."""
    lines, ahead = tee(lines)
    is_document = _is_document(*islice(filter(str.strip, ahead), 2))
    del ahead
    if is_document:
        yield from _values(joined(lines), 1, ". Nothing after it was read")
    else:
        for number, line in enumerate(lines, start=1):
            yield from _values(line, number)


def _is_document(first: str = "", second: str = "{") -> bool:
    """Whether the first line opens a value that the second goes on with."""
    first = first.strip()
    if first.startswith("["):
        return not first.endswith("]")
    return first.startswith("{") and not first.endswith("}") and not second.startswith("{")


def _values(text: str, line: int, if_broken: str = "") -> Iterator[Entry]:
    start = end = 0
    in_array = False
    while found := _next_value(text, end):
        line, start = line + text.count("\n", start, found.start()), found.start()
        if found[0] == ("]" if in_array else "["):
            in_array, end = not in_array, start + 1
            continue
        try:
            value, end = _decode(text, start)
        except (ValueError, RecursionError) as error:
            yield Entry(line, BadEntryError(_explained(error) + if_broken))
            return
        yield Entry(line, _within_limits(value, end - start))
    if in_array:
        yield Entry(line, BadEntryError("the array is not closed, so the input may be cut short"))


def _within_limits(value: Any, size: int) -> object:
    if not isinstance(value, dict):
        return BadEntryError("an event must be a JSON object")
    if size > LARGEST_EVENT:
        return BadEntryError(f"the event is larger than the limit of {LARGEST_EVENT // MEGABYTE} MB")
    level: list[Any] = [value]
    for _ in range(DEEPEST_NESTING):
        inner = chain.from_iterable(one.values() if type(one) is dict else one for one in level)
        if not (level := [one for one in inner if type(one) is dict or type(one) is list]):
            return value
    return BadEntryError(_TOO_DEEP)


def _explained(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return _TOO_DEEP
    if not isinstance(error, json.JSONDecodeError):
        return "not valid JSON: a number is too long"
    if error.pos >= len(error.doc.rstrip()):
        return "not valid JSON: it ends too soon"
    where = f"line {error.lineno}, column {error.colno}" if error.lineno > 1 else f"column {error.colno}"
    return f"not valid JSON: {error.msg.removesuffix(' at').lower()} at {where}"
