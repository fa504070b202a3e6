"""The SQL that made what each model holds now, fit to be run again."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from dbt_provenance.graph.placeholders import QUERY, filled
from dbt_provenance.graph.project import Node
from dbt_provenance.store.held_builds import HeldBuild
from dbt_provenance.words import listed


class BuiltSql(NamedTuple):
    text: str
    unknown: tuple[str, ...] = ()
    """The variables that are still placeholders in it, since they are unset or have other values now."""


class UnstoredValues(NamedTuple):
    """What the store keeps no record of, since it may be secret."""

    last_run: Mapping[tuple[str, str], str]
    """The SQL in dbt's artifacts, by run id and node id."""
    variables: Mapping[str, Any]
    """Those of `--vars`."""

    def sql_of(self, node: Node, held: HeldBuild | None) -> BuiltSql | None:
        """An incremental model's first build has the logic of all its rows. A later one has a filter."""
        if held is None or node.language != "sql":
            return None
        exact = self.last_run.get((held.build.run_id, node.id))
        if exact and node.materialization != "incremental" and held.build.mode == "full":
            return BuiltSql(exact)
        if held.sql is None:
            return None
        text, unknown = filled(held.sql, self.variables)
        return BuiltSql(text, tuple(unknown))


def unknown_values(names: Iterable[str]) -> str:
    variables = sorted(set(names) - {QUERY})
    if variables:
        return f"a value of {listed(variables)} that is not set now"
    return "text that a query gave then"
