"""One POST for each event, over connections that are kept open."""

import gzip
from collections.abc import Sequence
from urllib.parse import urljoin

import requests
from openlineage.client.transport.http import HttpTransport
from requests.adapters import HTTPAdapter

from dbt_provenance.exchange.delivery.credentials import as_reason
from dbt_provenance.exchange.delivery.http_client import (
    HttpSession,
    describe_failure,
    describe_response,
    retry_after,
)
from dbt_provenance.exchange.delivery.sender import DELIVERED, Outcome, Sender, Verdict
from dbt_provenance.graph.messages import Message

# Any other status says that the receiver or our configuration is wrong, not the event, so the event waits.
_VERDICTS: dict[int, Verdict] = {
    400: "refused",
    409: "refused",
    413: "too_large",
    422: "refused",
    500: "failed",
}


class HttpSender(Sender):
    """Takes its address and credentials from the official transport, whose own retries stall for seconds."""

    concurrency = 32

    def __init__(self, transport: HttpTransport, compress: bool, credentials: Sequence[str]) -> None:
        self._config = transport.config
        self._url = urljoin(transport.url, transport.endpoint)
        self._compress = compress or transport.compression is not None
        self._credentials = credentials
        self._certificate = getattr(transport, "cert", None)
        self._verify = transport.verify
        self._timeout = float(transport.timeout)
        self._session = HttpSession()
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, HTTPAdapter(pool_maxsize=self.concurrency))

    def close(self) -> None:
        self._session.close()

    def send_one(self, message: Message) -> Outcome:
        try:
            bearer = self._config.auth.get_bearer()
        except RuntimeError as error:
            return Outcome("unavailable", as_reason(str(error), self._credentials))
        headers, body = {"Content-Type": "application/json"}, message.body.encode()
        if bearer:
            headers["Authorization"] = bearer
        if self._compress:
            headers["Content-Encoding"] = "gzip"
            body = gzip.compress(body, compresslevel=3)
        try:
            response = self._session.post(
                self._url,
                data=body,
                headers=headers | self._config.custom_headers,
                timeout=self._timeout,
                verify=self._verify,
                cert=self._certificate,
                # A redirect's target must not be shown the client's certificate.
                allow_redirects=self._certificate is None,
            )
        except requests.RequestException as error:
            return Outcome("unavailable", describe_failure(error))
        return self._read(response, (bearer or "").rpartition(" ")[2])

    def _read(self, response: requests.Response, token: str) -> Outcome:
        if response.request.method != "POST":
            # A sign-in page's 200 is no confirmation.
            return Outcome("unavailable", f"HTTP {response.history[0].status_code} redirected the request")
        if 200 <= response.status_code < 300:
            return DELIVERED
        reason = describe_response(response, [*self._credentials, token])
        if pause := retry_after(response):
            return Outcome("unavailable", f"{reason}, retry after {pause:.0f} s", pause)
        return Outcome(_VERDICTS.get(response.status_code, "unavailable"), reason)
