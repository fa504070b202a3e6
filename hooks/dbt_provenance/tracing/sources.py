"""The `from` clause: tables, CTEs, subqueries and whatever else can stand there."""

from collections.abc import Sequence

from sqlglot import exp

from dbt_provenance.tracing import elements, feeds, files, names, pivots, sequences, table_functions
from dbt_provenance.tracing.functions import function_name
from dbt_provenance.tracing.joins import crossed, disambiguated, join_text, joined, offer_aliases
from dbt_provenance.tracing.relations import Name, RowSet
from dbt_provenance.tracing.scopes import NO_TABLES, Frame, Scope
from dbt_provenance.tracing.steps import Block
from dbt_provenance.tracing.syntax import unknown_part

_NAME_TABLES = ("identifier", "dynamicidentifier", "query_table")
_JOIN_WORDS = ("on", "using", "side", "kind", "method")


def from_clause(select: exp.Expr, scope: Scope) -> Frame:
    clause = select.args.get("from_")
    frame = joined_item(clause.this, scope) if clause else NO_TABLES
    # The parser keeps lateral views apart from joins, and a join's condition may name their columns.
    joins, views = select.args.get("joins") or [], select.args.get("laterals") or []
    if match := select.args.get("match"):
        if joins and _position(joins[0]) < _position(match):
            return Frame.of(RowSet.opaque("match_recognize after a join is not supported"))
        frame = _aliased(sequences.matched(frame.relation, match, scope), match, scope)
    if not views:
        return _with_pivots(with_joins(frame, joins, scope), select, scope)
    early = [view for view in views if joins and _position(view) < _position(joins[0])]
    frame = with_joins(_with_views(frame, early, scope), joins, scope)
    frame = _with_views(frame, views[len(early) :], scope)
    return _with_pivots(frame, select, scope)


def _position(node: exp.Expr) -> int:
    return int(min((each.meta.get("start", 0) for each in node.find_all(exp.Identifier)), default=0))


def _with_views(frame: Frame, views: Sequence[exp.Expr], scope: Scope) -> Frame:
    for view in views:
        frame = crossed(frame, _item(view, frame, scope))
    return frame


def _with_pivots(frame: Frame, node: exp.Expr, scope: Scope) -> Frame:
    for pivot in node.args.get("pivots") or ():
        relation = pivots.pivoted(frame, pivot, scope)
        own = [source.path for sources in frame.sources.values() for source in sources]
        frame = _aliased(relation, pivot, scope, own[0] if len(own) == 1 else ())
    return frame


def joined_item(node: exp.Expr, scope: Scope, before: Frame = NO_TABLES) -> Frame:
    """An item, with the joins that the parser hangs on it when they stand in parentheses."""
    frame = _with_pivots(_item(node, before, scope), node, scope)
    return with_joins(frame, node.args.get("joins") or (), scope, before)


def with_joins(frame: Frame, joins: Sequence[exp.Join], scope: Scope, around: Frame = NO_TABLES) -> Frame:
    if not joins:
        return frame
    earlier = NO_TABLES
    seen = set(frame.relation.logics)
    for position, join in enumerate(joins):
        so_far = crossed(earlier, frame)
        right = joined_item(join.this, scope, crossed(around, so_far))
        if reason := unknown_part(join):
            right = Frame(RowSet.opaque(reason, right.relation.rows), {})
        right = disambiguated(right, seen, position)
        if any(map(join.args.get, _JOIN_WORDS)):
            frame = joined(frame, right, join, earlier, scope)
        else:
            rows = scope.recorded(
                right.relation.rows.marked("cross join"), "join", join, text=join_text(join)
            )
            earlier, frame = so_far, Frame(right.relation.with_rows(rows), right.sources)
        if join.args.get("pivots"):
            earlier, frame = NO_TABLES, _with_pivots(crossed(earlier, frame), join, scope)
    return crossed(earlier, frame)


def _item(node: exp.Expr, before: Frame, scope: Scope) -> Frame:
    """`before` is what stands to its left, which a lateral item can read."""
    if reason := unknown_part(node):
        return _aliased(RowSet.opaque(reason), node, scope)
    if node.key == "stream":
        return joined_item(node.this, scope, before)
    if isinstance(node, (exp.Table, exp.TableFromRows)):
        return _table(node, scope.beside(before))
    if isinstance(node, exp.MatchRecognize):
        # Older parsers hang it on the select instead.
        return _aliased(sequences.matched(_item(node.this, before, scope).relation, node, scope), node, scope)
    if isinstance(node, exp.Subquery) and _is_parenthesised_join(node):
        frame = joined_item(node.this, scope, before)
        return _aliased(frame.relation, node, scope) if node.alias else frame
    if isinstance(node, (exp.Subquery, exp.Values, exp.Select)):
        neighbours = scope.beside(before if scope.rules.subqueries_are_lateral else NO_TABLES)
        neighbours.is_last_resort = True
        return _aliased(neighbours.query_in(_block(node, scope), node), node, scope)
    if isinstance(node, exp.Lateral) and isinstance(node.this, exp.Subquery):
        aliased = node if node.alias else node.this
        return _aliased(scope.beside(before).query_in(_block(aliased, scope), node.this), aliased, scope)
    return _function(node, scope.beside(before))


def _block(subquery: exp.Expr, scope: Scope) -> Block | None:
    return Block(subquery.alias) if subquery.alias else scope.block


def _function(node: exp.Expr, scope: Scope) -> Frame:
    offer_aliases([node], scope)
    frame = table_functions.in_from_clause(node, scope)
    if isinstance(node.parent, exp.Join):
        return frame
    rows = scope.recorded(frame.relation.rows.marked("function"), "reshape", node)
    return Frame(frame.relation.with_rows(rows), frame.sources)


def _is_parenthesised_join(node: exp.Subquery) -> bool:
    inside = node.this
    if isinstance(inside, exp.Subquery):
        return bool(inside.alias or inside.args.get("joins") or inside.args.get("pivots")) or (
            _is_parenthesised_join(inside)
        )
    return isinstance(inside, (exp.Table, exp.TableFromRows, exp.Unnest, exp.Lateral))


def _table(node: exp.Table | exp.TableFromRows, scope: Scope) -> Frame:
    if isinstance(node, exp.Table) and (paths := files.read_by(node, scope)):
        return _aliased(files.relation_of(paths, node, scope), node, scope, files.implicit_name(paths))
    path = table_path(node, scope)
    if path is None:
        return _function(node, scope)
    if _is_path_to_column(path, scope):
        return elements.of_path(path, node, scope)
    relation, path = _named(path, scope)
    aliases = relation.sources
    if node.args.get("changes"):
        relation = feeds.with_metadata(relation, feeds.STREAM_COLUMNS)
    if sample := node.args.get("sample"):
        rows = relation.rows.then(scope.sql(sample).lower())
        relation = relation.with_rows(scope.recorded(rows, "limit", sample))
    return (
        _aliased(relation, node, scope, path) if aliases is None or node.alias else Frame(relation, aliases)
    )


def _is_path_to_column(path: Sequence[Name], scope: Scope) -> bool:
    """`t.items` unnests a column, unless `t` is also the schema or database of a table of that name."""
    if len(path) == 1 or not scope.rules.unnests_paths or not (source := names.source_named(path[:1], scope)):
        return False
    return bool(source.relation.named(path[1])) or not scope.context.catalog.lists(path)


def table_path(node: exp.Expr, scope: Scope) -> list[Name] | None:
    """The parts of a table's name, or None if a function stands in its place."""
    inside = node.this
    if isinstance(inside, exp.Func) and function_name(inside) in _NAME_TABLES:
        inside = next(inside.iter_expressions(), None)
    if isinstance(inside, exp.Literal):
        node = exp.to_table(inside.name, dialect=scope.context.dialect)
    if not isinstance(node, exp.Table) or not node.this:
        return None
    parts = node.parts
    if node.name.lower() == "table" and node.alias and len(parts) == 1 and not node.this.args.get("quoted"):
        # Older parsers read the query `table t` as a table and its alias.
        parts = [node.args["alias"].this]
    if node.catalog and not node.db:
        parts.insert(1, exp.to_identifier("public" if scope.rules.family == "snowflake" else "dbo"))
    path = [scope.rules.name(part) for part in parts if type(part) is exp.Identifier]
    return path if len(path) == len(parts) else None


def _named(path: list[Name], scope: Scope) -> tuple[RowSet, list[Name]]:
    """A CTE or base table, and the longest name that its columns can be qualified by."""
    is_bare = len(path) == 1 or (len(path) == 2 and path[0].folded == "recurring")
    if is_bare and (cte := scope.ctes.get(path[-1].key)):
        cte.is_used = True
        return cte.relation, path
    catalog = scope.context.catalog
    table, *others = catalog.candidates(path)
    if others:
        return RowSet.opaque(f"table {path[-1].text} is ambiguous: it could be {table} or {others[0]}"), path
    implied = table.split(".")[: -len(path)]
    return catalog.open(table), [*map(Name.loose, implied), *path]


def _aliased(relation: RowSet, node: exp.Expr, scope: Scope, path: Sequence[Name] = ()) -> Frame:
    alias = node.args.get("alias")
    if alias and alias.this:
        path = [scope.rules.name(alias)]
    is_listed_table = isinstance(node, exp.Table) and not (alias and alias.args.get("columns"))
    return Frame.of(relation if is_listed_table else as_table(relation, alias, scope), path)


def as_table(relation: RowSet, alias: exp.Expr | None, scope: Scope) -> RowSet:
    """A query's result as other queries see it."""
    relation = relation.renamed(scope.rules.column_list(alias))
    if not scope.rules.numbers_repeated_names:
        return relation
    if len({field.name.folded for field in relation.fields}) == len(relation.fields):
        return relation
    fields, counts = [], dict[str, int]()
    for field in relation.fields:
        name = field.name
        while name.folded in counts and not field.gap:
            counts[field.name.folded] += 1
            name = Name.loose(f"{field.name.text}_{counts[field.name.folded]}")
        counts[name.folded] = 0
        fields.append(field._replace(name=name))
    return relation.with_fields(fields)
