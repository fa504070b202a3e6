"""The objects in JSON Lines, in an array, or written one after another, each with its line."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from dbt_provenance.exchange.ingest.refusals import BadEntryError, Entry
from dbt_provenance.exchange.ingest.text import MEGABYTE, joined

LARGEST_EVENT = 16 * MEGABYTE
DEEPEST_NESTING = 100

_decode = json.JSONDecoder().raw_decode
_between = re.compile(r"[\s,\ufeff\x1e\x1a]*").match
_TOO_DEEP = f"the JSON is nested deeper than the limit of {DEEPEST_NESTING} levels"


def json_values(lines: Iterator[str]) -> Iterator[Entry]:
    """JSON Lines are read one at a time, so that there may be any number of them."""
    numbered = ((number, line) for number, line in enumerate(lines, start=1))
    for number, line in numbered:
        if not line.strip():
            continue
        if _stands_alone(line):
            yield from _values(line, number)
            continue
        # It is either a damaged line, or the first of a document. The next line tells.
        following = _up_to_text(numbered)
        head = [line, *following]
        if line.lstrip().startswith("{") and "".join(following).startswith("{"):
            yield from _values("".join(head), number)
        else:
            yield from _values(joined(chain(head, (rest for _, rest in numbered)), number), number)


def _stands_alone(line: str) -> bool:
    """Whether a line cannot be the start of something longer."""
    text = line.strip()
    return not text.startswith(("{", "[")) or text.endswith("}" if text[0] == "{" else "]")


def _up_to_text(numbered: Iterator[tuple[int, str]]) -> list[str]:
    found = []
    for _, line in numbered:
        found.append(line)
        if line.strip():
            break
    return found


def _values(text: str, line: int) -> Iterator[Entry]:
    position = counted = 0
    in_array = is_damaged = False
    while (position := _skip(text, position)) < len(text):
        line += text.count("\n", counted, position)
        counted = position
        if text[position] == "[]"[in_array]:
            in_array, position = not in_array, position + 1
            continue
        try:
            value, end = _decode(text, position)
            yield Entry(line, _within_limits(value, end - position))
        except (ValueError, RecursionError) as error:
            yield Entry(line, _explained(error, text, position, line))
            end, is_damaged = _next_start(text, position), True
        position = end
    if in_array and not is_damaged:
        yield Entry(line, BadEntryError("the array is not closed, so the input may be cut short"))


def _skip(text: str, position: int) -> int:
    match = _between(text, position)
    return match.end() if match else position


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


def _explained(error: Exception, text: str, start: int, line: int) -> BadEntryError:
    if isinstance(error, RecursionError):
        return BadEntryError(_TOO_DEEP)
    if not isinstance(error, json.JSONDecodeError):
        return BadEntryError("not valid JSON: a number is too long")
    if error.pos >= len(text[: _next_start(text, start)].rstrip()):
        return BadEntryError("not valid JSON: it ends too soon")
    below = text.count("\n", start, error.pos)
    where = f"line {line + below}, column {error.colno}" if below else f"column {error.colno}"
    return BadEntryError(f"not valid JSON: {error.msg.removesuffix(' at').lower()} at {where}")


def _next_start(text: str, start: int) -> int:
    """After a damaged object, the next begins a line at the same indentation."""
    before = text[text.rfind("\n", 0, start) + 1 : start]
    indent = re.escape(before) if not before.strip() else ""
    found = re.compile(rf"\n{indent}\{{").search(text, start)
    return found.start() if found else len(text)
