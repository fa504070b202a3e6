"""Explores, the joins that a query on one needs, and each model's datasets."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from dbt_provenance.exchange.bi.content import BiDataset, BiField, Ref
from dbt_provenance.exchange.bi.looker.lookml import LookmlBlock, overlaid
from dbt_provenance.exchange.bi.looker.project import NO_MODEL, LookerModel
from dbt_provenance.exchange.bi.looker.views import FieldInputs, Views, field_of, split_name
from dbt_provenance.graph.unique import unique
from dbt_provenance.iterables import reachable

_UNNESTS = re.compile(r"\b(?:unnest|flatten|explode\w*)\s*\(", re.IGNORECASE)
_NEED_A_KEY = ("count", "sum", "average", "median", "percentile")
"""Measures that Looker computes over the primary key when a join repeats their rows."""


class Explore:
    def __init__(self, name: str, block: LookmlBlock, views: Views, doubt: str | None) -> None:
        self.name, self.block, self.views, self.doubt = name, block, views, doubt
        self.key = views.key(f"explore {name}")
        self.joins = block.named("join")
        self.view_of = aliases_of(name, block)
        self.base = next(iter(self.view_of))
        self.join_inputs = {alias: self._join(alias, join) for alias, join in self.joins.items()}
        self.always = self._always()

    def _join(self, alias: str, join: LookmlBlock) -> FieldInputs:
        inputs = FieldInputs()
        if raw := join.get("sql"):
            self._read(inputs, raw)
            inputs.sql.clear()
            if not _UNNESTS.search(raw):
                inputs.doubt = "its join is written as raw SQL"
        for key in ("sql_on", "sql_where", "sql_having", "sql_foreign_key"):
            self._read(inputs, join.get(key).replace("${TABLE}", alias if key == "sql_where" else self.base))
        if join.get("foreign_key") or join.get("sql_foreign_key"):
            inputs.add_names([join.get("foreign_key")])
            inputs.names += [(alias, name) for name in self._primary_key(alias)]
        return inputs

    def _always(self) -> FieldInputs:
        inputs, block = FieldInputs(), self.block
        self._read(inputs, block.get("sql_always_where"))
        self._read(inputs, block.get("sql_always_having"))
        inputs.add_names(block.one("always_filter").filtered())
        inputs.add_names([each.get("field") for each in block.named("access_filter").values()])
        if missing := block.all("missing"):
            inputs.doubt = f"the explore {missing[0]} is not in the project"
        return inputs

    def _read(self, inputs: FieldInputs, sql: str) -> None:
        self.views.read_sql(inputs, sql, self.view_of[self.base], self.base)

    def _primary_key(self, alias: str) -> list[str]:
        fields = self.views.fields.get(self.view_of[alias], {})
        return [name for name, (_, block) in fields.items() if block.get("primary_key") == "yes"]

    def refs(self, names: Iterable[tuple[str, str]]) -> Sequence[Ref]:
        return unique(
            ref
            for alias, name in names
            for ref in self.views.refs(self.view_of.get(alias or self.base, alias), name)
        )

    def dataset(self) -> BiDataset:
        """Its fields are its joins. It has the base view's source, for the columns that they name bare."""
        named = {f"join {alias}": inputs for alias, inputs in self.join_inputs.items()}
        if self.always != FieldInputs():
            named["filter"] = self.always
        base = self.view_of[self.base]
        fields = []
        for name, inputs in named.items():
            # A doubt falls on the tables of both sides.
            sides = [base, self.view_of.get(name.removeprefix("join "), base)] if inputs.doubt else []
            reads = [*self.refs(inputs.names), *(Ref(self.views.key(view)) for view in sides)]
            fields.append(field_of(name, inputs, reads))
        fields = [each if _names_columns(each) else replace(each, sql=None) for each in fields]
        sources = self.views.sources(base)[0] if base in self.views.blocks else []
        source = sources[0] if sources and any(each.sql for each in fields) else None
        return BiDataset(self.key, f"{self.name} explore", source, fields)

    def query(self, shown: list[str], filtered: list[str]) -> tuple[Sequence[Ref], Sequence[Ref]]:
        """What a query shows, filters and joins on. Looker joins only the views that it needs."""
        conditional = self.block.one("conditionally_filter")
        if not {*conditional.all("unless")} & {*filtered}:
            filtered = [*filtered, *conditional.filtered()]
        shows, filters = FieldInputs(), FieldInputs()
        shows.add_names(shown)
        filters.add_names(filtered)
        always = [(alias, "") for alias in (self.base, *self.block.all("always_join"))]
        needed = reachable([*always, *shows.names, *filters.names, *self.always.names], self._needs)
        aliases = [alias for alias, name in needed if not name and alias in self.view_of]
        keys = [
            (alias, key)
            for alias, name in needed
            if self._repeats(alias, name, aliases)
            for key in self._primary_key(alias)
        ]
        joined = [Ref(self.views.key(self.view_of[alias])) for alias in aliases]
        joined += [Ref(self.key, f"join {alias}") for alias in aliases if alias in self.joins]
        if self.always != FieldInputs():
            joined.append(Ref(self.key, "filter"))
        return self.refs(shows.names), unique([*self.refs([*filters.names, *keys]), *joined])

    def _needs(self, item: tuple[str, str]) -> Iterator[tuple[str, str]]:
        """A field needs its view and the fields that it reads. A view, with no field, needs its join's."""
        alias, name = item[0] or self.base, item[1]
        if not name:
            yield from self.join_inputs.get(alias, FieldInputs()).names
            yield from ((other, "") for other in self.joins.get(alias, LookmlBlock()).all("required_joins"))
            return
        yield alias, ""
        view = self.view_of.get(alias, alias)
        for each in self.views.field_names(view, name):
            other, _, field = each.rpartition(".")
            yield other or alias, field
            for other, read in self.views.inputs_of(view, each).names:
                yield alias if other in ("", view) else other, read

    def _repeats(self, alias: str, name: str, joined: list[str]) -> bool:
        kind, block = self.views.fields.get(self.view_of.get(alias, ""), {}).get(name, ("", LookmlBlock()))
        if kind != "measure" or block.get("type") not in _NEED_A_KEY:
            return False
        if alias != self.base and block.get("type") == "count":
            return True
        # Its rows repeat if many lead to one on the way from the base, or one leads to many elsewhere.
        on_the_way = reachable([(alias, "")], self._needs)
        sides = {
            each: self.joins[each].get("relationship", "many_to_one") for each in joined if each in self.joins
        }
        return any(
            side.startswith("many") if (each, "") in on_the_way else side.endswith("many")
            for each, side in sides.items()
        )


def _names_columns(field: BiField) -> bool:
    words = re.findall(r"[a-z_]\w*", re.sub(r"'[^']*'", "", field.sql or "").lower())
    return not {*words} <= {"null", "and", "or", "not", "is", "in", "between", "true", "false", "coalesce"}


def aliases_of(name: str, explore: LookmlBlock) -> dict[str, str]:
    """The view behind each alias, the base first. With a table of its own it is the view `explore.alias`."""
    base = explore.get("view_name", name)
    views = {}
    for alias, block in ((base, explore), *explore.named("join").items()):
        views[alias] = f"{name}.{alias}" if block.get("sql_table_name") else block.get("from", alias)
    return views


class _ModelReader:
    def __init__(self, model: LookerModel, own: set[str]) -> None:
        """`own` has the keys of what differs between models, which then start with the model's name."""
        blocks = dict(model.views)
        aliases: dict[str, Sequence[str]] = {}
        for name, explore in model.explores.items():
            for alias, view in aliases_of(name, explore).items():
                aliases[alias] = unique(aliases.get(alias, ()), [view])
                if "." in view:
                    join = explore.named("join").get(alias, explore)
                    table = LookmlBlock({"sql_table_name": join.all("sql_table_name")})
                    blocks[view] = overlaid(blocks.get(join.get("from", alias), LookmlBlock()), table)
        self.views = Views(blocks, aliases, lambda key: f"{model.name}::{key}" if key in own else key)
        self.explores = {
            name: Explore(name, block, self.views, model.doubt) for name, block in model.explores.items()
        }
        self.nested: dict[str, list[Ref]] = {}
        """Views that a join's raw SQL makes, each with the fields that it unnests."""
        for each in self.explores.values():
            for alias, join in each.joins.items():
                if "sql" in join.values:
                    names = [name for name in each.join_inputs[alias].names if name[0] != alias]
                    self.nested.setdefault(each.view_of[alias], []).extend(each.refs(names))

    def datasets(self) -> dict[str, list[BiDataset]]:
        """By the view or the explore that they come from."""
        views = self.views
        found = {name: list(self._view(name, block)) for name, block in views.blocks.items()}
        found |= {f"explore {name}": [explore.dataset()] for name, explore in self.explores.items()}
        for name in sorted(views.queried):
            sources, doubt = views.sources(name)
            found[f"table {name}"] = [
                BiDataset(views.source_key(name, n), name, source, doubt=doubt)
                for n, source in enumerate(sources)
            ]
        return found

    def _view(self, name: str, block: LookmlBlock) -> Iterator[BiDataset]:
        key = self.views.key(name)
        fields = [self.views.field(name, each) for each in self.views.fields[name]]
        missing = next((f"the view {each} is not in the project" for each in block.all("missing")), None)
        if not block.get("sql_table_name") and not block.named("derived_table"):
            if name in self.nested:
                yield BiDataset(key, name, None, [self._nested(name, each) for each in fields], doubt=missing)
                return
            if missing:
                # Its table is likely named there, so the one of its own name is only a guess.
                fields = [replace(each, sql=None) for each in fields]
            elif not any(map(_names_columns, fields)) and not any(Ref(key) in each.reads for each in fields):
                yield BiDataset(key, name, None, [replace(each, sql=None) for each in fields], doubt=missing)
                return
        for explore, source in block.one("derived_table").named("explore_source").items():
            yield self._native(f"{key} explore_source", name, explore, source)
        sources, doubt = self.views.sources(name)
        others = [f"{key} branch {number}" for number in range(2, len(sources) + 1)]
        own = [each for each in fields if _names_columns(each)]
        for other, sql in zip(others, sources[1:], strict=True):
            yield BiDataset(other, name, sql, [BiField(each.name, each.sql) for each in own])
        fields = [
            replace(each, reads=[*each.reads, *(Ref(other, each.name) for other in others)])
            if others and each in own
            else each
            for each in fields
        ]
        filters = [Ref(other) for other in others]
        yield BiDataset(key, name, sources[0] if sources else None, fields, filters, doubt=missing or doubt)

    def _nested(self, view: str, field: BiField) -> BiField:
        is_derived = not field.sql and field.reads
        return replace(
            field, sql=None, reads=unique([*field.reads, *([] if is_derived else self.nested[view])])
        )

    def _native(self, key: str, view: str, explore_name: str, source: LookmlBlock) -> BiDataset:
        """A derived table that is a query on an explore."""
        name = f"{view} explore_source"
        if not (explore := self.explores.get(explore_name)):
            return BiDataset(key, name, doubt=f"the explore {explore_name} is not in the project")
        columns = {each: block.get("field", each) for each, block in source.named("column").items()}
        bound = [each.get("to_field") for each in source.named("bind_filters").values()]
        custom = re.findall(r"\$\{([\w.]+)\}", source.get("expression_custom_filter"))
        shows, filters = explore.query(
            [*columns.values()], [*source.filtered(), *bound, *custom, *source.all("sorts")]
        )
        fields = [BiField(each, reads=explore.refs([split_name(field)])) for each, field in columns.items()]
        # Every column is in the one query, and its dimensions group the rows.
        return BiDataset(key, name, None, fields, unique(filters, shows))


def datasets_of(models: list[LookerModel]) -> tuple[list[BiDataset], dict[str, dict[str, Explore]]]:
    """All datasets, and each model's explores. Models share a view unless they see it differently."""
    own: dict[str, set[str]] = {model.name: set() for model in models}
    while True:
        readers = {model.name: _ModelReader(model, own[model.name]) for model in models}
        first: dict[str, list[BiDataset]] = {}
        is_settled = True
        for model, reader in readers.items():
            for name, datasets in reader.datasets().items():
                differs = datasets and first.setdefault(datasets[-1].key, datasets) != datasets
                view = name.removeprefix("table ")
                if differs and model != NO_MODEL and view not in own[model]:
                    own[model] = own[model] | {view}
                    is_settled = False
        if is_settled:
            explores = {model: reader.explores for model, reader in readers.items()}
            return list({each.key: each for group in first.values() for each in group}.values()), explores
