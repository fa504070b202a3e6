from __future__ import annotations

from typing import TYPE_CHECKING

from dbt_provenance.warehouses.default import Engine
from dbt_provenance.warehouses.templates import verbatim

if TYPE_CHECKING:
    from sqlglot import exp

_COLUMNS = """
    select
      '' as database_name, "database" as schema_name, "table" as table_name, name as column_name,
      type as data_type, cast(position as bigint) as ordinal
    from system.columns where "database" in (:schemas) and "table" in (:tables)
"""


class ClickHouse(Engine):
    catalog = _COLUMNS
    name_quote = "`"
    conflict = "TOO_MANY_PARTS|TOO_MANY_SIMULTANEOUS_QUERIES"

    def update(self, table: exp.Table, assignments: list[exp.EQ], where: exp.Expr) -> exp.Expr:
        """A mutation, for which sqlglot has no tree. It would go on in the background."""
        changes = ", ".join(map(self.sql, assignments))
        words = ["alter table", self.sql(table), "update", changes, "where", self.sql(where)]
        return verbatim(" ".join([*words, "settings mutations_sync = 2"]))


ENGINE = ClickHouse
