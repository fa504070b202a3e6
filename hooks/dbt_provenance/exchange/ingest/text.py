"""Bytes as lines of text, whether they are gzipped or not, and however they were saved."""

import gzip
import io
import json
import zlib
from collections.abc import Iterator
from typing import IO, Any

from dbt_provenance.exchange.ingest.refusals import BadEntryError

MEGABYTE = 1024 * 1024
LARGEST_DOCUMENT = 256 * MEGABYTE
"""Of what must be read at once: one line, an array, a SQL file."""
_NOT_UTF_8 = 'the text is not UTF-8. Save the file again as UTF-8, which Excel calls "CSV UTF-8"'


class DamagedInputError(BadEntryError):
    """Nothing after this point can be read."""

    def __init__(self, message: str, line: int | None) -> None:
        super().__init__(message)
        self.line = line


def lines_of(stream: IO[bytes], most_in_all: int | None = None) -> Iterator[str]:
    """Each line ends in a bare newline. A byte that is not UTF-8 spoils only the entry that needs it."""
    number, left = 1, most_in_all
    try:
        text = _decoded(stream)
        while line := text.readline((LARGEST_DOCUMENT if left is None else left) + 1):
            if left is not None and (left := left - len(line)) < 0:
                raise _too_large("the input", most_in_all or 0, number)
            if len(line) > LARGEST_DOCUMENT:
                raise _too_large("the line", LARGEST_DOCUMENT, number)
            yield line
            number += 1
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise DamagedInputError("the gzip data is damaged or cut short", number) from None
    except UnicodeError:
        raise DamagedInputError("the text is damaged or cut short", number) from None


def joined(lines: Iterator[str]) -> str:
    parts, size = [], 0
    for line in lines:
        if (size := size + len(line)) > LARGEST_DOCUMENT:
            raise _too_large("the document", LARGEST_DOCUMENT, 1)
        parts.append(line)
    return "".join(parts)


def require_text(text: str) -> None:
    """Refuse what `lines_of` could not decode."""
    try:
        text.encode()
    except UnicodeError:
        raise BadEntryError(_NOT_UTF_8) from None


def whole_text(lines: Iterator[str]) -> str:
    """A document of which no part can be done without."""
    text = joined(lines)
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise DamagedInputError(_NOT_UTF_8, text.count("\n", 0, error.start) + 1) from None
    return text


def _too_large(what: str, limit: int, line: int) -> DamagedInputError:
    return DamagedInputError(f"{what} is larger than the limit of {limit // MEGABYTE} MB", line)


def _decoded(stream: Any) -> io.TextIOWrapper:
    buffered = stream if hasattr(stream, "peek") else io.BufferedReader(stream)
    if buffered.peek(2)[:2] == b"\x1f\x8b":
        buffered = gzip.GzipFile(fileobj=buffered)
    return io.TextIOWrapper(buffered, json.detect_encoding(buffered.peek(4)[:4]), "surrogateescape")
