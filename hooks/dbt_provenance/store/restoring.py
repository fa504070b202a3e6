"""Puts a kept build back, and records that in each environment that builds the table."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from dbt_provenance.errors import ProvenanceError, WarehouseError
from dbt_provenance.graph.graph import Graph, Place
from dbt_provenance.graph.project import BUILT_KINDS
from dbt_provenance.graph.walks import walk_down
from dbt_provenance.store.kept_builds import KeptBuild, KeptBuilds, read_holder, users_of
from dbt_provenance.store.other_environments import seal_everywhere
from dbt_provenance.store.run_reader import read_runs, read_transformations
from dbt_provenance.store.store import Store
from dbt_provenance.store.warehouse import Warehouse
from dbt_provenance.warehouses import verbatim


@dataclass(frozen=True)
class RestorePlan:
    builds: KeptBuilds
    kept: KeptBuild
    rows: int | None
    rows_now: int | None
    """None if the table cannot be counted, and 0 if it does not exist."""
    changes_columns: bool
    shared_with: Mapping[str, str]
    """The other environments that build or read the table, each with its id for the node."""
    statements: list[str]


def plan_restore(store: Store, builds: KeptBuilds, kept: KeptBuild) -> RestorePlan:
    warehouse, node = store.warehouse, builds.node
    if node.materialization in ("view", "materialized_view"):
        raise ProvenanceError(f"{node.name} is a view now, and only a table can be restored.")
    table = node.quoted or warehouse.render(builds.relation)
    schemas = warehouse.columns([builds.relation, kept.copy])
    now, then = (list(schemas.get(one.fqn, {}).items()) for one in (builds.relation, kept.copy))
    refill = then and warehouse.call_macro(
        "restore_statements", table=table, copy=warehouse.render(kept.copy), now=now, then=then
    )
    if not refill:
        what = "a table whose columns have changed" if now != then else "a table"
        cause = f"{warehouse.engine.title} cannot refill {what}" if then else "its copy cannot be read"
        raise ProvenanceError(f"{node.name} was not restored: {cause}. The build is in {kept.copy.fqn}.")
    view = _audited_view(store, builds, kept, table)
    changes_columns = bool(now) and now != then
    rows = _count(warehouse, warehouse.render(kept.copy))
    users = users_of(store, kept.build.fqn)
    return RestorePlan(
        builds=builds,
        kept=kept,
        rows=kept.build.row_count if rows is None else rows,
        rows_now=_count(warehouse, table) if now else 0,
        changes_columns=changes_columns,
        shared_with={name: users[name] for name in sorted(users) if name != store.environment},
        statements=[*(view["before"] if changes_columns else ()), *refill, *view["after"]],
    )


def restore(store: Store, plan: RestorePlan, reason: str | None, retention_days: int) -> None:
    """With transactions, the table and the log change together."""
    name, fqn = plan.builds.node.name, plan.kept.build.fqn
    has_changed = False
    try:
        with store.lock(f"provenance: restore of {fqn}"):
            if read_holder(store, plan.builds.node) != plan.builds.holder:
                raise ProvenanceError(f"{name} was not restored: it has been built or restored meanwhile.")
            for statement in (*plan.statements, *_log_entries(store, plan, reason)):
                store.warehouse.execute(statement)
                has_changed = not store.is_atomic
    except WarehouseError as error:
        state = (
            "may have changed, but its restore did not finish. Its copy is whole, so restore it again"
            if has_changed
            else "was not restored, and is as it was"
        )
        raise ProvenanceError(f"{name} {state}: {error}") from error
    seal_everywhere(store, plan.shared_with, retention_days)


def tables_downstream(graph: Graph, node_id: str) -> list[str]:
    """Those that a restore leaves with rows of the build that it replaced, in build order."""
    nodes = (graph.nodes[one] for one in graph.in_build_order(walk_down(graph, [Place(node_id)]).by_node))
    built = (node for node in nodes if node.kind in BUILT_KINDS)
    return [node.id for node in built if node.materialization not in ("view", "ephemeral")]


def _count(warehouse: Warehouse, table: str) -> int | None:
    """A table that requires a filter on its partitions refuses."""
    try:
        sql = warehouse.engine.sql("select count(*) as total from :rows_of", rows_of=verbatim(table))
        return int(warehouse.query(sql)[0]["total"])
    except WarehouseError:
        return None


def _audited_view(store: Store, builds: KeptBuilds, kept: KeptBuild, table: str) -> dict[str, list[str]]:
    build, node = kept.build, builds.node
    code = read_transformations(store, [build.transformation_id or ""]).values()
    started_at = next((run.started_at for run in read_runs(store, [build.run_id])), build.executed_at)
    statements: dict[str, list[str]] = store.warehouse.call_macro(
        "audited_view_for_restore",
        node={
            **dict(zip(("database", "schema", "alias"), builds.relation, strict=True)),
            "unique_id": node.id,
            "name": node.name,
            "relation_name": table,
            "resource_type": node.kind,
            "config": {"materialized": node.materialization},
            "is_stamped": any(
                "with_audit_columns" in text for one in code for text in (one.code, *one.uses.values())
            ),
        },
        copy=list(kept.copy),
        stamps={
            "_run_id": build.run_id,
            "_transformation_id": build.transformation_id,
            "_execution_ts": started_at,
            "_created_at": started_at,
            "_created_by_job": None,
        },
    )
    return statements


def _log_entries(store: Store, plan: RestorePlan, reason: str | None) -> Iterator[str]:
    """Ours comes last: `current_builds` takes the latest, and only our log has the build."""
    holder, build = plan.builds.holder, plan.kept.build
    details = {"replaced_run_id": holder.build.run_id if holder else None, "row_count": plan.rows}
    for environment, node_id in {**plan.shared_with, store.environment: plan.builds.node.id}.items():
        origin = {} if environment == store.environment else {"from_environment": store.environment}
        yield store.warehouse.call_macro(
            "action_insert",
            action="restore",
            environment=environment,
            node_id=node_id,
            dataset_fqn=build.fqn,
            run_id=build.run_id,
            reason=reason,
            details={**details, **origin},
        )
