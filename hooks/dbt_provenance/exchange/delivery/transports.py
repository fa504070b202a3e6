"""Turns the `transport` part of OpenLineage's configuration into senders."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from openlineage.client.transport import get_default_factory
from openlineage.client.transport.http import HttpConfig, HttpTransport

from dbt_provenance.errors import ProjectError, UnknownNameError
from dbt_provenance.exchange.delivery.messages import shrink
from dbt_provenance.exchange.delivery.routes import Destination, SendOptions
from dbt_provenance.exchange.delivery.sender import Sender
from dbt_provenance.exchange.delivery.senders.failover import FailoverSender
from dbt_provenance.exchange.delivery.senders.http import HttpSender
from dbt_provenance.exchange.delivery.senders.kafka import KafkaSender
from dbt_provenance.exchange.delivery.senders.local import ConsoleSender, FileSender
from dbt_provenance.exchange.delivery.senders.official import OfficialSender, TransformingSender

Config = dict[str, Any]


class Transports:
    def __init__(self, options: SendOptions, credentials: Sequence[str]) -> None:
        self._options = options
        self._credentials = credentials
        self._factory = get_default_factory()

    def destinations(self, config: Config) -> list[Destination]:
        """One for each member of a composite, so that one that is down holds back no other."""
        found = []
        seen: Counter[str] = Counter()
        for member in _independent(config):
            sender = self._sender(member)
            if isinstance(sender, FileSender):
                found.append(Destination(str(sender.path), sender, uses_outbox=False))
                continue
            name = str(member.get("name") or member["type"])
            seen[name] += 1
            unique = name if seen[name] == 1 else f"{name}-{seen[name]}"
            found.append(Destination(unique, sender, shrink=shrink))
        return found

    def _sender(self, config: Config) -> Sender:
        kind = self._kind(config)
        compress, flush_size, run_id = self._options
        if kind in ("http", "async_http"):
            return HttpSender(HttpTransport(HttpConfig.from_dict(config)), compress, self._credentials)
        if kind in ("kafka", "msk-iam"):
            return KafkaSender(config, self._create, compress, flush_size, self._credentials)
        if kind == "console":
            return ConsoleSender()
        if kind == "file" and _appends_locally(config):
            return FileSender(Path(config["log_file_path"]).absolute(), run_id)
        if kind == "transform":
            transformer = self._create({**config, "transport": {"type": "noop"}}).transformer
            return TransformingSender(transformer, self._sender(config["transport"]))
        if kind == "composite" and not _to_all(config):
            members = _members(config)
            tried = members if config.get("continue_on_failure", True) else members[:1]
            return FailoverSender([self._sender(member) for member in tried])
        return OfficialSender(self._create(config), self._credentials)

    def _kind(self, config: Config) -> str:
        kind = str(config.get("type") or "")
        if not kind:
            raise ProjectError("Each OpenLineage transport needs a `type`, such as http.")
        # A name with a dot is a user's own class.
        if "." not in kind and kind not in self._factory.transports:
            raise UnknownNameError("OpenLineage transport type", kind, self._factory.transports)
        return kind

    def _create(self, config: Config) -> Any:
        # The factory removes keys from what it is given.
        return self._factory.create(dict(config))


def _independent(config: Config) -> Iterator[Config]:
    if config.get("type") == "composite" and _to_all(config):
        for member in _members(config):
            yield from _independent(member)
    elif config.get("type") != "noop":
        yield config


def _to_all(composite: Config) -> bool:
    return bool(composite.get("continue_on_success", True))


def _members(composite: Config) -> list[Config]:
    written = composite.get("transports")
    if isinstance(written, dict):
        written = [{**member, "name": name} for name, member in written.items() if member]
    if not written or not isinstance(written, list) or not all(isinstance(m, dict) for m in written):
        raise ProjectError("A composite OpenLineage transport needs `transports`: a list or mapping of them.")
    if composite.get("sort_transports"):
        return sorted(written, key=lambda member: -int(member.get("priority", 0)))
    return written


def _appends_locally(config: Config) -> bool:
    path = config.get("log_file_path")
    return bool(
        config.get("append") and isinstance(path, str) and "://" not in path and not config.get("filesystem")
    )
