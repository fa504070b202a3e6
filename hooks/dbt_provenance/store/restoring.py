"""Puts a kept build back. The table is refilled in place, so its grants, indexes and views stay."""

from collections.abc import Iterator

from dbt_provenance.errors import ProvenanceError, WarehouseError
from dbt_provenance.graph.graph import Graph, Place
from dbt_provenance.graph.project import BUILT_KINDS, Schema
from dbt_provenance.graph.walks import walk_down
from dbt_provenance.store.kept_builds import KeptBuild, KeptBuilds
from dbt_provenance.store.run_reader import read_runs, read_transformations
from dbt_provenance.store.store import Store
from dbt_provenance.store.warehouse import Warehouse


def restore(store: Store, builds: KeptBuilds, kept: KeptBuild, reason: str | None) -> int:
    """The table and the log change together, or neither does. Gives the number of rows put back."""
    warehouse, node = store.warehouse, builds.node
    if node.materialization in ("view", "materialized_view"):
        raise ProvenanceError(f"{node.name} is a view now, and only a table can be restored.")
    table, copy = node.quoted or warehouse.render(builds.relation), warehouse.render(kept.copy)
    schemas = warehouse.columns([builds.relation, kept.copy])
    now, then = schemas.get(builds.relation.fqn), schemas[kept.copy.fqn]
    view = _audited_view(store, builds, kept, table)
    is_reshaped = now is not None and list(now.items()) != list(then.items())
    statements = [
        *(view["before"] if is_reshaped else ()),
        *(
            _refill(warehouse, table, now, copy, then)
            if now
            else [f"create table {table} as select * from {copy}"]
        ),
        *view["after"],
    ]
    try:
        with store.lock(f"provenance: restore of {node.fqn}"):
            for statement in statements:
                warehouse.execute(statement)
            [counted] = warehouse.query(f"select count(*) as restored from {table}")
            warehouse.execute(_log_entry(warehouse, builds, kept, reason, counted["restored"]))
    except WarehouseError as error:
        raise ProvenanceError(f"{node.name} was not restored, and is as it was: {error}") from error
    return int(counted["restored"])


def tables_downstream(graph: Graph, node_id: str) -> list[str]:
    """Those that a restore leaves with rows of the build that it replaced, in build order."""
    nodes = (graph.nodes[one] for one in graph.in_build_order(walk_down(graph, [Place(node_id)]).by_node))
    built = (node for node in nodes if node.kind in BUILT_KINDS)
    return [node.id for node in built if node.materialization not in ("view", "ephemeral")]


def _refill(warehouse: Warehouse, table: str, now: Schema, copy: str, then: Schema) -> Iterator[str]:
    """Readers see the old rows until the commit. After `truncate`, some would see none."""
    if warehouse.adapter_type == "postgres":
        yield f"lock table {table} in exclusive mode"
    elif list(now.items()) != list(then.items()):
        yield f"create or replace table {table} as select * from {copy}"
        return
    yield f"delete from {table}"
    if changes := ", ".join(_column_changes(warehouse, now, then)):
        yield f"alter table {table} {changes}"
    columns = ", ".join(map(warehouse.quote, then))
    yield f"insert into {table} ({columns}) select {columns} from {copy}"


def _column_changes(warehouse: Warehouse, now: Schema, then: Schema) -> Iterator[str]:
    """There is no `cascade`: a view that needs a changed column stops the restore, and is not lost."""
    yield from (f"drop column {warehouse.quote(name)}" for name in now if name not in then)
    for name, data_type in then.items():
        if name not in now:
            yield f"add column {warehouse.quote(name)} {data_type}"
        elif now[name] != data_type:
            yield f"alter column {warehouse.quote(name)} type {data_type} using null"


def _audited_view(store: Store, builds: KeptBuilds, kept: KeptBuild, table: str) -> dict[str, list[str]]:
    build, node = kept.build, builds.node
    code = read_transformations(store, [build.transformation_id or ""]).values()
    started_at = next((run.started_at for run in read_runs(store, [build.run_id])), build.executed_at)
    statements: dict[str, list[str]] = store.warehouse.call_macro(
        "audited_view_for_restore",
        node={
            **dict(zip(("database", "schema", "alias"), builds.relation, strict=True)),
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


def _log_entry(
    warehouse: Warehouse, builds: KeptBuilds, kept: KeptBuild, reason: str | None, rows: int
) -> str:
    statement: str = warehouse.call_macro(
        "action_insert",
        action="restore",
        node_id=builds.node.id,
        dataset_fqn=kept.build.fqn,
        run_id=kept.build.run_id,
        reason=reason,
        details={"replaced_run_id": builds.held.run_id if builds.held else None, "row_count": rows},
    )
    return statement
