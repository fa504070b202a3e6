"""A workbook's sheets, dashboards and stories."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from urllib.parse import quote
from xml.etree.ElementTree import Element

from dbt_provenance.exchange.bi.content import Chart, Content, Dashboard, Ref
from dbt_provenance.exchange.bi.tableau.data_sources import DataSource, FieldUse, with_inputs
from dbt_provenance.exchange.bi.tableau.files import PublishedSources
from dbt_provenance.exchange.bi.tableau.formulas import parts_of, paths_in
from dbt_provenance.graph.unique import unique
from dbt_provenance.iterables import reachable

_SERVER = "{http://www.w3.org/XML/1998/namespace}base"
_COUNTED = re.compile(r"(?<!__\])\.\[(?:cnt|ctd):[^\]]*\]")
_SHELVES = ("table/rows", "table/cols", "table/pages", "table/panes/pane/encodings")


class Workbook:
    def __init__(self, root: Element, published: PublishedSources) -> None:
        self.root = root
        self.sources = {
            each.get("name", ""): _data_source(each, published)
            for each in root.iterfind("datasources/datasource")
            if each.get("name") != "Parameters"
        }
        for source in self.sources.values():
            source.others = self.sources
        for copy in root.iterfind(".//datasource-dependencies"):
            if copy.get("datasource") in self.sources:
                self.sources[copy.attrib["datasource"]].add(copy)
        self.used: dict[DataSource, list[str]] = defaultdict(list)

    def content(self, name: str) -> Content:
        sheets = {each.get("name", ""): each for each in self.root.iterfind("worksheets/worksheet")}
        boards = {each.get("name", ""): each for each in self.root.iterfind("dashboards/dashboard")}
        charts = [self._chart(key, sheet) for key, sheet in sheets.items()]
        parts = {key: list(_views_in(each)) for key, each in (sheets | boards).items()}
        dashboards = []
        for key, board in boards.items():
            inside = [each for each in reachable([key], lambda each: parts.get(each, ())) if each in sheets]
            controls = [use for zone in board.iter("zone") for use in self._uses(zone.get("param", ""))]
            dashboards.append(Dashboard(key, key, inside, self._refs(controls), self._url(board)))
        for source in self.sources.values():
            self._refs([use for name in source.calculations for use in source.reads((name,))])
        datasets = [each for source in self.sources.values() for each in source.datasets(self.used[source])]
        return Content(name, datasets, charts, dashboards)

    def _uses(self, text: str) -> list[FieldUse]:
        paths = (path for path in paths_in(text) if len(path) > 1 and path[0] in self.sources)
        return [use for path in paths for use in self.sources[path[0]].resolve(path)]

    def _refs(self, uses: list[FieldUse]) -> Sequence[Ref]:
        for source, path in uses:
            self.used[source].append(path[0])
        return unique(ref for source, path in uses for ref in source.refs(path))

    def _chart(self, name: str, sheet: Element) -> Chart:
        shelves = " ".join(_texts_under(sheet, *_SHELVES))
        filtered = self._uses(
            " ".join(_texts_under(sheet, "table/view/slices", "table/join-lod-include-overrides"))
        )
        own = [each.get("name", "") for each in sheet.iterfind("table/view/datasources/datasource")]
        shared = [view for view in self.root.iterfind("shared-views/shared-view") if view.get("name") in own]
        for view in (*sheet.iterfind("table/view"), *shared):
            for each in view.iterfind("filter"):
                path = parts_of(each.get("column", ""))
                if path[-1] == ":Measure Names":
                    members = (member.get("member", "") for member in each.iter() if view not in shared)
                    shelves += re.sub(r"\\(.)", r"\1", " ".join(members))
                elif path[0] in self.sources:
                    filtered += self.sources[path[0]].named_in(each)
        shown = self._uses(shelves)
        # Tableau lists all that a sheet needs, which brings in sorts, tooltips and reference lines.
        for copy in sheet.iterfind("table/view/datasource-dependencies"):
            if source := self.sources.get(copy.get("datasource", "")):
                listed = [parts_of(column.get("name", "")) for column in copy.iterfind("column")]
                filtered += [use for path in listed for use in source.resolve(path)]
        through_shown = set(with_inputs(shown))
        filtered = [use for use in filtered if use not in through_shown]
        filtered += self._links(with_inputs([*shown, *filtered]))
        sources = unique(source for source, _ in with_inputs([*shown, *filtered]))
        needed = with_inputs([*shown, *filtered, *(use for source in sources for use in source.filtered())])
        joins: list[Ref] = []
        for source in sources:
            refs, fields = source.joins(path for owner, path in needed if owner is source)
            joins += [Ref(source.key), *refs]
            filtered += [(source, (field,)) for field in fields]
        missing = [each for each in own if each not in self.sources and each != "Parameters"]
        doubt = "its data source is not in the workbook" if missing else None
        seen = self._refs(self._uses(_COUNTED.sub("", shelves)))
        counts = [ref for ref in self._refs(shown) if ref not in seen]
        filters = unique(self._refs(filtered), joins)
        return Chart(name, name, seen, filters, self._url(sheet), doubt=doubt, counts=counts)

    def _links(self, uses: list[FieldUse]) -> list[FieldUse]:
        """A blend joins on each pair of linked fields of which the sheet has one."""
        sources = {source for source, _ in uses}
        entries = self.root.iterfind("datasource-relationships/datasource-relationship/column-mapping/map")
        pairs = (self._uses(f"{entry.get('key')} {entry.get('value')}") for entry in entries)
        blended = (pair for pair in pairs if {source for source, _ in pair} <= sources)
        return [use for pair in blended if {*pair} & {*uses} for use in pair]

    def _url(self, view: Element) -> str | None:
        """Of a view that has been published. The server is taken without any user or password."""
        location = view.find("repository-location")
        if location is None or not location.get("id"):
            return None
        server = re.match(r"(https?://)(?:[^/]*@)?([\w.:-]+)", self.root.get(_SERVER, ""))
        site = f"/site/{quote(location.attrib['site'])}" if location.get("site") else ""
        workbook = quote(location.get("path", "").rpartition("/")[2], safe="%")
        name = quote(location.attrib["id"], safe="%")
        return f"{server[1] + server[2] if server else ''}/#{site}/views/{workbook}/{name}"


def _data_source(element: Element, published: PublishedSources) -> DataSource:
    key = element.get("name", "")
    name = element.get("caption") or key
    proxy = element.find("connection[@class='sqlproxy']")
    if proxy is None:
        return DataSource(key, name, element)
    location = element.find("repository-location")
    root = published.find(proxy.get("dbname", "") if location is None else location.get("id", ""))
    if root is None:
        doubt = f"the published data source {name} has no .tds or .tdsx file beside the workbook"
        source = DataSource(key, name, Element("datasource"), doubt)
    else:
        source = DataSource(key, name, root)
    source.add(element)
    return source


def _texts_under(parent: Element, *places: str) -> list[str]:
    elements = (each for place in places for top in parent.iterfind(place) for each in top.iter())
    return [text for each in elements for text in (each.text or "", *each.attrib.values())]


def _views_in(view: Element) -> Iterator[str]:
    """The sheets on a dashboard, the views in a story, and the sheets in a sheet's tooltip."""
    yield from (zone.get("name", "") for zone in view.iter("zone"))
    yield from (point.get("captured-sheet", "") for point in view.iter("story-point"))
    for run in view.iterfind(".//customized-tooltip//run"):
        yield from re.findall(r'<Sheet name="([^"]*)"', run.text or "")
