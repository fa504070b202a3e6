"""Statements that write a table. Their columns are the target's columns that they write."""

from collections.abc import Iterable, Iterator, Sequence

from sqlglot import exp

from dbt_provenance.graph.lineage import WRITING_CTE, Action
from dbt_provenance.tracing import names, sources, stars
from dbt_provenance.tracing.ctes import with_ctes
from dbt_provenance.tracing.functions import function_name
from dbt_provenance.tracing.joins import crossed
from dbt_provenance.tracing.projections import project
from dbt_provenance.tracing.references import path_of
from dbt_provenance.tracing.relations import Field, Name, RowSet
from dbt_provenance.tracing.scopes import Frame, Scope
from dbt_provenance.tracing.shapes import either
from dbt_provenance.tracing.syntax import unknown_in_query, unknown_part
from dbt_provenance.tracing.values import ONE_ROW, Role, Rows, Value, constant, derived

_ACTIONS: dict[type[exp.Expr], Action] = {
    exp.Create: "create",
    exp.Insert: "insert",
    exp.Update: "update",
    exp.Merge: "merge",
    exp.Delete: "delete",
    exp.TruncateTable: "delete",
    exp.Alter: "alter",
}
WRITES = tuple(_ACTIONS)


def action_of(node: exp.Expr) -> Action:
    return _ACTIONS.get(type(node), "create" if _into(node) else "query")


def _into(query: exp.Expr) -> exp.Expr | None:
    """The `into` of a union stands in its first branch."""
    while isinstance(query, exp.SetOperation):
        query = query.this
    return query.args.get("into")


def dropped_by(node: exp.Expr) -> tuple[str, ...]:
    """The columns that an `alter table` drops, or renames."""
    actions = node.actions if isinstance(node, exp.Alter) else []
    gone = (
        each
        for each in actions
        if isinstance(each, exp.RenameColumn) or each.text("kind").startswith("COLUMN")
    )
    return tuple(name.name for each in gone for name in (each.this or each).find_all(exp.Identifier))


def _written_table(node: exp.Expr) -> exp.Expr | None:
    if isinstance(node, exp.TruncateTable):
        return node.expressions[0] if len(node.expressions) == 1 else None
    holder = node if isinstance(node, WRITES) else _into(node)
    table = (holder.this or next(iter(holder.args.get("tables") or ()), None)) if holder else None
    return _named_in_from(node) or (table.this if isinstance(table, exp.Schema) else table)


def _named_in_from(node: exp.Expr) -> exp.Expr | None:
    """T-SQL's `update x set ... from t as x` and `delete x from t as x` name a table that they read."""
    if isinstance(node, exp.Update) and node.args.get("from_") and not node.this.alias:
        named, first = node.this, node.args["from_"].this
    elif isinstance(node, exp.Delete) and node.args.get("tables") and node.this:
        named, first = node.args["tables"][0], node.this
    else:
        return None
    for table in [first, *(join.this for join in first.args.get("joins") or ())]:
        is_alias = not named.db and table.alias.lower() == named.name.lower()
        if isinstance(table, exp.Table) and (is_alias or (not table.alias and table.parts == named.parts)):
            return table
    return None


def target_of(node: exp.Expr, scope: Scope) -> str | None:
    table = _written_table(node)
    path = sources.table_path(table, scope) if isinstance(table, exp.Table) else None
    candidates = scope.context.catalog.candidates(path) if path else []
    return candidates[0] if len(candidates) == 1 else None


def written_by(node: exp.Expr, target: str | None, outer: Scope) -> RowSet:
    scope = with_ctes(node, outer).inner()
    if target is None:
        return RowSet.opaque("cannot tell which table the statement writes")
    if reason := unknown_in_query(node) or unknown_part(_written_table(node) or node):
        return RowSet.opaque(reason)
    if isinstance(node, exp.Create):
        return _create(node, scope)
    if isinstance(node, exp.TruncateTable):
        return RowSet([], scope.recorded(Rows("truncate"), "filter", node, text=["TRUNCATE"]))
    if isinstance(node, exp.Alter):
        relation = _alter(node, scope)
    elif isinstance(node, exp.Insert):
        relation = _insert(node, target, scope)
    elif isinstance(node, exp.Merge):
        relation = _merge(node, target, scope)
    else:
        relation = _update_or_delete(node, scope)
    return relation.with_fields(_each_once(relation.fields, target, scope))


def returned_by(node: exp.Expr, scope: Scope) -> RowSet:
    """A CTE that writes. Its `returning` list reads the table that is written."""
    scope.context.doubts.append(WRITING_CTE)
    table, returning = _written_table(node), node.args.get("returning")
    if isinstance(node, (exp.Update, exp.Delete)):
        rows = _update_or_delete(node, scope).rows
    elif isinstance(node, exp.Insert) and table:
        scope.frame = sources.joined_item(table, scope)
        rows = scope.frame.relation.rows
    else:
        return RowSet.opaque(WRITING_CTE)
    items = returning.expressions if returning else ()
    return RowSet([field for item in items for field in project(item, scope)], rows)


def _listed(node: exp.Expr, scope: Scope) -> list[Name]:
    """The column list after a target's name."""
    if isinstance(node, exp.Table):
        return scope.rules.column_list(node.args.get("alias"))
    columns = (
        each for each in node.expressions if isinstance(each, (exp.Identifier, exp.ColumnDef, exp.Column))
    )
    return [scope.rules.name(column) for column in columns]


def _create(node: exp.Create, scope: Scope) -> RowSet:
    clone = node.args.get("clone")
    query = clone.this if clone else node.expression
    if not query and node.kind == "TABLE" and (empty := _empty_table(node, scope)):
        return empty
    if not query or node.kind not in ("TABLE", "VIEW"):
        return RowSet.opaque("the statement creates no table or view from a query")
    return sources.as_table(scope.query(query).renamed(_listed(node.this, scope)), None, scope)


def _empty_table(node: exp.Create, scope: Scope) -> RowSet | None:
    """A table of listed columns, or one that is `like` another. An external table has rows from the start."""
    if node.find(exp.ExternalProperty, exp.LocationProperty, exp.ComputedColumnConstraint):
        return None
    like = node.find(exp.LikeProperty)
    copied = scope.query(like.this).fields if like else ()
    listed = [Field(name, constant("NULL")) for name in _listed(node.this, scope)]
    fields = [*(field if field.gap else Field(field.name, constant("NULL")) for field in copied), *listed]
    return RowSet(fields, Rows("no rows")) if fields else None


def _alter(node: exp.Alter, scope: Scope) -> RowSet:
    """The columns that it adds, renames or recomputes."""
    scope.frame = sources.joined_item(node.this, scope)
    fields = []
    actions = [
        each
        for action in node.actions
        for each in (action.expressions if type(action) is exp.Schema else [action])
    ]
    name: exp.Expr
    for action in actions:
        if isinstance(action, exp.ColumnDef):
            given = action.find(exp.ComputedColumnConstraint, exp.DefaultColumnConstraint)
            name, written = action, given.this if given else exp.null()
        elif isinstance(action, exp.RenameColumn):
            name, written = action.args["to"], action.this
        elif isinstance(action, exp.AlterColumn) and action.args.get("using"):
            name, written = action, action.args["using"]
        elif isinstance(action, (exp.AlterColumn, exp.AddConstraint, exp.Drop)):
            continue
        else:
            return RowSet.opaque("this kind of alter statement is not supported")
        fields.append(scope.named(scope.rules.name(name), scope.value(written), written))
    return RowSet(fields, ONE_ROW)


def _insert(node: exp.Insert, target: str, scope: Scope) -> RowSet:
    query = node.expression or node.args.get("source")
    if not query:
        return RowSet([], Rows("default values"))
    relation = scope.query(query)
    if not node.args.get("by_name"):
        partition = node.this.find(exp.Partition) or node.args.get("partition")
        fixed = [each for each in partition.expressions if isinstance(each, exp.EQ)] if partition else []
        constants = list(_assignments(fixed, scope))
        relation = _into_columns(relation, _listed(node.this, scope), target, scope, taken=constants)
    if replaced := node.args.get("where"):
        # Databricks's `replace where` first deletes the rows that meet the condition.
        tested = [scope.beside(Frame.of(scope.context.catalog.open(target))).value(replaced)]
        rows = relation.rows.then("replace where", tested)
        relation = relation.with_rows(
            scope.recorded(rows, "filter", replaced, tested, ["REPLACE WHERE", replaced])
        )
    conflict = node.args.get("conflict")
    if not conflict or not conflict.expressions:
        return relation
    table = node.this.this if isinstance(node.this, exp.Schema) else node.this
    path = [scope.rules.name(table.args["alias"] if table.alias else table)]
    scope.frame = Frame.of(scope.context.catalog.open(target), path)
    excluded = Frame.of(relation, [Name.loose("excluded")])
    scope.frame = Frame(scope.frame.relation, crossed(scope.frame, excluded).sources)
    relation = relation.with_fields([*relation.fields, *_assignments(conflict.expressions, scope)])
    return relation.with_rows(_where(relation.rows, conflict, scope))


def _into_columns(
    relation: RowSet, listed: Sequence[Name], target: str, scope: Scope, taken: Sequence[Field] = ()
) -> RowSet:
    """Values go into the listed columns by position, or else into the table's own."""
    if not listed:
        columns = scope.context.catalog.columns(target)
        if columns is None:
            return RowSet.opaque(f"the columns of {target} are not known", relation.rows)
        fixed = {field.name.folded for field in taken}
        free = [Name.loose(column) for column in columns if column.lower() not in fixed]
        listed = free if relation.gaps else free[: len(relation.fields)]
    if len(relation.fields) != len(listed) and not relation.gaps:
        return RowSet.opaque(f"{len(relation.fields)} values go into {len(listed)} columns", relation.rows)
    return relation.with_fields([*relation.renamed(listed).fields[: len(listed)], *taken])


def _update_or_delete(node: exp.Expr, scope: Scope) -> RowSet:
    if isinstance(node, exp.Delete) and not node.this:
        scope.frame = sources.joined_item(node.args["tables"][0], scope)
    elif isinstance(node, exp.Delete) or not _named_in_from(node):
        scope.frame = sources.joined_item(node.this, scope)
    others = [node.args["from_"].this] if node.args.get("from_") else node.args.get("using") or []
    for other in others:
        scope.frame = crossed(scope.frame, sources.joined_item(other, scope, scope.frame))
    fields = list(_assignments(node.expressions, scope))
    return RowSet(fields, _where(scope.frame.relation.rows, node, scope))


def _where(rows: Rows, node: exp.Expr, scope: Scope) -> Rows:
    where = node.args.get("where")
    if not where:
        return rows
    tested = [scope.value(where.this)]
    return scope.recorded(rows.then("where", tested), "filter", where, tested, ["WHERE", where.this])


def _merge(node: exp.Merge, target: str, scope: Scope) -> RowSet:
    into, source = sources.joined_item(node.this, scope), sources.joined_item(node.args["using"], scope)
    both, incoming = scope.beside(crossed(into, source)), scope.beside(source)
    keys = [scope.rules.name(key) for key in node.args.get("using_cond") or ()]
    compared = [names.column_of(side.relation, key, scope).value for key in keys for side in (into, source)]
    if condition := node.args.get("on"):
        compared.append(both.value(condition))
    rows = both.frame.relation.rows.then("merge", compared, Role.JOIN)
    text = ["ON", condition] if condition else [f"USING ({', '.join(key.text for key in keys)})"]
    rows = both.recorded(rows, "join", node, compared, ["MERGE", node.args["using"].alias_or_name, *text])
    fields: list[Field] = []
    for when in node.args["whens"].expressions:
        # Where nothing matched, only one side has a row.
        visible = (
            both if when.args.get("matched") else scope.beside(into) if when.args.get("source") else incoming
        )
        if condition := when.args.get("condition"):
            tested = [visible.value(condition)]
            text = ["WHEN MATCHED AND" if when.args.get("matched") else "WHEN NOT MATCHED AND", condition]
            rows = visible.recorded(rows.then("when", tested), "filter", when, tested, text)
        action = when.args["then"]
        fields.extend(_merge_action(action, source.relation, into, target, visible))
        rows = _where(rows, action, visible)
    return RowSet(fields, rows)


def _merge_action(
    action: exp.Expr, source: RowSet, into: Frame, target: str, scope: Scope
) -> Iterable[Field]:
    if reason := unknown_part(action):
        return RowSet.opaque(reason).fields
    # The parser gives the star of `update *` outside a list.
    changes = action.args.get("expressions") if isinstance(action, exp.Update) else None
    if changes and isinstance(changes, list) and not changes[0].is_star:
        return _assignments(changes, scope)
    if not isinstance(action, (exp.Update, exp.Insert)):
        return ()
    if isinstance(action.expression, exp.Tuple):
        cells = action.expression.expressions
        places = action.this.expressions if action.this else []
        if len(places) == len(cells):
            pairs = zip(places, cells, strict=True)
            return [_assigned(place, scope.value(cell), cell, scope, into) for place, cell in pairs]
        values = [Field(Name.loose(""), scope.value(cell)) for cell in cells]
        listed = _listed(action.this, scope) if action.this else []
        return _into_columns(source.with_fields(values), listed, target, scope).fields
    if not (star := action.find(exp.Star)):
        return _into_columns(source, [], target, scope).fields
    if not (columns := scope.context.catalog.columns(target)):
        return stars.expand(star, scope.beside(Frame.of(source))).fields
    excluded = {each.name.lower() for each in star.args.get("except_") or ()}
    written = (Name.loose(column) for column in columns if column.lower() not in excluded)
    return [names.column_of(source, name, scope) for name in written]


def _assignments(items: Iterable[exp.Expr], scope: Scope) -> Iterator[Field]:
    for item in items:
        left, right = item.this, item.expression
        if not isinstance(left, exp.Tuple):
            yield _assigned(left, scope.value(right), right, scope, scope.frame)
            continue
        is_row = isinstance(right, exp.Tuple) or function_name(right) == "row"
        whole = None if is_row else scope.query_in(None, right)
        for position, column in enumerate(left.expressions):
            written = right if whole else right.expressions[position]
            value = whole.at(position + 1)._replace(rows=whole.rows) if whole else scope.value(written)
            yield _assigned(column, value, written, scope, scope.frame)


def _assigned(place: exp.Expr, value: Value, written: exp.Expr, scope: Scope, tables: Frame) -> Field:
    """The column that gets a value. Writing `s.field` or `items[i]` changes a part of `s` or `items`."""
    steps: list[str] = []
    subscripts: list[Value] = []
    while not (path := path_of(place, scope)) and isinstance(place, (exp.Paren, exp.Dot, exp.Bracket)):
        if isinstance(place, exp.Bracket):
            subscripts += map(scope.value, place.expressions)
        elif isinstance(place, exp.Dot):
            steps.append(place.name.lower())
        place = place.this
    column, *members = _without_table(
        path or [scope.rules.name(place.find(exp.Column) or place)], scope, tables
    )
    steps += [member.folded for member in members]
    is_part = steps or subscripts
    value = derived(f"set {'.'.join(steps)}", [value, *subscripts]) if is_part else value
    return scope.named(column, value, written)


def _without_table(path: list[Name], scope: Scope, tables: Frame) -> list[Name]:
    for length in range(len(path) - 1, 0, -1):
        for source in tables.sources_named(path[:length]):
            # Postgres allows no table's name here, so a column of the same name is what is meant.
            may_be_column = source.relation.named(path[0]) or source.relation.gaps
            if not (scope.rules.family == "postgres" and may_be_column):
                return path[length:]
    return path


def _each_once(fields: Sequence[Field], target: str, scope: Scope) -> list[Field]:
    """One column for all the clauses that write it, spelled as the target spells it."""
    spellings = {column.lower(): column for column in scope.context.catalog.columns(target) or ()}
    alike: dict[str, list[Field]] = {}
    for field in fields:
        alike.setdefault(field.name.key, []).append(field)
    return [
        first._replace(
            name=Name.loose(spellings.get(first.name.folded, first.name.text)),
            value=either([field.value for field in (first, *others)]),
        )
        for first, *others in alike.values()
    ]
