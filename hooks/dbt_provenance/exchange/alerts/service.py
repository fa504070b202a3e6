"""What the senders to all services share: credentials, requests, and the meaning of a refusal."""

import json
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import urlsplit

import requests

from dbt_provenance.errors import ProvenanceError
from dbt_provenance.exchange.alerts.alert import Alert
from dbt_provenance.exchange.alerts.config import Channel
from dbt_provenance.exchange.delivery.credentials import find_credentials
from dbt_provenance.exchange.delivery.http_client import (
    HttpSession,
    describe_failure,
    describe_response,
    retry_after,
)
from dbt_provenance.exchange.delivery.sender import DELIVERED, Outcome, Sender
from dbt_provenance.graph.messages import Message

_TIMEOUT_SECONDS = 20
_VARIABLE = re.compile(r"\$\{(\w+)\}")
# Any other status says that the service or the channel's settings are wrong, so the alert waits.
_BAD_ALERT = (400, 413, 422)
_TRY_AGAIN = (408, 429)
_UNTIL_NEXT_TIME = 3600.0
_SHORTEST_SECRET_SEGMENT = 8


class UndeliveredError(ProvenanceError):
    def __init__(self, outcome: Outcome) -> None:
        super().__init__(outcome.reason)
        self.outcome = outcome


class Service(Sender, ABC):
    """Sends alerts, one at a time."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._session = HttpSession()
        self._secrets: list[str] = []

    @abstractmethod
    def deliver(self, alert: Alert) -> None:
        """Raises `UndeliveredError`."""

    def send_one(self, message: Message) -> Outcome:
        self._secrets.clear()
        try:
            self.deliver(json.loads(message.body))
        except UndeliveredError as error:
            return error.outcome
        return DELIVERED

    def close(self) -> None:
        self._session.close()

    def option(self, key: str, default: Any = None) -> Any:
        found = self._expanded(self._channel.options.get(key, default))
        self._secrets += find_credentials({key: found})
        return found

    def url(self) -> str:
        url = str(self.option("url") or "").strip()
        if not re.match(r"https?://[^/\s]", url):
            raise misconfigured("its url is empty, or is not http or https")
        # A webhook's path is its password.
        self._secrets += [
            part for part in urlsplit(url).path.split("/") if len(part) >= _SHORTEST_SECRET_SEGMENT
        ]
        return url

    def request(
        self, method: str, url: str, allow: Sequence[int] = (), **arguments: Any
    ) -> requests.Response:
        """A response that is a success, or whose status is among `allow`."""
        try:
            # After a redirect the credentials would reach another host, or a sign-in page would answer 200.
            response = self._session.request(
                method, url, timeout=_TIMEOUT_SECONDS, allow_redirects=False, **arguments
            )
        except requests.RequestException as error:
            raise UndeliveredError(Outcome("unavailable", describe_failure(error))) from None
        if 200 <= response.status_code < 300 or response.status_code in allow:
            return response
        reason = describe_response(response, self._secrets)
        if response.status_code in _BAD_ALERT:
            raise UndeliveredError(Outcome("refused", reason))
        if response.status_code < 500 and response.status_code not in _TRY_AGAIN:
            raise misconfigured(reason)
        raise UndeliveredError(Outcome("unavailable", reason, retry_after(response)))

    def _expanded(self, value: Any) -> Any:
        if isinstance(value, Mapping):
            return {key: self._expanded(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(self._expanded, value))
        return _VARIABLE.sub(self._variable, value) if isinstance(value, str) else value

    def _variable(self, match: re.Match[str]) -> str:
        if not (value := os.environ.get(match[1], "").strip()):
            raise misconfigured(f"the variable {match[1]} is not set")
        self._secrets.append(value)
        return value


def misconfigured(reason: str) -> UndeliveredError:
    """A wrong token or an archived channel will not mend in a moment, so this process tries no more."""
    return UndeliveredError(Outcome("unavailable", reason, _UNTIL_NEXT_TIME))
