"""Writes files, and words the refusal when one cannot be written."""

import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from dbt_provenance.errors import ProvenanceError


def write_file(path: Path, pieces: Iterable[bytes]) -> None:
    """Its folder is made if need be."""
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            file.writelines(pieces)


def replace_text(path: Path, text: str) -> None:
    """All or nothing: a reader never sees a part, and a fault leaves the file as it was."""
    draft = path.with_name(f"{uuid.uuid4().hex}.draft")
    try:
        draft.write_text(text, encoding="utf-8")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def writing(path: Path, kind: type[ProvenanceError] = ProvenanceError) -> Iterator[None]:
    """Turn the system's refusal into an error that names the path and the cause."""
    try:
        yield
    except OSError as error:
        raise kind(f"{path} cannot be written: {error.strerror or error}.") from error
