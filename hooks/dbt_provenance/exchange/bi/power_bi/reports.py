"""A report's pages and visuals, from PBIR's folders or from the older report.json."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from dbt_provenance.exchange.bi.content import Chart, Dashboard, Ref
from dbt_provenance.exchange.bi.documents import Json, json_of, mapping, mappings, noting, text
from dbt_provenance.exchange.bi.power_bi.model import MEASURES, TabularModel
from dbt_provenance.graph.unique import unique

_LEFT_OVERS = (
    "selector",
    "sortDefinition",
    "expansionStates",
    "columnProperties",
    "Annotations",
    "cachedFilterDisplayItems",
)
"""Formatting and state, which stay in the file after their field has left the visual."""
_COUNTS = (2, 5)
"""The aggregations that count distinct values, and values."""
_QUERIES = ("queryState", "Select")


@dataclass
class _Page:
    key: str
    name: str
    filters: object
    interactions: list[Json]
    visuals: list[Json] = field(default_factory=list)
    """Each in PBIR's shape: a `name`, a `visual`, and filters under any other key."""


class PowerBiReport:
    def __init__(self, folder: Path, name: str, model: TabularModel, problems: list[str]) -> None:
        self.folder, self.model, self.problems = folder, model, problems
        is_pbir = (folder / "definition").is_dir()
        filters, extensions, pages = self._from_pbir() if is_pbir else self._from_report_json()
        entities = (entity for each in extensions for entity in mappings(each.get("entities")))
        measures = [(text(each.get("name")), m) for each in entities for m in mappings(each.get("measures"))]
        self._own = model.add_measures(measures, name)
        everywhere = self._refs(filters)
        self.charts = [
            chart for page in pages for chart in self._charts(f"{name}/{page.key}", page, everywhere)
        ]
        controls = [*everywhere, *(ref for page in pages for ref in self._refs(page.filters))]
        self.dashboard = Dashboard(
            name, name, [each.key for each in self.charts], unique(controls) if model.is_known else ()
        )

    def _read(self, file: Path) -> Json:
        with noting(self.problems, file.relative_to(self.folder.parent).as_posix()):
            return json_of(file)
        return {}

    def _from_pbir(self) -> tuple[object, list[Json], list[_Page]]:
        top = self.folder / "definition"
        pages = []
        for file in sorted(top.glob("pages/*/page.json")):
            page = self._read(file)
            visuals = [self._read(each) for each in sorted(file.parent.glob("visuals/*/visual.json"))]
            key = text(page.get("name")) or file.parent.name
            filters = [page.get("filterConfig"), page.get("pageBinding")]
            ignored = [
                each for each in mappings(page.get("visualInteractions")) if each.get("type") == "NoFilter"
            ]
            pages.append(_Page(key, text(page.get("displayName")) or key, filters, ignored, visuals))
        extensions = [self._read(file) for file in top.glob("reportExtensions.json")]
        return self._read(top / "report.json").get("filterConfig"), extensions, pages

    def _from_report_json(self) -> tuple[object, list[Json], list[_Page]]:
        report = self._read(self.folder / "report.json")
        pages = []
        for number, section in enumerate(mappings(report.get("sections"))):
            visuals = []
            for container in mappings(section.get("visualContainers")):
                config = self._embedded(container, "config")
                single = mapping(config, "singleVisual")
                visual = {**single, "visualContainerObjects": single.get("vcObjects")}
                filters = self._embedded(container, "filters")
                visuals.append({"name": mapping(config).get("name"), "visual": visual, "filters": filters})
            key = text(section.get("name")) or str(number)
            interactions = mappings(mapping(self._embedded(section, "config")).get("relationships"))
            ignored = [each for each in interactions if each.get("type") == 3]
            filters = self._embedded(section, "filters")
            pages.append(_Page(key, text(section.get("displayName")) or key, filters, ignored, visuals))
        extensions = mappings(mapping(self._embedded(report, "config")).get("modelExtensions"))
        return self._embedded(report, "filters"), extensions, pages

    def _embedded(self, parent: Json, key: str) -> object:
        """The older format holds JSON inside its texts."""
        if not isinstance(value := parent.get(key), str):
            return value
        try:
            return json.loads(value or "null")
        except (json.JSONDecodeError, RecursionError):
            self.problems.append(f"{self.folder.name}/report.json: a `{key}` in it is not valid JSON")
            return None

    def _charts(self, key: str, page: _Page, everywhere: Sequence[Ref]) -> Iterator[Chart]:
        named = {text(each.get("name")) or str(number): each for number, each in enumerate(page.visuals)}
        kinds = {name: text(mapping(each, "visual").get("visualType")) for name, each in named.items()}
        shown = {name: self._refs(each, only_queries=True) for name, each in named.items()}
        around = [*everywhere, *self._refs(page.filters), *self.model.secured]
        for name, visual in named.items():
            everything = self._refs(visual)
            if not shown[name] and not self._refs(visual.get("visual")):
                continue
            ignored = {text(each.get("source")) for each in page.interactions if each.get("target") == name}
            slicers = [
                each for each in named if "slicer" in kinds[each].lower() and each not in (name, *ignored)
            ]
            indirect = self.model.indirect_inputs(
                everything, [*around, *(r for each in slicers for r in shown[each])]
            )
            shows = shown[name] or everything
            filters = [ref for ref in unique(everything, indirect) if ref not in shows]
            title = _title(visual) or f"{kinds[name] or 'visual'} of {shows[0].field} on {page.name}"
            if self.model.is_known:
                seen = self._refs(visual, only_queries=True, with_counts=False) if shown[name] else shows
                yield Chart(f"{key}/{name}", title, seen, filters, counts=[r for r in shows if r not in seen])
            else:
                yield Chart(f"{key}/{name}", title, [Ref(MEASURES)])

    def _refs(
        self, document: object, *, only_queries: bool = False, with_counts: bool = True
    ) -> Sequence[Ref]:
        refs: list[Ref] = []
        stack: list[tuple[object, Mapping[str, str], bool]] = [(document, {}, not only_queries)]
        while stack:
            value, aliases, is_wanted = stack.pop()
            if isinstance(value, list):
                stack += [(each, aliases, is_wanted) for each in reversed(value)]
            elif isinstance(value, dict) and (with_counts or value.get("Function") not in _COUNTS):
                tables = {
                    text(each.get("Name")): text(each.get("Entity")) for each in mappings(value.get("From"))
                }
                aliases = {**aliases, **tables} if tables else aliases
                if found := self._field(value, aliases):
                    refs += found if is_wanted else []
                    continue
                for key, each in reversed(value.items()):
                    is_skipped = key in _LEFT_OVERS or (only_queries and key in ("filters", "filterConfig"))
                    if not is_skipped:
                        stack.append((each, aliases, is_wanted or key in _QUERIES))
        return unique(refs)

    def _field(self, value: Json, aliases: Mapping[str, str]) -> Sequence[Ref]:
        """A column, a measure, or a hierarchy or its level. A date's automatic hierarchy is its column."""
        level = value.get("Level")
        if isinstance(level, str):
            value = mapping(value, "Expression", "Hierarchy")
        source = mapping(value, "Expression", "SourceRef")
        if not (table := text(source.get("Entity")) or aliases.get(text(source.get("Source")))):
            return []
        if hierarchy := text(value.get("Hierarchy")):
            return self.model.levels(table, hierarchy, text(level) or None)
        if not (name := text(value.get("Property"))):
            return []
        ref = self.model.ref(table, name)
        return [self._own.get(name, ref) if ref not in self.model.fields else ref]


def _title(visual: Json) -> str:
    for title in mappings(mapping(visual, "visual", "visualContainerObjects").get("title")):
        literal = text(mapping(title, "properties", "text", "expr", "Literal").get("Value"))
        if literal[1:-1].strip():
            return literal[1:-1].replace("''", "'")
    return ""
