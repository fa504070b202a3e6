"""Writes the files that a user asks for."""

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


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn the system's refusal into an error that names the path and the cause."""
    try:
        yield
    except OSError as error:
        raise ProvenanceError(f"{path} cannot be written: {error.strerror or error}.") from error
