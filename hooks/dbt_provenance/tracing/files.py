"""Files that a statement reads. Each is a table, named by its path."""

import re
from collections.abc import Sequence

from sqlglot import exp

from dbt_provenance.tracing.functions import function_name
from dbt_provenance.tracing.relations import Field, Name, RowSet, UnknownColumns
from dbt_provenance.tracing.scopes import Scope
from dbt_provenance.tracing.shapes import either
from dbt_provenance.tracing.values import Rows

_READER = re.compile(
    r"read_?(csv|parquet|json|ndjson|xlsx|avro|text|blob|files)\w*|(parquet|delta|iceberg)_scan|st_read"
)
_EXTENSION = re.compile(
    r"\.(csv|tsv|parquet|json|jsonl|ndjson|xlsx|avro)(\.(gz|zst))?(\?.*)?$", re.IGNORECASE
)
_SPARK_FORMATS = ("parquet", "csv", "json", "orc", "delta", "text", "avro", "binaryfile")
_CREDENTIALS = re.compile(r"(?:(?<=://)[^/]*:|(?<=http://)|(?<=https://))[^/]*@|\?[^/]*=.*")
"""A password, a token or a signature. In `abfss://container@account`, what is before the `@` is none."""


def read_by(table: exp.Table, scope: Scope) -> list[str]:
    """The paths, without any password or signed query string."""
    return [_CREDENTIALS.sub("", path) for path in _paths(table, scope.rules.family)]


def _paths(table: exp.Table, family: str) -> list[str]:
    inside = table.this
    if isinstance(inside, exp.Identifier):
        if family == "duckdb" and not table.db and _EXTENSION.search(inside.name):
            return [inside.name]
        is_path = family == "spark" and table.db.lower() in _SPARK_FORMATS and "/" in inside.name
        return [inside.name] if is_path else []
    if isinstance(inside, (exp.Var, exp.Literal)):
        return [inside.name] if inside.name.startswith("@") else []
    if not isinstance(inside, exp.Func) or not _READER.fullmatch(function_name(inside)):
        return []
    first = next(inside.iter_expressions(), None)
    paths = first.expressions if isinstance(first, exp.Array) else [first] if first else []
    texts = [path.name for path in paths if path.is_string or isinstance(path, exp.Column)]
    return texts if len(texts) == len(paths) else []


def implicit_name(paths: Sequence[str]) -> list[Name]:
    """DuckDB lets `orders.id` refer to a column of `'data/orders.csv'`."""
    return [Name.loose(paths[0].rpartition("/")[2].partition(".")[0])]


def relation_of(paths: Sequence[str], table: exp.Table, scope: Scope) -> RowSet:
    files = [scope.context.catalog.open(path) for path in paths]

    def column(name: Name) -> Field:
        found = [each.named(name) or [gap.column(name) for gap in each.gaps] for each in files]
        return Field(name, either([scope.read(field) for fields in found for field in fields]))

    rows = Rows("files", [each.rows for each in files])
    if (declared := _declared_columns(table)) and all(each.gaps for each in files):
        return RowSet([column(name) for name in declared], rows)
    if len(files) == 1:
        return files[0]
    listed = [column(field.name) for field in files[0].fields if not field.gap]
    gaps = [UnknownColumns(gap.reason, column).as_field() for each in files for gap in each.gaps]
    return RowSet([*listed, *gaps[:1]], rows)


def _declared_columns(table: exp.Table) -> list[Name]:
    """From `read_csv(..., columns = {'id': 'int'})`."""
    for option in table.this.expressions:
        is_columns = isinstance(option, exp.Binary) and option.this.name.lower() == "columns"
        if is_columns and isinstance(option.expression, exp.Struct):
            return [Name.loose(entry.name) for entry in option.expression.expressions]
    return []
