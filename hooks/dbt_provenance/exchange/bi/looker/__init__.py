"""Looker: a folder of LookML."""

from collections.abc import Iterator
from pathlib import Path

from dbt_provenance.exchange.bi.content import Content
from dbt_provenance.exchange.bi.looker.dashboards import dashboards_of
from dbt_provenance.exchange.bi.looker.explores import datasets_of
from dbt_provenance.exchange.bi.looker.project import LookerProject
from dbt_provenance.exchange.bi.reader import Reader
from dbt_provenance.exchange.ingest.refusals import BadEntryError


def owns(path: Path) -> bool:
    """A project's top folder holds LookML itself, or spreads one project over its subfolders."""
    if not path.is_dir():
        return path.suffix in (".lkml", ".lookml")
    if any(path.glob("*.lkml")):
        return True
    near = {file.parent for file in path.glob("*/*.lkml")}
    if not near or any(path.glob("*/manifest.lkml")):
        return False
    if any(folder.name in ("views", "models", "explores") for folder in near):
        return True
    parts = near | {file.parent.parent for file in path.glob("*/*/*.lkml")}
    return len(parts) > 1 and not all(any(part.rglob("*.model.lkml")) for part in parts)


def read(path: Path) -> Iterator[Content]:
    if not path.is_dir():
        raise BadEntryError("a LookML file needs the rest of its project. Give the project's folder")
    project = LookerProject(path)
    datasets, explores = datasets_of(project.models())
    charts, dashboards = dashboards_of(project, explores)
    yield Content(project.name, datasets, charts, dashboards, project.problems)


READER = Reader(owns=owns, read=read)
