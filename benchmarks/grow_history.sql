-- Repeats the runs so far, each copy an hour before the last.
insert into lineage.provenance_log (
    run_id, table_name, row_count, transformation_id, execution_ts, node_id, dataset_fqn, status, environment,
    resource_type, materialization, build_mode, started_at, duration_seconds, row_count_is_estimate, input_builds
)
select
    md5(run_id || copy), table_name, row_count, transformation_id, execution_ts - copy * interval '1 hour', node_id,
    dataset_fqn, status, environment, resource_type, materialization, build_mode,
    started_at - copy * interval '1 hour', duration_seconds, row_count_is_estimate, input_builds
from lineage.provenance_log, generate_series(1, {copies}) as copies (copy)
order by copy desc;

insert into lineage.pipeline_audit (
    run_id, dataset_fqn, status, environment, node_id, check_id, check_type, execution_ts, policy_node_id, metric, row_count
)
select
    md5(run_id || copy), dataset_fqn, status, environment, node_id, check_id, check_type,
    execution_ts - copy * interval '1 hour', policy_node_id, metric, row_count
from lineage.pipeline_audit, generate_series(1, {copies}) as copies (copy)
order by copy desc;

insert into lineage.source_reads (run_id, environment, node_id, dataset_fqn, row_count, row_count_is_estimate, execution_ts)
select md5(run_id || copy), environment, node_id, dataset_fqn, row_count, row_count_is_estimate, execution_ts - copy * interval '1 hour'
from lineage.source_reads, generate_series(1, {copies}) as copies (copy)
order by copy desc;

insert into lineage.run_events (run_id, environment, event, occurred_at, status, project, target, command, build_mode)
select md5(run_id || copy), environment, event, occurred_at - copy * interval '1 hour', status, project, target, command, build_mode
from lineage.run_events, generate_series(1, {copies}) as copies (copy)
order by copy desc;

analyze;
