"""What Metabase's questions read, whether they were built in its editor or written in SQL."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from dbt_provenance.exchange.bi.content import BiDataset, BiField, Chart, Ref, Sql, Table
from dbt_provenance.exchange.bi.documents import Json, mapping, mappings, text
from dbt_provenance.exchange.bi.metabase.mbql import (
    MbqlStage,
    clauses_in,
    items,
    name_of,
    operator_of,
    options_of,
    stages_of,
    target_of,
)
from dbt_provenance.graph.unique import unique

_TAG = re.compile(r"\{\{\s*(.*?)\s*\}\}")
_COUNTING = ("count", "distinct", "cum-count", "count-where", "distinct-where", "share")
_DATABASE_KEYS = ("dbname", "db", "catalog", "project-id")
_DEEPEST_SNIPPET = 10


class Questions:
    """`look_up` gives what the API has at a path, or nothing if that is hidden or gone."""

    def __init__(self, cards: Iterable[Json], look_up: Callable[[str], Json]) -> None:
        self.datasets: dict[str, BiDataset] = {}
        self._look_up = look_up
        self._cards = {one["id"]: one for one in cards}
        self._results: dict[int, MbqlStage] = {}
        self._databases: dict[Any, Json] = {}
        self._tables: dict[Any, tuple[Json, Json]] = {}
        self._fields: dict[Any, Json] = {}
        self._saved: dict[tuple[str, Any], Json] = {}
        self._expanding: set[tuple[str, int]] = set()

    def chart(self, card: Json, url: str, owners: Sequence[str]) -> Chart:
        result = self._card(card["id"])
        counts = [ref for name in result.counts for ref in result.columns.get(name, ())]
        filters = [ref for ref in unique(result.filters) if ref not in result.shown]
        doubt = next(iter(result.doubts), None)
        return Chart(
            str(card["id"]), text(card.get("name")), result.shown, filters, url, owners, doubt, counts
        )

    def filtered_by(self, card_id: object, target: object) -> list[Ref]:
        """What a dashboard's filter reads. One that sets a variable adds nothing to what the SQL reads."""
        result = self._card(card_id) if isinstance(card_id, int) else MbqlStage()
        scratch = MbqlStage(result.columns, result.whole, is_native=result.is_native)
        return [*self._refs(target, scratch, {}, scratch), *scratch.filters]

    def _card(self, card_id: int) -> MbqlStage:
        if card_id not in self._results:
            self._results[card_id] = MbqlStage(
                doubts=["it builds on a question that is hidden, gone or itself"]
            )
            listed = self._cards.get(card_id, {})
            if query := mapping(listed or self._look_up(f"card/{card_id}"), "dataset_query"):
                database = self._database(query.get("database") or listed.get("database_id"))
                is_own = database.get("is_sample") or database.get("is_audit")
                self._results[card_id] = MbqlStage() if is_own else self._query(stages_of(query), database)
        return self._results[card_id]

    def _database(self, database_id: object) -> Json:
        if not isinstance(database_id, int) or database_id < 0:
            return {}
        if database_id not in self._databases:
            database = self._databases[database_id] = self._look_up(f"database/{database_id}/metadata")
            for table in mappings(database.get("tables")):
                self._tables[table.get("id")] = table, database
                for one in mappings(table.get("fields")):
                    self._fields[one.get("id")] = {**one, "table_id": table.get("id")}
                for kind in ("segment", "measure", "metric"):
                    for one in mappings(table.get(f"{kind}s")):
                        self._saved[kind, one.get("id")] = one
        return self._databases[database_id]

    def _query(self, stages: Sequence[Json], database: Json) -> MbqlStage:
        result = MbqlStage(doubts=["its query has no source"])
        for stage in stages:
            if stage.get("native"):
                result = self._native(stage, database)
            else:
                source = stage.get("source-table", f"card__{stage.get('source-card')}")
                result = self._built(stage, self._source(source) or result, database)
        return result

    def _source(self, source: object) -> MbqlStage | None:
        if card := re.fullmatch(r"card__(\d+)", text(source)):
            return self._card(int(card[1]))
        if not isinstance(source, int):
            return None
        if source not in self._tables:
            return MbqlStage(doubts=["its table is hidden from this account, or gone"])
        key, fields = self._table(source), mappings(self._tables[source][0].get("fields"))
        columns = {text(one.get("name")): [Ref(key, self._column_name(one))] for one in fields}
        return MbqlStage(columns, [key], [Ref(key)])

    def _table(self, table_id: int) -> str:
        table, database = self._tables[table_id]
        catalog, _, schema = text(table.get("schema")).rpartition(".")
        name, key = text(table.get("name")), f"table {table_id}"
        source = Table(name, schema or None, catalog or _database_name(database))
        self.datasets[key] = BiDataset(key, name, source, dialect=text(database.get("engine")))
        return key

    def _column_name(self, field: Json) -> str:
        """A key in a JSON column or a struct is a field of its own."""
        parent = self._fields.get(field.get("parent_id"), field)
        return text(next(iter(items(field.get("nfc_path"))), None)) or text(parent.get("name"))

    def _built(self, stage: Json, source: MbqlStage, database: Json) -> MbqlStage:
        inner = [ref for refs in source.computed.values() for ref in refs]
        result = MbqlStage(
            filters=[*source.filters, *inner, *map(Ref, source.whole)], doubts=list(source.doubts)
        )
        joins = {text(one.get("alias")): one for one in mappings(stage.get("joins"))}
        sides = {alias: self._joined(join, database) for alias, join in joins.items()}
        scope = MbqlStage(dict(source.columns), source.whole, is_native=source.is_native)

        def refs(clause: object) -> list[Ref]:
            return self._refs(clause, scope, sides, result)

        def add(clauses: object) -> None:
            for clause in filter(None, map(items, items(clauses))):
                target = target_of(clause)
                name = text(self._fields.get(target, {}).get("name", target))
                result.add(name, refs(clause))
                if alias := text(options_of(clause).get("join-alias")):
                    result.columns[f"{alias}__{name}"] = refs(clause)

        expressions = {
            text(options_of(one).get("lib/expression-name")): one for one in items(stage.get("expressions"))
        }
        # One may use another that comes after it.
        scope.columns.update({name: [] for name in expressions if name not in scope.columns})
        for _ in range(len(expressions)):
            for name, clause in expressions.items():
                scope.columns[name] = list(unique(refs(clause)))
        for alias, join in joins.items():
            result.filters += [*sides[alias].filters, *refs([join.get("conditions"), join.get("condition")])]
            result.doubts += sides[alias].doubts
        result.filters += refs([stage.get("filters"), stage.get("order-by")])
        if stage.get("aggregation") or stage.get("breakout"):
            add(stage.get("breakout"))
            result.filters += refs(stage.get("breakout"))
            for clause in items(stage.get("aggregation")):
                name = result.add(name_of(clause), refs([clause]))
                if operator_of([clause]) in _COUNTING:
                    result.counts.add(name)
            return result
        if stage.get("fields"):
            add(stage["fields"])
        else:
            result.columns, result.counts = dict(scope.columns), set(source.counts)
            result.whole, result.is_native = list(source.whole), source.is_native
        for alias, join in joins.items():
            add(join.get("fields"))
            if join.get("fields") == "all":
                result.whole += sides[alias].whole
                for name, its in sides[alias].columns.items():
                    result.columns[f"{alias}__{name}"] = its
                    result.add(name, its)
        return result

    def _joined(self, join: Json, database: Json) -> MbqlStage:
        source = {key: join[key] for key in ("stages", "source-table", "source-query") if key in join}
        return self._query(stages_of(source), database)

    def _refs(
        self, value: object, scope: MbqlStage, sides: dict[str, MbqlStage], result: MbqlStage
    ) -> list[Ref]:
        """The columns in some clauses. What else they bring with them is added to `result`."""
        found = []
        for clause in clauses_in(value):
            kind, target, options = clause[0], target_of(clause), options_of(clause)
            if kind in ("field", "field-id", "expression") and target is not None:
                source = sides.get(text(options.get("join-alias")), scope)
                if isinstance(through := options.get("source-field"), int):
                    key = self._fields.get(through, {})
                    ends = (through, key.get("fk_target_field_id"))
                    result.filters += (ref for end in ends for ref in self._field(end, MbqlStage(), result))
                    source = MbqlStage()
                found += self._field(target, source, result)
            elif kind in ("segment", "measure", "metric") and isinstance(target, int):
                found += self._definition(kind, target, result)
        return found

    def _field(self, target: object, source: MbqlStage, result: MbqlStage) -> list[Ref]:
        """A model in SQL may borrow a field's id for a column that comes from elsewhere."""
        known = self._fields.get(target) if isinstance(target, int) else None
        name = text(known.get("name") if known else target)
        if known and not source.is_native:
            return [Ref(self._table(known["table_id"]), self._column_name(known))]
        if name in source.columns:
            return source.columns[name]
        if name and len(source.whole) == 1:
            return [Ref(source.whole[0], name)]
        result.doubts.append("it uses a field that is hidden from this account, or gone")
        return []

    def _definition(self, kind: str, saved_id: int, result: MbqlStage) -> list[Ref]:
        """A metric was a thing of its own before it became a card."""
        saved = self._saved.get((kind, saved_id), {})
        if kind == "metric" and "definition" not in saved:
            saved = self._cards.get(saved_id) or self._look_up(f"card/{saved_id}")
        saved = saved or self._look_up(f"{kind}/{saved_id}")
        query = mapping(saved, "definition") or mapping(saved, "dataset_query")
        if not query or (kind, saved_id) in self._expanding:
            result.doubts.append(f"it uses a {kind} that is hidden from this account, or gone")
            return []
        stages = [{**one, "breakout": None, "order-by": None} for one in stages_of(query)]
        if not stages or not {"source-table", "source-card", "native"} & stages[0].keys():
            stages = [{**one, "source-table": saved.get("table_id")} for one in stages[:1]] + stages[1:]
        self._expanding.add((kind, saved_id))
        own = self._query(stages, {})
        self._expanding.remove((kind, saved_id))
        result.doubts += own.doubts
        result.filters += own.filters
        return [] if kind == "segment" else [ref for refs in own.computed.values() for ref in refs]

    def _native(self, stage: Json, database: Json) -> MbqlStage:
        key, result, others = f"query {len(self.datasets)}", MbqlStage(is_native=True), dict[str, str]()
        self.datasets[key] = BiDataset(key, "")
        tags = stage.get("template-tags")
        listed = mappings(tags) or [{"name": name, **mapping(tag)} for name, tag in mapping(tags).items()]
        by_name = {text(one.get("name")).replace(" ", ""): one for one in listed}

        def expanded(sql: str, depth: int) -> str:
            return _TAG.sub(
                lambda found: code_of(found[1], depth), re.sub(r"(?s)\[\[(.*?\}\}.*?)\]\]", r" \1 ", sql)
            )

        def code_of(name: str, depth: int) -> str:
            tag = by_name.get(name.replace(" ", ""), {})
            card = re.match(r"#(\d+)", name)
            if source := self._source(f"card__{card[1]}" if card else tag.get("table-id")):
                alias = f"source_{len(others)}"
                others[alias] = self._as_dataset(source, f"{key} {alias}", name, result)
                return f"(select * from {alias})" if card else alias
            if name.startswith("snippet"):
                content = self._snippet(tag.get("snippet-id")) if depth < _DEEPEST_SNIPPET else ""
                if not content:
                    result.doubts.append("it uses a snippet that is hidden from this account, or gone")
                return f"{expanded(content, depth + 1)}\n"
            column = [tag.get("dimension"), ["field", tag.get("field-id")]]
            result.filters += self._refs(column, MbqlStage(), {}, result)
            return "(1 = 1)" if tag.get("type") == "dimension" else "0"

        sql = Sql(expanded(text(stage.get("native")), 0), database=_database_name(database), datasets=others)
        self.datasets[key] = BiDataset(key, "its SQL", sql, dialect=text(database.get("engine")))
        result.whole.append(key)
        return result

    def _snippet(self, snippet_id: object) -> str:
        if not isinstance(snippet_id, int):
            return ""
        return text(self._look_up(f"native-query-snippet/{snippet_id}").get("content"))

    def _as_dataset(self, source: MbqlStage, key: str, name: str, result: MbqlStage) -> str:
        """For SQL to select from."""
        result.filters += source.filters
        result.doubts += source.doubts
        if len(source.whole) == 1 and not source.computed:
            return source.whole[0]
        fields = [BiField(column, reads=refs) for column, refs in source.columns.items()]
        self.datasets[key] = BiDataset(key, name, fields=fields)
        return key


def _database_name(database: Json) -> str | None:
    """Only an admin is shown a connection's details."""
    names = (text(mapping(database, "details").get(key)) for key in _DATABASE_KEYS)
    return next(filter(None, names), None)
