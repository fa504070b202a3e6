"""What each function and operator does with its arguments."""

from collections.abc import Mapping
from typing import NamedTuple

from sqlglot import exp

from dbt_provenance.tracing.values import Role

Argument = str | int
"""An argument's key in the syntax tree, or its position in a call that the parser has no class for."""


class FunctionEffect(NamedTuple):
    role: Role = Role.TRANSFORMATION
    """The role of each argument that is direct."""
    indirect: Mapping[Argument, Role] = {}
    carried: tuple[Argument, ...] = ()
    """The arguments that come out with their fields intact."""
    wraps: int = 0
    """How many arrays it puts around those, or takes away."""
    masks: bool = False


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


DATE_PARTS = words(
    """year years yy yyyy quarter quarters qtr month months mm mon week weeks wk isoweek isoyear weekiso
    day days dd dayofweek dayofweekiso dayofyear dow doy hour hours hh minute minutes mi second seconds ss
    millisecond milliseconds ms microsecond microseconds nanosecond nanoseconds epoch epoch_second
    epoch_millisecond y yr yrs q qtrs mons w d h hr hrs m min mins s sec secs us ns julian timezone
    decade century millennium monday tuesday wednesday thursday friday saturday sunday"""
)
KEYWORDS = words(
    """current_catalog current_date current_role current_schema current_time current_timestamp current_user
    localtime localtimestamp session_user default"""
)

DOCUMENTS = words("to_json to_jsonb row_to_json jsonformat tovariant")
"""What these make of a struct keeps its fields, which then go by name."""

_TRANSFORMS = FunctionEffect()
_AGGREGATES = FunctionEffect(Role.AGGREGATION)
_IF, _SORT, _WINDOW = Role.CONDITIONAL, Role.SORT, Role.WINDOW
_BY_NAMES: Mapping[str, FunctionEffect] = {
    # Wrappers that change nothing themselves.
    "ignorenulls respectnulls ordered where": FunctionEffect(Role.IDENTITY, carried=("this",)),
    "distinct": FunctionEffect(Role.IDENTITY, carried=("expressions",)),
    "limit": FunctionEffect(Role.IDENTITY, {"expression": _IF}, ("this",)),
    "order": FunctionEffect(Role.IDENTITY, {"expressions": _SORT}, ("this",)),
    "filter": FunctionEffect(Role.IDENTITY, {"expression": _IF}, ("this",)),
    "havingmax": FunctionEffect(Role.IDENTITY, {"expression": _SORT}, ("this",)),
    "window": FunctionEffect(
        indirect={"partition_by": _WINDOW, "order": _WINDOW, "spec": _WINDOW}, carried=("this",)
    ),
    # Choices.
    "case": FunctionEffect(indirect={"this": _IF}, carried=("ifs", "default")),
    "if nvl2": FunctionEffect(indirect={"this": _IF}, carried=("true", "false")),
    "nullif": FunctionEffect(indirect={"expression": _IF}, carried=("this",)),
    "coalesce": FunctionEffect(carried=("this", "expressions")),
    "lag lead": FunctionEffect(carried=("this", "default")),
    "firstvalue lastvalue nthvalue": FunctionEffect(carried=("this",)),
    # Arrays.
    "array list": FunctionEffect(carried=("expressions",), wraps=1),
    "bracket": FunctionEffect(carried=("this",), wraps=-1),
    "arrayconcat": FunctionEffect(carried=("this", "expressions")),
    "arrayconstructcompact jsonarray json_build_array jsonb_build_array": FunctionEffect(
        carried=("expressions",), wraps=1
    ),
    "arraycompact arraydistinct arrayfilter arrayreverse arrayslice arraysort sortarray": FunctionEffect(
        carried=("this",)
    ),
    " ".join(DOCUMENTS): FunctionEffect(carried=("this", 0)),
    # Aggregates.
    "arrayagg arrayuniqueagg": FunctionEffect(Role.AGGREGATION, carried=("this",), wraps=1),
    "anyvalue first last arrayconcatagg withingroup": FunctionEffect(Role.AGGREGATION, carried=("this",)),
    "argmax argmin": FunctionEffect(Role.AGGREGATION, {"expression": _SORT}, ("this",)),
    "arg_max_null arg_min_null arg_max_nulls_last arg_min_nulls_last": FunctionEffect(
        Role.AGGREGATION, {1: _SORT}, (0,)
    ),
    "count approxdistinct hll hashagg hash_agg count_big": FunctionEffect(Role.AGGREGATION, masks=True),
    "countif": FunctionEffect(Role.AGGREGATION, {"this": _IF}, masks=True),
    "json_agg jsonb_agg jsonarrayagg": FunctionEffect(Role.AGGREGATION, carried=("this", 0), wraps=1),
    """approx_most_frequent approx_set bitwise_and_agg bitwise_or_agg checksum_agg map_union qdigest_agg
    stdev stdevp tdigest_agg var varp numeric_histogram
    arbitrary array_union_agg bit_and bit_or bit_xor bitstring_agg entropy every favg fsum geomean
    geometric_mean histogram json_group_array json_group_object json_object_agg
    jsonb_object_agg jsonobjectagg kahan_sum kurtosis_pop mad mean mode object_agg product
    range_agg reservoir_quantile sem std sumkahan try_avg try_sum wavg weighted_avg xmlagg
    count_min_sketch count_star histogram_exact histogram_numeric hll_accumulate hll_combine some st_extent
    percentile vector_avg vector_max vector_min vector_sum""": _AGGREGATES,
    # One-way functions. Encodings such as base64 hide nothing, and are not here.
    """md5 md5digest md5numberlower64 md5numberupper64 md5_number md5_binary md5_hex sha sha1 sha1digest sha2
    sha2digest sha224 sha256 sha384 sha512 sha1_hex sha2_hex sha2_binary func_sha1 hash hashtext hashbytes
    standardhash xxhash64 fnv_hash murmur3_32_hash farmfingerprint farm_fingerprint farmfingerprint64 crc32
    digest hmac crypt mask""": FunctionEffect(masks=True),
}
_EFFECTS = {
    **{kind.key: _AGGREGATES for kind in exp.ALL_FUNCTIONS if issubclass(kind, exp.AggFunc)},
    **{name: effect for names, effect in _BY_NAMES.items() for name in names.split()},
}
_DEPEND_ON_USE = frozenset({exp.Anonymous, exp.Any, exp.Dot, exp.DecodeCase, exp.Order})
_SKETCHES = ("hll_count", "kll_quantiles")


def function_name(node: exp.Expr) -> str:
    """In lower case. For a function that the parser has a class for, the name of that class."""
    return node.name.lower() if isinstance(node, exp.Anonymous) else node.key


def effect_of(node: exp.Expr) -> FunctionEffect:
    kind = type(node)
    if kind not in _DEPEND_ON_USE:
        return _EFFECTS.get(node.key, _TRANSFORMS)
    if kind is exp.Anonymous:
        effect = _effect_of_name(node.name)
        # Only an aggregate can have a `filter` or a `within group`.
        is_filtered = effect is _TRANSFORMS and isinstance(node.parent, (exp.Filter, exp.WithinGroup))
        return _AGGREGATES if is_filtered or _builds_sketch(node) else effect
    if kind is exp.Any and not isinstance(node.parent, exp.Predicate):
        # Spark's `any(a > 1)`, as opposed to `a = any(list)`.
        return _AGGREGATES
    if kind is exp.Dot and isinstance(node.expression, exp.Anonymous):
        # DuckDB's `a.f(x)`.
        call = _effect_of_name(node.expression.name)
        return FunctionEffect(call.role, masks=call.masks)
    if kind is exp.DecodeCase:
        # decode(x, search, result, ..., default)
        searches = range(1, len(node.expressions) - 1, 2)
        return FunctionEffect(indirect=dict.fromkeys([0, *searches], _IF))
    if kind is exp.Order and _orders_its_own_values(node):
        return _AGGREGATES
    return _EFFECTS.get(node.key, _TRANSFORMS)


def _effect_of_name(name: str) -> FunctionEffect:
    if name.lower() in _EFFECTS:
        return _EFFECTS[name.lower()]
    if name.lower().endswith("_agg") and name.upper() not in exp.FUNCTION_BY_NAME:
        return _AGGREGATES
    kind = exp.FUNCTION_BY_NAME.get(name.upper())
    return _EFFECTS.get(kind.key, _TRANSFORMS) if kind else _TRANSFORMS


def _builds_sketch(call: exp.Expr) -> bool:
    """BigQuery's `hll_count.init(x)` and its kin, of which only `extract` is no aggregate."""
    is_sketch = isinstance(call.parent, exp.Dot) and call.parent.this.name.lower() in _SKETCHES
    return is_sketch and not call.name.lower().startswith("extract")


def _orders_its_own_values(order: exp.Expr) -> bool:
    """In `percentile_cont(0.5) within group (order by x)`, x is the value. In `listagg`, it only sorts."""
    if not isinstance(order.parent, exp.WithinGroup):
        return False
    name = function_name(order.parent.this)
    return "percentile" in name or "quantile" in name or name == "mode"


def is_aggregate(node: exp.Expr) -> bool:
    is_call = isinstance(node, (exp.Func, exp.WithinGroup, exp.Any))
    return is_call and effect_of(node).role is Role.AGGREGATION


def is_windowed(call: exp.Expr) -> bool:
    while isinstance(call.parent, (exp.Filter, exp.IgnoreNulls, exp.RespectNulls, exp.WithinGroup)):
        call = call.parent
    return isinstance(call.parent, exp.Window) and call.arg_key == "this"


def holds_aggregate(node: exp.Expr) -> bool:
    """Whether a select item is computed after grouping."""
    inside = node.walk(prune=lambda each: isinstance(each, exp.Query))
    return any(is_aggregate(each) or isinstance(each, exp.Window) for each in inside)
