"""Power BI: a project's semantic model, with the reports beside it that use it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from dbt_provenance.exchange.bi.content import Content
from dbt_provenance.exchange.bi.documents import json_of, mapping, mappings, text
from dbt_provenance.exchange.bi.power_bi.model import TabularModel
from dbt_provenance.exchange.bi.power_bi.reports import PowerBiReport
from dbt_provenance.exchange.bi.power_bi.tmdl import model_in
from dbt_provenance.exchange.bi.reader import Reader
from dbt_provenance.exchange.ingest.refusals import BadEntryError

_REPORT = "definition.pbir"
_MODELS = ("definition/model.tmdl", "model.tmdl", "model.bim")


def owns(path: Path) -> bool:
    if path.is_dir():
        return any((path / name).is_file() for name in (_REPORT, *_MODELS))
    if path.suffix == ".pbix":
        return not path.with_suffix(".pbip").exists()
    return path.suffix in (".pbip", ".bim")


def home(path: Path) -> Path:
    """A project file leads to its report, and a report to its model if that is beside it."""
    path = path.resolve()
    try:
        if path.suffix == ".pbip":
            artifacts = mappings(json_of(path).get("artifacts"))
            path = next((_at(path.parent, mapping(each, "report").get("path")) for each in artifacts), path)
        model = _model_of(path) if (path / _REPORT).is_file() else None
    except BadEntryError:
        return path
    return model if model and model.parent == path.parent else path


def read(path: Path) -> Iterator[Content]:
    if path.suffix == ".pbix":
        raise BadEntryError("a .pbix file cannot be read. In Power BI Desktop, save it as a project (.pbip)")
    if path.suffix == ".pbip":
        json_of(path)  # It raises if the file is the fault.
    if path.suffix == ".pbip" or not owns(path):
        raise BadEntryError("the project's report folder is not there")
    problems: list[str] = []
    if (path / _REPORT).is_file():
        place, reports, name = _model_of(path), [path], f"{_name_of(path)} (report)"
    else:
        beside = sorted(file.parent for file in path.parent.glob(f"*/{_REPORT}"))
        place, reports, name = path, [each for each in beside if home(each) == path], _name_of(path)
    model = TabularModel(_name_of(place), model_in(place, problems)) if place else TabularModel(name, None)
    read_reports = [PowerBiReport(each, _name_of(each), model, problems) for each in reports]
    charts = [chart for report in read_reports for chart in report.charts]
    if problems:
        # It may have held a relationship, a filter or a slicer.
        charts = [replace(chart, doubt="a file of its project could not be read") for chart in charts]
    yield Content(name, model.datasets(), charts, [report.dashboard for report in read_reports], problems)


def _model_of(report: Path) -> Path | None:
    try:
        reference = mapping(json_of(report / _REPORT), "datasetReference")
    except BadEntryError as error:
        raise BadEntryError(f"{_REPORT}: {error}") from None
    if relative := mapping(reference, "byPath").get("path"):
        candidates = [_at(report, relative)]
    else:
        connection = text(mapping(reference, "byConnection").get("connectionString"))
        named = re.findall(r'(?i)initial catalog="?([^;"]+)', connection)
        candidates = [each for each in sorted(report.parent.iterdir()) if _name_of(each) in named]
    return next((each for each in candidates if any((each / name).is_file() for name in _MODELS)), None)


def _at(folder: Path, relative: object) -> Path:
    return (folder / text(relative).replace("\\", "/").replace("\0", "")).resolve()


def _name_of(path: Path) -> str:
    if path.name in ("model.bim", "definition"):
        path = path.parent
    return re.sub(r"\.(?:Report|SemanticModel|Dataset|bim)$", "", path.name)


READER = Reader(owns=owns, read=read, home=home)
