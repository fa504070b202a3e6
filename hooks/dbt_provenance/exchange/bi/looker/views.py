"""A model's views: where their rows come from, and what each field reads."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from dbt_provenance.exchange.bi.content import ALL, BiField, Ref, Sql
from dbt_provenance.exchange.bi.looker import liquid
from dbt_provenance.exchange.bi.looker.lookml import LookmlBlock
from dbt_provenance.graph.unique import unique
from dbt_provenance.iterables import reachable

_KINDS = ("dimension", "measure", "filter", "parameter", "dimension_group")
_SQL_KEYS = ("sql", "sql_start", "sql_end", "sql_latitude", "sql_longitude", "sql_distinct_key")
_FIELD_KEYS = (
    "required_fields",
    "order_by_field",
    "list_field",
    "start_location_field",
    "end_location_field",
    "based_on",
    "based_on_time",
)
_INTERVALS = ("seconds", "minutes", "hours", "days", "weeks", "months", "quarters", "years")
_TIMEFRAME = re.compile(
    r"raw|yesno|date(?:_only)?|time(?:_of_day)?|(?:hour|minute|second|millisecond|microsecond)\d*|hour_of_day"
    r"|day_of_(?:week|week_index|month|year)|week(?:_of_year)?|month_name"
    r"|(?:fiscal_)?(?:month(?:_num)?|quarter(?:_of_year)?|year)"
)
_REFERENCE = re.compile(
    r"\$\{\s*(?!TABLE\b)([\w.]+)(?:::\w+)?\s*\}((?:\.\w+|\.\"[^\"]*\"|::?\w+|\[[^\]]*\])*)"
)
_LIQUID_FIELD = re.compile(r"([\w.]+)\._(?:value|rendered_value|linked_value|filterable_value|link)\b")
_QUALIFIED = re.compile(r"'[^']*'|(?<![\w.}\"`])([A-Za-z_]\w*)\.[\"`]?(\w+)[\"`]?(?![\w(])")
_SUBQUERY = re.compile(r"\bselect\b", re.IGNORECASE)
_OWN_TABLE = re.compile(r"\$\{\s*TABLE\s*\}(\s*\.)?")


def split_name(name: str) -> tuple[str, str]:
    """The alias in `alias.field`, which may be left out, and the field."""
    alias, _, field_name = name.rpartition(".")
    return alias, field_name


@dataclass
class FieldInputs:
    """What a field or a join reads. A name is an explore's alias, or "" for its own view, and a field."""

    sql: list[str] = field(default_factory=list)
    names: list[tuple[str, str]] = field(default_factory=list)
    tables: dict[str, str] = field(default_factory=dict)
    doubt: str | None = None

    def add_names(self, names: list[str]) -> None:
        self.names += [split_name(name) for name in names if name]


class Views:
    def __init__(
        self, blocks: dict[str, LookmlBlock], aliases: Mapping[str, Sequence[str]], key: Callable[[str], str]
    ) -> None:
        """`aliases` gives the views that explores join under each name."""
        self.blocks, self.aliases, self.key = blocks, aliases, key
        self.fields = {name: dict(_fields_of(block)) for name, block in blocks.items()}
        self.queried: set[str] = set()
        """The derived tables that other SQL selects from."""
        self.inputs_of = cache(self._read_field)
        self._sources: dict[str, tuple[list[Sql], str | None]] = {}

    def field_names(self, view: str, name: str) -> list[str]:
        """The fields that a name means: a set's members, a timeframe's group, or an old name's field."""
        if name.endswith("*"):
            sets = self.blocks.get(view, LookmlBlock()).named("set")
            members = reachable([name], lambda each: sets.get(each[:-1], LookmlBlock()).all("fields"))
            return [found for each in members if each[-1] != "*" for found in self.field_names(view, each)]
        fields = self.fields.get(view, {})
        if name in fields:
            return [name]
        meant = (key for key, (kind, block) in fields.items() if _answers_to(name, key, kind, block))
        return [next(meant, name)]

    def refs(self, view: str, name: str) -> list[Ref]:
        found = map(split_name, self.field_names(view, name))
        return [Ref(self.key(other or view), field_name) for other, field_name in found]

    def _read_field(self, view: str, name: str) -> FieldInputs:
        inputs = FieldInputs()
        if name not in self.fields.get(view, {}):
            return inputs
        kind, block = self.fields[view][name]
        cases = [when.get("sql") for when in block.one("case").named("when").values()]
        sqls = [sql for sql in (*map(block.get, _SQL_KEYS), *cases) if sql]
        if not sqls and kind in ("dimension", "dimension_group") and block.get("type") != "distance":
            sqls = ["${TABLE}." + name.removesuffix("_*")]
        for sql in sqls:
            self.read_sql(inputs, sql, view, view.rpartition(".")[2])
        shown = [block.get("html"), *(link.get("url") for link in block.named("link").values())]
        inputs.add_names(_LIQUID_FIELD.findall(" ".join(shown)))
        inputs.add_names([*block.filtered(), *(each for key in _FIELD_KEYS for each in block.all(key))])
        inputs.names = [
            (alias, each)
            for alias, each in inputs.names
            if alias not in ("", view) or self.field_names(view, each) != [name]
        ]
        return inputs

    def read_sql(self, inputs: FieldInputs, sql: str, view: str, own_alias: str) -> None:
        """Add an expression, which is left with the bare columns of `view` and a null for all else."""

        def reference(found: re.Match[str]) -> str:
            inputs.add_names([found[1]])
            return "null"

        def qualified(found: re.Match[str]) -> str:
            if found[1] == own_alias:
                return found[0][len(own_alias) + 1 :]
            if found[1] not in self.aliases:
                return found[0]
            inputs.names.append((found[1], found[2]))
            return "null"

        versions, doubt = self._render(sql, view, inputs.tables)
        inputs.doubt = inputs.doubt or doubt
        for version in versions:
            version = _REFERENCE.sub(reference, version)
            if not _SUBQUERY.search(version):
                version = _QUALIFIED.sub(qualified, version)
            inputs.sql.append(_OWN_TABLE.sub(lambda found: "" if found[1] else "null", version))

    def field(self, view: str, name: str) -> BiField:
        inputs = self.inputs_of(view, name)
        block = self.fields[view][name][1]

        def refs(names: list[tuple[str, str]]) -> list[Ref]:
            return [
                ref
                for alias, each in names
                for other in ([view] if alias in ("", view) else self.aliases.get(alias, [alias]))
                for ref in self.refs(other, each)
            ]

        filtered = Counter(map(split_name, [*block.filtered(), *block.all("order_by_field")]))
        values = refs([*(Counter(inputs.names) - filtered)])
        reads = refs(inputs.names)
        if block.get("type") == "count":
            reads.append(Ref(self.key(view)))
        whole = replace(
            field_of(name, inputs, reads), filters=[ref for ref in reads if ref.field and ref not in values]
        )
        if block.get("type") == "count_distinct":
            return replace(whole, sql=whole.sql and f"count(distinct {whole.sql})", counts=values)
        return whole

    def sources(self, view: str) -> tuple[list[Sql], str | None]:
        """A query for each of the view's Liquid branches, and any doubt."""
        if view not in self._sources:
            self._sources[view] = ([], "its derived table selects from itself")
            self._sources[view] = self._find_sources(view)
        return self._sources[view]

    def _find_sources(self, view: str) -> tuple[list[Sql], str | None]:
        block = self.blocks[view]
        derived = block.one("derived_table")
        if derived.named("explore_source"):
            added = derived.one("explore_source").named("derived_column")
            columns = ["*", *(f"{column.get('sql', 'null')} as {name}" for name, column in added.items())]
            sql = f"select {', '.join(columns)} from explore_source"
            tables = {"explore_source": f"{self.key(view)} explore_source"}
        elif derived.get("sql"):
            # A leading comma continues the `with` in which Looker puts the tables that it selects from.
            sql, tables = re.sub(r"^,", "with ", derived.get("sql")), {}
        elif block.named("derived_table"):
            return [], "its derived table is made by statements of its own"
        else:
            sql, tables = "select * from " + block.get("sql_table_name", view), {}
        versions, doubt = self._render(sql, view, tables)
        return [Sql(version, datasets=tables) for version in versions], doubt

    def _render(self, sql: str, view: str, tables: dict[str, str]) -> liquid.RenderedLiquid:
        doubts: list[str | None] = []

        def parameter(name: str) -> list[str]:
            alias, _, name = name.rpartition(".")
            owner = self.aliases.get(alias, [alias])[0] if alias else view
            _, block = self.fields.get(owner, {}).get(name, ("", LookmlBlock({"type": ["unquoted"]})))
            if block.get("type") != "unquoted":
                return ["1" if block.get("type") == "number" else "'1'"]
            allowed = [each.get("value") for each in block.named("allowed_value").values()]
            return [value.replace("^_", "_") for value in allowed] or [liquid.UNKNOWN]

        def table(name: str) -> list[str]:
            if name not in self.blocks:
                doubts.append(f"it selects from the view {name}, which is not in the project")
                return [name]
            sources, doubt = self.sources(name)
            doubts.append(doubt)
            self.queried.add(name)
            names = {f"{name}__{n}": self.source_key(name, n) for n in range(len(sources))}
            tables.update(names)
            return list(names) or [name]

        versions, doubt = liquid.render(sql, parameter, table)
        return liquid.RenderedLiquid(versions, next(filter(None, [doubt, *doubts]), None))

    def source_key(self, view: str, number: int) -> str:
        return f"{self.key(view)} table {number + 1}"


def field_of(name: str, inputs: FieldInputs, reads: list[Ref]) -> BiField:
    sqls = unique(sql for sql in inputs.sql if sql != "null")
    whole = BiField(name, reads=unique(reads), doubt=inputs.doubt)
    if inputs.tables:
        # A field's SQL cannot name other datasets, so their rows and columns stand in for the subquery.
        return replace(
            whole,
            reads=[*whole.reads, *(Ref(key, ALL) for key in inputs.tables.values())],
            doubt="its SQL selects from another view",
        )
    if len(sqls) > 1:
        return replace(whole, sql=f"coalesce({', '.join(f'({sql})' for sql in sqls)})")
    return replace(whole, sql=sqls[0] if sqls else None)


def _fields_of(view: LookmlBlock) -> Iterator[tuple[str, tuple[str, LookmlBlock]]]:
    """A dimension group is one field. It may share its name with a dimension, and then ends in `_*`."""
    taken = set()
    for kind in _KINDS:
        for name, block in view.named(kind).items():
            yield f"{name}_*" if name in taken else name, (kind, block)
            taken.add(name)


def _answers_to(name: str, key: str, kind: str, block: LookmlBlock) -> bool:
    names = [key.removesuffix("_*"), *block.all("alias")]
    if kind != "dimension_group":
        return name in names
    if block.get("type") == "duration":
        return any(name == f"{interval}_{each}" for interval in _INTERVALS for each in names)
    return any(name.startswith(f"{each}_") and _TIMEFRAME.fullmatch(name[len(each) + 1 :]) for each in names)
