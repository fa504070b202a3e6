{#
  For Python: the fingerprint that each dataset should still have. What a run only read of a model's table
  never stands in for its build, or reading a table would excuse a change to it. A restored table
  should have the fingerprint of the build that was put back.
#}
{% macro current_fingerprints_query(environment) %}
  select latest.* from (
    select
      taken.*,
      restored_run_id,
      row_number() over (
        partition by dataset_fqn order by case when role = 'built' then 0 else 1 end, taken_at desc
      ) as age
    from {{ provenance.table('fingerprints') }} as taken
    left join (
      select dataset_fqn as restored_fqn, run_id as restored_run_id from {{ provenance.table('current_builds') }} where is_restored
    ) as restored on restored_fqn = taken.dataset_fqn
    where environment = {{ provenance.literal(environment) }} and (role = 'built' or materialization = 'source')
      and run_id = coalesce(restored_run_id, run_id)
  ) as latest
  left join (
    select dataset_fqn as built_fqn, max(execution_ts) as built_at from {{ provenance.table('provenance_log') }}
    where status = 'success' group by dataset_fqn
  ) as built on built_fqn = latest.dataset_fqn
  where age = 1 and (role = 'read' or restored_run_id is not null or coalesce(built_at, taken_at) <= taken_at)
{% endmacro %}
