"""Who may ask: tokens, and the roles that they have."""

import hashlib
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, get_args

import yaml

from dbt_provenance.errors import ProvenanceError

Role = Literal["read", "sensitive", "write"]
ROLES: tuple[Role, ...] = get_args(Role)

_SHORTEST_TOKEN = 16
_LARGEST_FILE = 1024 * 1024
_SECRET_KEYS = ("token", "token_env", "sha256")
_EXAMPLE = "- {name: grafana, role: read, token_env: GRAFANA_TOKEN}"


@dataclass(frozen=True)
class Caller:
    name: str | None
    roles: frozenset[Role]

    def may(self, role: Role) -> bool:
        """`sensitive` includes `read`. `write` includes nothing, so a job's token can learn nothing."""
        return role in self.roles or (role == "read" and "sensitive" in self.roles)


class Tokens:
    """Only digests are kept, so the time that a lookup takes says nothing of any token."""

    def __init__(self, callers: Mapping[str, Caller]) -> None:
        self._callers = callers

    @classmethod
    def read(cls, path: Path) -> "Tokens":
        callers: dict[str, Caller] = {}
        for number, entry in enumerate(_entries(path), start=1):
            try:
                caller, digest = _caller(entry), _digest_of(entry)
                if digest in callers:
                    raise ValueError(f"has the same token as '{callers[digest].name}'")
            except ValueError as problem:
                raise ProvenanceError(f"Entry {number} of {path} {problem}.") from None
            callers[digest] = caller
        return cls(callers)

    def caller(self, token: str) -> Caller | None:
        return self._callers.get(_digest(token))


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def _entries(path: Path) -> list[Any]:
    try:
        with path.open("rb") as file:
            content = file.read(_LARGEST_FILE + 1)
        if len(content) > _LARGEST_FILE:
            raise ProvenanceError(f"{path} is over 1 MB, which no file of tokens needs.")
        # Every value stays text, so that a token of digits is not taken for a number.
        document = yaml.load(content, yaml.BaseLoader)
    except OSError as error:
        raise ProvenanceError(f"{path} cannot be read: {error.strerror}.") from None
    except (yaml.YAMLError, RecursionError) as error:
        # The parser's own message would quote the line, and with it a token.
        mark = getattr(error, "problem_mark", None)
        raise ProvenanceError(
            f"{path} is not valid YAML{f' at line {mark.line + 1}' if mark else ''}."
        ) from None
    entries = document.get("tokens") if isinstance(document, dict) else None
    if not entries or not isinstance(entries, list):
        raise ProvenanceError(f"{path} must hold a list under `tokens:`, with entries such as `{_EXAMPLE}`.")
    return list(entries)


def _caller(entry: Any) -> Caller:
    if not isinstance(entry, dict) or not set(entry) <= {"name", "role", *_SECRET_KEYS}:
        raise ValueError(f"must have only a name, a role and one of {', '.join(_SECRET_KEYS)}")
    name, written = entry.get("name"), entry.get("role")
    roles = written if isinstance(written, list) else [written]
    if not isinstance(name, str) or not name.strip():
        raise ValueError("needs a name, which the access log shows")
    if not roles or not all(role in ROLES for role in roles):
        raise ValueError(f"needs a role, or a list of roles, from {', '.join(ROLES)}")
    return Caller(name.strip(), frozenset(role for role in ROLES if role in roles))


def _digest_of(entry: Mapping[str, Any]) -> str:
    given = [key for key in _SECRET_KEYS if key in entry]
    if len(given) != 1 or not isinstance(entry[given[0]], str):
        raise ValueError(f"needs exactly one of {', '.join(_SECRET_KEYS)}")
    value: str = entry[given[0]].strip()
    if given == ["sha256"]:
        if not re.fullmatch(r"[0-9a-fA-F]{64}", value):
            raise ValueError("has a sha256 that is not 64 hexadecimal digits")
        return value.lower()
    token = os.environ.get(value, "").strip() if given == ["token_env"] else value
    if not token and given == ["token_env"]:
        raise ValueError("has a token_env that names no variable that is set")
    if not re.fullmatch(rf"[!-~]{{{_SHORTEST_TOKEN},}}", token):
        raise ValueError(f"needs a token of at least {_SHORTEST_TOKEN} ASCII characters, with no spaces")
    return _digest(token)
