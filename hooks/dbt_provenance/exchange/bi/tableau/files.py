"""Tableau's XML, out of a file or a package, and the file that holds a published data source."""

import re
from functools import cached_property, lru_cache
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from xml.parsers import expat

from dbt_provenance.exchange.bi.documents import open_zip, text_in_zip, text_of
from dbt_provenance.exchange.ingest.refusals import BadEntryError

SUFFIXES = (".twb", ".twbx", ".tds", ".tdsx")
_DEEPEST = 300
_FEATURE = re.compile(r"_\.fcp\.\w+\.(true|false)\.\.\.")


def root_of(path: Path) -> Element:
    xml = _unpacked(path) if path.suffix.lower().endswith("x") else text_of(path)
    if "<!DOCTYPE" in xml.partition("<workbook")[0].partition("<datasource")[0]:
        raise BadEntryError("it has a DOCTYPE, which Tableau does not write")
    try:
        root = ElementTree.fromstring(xml.lstrip())
    except ElementTree.ParseError as error:
        said = expat.ErrorString(error.code)
        raise BadEntryError(f"line {error.position[0]}: it is not valid XML ({said})") from None
    if root.tag not in ("workbook", "datasource"):
        raise BadEntryError("it holds neither a Tableau workbook nor a data source")
    # What a newer feature changes is written twice: for versions that have the feature, and for the others.
    level, depth = [root], 0
    while level:
        if (depth := depth + 1) > _DEEPEST:
            raise BadEntryError(f"its XML is nested deeper than the limit of {_DEEPEST}")
        for parent in level:
            parent[:] = [child for child in parent if ".false..." not in child.tag]
            parent.tag = _FEATURE.sub("", parent.tag)
        level = [child for parent in level for child in parent]
    return root


def _unpacked(path: Path) -> str:
    """Only the XML is read, and never the extracts beside it."""
    with open_zip(path) as package:
        names = [name for name in package.namelist() if name.lower().endswith(path.suffix.lower()[:-1])]
        if not names:
            raise BadEntryError(f"the package holds no {path.suffix[:-1]} file")
        return text_in_zip(package, min(names, key=lambda name: name.count("/")))


class PublishedSources:
    """The data source files under a workbook's folder, or in a `datasources` folder beside that one."""

    def __init__(self, workbook: Path) -> None:
        self.folder = workbook.resolve().parent

    @cached_property
    def files(self) -> list[Path]:
        beside = [each for each in self.folder.parent.glob("*") if _plain(each.name) == "datasources"]
        patterns = ("*.tds*", "*/*.tds*", "*/*/*.tds*")
        found = (
            file for top in (self.folder, *beside) for each in patterns for file in sorted(top.glob(each))
        )
        return [file for file in found if file.suffix in SUFFIXES and file.is_file()]

    def find(self, published_as: str) -> Element | None:
        """By its name on the server, which the file records, or else by the file's own name."""
        names = {file: _published_name(file, file.stat().st_mtime_ns) for file in self.files}
        found = [file for file, name in names.items() if name and name == published_as]
        found += [
            file for file, name in names.items() if name == "" and _plain(file.stem) == _plain(published_as)
        ]
        return root_of(found[0]) if found else None


@lru_cache(maxsize=4096)
def _published_name(file: Path, _modified: int) -> str | None:
    """Empty if the file records none, and None if it cannot serve. Many workbooks ask about one file."""
    try:
        root = root_of(file)
    except BadEntryError:
        return None  # It is reported when it is read for itself.
    if root.find("connection[@class='sqlproxy']") is not None:
        return None
    return next((each.get("id", "") for each in root.iterfind("repository-location")), "")


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()
