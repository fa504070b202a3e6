"""An export of Superset's dashboards, charts or datasets: YAML files that refer to each other by UUID."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from urllib.parse import quote

import yaml

from dbt_provenance.exchange.bi.content import BiDataset, Chart, Content, Dashboard
from dbt_provenance.exchange.bi.documents import (
    Json,
    mapping,
    noting,
    open_zip,
    text,
    text_in_zip,
    text_of,
    yaml_documents,
)
from dbt_provenance.exchange.bi.superset.assets import SupersetDataset, chart_of, native_filters, parsed
from dbt_provenance.exchange.ingest.refusals import BadEntryError
from dbt_provenance.exchange.ingest.text import LARGEST_DOCUMENT, MEGABYTE
from dbt_provenance.warehouses.other_systems import connection_in

_KINDS = ("slice_name", "dashboard_title", "table_name", "database_name")
"""The key by which each kind of file is known."""
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_is_chart_or_dataset = re.compile(r"(?:^|/)(?:charts|datasets)/.*\.yaml$").search
_is_asset = re.compile(r"(?!(?:.*/)?(?:\.|__MACOSX/|queries/)).*\.ya?ml").fullmatch


def owns(path: Path) -> bool:
    if path.is_dir():
        chart = next((path / "charts").glob("*.y*ml"), None)
        has_datasets = (path / "metadata.yaml").is_file() and (path / "datasets").is_dir()
        return has_datasets or (
            chart is not None and b"slice_name:" in chart.read_bytes().replace(b"\0", b"")
        )
    if path.suffix.lower() != ".zip":
        return False
    try:
        with open_zip(path) as archive:
            return any(map(_is_chart_or_dataset, archive.namelist()))
    except BadEntryError:
        return "_export_" in path.name


def read(path: Path) -> Iterator[Content]:
    """Each dashboard is a whole of its own, so that a later export of it replaces this one by any name."""
    bundle = _Bundle(path)
    if bundle.problems:
        yield Content(path.name, problems=bundle.problems)
    yield from bundle.contents()


class _Bundle:
    def __init__(self, path: Path) -> None:
        self.problems: list[str] = []
        self._assets: dict[str, dict[str, Json]] = {kind: {} for kind in _KINDS}
        self._ids: dict[str, str] = {}
        for name, read_text in _files(path):
            with noting(self.problems, name):
                self._add(name, mapping(next(iter(yaml_documents(read_text(), _LOADER)), None)))
        if not (self.problems or any(self._assets.values())):
            raise BadEntryError("it holds none of Superset's dashboards, charts or datasets")
        self._sources = {key: self._source(key, one) for key, one in self._assets["table_name"].items()}

    def contents(self) -> Iterator[Content]:
        charts = {key: self._chart(key, one) for key, one in self._assets["slice_name"].items()}
        boards = [self._dashboard(key, one) for key, one in self._assets["dashboard_title"].items()]
        placed = {key for board in boards for key in board.charts}
        used: set[str] = set()
        groups = [(one.key, one.charts, [one]) for one in boards]
        groups += ((key, [key], []) for key in charts.keys() - placed)
        for name, keys, its_boards in sorted(groups, key=lambda group: group[0]):
            found = [
                charts.get(key) or (Chart(key, "", doubt="the export lacks its file"), []) for key in keys
            ]
            refs = [
                *(ref for chart, _ in found for ref in chart.shows),
                *(ref for one in its_boards for ref in one.filters),
            ]
            sources = {ref.dataset for ref in refs} & self._sources.keys()
            used |= sources
            datasets = [self._sources[key].dataset for key in sorted(sources)]
            datasets += (dataset for _, own in found for dataset in own)
            yield Content(name, datasets, [chart for chart, _ in found], its_boards, has_global_keys=True)
        for key, source in self._sources.items():
            if key not in used:
                yield Content(key, [source.dataset], has_global_keys=True)

    def _add(self, name: str, asset: Json) -> None:
        if kind := next((kind for kind in _KINDS if kind in asset), None):
            key = str(asset.get("uuid") or name)
            self._assets[kind][key] = asset
            self._ids[key] = "".join(re.findall(r"_(\d+)\.ya?ml$", name))

    def _source(self, key: str, asset: Json) -> SupersetDataset:
        database = self._assets["database_name"].get(str(asset.get("database_uuid")), {})
        return SupersetDataset(key, asset, *connection_in(text(database.get("sqlalchemy_uri"))))

    def _chart(self, key: str, asset: Json) -> tuple[Chart, list[BiDataset]]:
        """A file's name ends in the id, unless someone has renamed it."""
        is_numbered = str(parsed(asset.get("params")).get("slice_id")) == self._ids[key]
        url = f"/explore/?slice_id={self._ids[key]}" if is_numbered else None
        return chart_of(key, asset, self._sources.get(str(asset.get("dataset_uuid"))), url=url)

    def _dashboard(self, key: str, asset: Json) -> Dashboard:
        parts = (mapping(one) for one in parsed(asset.get("position")).values())
        charts = [text(mapping(one, "meta").get("uuid")) for one in parts if one.get("type") == "CHART"]
        names = filter(None, [text(asset.get("slug")), key, self._ids[key]])
        url, *others = (f"/superset/dashboard/{quote(name, safe='')}/" for name in names)
        filters = list(native_filters(parsed(asset.get("metadata")), self._sources))
        title = text(asset.get("dashboard_title"))
        return Dashboard(key, title, list(filter(None, charts)), filters, url, other_urls=others)


def _files(path: Path) -> Iterator[tuple[str, Callable[[], str]]]:
    """Each asset's name, and how to read it."""
    if path.is_dir():
        names = {one.relative_to(path).as_posix(): one for one in sorted(path.rglob("*.y*ml"))}
        yield from ((name, partial(text_of, one)) for name, one in names.items() if _is_asset(name))
        return
    with open_zip(path) as archive:
        entries = [one for one in archive.infolist() if _is_asset(one.filename)]
        if sum(one.file_size for one in entries) > LARGEST_DOCUMENT:
            raise BadEntryError(f"it unpacks to more than the limit of {LARGEST_DOCUMENT // MEGABYTE} MB")
        yield from ((one.filename, partial(text_in_zip, archive, one.filename)) for one in entries)
