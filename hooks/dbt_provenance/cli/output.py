"""What a command prints besides its report. None of it needs rich, which takes long to import."""

import json
import sys
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import click

from dbt_provenance.iterables import batched
from dbt_provenance.words import printable

_ITEMS_A_PIECE = 100


def remark(*lines: str) -> None:
    """On standard error, so that it stays out of an answer that is piped."""
    for line in lines:
        click.echo(printable(line), err=True)


def warn(*warnings: str) -> None:
    remark(*(f"Warning: {warning}" for warning in warnings))


def print_json(answer: Mapping[str, object]) -> None:
    sys.stdout.writelines(json_pieces(answer))
    sys.stdout.flush()


def json_pieces(answer: Mapping[str, object]) -> Iterator[str]:
    """A value that is an iterator is written as a list, and is never in memory whole."""
    yield "{"
    for index, (key, value) in enumerate(answer.items()):
        yield f"{', ' if index else ''}{_as_json(key)}: "
        if isinstance(value, Iterator):
            yield "["
            for number, items in enumerate(batched(value, _ITEMS_A_PIECE)):
                yield (", " if number else "") + _as_json(items)[1:-1]
            yield "]"
        else:
            yield _as_json(value)
    yield "}\n"


def _as_json(value: object) -> str:
    return json.dumps(value, default=_plain, check_circular=False)


def _plain(value: Any) -> object:
    """The parts of a large answer are made one at a time, as they are written."""
    if hasattr(value, "to_dict"):
        return value.to_dict()
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    return str(value.isoformat() if hasattr(value, "isoformat") else value)
