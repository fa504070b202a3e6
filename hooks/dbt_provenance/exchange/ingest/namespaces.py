"""From the name that another system gives a dataset to its name in our graph."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, StringConstraints, TypeAdapter, ValidationError

from dbt_provenance.errors import ProjectError
from dbt_provenance.exchange.openlineage.naming import ADDRESS, WAREHOUSE, address_of, without_password
from dbt_provenance.graph.reports import Dataset
from dbt_provenance.validation import Written, explained
from dbt_provenance.warehouses import known_engines
from dbt_provenance.warehouses.other_systems import PORTS, SCHEMES, fqn_in

TRACKED = "DBT_PROVENANCE_TRACK"
"""The `integration` in the events of `track`, whose SQL is known to have run in the warehouse."""

_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
_UNQUOTE = str.maketrans("", "", '"`')


class Alias(Written):
    """Where a namespace's datasets really are."""

    namespace: _Text | None = Field(default=None, description=f"Another namespace, or `{WAREHOUSE}`.")
    database: _Text | None = Field(default=None, description="Completes a name that has only two parts.")


def _as_alias(written: object) -> object:
    if not (written and isinstance(written, str | Mapping)):
        raise ValueError(
            f"must map to another namespace, to `{WAREHOUSE}`, or to {{namespace: ..., database: ...}}"
        )
    return {"namespace": written} if isinstance(written, str) else written


Aliases = dict[str, Annotated[Alias, BeforeValidator(_as_alias, json_schema_input_type=str | Alias)]]


@dataclass(frozen=True)
class Home:
    """The target that reports are taken into. `written` is the setting `namespaces`."""

    environment: str
    adapter: str
    namespace: str
    database: str | None
    schema: str
    lineage_schema: str = "lineage"
    project_dir: Path = Path()
    written: Mapping[str, Any] = field(default_factory=dict)
    dbt_ol_namespace: str = ""

    def dataset(self, namespace: str, name: str) -> Dataset:
        if namespace not in self._resolved:
            self._resolved[namespace] = self._resolve(namespace)
        namespace, database = self._resolved[namespace]
        if namespace == WAREHOUSE:
            return Dataset(_completed(fqn_in(name.translate(_UNQUOTE)), database or self.database))
        name = _completed(name, database)
        # The tracer calls a file by its path, and an object by its URL.
        return Dataset(name if namespace == "file" else f"{namespace}/{name.lstrip('/')}", namespace, name)

    def dataset_at(self, text: str) -> Dataset:
        return self.dataset(*address_of(text))

    @cached_property
    def mapping(self) -> list[tuple[str, Alias]]:
        """Raises `ProjectError` if the setting is unusable. Exact names come before patterns."""
        try:
            written = TypeAdapter(Aliases).validate_python(
                {str(key): one for key, one in self.written.items()}
            )
        except ValidationError as error:
            raise ProjectError(explained(error, "vars.provenance.namespaces")) from None
        aliases = [(self._plain(key), alias) for key, alias in written.items()]
        return sorted(aliases, key=lambda alias: "*" in alias[0])

    @cached_property
    def _resolved(self) -> dict[str, tuple[str, str | None]]:
        return {}

    def _resolve(self, namespace: str) -> tuple[str, str | None]:
        plain = self._plain(namespace)
        found = (alias for pattern, alias in self.mapping if pattern == plain or fnmatchcase(plain, pattern))
        alias = next(found, Alias())
        target = self._plain(alias.namespace or plain)
        ours = map(self._plain, filter(None, (self.namespace, self.dbt_ol_namespace)))
        return WAREHOUSE if target in ours else target, alias.database

    def _plain(self, namespace: str) -> str:
        """One spelling for each place, without any password in it."""
        namespace = namespace.strip()
        for engine in known_engines():
            if same := engine.same_namespace(namespace, self.project_dir):
                return same
        if not (address := ADDRESS.match(namespace)):
            return namespace
        scheme = SCHEMES.get(address["scheme"].lower(), address["scheme"].lower())
        host = re.sub(r"^(127\.0\.0\.1|\[::1\])(?=:|$)", "localhost", address["host"])
        if scheme == "file" and host in ("", "localhost"):
            return "file"
        if scheme in PORTS:
            has_port = re.search(r":\d+$|\*$", host)
            return f"{scheme}://{host.lower()}{'' if has_port else f':{PORTS[scheme]}'}"
        rest = namespace[address.end("scheme") : address.end("path")]
        return without_password(scheme + rest.rstrip("/"))


def _completed(name: str, database: str | None) -> str:
    return f"{database}.{name}" if database and name.count(".") == 1 and "/" not in name else name
