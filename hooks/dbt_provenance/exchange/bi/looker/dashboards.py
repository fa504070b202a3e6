"""LookML dashboards, which are YAML."""

import json
import re
from collections.abc import Iterator, Mapping

import yaml

from dbt_provenance.exchange.bi.content import Chart, Dashboard, Ref
from dbt_provenance.exchange.bi.documents import (
    Json,
    mapping,
    mappings,
    noting,
    text,
    text_of,
    texts,
    yaml_documents,
)
from dbt_provenance.exchange.bi.looker.explores import Explore
from dbt_provenance.exchange.bi.looker.project import LookerProject, names_in
from dbt_provenance.exchange.bi.looker.views import split_name
from dbt_provenance.exchange.ingest.refusals import BadEntryError
from dbt_provenance.graph.unique import unique
from dbt_provenance.iterables import reachable

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_REFERENCE = re.compile(r"\$\{\s*(\w+\.\w+)")
_Explores = Mapping[str, Mapping[str, Explore]]


def dashboards_of(project: LookerProject, explores: _Explores) -> tuple[list[Chart], list[Dashboard]]:
    files = {each["dashboard"]: (file, each) for file, each in _documents(project)}
    written = {name: each for name, (_, each) in files.items()}
    charts, dashboards = [], []

    def explore_of(query: Json, including: list[str]) -> Explore | None:
        """The model is often left out, or is named as it is where the project is installed."""
        name = text(query.get("explore"))
        models = [project.with_constants(text(query.get("model"))), *including, *explores]
        return next((explores[model][name] for model in models if name in explores.get(model, ())), None)

    for name, (file, dashboard) in files.items():
        if dashboard.get("extension") == "required":
            continue
        ancestors = reachable([name], lambda each: reversed(texts(written.get(each, {}).get("extends"))))
        layers = [written[each] for each in reversed(ancestors) if each in written]
        if missing := [each for each in ancestors if each not in written]:
            project.problems.append(f"the dashboard {name} extends {missing[0]}, which is not in the project")
        own, including = [], project.models_with(file)
        for key, element in _merged(layers, "elements").items():
            merged = mappings(element.get("merged_queries"))
            if merged or "explore" in element:
                title = project.with_constants(text(element.get("title"))) or key
                queries = [(explore_of(query, including), query) for query in merged or [element]]
                own.append(_chart(f"{name}/{key}", title, element, queries))
        filters = [
            ref
            for each in _merged(layers, "filters").values()
            if (explore := explore_of(each, including)) and text(each.get("field"))
            for ref in explore.refs([split_name(each["field"])])
        ]
        title = project.with_constants(text(dashboard.get("title"))) or name
        urls = [f"/dashboards/{model}::{name}" for model in including]
        keys = [chart.key for chart in own]
        dashboards.append(
            Dashboard(name, title, keys, unique(filters), next(iter(urls), None), other_urls=urls[1:])
        )
        charts += own
    return charts, dashboards


def _documents(project: LookerProject) -> Iterator[tuple[str, Json]]:
    for name in names_in(project.folder, "*.dashboard.lookml"):
        with noting(project.problems, name):
            documents = yaml_documents(text_of(project.folder / name), _LOADER)
            found = [
                each for document in documents for each in mappings(document) if text(each.get("dashboard"))
            ]
            if any(documents) and not found:
                raise BadEntryError("it must be a list of entries that start `- dashboard:`")
            yield from ((name, each) for each in found)


def _merged(layers: list[Json], part: str) -> dict[str, Json]:
    """An element of an extending dashboard is laid over the one of the same name."""
    merged: dict[str, Json] = {}
    for layer in layers:
        seen = set()
        for number, item in enumerate(mappings(layer.get(part)), 1):
            key = text(item.get("name")) or text(item.get("title")) or f"Tile {number}"
            key = f"{key} ({number})" if key in seen else key
            seen.add(key)
            merged[key] = {**merged.get(key, {}), **item}
    return merged


def _chart(key: str, title: str, element: Json, queries: list[tuple[Explore | None, Json]]) -> Chart:
    shows: list[Ref] = []
    filters: list[Ref] = []
    doubt = None
    listens = mappings(element.get("listen")) or [mapping(element, "listen")]
    for number, (explore, query) in enumerate(queries):
        if explore is None:
            doubt = f"the explore {text(query.get('explore'))} is not in the project"
            continue
        doubt = doubt or explore.doubt
        shown = [
            name for part in ("fields", "dimensions", "measures", "pivots") for name in texts(query.get(part))
        ]
        listened = listens[number].values() if number < len(listens) else ()
        filtered = [*mapping(query, "filters"), *(name for each in listened for name in texts(each))]
        filtered += [sort.split()[0] for sort in texts(query.get("sorts")) if sort.strip()]
        filtered += _REFERENCE.findall(text(query.get("filter_expression")))
        try:
            shown += _behind_custom_fields(query.get("dynamic_fields"), [*shown, *filtered])
        except json.JSONDecodeError:
            doubt = "its custom fields are not valid JSON"
        # A name with no view is a custom field's, or a table calculation's.
        found = explore.query([n for n in shown if "." in n], [n for n in filtered if "." in n])
        shows += found[0]
        filters += found[1]
    return Chart(key, title, unique(shows), unique(filters), doubt=doubt)


def _behind_custom_fields(written: object, used: list[str]) -> list[str]:
    """A table calculation reads only the query's results, so it adds nothing."""
    reads = {}
    for each in mappings(json.loads(written) if isinstance(written, str) and written else written):
        sql = text(each.get("expression")) + text(each.get("filter_expression"))
        reads[text(each.get("dimension")) or text(each.get("measure"))] = [
            *texts(each.get("based_on")),
            *texts(each.get("args"))[:1],
            *mapping(each, "filters"),
            *re.findall(r"\$\{\s*([\w.]+)", sql),
        ]
    return [name for name in reachable(used, lambda name: reads.get(name, ())) if name not in used]
