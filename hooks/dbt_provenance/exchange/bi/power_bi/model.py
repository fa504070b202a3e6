"""A semantic model's tables, columns and measures, and what a query on them reads."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from dbt_provenance.exchange.bi.content import BiDataset, BiField, Ref, Sql
from dbt_provenance.exchange.bi.documents import Json, mapping, mappings, text, texts
from dbt_provenance.exchange.bi.power_bi import dax
from dbt_provenance.exchange.bi.power_bi.m_tables import MTable, combined
from dbt_provenance.exchange.bi.power_bi.power_query import PowerQuery
from dbt_provenance.exchange.bi.power_bi.relationships import Relationships
from dbt_provenance.graph.unique import unique
from dbt_provenance.iterables import reachable

MEASURES = "[measures]"
"""The dataset of all measures. The table that a measure is listed under has no bearing on its value."""
_AUTOMATIC = ("LocalDateTable_", "DateTableTemplate_")
_COUNTS = ("COUNT", "COUNTA", "COUNTBLANK", "DISTINCTCOUNT", "DISTINCTCOUNTNOBLANK")
_BY_POSITION = ("UNION", "EXCEPT", "INTERSECT")


def code_of(value: object) -> str:
    """model.bim writes an expression as its lines, and TMDL's parser may wrap it in an object."""
    return "\n".join(texts(value.get("expression") if isinstance(value, dict) else value))


def _by_name(items: object) -> dict[str, Json]:
    return {text(each.get("name")): each for each in mappings(items)}


class TabularModel:
    def __init__(self, name: str, document: Json | None) -> None:
        self.name, self.is_known = name, document is not None
        document = document or {}
        self.tables = {
            k: v for k, v in _by_name(document.get("tables")).items() if not k.startswith(_AUTOMATIC)
        }
        self.columns = {
            table: {k: v for k, v in _by_name(each.get("columns")).items() if v.get("type") != "rowNumber"}
            for table, each in self.tables.items()
        }
        self._table_names = {table.casefold(): table for table in self.tables}
        self._column_names = {(t, c.casefold()): c for t, columns in self.columns.items() for c in columns}
        self._measures: dict[str, tuple[str, str]] = {}
        """By folded name: the name, and the table that it is listed under."""
        self.fields: dict[Ref, BiField] = {}
        self._filters: dict[str, list[Ref]] = {}
        self._doubts: dict[str, str | None] = {}
        self._switches: set[str] = set()
        """Field parameters and calculation groups, whose formulas run in the visual's own query."""
        written = mappings(document.get("relationships"))
        self._dates = {
            text(each.get("toTable")): Ref(text(each.get("fromTable")), text(each.get("fromColumn")))
            for each in written
            if text(each.get("toTable")).startswith(_AUTOMATIC)
        }
        related = [each for each in written if text(each.get("toTable")) not in self._dates]
        self.relationships = Relationships(related)
        queries = {name: code_of(each) for name, each in _by_name(document.get("expressions")).items()}
        for table, each in self.tables.items():
            for partition in mappings(each.get("partitions"))[:1]:
                if mapping(partition, "source").get("type") == "m":
                    queries.setdefault(table, code_of(partition["source"]))
        self._queries = PowerQuery(queries)
        listed = [(table, m) for table, each in self.tables.items() for m in mappings(each.get("measures"))]
        self.add_measures([*listed, *(("", each) for each in mappings(document.get("functions")))])
        for table in self.tables:
            self._add_table(table)
        self.secured = [
            ref
            for role in mappings(document.get("roles"))
            for table, permission in _by_name(role.get("tablePermissions")).items()
            for ref in self._named_in(dax.tokens_of(code_of(permission.get("filterExpression"))), table)
        ]
        """What row-level security filters by."""

    def add_measures(self, measures: list[tuple[str, Json]], report: str = "") -> dict[str, Ref]:
        """A report's own measures are named after it, since two reports may use one name."""
        names = {text(each.get("name")): (table, each) for table, each in measures}
        labels = {name: f"{name} ({report})" if report else name for name in names}
        before = dict(self._measures)
        self._measures |= {name.casefold(): (labels[name], table) for name, (table, _) in names.items()}
        for name, (table, measure) in names.items():
            kpi = mapping(measure, "kpi")
            parts = [
                measure,
                measure.get("formatStringDefinition"),
                *(v for k, v in kpi.items() if "Expression" in k),
            ]
            tokens = dax.tokens_of("\n".join(map(code_of, parts)))
            reads = self._named_in(tokens, table)
            seen = self._named_in([each for each in tokens if each.within not in _COUNTS], table, tokens)
            counts = [ref for ref in reads if ref.field and ref not in seen]
            self.fields[Ref(MEASURES, labels[name])] = BiField(labels[name], reads=reads, counts=counts)
        if report:
            self._measures = before
        return {name: Ref(MEASURES, label) for name, label in labels.items()}

    def ref(self, table: str, name: str) -> Ref:
        if table in self._dates:
            return self._dates[table]
        table = self._table_names.get(table.casefold(), table)
        if column := self._column_names.get((table, name.casefold())):
            return Ref(table, column)
        if measure := self._measures.get(name.casefold()):
            return Ref(MEASURES, measure[0])
        return Ref(table, name)

    def levels(self, table: str, hierarchy: str, level: str | None) -> Sequence[Ref]:
        found = _by_name(self.tables.get(table, {}).get("hierarchies")).get(hierarchy, {})
        levels = [each for name, each in _by_name(found.get("levels")).items() if level in (name, None)]
        return [self.ref(table, text(each.get("column"))) for each in levels] or [self.ref(table, hierarchy)]

    def _named_in(
        self, tokens: list[dax.DaxToken], home: str, around: Iterable[dax.DaxToken] = ()
    ) -> Sequence[Ref]:
        """`around` is the rest of the expression, whose tables an unqualified column may belong to."""
        everything = [*tokens, *around]
        written = (
            each.table if each.kind == "field" else each.value
            for each in everything
            if each.kind in ("field", "table", "bare")
        )
        tables = unique(self._table_names[n.casefold()] for n in written if n.casefold() in self._table_names)
        made = {each.value.casefold() for each in everything if each.kind == "text"}
        refs: list[Ref] = []
        for token in tokens:
            folded = token.value.casefold()
            if token.kind == "field" and (token.is_quoted or token.table.casefold() in self._table_names):
                refs.append(self.ref(token.table, token.value))
            elif token.kind in ("field", "call") and folded in self._measures:
                is_function = not self._measures[folded][1]
                if is_function == (token.kind == "call"):
                    refs.append(Ref(MEASURES, self._measures[folded][0]))
                if token.kind == "field" and (home, folded) in self._column_names:
                    refs.append(Ref(home, self._column_names[home, folded]))
            elif token.kind == "field":
                owners = [each for each in tables if (each, folded) in self._column_names]
                if (home, folded) in self._column_names and not owners:
                    owners.append(home)
                refs += [Ref(each, self._column_names[each, folded]) for each in owners]
                is_local = (
                    folded in made or re.fullmatch(r"value\d*|date", folded) or _lists_the_model(everything)
                )
                if not (owners or is_local):
                    refs.append(Ref(home or MEASURES, token.value))
            elif token.kind in ("table", "bare") and (folded in self._table_names or token.kind == "table"):
                table = self._table_names.get(folded, token.value)
                refs.append(Ref(table))
                if token.within in ("DISTINCT", *_BY_POSITION):
                    refs += [Ref(table, column) for column in self.columns.get(table, ())]
        return unique(refs)

    def _add_table(self, table: str) -> None:
        written = self.tables[table]
        sources = [mapping(each, "source") for each in mappings(written.get("partitions"))]
        if policy := code_of(mapping(written, "refreshPolicy").get("sourceExpression")):
            sources.append({"type": "m", "expression": policy})
        items = mappings(mapping(written, "calculationGroup").get("calculationItems"))
        formulas = [*items, *(each for each in sources if each.get("type") == "calculated")]
        tokens = dax.tokens_of("\n".join(map(code_of, formulas)))
        everything = [ref for ref in self._named_in(tokens, "") if ref.dataset != table]
        loaded_from = combined([self._partition(each) for each in sources])
        self._filters[table] = [*loaded_from.filters, *everything]
        self._doubts[table] = loaded_from.doubt
        if items or any(each.kind == "call" and each.value.upper() == "NAMEOF" for each in tokens):
            self._switches.add(table)
        for name, column in self.columns[table].items():
            origin = text(column.get("sourceColumn")) or name
            if expression := code_of(column):
                reads = self._named_in(dax.tokens_of(expression), table, [dax.DaxToken("table", table)])
            elif formulas:
                reads = self._calculated(origin, tokens, everything)
            else:
                reads = loaded_from.column(origin)
            others = (
                column.get("sortByColumn"),
                mapping(column, "relatedColumnDetails").get("groupByColumn"),
            )
            reads = [*reads, *(self.ref(table, text(each)) for each in others if each)]
            self.fields[Ref(table, name)] = BiField(
                name, reads=[r for r in unique(reads) if r != Ref(table, name)]
            )
        loaded = {ref for name in self.columns[table] for ref in self.fields[Ref(table, name)].reads}
        if unloaded := [ref for ref in loaded_from.named if ref.field and ref not in loaded]:
            self.fields[Ref(table, "(Power Query steps)")] = BiField("(Power Query steps)", reads=unloaded)

    def _partition(self, source: Json) -> MTable:
        match source.get("type"):
            case "m":
                return self._queries.table(code_of(source))
            case "entity":
                connection, schema = text(source.get("expressionSource")), text(source.get("schemaName"))
                return self._queries.entity(connection, schema or None, text(source.get("entityName")))
            case "query" | None if "query" in source:
                return self._queries.source(Sql(code_of(source["query"])), None)
            case "calculated" | "calculationGroup" | "policyRange":
                return MTable()
        return MTable(doubt="its source is not a database that can be followed")

    def _calculated(self, origin: str, tokens: list[dax.DaxToken], everything: list[Ref]) -> Sequence[Ref]:
        """A calculated table's column keeps a column of another table, or is named in the expression."""
        if any(each.kind == "call" and each.value.upper() in _BY_POSITION for each in tokens):
            return everything
        found = next(
            (each for each in dax.tokens_of(origin) if each.kind == "field"), dax.DaxToken("", origin)
        )
        if found.table and self.ref(found.table, found.value).field in self.columns.get(found.table, ()):
            return [self.ref(found.table, found.value)]
        definitions = list(dax.definitions_of(found.value, tokens))
        if definitions and all(
            not any(t.kind in ("bare", "text") or (t.kind == "field" and not t.table) for t in each)
            for each in definitions
        ):
            return [ref for each in definitions for ref in self._named_in(each, "", tokens)]
        kept = (Ref(ref.dataset, found.value) for ref in everything if ref.dataset in self.tables)
        return [*everything, *(ref for ref in kept if ref.field in self.columns[ref.dataset])]

    def behind(self, refs: Iterable[Ref], *, is_through_measures: bool = True) -> Sequence[Ref]:
        """These, and all that they read through measures, field parameters and calculation groups."""

        def reads(ref: Ref) -> Iterable[Ref]:
            is_live = is_through_measures if ref.dataset == MEASURES else ref.dataset in self._switches
            return self.fields[ref].reads if is_live and ref in self.fields else ()

        return reachable(refs, reads)

    def joins(self, refs: Iterable[Ref]) -> Sequence[Ref]:
        named = self.behind(refs)
        tables = unique(ref.dataset for ref in named if ref.dataset in self.tables)
        return self.relationships.keys(tables, tables, set(named)) if len(tables) > 1 else []

    def indirect_inputs(self, own: Sequence[Ref], around: Sequence[Ref]) -> Sequence[Ref]:
        """A visual's indirect dependencies: the filters `around` it that reach it, and their keys."""
        tables = {ref.dataset for ref in self.behind(own) if ref.dataset in self.tables}
        reach = {table: self.relationships.filtered_by(table) for table in sorted(tables)}
        if len(tables) > 1 and not any(tables.intersection(each[1:]) for each in reach.values()):
            # Columns of tables that do not filter each other are paired through a table that both filter.
            is_measured = any(ref.dataset == MEASURES for ref in own)
            shared = set() if is_measured else set.intersection(*map(set, reach.values()))
            own, tables = [*own, *map(Ref, sorted(shared))], tables | shared
        reaching = [
            ref
            for ref in around
            if ref.dataset == MEASURES
            or "calculationGroup" in self.tables.get(ref.dataset, ())
            or tables.intersection(self.relationships.filtered_by(ref.dataset))
        ]
        named = self.behind([*own, *reaching])
        # What filters inside a measure is that measure's own affair.
        grouping = self.behind([*own, *reaching], is_through_measures=False)
        starts = unique(ref.dataset for ref in grouping if ref.dataset in self.tables)
        return unique([*reaching, *self.relationships.keys(starts, sorted(tables), set(named))])

    def datasets(self) -> list[BiDataset]:
        if not self.is_known:
            return [BiDataset(MEASURES, self.name, doubt="its semantic model is not in the project")]
        fields: dict[str, list[BiField]] = {table: [] for table in (*self.tables, MEASURES)}
        for ref, field in self.fields.items():
            joins = self.joins([ref, *field.reads]) if not self._is_loaded(ref) else []
            keys = [key for key in joins if key != ref and key not in field.reads]
            fields[ref.dataset].append(replace(field, reads=[*field.reads, *keys], filters=keys))
        tables = []
        for table, own in self._filters.items():
            filters = unique(own, self.joins(own))
            tables.append(BiDataset(table, table, None, fields[table], filters, doubt=self._doubts[table]))
        return [
            *tables,
            BiDataset(MEASURES, self.name, None, fields[MEASURES]),
            *self._queries.sources.values(),
        ]

    def _is_loaded(self, ref: Ref) -> bool:
        return ref.dataset != MEASURES and not code_of(self.columns[ref.dataset].get(ref.field or ""))


def _lists_the_model(tokens: list[dax.DaxToken]) -> bool:
    return any(token.kind == "call" and token.value.upper().startswith("INFO.") for token in tokens)
