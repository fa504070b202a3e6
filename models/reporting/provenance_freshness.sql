{{ config(enabled=provenance.builds_reporting_views()) }}

with built as (
  select dataset_fqn, node_id, max(execution_ts) as refreshed_at
  from {{ provenance.here('provenance_log') }} as build
  where status = 'success' and build_mode = 'full'
  group by dataset_fqn, node_id
),

checked as (
  select
    dataset_fqn,
    node_id,
    status,
    execution_ts,
    max(max_loaded_at) over (partition by dataset_fqn, node_id) as refreshed_at,
    row_number() over (partition by dataset_fqn, node_id order by execution_ts desc, run_id) as recency
  from {{ provenance.here('pipeline_audit') }} as result
  where check_type = 'freshness'
),

datasets as (
  select dataset_fqn, node_id, refreshed_at, status as freshness_status, execution_ts as checked_at
  from checked
  where recency = 1
  union all
  select dataset_fqn, node_id, refreshed_at, null, null
  from built
)

select datasets.*, {{ provenance.hours_since('refreshed_at') }} as age_hours
from datasets
