"""How one bad entry is turned away while the rest go on."""

from typing import NamedTuple

from pydantic import ValidationError

from dbt_provenance.errors import ProvenanceError

_MESSAGES = {
    "missing": "is missing",
    "model_type": "must be an object",
    "dict_type": "must be an object",
    "list_type": "must be a list",
    "string_type": "must be text",
    "string_unicode": "is not valid UTF-8",
    "string_too_short": "must not be empty",
    "extra_forbidden": "is not a known key",
}


class BadEntryError(ProvenanceError):
    """The message never quotes a value, which could be anything."""

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field

    @classmethod
    def of(cls, error: ValidationError) -> "BadEntryError":
        first = error.errors(include_input=False)[0]
        path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in first["loc"])
        said = first["msg"].removeprefix("Value error, ").replace("Input should", "must")
        return cls(_MESSAGES.get(first["type"], said), path.lstrip(".")[:300] or None)


class Refusal(NamedTuple):
    source: str
    line: int | None
    field: str | None
    message: str

    def __str__(self) -> str:
        where = self.source if self.line is None else f"{self.source}, line {self.line}"
        return f"{where}: {f'{self.field} ' if self.field else ''}{self.message}"


class Entry(NamedTuple):
    """Something read from a source, or the `BadEntryError` that says why it could not be."""

    line: int | None
    value: object
