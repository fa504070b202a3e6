"""Makes what a reader returned into the fields, charts and dashboards that are stored."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import quote, urlsplit

from dbt_provenance.exchange.bi.content import ALL, Chart, Content, Dashboard, Ref, Sql
from dbt_provenance.exchange.bi.matching import Match, TableMatcher, written
from dbt_provenance.exchange.bi.queries import SHOWN, BiUse, FieldKey, TableRef, Uses
from dbt_provenance.exchange.bi.resolving import Resolver
from dbt_provenance.graph.consumers import ChartRead
from dbt_provenance.graph.dashboards import connected
from dbt_provenance.graph.graph import spelling
from dbt_provenance.graph.lineage import STAR
from dbt_provenance.graph.reports import Display, DisplayInput, digest
from dbt_provenance.words import one_line, printable

_LONGEST_NAME = 200


@dataclass(frozen=True)
class Resolved:
    displays: list[Display]
    """Without those that certainly have nothing to do with this warehouse."""
    unknown_tables: set[str]
    """Named by something, and not in the graph."""
    elsewhere: set[str]
    """The kinds of database that cannot be this warehouse."""


def resolve(tool: str, content: Content, matcher: TableMatcher, base_url: str | None = None) -> Resolved:
    return _Builder(tool, content, matcher, base_url).build()


class _Builder:
    def __init__(self, tool: str, content: Content, matcher: TableMatcher, base_url: str | None) -> None:
        self._tool = tool
        self._content = content
        self._matcher = matcher
        self._base_url = base_url
        self._resolver = Resolver(content, matcher)
        self._matches: dict[TableRef, list[Match]] = {}

    def build(self) -> Resolved:
        content, resolver = self._content, self._resolver
        found = [
            *((self._field(key), resolver.of_field(key)) for key in resolver.field_keys()),
            *(
                (self._shown(one), resolver.of_refs(one.shows, one.counts, one.filters, one.doubt))
                for one in content.charts
            ),
            *((self._dashboard(one), resolver.of_refs(filters=one.filters)) for one in content.dashboards),
            *self._unused_queries(),
        ]
        self._match(use for _, uses in found for use in uses)
        displays = {display.id: self._with_inputs(display, uses) for display, uses in found}
        parents = {key: [one.node for one in display.inputs] for key, display in displays.items()}
        datasets = {one.node for display in displays.values() for one in display.inputs if one.fqn}
        unresolved = (key for key, one in displays.items() if one.kind == "chart" and one.doubt)
        kept = connected(parents, datasets, unresolved)
        kinds = {
            one.dialect for one in content.datasets if one.source and not self._matcher.is_ours(one.dialect)
        }
        return Resolved(
            [
                display._replace(inputs=tuple(one for one in display.inputs if one.fqn or one.node in kept))
                for key, display in displays.items()
                if key in kept
            ],
            {written(one.table) for one, matches in self._matches.items() if not matches},
            set(map(self._matcher.dialect, kinds)),
        )

    def _unused_queries(self) -> Iterator[tuple[Display, Uses]]:
        """Saved SQL can break though no chart uses it, so it stands as a field under its own name."""
        for dataset in self._content.datasets:
            if isinstance(dataset.source, Sql) and dataset.key not in self._resolver.used:
                uses = self._resolver.of_refs([Ref(dataset.key, None if dataset.fields else ALL)])
                if not dataset.fields or any(use.reading.is_only_named for use in uses):
                    yield self._display("field", (dataset.key,), dataset.name), uses

    def _match(self, uses: Iterable[BiUse]) -> None:
        named: dict[TableRef, set[str]] = defaultdict(set)
        for parent, reading in uses:
            if isinstance(parent, TableRef):
                named[parent].add(reading.column or STAR)
        self._matches = {
            one: self._matcher.matches(one.table, columns - {STAR}) for one, columns in named.items()
        }

    def _with_inputs(self, display: Display, uses: Uses) -> Display:
        """What it reads through a field, it need not read again."""
        behind = self._resolver.through_fields(uses)
        doubts = sorted(filter(None, (use.reading.doubt for use in (*uses, *behind) if use.parent is None)))
        doubts += sorted(
            f"{written(use.parent.table)} is not in the graph"
            for use in (*uses, *behind)
            if isinstance(use.parent, TableRef) and not self._matches[use.parent]
        )
        inputs: dict[tuple[str, str | None], set[ChartRead]] = defaultdict(set)
        for parent, reading in _essential(uses, behind):
            if isinstance(parent, FieldKey) and (field := self._field(parent).id) != display.id:
                inputs[field, None].add(reading)
            for candidate, doubt in self._matches[parent] if isinstance(parent, TableRef) else ():
                column = reading.column and spelling(reading.column, candidate.columns)
                is_absent = candidate.columns and not column and reading.column not in (None, STAR)
                placed = (
                    ChartRead() if is_absent and doubt else reading._replace(column=column or reading.column)
                )
                inputs[str(candidate.node), candidate.fqn].add(placed._replace(doubt=reading.doubt or doubt))
        listed = (DisplayInput(*key, tuple(sorted(its, key=repr))) for key, its in inputs.items())
        ordered = sorted([*display.inputs, *listed], key=lambda one: one.node)
        return display._replace(inputs=tuple(ordered), doubt=doubts[0] if doubts else None)

    def _field(self, key: FieldKey) -> Display:
        return self._display("field", key, f"{self._resolver.datasets[key.dataset].name}.{key.name}")

    def _dashboard(self, dashboard: Dashboard) -> Display:
        charts = {self._chart_ids[key] for key in dashboard.charts if key in self._chart_ids}
        others = tuple(filter(None, map(self._link, dashboard.other_urls)))
        inputs = tuple(DisplayInput(one, None, (SHOWN,)) for one in charts)
        return self._shown(dashboard)._replace(inputs=inputs, other_urls=others)

    @cached_property
    def _chart_ids(self) -> Mapping[str, str]:
        return {one.key: self._shown(one).id for one in self._content.charts}

    def _shown(self, item: Chart | Dashboard) -> Display:
        display = self._display("chart" if isinstance(item, Chart) else "dashboard", (item.key,), item.name)
        owners = tuple(dict.fromkeys(filter(None, map(_plain, item.owners))))
        return display._replace(owners=owners, url=self._link(item.url))

    def _display(self, kind: Any, key: tuple[str, ...], name: str) -> Display:
        content, name = self._content, _plain(name) or f"Untitled {kind}"
        mark = digest("" if content.has_global_keys else content.name, list(key))[:8]
        return Display(
            f"{kind}.{self._tool}.{mark}.{name}", kind, name, self._tool, job_of(self._tool, content)
        )

    def _link(self, url: str | None) -> str | None:
        """A web address without a password, or else a path on a server that is not known."""
        if url and url.startswith("/") and not url.startswith("//"):
            url = (self._base_url or "").rstrip("/") + url
        try:
            parts = urlsplit(url or "")
        except ValueError:
            return None
        if parts.scheme not in ("http", "https") and (parts.scheme or parts.netloc or parts.path[:1] != "/"):
            return None
        whole = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
        return quote(whole, safe="%/:=&?~#+!$,;@*", errors="replace")


def job_of(tool: str, content: Content) -> str:
    return f"{tool}/{_plain(content.name)}"


def _plain(name: str) -> str:
    return one_line(printable(name), _LONGEST_NAME)


def _essential(uses: Uses, behind: set[BiUse]) -> Iterator[BiUse]:
    """Without what the fields behind them read, and what is named or doubted beside a stronger use."""
    taken = {
        (use.parent, (use.reading.column or "").casefold()) for use in (*uses, *behind) if use.reading.type
    }
    doubted = {use.parent for use in behind if use.reading.doubt}
    for use in sorted(uses, key=repr):
        parent, reading = use
        if reading.doubt and parent in doubted:
            continue
        if reading.doubt:
            doubted.add(parent)
        is_taken = reading.is_only_named and (parent, (reading.column or "").casefold()) in taken
        is_own_value = reading.type == "DIRECT" or (reading.type and isinstance(parent, FieldKey))
        if not is_taken and (is_own_value or use not in behind):
            yield use
