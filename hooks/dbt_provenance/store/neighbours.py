"""Finds the other dbt projects in the lineage schema that belong in this environment's graph."""

from collections import Counter, defaultdict
from datetime import datetime

from dbt_provenance.graph.reports import project_of
from dbt_provenance.store.moments import in_force
from dbt_provenance.store.sql import template
from dbt_provenance.store.store import Store


def neighbours_of(store: Store, as_of: datetime | None = None) -> list[Store]:
    """The environments that shared relations lead to, nearest first, and no more than one of any project."""
    rows = store.select("select distinct environment from graph_versions")
    if {project_of(row["environment"]) for row in rows} <= {project_of(store.environment)}:
        return []
    links = _links(store, as_of)
    targets = _targets(store)
    ours = targets.get(store.environment)

    def preference(environment: str, shared: int) -> tuple[bool, bool, int, str]:
        """Where a project's dev and prod both read one table, ours goes with the target of its own name."""
        target = targets.get(environment) or ""
        return target != ours, not target.lower().startswith("prod"), -shared, environment

    chosen = [store.environment]
    for environment in chosen:
        for other, _ in sorted(links[environment].items(), key=lambda link: preference(*link)):
            if project_of(other) not in map(project_of, chosen):
                chosen.append(other)
    return [store.in_environment(one) for one in chosen[1:]]


def _links(store: Store, as_of: datetime | None) -> dict[str, Counter[str]]:
    links: dict[str, Counter[str]] = defaultdict(Counter)
    for row in store.select(template("links"), in_force=in_force(store, as_of)):
        links[row["reader"]][row["builder"]] += row["relations"]
        links[row["builder"]][row["reader"]] += row["relations"]
    return links


def _targets(store: Store) -> dict[str, str | None]:
    rows = store.select("select environment, max(target) as target from run_events group by environment")
    return {row["environment"]: row["target"] for row in rows}
