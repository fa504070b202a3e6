"""Provenance, column lineage and OpenLineage events from a plain `dbt run`.

dbt imports this module on every command, so each public name loads its code on first use.
"""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

from dbt_provenance.version import __version__

if TYPE_CHECKING:
    from dbt_provenance.tracing import trace_sql
    from dbt_provenance.tracking import track

__all__ = ["__version__", "trace_sql", "track"]

_HOMES = {
    "trace_sql": "dbt_provenance.tracing",
    "track": "dbt_provenance.tracking",
}


def __getattr__(name: str) -> Any:
    if name == "plugins":
        return _plugins()
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


@cache
def _plugins() -> list[Any]:
    """An error here would end every dbt command, should dbt move the class that plugins derive from."""
    try:
        return list(import_module("dbt_provenance.dbt_host.plugin").plugins)
    except Exception as error:
        import_module("dbt_provenance.dbt_host.console").warn_of_stop(error)
        return []
