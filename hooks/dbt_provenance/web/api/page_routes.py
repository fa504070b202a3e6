"""The page, and the documents that it reads. They are no part of the API, and may change with the page."""

import gzip
from collections.abc import Callable
from contextlib import suppress
from functools import cache

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse

from dbt_provenance.errors import StoreError, UnknownNameError
from dbt_provenance.graph.graph import Place
from dbt_provenance.web.api.common import Json, Viewing, feed_of, needs
from dbt_provenance.web.documents import runs, to_json
from dbt_provenance.web.documents.activity import activities, code_document, read_code
from dbt_provenance.web.documents.datasets import dataset
from dbt_provenance.web.documents.outline import outline
from dbt_provenance.web.documents.tagged import tagged
from dbt_provenance.web.documents.trail import trail
from dbt_provenance.web.edition import Edition
from dbt_provenance.web.page import render_page
from dbt_provenance.web.viewer import Viewer

MOST_RUNS = 500
_MOST_BUILDS = 100

router = APIRouter(include_in_schema=False)
_page = cache(render_page)


@router.get("/")
@router.get("/docs")
def page() -> HTMLResponse:
    """It holds no lineage, so it needs no token. It asks for one."""
    return HTMLResponse(_page())


@router.get("/page/status", dependencies=[needs("read")])
def status(request: Request) -> Json:
    feed = feed_of(request)
    with suppress(StoreError):
        feed.revision()
    return Json({"revision": feed.mark, "problem": feed.problem or feed.outdated})


@router.get("/page/overview")
def overview(request: Request, viewer: Viewing) -> Response:
    return _kept(request, viewer, "overview", lambda: runs.overview(viewer, MOST_RUNS))


@router.get("/page/outline")
def graph_outline(request: Request, viewer: Viewing, version: str) -> Response:
    edition = viewer.edition(version)
    return _compressed(request, edition.results.get("outline", lambda: _packed(outline(edition))))


@router.get("/page/health")
def health(request: Request, viewer: Viewing, run: str | None = None) -> Response:
    return _kept(request, viewer, f"health {run}", lambda: runs.health(viewer, run))


@router.get("/page/standing")
def standing(request: Request, viewer: Viewing) -> Response:
    return _kept(request, viewer, "standing", lambda: runs.standing(viewer))


@router.get("/page/failures")
def failures(viewer: Viewing, run: str) -> Json:
    if not (found := [one for one in viewer.runs() if one.id == run]):
        raise UnknownNameError("run", run)
    return Json(runs.failures(viewer, found)[run])


@router.get("/page/dataset")
def dataset_details(viewer: Viewing, node: str, version: str) -> Json:
    edition = viewer.edition(version)
    return Json(dataset(edition, edition.graph.nodes[_place(edition, node).node]))


@router.get("/page/activity")
def activity(viewer: Viewing, node: str, run: str | None = None) -> Json:
    return Json(activities(viewer, [node], _MOST_BUILDS, viewer.moment(run))[node])


@router.get("/page/code", dependencies=[needs("sensitive")])
def code(viewer: Viewing, code: str) -> Json:
    if not (found := read_code(viewer, [code])):
        raise UnknownNameError("version of the code", code)
    return Json(code_document(found[code]))


@router.get("/page/trail")
def column_trail(request: Request, viewer: Viewing, node: str, column: str, version: str) -> Response:
    edition = viewer.edition(version)
    return _compressed(request, _packed(trail(edition, _place(edition, node, column))))


@router.get("/page/tagged")
def tagged_datasets(viewer: Viewing, tag: str, version: str) -> Json:
    return Json(tagged(viewer.edition(version), tag))


@router.get("/page/why")
def why(viewer: Viewing, node: str, column: str | None = None, run: str | None = None) -> Json:
    moment = viewer.moment(run)
    place = _place(viewer.edition_at(moment), node, column)
    return Json(viewer.why_at(place, as_of=moment).to_dict())


@router.get("/page/changes")
def changes(viewer: Viewing, since: str, run: str | None = None) -> Json:
    return Json(runs.changes(viewer, since, run))


def _place(edition: Edition, node_id: str, column: str | None = None) -> Place:
    if node_id not in edition.graph.nodes:
        raise UnknownNameError("dataset", node_id)
    if column is not None and column not in edition.graph.columns(node_id):
        raise UnknownNameError("column", column)
    return Place(node_id, column)


def _kept(request: Request, viewer: Viewer, key: str, make: Callable[[], object]) -> Response:
    """A large document that every visitor needs is made once for each revision."""
    return _compressed(
        request, viewer.revision.results.get((key, viewer.restricted), lambda: _packed(make()))
    )


def _packed(document: object) -> bytes:
    return gzip.compress(to_json(document).encode(), compresslevel=3)


def _compressed(request: Request, body: bytes) -> Response:
    if "gzip" in request.headers.get("accept-encoding", ""):
        return Response(body, media_type=Json.media_type, headers={"Content-Encoding": "gzip"})
    return Response(gzip.decompress(body), media_type=Json.media_type)
