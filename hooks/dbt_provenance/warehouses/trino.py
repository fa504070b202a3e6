from __future__ import annotations

from typing import TYPE_CHECKING

from dbt_provenance.warehouses.default import Engine

if TYPE_CHECKING:
    from sqlglot import exp

_COLUMNS = """
    select
      table_catalog as database_name, table_schema as schema_name, table_name, column_name,
      data_type, ordinal_position as ordinal
    from :listing where table_schema in (:schemas) and table_name in (:tables)
"""


class Trino(Engine):
    catalog = _COLUMNS
    create_scratch = "create table {table} as {query}"
    has_cursors = True
    # The adapter skips a statement whose every line holds `--`, even in a string.
    preamble = "/* dbt-provenance */\n"
    conflict = (
        "TRANSACTION_CONFLICT|is not same as table metadata location|Commit failed:|Failed to commit to Glue"
    )

    def as_text(self, value: exp.Expr, data_type: str) -> exp.Expr:
        if data_type.lower().startswith(("array", "map", "row", "json", "varbinary")):
            is_binary = data_type.lower() == "varbinary"
            text = "to_hex(:value)" if is_binary else "json_format(cast(:value as json))"
            return self.tree(
                "case when :value is not null then :text end", value=value, text=self.tree(text, value=value)
            )
        return super().as_text(value, data_type)


ENGINE = Trino
