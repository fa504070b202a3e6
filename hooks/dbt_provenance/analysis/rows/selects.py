"""Turns one select into a stage. The warehouse still runs the model's own joins, filters and expressions."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlglot import exp, parse_one

from dbt_provenance.analysis.rows import windows
from dbt_provenance.analysis.rows.constructs import STAGED, UntraceableError, decline_expressions, own_nodes
from dbt_provenance.analysis.rows.stages import PREFIX, JoinSide, Link, Stage, Stages, positions
from dbt_provenance.errors import WarehouseError


@dataclass
class Source:
    """A FROM item. One that reads no table, such as VALUES or UNNEST, has no stage."""

    item: exp.Expr
    stage: Stage | None = None
    columns: tuple[str, ...] = ()


@dataclass
class Input:
    """A FROM item once it reads its stage, with the stage's row number as the extra column `number`."""

    alias: exp.Identifier
    stage: Stage
    columns: tuple[str, ...]
    number: str
    join: exp.Join | None
    """The join that brings it in. None for the first item."""

    @property
    def only_filters(self) -> bool:
        """The right of a semi or anti join gives the select no columns."""
        return self.join is not None and self.join.kind in ("SEMI", "ANTI")

    def column(self, name: str) -> exp.Column:
        return exp.Column(this=exp.to_identifier(name, quoted=True), table=self.alias.copy())

    def has(self, name: str) -> bool:
        return any(column.lower() == name.lower() for column in self.columns)


class SelectRewriter:
    def __init__(self, stages: Stages, select: exp.Select, sources: Sequence[Source]) -> None:
        self._stages = stages
        self._select = select
        self._sources = sources
        self._inputs: list[Input] = []
        self._joins: list[exp.Join] = []

    def rewrite(self) -> Stage:
        if passed := self._passed_through():
            return passed
        select = self._select
        self._inputs = [self._read(source, source.stage) for source in self._sources if source.stage]
        self._joins = list(select.find_all(exp.Join, bfs=False))
        self._decline()
        self._hide_numbers()
        distinct = select.args.get("distinct")
        merges = distinct is not None and not distinct.args.get("on")
        literals = self._literals()
        extras = windows.take_windows(select)
        grouped = self._is_grouped()
        links = [self._link(each, grouped, extras) for each in self._inputs]
        stage = self._stage(extras, links, grouped)
        stage.literals = literals
        return self._stages.distinct(stage) if merges else stage

    def _passed_through(self) -> Stage | None:
        """`select * from x`, which most models begin and end with, needs no stage of its own."""
        clauses = {name for name, value in self._select.args.items() if value}
        if clauses != {"expressions", "from_"} or len(self._sources) != 1:
            return None
        [source] = self._sources
        is_star = [self._stages.sql(each) for each in self._select.expressions] == ["*"]
        return source.stage if is_star and source.stage and source.columns == source.stage.columns else None

    def _read(self, source: Source, stage: Stage) -> Input:
        item = source.item
        alias = item.args["alias"].this if item.alias else item.this
        if not isinstance(alias, exp.Identifier):
            alias = exp.to_identifier(self._stages.new_name("source"))
        if isinstance(item, exp.Table) and item.db:
            self._shorten_references(item)
        number = self._stages.new_name("row")
        named = self._stages.named(stage, names=source.columns)
        query = parse_one(f"select {named}, id as {number} from {stage.rows}", dialect=self._stages.dialect)
        read = exp.Subquery(this=query, alias=exp.TableAlias(this=alias.copy()), joins=item.args.get("joins"))
        item.replace(read)
        query.meta[STAGED] = True
        join = read.parent if isinstance(read.parent, exp.Join) else None
        return Input(alias, stage, source.columns, number, join)

    def _shorten_references(self, table: exp.Table) -> None:
        """`schema.table.column` must become `table.column` now that the table is a subquery."""
        for column in self._select.find_all(exp.Column):
            if (column.db.lower(), column.table.lower()) == (table.db.lower(), table.name.lower()):
                column.set("db", None)
                column.set("catalog", None)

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

    def _hide_numbers(self) -> None:
        """Keep the row numbers out of every star. `_stage` drops any that still get through."""
        for star in [node for node in own_nodes(self._select) if isinstance(node, exp.Star)]:
            node = star.parent if isinstance(star.parent, exp.Column) else star
            if node is star and isinstance(star.parent, exp.Count):
                continue
            table = node.text("table").lower()
            covered = [
                each
                for each in self._inputs
                if not each.only_filters and table in ("", each.alias.name.lower())
            ]
            if self._stages.dialect == "duckdb":
                for each in covered:
                    star.append("except_", exp.column(each.number))
            elif covered and node.parent is not self._select:
                raise UntraceableError(f"a whole row used as a value ({self._stages.sql(node)})")
            elif covered and (table or self._star_is_plain()):
                node.replace([each.column(name) for each in covered for name in each.columns])

    def _star_is_plain(self) -> bool:
        merges_columns = any(join.args.get("using") or join.method for join in self._joins)
        return len(self._inputs) == len(self._sources) and not merges_columns

    def _literals(self) -> dict[int, str]:
        literals = {}
        for index, projection in enumerate(self._select.expressions):
            if windows.expands(projection):
                break
            value = projection.unalias()
            if isinstance(value, exp.Null) or value.is_string:
                literals[index] = self._stages.sql(value)
        return literals

    def _is_grouped(self) -> bool:
        select = self._select
        if select.args.get("group") or select.args.get("having"):
            return True
        calls = [node for node in own_nodes(select) if isinstance(node, exp.Func)]
        if any(isinstance(call, exp.AggFunc) and not windows.is_windowed(call) for call in calls):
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

    def _link(self, read: Input, grouped: bool, extras: dict[str, exp.Expr]) -> Link:
        name = f"link_{len(extras)}"
        number: exp.Expr = exp.column(read.number)
        is_semi = read.join is not None and read.join.kind == "SEMI"
        if read.join and is_semi:
            matches = exp.select(exp.ArrayAgg(this=number)).from_(read.join.this.copy())
            number = matches.where(self._condition(read, read.join)).subquery()
        elif read.only_filters:
            number = exp.cast(exp.null(), "bigint")
        if grouped:
            number = exp.Flatten(this=exp.ArrayAgg(this=number)) if is_semi else exp.ArrayAgg(this=number)
        extras[name] = number
        return Link(name, read.stage, many=grouped or is_semi, side=self._side(read))

    def _condition(self, read: Input, join: exp.Join) -> exp.Expr:
        """A join's condition, with USING and NATURAL spelled out."""
        if on := join.args.get("on"):
            return exp.paren(on)
        before = [each for each in self._inputs[: self._inputs.index(read)] if not each.only_filters]
        names = [name.name for name in join.args.get("using") or []] or read.columns
        return exp.and_(
            *(
                read.column(name).eq(exp.func("coalesce", *left))
                for name in names
                if (left := [each.column(name) for each in before if each.has(name)])
            )
        )

    def _side(self, read: Input) -> JoinSide | None:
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
        condition = f"on {self._stages.sql(on)}" if on else f"using ({using})" if using else "natural"
        return JoinSide(read.alias.name, f"{(join.side or join.kind).lower()} join", condition)

    def _stage(self, extras: dict[str, exp.Expr], links: list[Link], grouped: bool) -> Stage:
        select = self._select.select(*(value.as_(PREFIX + name) for name, value in extras.items()))
        described = self._describe(select)
        own = described[: len(described) - len(extras)]
        columns = tuple(name for name in own if not name.startswith(PREFIX))
        if grouped and len(columns) < len(own):
            raise UntraceableError("a column pattern in a select that groups")
        position = iter(positions(columns))
        aliases = [f"unused_{i}" if name.startswith(PREFIX) else next(position) for i, name in enumerate(own)]
        return Stage(
            self._stages.new_name("select"),
            columns,
            self._stages.numbered(self._stages.sql(select), [*aliases, *extras]),
            links=tuple(links),
            partitions=tuple(name for name in extras if name.startswith(windows.PARTITION)),
            filtered=windows.KEPT in extras,
        )

    def _describe(self, select: exp.Select) -> tuple[str, ...]:
        return self._stages.describe(self._stages.sql(select), [each.stage for each in self._inputs])


def _holds(item: exp.Expr, number: str) -> bool:
    return any(alias.alias == number for alias in item.find_all(exp.Alias))
