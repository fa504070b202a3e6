"""Asks a BI tool's API. Credentials come from the environment, and go to no other address."""

import os
from collections.abc import Callable, Container, Mapping
from typing import Any

import requests
from requests.adapters import HTTPAdapter
from urllib3.util import Retry

from dbt_provenance.exchange.delivery.http_client import describe_failure
from dbt_provenance.exchange.ingest.refusals import BadEntryError

_TIMEOUT_SECONDS = (10, 120)
_LONGEST_WAIT_SECONDS = 60.0
_DENIED = (401, 403)


class _CappedRetry(Retry):
    def parse_retry_after(self, retry_after: str) -> float:
        return min(super().parse_retry_after(retry_after), _LONGEST_WAIT_SECONDS)


_RETRIES = _CappedRetry(
    total=5,
    connect=1,
    read=1,
    backoff_factor=0.5,
    status_forcelist=(429, 502, 503, 504),
    allowed_methods=None,
    raise_on_status=False,
)


class Server:
    """`sign_in` gives the headers of each request. It is called again once a token has expired."""

    def __init__(self, url: str, sign_in: Callable[["Server"], Mapping[str, str]] = lambda _: {}) -> None:
        self.url = url
        self._sign_in = sign_in
        self._headers: Mapping[str, str] | None = None
        self._session = requests.Session()
        self._session.mount(url, HTTPAdapter(max_retries=_RETRIES))
        # Without this, an entry in ~/.netrc would take the place of our header.
        self._session.auth = lambda request: request

    def close(self) -> None:
        self._session.close()

    def get(self, path: str, absent: Container[int] = (), **query: Any) -> Any:
        """Its JSON, or None for one of the statuses in `absent`."""
        headers = self._headers = self._headers or self._sign_in(self)
        response = self._send("GET", path, params=query, headers=headers)
        if response.status_code == 401 and (fresh := self._sign_in(self)) != headers:
            self._headers = fresh
            response = self._send("GET", path, params=query, headers=fresh)
        return None if response.status_code in absent else _json(response, path)

    def post(self, path: str, body: Mapping[str, Any]) -> Any:
        return _json(self._send("POST", path, json=body), path)

    def has(self, path: str) -> bool:
        """Whether an API answers there to someone who has not signed in."""
        response = self._send("GET", path)
        return response.status_code in _DENIED or (
            response.status_code == 200 and "json" in response.headers.get("Content-Type", "")
        )

    def _send(self, method: str, path: str, **arguments: Any) -> requests.Response:
        try:
            return self._session.request(
                method, self.url + path, timeout=_TIMEOUT_SECONDS, allow_redirects=False, **arguments
            )
        except requests.RequestException as error:
            raise BadEntryError(describe_failure(error)) from None


def credential(variable: str) -> str:
    value = os.environ.get(variable, "").strip()
    if not (value.isascii() and value.isprintable()):
        raise BadEntryError(f"{variable} holds a character that no token has")
    return value


def _json(response: requests.Response, path: str) -> Any:
    """No answer is quoted, since it could repeat a credential."""
    status = response.status_code
    if status in _DENIED:
        why = "the credentials are wrong or have expired" if status == 401 else "this account may not read it"
        raise BadEntryError(f"{path} gave HTTP {status}: {why}")
    if response.is_redirect:
        raise BadEntryError(f"{path} redirects, as to https or a sign-in page. Give the API's own address")
    if status != 200:
        raise BadEntryError(f"{path} gave HTTP {status}")
    try:
        return response.json()
    except (ValueError, RecursionError):
        raise BadEntryError(f"{path} did not answer with JSON") from None
