"""The columns that dbt adds to a snapshot, written as SQL around the snapshot's own query."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from dbt_provenance.graph.lineage import DerivationStep, Input, Lineage
from dbt_provenance.graph.unique import unique
from dbt_provenance.tracing.project.edits import with_steps_replaced

Config = Mapping[str, Any]
_QUERY = "snapshot_query"


def snapshot_sql(query: str, config: Config) -> str:
    """A query with a snapshot's lineage. A custom strategy's columns are unknown, and are left out."""
    if config.get("strategy") not in ("timestamp", "check"):
        return query
    keys = _listed(config.get("unique_key"))
    updated_at = config.get("updated_at") or "current_timestamp"
    added = {
        "dbt_scd_id": f"md5(concat({', '.join([*keys, updated_at])}))",
        "dbt_updated_at": updated_at,
        "dbt_valid_from": updated_at,
        "dbt_valid_to": f"nullif({updated_at}, {updated_at})",
    }
    if config.get("hard_deletes") == "new_record":
        added["dbt_is_deleted"] = "'False'"
    names = config.get("snapshot_meta_column_names") or {}
    columns = ", ".join(f"{value} as {names.get(name) or name}" for name, value in added.items())
    # The key and whatever marks a change decide which versions of a row are kept.
    changes = [updated_at] if config["strategy"] == "timestamp" else _checked(config)
    compared = " and ".join(f"coalesce({part}) is not null" for part in [*keys, *changes])
    return f"select *, {columns} from (\n{query}\n) as {_QUERY} where {compared or 'true'}"


def completed(lineage: Lineage, config: Config) -> Lineage:
    """Says what the `where` of `snapshot_sql` stands for. Under `check_cols='all'`, any change adds a row."""
    if config.get("strategy") not in ("timestamp", "check"):
        return lineage
    changes = _listed(config.get("updated_at")) if config["strategy"] == "timestamp" else _checked(config)
    keys = ", ".join(_listed(config.get("unique_key")))
    versions = DerivationStep(
        "reshape", f"a new version of {keys} when {' or '.join(changes) or 'any column'} changes"
    )

    def worded(step: DerivationStep) -> DerivationStep:
        if step.scope == _QUERY:
            return step._replace(scope="")
        return versions if (step.kind, step.scope) == ("filter", "") else step

    lineage = with_steps_replaced(lineage, worded)
    if config["strategy"] != "check" or config.get("check_cols") != "all":
        return lineage
    inputs = (source for column in lineage.columns for source in column.inputs)
    checked = (Input(source.table, source.column, "INDIRECT", "FILTER") for source in inputs)
    return replace(lineage, rows=unique(lineage.rows, checked))


def _checked(config: Config) -> list[str]:
    return [] if config.get("check_cols") == "all" else _listed(config.get("check_cols"))


def _listed(value: str | list[str] | None) -> list[str]:
    return [value] if isinstance(value, str) else list(value or ())
