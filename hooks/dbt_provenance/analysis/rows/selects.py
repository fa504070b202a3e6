"""Turns one select into a stage. The warehouse still runs the model's own joins, filters and expressions."""

from collections.abc import Sequence

from sqlglot import exp

from dbt_provenance.analysis.rows import windows
from dbt_provenance.analysis.rows.constructs import STAGED, UntraceableError, decline_expressions, own_nodes
from dbt_provenance.analysis.rows.groups import keys_and_members
from dbt_provenance.analysis.rows.inputs import FromItem, NumberedInput
from dbt_provenance.analysis.rows.reading import positions
from dbt_provenance.analysis.rows.stages import NO_ROW, JoinSide, KeyLink, RowLink, Stage, Stages, nulls_of
from dbt_provenance.analysis.rows.stars import hide_numbers
from dbt_provenance.analysis.rows.tables import shorten_references
from dbt_provenance.analysis.rows.workspace import PREFIX
from dbt_provenance.errors import WarehouseError
from dbt_provenance.tracing.functions import is_windowed


class SelectRewriter:
    def __init__(self, stages: Stages, select: exp.Select, sources: Sequence[FromItem]) -> None:
        self._stages = stages
        self._engine = stages.engine
        self._select = select
        self._sources = sources
        self._inputs: list[NumberedInput] = []
        self._joins: list[exp.Join] = []

    def rewrite(self) -> Stage:
        if passed := self._passed_through():
            return passed
        select = self._select
        self._inputs = [self._read(source, source.stage) for source in self._sources if source.stage]
        self._joins = list(select.find_all(exp.Join, bfs=False))
        self._decline()
        hide_numbers(select, self._inputs, self._star_is_plain(), self._engine)
        distinct = select.args.get("distinct")
        merges = distinct is not None and not distinct.args.get("on")
        partitions, kept = windows.take_windows(select, self._inline)
        extras: dict[str, exp.Expr] = {} if kept is None else {windows.KEPT: kept}
        partition_columns = tuple(_add_columns(extras, "part", keys) for keys in partitions)
        links = [self._group_link(extras)] if self._is_grouped() else self._links(extras)
        stage = self._stage(extras, links)
        stage.partitions, stage.filtered = partition_columns, kept is not None
        return self._stages.distinct(stage) if merges else stage

    def _passed_through(self) -> Stage | None:
        """`select * from x`, which most models begin and end with, needs no stage of its own."""
        clauses = {name for name, value in self._select.args.items() if value}
        if clauses != {"expressions", "from_"} or len(self._sources) != 1:
            return None
        [source] = self._sources
        is_star = [self._engine.sql(each) for each in self._select.expressions] == ["*"]
        return source.stage if is_star and source.stage and source.columns == source.stage.columns else None

    def _read(self, source: FromItem, stage: Stage) -> NumberedInput:
        item = source.item
        alias = item.args["alias"].this if item.alias else item.this
        if not isinstance(alias, exp.Identifier):
            alias = exp.to_identifier(self._stages.new_name("source"))
        if isinstance(item, exp.Table):
            shorten_references(item)
        number = self._stages.new_name("row")
        query = stage.select(*stage.named(source.columns), exp.column("id").as_(number))
        read = exp.Subquery(this=query, alias=exp.TableAlias(this=alias.copy()), joins=item.args.get("joins"))
        item.replace(read)
        query.meta[STAGED] = True
        join = read.parent if isinstance(read.parent, exp.Join) else None
        return NumberedInput(alias, stage, source.columns, number, join)

    def _decline(self) -> None:
        decline_expressions(self._select)
        if any(join.method == "POSITIONAL" for join in self._joins):
            raise UntraceableError("a POSITIONAL join")
        aliases = {each.alias.name.lower() for each in self._inputs}
        outputs = {projection.alias.lower() for projection in self._select.expressions}
        for node in own_nodes(self._select):
            is_bare = isinstance(node, exp.Column) and not node.table
            if is_bare and node.name.lower() in aliases - outputs:
                if not any(each.has(node.name) for each in self._inputs):
                    raise UntraceableError(f"a whole row used as a value ({node.name})")
            elif isinstance(node, exp.Columns) and node.args.get("unpack") and not node.this.is_star:
                raise UntraceableError("an unpacked *COLUMNS pattern")

    def _star_is_plain(self) -> bool:
        merges_columns = any(join.args.get("using") or join.method for join in self._joins)
        return len(self._inputs) == len(self._sources) and not merges_columns

    def _inline(self, value: exp.Expr, entered: tuple[str, ...] = ()) -> exp.Expr:
        """A copy in which each name that only the select's outputs have is what it stands for."""
        outputs = {
            one.alias.lower(): one.this for one in self._select.expressions if isinstance(one, exp.Alias)
        }
        for alias in (node for node in own_nodes(self._select) if isinstance(node, exp.TableAlias)):
            for column in alias.columns:
                outputs.pop(column.name.lower(), None)

        def inlined(node: exp.Expr) -> exp.Expr:
            name = node.name.lower() if isinstance(node, exp.Column) and not node.table else ""
            if name not in outputs or name in entered or any(each.has(name) for each in self._inputs):
                return node
            return exp.paren(self._inline(outputs[name], (*entered, name)))

        return value.transform(inlined).unnest()

    def _literals(self) -> dict[int, exp.Expr]:
        nulls = {
            (table, each.columns[index].lower())
            for each in self._inputs
            for index in nulls_of(each.stage)
            for table in (each.alias.name.lower(), *([""] if len(self._sources) == 1 else []))
        }
        literals: dict[int, exp.Expr] = {}
        for index, projection in enumerate(self._select.expressions):
            if windows.expands(projection):
                break
            value = projection.unalias()
            if isinstance(value, exp.Null) or value.is_string:
                literals[index] = value
            elif isinstance(value, exp.Column) and (value.table.lower(), value.name.lower()) in nulls:
                literals[index] = exp.null()
        return literals

    def _is_grouped(self) -> bool:
        select = self._select
        if select.args.get("group") or select.args.get("having"):
            return True
        calls = [node for node in own_nodes(select) if isinstance(node, exp.Func)]
        if any(isinstance(call, exp.AggFunc) and not is_windowed(call) for call in calls):
            return True
        visible = [each for each in self._inputs if not each.only_filters]
        if not calls or not visible:
            return False
        # Only the warehouse knows every aggregate: it refuses a plain column beside one.
        try:
            self._describe(select.select(exp.column(visible[0].number)))
        except WarehouseError:
            return True
        return False

    def _links(self, extras: dict[str, exp.Expr]) -> list[RowLink | KeyLink]:
        links: list[RowLink | KeyLink] = []
        for read in self._inputs:
            if read.join and read.join.kind == "SEMI":
                links.append(self._semi_link(read, read.join, extras))
            else:
                [name] = _add_columns(
                    extras, "link", [NO_ROW if read.only_filters else exp.column(read.number)]
                )
                links.append(RowLink(name, read.stage, self._side(read)))
        return links

    def _group_link(self, extras: dict[str, exp.Expr]) -> KeyLink:
        """A second stage has the rows before they are grouped, each with its group's keys."""
        aliases_first = self._engine.dialect.FORCE_EARLY_ALIAS_REF_EXPANSION
        keys, members = keys_and_members(self._select, self._inline, aliases_first)
        names = _add_columns(extras, "key", keys)
        columns = {name: extras[name] for name in names}
        links = self._links(columns)
        if members.args.get("group"):
            numbers = [
                value for name, value in columns.items() if name not in names and value.find(exp.Column)
            ]
            members.args["group"].set("expressions", [*numbers, *members.args["group"].expressions])
        columns = columns or {"nothing": NO_ROW}
        stage = self._helper("members", members, columns, links)
        if names:
            self._describe(members.select(*_aliased(columns)))
        return KeyLink(names, stage, is_group=True)

    def _semi_link(self, read: NumberedInput, join: exp.Join, extras: dict[str, exp.Expr]) -> KeyLink:
        """A second stage has the same join as an inner one, and so the pairs of rows that match."""
        if join.parent is not self._select or len(self._inputs) < len(self._sources):
            raise UntraceableError("a SEMI join in parentheses, or beside generated rows")
        before = [each for each in self._inputs[: self._inputs.index(read)] if not each.only_filters]
        names = _add_columns(extras, "left", [exp.column(each.number) for each in before])
        joins = [one.copy() for one in self._select.args["joins"][: (join.index or 0) + 1]]
        joins[-1].set("kind", None)
        joins[-1].set("side", None)
        pairs = exp.Select(from_=self._select.args["from_"].copy(), joins=joins)
        columns = {**{name: extras[name] for name in names}, "link": exp.column(read.number)}
        return KeyLink(names, self._helper("pairs", pairs, columns, [RowLink("link", read.stage)]))

    def _helper(
        self, kind: str, query: exp.Select, columns: dict[str, exp.Expr], links: list[RowLink | KeyLink]
    ) -> Stage:
        sql = self._stages.numbered(query.select(*_aliased(columns)), list(columns))
        return Stage(self._stages.new_name(kind), (), sql, tuple(links))

    def _side(self, read: NumberedInput) -> JoinSide | None:
        """The outer or anti join, if any, that can leave this input without a row."""
        later = [each.join for each in self._inputs[self._inputs.index(read) + 1 :] if each.join]
        around = [join for join in self._joins if _holds(join.this, read.number)]
        joins = [join for join in reversed(around) if join.side in ("LEFT", "FULL") or join.kind == "ANTI"]
        joins += [join for join in later if join.side in ("RIGHT", "FULL")]
        if not joins:
            return None
        join = joins[0]
        using = ", ".join(name.name for name in join.args.get("using") or [])
        on = join.args.get("on")
        condition = f"on {self._engine.sql(on)}" if on else f"using ({using})" if using else ""
        words = [join.method, "anti" if join.kind == "ANTI" else join.side, "join"]
        return JoinSide(read.alias.name, " ".join(filter(None, words)).lower(), condition)

    def _stage(self, extras: dict[str, exp.Expr], links: Sequence[RowLink | KeyLink]) -> Stage:
        select = self._select.select(*_aliased(extras))
        described = self._describe(select)
        own = described[: len(described) - len(extras)]
        is_ours = [name.lower().startswith(PREFIX) for name in own]
        columns = tuple(name for name, ours in zip(own, is_ours, strict=True) if not ours)
        position = iter(positions(columns))
        aliases = [f"unused_{index}" if ours else next(position) for index, ours in enumerate(is_ours)]
        stage = Stage(self._stages.new_name("select"), columns, "", tuple(links), literals=self._literals())
        stage.sql = self._stages.numbered(select, [*aliases, *extras], nulls_of(stage))
        return stage

    def _describe(self, select: exp.Select) -> tuple[str, ...]:
        return self._stages.describe(select, [each.stage for each in self._inputs])


def _add_columns(columns: dict[str, exp.Expr], kind: str, values: Sequence[exp.Expr]) -> tuple[str, ...]:
    added = {f"{kind}_{len(columns) + index}": value for index, value in enumerate(values)}
    columns.update(added)
    return tuple(added)


def _aliased(columns: dict[str, exp.Expr]) -> list[exp.Expr]:
    return [
        exp.Alias(this=value.copy(), alias=exp.to_identifier(PREFIX + name))
        for name, value in columns.items()
    ]


def _holds(item: exp.Expr, number: str) -> bool:
    return any(alias.alias == number for alias in item.find_all(exp.Alias))
