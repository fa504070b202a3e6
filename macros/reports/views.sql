{#
  Which reports are in force. It rests on the events' own times, so the order of arrival makes no difference.

  A planner may expect few rows from these views, and join two of them row by row. So each join has an
  indexed table on one side, and `coalesce(x in (...), false)` makes it hash the list.
#}
{% macro report_views() %}
  {% set schema = provenance.store_schema() %}

  {# An event that was ingested again under another mapping of namespaces replaces its first reading. #}
  {% set events %}
    select entry.* from {{ schema }}.reports as entry
    left join {{ schema }}.reports as later
      on later.run_key = entry.run_key and later.event_id = entry.event_id and later.received_at > entry.received_at
    where later.run_key is null
  {% endset %}

  {% set readers %}
    select dataset_fqn, reader, min(read_at) as first_read_at, max(read_at) as last_read_at, environment
    from {{ schema }}.dataset_reads
    group by environment, dataset_fqn, reader
  {% endset %}

  {% do return({
    'reported_events': events,
    'reported_runs': provenance.reported_runs_view(schema),
    'reported_history': provenance.reported_history_view(schema),
    'dataset_readers': readers,
  }) %}
{% endmacro %}


{#
  A run that failed wrote nothing that we can vouch for, and one that has only started may not have named all
  its datasets. A stream writes from its start. The project's own events count only until dbt itself is recorded.
#}
{% macro reported_runs_view(schema) %}
  select
    environment, job_namespace, job_name, run_id, run_key, origin, status, started_at, last_event_at, error_message,
    dbt_environment, node_id, shapes, is_whole = 1 as is_whole,
    (is_settled = 1 or status = 'running' and max(is_settled) over (
      partition by environment, job_namespace, job_name order by started_at, run_id rows unbounded preceding
    ) = 0) and (is_own = 0 or recorded is null) as gives_lineage
  from (
    select run.*, graph.environment as recorded, case when status = 'success' or is_streaming = 1 then 1 else 0 end as is_settled
    from (
      select
        environment, job_namespace, job_name, run_id, run_key, min(origin) as origin,
        min(event_time) as started_at, max(event_time) as last_event_at, max(error_message) as error_message,
        max(dbt_environment) as dbt_environment, max(node_id) as node_id,
        coalesce(min(shape_id) || max(shape_id), '') as shapes,
        case max(case state when 'FAIL' then 3 when 'ABORT' then 2 when 'COMPLETE' then 1 else 0 end)
          when 3 then 'error' when 2 then 'aborted' when 1 then 'success' else 'running' end as status,
        {%- for flag in ['is_own', 'is_whole', 'is_streaming'] %}
        max(case when {{ flag }} then 1 else 0 end) as {{ flag }}{{ ',' if not loop.last }}
        {%- endfor %}
      from {{ schema }}.reported_events
      group by environment, job_namespace, job_name, run_id, run_key
    ) as run
    left join (select distinct environment from {{ schema }}.graph_versions) as graph on graph.environment = run.environment
  ) as judged
{% endmacro %}


{#
  One row for each dataset in a run, from all the run's events. It is in force until the job's next run names
  that dataset, or until the job is stated anew as a whole.
#}
{% macro reported_history_view(schema) %}
  {% set job = 'environment, job_namespace, job_name' %}
  {% set in_run = 'partition by run.environment, run.run_key, role, dataset_fqn' %}
  select
    {{ job }}, run_id, run_key, origin, dbt_environment, node_id, role, dataset_fqn, namespace, name, row_count,
    lineage_id, names_parents, is_complete, description_id, started_at as valid_from,
    case when replaced_at is null or restated_at < replaced_at then restated_at else replaced_at end as valid_to
  from (
    select mention.*, lead(started_at) over (partition by {{ job }}, role, dataset_fqn order by started_at, run_id) as replaced_at
    from (
      select
        {%- for column in job.split(', ') + ['run_id', 'run_key', 'origin', 'dbt_environment', 'node_id'] %}
        run.{{ column }} as {{ column }},
        {%- endfor %}
        started_at, restated_at, role, dataset_fqn, namespace, name, lineage_id, names_parents, is_complete,
        max(named.row_count) over ({{ in_run }}) as row_count,
        first_value(named.description_id) over (
          {{ in_run }} order by case when named.description_id is null then 1 else 0 end, event_time desc, event_id
          rows between unbounded preceding and current row
        ) as description_id,
        row_number() over (
          {{ in_run }} order by case when lineage_id is null then 1 else 0 end, event_time desc, event_id
        ) as preference
      from (
        select
          {{ job }}, run_id, run_key, origin, dbt_environment, node_id, started_at,
          min(case when is_whole then started_at end) over (
            partition by {{ job }} order by started_at desc, run_id desc rows between unbounded preceding and 1 preceding
          ) as restated_at
        from {{ schema }}.reported_runs
        where gives_lineage
      ) as run
      {{ provenance.join_datasets_of('run') }}
    ) as mention
    where preference = 1
  ) as dated
{% endmacro %}


{% macro join_datasets_of(run) %}
  join {{ provenance.table('reported_events') }} as event on event.run_key = {{ run }}.run_key
  join {{ provenance.table('report_datasets') }} as named on named.report_id = event.report_id
{% endmacro %}


{#
  `lineage_edges` or `column_lineage`: its own rows, which `parsed` selects, and those that reports add.
  Between two datasets, dbt's word stands. graph/joining.py does the same, and a test holds the two equal.
#}
{% macro with_reported_edges(view, parsed) %}
  {% set schema = provenance.store_schema() %}
  {% set told %}
    select written.*, edge.parent_dataset, edge.parent_column, edge.column_name, edge.type, edge.subtype, edge.masking
    from written
    join {{ schema }}.report_edges as edge on edge.lineage_id = written.lineage_id
  {% endset %}
  {% set pair = "environment || ' ' || parent_dataset || ' > ' || dataset_fqn" %}
  {% set is_new %}
    parent_dataset <> dataset_fqn and not coalesce({{ pair }} in (select distinct {{ pair }} from parsed), false)
  {% endset %}
  with parsed as ({{ parsed }}),
  written as (select * from {{ schema }}.reported_history where role = 'output' and valid_to is null)
  select * from parsed
  union all
  {% if view == 'lineage_edges' %}
    select parent_dataset, dataset_fqn, null, null, min(origin), environment, max(run_id), max(valid_from)
    from (
      select parent_dataset, dataset_fqn, origin, environment, run_id, valid_from from ({{ told }}) as told
      union all
      select named.dataset_fqn, written.dataset_fqn, written.origin, written.environment, written.run_id, written.valid_from
      from written
      {{ provenance.join_datasets_of('written') }}
      where named.role = 'input' and not written.names_parents
    ) as found
    where {{ is_new }}
    group by environment, parent_dataset, dataset_fqn
  {% else %}
    select
      parent_dataset, max(parent_column), dataset_fqn, max(column_name), type, subtype, min(origin), masking, null,
      environment, max(run_id), max(valid_from)
    from ({{ told }}) as found
    where parent_column is not null and {{ is_new }}
    group by environment, parent_dataset, lower(parent_column), dataset_fqn, lower(column_name), type, subtype, masking
  {% endif %}
{% endmacro %}
