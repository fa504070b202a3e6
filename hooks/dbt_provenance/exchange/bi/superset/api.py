"""Everything that an account can see through Superset's REST API."""

import os
from collections.abc import Iterator
from contextlib import closing
from itertools import count
from typing import Any
from urllib.parse import quote

from dbt_provenance.exchange.bi.content import Content, Dashboard
from dbt_provenance.exchange.bi.documents import Json, mapping, mappings, text
from dbt_provenance.exchange.bi.server import Server, credential
from dbt_provenance.exchange.bi.superset.assets import SupersetDataset, chart_of, native_filters, parsed
from dbt_provenance.exchange.ingest.refusals import BadEntryError

CHARTS = "/api/v1/chart/"
VARIABLES = ("SUPERSET_TOKEN", "SUPERSET_USERNAME")
_DASHBOARDS = "/api/v1/dashboard/"
_DATASETS = "/api/v1/dataset/"
_PAGE_SIZE = 100
_GONE = (404,)


def fetch(url: str) -> Iterator[Content]:
    with closing(Server(url, _sign_in)) as server:
        problems: list[str] = []
        listed, boards, datasets = (_all(server, path, problems) for path in (CHARTS, _DASHBOARDS, _DATASETS))
        boards = [{**one, **_detail(server, _DASHBOARDS, one)} for one in boards]
        settings = [parsed(one.get("json_metadata")) for one in boards]
        controls = (one for its in settings for one in mappings(its.get("native_filter_configuration")))
        used = {str(target.get("datasetId")) for one in controls for target in mappings(one.get("targets"))}
        used.update(str(one.get("datasource_id")) for one in listed)
        sources = {
            str(one["id"]): _source({**one, **_detail(server, _DATASETS, one)})
            for one in datasets
            if str(one["id"]) in used or one.get("sql")
        }
    charts = []
    for one in listed:
        is_on_dataset = one.get("datasource_type", "table") == "table"
        source = sources.get(str(one.get("datasource_id"))) if is_on_dataset else None
        charts.append(chart_of(_key(one), one, source, f"{url}/explore/?slice_id={one['id']}", _owners(one)))
    placed = [(board.get("id"), _key(one)) for one in listed for board in mappings(one.get("dashboards"))]
    dashboards = []
    for board, its_settings in zip(boards, settings, strict=True):
        names = filter(None, [board.get("slug"), board["id"], board.get("uuid")])
        link, *others = (f"{url}/superset/dashboard/{quote(str(name), safe='')}/" for name in names)
        its_charts = [key for board_id, key in placed if board_id == board["id"]]
        filters = list(native_filters(its_settings, sources))
        title = text(board.get("dashboard_title"))
        dashboards.append(Dashboard(_key(board), title, its_charts, filters, link, _owners(board), others))
    yield Content(
        url.partition("://")[2],
        [*(one.dataset for one in sources.values()), *(one for _, own in charts for one in own)],
        [chart for chart, _ in charts],
        dashboards,
        problems,
        has_global_keys=all("uuid" in one for one in (*listed, *boards, *datasets)),
    )


def _sign_in(server: Server) -> dict[str, str]:
    token = credential("SUPERSET_TOKEN")
    account = {name: os.environ.get(f"SUPERSET_{name.upper()}", "") for name in ("username", "password")}
    if all(account.values()):
        body = {**account, "provider": os.environ.get("SUPERSET_PROVIDER") or "db", "refresh": False}
        token = text(mapping(server.post("/api/v1/security/login", body)).get("access_token"))
    if not token:
        raise BadEntryError("set SUPERSET_TOKEN, or SUPERSET_USERNAME and SUPERSET_PASSWORD")
    return {"Authorization": f"Bearer {token}"}


def _all(server: Server, path: str, problems: list[str]) -> list[Json]:
    """A server may give shorter pages than were asked for. What is edited meanwhile moves between them."""
    found: dict[int, Json] = {}
    for page in count():
        answer = mapping(server.get(path, q=f"(page:{page},page_size:{_PAGE_SIZE})"))
        total: Any = answer.get("count")
        if not isinstance(total, int) or not isinstance(answer.get("result"), list):
            raise BadEntryError(f"{path} did not answer as Superset does")
        before = len(found)
        found.update({one["id"]: one for one in mappings(answer["result"]) if isinstance(one.get("id"), int)})
        if len(found) >= total or len(found) == before:
            break
    if len(found) < total:
        problems.append(
            f"{path} gave {len(found):,} of {total:,}, as when they are being edited. Ingest again"
        )
    return [found[key] for key in sorted(found)]


def _detail(server: Server, path: str, listed: Json) -> Json:
    return mapping(server.get(f"{path}{listed['id']}", _GONE), "result")


def _source(asset: Json) -> SupersetDataset:
    return SupersetDataset(_key(asset), asset, text(mapping(asset, "database").get("backend")) or None, None)


def _key(asset: Json) -> str:
    return str(asset.get("uuid") or asset["id"])


def _owners(asset: Json) -> list[str]:
    people = mappings(asset.get("owners"))
    return [f"{text(one.get('first_name'))} {text(one.get('last_name'))}".strip() for one in people]
