"""The chain's newest seal, kept outside the warehouse so that removing the newest runs is noticed."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from pydantic import BaseModel, ValidationError

from dbt_provenance.analysis.audit.findings import Finding
from dbt_provenance.errors import ProvenanceError
from dbt_provenance.files import write_file
from dbt_provenance.store.seals.chain import Seal

_MOST_BYTES = 1_000_000


class Head(BaseModel):
    environment: str
    ordinal: int
    subject_id: str
    seal_hash: str

    @classmethod
    def of(cls, seal: Seal) -> "Head":
        return cls.model_validate(seal, from_attributes=True)

    @classmethod
    def read(cls, file: Path) -> "Head":
        try:
            with file.open("rb") as opened:
                # Given bytes, json finds the encoding itself, byte order mark included.
                return cls.model_validate(json.loads(opened.read(_MOST_BYTES)))
        except OSError as error:
            raise ProvenanceError(f"{file} cannot be read: {error.strerror}.") from error
        except (ValidationError, ValueError, RecursionError) as error:
            raise ProvenanceError(f"{file} is not a head that `verify --export-head` wrote.") from error

    def write(self, file: Path) -> None:
        write_file(file, [f"{self.model_dump_json(indent=2)}\n".encode()])

    def check(self, chain: Sequence[Seal]) -> Iterator[Finding]:
        if not any(seal.seal_hash == self.seal_hash for seal in chain):
            fate = "is missing" if len(chain) < self.ordinal else "has another hash"
            message = f"Seal {self.ordinal} (of {self.subject_id}), which the exported head names, {fate}."
            yield Finding("failure", "head_missing", message, self.subject_id, "seals")
