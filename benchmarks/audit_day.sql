-- One run that builds and tests each node. One test in a hundred warns.
insert into lineage.run_events (run_id, environment, event, occurred_at, status, command, command_line, actor, git_commit)
values
    ({run_id}, {environment}, 'started', {at}, null, 'build', 'dbt build', 'scheduler', md5({run_id})),
    ({run_id}, {environment}, 'finished', {at}, 'success', null, null, null, null);

insert into lineage.provenance_log (
    run_id, table_name, row_count, transformation_id, execution_ts, node_id, dataset_fqn, status, environment, resource_type,
    materialization, build_mode, started_at, duration_seconds, rows_affected, row_count_is_estimate, input_builds
)
select
    {run_id}, name, 1000 + {day}, node_id, {at}, node_id, dataset_fqn, 'success', environment, kind,
    'table', 'full', {at}, round(cast(random() as numeric), 3), 1000 + {day}, false,
    '[{{"node_id": "' || parent_node_id || '", "dataset_fqn": "' || parent_dataset || '", "run_id": "' || {run_id} || '"}}]'
from to_build;

insert into lineage.pipeline_audit (
    run_id, dataset_fqn, status, environment, node_id, check_id, check_type, check_name, column_name, severity, failures, execution_ts
)
select
    {run_id}, dataset_fqn, case when name like '%00' then 'warn' else 'pass' end, environment, node_id,
    'test.generated.unique_' || name, 'test', 'unique_' || name, 'id', 'warn', 0, {at}
from to_build
