"""Follows a tool's charts through its fields and datasets, to what each of them reads directly."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from dbt_provenance.exchange.bi.content import (
    ALL,
    OWN_SOURCE,
    BiDataset,
    Content,
    Ref,
    Sql,
    Table,
    expression_as_query,
)
from dbt_provenance.exchange.bi.matching import TableMatcher
from dbt_provenance.exchange.bi.queries import (
    COUNTED,
    FILTERED,
    NAMED,
    SHOWN,
    BiUse,
    FieldKey,
    QueryResult,
    Uses,
    doubted,
    of_sql,
    of_table,
    through,
)
from dbt_provenance.graph.consumers import ChartRead
from dbt_provenance.graph.graph import spelling
from dbt_provenance.iterables import reachable


class Resolver:
    def __init__(self, content: Content, matcher: TableMatcher) -> None:
        self._matcher = matcher
        self.datasets = {one.key: one for one in content.datasets}
        self.used: set[str] = set()
        """The datasets that a chart or another dataset has drawn on so far."""
        self._fields = {one.key: {field.name: field for field in one.fields} for one in content.datasets}
        self._results: dict[str, QueryResult] = {}
        self._direct: dict[FieldKey, Uses] = {}
        self._behind: dict[str, Uses] = {}

    def field_keys(self) -> Iterator[FieldKey]:
        return (FieldKey(dataset, name) for dataset, fields in self._fields.items() for name in fields)

    def of_field(self, key: FieldKey) -> Uses:
        """What gives it its values and its rows. What its dataset's SQL only names is left to the charts."""
        if key not in self._direct:
            dataset, field = self.datasets[key.dataset], self._fields[key.dataset][key.name]
            uses = set(self._result(dataset).row_inputs)
            for ref in field.reads:
                how = FILTERED if ref in field.filters else COUNTED if ref in field.counts else SHOWN
                uses |= through(self._referred(ref, key), how)
            if field.sql:
                uses |= self._expression(dataset, field.sql.strip())
            if field.doubt:
                others = (one for ref in field.reads for one in self._tables_behind(ref.dataset))
                uses |= doubted([*self._tables_behind(dataset.key), *others], field.doubt)
            self._direct[key] = frozenset(uses)
        return self._direct[key]

    def of_refs(
        self,
        shows: Sequence[Ref] = (),
        counts: Sequence[Ref] = (),
        filters: Sequence[Ref] = (),
        doubt: str | None = None,
    ) -> Uses:
        """What a chart or a dashboard reads, with all that is needed to run the datasets that it draws on."""
        roles = ((shows, SHOWN), (counts, COUNTED), (filters, FILTERED))
        uses = {use for refs, how in roles for ref in refs for use in through(self._referred(ref), how)}
        touched = {ref.dataset for refs, _ in roles for ref in refs} & self.datasets.keys()
        done: set[str] = set()
        while fresh := (touched | self._datasets_in(uses)) - done:
            done |= fresh
            for dataset in (self.datasets[key] for key in fresh):
                uses.update(self._result(dataset).rows, self._filters(dataset))
                touched |= {ref.dataset for ref in dataset.filters} & self.datasets.keys()
        self.used |= done
        if doubt:
            uses |= doubted((use for key in done for use in self._tables_behind(key)), doubt)
        return frozenset(uses)

    def through_fields(self, uses: Iterable[BiUse]) -> set[BiUse]:
        """What the fields among the uses read, to any depth."""
        fields = reachable(_fields_among(uses), lambda key: _fields_among(self.of_field(key)))
        return {use for key in fields for use in self.of_field(key)}

    def _datasets_in(self, uses: set[BiUse]) -> set[str]:
        fields = _fields_among([*uses, *self.through_fields(uses)])
        refs = (ref for key in fields for ref in self._fields[key.dataset][key.name].reads)
        return {*(key.dataset for key in fields), *(ref.dataset for ref in refs)} & self.datasets.keys()

    def _filters(self, dataset: BiDataset) -> Uses:
        return through((use for ref in dataset.filters for use in self._referred(ref)), FILTERED)

    def _referred(self, ref: Ref, within: FieldKey | None = None) -> Uses:
        dataset = self.datasets.get(ref.dataset)
        if dataset is None:
            return doubted((), "it uses a dataset that was not found")
        fields = self._fields[ref.dataset]
        if ref.field is None:
            return self._result(dataset).row_inputs
        if ref.field == ALL:
            others = (FieldKey(dataset.key, name) for name in fields)
            return self._result(dataset).everything | {BiUse(key, SHOWN) for key in others if key != within}
        name = spelling(ref.field, fields)
        if name is None or FieldKey(dataset.key, name) == within:
            return self._column(dataset, ref.field)
        return frozenset([BiUse(FieldKey(dataset.key, name), SHOWN)])

    def _column(self, dataset: BiDataset, name: str) -> Uses:
        result = self._result(dataset)
        if (found := result.column(name)) is not None:
            return found
        if any(use.parent is None for use in result.rows):
            return result.rows
        behind = self._tables_behind(dataset.key)
        return doubted(behind, f"it uses a field that {dataset.name} does not have") if behind else behind

    def _expression(self, dataset: BiDataset, text: str) -> Uses:
        source = self._result(dataset)
        if spelling(text, source.columns) or not source.rows:
            return self._column(dataset, text)
        table = dataset.source.name if isinstance(dataset.source, Table) else ""
        sql = Sql(expression_as_query(text, table))
        if dataset.source:
            sql = replace(sql, schema=dataset.source.schema, database=dataset.source.database)
        own = replace(source, rows=source.row_inputs)
        dialect = self._matcher.dialect(dataset.dialect)
        result = of_sql(dataset.key, sql, dialect, self._matcher, {OWN_SOURCE: own}.get)
        return result.rows.union(*result.columns.values())

    def _result(self, dataset: BiDataset) -> QueryResult:
        if dataset.key not in self._results:
            self._results[dataset.key] = QueryResult(
                rows=doubted((), "its datasets refer to each other in a circle")
            )
            result = self._read(dataset)
            self._results[dataset.key] = result
            if dataset.doubt:
                rows = result.rows | doubted(self._tables_behind(dataset.key), dataset.doubt)
                self._results[dataset.key] = replace(result, rows=rows)
        return self._results[dataset.key]

    def _read(self, dataset: BiDataset) -> QueryResult:
        source, matcher = dataset.source, self._matcher
        if source is None or not matcher.is_ours(dataset.dialect):
            return QueryResult()
        if isinstance(source, Table):
            return of_table(dataset.key, source, matcher)

        def inner(name: str) -> QueryResult | None:
            key = spelling(name, source.datasets)
            return None if key is None else self._as_table(source.datasets[key])

        return of_sql(dataset.key, source, matcher.dialect(dataset.dialect), matcher, inner)

    def _as_table(self, key: str) -> QueryResult:
        """To the SQL of another dataset, a dataset's fields are columns too, after those of its source."""
        dataset = self.datasets.get(key)
        if dataset is None:
            return QueryResult(rows=doubted((), "it uses a dataset that was not found"))
        self.used.add(key)
        result = self._result(dataset)
        names = (name for name in self._fields[key] if not spelling(name, result.columns))
        fields = {name: frozenset([BiUse(FieldKey(key, name), SHOWN)]) for name in names}
        unused = through(self._tables_behind(key), NAMED) if dataset.source is None else frozenset()
        return replace(
            result, columns={**result.columns, **fields}, rows=result.rows | self._filters(dataset) | unused
        )

    def _tables_behind(self, key: str) -> Uses:
        """The tables of a dataset, and of those that it draws on."""
        if key not in self._behind:
            keys = reachable([key] if key in self.datasets else [], self._drawn_on)
            rows = (use for one in keys for use in self._result(self.datasets[one]).rows)
            self._behind[key] = frozenset(BiUse(use.parent, ChartRead()) for use in rows if use.parent)
        return self._behind[key]

    def _drawn_on(self, key: str) -> list[str]:
        dataset = self.datasets[key]
        read = (ref for field in dataset.fields for ref in field.reads) if dataset.source is None else ()
        return sorted({ref.dataset for ref in (*dataset.filters, *read)} & self.datasets.keys())


def _fields_among(uses: Iterable[BiUse]) -> list[FieldKey]:
    return [use.parent for use in uses if isinstance(use.parent, FieldKey)]
