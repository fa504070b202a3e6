"""An export of Superset's dashboards, charts or datasets: YAML files that refer to each other by UUID."""

import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from io import FileIO
from pathlib import Path
from typing import IO, BinaryIO, cast
from urllib.parse import quote
from zipfile import BadZipFile, ZipFile, is_zipfile

import yaml

from dbt_provenance.exchange.bi.content import BiDataset, Chart, Content, Dashboard
from dbt_provenance.exchange.bi.documents import mapping, text, text_in
from dbt_provenance.exchange.bi.superset.assets import Json, SupersetDataset, chart_of, native_filters, parsed
from dbt_provenance.exchange.ingest.refusals import BadEntryError
from dbt_provenance.exchange.ingest.text import LARGEST_DOCUMENT, MEGABYTE
from dbt_provenance.warehouses.other_systems import connection_in

_KINDS = ("slice_name", "dashboard_title", "table_name", "database_name")
"""The key by which each kind of file is known."""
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
    if not is_zipfile(path):
        return "_export_" in path.name
    try:
        with ZipFile(path) as archive:
            return any(
                re.search(r"(?:^|/)(?:charts|datasets)/.*\.yaml$", name) for name in archive.namelist()
            )
    except BadZipFile:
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
        with ExitStack() as resources:
            for name, opened in _files(path, resources):
                self._load(name, opened)
        if not (self.problems or any(self._assets.values())):
            raise BadEntryError("it holds none of Superset's dashboards, charts or datasets")
        self._sources = {key: self._source(key, one) for key, one in self._assets["table_name"].items()}

    def contents(self) -> Iterator[Content]:
        charts = {key: self._chart(key, one) for key, one in self._assets["slice_name"].items()}
        boards = [self._dashboard(key, one) for key, one in self._assets["dashboard_title"].items()]
        placed = {key for board in boards for key in board.charts}
        used: set[str] = set()
        groups = [(one.key, one.charts, [one]) for one in boards] + [
            (key, [key], []) for key in charts.keys() - placed
        ]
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
            own = [dataset for _, datasets in found for dataset in datasets]
            yield self._content(name, sorted(sources), own, [chart for chart, _ in found], its_boards)
        yield from (self._content(key, [key]) for key in self._sources if key not in used)

    def _content(
        self,
        name: str,
        sources: Sequence[str],
        own: Sequence[BiDataset] = (),
        charts: Sequence[Chart] = (),
        boards: Sequence[Dashboard] = (),
    ) -> Content:
        datasets = [*(self._sources[key].dataset for key in sources), *own]
        return Content(name, datasets, charts, boards, has_global_keys=True)

    def _load(self, name: str, opened: Callable[[], IO[bytes]]) -> None:
        try:
            with opened() as stream:
                asset = mapping(yaml.load(text_in(cast(BinaryIO, stream)), yaml.CSafeLoader))
        except (yaml.YAMLError, ValueError) as error:
            mark = getattr(error, "problem_mark", None)
            self.problems.append(f"{name}{f', line {mark.line + 1},' if mark else ''} is not valid YAML")
        except (BadZipFile, zlib.error, RuntimeError, NotImplementedError):
            self.problems.append(f"{name} is damaged or encrypted")
        except BadEntryError as error:
            self.problems.append(f"{name}, {error}")
        else:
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


def _files(path: Path, resources: ExitStack) -> list[tuple[str, Callable[[], IO[bytes]]]]:
    if path.is_dir():
        names = {one.relative_to(path).as_posix(): one for one in sorted(path.rglob("*.y*ml"))}
        return [(name, partial(FileIO, one)) for name, one in names.items() if _is_asset(name)]
    try:
        archive = resources.enter_context(ZipFile(path))
    except BadZipFile:
        raise BadEntryError("it is no zip file, or is cut short") from None
    entries = [one for one in archive.infolist() if _is_asset(one.filename)]
    if sum(one.file_size for one in entries) > LARGEST_DOCUMENT:
        raise BadEntryError(f"it unpacks to more than the limit of {LARGEST_DOCUMENT // MEGABYTE} MB")
    return [(one.filename, partial(archive.open, one)) for one in entries]
