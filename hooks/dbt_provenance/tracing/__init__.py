"""SQL and schemas in, column lineage out. Pure: no dbt, no I/O.

A statement is parsed once, and each query in it is then turned into a `RowSet`, whose columns are
`Value`s: the base columns behind them. The syntax tree is never rewritten. Read `trace` first, then
`queries`, `selects` and `expressions`. `syntax` lists what the tracer knows, and `rewrites`, `pipes` and
`repairs` mend the text where the parser would misread or reject it.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dbt_provenance.tracing.trace import trace_sql

__all__ = ["TRACER_VERSION", "trace_sql"]

TRACER_VERSION = 14
"""Part of every cache key. Raise it whenever some statement's answer, or some rendering, changes."""


def __getattr__(name: str) -> object:
    # A run that finds every answer in its cache never pays for importing the parser.
    if name == "trace_sql":
        from dbt_provenance.tracing.trace import trace_sql

        return trace_sql
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
