"""Reads a BI tool's files, and picks parts out of documents whose shape nothing guarantees."""

import json
from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from dbt_provenance.exchange.ingest.refusals import BadEntryError
from dbt_provenance.exchange.ingest.text import MEGABYTE, DamagedInputError, lines_of, whole_text

LARGEST_FILE = 100 * MEGABYTE

T = TypeVar("T", bound=Hashable)


def text_in(stream: BinaryIO) -> str:
    try:
        return whole_text(lines_of(stream, LARGEST_FILE))
    except DamagedInputError as error:
        raise BadEntryError(f"line {error.line}: {error}") from None


def text_of(path: Path) -> str:
    try:
        with path.open("rb") as stream:
            return text_in(stream)
    except OSError as error:
        raise BadEntryError(f"it cannot be read: {error.strerror}") from None


def json_of(path: Path) -> dict[str, Any]:
    return json_object(text_of(path))


def json_object(source: str) -> dict[str, Any]:
    try:
        document = json.loads(source)
    except json.JSONDecodeError as error:
        raise BadEntryError(f"line {error.lineno}: it is not valid JSON ({error.msg})") from None
    except RecursionError:
        raise BadEntryError("it is nested too deeply") from None
    if not isinstance(document, dict):
        raise BadEntryError("it must hold a JSON object")
    return document


def mapping(value: object, *path: str) -> dict[str, Any]:
    """The object at `path`, or an empty one."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def mappings(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def text(value: object) -> str:
    return value if isinstance(value, str) else ""


def texts(value: object) -> list[str]:
    """A list's texts, or the one text."""
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]


def unique(items: Iterable[T]) -> list[T]:
    return list(dict.fromkeys(items))
