"""Metabase: the questions, models, metrics and dashboards that an API key can see."""

from collections.abc import Iterator
from contextlib import closing
from functools import cache

from dbt_provenance.exchange.bi.content import Content, Dashboard
from dbt_provenance.exchange.bi.documents import Json, mapping, mappings, text
from dbt_provenance.exchange.bi.metabase.questions import Questions
from dbt_provenance.exchange.bi.reader import Reader
from dbt_provenance.exchange.bi.server import Server, credential
from dbt_provenance.exchange.ingest.refusals import BadEntryError

_KEY = "METABASE_API_KEY"
_CARDS = "/api/card"
_PAGE_SIZE = 100
_HIDDEN = (403, 404)


def _fetch(url: str) -> Iterator[Content]:
    with closing(Server(url, _sign_in)) as server:

        @cache
        def look_up(path: str) -> Json:
            query = {"include_hidden": "true"} if path.endswith("/metadata") else {}
            return mapping(server.get(f"/api/{path}", _HIDDEN, **query))

        cards = [one for one in _listed(server.get(_CARDS), _CARDS) if not one.get("archived")]
        questions = Questions(cards, look_up)
        people = {one.get("creator_id"): mapping(one, "creator") for one in cards}

        def owners(item: Json) -> list[str]:
            author = item.get("creator_id")
            person = mapping(item, "creator") or (
                isinstance(author, int) and (people.get(author) or look_up(f"user/{author}"))
            )
            return [text(mapping(person).get(key)) for key in ("common_name", "email")]

        boards = [look_up(f"dashboard/{one['id']}") for one in _dashboards(server)]
        dashboards = [
            _dashboard(url, one, questions, owners(one)) for one in boards if one and not one.get("archived")
        ]
        charts = [questions.chart(one, f"{url}/question/{one['id']}", owners(one)) for one in cards]
        yield Content(url.partition("://")[2], list(questions.datasets.values()), charts, dashboards)


def _sign_in(_: Server) -> dict[str, str]:
    if not (key := credential(_KEY)):
        raise BadEntryError(f"set {_KEY}")
    return {"X-API-Key": key}


def _listed(answer: object, path: str) -> list[Json]:
    """Some lists come wrapped in `data`."""
    items = mapping(answer).get("data", answer)
    if not isinstance(items, list):
        raise BadEntryError(f"{path} did not answer as Metabase does")
    return [one for one in mappings(items) if isinstance(one.get("id"), int)]


def _dashboards(server: Server) -> Iterator[Json]:
    """Some releases have no list of all dashboards, and then each collection is asked for its own."""
    if (listed := server.get("/api/dashboard", (404,))) is not None:
        yield from _listed(listed, "/api/dashboard")
        return
    collections = _listed(server.get("/api/collection"), "/api/collection")
    for collection in ("root", *(one["id"] for one in collections)):
        path, found = f"/api/collection/{collection}/items", dict[int, Json]()
        while page := server.get(path, _HIDDEN, models="dashboard", limit=_PAGE_SIZE, offset=len(found)):
            fresh = {one["id"]: one for one in _listed(page, path) if one["id"] not in found}
            found |= fresh
            if not fresh or len(found) == mapping(page).get("total"):
                break
        yield from (one for one in found.values() if one.get("model") == "dashboard")


def _dashboard(url: str, board: Json, questions: Questions, owners: list[str]) -> Dashboard:
    tiles = mappings(board.get("dashcards") or board.get("ordered_cards"))
    cards = [
        card
        for one in tiles
        for card in (one.get("card_id"), *(other.get("id") for other in mappings(one.get("series"))))
    ]
    filters = [
        ref
        for tile in tiles
        for one in mappings(tile.get("parameter_mappings"))
        for ref in questions.filtered_by(one.get("card_id", tile.get("card_id")), one.get("target"))
    ]
    key = str(board.get("id"))
    return Dashboard(
        key, text(board.get("name")), list(map(str, cards)), filters, f"{url}/dashboard/{key}", owners
    )


READER = Reader(api_path=_CARDS, variables=(_KEY,), fetch=_fetch)
