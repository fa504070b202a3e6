"""Carries out the plan of the macro `prune_plan`, with an archive first and a seal after."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from dbt_provenance.store.archive import Archive
from dbt_provenance.store.seals.chain import seal_actions
from dbt_provenance.store.store import Store, as_utc


@dataclass(frozen=True)
class Pruned:
    cutoff: datetime
    environments: list[str]
    """Those dropped whole."""
    rows: Mapping[str, int]
    """By table."""
    dry_run: bool
    archive: Path | None = None


def prune(
    store: Store,
    retention_days: int,
    quiet_environments: str | None = None,
    archive_to: Path | None = None,
    *,
    dry_run: bool = False,
) -> Pruned:
    """Nothing is deleted until the archive is whole, and then all of it or none."""
    warehouse = store.warehouse
    plan = warehouse.call_macro(
        "prune_plan", retention_days=retention_days, quiet_environments=quiet_environments
    )
    folder = None
    # One view of the store, or a run that ends meanwhile could make rows expire that were not archived.
    with store.snapshot():
        steps, rows = [], Counter[str]()
        for step in plan["steps"]:
            if found := warehouse.query(step["count"])[0]["row_count"]:
                steps.append(step)
                rows[step["table"]] += found
        if steps and not dry_run:
            folder = _archive(store, steps, archive_to) if archive_to else None
            with warehouse.transaction():
                for step in steps:
                    warehouse.execute(step["delete"])
                warehouse.execute(warehouse.call_macro("prune_action", plan=plan, counts=dict(rows)))
    if steps and not dry_run:
        seal_actions(store, retention_days)
    return Pruned(as_utc(plan["cutoff"]), plan["environments"], dict(rows), dry_run, folder)


def _archive(store: Store, steps: list[dict[str, Any]], parent: Path) -> Path:
    definitions = store.warehouse.call_macro("table_definitions")
    archive = Archive(parent)
    with archive.writing():
        for table in dict.fromkeys(step["table"] for step in steps):
            queries = (step["select"] for step in steps if step["table"] == table)
            rows = (row for sql in queries for row in store.warehouse.records(sql))
            archive.add(table, definitions[table]["columns"], rows)
    return archive.folder
