"""Keeps the credentials in OpenLineage's configuration out of warnings, events and the outbox."""

import re
from collections.abc import Iterable, Iterator, Mapping
from urllib.parse import unquote

from dbt_provenance.words import one_line, printable

_SENSITIVE_KEY = re.compile(
    r"api_?key|passw|secret|token$|credential|headers|jaas|\.key|storage_options", re.I
)
_IN_URL = re.compile(r"://[^/@:]*:([^/]+)@|://([^/@:]+)@|[?&][^=&]+=([^&#]+)")
_SHORTEST = 4
_LONGEST_REASON = 300


def find_credentials(config: object, sensitive: bool = False) -> Iterator[str]:
    """Values under keys such as `apiKey` and `sasl.password`, and the passwords and parameters in URLs."""
    if isinstance(config, Mapping):
        for key, value in config.items():
            yield from find_credentials(value, sensitive or bool(_SENSITIVE_KEY.search(str(key))))
    elif isinstance(config, list):
        for value in config:
            yield from find_credentials(value, sensitive)
    elif sensitive and config is not None:
        yield str(config)
        yield str(config).rpartition(" ")[2]
    elif isinstance(config, str):
        for match in _IN_URL.finditer(config):
            yield from (spelling for found in match.groups() if found for spelling in (found, unquote(found)))


def conceal(text: str, credentials: Iterable[str]) -> str:
    for credential in sorted(credentials, key=len, reverse=True):
        if len(credential) >= _SHORTEST:
            text = text.replace(credential, "*****")
    return text


def as_reason(text: str, credentials: Iterable[str]) -> str:
    """Another program's words as one short, printable line."""
    return one_line(printable(conceal(text, credentials)), _LONGEST_REASON)
