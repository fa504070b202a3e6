"""How one bad entry is turned away while the rest go on."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError

from dbt_provenance.errors import ProvenanceError
from dbt_provenance.validation import dotted, problems_of

T = TypeVar("T")
Model = TypeVar("Model", bound=BaseModel)


class BadEntryError(ProvenanceError):
    """The message never quotes a value, which could be anything."""

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


class Refusal(NamedTuple):
    source: str
    line: int | None
    field: str | None
    message: str

    def __str__(self) -> str:
        where = self.source if self.line is None else f"{self.source}, line {self.line}"
        return f"{where}: {self.field} {self.message}" if self.field else f"{where}: {self.message}"


class Entry(NamedTuple):
    """Something read from a source, or the `BadEntryError` that says why it could not be."""

    line: int | None
    value: object


def or_refusal(read: Callable[..., T], *arguments: object) -> T | BadEntryError:
    try:
        return read(*arguments)
    except BadEntryError as error:
        return error


def validated(model: type[Model], value: object) -> Model:
    try:
        return model.model_validate(value)
    except ValidationError as error:
        path, message = problems_of(error)[0]
        raise BadEntryError(message, dotted(path)[:300] or None) from None


def unreadable(error: OSError) -> BadEntryError:
    return BadEntryError(f"it cannot be read: {error.strerror}")
