"""What a project asks of `check`."""

from collections.abc import Collection, Iterable, Mapping
from fnmatch import fnmatchcase
from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from dbt_provenance.errors import ProjectError
from dbt_provenance.words import did_you_mean

Severity = Literal["error", "warning", "off"]
RuleName = Literal[
    "schema_drift",
    "declared_lineage",
    "missing_ref",
    "resolved_share",
    "forbidden_tag",
    "unexplained_clearing",
    "unowned_mart",
    "unused_mart",
]
RULE_NAMES: tuple[RuleName, ...] = get_args(RuleName)

Patterns = Annotated[
    tuple[str, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
]
# YAML reads a bare `off` as false.
_Level = Annotated[Severity, BeforeValidator(lambda value: "off" if value is False else value)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Forbidden(_Strict):
    """A tag, and the schemas and exposures that it must not reach."""

    tag: str = Field(min_length=1)
    schemas: Patterns = ()
    exposures: Patterns = ()
    allow_masked: bool = False

    @model_validator(mode="after")
    def _names_a_place(self) -> "Forbidden":
        if not self.schemas and not self.exposures:
            raise ValueError("give `schemas` or `exposures`")
        return self


class Policy(_Strict):
    min_resolved: float = Field(default=0, ge=0, le=1)
    forbid: tuple[Forbidden, ...] = ()
    marts: Patterns = ("*/mart/*", "*/marts/*", "fct_*", "dim_*")
    severity: Mapping[RuleName, _Level] = {}

    @classmethod
    def parse(cls, written: Any, where: str) -> "Policy":
        try:
            return cls.model_validate(written or {})
        except ValidationError as error:
            problems = "; ".join(_explain(problem) for problem in error.errors())
            raise ProjectError(f"{where} cannot be used: {problems}") from error

    def with_flags(self, min_resolved: float | None, forbid: Iterable[Forbidden]) -> "Policy":
        """This policy with what a command line adds."""
        share = self.min_resolved if min_resolved is None else min_resolved
        return self.model_copy(update={"min_resolved": share, "forbid": (*self.forbid, *forbid)})

    def rules(self, only: Collection[str] = ()) -> list[RuleName]:
        """The rules to run: those asked for by name, or else all that are not off."""
        return [name for name in RULE_NAMES if (name in only if only else self.severity.get(name) != "off")]


def matches(patterns: Iterable[str], *names: str | None) -> bool:
    """Whether any name fits any pattern, in which `*` stands for any text. Case is ignored."""
    return any(fnmatchcase(name.lower(), pattern.lower()) for pattern in patterns for name in names if name)


def _explain(problem: Mapping[str, Any]) -> str:
    path = [str(part) for part in problem["loc"] if part != "[key]"]
    message = "no such key" if problem["type"] == "extra_forbidden" else problem["msg"]
    known = {*Policy.model_fields, *Forbidden.model_fields, *RULE_NAMES}
    hint = did_you_mean(path[-1], known) if path and path[-1] not in known else ""
    return f"{'.'.join(path) or 'its value'}: {message}" + (f". {hint}" if hint else "")
