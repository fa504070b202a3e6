"""Superset's datasets and charts, which a bundle and the API describe alike."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from dbt_provenance.exchange.bi.content import (
    ALL,
    OWN_SOURCE,
    BiDataset,
    BiField,
    Chart,
    Ref,
    Sql,
    Table,
    expression_as_query,
)
from dbt_provenance.exchange.bi.documents import Json, mapping, mappings, text, texts
from dbt_provenance.exchange.bi.placeholders import VALUE, filled

_METRICS = {
    *("metric", "metrics", "metric_2", "percent_metrics", "secondary_metric", "tooltip_metrics"),
    *("x", "y", "size", "point_radius_fixed", "timeseries_limit_metric", "series_limit_metric", "orderby"),
}
_COLUMNS = {
    *("groupby", "groupbyRows", "groupbyColumns", "columns", "column", "series", "entity", "dimension"),
    *("all_columns", "all_columns_x", "all_columns_y", "x_axis", "y_axis", "id", "parent", "name"),
    *("source", "target", "source_category", "target_category", "start_time", "end_time", "geom_column"),
    *("tooltip_columns", "js_columns", "line_column", "geojson", "mapbox_label", "series_columns"),
    *("spatial", "start_spatial", "end_spatial", "tooltip_contents"),
}
_FILTERS = {
    *("adhoc_filters", "granularity_sqla", "order_by_cols", "filter_configs", "where", "having"),
    *("timeseries_limit_metric", "series_limit_metric", "orderby"),
}
_PLAIN_SETTINGS = re.compile(
    r"title|label|format|type|sort|color|config|header|legend|template|prefix|suffix|mode|^time_|^slice"
    r"|granularity|^url_params$|^extra_|^datasource|^annotation_layers$|^dashboards$|^query_?[fF]ields$"
)
"""Controls whose text may well be a column's name, and means no column."""
_UNUSED_IN_MODE = {
    "raw": {"groupby", "metrics", "percent_metrics", "timeseries_limit_metric"},
    "aggregate": {"all_columns", "order_by_cols"},
}
_NAME_KEYS = ("lonCol", "latCol", "lonlatCol", "geohashCol", "column", "column_name", "metric_name")
_JINJA = re.compile(r"\{\{.*?\}\}", re.DOTALL)
_JINJA_TAG = re.compile(r"\{%-?\s*(\w*).*?%\}|\{#.*?#\}", re.DOTALL)
_OTHER_BRANCHES = re.compile(r"\{%-?\s*el(?:se|if)\b(?:(?!\{%-?\s*if\b).)*?(?=\{%-?\s*endif\b)", re.DOTALL)
_TEMPLATED = "its Jinja can change its SQL"


def parsed(value: object) -> Json:
    """Settings are JSON in a string, unless an export has unpacked them."""
    try:
        return mapping(json.loads(value) if isinstance(value, str) else value)
    except ValueError:
        return {}


class SupersetDataset:
    """One of Superset's datasets. `database` is the one that its connection opens."""

    def __init__(self, key: str, asset: Json, backend: str | None, database: str | None) -> None:
        columns = {text(one.get("column_name")): one for one in mappings(asset.get("columns"))}
        metrics = {text(one.get("metric_name")): one for one in mappings(asset.get("metrics"))}
        self.names = {*columns, *metrics}
        self.metrics = {name: f"{name} (metric)" if name in columns else name for name in metrics}
        written = {**columns, **{self.metrics[name]: one for name, one in metrics.items()}}
        fields = []
        for name, one in written.items():
            if expression := text(one.get("expression")).strip():
                sql, doubt = _without_jinja(expression)
                fields.append(BiField(name, sql, doubt=doubt))
        name, schema = text(asset.get("table_name")), text(asset.get("schema")) or None
        database = text(asset.get("catalog")) or database
        sql, doubt = _without_jinja(text(asset.get("sql")).strip())
        source = Sql(sql, schema, database) if sql else Table(name, schema, database)
        time = texts(asset.get("main_dttm_col")) if asset.get("always_filter_main_dttm") else []
        self.dataset = BiDataset(key, name, source, fields, [Ref(key, one) for one in time], backend, doubt)


def chart_of(
    key: str, asset: Json, source: SupersetDataset | None, url: str | None = None, owners: Sequence[str] = ()
) -> tuple[Chart, list[BiDataset]]:
    """A chart, and a dataset for each piece of SQL that it has of its own."""
    name, params = text(asset.get("slice_name")), parsed(asset.get("params"))
    if source is None:
        return Chart(key, name, url=url, owners=owners, doubt="its dataset was not found"), []
    controls = _Controls(key, source)
    unused = _UNUSED_IN_MODE.get(text(params.get("query_mode")), ())
    for control, value in params.items():
        if control not in unused:
            controls.add(str(control), value)
    if not (controls.shows or controls.counts or controls.filters):
        controls.doubt = controls.doubt or "its settings name no column or metric"
    shows = [Ref(source.dataset.key), *controls.shows]
    chart = Chart(key, name, shows, controls.filters, url, owners, controls.doubt, controls.counts)
    return chart, controls.datasets


def native_filters(metadata: Json, sources: Mapping[Any, SupersetDataset]) -> Iterator[Ref]:
    """`sources` go by their UUIDs in a bundle, and by their ids in the API."""
    for control in mappings(metadata.get("native_filter_configuration")):
        for target in mappings(control.get("targets")):
            source = sources.get(str(target.get("datasetUuid"))) or sources.get(str(target.get("datasetId")))
            if source and (column := text(mapping(target, "column").get("name"))):
                yield Ref(source.dataset.key, column)


class _Controls:
    def __init__(self, key: str, source: SupersetDataset) -> None:
        self.shows: list[Ref] = []
        self.counts: list[Ref] = []
        self.filters: list[Ref] = []
        self.datasets: list[BiDataset] = []
        self.doubt: str | None = None
        self._key = key
        self._source = source

    def add(self, control: str, value: object) -> None:
        """A mixed chart has each control twice, the second ending in `_b`."""
        control = control.removesuffix("_b")
        refs = self.filters if control in _FILTERS else self.shows
        is_known = control in _METRICS | _COLUMNS | _FILTERS
        for item in value if isinstance(value, list) else [value]:
            if control == "point_radius_fixed":
                item = mapping(item).get("value") if mapping(item).get("type") == "metric" else None
            elif control == "order_by_cols":
                item = next(iter(re.findall(r'"(.*)"', text(item))), None)
            if isinstance(item, dict) and (is_known or "expressionType" in item):
                self._add_adhoc(item, refs)
            elif not isinstance(item, str) or not item.strip() or item == "__timestamp":
                continue
            elif control in ("where", "having"):
                refs.append(self._expression(item))
            elif is_known:
                name = self._source.metrics.get(item, item) if control in _METRICS else item
                refs.append(Ref(self._source.dataset.key, name))
            elif item in self._source.names and not _PLAIN_SETTINGS.search(control.lower()):
                self.doubt = f"its control {control} may name a column"

    def _add_adhoc(self, item: Json, refs: list[Ref]) -> None:
        if item.get("expressionType") != "SIMPLE" and (sql := text(item.get("sqlExpression")).strip()):
            is_name = sql in self._source.names and sql not in self._source.metrics
            refs.append(Ref(self._source.dataset.key, sql) if is_name else self._expression(sql))
            return
        if subject := mapping(item, "subject"):
            self._add_adhoc(subject, refs)
        names = (mapping(item, "column").get("column_name"), item.get("subject"), *map(item.get, _NAME_KEYS))
        if refs is self.shows and text(item.get("aggregate")).startswith("COUNT"):
            refs = self.counts
        refs += (Ref(self._source.dataset.key, name) for name in texts(list(names)) if name)

    def _expression(self, written: str) -> Ref:
        dataset, (sql, doubt) = self._source.dataset, _without_jinja(written)
        query = expression_as_query(sql, dataset.name)
        assert dataset.source
        source = Sql(query, dataset.source.schema, dataset.source.database, {OWN_SOURCE: dataset.key})
        key = f"{self._key}/{len(self.datasets)}"
        self.datasets.append(replace(dataset, key=key, source=source, fields=(), filters=(), doubt=doubt))
        return Ref(key, ALL)


def _without_jinja(sql: str) -> tuple[str, str | None]:
    """With every optional part, and of several branches the first."""
    holes: list[str] = []

    def hole(found: re.Match[str]) -> str:
        holes.append(found[0])
        return VALUE

    has_choices = any(tag[1] in ("else", "elif", "macro", "include") for tag in _JINJA_TAG.finditer(sql))
    plain = filled(_JINJA_TAG.sub(" ", _OTHER_BRANCHES.sub(" ", sql)), _JINJA, hole)
    return plain, _TEMPLATED if holes or has_choices else None
