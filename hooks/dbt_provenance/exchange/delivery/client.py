"""Has the official client read its own configuration, so that every form of it means what it does there."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from openlineage.client import OpenLineageClient, event_v2
from openlineage.client.serde import Serde
from openlineage.client.transport.noop import NoopConfig, NoopTransport

from dbt_provenance.errors import ProjectError, ProvenanceError
from dbt_provenance.exchange.delivery.credentials import as_reason, conceal, find_credentials
from dbt_provenance.exchange.delivery.routes import Routes, SendOptions
from dbt_provenance.exchange.delivery.transports import Transports
from dbt_provenance.exchange.openlineage.events import Event

# Without a handler its warnings, some of which quote variables with API keys, would go to the terminal.
logging.getLogger("openlineage").addHandler(logging.NullHandler())


class _Client(OpenLineageClient):
    @staticmethod
    def _find_yaml_config_path() -> None:
        """The file is already read. A second one must not be merged into it."""


def configured_routes(written: dict[str, Any], options: SendOptions) -> Routes | None:
    ours = {
        key: value for key, value in os.environ.items() if key.startswith(("OPENLINEAGE", "DBT_ENV_SECRET"))
    }
    credentials = list(find_credentials([written, ours]))
    try:
        with _environment_restored():
            client = _Client(transport=NoopTransport(NoopConfig()), config=written)
        credentials += find_credentials(client.config.transport)
        transport = _transport(client.config.transport, written)
        if transport.get("type") == "noop":
            return None
        additions = _Additions(client, credentials)
        destinations = Transports(options, credentials).destinations(transport) if transport else []
    except ProvenanceError:
        raise
    except Exception as error:
        # The client raises whatever its code first trips over.
        detail = as_reason(f"{error} {error.__cause__ or ''}", credentials)
        raise ProjectError(f"The OpenLineage configuration cannot be used: {detail}") from None
    return Routes(destinations, additions.prepare)


@contextmanager
def _environment_restored() -> Iterator[None]:
    """The client copies OPENLINEAGE_URL to other variables, which would mislead a later dbtRunner call."""
    before = set(os.environ)
    try:
        yield
    finally:
        for key in set(os.environ) - before:
            if key.startswith("OPENLINEAGE__"):
                del os.environ[key]


def _transport(merged: Any, written: dict[str, Any]) -> dict[str, Any]:
    if merged and not isinstance(merged, dict):
        raise ProjectError("`transport` in the OpenLineage configuration must be a mapping.")
    if merged and merged.get("type"):
        return dict(merged)
    if url := os.environ.get("OPENLINEAGE_URL"):
        transport: dict[str, Any] = {"type": "http", "url": url}
        if endpoint := os.environ.get("OPENLINEAGE_ENDPOINT"):
            transport["endpoint"] = endpoint
        if key := os.environ.get("OPENLINEAGE_API_KEY"):
            transport["auth"] = {"type": "api_key", "apiKey": key}
        return transport
    if merged or written.get("transport"):
        raise ProjectError("`transport` in the OpenLineage configuration needs a `type`, such as http.")
    return {}


class _Additions:
    """What the client would add to every event, worked out once from an empty one."""

    def __init__(self, client: OpenLineageClient, credentials: list[str]) -> None:
        self._client = client
        event: Any = client.update_event_tags_facets(client.add_environment_facets(_empty_event("")))
        if hasattr(client, "add_source_code_location_facet"):
            event = client.add_source_code_location_facet(event)
        filled = Serde.to_dict(event)
        self._facets = {part: filled[part].get("facets", {}) for part in ("run", "job")}
        for variable in self._facets["run"].get("environmentVariables", {}).get("environmentVariables", ()):
            secrets = [*credentials, *find_credentials({variable["name"]: variable["value"]})]
            variable["value"] = conceal(variable["value"], secrets)

    def prepare(self, event: Event) -> Event | None:
        if self._client.config.filters and not self._client.filter_event(_empty_event(event["job"]["name"])):
            return None
        for part, added in self._facets.items():
            own = event[part]["facets"]
            facets = added | own
            if "tags" in added and "tags" in own:
                tags = {tag["key"].lower(): tag for tag in own["tags"]["tags"] + added["tags"]["tags"]}
                facets["tags"] = {**own["tags"], "tags": list(tags.values())}
            event[part]["facets"] = facets
        return event


def _empty_event(job_name: str) -> event_v2.RunEvent:
    return event_v2.RunEvent(
        eventTime="2000-01-01T00:00:00Z",
        run=event_v2.Run("00000000-0000-0000-0000-000000000000"),
        job=event_v2.Job("", job_name),
    )
