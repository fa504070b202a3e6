"""Functions that give rows: `unnest`, `flatten`, `explode`, `generate_series` and their kin."""

from collections.abc import Sequence

from sqlglot import exp

from dbt_provenance.tracing import names
from dbt_provenance.tracing.functions import function_name, words
from dbt_provenance.tracing.nested import flattened
from dbt_provenance.tracing.relations import Field, Gap, Name, Relation
from dbt_provenance.tracing.scopes import Frame, Scope
from dbt_provenance.tracing.shapes import either, element_of, member_of, members_of
from dbt_provenance.tracing.values import ONE_ROW, Rows, Value, constant, derived

_FLATTEN = ("seq", "key", "path", "index", "value", "this")
_JSON_WALK = ("key", "value", "type", "atom", "id", "parent", "fullkey", "path")
_BY_NAMES = {
    "json_each jsonb_each json_each_text jsonb_each_text each": ("key", "value"),
    "json_array_elements jsonb_array_elements json_array_elements_text jsonb_array_elements_text": ("value",),
    "splittotable split_to_table strtok_split_to_table": ("seq", "index", "value"),
    "variant_explode variant_explode_outer": ("pos", "key", "value"),
    "generator": (),
}
_FIXED_COLUMNS = {name: columns for names_, columns in _BY_NAMES.items() for name in names_.split()}
_ONE_COLUMN = words(
    """generateseries explodinggenerateseries generate_series range generate_subscripts json_object_keys
    jsonb_object_keys jsonb_path_query regexp_matches regexp_split_to_table string_to_table skeys svals
    string_split"""
)
_RECORDS = frozenset(
    f"{kind}_{name}"
    for kind in ("json", "jsonb")
    for name in ("to_record", "to_recordset", "populate_record", "populate_recordset")
)
_SPARK_GENERATORS = words(
    """explode explodeouter explode_outer posexplode posexplodeouter posexplode_outer inline inline_outer
    stack json_tuple"""
)
_TABLE_VALUED = (exp.Anonymous, exp.JSONTable, exp.XMLTable)
_SCALAR_ARRAYS = (exp.Array, exp.Split, exp.JSONExtractArray, exp.JSONValueArray, exp.RegexpExtractAll)


def in_from_clause(node: exp.Expr, scope: Scope) -> Frame:
    """`scope` has the items to the left in view."""
    if isinstance(node, (exp.AtIndex, exp.Pivot)):
        return _super_iteration(node, scope)
    call = node.this if isinstance(node, (exp.Table, exp.Lateral, exp.TableFromRows)) and node.this else node
    alias = node.args.get("alias") or call.args.get("alias")
    path = [scope.rules.name(alias)] if alias and alias.this else []
    listed = scope.rules.column_list(alias)
    if isinstance(call, exp.Unnest) and scope.rules.unnests_paths and len(call.expressions) == 1:
        array = call.expressions[0]
        is_opaque = not isinstance(array, _SCALAR_ARRAYS) and not array.key.startswith("generate")
        return _elements(scope.value(array), (listed or path)[-1:], call, scope, may_hold_structs=is_opaque)
    calls = [
        each.this if isinstance(each, exp.Table) else each for each in node.args.get("rows_from") or ()
    ] or [call]
    fields = [
        field for each in calls for field in _columns(each, path, listed if len(calls) == 1 else [], scope)
    ]
    if ordinal := call.args.get("offset") or node.args.get("ordinality"):
        name = scope.rules.name(ordinal) if isinstance(ordinal, exp.Identifier) else Name.loose("ordinality")
        fields.append(Field(name, derived("position", [field.value for field in fields])))
    rows = Rows(function_name(call))
    if gap := next((field.gap for field in fields if field.gap), None):
        if listed and scope.rules.family in ("spark", "postgres"):
            fields = [gap.column(name) for name in listed]
        rows = rows.doubted(doubt) if (doubt := gap.column(Name.loose("")).value.doubt) else rows
    return Frame.of(Relation(fields, rows).renamed(listed), path or [Name.loose(_plain_name(call))])


def in_select_list(node: exp.Expr, aliases: Sequence[Name], scope: Scope) -> Relation | None:
    """The columns of a select item that is such a function, or None for an ordinary expression."""
    if not isinstance(node, exp.Func):
        return None
    name, family = function_name(node), scope.rules.family
    if family == "spark" and name in _SPARK_GENERATORS:
        fields = _columns(node, [], aliases, scope)
        if aliases and (gap := fields[-1].gap):
            fields = [gap.column(alias) for alias in aliases]
        return Relation(fields, ONE_ROW).renamed(aliases)
    if family == "duckdb" and name == "explode":
        return _duckdb_unnest(node, scope)
    if family == "postgres" and (name in _FIXED_COLUMNS or name in _ONE_COLUMN):
        _unnested(node, scope)
    return None


def unnested_path(path: Sequence[Name], node: exp.Expr, scope: Scope) -> Frame:
    """`from t.items as item`, where `t` belongs to an outer query."""
    alias = scope.rules.name(node.args["alias"]) if node.alias else path[-1]
    return _elements(names.resolve(path, node, scope).value, [alias], node, scope, may_hold_structs=True)


def _elements(
    array: Value, alias: Sequence[Name], node: exp.Expr, scope: Scope, *, may_hold_structs: bool
) -> Frame:
    """In BigQuery and Redshift the alias names the element. BigQuery also offers its fields as columns."""
    scope.unnested.append(array)
    element = element_of(array)
    fields = [Field(alias[0] if alias else Name.loose("f0_"), element)]
    if scope.rules.family == "bigquery":
        if members := members_of(element):
            fields = list(members.fields)
        elif may_hold_structs and not element.shape:
            fields = [_unknown_members(element).as_field()]
    if offset := node.args.get("offset"):
        name = scope.rules.name(offset) if isinstance(offset, exp.Identifier) else Name.loose("offset")
        position = Field(name, derived("position", [array]))
        whole = Relation([*fields, position], ONE_ROW)
        return Frame(whole, Frame.of(Relation(fields, ONE_ROW), alias, element).sources)
    return Frame.of(Relation(fields, ONE_ROW), alias, element)


def _super_iteration(node: exp.Expr, scope: Scope) -> Frame:
    """Redshift's `t.items as item at position` and `unpivot t.object as value at key`."""
    inside = node.this if isinstance(node, exp.Pivot) else node
    aliased = inside.this if isinstance(inside, exp.AtIndex) else inside
    if not isinstance(aliased, (exp.Alias, exp.Table, exp.Unnest)) or not aliased.args.get("alias"):
        return Frame.of(Relation.opaque(f"{node.key} is not supported in this form"))
    if isinstance(aliased, exp.Alias):
        alias = [scope.rules.name(aliased.args["alias"])]
        frame = _elements(scope.value(aliased), alias, aliased, scope, may_hold_structs=False)
    else:
        path = [scope.rules.name(part) for part in getattr(aliased, "parts", ())]
        frame = (
            unnested_path(path, aliased, scope)
            if isinstance(aliased, exp.Table)
            else in_from_clause(aliased, scope)
        )
    if not isinstance(inside, exp.AtIndex):
        return frame
    position = Field(scope.rules.name(inside.expression), derived("position", frame.relation.values))
    return Frame(frame.relation.with_fields([*frame.relation.fields, position]), frame.sources)


def _unknown_members(element: Value) -> Gap:
    reason = "the type of an unnested value is not known"
    return Gap(reason, lambda name: Field(name, member_of(element, name)))


def _arguments(call: exp.Expr) -> list[exp.Expr]:
    return [
        each for each in call.iter_expressions() if each.arg_key not in ("alias", "offset", "joins", "pivots")
    ]


def _unnested(call: exp.Expr, scope: Scope) -> Value:
    value = derived(function_name(call), [scope.value(each) for each in _arguments(call)])._replace(sql=call)
    scope.unnested.append(value)
    return value


def _plain_name(call: exp.Expr) -> str:
    if isinstance(call, exp.GenerateSeries):
        return "range" if call.args.get("is_end_exclusive") else "generate_series"
    return function_name(call)


def _columns(call: exp.Expr, alias: Sequence[Name], listed: Sequence[Name], scope: Scope) -> list[Field]:
    """A function's columns, under the names that they have before any column list."""
    name, family = function_name(call), scope.rules.family
    if family == "spark" and name in _SPARK_GENERATORS:
        return _spark_generator(call, name, len(listed), scope)
    if family == "snowflake" and name in ("explode", "flatten"):
        return _all_from(_unnested(call, scope), _FLATTEN)
    if family == "duckdb" and name in ("json_each", "json_tree"):
        return _all_from(_unnested(call, scope), _JSON_WALK)
    if name in _FIXED_COLUMNS:
        return _all_from(_unnested(call, scope), _FIXED_COLUMNS[name])
    if name in _RECORDS:
        return [_unknown_members(_unnested(call, scope)).as_field()]
    own = alias[0] if alias and family != "duckdb" else Name.loose(_plain_name(call))
    if name in ("unnest", "explode"):
        arrays = [scope.value(each) for each in _arguments(call)]
        scope.unnested.extend(arrays)
        if len(arrays) == 1 and len(listed) > 1 and family != "duckdb":
            return _spread(arrays[0], len(listed) - bool(call.args.get("offset") is True))
        return [Field(own, element_of(array)) for array in arrays]
    if name in _ONE_COLUMN:
        return [Field(Name.loose("id") if family == "spark" else own, _unnested(call, scope))]
    if family == "postgres" and isinstance(call, exp.Func) and not isinstance(call, _TABLE_VALUED):
        return [Field(own, scope.value(call))]
    _unnested(call, scope)
    return [Gap.opaque(f"the table function {name} is not known").as_field()]


def _all_from(value: Value, columns: Sequence[str]) -> list[Field]:
    return [Field(Name.loose(column), derived(column, [value])) for column in columns]


def _spread(array: Value, count: int) -> list[Field]:
    """An array of structs, or a map, as several columns."""
    element = element_of(array)
    members = members_of(element)
    return list(members.fields) if members else _all_from(element, [f"col{n}" for n in range(count)])


def _spark_generator(call: exp.Expr, name: str, named: int, scope: Scope) -> list[Field]:
    arguments = _arguments(call)
    if name == "stack" and arguments[0].is_int and (height := int(arguments[0].name)):
        cells = [scope.value(each) for each in arguments[1:]]
        width = -(-len(cells) // height)
        scope.unnested.append(constant(f"stack {height}"))
        return [Field(Name.loose(f"col{n}"), either(cells[n::width])) for n in range(width)]
    array = scope.value(arguments[0])
    if name == "json_tuple":
        keys = [scope.value(key) for key in arguments[1:]]
        return [Field(Name.loose(f"c{n}"), derived(name, [array, key])) for n, key in enumerate(keys)]
    scope.unnested.append(array)
    element = element_of(array)._replace(sql=call)
    if name.startswith("inline"):
        members = members_of(element)
        return list(members.fields) if members else [_unknown_members(element).as_field()]
    position = _all_from(element, ["pos"] if name.startswith("pos") else [])
    if named - len(position) == 2 or (array.shape and array.shape.is_map and not array.shape.depth):
        return [*position, *_all_from(element, ("key", "value"))]
    return [*position, Field(Name.loose("col"), element)]


def _duckdb_unnest(call: exp.Expr, scope: Scope) -> Relation | None:
    """On a struct, or with `recursive := true`, it gives a column for each field."""
    options = {
        option.this.name.lower(): option.expression for option in call.expressions if option.expression
    }
    value = scope.value(call.this)
    is_recursive = bool(options.get("recursive") and options["recursive"].this)
    if not value.shape:
        if not options:
            return None
        scope.unnested.append(value)
        return Relation([_unknown_members(value).as_field()], ONE_ROW)
    levels = int(options["max_depth"].name) if "max_depth" in options else 1
    members = value.shape.members
    if not members or (value.shape.depth >= levels and not is_recursive):
        return None
    if value.shape.depth:
        scope.unnested.append(value)
    is_deep = is_recursive or levels > value.shape.depth + 1
    return Relation((is_deep and flattened(value)) or members.fields, ONE_ROW)
