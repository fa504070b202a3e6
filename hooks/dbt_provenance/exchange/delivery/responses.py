"""What an HTTP failure says, in words that hold no credential."""

import requests
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry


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
