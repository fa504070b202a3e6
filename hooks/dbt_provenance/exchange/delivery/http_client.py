"""What all our HTTP requests share. A failure is put in words that hold no credential."""

from collections.abc import Iterable
from urllib.parse import urlsplit

import requests
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from dbt_provenance.exchange.delivery.credentials import as_reason

_LONGEST_ANSWER = 20_000


class HttpSession(requests.Session):
    """The library's own would replace our Authorization header with an entry of ~/.netrc."""

    def prepare_request(self, request: requests.Request) -> requests.PreparedRequest:
        has_header = "authorization" in map(str.lower, request.headers)
        if has_header and not urlsplit(request.url).username:
            request.auth = lambda prepared: prepared
        return super().prepare_request(request)


def retry_after(response: requests.Response) -> float:
    try:
        return Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
    except InvalidHeader:
        return 0.0


def describe_failure(error: requests.RequestException) -> str:
    """In our own words, since the library's quote the URL and headers."""
    if isinstance(error, requests.Timeout):
        return "no answer in time"
    if isinstance(error, requests.exceptions.SSLError):
        return "the TLS handshake or certificate check failed"
    if isinstance(error, requests.ConnectionError):
        return "could not connect"
    return f"the request failed with {type(error).__name__}"


def describe_response(response: requests.Response, credentials: Iterable[str]) -> str:
    answer = response.content[:_LONGEST_ANSWER].decode(errors="replace")
    return as_reason(f"HTTP {response.status_code} {answer}", credentials)
