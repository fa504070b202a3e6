"""Functions that give rows: `unnest`, `flatten`, `generate_series` and their kin."""

from collections.abc import Sequence

from sqlglot import exp

from dbt_provenance.tracing import calls, elements, feeds, names
from dbt_provenance.tracing.elements import holds_scalars
from dbt_provenance.tracing.functions import function_name, words
from dbt_provenance.tracing.generators import entries_of, generated_by
from dbt_provenance.tracing.known_functions import may_read_tables
from dbt_provenance.tracing.references import path_of
from dbt_provenance.tracing.relations import Field, Name, RowSet, UnknownColumns, untraceable
from dbt_provenance.tracing.scopes import Frame, Readers, Scope
from dbt_provenance.tracing.shapes import either, element_of, fields_in, record_of
from dbt_provenance.tracing.stars import qualifier_of
from dbt_provenance.tracing.values import ONE_ROW, Rows, Value, derived

_JSON_TREE = ("key", "value", "type", "atom", "id", "parent", "fullkey", "path")
_FLATTEN = ("seq", "key", "path", "index", "value", "this")
_FIXED_COLUMNS = {
    name: columns
    for names, columns in {
        "json_each jsonb_each json_each_text jsonb_each_text each": ("key", "value"),
        "json_array_elements json_array_elements_text": ("value",),
        "jsonb_array_elements jsonb_array_elements_text": ("value",),
        "splittotable split_to_table strtoksplittotable strtok_split_to_table": ("seq", "index", "value"),
        "variant_explode variant_explode_outer": ("pos", "key", "value"),
        "generator": (),
    }.items()
    for name in words(names)
}
_FIXED_BY_FAMILY = {
    ("snowflake", "explode"): _FLATTEN,
    ("snowflake", "flatten"): _FLATTEN,
    ("duckdb", "json_each"): _JSON_TREE,
    ("duckdb", "json_tree"): _JSON_TREE,
    ("spark", "range"): ("id",),
    ("tsql", "openjson"): ("key", "value", "type"),
    ("tsql", "generateseries"): ("value",),
    ("tsql", "generate_series"): ("value",),
    ("tsql", "string_split"): ("value",),
    ("tsql", "regexp_split_to_table"): ("value", "ordinal"),
    ("tsql", "regexp_matches"): (
        "match_id",
        "start_position",
        "end_position",
        "match_value",
        "substring_matches",
    ),
    ("trino", "generateseries"): ("sequential_number",),
}
_ONE_COLUMN = words(
    """generateseries explodinggenerateseries generate_series generate_subscripts json_object_keys
    jsonb_object_keys jsonb_path_query regexp_matches regexp_split_to_table string_to_table skeys svals"""
)
_RECORDS = words(
    """json_to_record json_to_recordset json_populate_record json_populate_recordset
    jsonb_to_record jsonb_to_recordset jsonb_populate_record jsonb_populate_recordset"""
)
_NOT_ARGUMENTS = ("alias", "offset", "joins", "pivots")


def in_from_clause(node: exp.Expr, scope: Scope) -> Frame:
    """`scope` has the items to the left in view."""
    if isinstance(node, (exp.AtIndex, exp.Pivot)):
        return elements.of_super(node, scope)
    if isinstance(node, exp.Unnest) and scope.rules.unnests_paths and len(node.expressions) == 1:
        return elements.of_unnest(node, scope)
    call = _call_in(node)
    alias = node.args.get("alias") or call.args.get("alias")
    name = scope.rules.name(alias) if alias and alias.this else Name.loose(_plain_name(call))
    listed = scope.rules.column_list(alias)
    if relation := feeds.passed_through(call, scope):
        return Frame.of(relation.renamed(listed), [name])
    if isinstance(call, exp.Anonymous) and not _shreds_xml(call, scope):
        path = calls.name_of(call, _qualifier(node, call, scope))
        if relation := calls.rows_of(call, path, scope):
            return Frame.of(relation.renamed(listed), [name])
        if may_read_tables(path, scope.rules.family, scope.context.dialect):
            scope.context.definitions.unknown.add(".".join(path))
    if several := node.args.get("rows_from"):
        fields = [field for each in several for field in _columns(_call_in(each), name, [], scope)]
    else:
        fields = list(_columns(call, name, listed, scope))
    if ordinal := call.args.get("offset") or node.args.get("ordinality"):
        label = scope.rules.name(ordinal) if isinstance(ordinal, exp.Identifier) else Name.loose("ordinality")
        fields.append(Field(label, derived("position", [field.value for field in fields])))
    return Frame.of(RowSet(fields, Rows(function_name(call))).renamed(listed), [name])


def _call_in(node: exp.Expr) -> exp.Expr:
    is_wrapper = isinstance(node, (exp.Table, exp.Lateral, exp.TableFromRows))
    call = node.this if is_wrapper and node.this else node
    if isinstance(call, exp.Anonymous) and call.name.lower() == "table" and len(call.expressions) == 1:
        call = call.expressions[0]
    return call.expression if isinstance(call, exp.Dot) and isinstance(call.expression, exp.Func) else call


def _qualifier(node: exp.Expr, call: exp.Expr, scope: Scope) -> list[Name]:
    before = path_of(call.parent.this, scope) if isinstance(call.parent, exp.Dot) else None
    return [*qualifier_of(node, scope), *(before or ())]


def _plain_name(call: exp.Expr) -> str:
    if isinstance(call, exp.GenerateSeries):
        return "range" if call.args.get("is_end_exclusive") else "generate_series"
    return function_name(call)


def _columns(call: exp.Expr, table: Name, listed: Sequence[Name], scope: Scope) -> Sequence[Field]:
    """A function's columns. `listed` is its column list, which may be all that tells how many it has."""
    name, family = function_name(call), scope.rules.family
    if family == "spark" and (generated := generated_by(call, listed, scope)):
        return generated
    if name == "openjson" and call.expressions:
        return _defined_columns(call, call.expressions, scope)
    if (fixed := _FIXED_BY_FAMILY.get((family, name), _FIXED_COLUMNS.get(name))) is not None:
        has_ordinal = (
            name == "string_split" and len(call.expressions) == 3 and call.expressions[2].name == "1"
        )
        return _fixed_columns(call, [*fixed, "ordinal"] if has_ordinal else fixed, scope)
    if _shreds_xml(call, scope) and call.parent:
        document = names.resolve(path_of(call.parent.this, scope) or [table], call, scope).value
        scope.unnested.append(document)
        return _all_from(derived(scope.sql(call), [document]), ["node"])
    if isinstance(call, exp.JSONTable):
        return _defined_columns(call, list(call.find_all(exp.JSONColumnDef, bfs=False)), scope)
    if isinstance(call, exp.XMLTable) and call.args.get("columns"):
        return _defined_columns(call, call.args["columns"], scope)
    if name in _RECORDS:
        value = _unnested(call, scope)
        return _all_from(value, [each.text for each in listed]) or fields_in(value, name).fields
    # A single column takes the table's name, except in DuckDB.
    own = Name.loose(_plain_name(call)) if family == "duckdb" else table
    if name in ("unnest", "explode"):
        return _unnest(call, own, listed, scope)
    if name in _ONE_COLUMN:
        return [Field(own, _unnested(call, scope))]
    if family == "postgres" and isinstance(call, exp.Func) and name == call.key:
        return [Field(own, scope.value(call))]
    gap = UnknownColumns.opaque(f"the table function {name} is not known")
    scope.unnested.extend([*map(scope.value, _arguments(call)), gap.as_field().value])
    return [gap.column(each) for each in listed] if listed and family == "postgres" else [gap.as_field()]


def _shreds_xml(call: exp.Expr, scope: Scope) -> bool:
    """T-SQL's `doc.nodes('/path') as n(node)`."""
    return scope.rules.family == "tsql" and call.name.lower() == "nodes" and isinstance(call.parent, exp.Dot)


def _fixed_columns(call: exp.Expr, columns: Sequence[str], scope: Scope) -> list[Field]:
    """Where the statement built what is flattened, the `value` column keeps its fields apart."""
    whole = _unnested(call, scope)
    fields = _all_from(whole, columns)
    if whole.shape and "value" in columns:
        members = None if whole.shape.depth else whole.shape.members
        inside = either(members.values) if members and members.fields else element_of(whole)
        position = list(columns).index("value")
        fields[position] = Field(fields[position].name, fields[position].value._replace(shape=inside.shape))
    return fields


def _unnest(call: exp.Expr, own: Name, listed: Sequence[Name], scope: Scope) -> Sequence[Field]:
    """An array of structs, or a map, is spread over several columns, unless the list names one for each."""
    arguments = _arguments(call)
    arrays = [scope.unnest(each) for each in arguments]
    is_spread = scope.rules.family in ("trino", "postgres") if not listed else len(listed) > len(arrays)
    if not is_spread or scope.rules.family == "duckdb":
        return [Field(own, element_of(array)) for array in arrays]
    spreads = [
        _spread(argument, array, own, scope) for argument, array in zip(arguments, arrays, strict=True)
    ]
    spare = len(listed) - sum(len(fields) for fields in spreads if fields)
    unknowns = spreads.count(None)
    if listed and unknowns > 1 and spare > unknowns:
        return [untraceable("cannot tell which unnested array gives which column: their types are not known")]
    width = max(1, spare) if unknowns == 1 else 1
    columns: list[Field] = []
    for array, fields in zip(arrays, spreads, strict=True):
        if fields:
            columns += fields
        elif width > 1:
            columns += _all_from(element_of(array), [f"column {n}" for n in range(width)])
        else:
            columns.append(Field(own, element_of(array)))
    return columns


def _spread(argument: exp.Expr, array: Value, own: Name, scope: Scope) -> Sequence[Field] | None:
    """The columns that one argument of `unnest` gives, if its type tells."""
    element, shape = element_of(array), array.shape
    if isinstance(argument, exp.Map) or (shape and shape.is_map and not shape.depth):
        return entries_of(argument, element, scope)
    if shape and shape.depth == 1 and shape.members:
        return fields_in(element, "an unnested value").fields
    return [Field(own, element)] if (shape and shape.depth) or holds_scalars(argument) else None


def _defined_columns(call: exp.Expr, columns: Sequence[exp.Expr], scope: Scope) -> list[Field]:
    """`json_table`, `xmltable` and `openjson`, which list their columns with a path to each."""
    given = [each for each in call.iter_expressions() if each.arg_key in ("this", "path", "passing")]
    document = derived(call.key, [scope.value(each) for each in given])
    scope.unnested.append(document)
    return [
        Field(scope.rules.name(each), derived(scope.sql(each), [document])) for each in columns if each.this
    ]


def _arguments(call: exp.Expr) -> list[exp.Expr]:
    return [each for each in call.iter_expressions() if each.arg_key not in _NOT_ARGUMENTS]


def _unnested(call: exp.Expr, scope: Scope) -> Value:
    name, arguments = function_name(call), _arguments(call)
    options = {each.this.name.lower(): each.expression for each in arguments if isinstance(each, exp.Kwarg)}
    plain = [each for each in arguments if not isinstance(each, exp.Kwarg)]
    if "input" in options:
        plain.append(options.pop("input"))
    is_direct = all(key in ("outer", "mode") and not each.find(exp.Column) for key, each in options.items())
    if len(plain) == 1 and is_direct and (isinstance(call, exp.Explode) or "array_elements" in name):
        # No option looks inside the elements.
        array = scope.unnest(plain[0])
        return derived(" ".join([name, *options]), [array])._replace(sql=call, shape=array.shape)
    value = derived(name, [scope.value(each) for each in arguments])._replace(sql=call)
    scope.unnested.append(value)
    return value


def _all_from(value: Value, columns: Sequence[str]) -> list[Field]:
    return [Field(Name.loose(column), derived(column, [value])) for column in columns]


def _in_expression(call: exp.Expr, scope: Scope) -> Value:
    """Postgres and DuckDB let such a function stand inside an expression, where it repeats the row."""
    value = _unnested(call, scope)
    columns = _FIXED_COLUMNS.get(function_name(call), ())
    value = value._replace(shape=element_of(value).shape)
    return record_of(RowSet(_all_from(value, columns), ONE_ROW)) if len(columns) > 1 else value


def _element(call: exp.Expr, scope: Scope) -> Value:
    """`unnest(a)` in a select list repeats the row. In `x in unnest(a)`, it does not."""
    read = scope.value if call.arg_key == "unnest" else scope.unnest
    first, *options = _arguments(call)
    element = element_of(read(first))
    others = [value for value in map(scope.value, options) if value.edges or value.doubt]
    return derived("unnest", [element, *others]) if others else element


READERS: Readers = {
    "explodinggenerateseries": _in_expression,
    **dict.fromkeys(("explode", "explodeouter", "unnest"), _element),
}
CALL_READERS: Readers = dict.fromkeys([*_FIXED_COLUMNS, *_ONE_COLUMN], _in_expression)
