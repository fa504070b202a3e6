"""What every request passes first: the checks of its host, origin and size, its token, and the log."""

from collections.abc import Collection
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dbt_provenance.dbt_host.machine import user_name
from dbt_provenance.errors import ProvenanceError
from dbt_provenance.store.access_log import Access
from dbt_provenance.web.access import AccessLog
from dbt_provenance.web.tokens import ROLES, Caller, Tokens

LONGEST_ADDRESS = 8192
_LONGEST_IN_LOG = 4000
_NOT_LOGGED = frozenset({"/", "/docs", "/openapi.json", "/health", "/page/status", "/favicon.ico"})
"""These hold no lineage."""
_LOGGED_PARAMETERS = frozenset(
    {"as_of", "category", "column", "depth", "direction", "kind", "limit", "node"}
    | {"offset", "q", "rows", "run", "since", "status", "tag", "version"}
)
"""Any other could be a token that someone put in the address by mistake."""
_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


@dataclass(frozen=True)
class AccessRules:
    """Without `tokens`, whoever reaches the port is this machine's user, with every role."""

    tokens: Tokens | None = None
    hosts: Collection[str] | None = ()
    """The names that a Host header may have, besides loopback's. None admits any."""

    @classmethod
    def for_host(cls, host: str, other_names: Collection[str], tokens_file: Path | None) -> "AccessRules":
        names = {name.lower() for name in other_names}
        if tokens_file is None and not all(map(is_loopback, (host, *names))):
            raise ProvenanceError(
                "Other machines could reach this server, so it needs --tokens. See docs/api.md."
            )
        tokens = Tokens.read(tokens_file) if tokens_file else None
        return cls(tokens, names if names or is_loopback(host) else None)


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Guard:
    """It leaves the caller, or None, in `request.state.caller`. A route may set `request.state.asked`."""

    def __init__(self, app: ASGIApp, rules: AccessRules, log: AccessLog) -> None:
        self._app = app
        self._rules = rules
        self._log = log
        self._owner = Caller(user_name(), frozenset(ROLES))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request = Request(scope)
        refusal = self._refusal(request)
        request.state.caller = None if refusal else self._caller(request)
        status = 500

        async def send_marked(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                MutableHeaders(scope=message).update(_HEADERS)
                if request.state.caller and (outdated := request.app.state.feed.outdated):
                    MutableHeaders(scope=message)["Provenance-Warning"] = outdated.encode(
                        "ascii", "replace"
                    ).decode()
            await send(message)

        try:
            await (refusal or self._app)(scope, receive, send_marked)
        finally:
            if scope["path"] not in _NOT_LOGGED:
                self._log.add(_access(request, status))
        return None

    def _refusal(self, request: Request) -> JSONResponse | None:
        """Another site can make a browser send requests here, and can point its own name at loopback."""
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        if not self._admits(host):
            return _refuse(400, "The Host header names another server. Pass that name to --allow-host.")
        if origin and self._rules.tokens is None and origin.partition("://")[2].lower() != host.lower():
            return _refuse(403, "Pages of other sites may not use this server.")
        if len(request.scope["path"]) + len(request.scope["query_string"]) > LONGEST_ADDRESS:
            return _refuse(414, f"An address can have at most {LONGEST_ADDRESS} characters.")
        return None

    def _admits(self, host: str) -> bool:
        if self._rules.hosts is None:
            return True
        try:
            address = urlsplit(f"//{host}")
        except ValueError:
            return False
        name = address.hostname or ""
        return address.netloc == host and "@" not in host and (is_loopback(name) or name in self._rules.hosts)

    def _caller(self, request: Request) -> Caller | None:
        if self._rules.tokens is None:
            return self._owner
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        return self._rules.tokens.caller(token.strip()) if scheme.lower() == "bearer" else None


def _refuse(status: int, detail: str) -> JSONResponse:
    return JSONResponse({"detail": detail}, status)


def _access(request: Request, status: int) -> Access:
    caller: Caller | None = request.state.caller
    parameters = [pair for pair in request.query_params.multi_items() if pair[0] in _LOGGED_PARAMETERS]
    return Access(
        actor=caller.name if caller else None,
        action=f"{request.method} {request.scope['path']}"[:_LONGEST_IN_LOG],
        parameters=getattr(request.state, "asked", urlencode(parameters))[:_LONGEST_IN_LOG],
        role=",".join(sorted(caller.roles)) if caller else None,
        client=request.client.host if request.client else None,
        status=status,
    )
