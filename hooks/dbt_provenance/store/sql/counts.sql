select node_id, run_id, execution_ts, row_count
from (
  select
    counted.*,
    row_number() over (partition by node_id order by execution_ts desc) as age,
    row_number() over (partition by node_id, cast(execution_ts as date) order by execution_ts desc) as age_in_day
  from (
    select environment, node_id, run_id, execution_ts, row_count, row_count_is_estimate
    from {log}
    where status = 'success' and build_mode = 'full'
    union all
    select environment, node_id, run_id, execution_ts, row_count, row_count_is_estimate
    from {source_reads}
  ) as counted
  where {wanted} and execution_ts <= {until} and row_count is not null and not row_count_is_estimate
) as ranked
where age <= {latest} or (age_in_day = 1 and execution_ts > {since})
order by execution_ts
