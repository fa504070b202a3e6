"""What routes depend on: the caller's role, the store, a bounded body, and errors as responses."""

from collections.abc import Awaitable, Callable
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Request, Response
from fastapi.security import HTTPBearer

from dbt_provenance.errors import (
    AmbiguousNameError,
    ProvenanceError,
    StoreError,
    UnknownNameError,
    WarehouseError,
)
from dbt_provenance.web.documents import to_json
from dbt_provenance.web.feed import Feed
from dbt_provenance.web.tokens import Caller, Role
from dbt_provenance.web.viewer import Viewer

_bearer = HTTPBearer(auto_error=False, description="Needed only if the server was started with --tokens.")


class Json(Response):
    """Returned directly, it skips FastAPI's own encoder, which is ten times slower."""

    media_type = "application/json"

    def render(self, content: Any) -> bytes:
        return to_json(content).encode()


def needs(role: Role) -> Any:
    """A dependency that admits callers with a role, and gives the `Caller`."""

    async def admit(request: Request, _: Annotated[object, Depends(_bearer)]) -> Caller:
        caller: Caller | None = request.state.caller
        if caller is None:
            detail = "This needs a valid token, sent as `Authorization: Bearer TOKEN`."
            raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})
        if not caller.may(role):
            raise HTTPException(403, f"The token '{caller.name}' lacks the role '{role}'.")
        return caller

    return Depends(admit)


def body_up_to(most_bytes: int) -> Callable[[Request], Awaitable[bytes]]:
    """A dependency that reads the body, and refuses a larger one before it has all arrived."""

    async def read(request: Request) -> bytes:
        too_large = HTTPException(413, f"The body can have at most {most_bytes:,} bytes.")
        if int(request.headers.get("content-length", 0)) > most_bytes:
            raise too_large
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > most_bytes:
                raise too_large
        return bytes(body)

    return read


def feed_of(request: Request) -> Feed:
    feed: Feed = request.app.state.feed
    return feed


def _viewer(request: Request, caller: Annotated[Caller, needs("read")]) -> Viewer:
    return Viewer(feed_of(request).revision(), restricted=not caller.may("sensitive"))


Viewing = Annotated[Viewer, Depends(_viewer)]


def describe_error(error: ProvenanceError) -> tuple[int, dict[str, Any]]:
    """The HTTP status, and what to say besides the message."""
    if isinstance(error, UnknownNameError):
        return 404, {"suggestions": error.suggestions}
    if isinstance(error, AmbiguousNameError):
        return 409, {"candidates": error.candidates}
    return (503 if isinstance(error, StoreError | WarehouseError) else 400), {}
