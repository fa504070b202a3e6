"""Puts the routes together behind the guard, and runs them."""

import gc
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError

from dbt_provenance.errors import ProvenanceError
from dbt_provenance.exchange.ingest.namespaces import Home
from dbt_provenance.version import __version__
from dbt_provenance.web.access import AccessLog
from dbt_provenance.web.api import events_route, graphql_route, page_routes, rest
from dbt_provenance.web.api.common import Json, describe_error
from dbt_provenance.web.feed import Feed
from dbt_provenance.web.guard import AccessRules, Guard

_SECONDS_TO_FINISH = 5


def create_app(feed: Feed, rules: AccessRules, home: Home) -> FastAPI:
    """The app closes the feed when it stops."""
    log = AccessLog(feed)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        log.close()
        feed.close()

    app = FastAPI(
        title="Provenance API",
        description="Lineage, history and root causes. No route returns a row of your data or runs your SQL.",
        version=__version__,
        # The stock viewers load their scripts from another site. The page has its own, at /docs.
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
        exception_handlers={ProvenanceError: _refuse, RequestValidationError: _refuse_parameters},
    )
    app.state.feed, app.state.home = feed, home
    for router in (rest.router, events_route.router, graphql_route.router, page_routes.router):
        app.include_router(router)
    app.get("/health", summary="Whether the server is up")(_health)
    app.add_middleware(Guard, rules=rules, log=log)
    return app


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise ProvenanceError(
            f"Cannot listen on {host} port {port}: {error.strerror}. Pass another --port or --host."
        ) from error
    # Otherwise an answer's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def run(app: FastAPI, listener: socket.socket) -> None:
    # A large graph is a million objects without cycles, and each full collection would stall a request.
    gc.set_threshold(50_000, 20, 1000)
    config = uvicorn.Config(
        app, log_level="warning", server_header=False, ws="none", timeout_graceful_shutdown=_SECONDS_TO_FINISH
    )
    uvicorn.Server(config).run([listener])


async def _health() -> Json:
    """It needs no token, and asks nothing of the warehouse."""
    return Json({"status": "ok"})


async def _refuse(_: Request, error: ProvenanceError) -> Json:
    status, extras = describe_error(error)
    return Json({"detail": str(error), **extras}, status)


async def _refuse_parameters(_: Request, error: RequestValidationError) -> Json:
    problems = (f"{one['loc'][min(1, len(one['loc']) - 1)]}: {one['msg']}." for one in error.errors())
    return Json({"detail": " ".join(problems)}, 422)
