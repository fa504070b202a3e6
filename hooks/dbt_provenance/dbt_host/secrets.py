"""The secrets that we can know of, so that they are masked in all that is stored, sent or printed."""

import os
import re
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

from dbt_provenance.store.seals.keys import Keys

T = TypeVar("T")

MASK = "*****"
_is_secret_name = re.compile(r"(?i)passw|secret|token|credential|(api|private|access).?key").search
# Such variables say where a secret is or how it is used. Their values are often ordinary words.
_is_about_a_secret = re.compile(
    r"(?i)_(file|path|dir|url|uri|type|mode|name|column|enabled|parallelism)$"
).search
_SHORTEST = 4
_SHORTEST_FROM_ENVIRONMENT = 8


class Secrets:
    def __init__(self, config: Any) -> None:
        """`config` is dbt's RuntimeConfig."""
        credentials = config.credentials
        certain = {value for name, value in os.environ.items() if name.startswith("DBT_ENV_SECRET")}
        keys = Keys.from_environment()
        certain.update(filter(None, (keys.current, *keys.retired)))
        named = (vars(credentials), config.vars.to_dict(), config.cli_vars)
        likely = {value for mapping in named for value in _secret_values(mapping)}
        likely.update(
            value for value in _secret_values(os.environ) if len(value) >= _SHORTEST_FROM_ENVIRONMENT
        )
        # Masking a password such as `admin` would damage every name that holds the word, and give it away.
        public = {getattr(credentials, name, None) for name in ("database", "user", "schema")}
        found = (value for value in certain | (likely - public) if len(value.strip()) >= _SHORTEST)
        self.values = sorted(found, key=len, reverse=True)

    def mask(self, value: T) -> T:
        """Text, or a list or mapping of it to any depth, with each secret masked."""
        masked: Any = value
        if isinstance(value, str):
            for secret in self.values:
                masked = masked.replace(secret, MASK)
        elif isinstance(value, Mapping) and self.values:
            masked = {key: self.mask(item) for key, item in value.items()}
        elif isinstance(value, list) and self.values:
            masked = [self.mask(item) for item in value]
        result: T = masked
        return result


def _secret_values(mapping: Mapping[str, Any]) -> Iterator[str]:
    for name, value in mapping.items():
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, Mapping):
                yield from _secret_values(item)
            elif isinstance(item, str) and _is_secret_name(str(name)) and not _is_about_a_secret(str(name)):
                yield item
