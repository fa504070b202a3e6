"""The warehouse that needs no server, on which the demo runs and the server keeps its copy of a store."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from sqlglot import exp

ADAPTER = "duckdb"
_MEMORY_LIMIT = "300MB"


def connect(folder: Path, database: str) -> AbstractContextManager[Any]:
    """A new file gets a format that the older DuckDB inside dbt v2 opens too."""
    import duckdb

    return duckdb.connect(folder / f"{database}.duckdb", config={"storage_compatibility_version": "v1.0.0"})


def connect_to_memory(overflow_folder: str) -> Any:
    import duckdb

    limits = {"memory_limit": _MEMORY_LIMIT, "temp_directory": overflow_folder, "threads": "2"}
    return duckdb.connect(config={**limits, "autoinstall_known_extensions": "false"})


def attach_memory(database: str) -> exp.Expr:
    named = exp.Literal.string(":memory:").as_(exp.to_identifier(database, quoted=True))
    return exp.Attach(this=named, exists=True)


def read_parquet(files: list[str]) -> exp.Expr:
    paths = exp.Array(expressions=[exp.Literal.string(file) for file in files])
    plainly = exp.column("hive_partitioning").eq(False)
    return exp.select("*").from_(
        exp.Table(this=exp.Anonymous(this="read_parquet", expressions=[paths, plainly]))
    )


def write_parquet(query: exp.Expr, file: str) -> exp.Expr:
    """The file's extension gives its format."""
    return exp.Copy(this=exp.Subquery(this=query), kind=False, files=[exp.Literal.string(file)])
