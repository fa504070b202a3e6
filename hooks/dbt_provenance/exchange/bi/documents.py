"""Reads a BI tool's files, and picks parts out of documents whose shape nothing guarantees."""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

import yaml

from dbt_provenance.exchange.ingest.refusals import BadEntryError, unreadable
from dbt_provenance.exchange.ingest.text import MEGABYTE, DamagedInputError, lines_of, whole_text

LARGEST_FILE = 100 * MEGABYTE

Json = dict[str, Any]


@contextmanager
def noting(problems: list[str], file_name: str) -> Iterator[None]:
    """A file that cannot be read is added to `problems`, and the others still count."""
    try:
        yield
    except BadEntryError as error:
        problems.append(f"{file_name}: {error}")


def text_of(path: Path) -> str:
    try:
        with path.open("rb") as stream:
            return _text_in(stream)
    except OSError as error:
        raise unreadable(error) from None


def open_zip(path: Path) -> ZipFile:
    try:
        return ZipFile(path)
    except (BadZipFile, NotImplementedError, ValueError):
        raise BadEntryError("it is not a zip archive, or is cut short") from None
    except OSError as error:
        raise unreadable(error) from None


def text_in_zip(archive: ZipFile, name: str) -> str:
    try:
        with archive.open(name) as stream:
            return _text_in(stream)
    except (BadZipFile, zlib.error, OSError, EOFError, RuntimeError, ValueError):
        raise BadEntryError("it is damaged or encrypted") from None


def _text_in(stream: IO[bytes]) -> str:
    try:
        return whole_text(lines_of(stream, LARGEST_FILE))
    except DamagedInputError as error:
        raise BadEntryError(f"line {error.line}: {error}") from None


def yaml_documents(source: str, loader: Any) -> list[Any]:
    try:
        return list(yaml.load_all(source, loader))
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f"line {mark.line + 1}: " if mark else ""
        raise BadEntryError(f"{where}it is not valid YAML") from None


def json_of(path: Path) -> Json:
    try:
        document = json.loads(text_of(path))
    except json.JSONDecodeError as error:
        raise BadEntryError(f"line {error.lineno}: it is not valid JSON ({error.msg})") from None
    except RecursionError:
        raise BadEntryError("it is nested too deeply") from None
    if not isinstance(document, dict):
        raise BadEntryError("it must hold a JSON object")
    return document


def mapping(value: object, *path: str) -> Json:
    """The object at `path`, or an empty one."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def mappings(value: object) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def text(value: object) -> str:
    return value if isinstance(value, str) else ""


def texts(value: object) -> list[str]:
    """A list's texts, or the one text."""
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]
