{% macro log_views() %}
  {% set schema = provenance.store_schema() %}

  {# A run that was taken for dead, and then finishes or is recorded, has the status that it finished with. #}
  {% set runs %}
    select
      run_id,
      environment,
      max(project) as project,
      max(actor) as actor,
      max(command) as command,
      max(target) as target,
      max(git_commit) as git_commit,
      min(case when event = 'started' then occurred_at end) as started_at,
      max(case when event = 'finished' then occurred_at end) as ended_at,
      coalesce(
        case when count(sealed_id) = 0
          and max(case when event = 'interrupted' then occurred_at end) > max(case when event = 'finished' then occurred_at end)
          then 'interrupted' end,
        max(case when event = 'finished' then status end),
        max(case when event = 'interrupted' then 'interrupted' end),
        'running'
      ) as status,
      max(command_line) as command_line,
      max(build_mode) as build_mode,
      max(warehouse_user) as warehouse_user,
      max(dbt_version) as dbt_version,
      max(package_version) as package_version,
      max(adapter) as adapter,
      count(sealed_id) > 0 as is_recorded,
      max(orchestrator) as orchestrator,
      max(parent_job) as parent_job,
      max(parent_run_id) as parent_run_id
    from {{ schema }}.run_events as entry
    left join (select distinct subject_id as sealed_id from {{ schema }}.seals) as seal on sealed_id = run_id
    group by run_id, environment
  {% endset %}

  {% set transformations %}
    select transformation_id, environment, node_id, run_id, recorded_at, raw_code, compiled_sql, config, uses, variables
    from (
      select
        entry.*,
        row_number() over (
          partition by environment, transformation_id
          order by case when compiled_sql is null then 1 else 0 end, recorded_at
        ) as preference
      from {{ schema }}.transformation_log as entry
    ) as ranked
    where preference = 1
  {% endset %}

  {# Where `may_build` is null, any node may have been built. #}
  {% set unfinished_runs %}
    select begun.run_id as run_id, begun.environment as environment, begun.occurred_at as started_at, begun.details as may_build
    from {{ schema }}.run_events as begun
    left join (select run_id as ended_id from {{ schema }}.run_events where event = 'finished') as ended on ended.ended_id = begun.run_id
    where begun.event = 'started' and ended.ended_id is null and begun.command not in ('test', 'source freshness')
  {% endset %}
  {% set build_inputs %}
    select entry.run_id, entry.environment, entry.node_id, entry.dataset_fqn
    {%- for field, name in [
      ['node_id', 'input_node_id'], ['dataset_fqn', 'input_dataset'], ['run_id', 'input_run_id'], ['unfinished_run_id', 'unfinished_run_id'],
    ] %},
      {{ provenance.spelled('json_field', field) }} as {{ name }}
    {%- endfor %}
    from {{ schema }}.provenance_log as entry
    {{ provenance.spelled('json_items', 'entry.input_builds') }}
  {% endset %}
  {% do return({'runs': runs, 'unfinished_runs': unfinished_runs, 'transformations': transformations, 'build_inputs': build_inputs}) %}
{% endmacro %}


{# A build that fails or is blocked leaves the table as it was. After an unfinished run, the last known build may be gone. #}
{% macro current_builds_view() %}
  select
    dataset_fqn, known.environment as environment, node_id, known.run_id as run_id, held_since, is_restored,
    max(case when started_at > held_since and (may_build is null or replace(may_build, '"' || node_id || '"', '') <> may_build)
      then unfinished.run_id end) as unfinished_run_id
  from (
    select * from (
      select held.*, row_number() over (partition by dataset_fqn order by held_since desc) as age
      from (
        select dataset_fqn, environment, node_id, run_id, execution_ts as held_since, false as is_restored
        from {{ provenance.table('provenance_log') }}
        where {{ provenance.is_held() }}
        union all
        select dataset_fqn, environment, node_id, run_id, occurred_at, true
        from {{ provenance.table('actions') }}
        where action = 'restore'
      ) as held
    ) as ranked
    where age = 1
  ) as known
  left join {{ provenance.table('unfinished_runs') }} as unfinished on unfinished.environment = known.environment
  group by dataset_fqn, known.environment, node_id, known.run_id, held_since, is_restored
{% endmacro %}


{# Every column has an alias, or some warehouses would keep the qualifier in the name of one that both tables have. #}
{% macro outbox_view() %}
  {% set schema = provenance.store_schema() %}
  select
    message.environment as environment, message.destination as destination, message.message_id as message_id,
    message.run_id as run_id, message.job as job, coalesce(refusal.status, 'waiting') as status, refusal.reason as reason,
    message.queued_at as queued_at, message.batch_id as batch_id, message.ordinal as ordinal,
    message.message_key as message_key, message.body as body
  from {{ schema }}.outbox_messages as message
  left join {{ schema }}.outbox_receipts as refusal
    on refusal.message_id = message.message_id and refusal.destination = message.destination
    and refusal.environment = message.environment and refusal.status = 'refused'
  left join {{ schema }}.outbox_receipts as receipt
    on receipt.message_id = message.message_id and receipt.destination = message.destination
    and receipt.environment = message.environment and receipt.status <> 'refused'
  where receipt.message_id is null
{% endmacro %}
