"""How each warehouse reads names. The parser knows their syntax, but not this."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cache, lru_cache

from sqlglot import Dialect, exp

from dbt_provenance.tracing.functions import words
from dbt_provenance.tracing.relations import Name


class Aliases(Enum):
    """Whether a clause can name the select list's aliases, and which wins if a column has the same name."""

    HIDDEN = auto()
    AFTER_COLUMNS = auto()
    UNLESS_GROUPED = auto()
    BEFORE_COLUMNS = auto()


@dataclass(frozen=True)
class Rules:
    """The defaults suit a dialect that has no entry of its own."""

    family: str = "standard"
    """Chooses the names that the warehouse makes up, for unnamed expressions, pivots and table functions."""
    unquoted_case: str | None = None
    """`lower` or `upper`, where quoted names are matched exactly."""
    aliases_in_select: Aliases = Aliases.AFTER_COLUMNS
    aliases_in_join: Aliases = Aliases.HIDDEN
    aliases_in_where: Aliases = Aliases.AFTER_COLUMNS
    aliases_in_group: Aliases = Aliases.AFTER_COLUMNS
    aliases_in_having: Aliases = Aliases.UNLESS_GROUPED
    aliases_in_qualify: Aliases = Aliases.AFTER_COLUMNS
    aliases_in_order: Aliases = Aliases.AFTER_COLUMNS
    """Inside an expression. A bare name in `order by` is an output column first, everywhere."""
    has_row_values: bool = False
    """Whether a table's name, used as a value, means its whole row."""
    rows_before_columns: bool = False
    using_keys_first: bool = True
    recursion_needs_keyword: bool = True
    subqueries_are_lateral: bool = False
    numbers_repeated_names: bool = False
    unnests_paths: bool = False
    """Whether `from t, t.items` unnests a column."""
    chains_calls: bool = False
    """Whether `a.f(x)` may pass the column `a` to `f`."""
    structs_by_position: bool = False
    """Whether a union, a choice or a cast pairs the fields of structs by position rather than by name."""
    has_bare_units: bool = True
    """Whether some functions take a unit of time as a bare word, as in `datediff(day, a, b)`."""
    first_values_column: tuple[str, int] = ("column", 1)
    pseudocolumns: frozenset[str] = frozenset()
    temporary_schema: str | None = "temp"
    """Where a session's temporary tables are. None if each is in a usual schema, and hides its namesake."""

    def name(self, node: exp.Expr) -> Name:
        """The name in an identifier, or in a node that holds one."""
        if type(node) is not exp.Identifier:
            if type(node.this) is not exp.Identifier:
                return _spelled(node.name, self.unquoted_case, False)
            node = node.this
        parts = node.args
        return _spelled(parts["this"], self.unquoted_case, parts.get("quoted"))

    def column_list(self, alias: exp.Expr | None) -> list[Name]:
        return [self.name(column) for column in alias.args.get("columns") or ()] if alias else []


@lru_cache(maxsize=16_384)
def _spelled(text: str, unquoted_case: str | None, is_quoted: bool | None) -> Name:
    if not unquoted_case:
        return Name.loose(text)
    if not is_quoted:
        text = text.lower() if unquoted_case == "lower" else text.upper()
    return Name(text, text.lower(), text)


_STRICT = Rules(aliases_in_select=Aliases.HIDDEN, aliases_in_where=Aliases.HIDDEN)
_TRINO = replace(
    _STRICT,
    family="trino",
    aliases_in_group=Aliases.HIDDEN,
    aliases_in_having=Aliases.HIDDEN,
    aliases_in_order=Aliases.BEFORE_COLUMNS,
    structs_by_position=True,
    has_bare_units=False,
    first_values_column=("_col", 0),
    pseudocolumns=words("$path $partition $bucket $file_size $file_modified_time current_path"),
)
_TSQL = replace(
    _STRICT,
    family="tsql",
    aliases_in_group=Aliases.HIDDEN,
    aliases_in_having=Aliases.HIDDEN,
    recursion_needs_keyword=False,
    chains_calls=True,
    pseudocolumns=words("user system_user"),
)
_SPARK = Rules(
    family="spark",
    temporary_schema="session",
    structs_by_position=True,
    aliases_in_where=Aliases.HIDDEN,
    aliases_in_order=Aliases.BEFORE_COLUMNS,
    first_values_column=("col", 1),
    pseudocolumns=words("_metadata grouping__id"),
)
_RULES = {
    "duckdb": Rules(
        family="duckdb",
        chains_calls=True,
        has_row_values=True,
        using_keys_first=False,
        subqueries_are_lateral=True,
        numbers_repeated_names=True,
        has_bare_units=False,
        first_values_column=("col", 0),
        pseudocolumns=words("rowid user"),
    ),
    "postgres": replace(
        _STRICT,
        family="postgres",
        temporary_schema="pg_temp",
        structs_by_position=True,
        unquoted_case="lower",
        aliases_in_having=Aliases.HIDDEN,
        has_row_values=True,
        has_bare_units=False,
        pseudocolumns=words("ctid xmin xmax cmin cmax tableoid user"),
    ),
    "redshift": Rules(
        family="redshift",
        temporary_schema="pg_temp",
        unnests_paths=True,
        pseudocolumns=words("level sysdate $path $size"),
    ),
    "snowflake": Rules(
        family="snowflake",
        temporary_schema=None,
        unquoted_case="upper",
        aliases_in_join=Aliases.AFTER_COLUMNS,
        recursion_needs_keyword=False,
        pseudocolumns=words(
            """level metadata$filename metadata$file_row_number metadata$file_content_key
            metadata$file_last_modified metadata$start_scan_time metadata$action metadata$isupdate
            metadata$row_id"""
        ),
    ),
    "bigquery": replace(
        _STRICT,
        family="bigquery",
        temporary_schema="_SESSION",
        structs_by_position=True,
        aliases_in_group=Aliases.BEFORE_COLUMNS,
        aliases_in_having=Aliases.BEFORE_COLUMNS,
        aliases_in_qualify=Aliases.BEFORE_COLUMNS,
        aliases_in_order=Aliases.BEFORE_COLUMNS,
        has_row_values=True,
        rows_before_columns=True,
        unnests_paths=True,
        pseudocolumns=words("_partitiontime _partitiondate _table_suffix _file_name"),
    ),
    "databricks": _SPARK,
    "spark": _SPARK,
    "spark2": _SPARK,
    "hive": _SPARK,
    "athena": _TRINO,
    "presto": _TRINO,
    "trino": _TRINO,
    "tsql": _TSQL,
    "fabric": _TSQL,
    "oracle": replace(
        _STRICT,
        unquoted_case="upper",
        recursion_needs_keyword=False,
        pseudocolumns=words("level rownum rowid"),
        temporary_schema=None,
    ),
    "clickhouse": Rules(
        aliases_in_select=Aliases.BEFORE_COLUMNS,
        aliases_in_where=Aliases.BEFORE_COLUMNS,
        aliases_in_group=Aliases.BEFORE_COLUMNS,
    ),
}


@cache
def dialect_named(name: str) -> tuple[Dialect, Rules]:
    """Raises `ValueError` for a dialect that the parser does not have."""
    dialect = Dialect.get_or_raise(name.lower())
    return dialect, _RULES.get(type(dialect).__name__.lower(), Rules())
