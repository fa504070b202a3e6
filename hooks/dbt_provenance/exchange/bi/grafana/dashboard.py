"""A dashboard's SQL panels, variables and annotations, in the classic schema or in version 2."""

import re
from collections.abc import Iterator
from urllib.parse import quote

from dbt_provenance.exchange.bi.content import ALL, BiDataset, Chart, Content, Dashboard, Ref, Sql
from dbt_provenance.exchange.bi.documents import Json, mapping, mappings, text, texts
from dbt_provenance.exchange.bi.grafana.sql import Variable, variants
from dbt_provenance.exchange.ingest.refusals import BadEntryError
from dbt_provenance.graph.unique import unique
from dbt_provenance.warehouses.other_systems import dialect_of_connection

_SQL_KEYS = ("rawSql", "rawSQL", "rawQueryText", "queryText", "rawQuery", "query")
"""Each data source's plugin has its own."""
_is_sql = re.compile(r"(?i)(?:[\s(]|--[^\n]*\n|/\*(?:[^*]|\*(?!/))*\*/)*(?:select|with)\b").match


def content_of(document: Json, file_name: str) -> Content:
    board = mapping(document, "dashboard") or mapping(document, "spec") or document
    if not {"panels", "rows", "elements"} & board.keys():
        raise BadEntryError("it is no Grafana dashboard, as it has no panels")
    title = text(board.get("title")) or file_name
    uid = text(board.get("uid")) or text(mapping(document, "metadata").get("name"))
    url = f"/d/{quote(uid, safe='')}" if uid else None
    reader = _Reader(_classic(board) if "elements" in board else board)
    charts = list(reader.charts(url))
    author = text(mapping(document, "meta").get("createdBy"))
    owners = [author] if author not in ("", "Anonymous") else []
    dashboard = Dashboard("", title, [one.key for one in charts], list(reader.controls()), url, owners)
    return Content(uid or title, reader.datasets, charts, [dashboard])


class _Reader:
    def __init__(self, board: Json) -> None:
        self.datasets: list[BiDataset] = []
        self._board = board
        self._controls = mappings(mapping(board, "templating").get("list"))
        self._variables = {text(one.get("name")): _variable(one) for one in self._controls}
        self._plugins = {text(one.get("name")): text(one.get("query")) for one in self._controls}
        for one in mappings(board.get("__inputs")):
            self._plugins[text(one.get("name"))] = text(one.get("pluginId"))

    def charts(self, url: str | None) -> Iterator[Chart]:
        panels = list(self._panels(self._board))
        shown = [list(self._shown(panel)) for panel in panels]
        by_id = {str(panel.get("id")): refs for panel, refs in zip(panels, shown, strict=True)}
        for position, (panel, refs) in enumerate(zip(panels, shown, strict=True)):
            reused = (str(one["panelId"]) for one in mappings(panel.get("targets")) if "panelId" in one)
            refs = [*refs, *(ref for one in reused for ref in by_id.get(one, ()))]
            is_absent = "libraryPanel" in panel and "targets" not in panel
            number = panel.get("id")
            is_numbered = isinstance(number, int) and [one.get("id") for one in panels].count(number) == 1
            if refs or is_absent:
                yield Chart(
                    str(number) if is_numbered else f"at {position}",
                    text(panel.get("title")) or text(mapping(panel, "libraryPanel").get("name")),
                    refs,
                    url=f"{url}?viewPanel={number}" if url and is_numbered else None,
                    doubt="it is a library panel, which the file does not hold" if is_absent else None,
                )

    def controls(self) -> Iterator[Ref]:
        """What its variables and annotations query."""
        for one in (*self._controls, *mappings(mapping(self._board, "annotations").get("list"))):
            if one.get("type") not in ("custom", "constant", "textbox"):
                yield from self._query(mapping(one, "query") or mapping(one, "target") or one, one)

    def _panels(self, parent: Json) -> Iterator[Json]:
        """A collapsed row holds its panels, as every row did once."""
        library = self._board.get("__elements")
        elements = mappings(list(library.values()) if isinstance(library, dict) else library)
        for panel in (*mappings(parent.get("panels")), *mappings(parent.get("rows"))):
            uid = mapping(panel, "libraryPanel").get("uid")
            model = next((mapping(one, "model") for one in elements if uid and one.get("uid") == uid), {})
            yield {**panel, **model, "id": panel.get("id")}
            yield from self._panels(panel)

    def _shown(self, panel: Json) -> Iterator[Ref]:
        """A hidden query is run only for an expression."""
        targets = mappings(panel.get("targets"))
        has_expression = any("expression" in one for one in targets)
        for target in targets:
            if has_expression or not target.get("hide"):
                yield from self._query(target, panel)

    def _query(self, target: Json, parent: Json) -> Iterator[Ref]:
        plugin = self._plugin(target.get("datasource")) or self._plugin(parent.get("datasource"))
        written = ((key, text(target.get(key))) for key in _SQL_KEYS)
        sql = next((one for key, one in written if _is_sql(one) or (one.strip() and key == "rawSql")), None)
        # A panel that was moved to another kind of data source keeps its old SQL.
        if sql is None or (target.get("expr") and not dialect_of_connection(plugin)):
            return
        texts, doubt = variants(sql, self._variables)
        for one in texts:
            key = str(len(self.datasets))
            self.datasets.append(BiDataset(key, "its query", Sql(one), dialect=plugin, doubt=doubt))
            yield Ref(key, ALL)

    def _plugin(self, source: object) -> str | None:
        """A data source's type. One that is known by its name alone could be any."""
        kind = text(mapping(source).get("type"))
        variable = re.fullmatch(r"\$\{?(\w+)\}?", text(mapping(source).get("uid", source)))
        return (kind if kind != "datasource" else "") or (variable and self._plugins.get(variable[1])) or None


def _variable(control: Json) -> Variable:
    query, kind = text(control.get("query")), control.get("type")
    is_multi = bool(control.get("multi") or control.get("includeAll"))
    if kind == "custom":
        options = (one.rpartition(" : ")[2].strip() for one in re.split(r"(?<!\\),", query))
        return Variable(unique(one.replace("\\,", ",") for one in options), True, is_multi)
    if kind == "constant":
        return Variable([query], "${" not in query, is_multi)
    if kind == "interval":
        return Variable(["1"], True, is_multi)
    current = [one for one in texts(mapping(control, "current").get("value")) if one and one != "$__all"]
    return Variable(current, False, is_multi)


def _classic(board: Json) -> Json:
    """Version 2 wraps each thing as a `kind` and a `spec`."""

    def target(holder: Json) -> Json:
        query = mapping(holder, "query")
        kind = query.get("group") or mapping(holder, "datasource").get("type") or query.get("kind")
        own = mapping(query, "spec")
        legacy = {"query": own["__legacyStringValue"]} if "__legacyStringValue" in own else {}
        return {**own, **legacy, "datasource": {"type": kind}, "hide": holder.get("hidden")}

    def panel(spec: Json) -> Json:
        queries = mappings(mapping(spec, "data", "spec").get("queries"))
        return {**spec, **({"targets": [target(mapping(one, "spec")) for one in queries]} if queries else {})}

    def control(one: Json) -> Json:
        spec, kind = mapping(one, "spec"), text(one.get("kind")).removesuffix("Variable").lower()
        query = target(spec) if mapping(spec, "query") else spec.get("query")
        return {**spec, "type": "textbox" if kind == "text" else kind, "query": query}

    return {
        "panels": [panel(mapping(one, "spec")) for one in mapping(board, "elements").values()],
        "templating": {"list": list(map(control, mappings(board.get("variables"))))},
        "annotations": {"list": list(map(control, mappings(board.get("annotations"))))},
    }
